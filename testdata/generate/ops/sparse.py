"""Sparse and ragged tensors."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
from cases import case, const, empty, fed, graph, iota, long, noise, typed

A = (long([[0, 1], [0, 3], [2, 0], [2, 1]]), [1.0, -2, 3, -4], fed(long([3, 4])))
B = (long([[0, 0], [0, 3], [2, 1]]), [0.25, 2.25, -1], fed(long([3, 4])))
NONE = (empty(0, 2, dtype=np.int64), empty(0), fed(long([3, 4])))
SHUFFLED = (long([[1, 1, 0], [0, 1, 2], [1, 0, 1], [0, 1, 0]]), noise(4), fed(long([2, 2, 3])))
WORDS = ["a", "bc", "", "d"]

case("SparseAdd", *A, *B, 0.0)
case("SparseAdd.threshold", *A, *B, 0.5)
case("SparseAdd.empty", *NONE, *NONE, 0.0)
case("SparseAdd.other_shape", *A, *B[:2], fed(long([3, 5])), 0.0, fails="must be equal")
UNSORTED = (long([[0, 3], [0, 1], [2, 2], [2, 2]]), A[1], A[2])
case("SparseAdd.unsorted", *UNSORTED, *B, 0.0)
case("SparseAdd.same_disorder", *UNSORTED, *UNSORTED, 0.0)
OTHERWISE = (long([[0, 3], [0, 0]]), [1.0, 2], A[2])
case("SparseAdd.other_disorder", *UNSORTED, *OTHERWISE, 0.0, refused="must be in order")
case("SparseSparseMaximum.unsorted", *B, *UNSORTED)
HUGE = (long([[5, 1], [10**9, 0]]), [1.0, 2], fed(long([10**10, 2])))
case("SparseDenseCwiseMul.huge", *HUGE, [[3.0, 4]])
case("SparseDenseCwiseDiv.scalar", *HUGE, 4.0)
case("SparseSparseMaximum", *A, *B)
case("SparseSparseMinimum", *A, *B)
case("SparseAddGrad", noise(3), A[0], B[0], long([[0, 0], [0, 1], [2, 1]]))
case("SparseSliceGrad", noise(2), A[0], long([1, 0]), long([[1, 0], [1, 1]]))
case("SparseSoftmax", *SHUFFLED)
case("SparseReduceMax", *A, const([0]))
case("SparseReduceMax.kept", *SHUFFLED, const([-1, 0]), keep_dims=True)
case("SparseReduceSumSparse", *SHUFFLED, const([0]))
case("SparseReduceSumSparse.all", *A, const([0, 1]), keep_dims=True)
case("SparseReduceMaxSparse", *A, fed([-1]))
case("SparseConcat", (A[0], B[0]), (A[1], B[1]), (A[2], B[2]), concat_dim=-1)
case("SparseConcat.strings", (A[0], A[0]), (WORDS, WORDS), (A[2], A[2]), concat_dim=0)
case("SparseSplit", long(1), *A, num_split=3)
case("SparseSplit.strings", long(-2), A[0], WORDS, A[2], num_split=2)
case("SparseFillEmptyRows.strings", A[0], WORDS, A[2], "none")
case("SparseToDense.strings", A[0], A[2], WORDS, "none")
case("SparseFillEmptyRowsGrad", long([0, 3]), noise(4))

COUNTED = typed(np.int32, [[1, 5, 1], [0, 2, 2]])
case("DenseCountSparseOutput", COUNTED, empty(0), binary_output=False, minlength=8)
case("DenseCountSparseOutput.vector", COUNTED[0], noise(3), binary_output=False, maxlength=4)
case("SparseCountSparseOutput", A[0], [3, 3, 0, 1], A[2], empty(0), binary_output=True)
case("RaggedCountSparseOutput", long([0, 2, 2, 3]), [4, 4, 1], noise(3), binary_output=False)

OUTER, INNER = long([0, 2, 2, 3]), long([0, 1, 4, 4])
case("RaggedRange", [2, 5, 8, 3], [5, 5, 1, 0], [2, 1, -3, 1])
case("RaggedRange.floats", 0.5, [2.0, 0], 0.5, Tsplits=np.int32)
case("RaggedRange.scalars", long(1), long(4), long(1))
case("RaggedRange.no_rows", 0, empty(0, dtype=np.int32), 1)
case("RaggedRange.no_step", [0], [1], [0], fails="must not be 0")
case("RaggedGather", (INNER,), iota(4, 2), [2, 1, 1, 0], OUTPUT_RAGGED_RANK=1)
case("RaggedGather.nested", (OUTER, INNER), WORDS, [[2, 0], [1, 0]], OUTPUT_RAGGED_RANK=3)
case("RaggedGather.nothing", (INNER,), iota(4), empty(0, dtype=np.int32), OUTPUT_RAGGED_RANK=1)
case("RaggedGather.outside", (INNER,), iota(4), [3], OUTPUT_RAGGED_RANK=1, fails="3")
case("RaggedTensorToSparse", (OUTER, INNER), iota(4, 2))
case("RaggedTensorToSparse.strings", (INNER,), WORDS)
case("RaggedFillEmptyRows", long([3, 0, 3]), noise(3), long(5), 9.0)
case("RaggedFillEmptyRowsGrad", long([2, 0]), noise(3))


def padded(name: str, shape: object, *operands: object, kinds: str = "ROW_SPLITS") -> None:
    case(f"RaggedTensorToTensor.{name}", shape, *operands, row_partition_types=kinds.split())


ANY = const(long(-1))
padded("strings", ANY, WORDS, "pad", (INNER,))
padded("cut_and_grown", fed(long([5, 2, -1])), iota(4, 2), [-1, -2], (INNER,))
padded("nested", const(long([2, -1, 4])), iota(4), 0, (OUTER, INNER), kinds="ROW_SPLITS " * 2)
padded("empty_rows", ANY, empty(0), 1.0, (long([0, 0, 0]),))
padded("no_rows", ANY, empty(0), 1.0, (long([0]),))
ROW_IDS = (long(4), long([0, 0, 2]), long([0, 1, 1, 1]))
padded("row_ids", ANY, iota(4), 0, ROW_IDS, kinds="FIRST_DIM_SIZE VALUE_ROWIDS VALUE_ROWIDS")


def mapped(function: Callable[..., Any], rank: int, *splits_and_values: Any) -> Any:
    """`function` of each row of a ragged tensor, which gives one of the ragged `rank`."""
    *splits, values = splits_and_values
    x = tf.RaggedTensor.from_nested_row_splits(values, splits, validate=False)
    spec = tf.RaggedTensorSpec([None] * (rank + 1), values.dtype, rank)
    return tf.nest.flatten(tf.map_fn(function, x, fn_output_signature=spec), expand_composites=True)


graph(
    "map_ragged_rows", partial(mapped, lambda row: tf.concat([row, row[:1]], 0), 0), INNER, iota(4)
)
graph("map_nested_rows", partial(mapped, lambda row: row * 2, 1), OUTER, INNER, iota(4))

LEFT = typed(np.int32, [[3, -1, 3, 2], [0, 0, 0, 0], [5, 4, 1, 9]])
ITEMS = (A[0], [3, 7, 9, 9], A[2])
for kind in ["a-b", "b-a", "intersection", "union"]:
    case(f"DenseToSparseSetOperation.{kind.replace('-', '_')}", LEFT, *ITEMS, set_operation=kind)
case("DenseToDenseSetOperation", iota(2, 1, 3), iota(2, 1, 2), set_operation="intersection")
case("DenseToDenseSetOperation.disjoint", iota(2, 1), -iota(2, 2), set_operation="intersection")
case(
    "SparseToSparseSetOperation",
    A[0],
    WORDS,
    A[2],
    B[0],
    ["z", "a", "B"],
    B[2],
    set_operation="union",
)
case("SetSize", *ITEMS)

GUESSES = long([[0, 0], [0, 1], [0, 2], [1, 0], [4, 0]])
TRUTHS = long([[0, 0], [0, 1], [2, 0], [2, 1], [4, 0]])
SHAPE = fed(long([5, 3]))
BACKWARDS = (GUESSES[::-1], [1, 2, 3, 1, 1], SHAPE)
case("SetSize.unsorted", *BACKWARDS, validate_indices=False, refused="must be in order")
case("EditDistance", GUESSES, [1, 2, 3, 1, 1], SHAPE, TRUTHS, [1, 3, 1, 1, 1], SHAPE)
case(
    "EditDistance.strings",
    GUESSES,
    list("abcab"),
    SHAPE,
    TRUTHS,
    list("caaab"),
    SHAPE,
    normalize=False,
)

FRAMES = (noise(6, 3, 4, low=-3, high=3), [6, 0, 4])
case("CTCGreedyDecoder", *FRAMES)
case("CTCGreedyDecoder.merged", noise(9, 2, 3), [9, 7], merge_repeated=True, blank_index=0)
case("CTCGreedyDecoder.too_long", noise(2, 1, 3), [3], fails="longer than")
case("CTCBeamSearchDecoder", FRAMES[0], [6, 2, 4], beam_width=50, top_paths=3, merge_repeated=False)
case("CTCBeamSearchDecoder.narrow", noise(8, 24, 3), [8] * 24, beam_width=2, top_paths=1)
case("CTCBeamSearchDecoder.no_frames", *FRAMES, beam_width=3, top_paths=1)
case("CTCBeamSearchDecoder.too_few", *FRAMES, beam_width=3, top_paths=2, fails="too few paths")


def loss(name: str, labels: list[int], lengths: list[int], **attributes: Any) -> None:
    rows = long([[0, 0], [0, 1], [0, 2], [1, 0], [1, 1], [2, 0]])
    case(f"CTCLoss.{name}", noise(5, 3, 4), rows, [*labels, 1], lengths, **attributes)


loss("merged", [1, 1, 2, 0, 2], [5, 3, 2])
loss("unmerged", [1, 1, 2, 0, 2], [5, 3, 1], ctc_merge_repeated=False)
loss("collapsed", [1, 1, 2, 2, 3], [5, 3, 2], preprocess_collapse_repeated=True)
loss("impossible", [1, 1, 1, 0, 2], [4, 1, 2], ignore_longer_outputs_than_inputs=True)
loss("too_long", [1, 0, 1, 0, 2], [2, 3, 2], fails="more labels than frames")

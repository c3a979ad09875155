"""Slices, gathers, scatters and sparse tensors."""

import numpy as np
import tensorflow as tf
from cases import NAN, apply, case, const, each, empty, fed, graph, iota, long, noise, op

case("Slice", iota(2, 4), fed([1, 1]), fed([-1, 2]))
case("Slice.beyond", iota(3), fed([2]), fed([2]), fails="Slice.beyond")
graph("StridedSlice", lambda x: x[-1, None, ..., ::-1], iota(2, 3, 2))
bounds = fed([-2, 0]), fed([0, -5]), fed([1, -2])
case("StridedSlice.fed", iota(2, 5), *bounds, begin_mask=2, shrink_axis_mask=1)
# The placeholder keeps TensorFlow from seeing the fault while it builds the graph.
graph(
    "StridedSlice.beyond",
    lambda x, i: x[op.PlaceholderWithDefault(i, shape=[])],
    iota(2),
    fed(2),
    fails="ind",
)
bounds = const([1, 0]), const([2, 3]), const([1, 2])
case("TensorStridedSliceUpdate", iota(2, 3), *bounds, [-1, -2], shrink_axis_mask=1)
case("StridedSliceGrad", fed([4]), const([3]), const([0]), const([-2]), noise(2))
case("Unpack", iota(3, 2), axis=-1, num=2)
case("Split", fed(-1), iota(2, 4), num_split=2)
case("SplitV", iota(2, 4), fed([1, -1, 0]), const(1), num_split=3)


def of_unknown_rank(flat: tf.Tensor, shape: tf.Tensor) -> list[tf.Tensor]:
    x = tf.reshape(flat, op.PlaceholderWithDefault(shape, shape=[None]))
    columns = tf.unstack(x, num=3, axis=-1)
    rows = op.Select([True, False], x, -x)
    return [x[-1, 1:], columns[2], tf.expand_dims(x, -2), tf.reduce_sum(x, -1), rows]


graph("unknown_rank", of_unknown_rank, iota(6), [2, 3])

case("Gather", iota(3, 2), [[2], [0]])
case("Gather.beyond", iota(3), [-1], fails="ind")
case("GatherV2", iota(2, 2, 3), [[2], [0]], const(-1), batch_dims=1)
case("GatherV2.fed_axis", iota(2, 3), [[2, 0]], fed(1))
case("GatherNd", iota(2, 2, 2), [[1, 0], [0, 1]])
case("GatherNd.ignore", iota(2, 2), fed([[1], [2]]), bad_indices_policy="IGNORE")
each(
    "TensorScatterUpdate TensorScatterAdd TensorScatterSub TensorScatterMin TensorScatterMax",
    *(iota(3, 2), [[2], [0], [2]], [[8, 4], [3, 1], [4, 9]]),
)
case("ScatterNdNonAliasingAdd", iota(3), [[1]], [5])
case("ScatterNd", [[1, 0], [1, 0]], noise(2), fed([2, 2]))
case("ScatterNd.ignore", [[5], [1]], noise(2), const([2]), bad_indices_policy="IGNORE")
for name in ["InplaceUpdate", "InplaceAdd", "InplaceSub"]:
    # The sum is a copy, which the kernel may overwrite.
    graph(
        name, lambda x, i, v, name=name: apply(name, x + 0, i, v), iota(3, 1), [-1, 0], [[10], [20]]
    )
case("DynamicPartition", iota(3, 2), [2, 0, 2], num_partitions=3)
case("DynamicStitch", (1, [2, 0, 1]), (noise(2), noise(3, 2)))
case("ParallelDynamicStitch", (const([1]), const([0, 2])), (noise(1), noise(2)))
case("Where", [[0, 1.5], [NAN, 0]])
case("ListDiff", [1, 2, 3, 2], [3, 1])
case("Unique", [3, 1, 3, 2])
case("UniqueWithCounts", [1.5, 1.5, 0], out_idx=tf.int64)
case("UniqueV2", [3, 1, 3], const(empty(0, dtype=np.int32)))
case("UniqueWithCountsV2", [[1, 2, 1], [0, 0, 0]], const([1]))

indices, shape = long([[2, 1], [0, 2], [2, 0]]), fed(long([4, 3]))
sparse = indices, [1.0, 2, 3], shape
case("SparseToDense", [[0, 1], [1, 0]], fed([2, 2]), 5, const(-1))
case("SparseTensorDenseAdd", *sparse, noise(4, 3))
case("SparseTensorDenseMatMul", *sparse, noise(2, 4), adjoint_a=True, adjoint_b=True)
each("SparseDenseCwiseAdd SparseDenseCwiseMul SparseDenseCwiseDiv", *sparse, [2.0, 4, 8])
case("SparseReduceSum", *sparse, const([-1]))
case("SparseReorder", *sparse)
case("SparseReshape", indices, shape, fed(long([2, -1, 2])))
case("SparseSlice", *sparse, fed(long([1, 1])), fed(long([5, 1])))
case("SparseFillEmptyRows", *sparse, const(9.0))

"""Reductions, scans, segments and bins."""

import numpy as np
import tensorflow as tf
from cases import INF, NAN, case, const, each, empty, fed, graph, long, noise, op

NO_INTS = empty(0, dtype=np.int32)

each("Sum Max", noise(2, 2, 2), const([-1, 0]), keep_dims=True)
each("Prod Mean Min EuclideanNorm", noise(2, 2, 2), const([-1, 0]))
each("Any All", [[True, False], [True, True], [False, False]], const(1))
case("Sum.no_axes", noise(2), const(NO_INTS))
case("Max.of_nothing", empty(2, 0), const(1))
case("Mean.int", [[-3, 0], [3, 4]], const(1))
case("EuclideanNorm.int", [3, 5], const(0))
case("Sum.fed_axes", noise(2, 3, 2), fed([-1, 0]))
case("Mean.fed_axis", noise(2, 3), fed(0), keep_dims=True)
graph(
    "Sum.unknown_rank",
    lambda x, shape: tf.reduce_sum(tf.reshape(x, op.PlaceholderWithDefault(shape, shape=[None]))),
    *(noise(4), [2, 2]),
)
case("ArgMax", [[1.0, 3, 3], [2, 2, 0]], const(-1))
case("ArgMin", noise(2, 3, 2), fed(-2), output_type=tf.int32)
case("Cumsum", noise(2, 3), fed(-1), exclusive=True, reverse=True)
case("Cumprod", [[1, 1], [2, 3], [2, 2]], const(0))
case("CumulativeLogsumexp", [-INF, -200, 0, 1, 100], const(0))
case("CumulativeLogsumexp.reverse", noise(2, 3), const(1), exclusive=True, reverse=True)

# In each of these, one segment is empty.
each("SegmentSum SegmentProd SegmentMax SegmentMin SegmentMean", noise(3, 2), [0, 0, 2])
for kind in ["Sum", "Prod", "Max", "Min"]:
    case(f"UnsortedSegment{kind}", noise(2, 2), [[2, -1], [0, 2]], fed(3))
    unsorted = getattr(op, f"UnsortedSegment{kind}")
    case(f"Segment{kind}V2", noise(3, 2), [0, 0, 1], const(3), like=unsorted)
for kind in ["Sum", "Mean", "SqrtN"]:
    case(f"SparseSegment{kind}", noise(3, 2), [2, 0, 2], [0, 0, 2])
    case(f"SparseSegment{kind}WithNumSegments", noise(3), [2, 0, 2], [0, 0, 2], const(4))
case("SegmentSum.unsorted", noise(2), [1, 0], fails="sorted")
case("SegmentMax.empty", empty(0, 2), NO_INTS)
case("UnsortedSegmentSum.beyond", noise(1), [2], const(2), fails="ind")
rows = [[NAN, 1, 1, NAN], [1, NAN, 3, NAN], [2, 2, NAN, NAN], [5, 6, 7, 8]]
case("UnsortedSegmentMin.nan", rows, [1, 1, 1, 0], const(2))
case("SegmentMax.nan", [3, NAN, 1, 2, NAN], [0, 0, 0, 1, 1])
case("TensorScatterMax.nan", [NAN, 1], fed([[0], [1], [1]]), [2, NAN, 3])

each("LowerBound UpperBound", [[1, 3, 3, 5]], [[0, 3, 6]])
case("Bucketize", [[-1, 0], [1.5, 9]], boundaries=[0, 1.5, 3])
case("Bincount", [1, 1, 3, 9], fed(4), NO_INTS)
case("Bincount.weights", [1, 1, 0], const(3), noise(3))
case("DenseBincount", [[1, 1, 5], [0, 2, 2]], const(3), const(empty(0)), binary_output=True)
case(
    "SparseBincount",
    long([[0, 0], [0, 2], [2, 1]]),
    [1, 1, 0],
    fed(long([3, 3])),
    const(2),
    noise(3),
)
case("RaggedBincount", long([0, 2, 2, 3]), [1, 1, 0], const(2), const(NO_INTS))
case("HistogramFixedWidth", [-1, 0, 1.5, 2, 5, 15], fed([0.0, 5]), const(5))


def segments_of_any_rank(name: str, ids: list[int], *count: int) -> None:
    graph(
        f"{name}.unknown_rank",
        lambda x, shape, ids: getattr(op, name)(op.Reshape(x, shape), ids, *count),
        *(noise(12), [3, 2, 2], ids),
    )


segments_of_any_rank("SegmentMean", [0, 0, 2])
segments_of_any_rank("SegmentMax", [0, 0, 2])
segments_of_any_rank("UnsortedSegmentMin", [1, -1, 1], 2)

"""Results that fit their dtype although a careless formula would overflow on the way."""

import numpy as np
import tensorflow as tf
from cases import INF, NAN, after, case, const, fed, graph, long, op, typed

case(
    "HistogramFixedWidth.wide_int32",
    [-2_000_000_000, -5, 600_000_000, 2_000_000_000],
    fed([-2_000_000_000, 2_000_000_000]),
    4,
)
case(
    "HistogramFixedWidth.wide_int64",
    long([1 - 2**63, -5, 3 * 2**61, 2**63 - 1]),
    fed(long([1 - 2**63, 2**63 - 1])),
    4,
)
case("HistogramFixedWidth.wide_float", [-3e38, 1e37, 1e38, 3e38], fed([-3e38, 3e38]), 4)
case("HistogramFixedWidth.below_an_edge", [-1e-9], fed([-1.0, 1.0]), 2)

case("Range.wide_int32", -2_000_000_000, 2_000_000_000, 1_000_000_000)
case("Range.wide_int64", long(-3 * 2**61), long(3 * 2**61), long(2**62))
case("Range.to_the_largest", long(0), long(2**63 - 1), long(2**62))
case("Range.int64_down", long(7), long(-6), long(-3))
case("Range.int64_exact", long(-7), long(5), long(3))
case("Roll.wide_shift", [0, 1, 2], long(2**40 + 2), const(0))
case(
    "SparseReorder.huge_shape",
    long([[4095, 0, 0, 0, 0, 1], [0, 0, 0, 0, 0, 2], [16, 0, 0, 0, 0, 0], [16, 0, 0, 1, 0, 0]]),
    [1, 2, 3, 4],
    long([4096] * 6),
)
case("SegmentMean.int8_wraps", typed(np.int8, [127, 127, 126]), [0, 0, 0])

case("L2Loss.half", typed(np.float16, [200, 200, 200]))
case("RGBToHSV.half", typed(np.float16, [[2e4, 1e4, 0]]))
case("SparseSegmentSum.half", typed(np.float16, [6e4, 6e4, -6e4]), [0, 1, 2], [0, 0, 0])
case("MatrixDeterminant.wide_pivots", np.diag(typed(np.float32, [1e30, 1e30, 1e-30])))
case("MatrixDeterminant.infinite", [[[INF, 1], [1, 1]], [[1, 2], [3, -INF]]])
case(
    "LogMatrixDeterminant.not_finite",
    [[[INF, 1], [1, 1]], [[1, INF], [1, 1]], [[NAN, 1], [1, 1]], [[1, 1], [1, 1]]],
)
graph(
    "QuantizeAndDequantizeV2.tiny_doubles",
    lambda x: op.QuantizeAndDequantizeV2(x, x[0], x[0]) * 1e40,
    typed(np.float64, [1e-40, 5e-41]),
)


def divide_twice(start: tf.Tensor, divisors: tf.Tensor) -> tf.Tensor:
    variable = op.VariableV2(shape=[1], dtype=tf.float32)
    return after(op.Assign(variable, start), do=lambda: op.ScatterDiv(variable, [0, 0], divisors))


graph("ScatterDiv.twice", lambda *x: divide_twice(*x) * 1e22, fed([1e38]), fed([1e30, 1e30]))

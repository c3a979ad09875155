"""Operators on each element, with the values at which their formulas break."""

import numpy as np
import tensorflow as tf
from cases import INF, NAN, case, const, each, fed, graph, long, noise, op, typed

each(
    "Abs Neg Sign Floor Ceil Exp Expm1 Sin Cos Tan Atan Sinh Cosh Tanh Asinh Erf Erfc Sigmoid "
    "Square Reciprocal Inv",
    [-2.5, -0.3, 0, 1e-6, 1.5],
)
each("Log Log1p Sqrt Rsqrt Acosh", [-2, 0, 1, 2.5])
each("Asin Acos Atanh", [-1, -0.4, 0.7, 2])
each("Round Rint", [-1.5, -0.5, 0.5, 1.5, 2.5, 2.6])
each("IsNan IsInf IsFinite", [NAN, INF, -INF, 0, 3])
case("Sign.nan", [NAN, -INF])
case("Invert", typed(np.uint8, [0, 5, 200]))
case("LogicalNot", [True, False])
case("PopulationCount", typed(np.int8, [0, -1, 37, -128]))
case("PopulationCount.wide", long([-1, 2**62 + 5, -(2**63)]))

case("Cast", [-1.7, 0.2, 2.9], DstT=tf.int32)
case("Cast.complex", typed(np.complex64, [1 + 2j]), DstT=tf.float32)
case("Cast.bool", [0, NAN, -0.1], DstT=tf.bool)
case("Cast.wraps", [-1.5, 300], DstT=tf.uint8)
graph(
    "Cast.truncate",
    lambda x: [
        tf.bitcast(op.Cast(x, DstT=t, Truncate=True), tf.int16) for t in (tf.half, tf.bfloat16)
    ],
    [1.0009, -1.007, 3.1415],
)
case("Bitcast", [1.0, -2.0], type=tf.uint8)
each("ComplexAbs Real Imag Angle Conj", typed(np.complex64, [1 + 2j, -3 - 0.5j, 0]))
case("Complex", noise(2, 1), noise(2))

each(
    "TanhGrad SigmoidGrad SqrtGrad RsqrtGrad ReciprocalGrad InvGrad",
    [0.5, -2, 0, 3],
    [2, 0.5, 0, 0],
)
each(
    "Add AddV2 Sub Mul RealDiv Maximum Minimum SquaredDifference Less LessEqual Greater "
    "GreaterEqual Equal NotEqual",
    [[1.5], [-2]],
    [1.5, 3, NAN],
)
each(
    "Div FloorDiv TruncateDiv Mod TruncateMod FloorMod",
    long([7, -7, 7, -(2**62) - 1]),
    long([2, 2, -2, -3]),
)
each("TruncateDiv.float FloorMod.float", [7.5, -7.5, 1], [2.0, 2, -4])
case("Div.by_zero", [1], [0], fails="zero")
case("Pow", [-2.0, 2, 0], [3, 0.5, 0])
case("Atan2", [1.0, -1, 0], [-2.0, 0, -1])
each("BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift", [-12, 10, 7, 9], [2, 3, 40, -1])
each("LogicalAnd LogicalOr", [[True], [False]], [True, False])
each("DivNoNan MulNoNan Xdivy Xlogy Xlog1py", [0, INF, 2, 0, 3], [0.0, 0, 4, -1, 0])
graph(
    "NextAfter",
    lambda x, y: tf.bitcast(op.NextAfter(x, y), tf.int32),
    [1, 1, -1, 2, INF],
    [2.0, 0, 0, 2, 0],
)
case("Equal.incompatible", fed([1, 2]), fed([1, 2, 3]), incompatible_shape_error=False)
case("ApproximateEqual", [1.0, 1, 1], [1.1, 1.5, 2], tolerance=0.5)
case("AddN", (noise(2), noise(2), noise(2)))
case("AccumulateNV2", (noise(2), noise(2)), shape=[2])
case("Select", [[True, False]], [[1, NAN]], [[NAN, 2]])
case("Select.rows", [True, False], noise(2, 2), noise(2, 2))
case("SelectV2", [True, False], noise(2, 2), 9.0)
case("ClipByValue", [-3.0, 0, 3, 1], [-1.0, -1, -1, 2], [1.0, 1, 1, 0])

case("Lgamma", np.array([-2.5, -1, 0, 1e-3, 0.5, 1, 2, 3.3, 9.9, 25, INF, -INF, NAN]))
case("Lgamma.float", [-0.5, 0.1, 1.5, 4])
case("Digamma", np.array([-2.3, -1, 0, 0.01, 1, 3.3, 100]))
case("Ndtri", np.array([0, 1e-20, 0.01, 0.3, 0.5, 0.95, 1]))
case("Erfinv", [-1, -0.999, -0.2, 0, 0.9, 1])
graph(
    "Minimum.of_bincount",
    lambda x, n: tf.math.bincount(x, minlength=n, maxlength=n, axis=0),
    [1, 7, 1],
    const(3),
)

// Arithmetic on the outputs of layers: the operations of Keras 3, and the TensorFlow functions that
// Keras 2 saves as a TFOpLambda. A variant names the TensorFlow operator that does the work.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <string>

#include "ops/keras/idioms.h"

namespace inlet::keras {
namespace {

Value First(Lowering& op) { return op.raw_input().value; }
Value FirstAsFloats(Lowering& op) { return AsFloats(op, First(op)); }

// Arguments in one dtype. A plain number adapts to the tensors beside it.
Values Operands(Lowering& op, std::initializer_list<std::string_view> names) {
  DType beside = DType::kUnknown;
  for (const std::string_view name : names) {
    if (op.option(name).is_tensor()) beside = op.tensor(name).value.dtype();
  }
  Values values;
  for (const std::string_view name : names) {
    values.push_back(op.ToValue(op.option(name), beside));
    // TensorFlow converts an array to the dtype of the tensor.
    if (!op.is_keras3() && !op.option(name).is_tensor() && beside != DType::kUnknown) {
      values.back() = op.Cast(values.back(), beside);
    }
  }
  return Promoted(op, values);
}

Results Unary(Lowering& op) { return ApplyTensorFlow(op, op.variant(), {First(op)}); }
Results UnaryOnFloats(Lowering& op) {
  return ApplyTensorFlow(op, op.variant(), {FirstAsFloats(op)});
}
Results Activation(Lowering& op) {
  return Activate(op, op.variant(), op.variant() == "relu" ? First(op) : FirstAsFloats(op));
}

Results Binary(Lowering& op) { return ApplyTensorFlow(op, op.variant(), Operands(op, {"x", "y"})); }

Results BinaryOnFloats(Lowering& op) {
  Values operands = Operands(op, {"x", "y"});
  for (Value& operand : operands) {
    // TensorFlow divides wide integers in float64.
    const bool is_wide =
        !op.is_keras3() && IsInteger(operand.dtype()) && ByteSize(operand.dtype()) >= 4;
    operand = is_wide ? op.Cast(operand, DType::kFloat64) : AsFloats(op, operand);
  }
  return ApplyTensorFlow(op, op.variant(), operands);
}

Results Logical(Lowering& op) {
  Values operands = op.has("y") ? Operands(op, {"x", "y"}) : Values{First(op)};
  for (Value& operand : operands) operand = op.Cast(operand, DType::kBool);
  return ApplyTensorFlow(op, op.variant(), operands);
}

constexpr std::string_view kOne = "(x|input|features|logits)";
constexpr std::string_view kTwo = "(x|x1, y|x2|other)";

const Registration kElementwise[] = {
    {"ops.Absolute ops.Abs tf.math.abs", kOne, Unary, "Abs"},
    {"ops.Negative tf.math.negative", kOne, Unary, "Neg"},
    {"ops.Sign tf.math.sign", kOne, Unary, "Sign"},
    {"ops.Square tf.math.square", kOne, Unary, "Square"},
    {"ops.Round tf.math.round", "(x, decimals = 0)", Unary, "Round"},
    {"ops.StopGradient ops.Copy tf.identity tf.stop_gradient", kOne, Unary, "Identity"},
    {"ops.Arccos tf.math.acos", kOne, UnaryOnFloats, "Acos"},
    {"ops.Arccosh tf.math.acosh", kOne, UnaryOnFloats, "Acosh"},
    {"ops.Arcsin tf.math.asin", kOne, UnaryOnFloats, "Asin"},
    {"ops.Arcsinh tf.math.asinh", kOne, UnaryOnFloats, "Asinh"},
    {"ops.Arctan tf.math.atan", kOne, UnaryOnFloats, "Atan"},
    {"ops.Arctanh tf.math.atanh", kOne, UnaryOnFloats, "Atanh"},
    {"ops.Ceil tf.math.ceil", kOne, UnaryOnFloats, "Ceil"},
    {"ops.Cos tf.math.cos", kOne, UnaryOnFloats, "Cos"},
    {"ops.Cosh tf.math.cosh", kOne, UnaryOnFloats, "Cosh"},
    {"ops.Erf tf.math.erf", kOne, UnaryOnFloats, "Erf"},
    {"ops.Exp tf.math.exp", kOne, UnaryOnFloats, "Exp"},
    {"ops.Expm1 tf.math.expm1", kOne, UnaryOnFloats, "Expm1"},
    {"ops.Floor tf.math.floor", kOne, UnaryOnFloats, "Floor"},
    {"ops.Isfinite tf.math.is_finite", kOne, UnaryOnFloats, "IsFinite"},
    {"ops.Isinf tf.math.is_inf", kOne, UnaryOnFloats, "IsInf"},
    {"ops.Isnan tf.math.is_nan", kOne, UnaryOnFloats, "IsNan"},
    {"ops.Log tf.math.log", kOne, UnaryOnFloats, "Log"},
    {"ops.Log1p tf.math.log1p", kOne, UnaryOnFloats, "Log1p"},
    {"ops.Reciprocal tf.math.reciprocal", kOne, UnaryOnFloats, "Reciprocal"},
    {"ops.Rsqrt tf.math.rsqrt", kOne, UnaryOnFloats, "Rsqrt"},
    {"ops.Sin tf.math.sin", kOne, UnaryOnFloats, "Sin"},
    {"ops.Sinh tf.math.sinh", kOne, UnaryOnFloats, "Sinh"},
    {"ops.Sqrt tf.math.sqrt", kOne, UnaryOnFloats, "Sqrt"},
    {"ops.Tan tf.math.tan", kOne, UnaryOnFloats, "Tan"},
    {"ops.Tanh tf.math.tanh", kOne, UnaryOnFloats, "Tanh"},

    {"ops.Subtract tf.math.subtract", kTwo, Binary, "Sub"},
    {"ops.Multiply tf.math.multiply", kTwo, Binary, "Mul"},
    {"ops.Power tf.math.pow", kTwo, Binary, "Pow"},
    {"ops.Maximum tf.math.maximum", kTwo, Binary, "Maximum"},
    {"ops.Minimum tf.math.minimum", kTwo, Binary, "Minimum"},
    {"ops.Mod tf.math.floormod", kTwo, Binary, "FloorMod"},
    {"ops.FloorDivide tf.math.floordiv tf.compat.v1.floor_div", kTwo, Binary, "FloorDiv"},
    {"tf.math.squared_difference", kTwo, Binary, "SquaredDifference"},
    {"ops.Equal tf.math.equal tf.__operators__.eq", kTwo, Binary, "Equal"},
    {"ops.NotEqual tf.math.not_equal tf.__operators__.ne", kTwo, Binary, "NotEqual"},
    {"ops.Greater tf.math.greater", kTwo, Binary, "Greater"},
    {"ops.GreaterEqual tf.math.greater_equal", kTwo, Binary, "GreaterEqual"},
    {"ops.Less tf.math.less", kTwo, Binary, "Less"},
    {"ops.LessEqual tf.math.less_equal", kTwo, Binary, "LessEqual"},
    {"ops.TrueDivide ops.Divide tf.math.truediv tf.math.divide tf.realdiv", kTwo, BinaryOnFloats,
     "RealDiv"},
    {"ops.DivideNoNan tf.math.divide_no_nan", kTwo, BinaryOnFloats, "DivNoNan"},
    {"ops.LogicalAnd tf.math.logical_and", kTwo, Logical, "LogicalAnd"},
    {"ops.LogicalOr tf.math.logical_or", kTwo, Logical, "LogicalOr"},
    {"ops.LogicalXor tf.math.logical_xor", kTwo, Logical, "NotEqual"},
    {"ops.LogicalNot tf.math.logical_not", kOne, Logical, "LogicalNot"},

    {"ops.Celu", "(x, alpha = 1)", Activation, "celu"},
    {"ops.Elu tf.nn.elu", "(x|features, alpha = 1)", Activation, "elu"},
    {"ops.Gelu tf.nn.gelu", "(x|features, approximate = false)", Activation, "gelu"},
    {"ops.Glu", "(x, axis = -1)", Activation, "glu"},
    {"ops.HardShrink", "(x, threshold = 0.5)", Activation, "hard_shrink"},
    {"ops.HardSigmoid", kOne, Activation, "hard_sigmoid"},
    {"ops.HardSilu", kOne, Activation, "hard_silu"},
    {"ops.HardTanh", kOne, Activation, "hard_tanh"},
    {"ops.LeakyRelu tf.nn.leaky_relu", "(x|features, negative_slope|alpha = 0.2)", Activation,
     "leaky_relu"},
    {"ops.LogSigmoid tf.math.log_sigmoid", kOne, Activation, "log_sigmoid"},
    {"ops.LogSoftmax tf.nn.log_softmax", "(x|logits, axis = -1)", Activation, "log_softmax"},
    {"ops.Relu tf.nn.relu", kOne, Activation, "relu"},
    {"ops.Relu6 tf.nn.relu6", kOne, Activation, "relu6"},
    {"ops.Selu tf.nn.selu", kOne, Activation, "selu"},
    {"ops.Sigmoid tf.math.sigmoid", kOne, Activation, "sigmoid"},
    {"ops.Silu tf.nn.silu", "(x|features, beta = 1)", Activation, "silu"},
    {"ops.SoftShrink", "(x, threshold = 0.5)", Activation, "soft_shrink"},
    {"ops.Softplus tf.math.softplus", kOne, Activation, "softplus"},
    {"ops.Softsign tf.nn.softsign", kOne, Activation, "softsign"},
    {"ops.SparsePlus", kOne, Activation, "sparse_plus"},
    {"ops.SparseSigmoid", kOne, Activation, "sparse_sigmoid"},
    {"ops.Sparsemax", "(x, axis = -1)", Activation, "sparsemax"},
    {"ops.Squareplus", "(x, b = 4)", Activation, "squareplus"},
    {"ops.TanhShrink", kOne, Activation, "tanh_shrink"},
};

INLET_KERAS_LAYER("ops.Add tf.math.add tf.__operators__.add", kTwo) {
  const Values operands = Operands(op, {"x", "y"});
  return AddAsKerasDoes(op, operands[0], operands[1]);
}

INLET_KERAS_LAYER("ops.Arctan2 tf.math.atan2", "(y|x1, x|x2)") {
  const Values operands = Operands(op, {"y", "x"});
  return op.Binary(core::kAtan2, AsFloats(op, operands[0]), AsFloats(op, operands[1]));
}

INLET_KERAS_LAYER("ops.Log2 ops.Log10", "(x)") {
  const double base = op.layer().type == "ops.Log2" ? std::numbers::ln2 : std::numbers::ln10;
  return op.Div(op.Log(FirstAsFloats(op)), base);
}

INLET_KERAS_LAYER("ops.Clip tf.clip_by_value",
                  "(x|t, x_min|clip_value_min, x_max|clip_value_max)") {
  const Values operands = Operands(op, {"x", "x_min", "x_max"});
  return op.Max(op.Min(operands[0], operands[2]), operands[1]);
}

INLET_KERAS_LAYER("ops.Where tf.where", "(condition, x|x1, y|x2)") {
  const Values operands = Operands(op, {"x", "y"});
  return op.Select(op.Cast(First(op), DType::kBool), operands[0], operands[1]);
}

INLET_KERAS_LAYER("ops.Cast ops.ConvertToTensor tf.cast tf.convert_to_tensor",
                  "(x|value, dtype = null, sparse = false, ragged = false)") {
  const Value x = First(op);
  return op.Cast(x, op.dtype("dtype", x.dtype()));
}

INLET_KERAS_LAYER("tf.math.add_n", "(inputs)") {
  Value sum;
  for (const Masked& term : op.inputs()) sum = sum ? op.Add(sum, term.value) : term.value;
  return sum;
}

INLET_KERAS_LAYER("tf.nn.bias_add", "(value, bias, data_format = 'NHWC')") {
  const Values operands = Operands(op, {"value", "bias"});
  return op.Add(operands[0], operands[1]);
}

// Along axes.

// The option `axis`, where null means all.
Ints ReducedAxes(Lowering& op, Value x) {
  return op.option("axis").is_null() ? Sequence(0, op.Rank(x)) : op.axes("axis", x);
}

// Keras 3 adds bools and narrow integers up in 32 bits.
Value Widened(Lowering& op, Value x) {
  if (!op.is_keras3() || IsFloat(x.dtype()) || ByteSize(x.dtype()) >= 4) return x;
  return op.Cast(x, IsUnsigned(x.dtype()) ? DType::kUInt32 : DType::kInt32);
}

Results Reduction(Lowering& op) {
  using enum core::ReduceKind;
  const core::ReduceKind kind = *ParseEnum<core::ReduceKind>(op.variant());
  Value x = First(op);
  if (kind == kAny || kind == kAll) x = op.Cast(x, DType::kBool);
  if (kind == kSum || kind == kProd) x = Widened(op, x);
  if (kind == kMean && op.is_keras3()) x = AsFloats(op, x);
  if (kind == kProd) x = op.Cast(x, op.dtype("dtype", x.dtype()));
  return op.Reduce(kind, x, ReducedAxes(op, x), op.flag("keepdims"));
}

Results Spread(Lowering& op) {
  const Value x = FirstAsFloats(op);
  const Ints axes = ReducedAxes(op, x);
  const Value centered = op.Sub(x, op.Reduce("mean", x, axes, true));
  const Value variance = op.Reduce("mean", op.Square(centered), axes, op.flag("keepdims"));
  return op.variant() == "std" ? op.Sqrt(variance) : variance;
}

Results LogSumExp(Lowering& op) {
  const Value x = FirstAsFloats(op);
  const Ints axes = ReducedAxes(op, x);
  Value top = op.Reduce("max", x, axes, true);
  top = op.Select(composite::Apply1(op, composite::kIsFinite, {top}), top, 0);
  const Value y = op.Add(op.Log(op.Reduce("sum", op.Exp(op.Sub(x, top)), axes, true)), top);
  return op.flag("keepdims") ? y : op.Squeeze(y, axes);
}

Results ArgReduction(Lowering& op) {
  const auto kind = *ParseEnum<core::ArgReduceKind>(op.variant());
  const Value x = First(op);
  const bool is_flat = op.is_keras3() && op.option("axis").is_null();
  const int64_t axis = is_flat ? 0 : op.integer("axis");
  Value y = op.ArgReduce(kind, is_flat ? idioms::Flatten(op, x) : x, axis);
  if (op.flag("keepdims")) y = op.ExpandDims(y, is_flat ? Sequence(0, op.Rank(x)) : Ints{axis});
  return op.Cast(y, op.dtype("output_type", op.is_keras3() ? DType::kInt32 : DType::kInt64));
}

Results Cumulation(Lowering& op) {
  Value x = First(op);
  x = op.Cast(x, op.dtype("dtype", x.dtype() == DType::kBool ? DType::kInt32 : x.dtype()));
  if (op.is_keras3() && op.option("axis").is_null()) x = idioms::Flatten(op, x);
  return op.Cumulate(*ParseEnum<core::CumulateKind>(op.variant()), x, op.integer("axis"),
                     op.flag("exclusive"), op.flag("reverse"));
}

constexpr std::string_view kReduce = "(x|input_tensor, axis = null, keepdims = false)";
constexpr std::string_view kArgReduce = "(x|input, axis = 0, keepdims = false, output_type = null)";
constexpr std::string_view kCumulate =
    "(x, axis = 0, dtype = null, exclusive = false, reverse = false)";

const Registration kAlongAxes[] = {
    {"ops.All tf.math.reduce_all", kReduce, Reduction, "all"},
    {"ops.Any tf.math.reduce_any", kReduce, Reduction, "any"},
    {"ops.Max ops.Amax tf.math.reduce_max", kReduce, Reduction, "max"},
    {"ops.Mean tf.math.reduce_mean", kReduce, Reduction, "mean"},
    {"ops.Min ops.Amin tf.math.reduce_min", kReduce, Reduction, "min"},
    {"ops.Prod tf.math.reduce_prod",
     "(x|input_tensor, axis = null, keepdims = false, dtype = null)", Reduction, "prod"},
    {"ops.Sum tf.math.reduce_sum", kReduce, Reduction, "sum"},
    {"ops.Std tf.math.reduce_std", kReduce, Spread, "std"},
    {"ops.Var tf.math.reduce_variance", kReduce, Spread},
    {"ops.Logsumexp tf.math.reduce_logsumexp", kReduce, LogSumExp},
    {"ops.Argmax tf.math.argmax", kArgReduce, ArgReduction, "max"},
    {"ops.Argmin tf.math.argmin", kArgReduce, ArgReduction, "min"},
    {"ops.Cumprod tf.math.cumprod", kCumulate, Cumulation, "prod"},
    {"ops.Cumsum tf.math.cumsum", kCumulate, Cumulation, "sum"},
};

INLET_KERAS_LAYER("ops.Softmax tf.nn.softmax tf.compat.v1.nn.softmax", "(x|logits, axis = -1)") {
  const Value x = FirstAsFloats(op);
  return SoftmaxOver(op, x, op.is_keras3() ? ReducedAxes(op, x) : op.axes("axis", x));
}

INLET_KERAS_LAYER("ops.Normalize", "(x, axis = -1, order = 2, epsilon = 1e-7) # Of order 2.") {
  const Value x = FirstAsFloats(op);
  return NormalizeL2(op, x, ReducedAxes(op, x), op.number("epsilon"));
}

INLET_KERAS_LAYER("tf.math.l2_normalize", "(x, axis = null, epsilon = 1e-12)") {
  const Value x = First(op);
  return NormalizeL2(op, x, ReducedAxes(op, x), std::sqrt(op.number("epsilon")));
}

INLET_KERAS_LAYER("ops.Norm tf.norm tf.compat.v1.norm",
                  "(x|tensor, ord = null, axis = null, keepdims = false) # The Euclidean norm.") {
  const Value x = FirstAsFloats(op);
  const Ints axes = ReducedAxes(op, x);
  const Json& order = op.option("ord");
  if (!order.is_null() && order.text != "euclidean" && order.text != "fro" &&
      !(order.number == 2 && axes.size() == 1)) {
    return op.Unsupported("ord=" + order.Excerpt());
  }
  return op.Sqrt(op.Reduce("sum", op.Square(x), axes, op.flag("keepdims")));
}

INLET_KERAS_LAYER("ops.TopK tf.math.top_k", "(x|input, k = 1, ~sorted, index_type = 'int32')") {
  const auto [values, indices] = op.TopK(First(op), op.integer("k"));
  return Values{values, op.Cast(indices, op.dtype("index_type", DType::kInt32))};
}

// Products.

INLET_KERAS_LAYER("ops.Matmul tf.linalg.matmul",
                  "(a|x1, b|x2, transpose_a = false, transpose_b = false, adjoint_a = false, "
                  "adjoint_b = false, ~a_is_sparse, ~b_is_sparse, ~grad_a, ~grad_b)") {
  const Values sides = Operands(op, {"a", "b"});
  const bool is_row = sides[0].rank() == 1, is_column = sides[1].rank() == 1;
  const Value y = op.MatMul(is_row ? op.ExpandDims(sides[0], {0}) : sides[0],
                            is_column ? op.ExpandDims(sides[1], {1}) : sides[1],
                            op.flag("transpose_a"), op.flag("transpose_b"));
  const Value rows = is_row ? op.Squeeze(y, {-2}) : y;
  return is_column ? op.Squeeze(rows, {-1}) : rows;
}

// Sums the products over pairs of axes. The other axes of `a` come first, and then those of `b`.
Value Contract(Lowering& op, Value a, Value b, const Ints& of_a, const Ints& of_b) {
  constexpr int kLetters = 26;
  if (!op.Require(of_a.size() == of_b.size() && op.Rank(a) <= kLetters && op.Rank(b) <= kLetters,
                  "its axes do not pair up")) {
    return {};
  }
  std::string left(a.rank(), ' '), right(b.rank(), ' ');
  std::iota(left.begin(), left.end(), 'a');
  std::iota(right.begin(), right.end(), 'A');
  std::string result = left + right;
  for (size_t i = 0; i < of_a.size(); ++i) {
    const int first = op.Axis(of_a[i], a.rank()), second = op.Axis(of_b[i], b.rank());
    if (!op.ok()) return {};
    std::erase_if(result, [&](char c) { return c == left[first] || c == right[second]; });
    right[second] = left[first];
  }
  return Einsum(op, absl::StrCat(left, ",", right, "->", result), {a, b});
}

INLET_KERAS_LAYER("ops.Dot", "(a|x1, b|x2)") {
  const Values sides = Operands(op, {"a", "b"});
  if (op.Rank(sides[0]) == 0 || op.Rank(sides[1]) == 0) return op.Mul(sides[0], sides[1]);
  return Contract(op, sides[0], sides[1], {-1}, {sides[1].rank() == 1 ? -1 : -2});
}

INLET_KERAS_LAYER("ops.Tensordot tf.tensordot", "(a|x1, b|x2, axes = 2)") {
  const Values sides = Operands(op, {"a", "b"});
  const Json& axes = op.option("axes");
  if (!axes.is_list()) {
    const int64_t count = op.integer("axes");
    if (!op.Require(count >= 0 && count <= op.Rank(sides[0]), "axes does not fit")) return {};
    return Contract(op, sides[0], sides[1], Sequence(-count, 0), Sequence(0, count));
  }
  const auto listed = [&](int side) { return op.ConstantInts(op.ToValue(axes.at(side)), "axes"); };
  return Contract(op, sides[0], sides[1], listed(0), listed(1));
}

INLET_KERAS_LAYER("ops.Einsum", "(operands...) {subscripts} # Of one or two operands, with '->'.") {
  return Einsum(op, op.text("subscripts"), Promoted(op, ValuesOf(op.inputs())));
}

}  // namespace
}  // namespace inlet::keras

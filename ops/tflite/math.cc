// Functions of each element, reductions and conversions.

#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/composite/composites.h"
#include "ops/composite/layers.h"
#include "ops/tflite/lowering.h"

namespace inlet::tflite {
namespace {

constexpr double kLargestFloat = std::numeric_limits<float>::max();

INLET_TFLITE_OP_AS(ABS, "(x)", kReal, "Abs");
INLET_TFLITE_OP_AS(CEIL, "(x)", kReal, "Ceil");
INLET_TFLITE_OP_AS(COMPLEX_ABS, "(x)", kReal, "ComplexAbs");
INLET_TFLITE_OP_AS(COS, "(x)", kReal, "Cos");
INLET_TFLITE_OP_AS(ELU, "(x)", kReal, "Elu");
INLET_TFLITE_OP_AS(EXP, "(x)", kReal, "Exp");
INLET_TFLITE_OP_AS(FLOOR, "(x)", kReal, "Floor");
INLET_TFLITE_OP_AS(IMAG, "(x)", kReal, "Imag");
INLET_TFLITE_OP_AS(LEAKY_RELU, "(x) {LeakyReluOptions}", kReal, "LeakyRelu");
INLET_TFLITE_OP_AS(LOG, "(x)", kReal, "Log");
INLET_TFLITE_OP_AS(LOGICAL_NOT, "(x)", kRaw, "LogicalNot");
INLET_TFLITE_OP_AS(LOGISTIC, "(x)", kReal, "Sigmoid");
INLET_TFLITE_OP_AS(NEG, "(x)", kReal, "Neg");
INLET_TFLITE_OP_AS(REAL, "(x)", kReal, "Real");
INLET_TFLITE_OP_AS(ROUND, "(x)", kReal, "Round");
INLET_TFLITE_OP_AS(RSQRT, "(x)", kReal, "Rsqrt");
INLET_TFLITE_OP_AS(SIGN, "(x)", kReal, "Sign");
INLET_TFLITE_OP_AS(SIN, "(x)", kReal, "Sin");
INLET_TFLITE_OP_AS(SQRT, "(x)", kReal, "Sqrt");
INLET_TFLITE_OP_AS(SQUARE, "(x)", kReal, "Square");
INLET_TFLITE_OP_AS(TANH, "(x)", kReal, "Tanh");

Values Activation(Lowering& op) { return {op.Activate(op.variant(), op.input("x"))}; }

INLET_TFLITE_OP_WITH(RELU, "(x)", kReal, Activation, "RELU");
INLET_TFLITE_OP_WITH(RELU6, "(x)", kReal, Activation, "RELU6");
INLET_TFLITE_OP_WITH(RELU_0_TO_1, "(x)", kReal, Activation, "RELU_0_TO_1");
INLET_TFLITE_OP_WITH(RELU_N1_TO_1, "(x)", kReal, Activation, "RELU_N1_TO_1");

INLET_TFLITE_OP(GELU, "(x) {GeluOptions}", kReal) {
  return composite::Apply(op, composite::kGelu, {op.input("x")},
                          {{"approximate", op.option("approximate")}});
}

INLET_TFLITE_OP(HARD_SWISH, "(x)", kReal) {
  return composite::Apply(op, composite::kHardSwish, {op.input("x")});
}

INLET_TFLITE_OP(PRELU, "(x, alpha)", kReal) {
  const Value x = op.input("x"), alpha = op.input("alpha");
  if (composite::kPrelu.check({x, alpha}, {}).ok()) {
    return composite::Apply(op, composite::kPrelu, {x, alpha});
  }
  return {op.Select(op.Lt(x, 0), op.Mul(x, alpha), x)};  // The sizes of `x` are unknown.
}

// The builtin kernels turn an infinite sum into the largest float, and XNNPACK does not, so either
// is right. The clamp is worth a node only after EXP, where inputs as small as 89 overflow: the
// converter writes softplus as log(exp(x) + 1), which then stays finite.
INLET_TFLITE_OP(ADD, "(x, y) {AddOptions}", kReal) {
  const Value x = op.input("x"), y = op.input("y"), sum = op.Add(x, y);
  const bool follows_exp = x.DefinedBy(core::kExp) != nullptr || y.DefinedBy(core::kExp) != nullptr;
  return {follows_exp && sum.dtype() == DType::kFloat32 ? op.Min(sum, kLargestFloat) : sum};
}

INLET_TFLITE_OP_AS(ADD_N, "(values...)", kReal, "AddN");
INLET_TFLITE_OP_AS(ATAN2, "(y, x)", kReal, "Atan2");
INLET_TFLITE_OP_AS(BITWISE_XOR, "(x, y)", kRaw, "BitwiseXor");
INLET_TFLITE_OP_AS(DIV, "(x, y) {DivOptions}", kReal, "Div");
INLET_TFLITE_OP_AS(EQUAL, "(x, y)", kReal, "Equal");
INLET_TFLITE_OP_AS(FLOOR_DIV, "(x, y)", kRaw, "FloorDiv");
INLET_TFLITE_OP_AS(FLOOR_MOD, "(x, y)", kRaw, "FloorMod");
INLET_TFLITE_OP_AS(GREATER, "(x, y)", kReal, "Greater");
INLET_TFLITE_OP_AS(GREATER_EQUAL, "(x, y)", kReal, "GreaterEqual");
INLET_TFLITE_OP_AS(LESS, "(x, y)", kReal, "Less");
INLET_TFLITE_OP_AS(LESS_EQUAL, "(x, y)", kReal, "LessEqual");
INLET_TFLITE_OP_AS(LOGICAL_AND, "(x, y)", kRaw, "LogicalAnd");
INLET_TFLITE_OP_AS(LOGICAL_OR, "(x, y)", kRaw, "LogicalOr");
INLET_TFLITE_OP_AS(MAXIMUM, "(x, y)", kCopied, "Maximum");
INLET_TFLITE_OP_AS(MINIMUM, "(x, y)", kCopied, "Minimum");
INLET_TFLITE_OP_AS(MUL, "(x, y) {MulOptions}", kReal, "Mul");
INLET_TFLITE_OP_AS(NOT_EQUAL, "(x, y)", kReal, "NotEqual");
INLET_TFLITE_OP_AS(POW, "(x, y)", kReal, "Pow");
INLET_TFLITE_OP_AS(RIGHT_SHIFT, "(x, y)", kRaw, "RightShift");
INLET_TFLITE_OP_AS(SQUARED_DIFFERENCE, "(x, y)", kReal, "SquaredDifference");
INLET_TFLITE_OP_AS(SUB, "(x, y) {SubOptions}", kReal, "Sub");
INLET_TFLITE_OP_AS(SELECT_V2, "(condition, x, y)", kCopied, "SelectV2");

// Unlike TensorFlow's, it takes any shapes that hold one element each.
INLET_TFLITE_OP(SELECT, "(condition, x, y)", kCopied) {
  const Value condition = op.input("condition"), x = op.input("x"), y = op.input("y");
  const auto is_single = [](Value value) { return value.type().ElementCount() == 1; };
  if (is_single(condition) && is_single(x) && is_single(y)) {
    return {op.Select(op.Reshape(condition, {}), x, y)};
  }
  return op.TensorFlow("Select", {condition, x, y});
}

// Unlike TensorFlow's, these allow an axis twice, and any axis of a scalar.
Values Reduction(Lowering& op) {
  const Value x = op.input("x");
  Value axes = op.input("axes");
  if (x.rank() == 0) return {x};
  bool may_be_empty = true;
  if (axes.constant() != nullptr && x.rank() > 0) {
    Ints listed = op.ConstantInts(axes, "axes");
    for (int64_t& axis : listed) axis = op.Axis(axis, x.rank());
    std::ranges::sort(listed);
    listed.erase(std::ranges::unique(listed).begin(), listed.end());
    axes = op.Vector(listed);
    may_be_empty = op.ok() && std::ranges::any_of(listed, [&](int64_t axis) {
                     return !x.dim(axis).is_static() || x.dim(axis) == 0;
                   });
  }
  const Value y = op.TensorFlow(op.variant(), {x, axes})[0];
  if (!may_be_empty || x.dtype() != DType::kFloat32) return {y};
  // The extremes of no elements are finite, where TensorFlow's are infinite.
  if (op.variant() == "Max") return {op.Max(y, -kLargestFloat)};
  return {op.variant() == "Min" ? op.Min(y, kLargestFloat) : y};
}

constexpr std::string_view kReduction = "(x, axes) {ReducerOptions}";
INLET_TFLITE_OP_WITH(MEAN, kReduction, kReal, Reduction, "Mean");
INLET_TFLITE_OP_WITH(REDUCE_ALL, kReduction, kRaw, Reduction, "All");
INLET_TFLITE_OP_WITH(REDUCE_ANY, kReduction, kRaw, Reduction, "Any");
INLET_TFLITE_OP_WITH(REDUCE_MAX, kReduction, kCopied, Reduction, "Max");
INLET_TFLITE_OP_WITH(REDUCE_MIN, kReduction, kCopied, Reduction, "Min");
INLET_TFLITE_OP_WITH(REDUCE_PROD, kReduction, kReal, Reduction, "Prod");
INLET_TFLITE_OP_WITH(SUM, kReduction, kReal, Reduction, "Sum");

INLET_TFLITE_OP_AS(ARG_MAX, "(x, axis[])", kReal, "ArgMax");
INLET_TFLITE_OP_AS(ARG_MIN, "(x, axis[])", kReal, "ArgMin");
INLET_TFLITE_OP_AS(BUCKETIZE, "(x) {BucketizeOptions}", kReal, "Bucketize");
INLET_TFLITE_OP_AS(CUMSUM, "(x, axis[]) {CumsumOptions}", kReal, "Cumsum");
INLET_TFLITE_OP_AS(RFFT2D, "(x, fft_length)", kReal, "RFFT2D");
INLET_TFLITE_OP_AS(SEGMENT_SUM, "(x, indices)", kReal, "SegmentSum");
INLET_TFLITE_OP_AS(TOPK_V2, "(x, k[])", kCopied, "TopKV2");
INLET_TFLITE_OP_AS(UNIQUE, "(x)", kCopied, "Unique");

constexpr std::string_view kSegments = "(x, indices, count[])";
INLET_TFLITE_OP_AS(UNSORTED_SEGMENT_MAX, kSegments, kReal, "UnsortedSegmentMax");
INLET_TFLITE_OP_AS(UNSORTED_SEGMENT_MIN, kSegments, kReal, "UnsortedSegmentMin");
INLET_TFLITE_OP_AS(UNSORTED_SEGMENT_PROD, kSegments, kReal, "UnsortedSegmentProd");
INLET_TFLITE_OP_AS(UNSORTED_SEGMENT_SUM, kSegments, kReal, "UnsortedSegmentSum");

INLET_TFLITE_OP_AS(MULTINOMIAL, "(logits, count[]) # The seeds are ignored.", kReal, "Multinomial");
constexpr std::string_view kRandom = "(shape) # The seeds are ignored.";
INLET_TFLITE_OP_AS(RANDOM_STANDARD_NORMAL, kRandom, kReal, "RandomStandardNormal");
INLET_TFLITE_OP_AS(RANDOM_UNIFORM, kRandom, kReal, "RandomUniform");

INLET_TFLITE_OP_AS(BITCAST, "(x)", kRaw, "Bitcast");
INLET_TFLITE_OP_AS(CAST, "(x)", kRaw, "Cast");
INLET_TFLITE_OP_AS(FAKE_QUANT, "(x) {FakeQuantOptions}", kReal, "FakeQuantWithMinMaxArgs");

// The reader converts the operand and the result of every operator, which leaves nothing to do.
INLET_TFLITE_OP(QUANTIZE, "(levels)", kReal) {
  op.Require(IsFloat(op.input("levels").dtype()), "its operand has no scale");
  return op.inputs();
}

INLET_TFLITE_OP(DEQUANTIZE, "(levels)", kReal) {
  const Value x = op.input("levels");
  op.Require(IsFloat(x.dtype()), "its operand has no scale");
  // No pass folds a `dequantize`, so weights of 16 bits stay that small.
  if (x.dtype() == DType::kFloat32 || x.constant() == nullptr || x.constant()->size() == 1) {
    return {op.Cast(x, DType::kFloat32)};
  }
  return {op.Dequantize(x, op.Scalar(1, DType::kFloat32), op.Scalar(0, DType::kFloat32))};
}

// A sparse constant is filled in as it is read.
INLET_TFLITE_OP(DENSIFY, "(x)", kRaw) { return op.inputs(); }

INLET_TFLITE_CUSTOM_OP(AudioSpectrogram, "(audio)") {
  return op.TensorFlow("AudioSpectrogram", op.inputs());
}

// The kernel reads its limits as integers.
INLET_TFLITE_CUSTOM_OP(Mfcc, "(spectrogram, sample_rate[])") {
  Attributes limits;
  for (const char* name : {"lower_frequency_limit", "upper_frequency_limit"}) {
    limits.Set(name, std::trunc(op.number(name)));
  }
  return op.TensorFlow("Mfcc", op.inputs(), limits);
}

}  // namespace
}  // namespace inlet::tflite

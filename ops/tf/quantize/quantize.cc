#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

// Scales and zero points follow TensorFlow's arithmetic step by step, because its rounding decides
// ties.
namespace inlet::tf {
namespace {

constexpr DType kFloat = DType::kFloat32;

bool Flag(Lowering& op, std::string_view name) { return op.has_attr(name) && op.attr(name).b(); }

// The axis that has a range for each of its elements, or -1 if there is one range.
int ChannelAxis(Lowering& op, Value x) {
  const int64_t axis = op.has_attr("axis") ? op.attr("axis").i() : -1;
  return axis == -1 ? -1 : op.Axis(axis, op.Rank(x));
}

// One end of the range, from the input or attribute `name`, ready to broadcast with `x`.
Value Bound(Lowering& op, std::string_view name, Value x) {
  if (op.has_attr(name)) return op.Scalar(op.attr(name).f(), x.dtype());
  const int axis = ChannelAxis(op, x);
  if (axis < 0) return op.Reshape(op.input(name), {});
  return AlongAxis(op, op.EnsureShape(op.input(name), {x.dim(axis)}), axis, x.rank());
}

// Rounds `x` to one of the levels from `low` to `high`, which 16 bits can hold.
Value RoundTrip(Lowering& op, Value x, Value step, Value zero, int64_t low, int64_t high,
                core::Rounding rounding) {
  const DType dtype = low < 0 ? (high <= INT8_MAX ? DType::kInt8 : DType::kInt16)
                              : (high <= UINT8_MAX ? DType::kUInt8 : DType::kUInt16);
  return op.Dequantize(op.Quantize(x, step, zero, dtype, low, high, rounding), step, zero);
}

// The levels of a fake quantization, and the one among them that stands for zero.
struct Grid {
  int64_t low = 0, high = 0;
  Value step, zero;
};

// The range is nudged until zero is one of its levels. One from zero to zero has a step of 0.
Grid GridOf(Lowering& op, Value min, Value max) {
  const int64_t bits = op.attr("num_bits").i();
  if (!op.Require(bits >= 2 && bits <= 16, "num_bits must be from 2 to 16, not ", bits)) return {};
  const int64_t low = op.attr("narrow_range").b() ? 1 : 0, high = (int64_t{1} << bits) - 1;
  const Value step = op.Div(op.Sub(max, min), high - low);
  const Value below_zero = op.Select(op.Eq(min, 0), 0, op.Div(min, step));
  return {low, high, step, RoundHalfAway(op, op.Clamp(op.Sub(low, below_zero), low, high))};
}

Value FakeQuant(Lowering& op, Value min, Value max) {
  const Value x = op.input("inputs");
  const auto [low, high, step, zero] = GridOf(op, min, max);
  if (!op.ok()) return {};
  // TensorFlow rounds halves up, which a weight can keep. Back ends round them to even.
  const bool is_weight = x.constant() != nullptr;
  return RoundTrip(op, x, step, zero, low, high,
                   is_weight ? core::Rounding::kHalfUp : core::Rounding::kHalfEven);
}

INLET_TF_OP(FakeQuantWithMinMaxArgs,
            "(inputs: float32) -> (outputs: float32) {min: float = -6.0, max: float = 6.0, "
            "num_bits: int = 8, narrow_range: bool = false}") {
  const double min = op.attr("min").f(), max = op.attr("max").f();
  op.Require(min < max, "min must be less than max");
  return FakeQuant(op, op.Scalar(min, kFloat), op.Scalar(max, kFloat));
}

INLET_TF_OP(FakeQuantWithMinMaxVars,
            "(inputs: float32, min: float32, max: float32) -> (outputs: float32) {num_bits: int = "
            "8, narrow_range: bool = false}") {
  return FakeQuant(op, op.input("min", 0), op.input("max", 0));
}

INLET_TF_OP(FakeQuantWithMinMaxVarsPerChannel,
            "(inputs: float32, min: float32, max: float32) -> (outputs: float32) {num_bits: int = "
            "8, narrow_range: bool = false}") {
  return FakeQuant(op, op.input("min", 1), op.input("max", 1));
}

// An element's gradient goes to the element if that is in the range, and else to the end that it
// passed. A range from zero to zero holds everything.
Values FakeQuantGradients(Lowering& op, Value min, Value max) {
  const Value x = op.input("inputs"), gradient = EnsureShapeOf(op, op.input("gradients"), x);
  const auto [low, high, step, zero] = GridOf(op, min, max);
  const Value first = op.Mul(op.Sub(low, zero), step), last = op.Mul(op.Sub(high, zero), step);
  const Value is_set = op.Or(op.Ne(min, 0), op.Ne(max, 0));
  const auto where = [&](Value holds) { return op.Mul(gradient, op.Cast(holds, kFloat)); };
  const auto of_end = [&](Value is_past) {
    const Value parts = where(op.And(is_set, is_past));
    return min.rank() == 0 ? op.ReduceAll("sum", parts)
                           : op.Reduce("sum", parts, Sequence(0, op.Rank(x) - 1));
  };
  return {where(op.Or(op.Not(is_set), op.And(op.Ge(x, first), op.Le(x, last)))),
          of_end(op.Lt(x, first)), of_end(op.Gt(x, last))};
}

INLET_TF_OP(FakeQuantWithMinMaxArgsGradient,
            "(gradients: float32, inputs: float32) -> (backprops: float32) {min: float = -6.0, "
            "max: float = 6.0, num_bits: int = 8, narrow_range: bool = false}") {
  const double min = op.attr("min").f(), max = op.attr("max").f();
  op.Require(min < max, "min must be less than max");
  return FakeQuantGradients(op, op.Scalar(min, kFloat), op.Scalar(max, kFloat))[0];
}

constexpr std::string_view kGradientWithRange =
    "(gradients: float32, inputs: float32, min: float32, max: float32) -> (backprops_wrt_input: "
    "float32, backprop_wrt_min: float32, backprop_wrt_max: float32) {num_bits: int = 8, "
    "narrow_range: bool = false}";

INLET_TF_OP(FakeQuantWithMinMaxVarsGradient, kGradientWithRange) {
  return FakeQuantGradients(op, op.input("min", 0), op.input("max", 0));
}

INLET_TF_OP(FakeQuantWithMinMaxVarsPerChannelGradient, kGradientWithRange) {
  return FakeQuantGradients(op, op.input("min", 1), op.input("max", 1));
}

// The factor that takes `bound` to `level`; the largest number if they differ in sign.
Value FactorFor(Lowering& op, Value level, Value bound) {
  return op.Select(op.Gt(op.Mul(level, bound), 0), op.Div(level, bound),
                   LargestFinite(bound.dtype()));
}

Value Extreme(Lowering& op, Choice<core::ReduceKind> kind, Value x) {
  const int axis = ChannelAxis(op, x);
  if (axis < 0) return op.ReduceAll(kind, x);
  return op.Reduce(kind, x, OtherAxes({axis}, x.rank()), true);
}

Results QuantizeAndDequantize(Lowering& op) {
  Value x = op.input("input");
  if (!op.Require(IsFloat(x.dtype()), "needs floats, not ", x.dtype())) return {};
  const bool is_signed = op.attr("signed_input").b(), given = op.attr("range_given").b();
  const bool narrow = Flag(op, "narrow_range");
  const bool half_up = op.has_attr("round_mode") &&
                       op.choice("round_mode", {"HALF_TO_EVEN", "HALF_UP"}) == "HALF_UP";
  const Value bits = op.has_attr("num_bits") ? op.Scalar(op.attr("num_bits").i(), kFloat)
                                             : op.input("num_bits", 0);
  const Value levels = op.Pow(2, op.Sub(op.Cast(bits, DType::kFloat64), is_signed ? 1 : 0));
  const Value high = op.Cast(op.Sub(levels, 1), x.dtype());
  const Value low =
      is_signed ? op.Cast(op.Sub(narrow ? 1 : 0, levels), x.dtype()) : op.Scalar(0, x.dtype());
  const Value min = given ? Bound(op, "input_min", x) : Extreme(op, "min", x);
  const Value max = given ? Bound(op, "input_max", x) : Extreme(op, "max", x);
  const Value by_min = FactorFor(op, low, min), by_max = FactorFor(op, high, max);
  const Value min_decides = op.Lt(by_min, by_max);
  const Value step = op.Select(min_decides, op.Div(min, low), op.Div(max, high));
  // Without a range, TensorFlow leaves a negative value negative, which no unsigned level can be.
  const Dim known_bits = op.has_attr("num_bits") ? Dim(op.attr("num_bits").i())
                                                 : idioms::ContentOf(op.input("num_bits", 0));
  if (x.dtype() == kFloat && (given || is_signed) && known_bits.is_static() &&
      known_bits.value() >= 2 && known_bits.value() <= 16) {
    const int64_t count = int64_t{1} << (known_bits.value() - (is_signed ? 1 : 0));
    return RoundTrip(op, x, op.Max(step, 0), op.Scalar(0, kFloat),
                     is_signed ? (narrow ? 1 : 0) - count : 0, count - 1,
                     half_up ? core::Rounding::kHalfUp : core::Rounding::kHalfEven);
  }
  if (given) {
    x = op.Max(op.Min(x, op.Select(min_decides, op.Mul(high, step), max)),
               op.Select(min_decides, min, op.Mul(low, step)));
  }
  const Value scaled = op.Mul(x, op.Min(by_min, by_max));
  return op.Mul(half_up ? op.Floor(op.Add(scaled, 0.5)) : op.Round(scaled), step);
}

INLET_TF_OP_WITH(QuantizeAndDequantize,
                 "(input: T) -> (output: T) {signed_input: bool = true, num_bits: int = 8, "
                 "range_given: bool = false, input_min: float = 0.0, input_max: float = 0.0}",
                 QuantizeAndDequantize);
constexpr std::string_view kWithRoundMode =
    "(input: T, input_min: T, input_max: T) -> (output: T) {signed_input: bool = true, num_bits: "
    "int = 8, range_given: bool = false, round_mode: string = 'HALF_TO_EVEN', narrow_range: bool = "
    "false, axis: int = -1}";
INLET_TF_OP_WITH(QuantizeAndDequantizeV2, kWithRoundMode, QuantizeAndDequantize);
INLET_TF_OP_WITH(
    QuantizeAndDequantizeV3,
    "(input: T, input_min: T, input_max: T, num_bits: int32) -> (output: T) {signed_input: bool = "
    "true, range_given: bool = true, narrow_range: bool = false, axis: int = -1}",
    QuantizeAndDequantize);
INLET_TF_OP_WITH(QuantizeAndDequantizeV4, kWithRoundMode, QuantizeAndDequantize);

INLET_TF_OP(QuantizeAndDequantizeV4Grad,
            "(gradients: T, input: T, input_min: T, input_max: T) -> (input_backprop: T, "
            "input_min_backprop: T, input_max_backprop: T) {axis: int = -1}") {
  const Value x = op.input("input"), gradient = EnsureShapeOf(op, op.input("gradients"), x);
  const Value inside =
      op.And(op.Ge(x, Bound(op, "input_min", x)), op.Le(x, Bound(op, "input_max", x)));
  const Value zeros = op.FullLike(op.input("input_min"), 0);
  return {op.Mul(gradient, op.Cast(inside, x.dtype())), zeros, zeros};
}

// What the attributes of QuantizeV2 and Dequantize say about the integers of `dtype`.
struct Levels {
  std::string_view mode;
  int64_t low = 0, high = 0;
};

Levels LevelsOf(Lowering& op, DType dtype) {
  const std::string_view mode = op.choice("mode", {"MIN_COMBINED", "MIN_FIRST", "SCALED"});
  const int64_t unused = op.attr("narrow_range").b() && mode == "SCALED" ? 1 : 0;
  if (!op.Require(IsInteger(dtype) && ByteSize(dtype) <= 4, dtype, " is no quantized type"))
    return {};
  const int64_t count = int64_t{1} << (8 * ByteSize(dtype));
  const int64_t low = IsSigned(dtype) ? -count / 2 : 0;
  return {mode, low + unused, low + count - 1};
}

INLET_TF_OP(QuantizeV2,
            "(input: float32, min_range: float32, max_range: float32) -> (output: T, output_min: "
            "float32, output_max: float32) {mode: string = 'MIN_COMBINED', round_mode: string = "
            "'HALF_AWAY_FROM_ZERO', narrow_range: bool = false, axis: int = -1, "
            "ensure_minimum_range: float = 0.01} # Not qint32.") {
  const Value x = op.input("input");
  const DType dtype = op.result_dtype();
  if (dtype == DType::kInt32) return op.Unsupported("qint32, whose range float32 cannot span,");
  const Levels levels = LevelsOf(op, dtype);
  const bool to_even =
      op.choice("round_mode", {"HALF_AWAY_FROM_ZERO", "HALF_TO_EVEN"}) == "HALF_TO_EVEN";
  op.Require(!to_even || levels.mode == "SCALED", "HALF_TO_EVEN needs the mode SCALED");
  const Value given_min = Bound(op, "min_range", x), given_max = Bound(op, "max_range", x);
  const Value least_width = op.Mul(op.Max(op.Max(op.Abs(given_min), op.Abs(given_max)), 1),
                                   op.attr("ensure_minimum_range").f());
  Value min = op.Min(given_min, 0);
  Value max = op.Max(op.Max(given_max, op.Add(min, least_width)), 0);
  // Dividing by a step instead of multiplying by `factor` would move ties.
  const auto quantize = [&](Value scaled, Operand zero, Choice<core::Rounding> rounding) {
    return op.Quantize(scaled, op.Scalar(1, kFloat), op.Scalar(zero, kFloat), dtype, levels.low,
                       levels.high, rounding);
  };
  Value factor = op.Div(levels.high - levels.low, op.Sub(max, min));
  Value y;
  if (levels.mode == "SCALED") {
    const Value low = op.Scalar(levels.low, kFloat), high = op.Scalar(levels.high, kFloat);
    factor = op.Min(FactorFor(op, low, min), FactorFor(op, high, max));
    min = op.Div(low, factor);
    max = op.Div(high, factor);
    y = quantize(op.Mul(x, factor), 0,
                 to_even ? core::Rounding::kHalfEven : core::Rounding::kHalfAway);
  } else if (levels.mode == "MIN_FIRST") {
    y = quantize(op.Mul(x, factor), op.Sub(levels.low, RoundHalfAway(op, op.Mul(min, factor))),
                 "half_away");
  } else {
    const Value sum = idioms::MultiplyAdd(op, op.Sub(x, min), factor,
                                          IsSigned(dtype) ? Operand(levels.low) : 0.5);
    y = quantize(IsSigned(dtype) ? sum : op.Floor(sum), 0, "half_away");
  }
  const Sizes shape = min.rank() > 0 ? Sizes{min.dim(0)} : Sizes();
  return {y, op.Reshape(min, shape), op.Reshape(max, shape)};
}

INLET_TF_OP(Dequantize,
            "(input: T, min_range: float32, max_range: float32) -> (output: dtype) {mode: string = "
            "'MIN_COMBINED', narrow_range: bool = false, axis: int = -1, dtype: type = float32}") {
  const Value x = op.input("input");
  const auto [mode, low, high] = LevelsOf(op, x.dtype());
  const Value min = Bound(op, "min_range", x), max = Bound(op, "max_range", x);
  const Value zero = op.Scalar(0, kFloat);
  Value step = op.Div(op.Sub(max, min), high - low);
  Value y;
  if (mode == "SCALED") {
    step = op.Div(max, high);
    y = op.Dequantize(x, low == 0 ? step : op.Max(op.Div(min, low), step), zero);
  } else if (mode == "MIN_FIRST") {
    const Value first =
        op.Select(op.Eq(min, max), min, op.Mul(RoundHalfAway(op, op.Div(min, step)), step));
    y = op.Add(op.Dequantize(x, step, zero), op.Sub(first, op.Mul(step, low)));
  } else {
    y = op.Add(op.Dequantize(x, step, op.Scalar(low, kFloat)), min);
  }
  return op.Cast(y, op.result_dtype());
}

}  // namespace
}  // namespace inlet::tf

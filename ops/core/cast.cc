// Element-wise changes of dtype.

#include <algorithm>
#include <cmath>

#include "ops/core/elementwise.h"

namespace inlet::core {
namespace {

absl::Status InferCast(TypeContext& c) {
  const DType dtype = Cast(c.attrs()).dtype();
  INLET_RETURN_IF_ERROR(CheckDType(c, 0, kNumeric));          // C1
  INLET_REQUIRE(IsNumeric(dtype), "cannot cast to ", dtype);  // C1
  if (dtype != DType::kBool) return BroadcastResult(c, dtype, [](const Dim* x) { return *x; });
  return BroadcastResult(c, dtype, [](const Dim* x) {
    if (*x == 0) return *x;
    return ProvablyDifferent(*x, 0) ? 1 : Dim::Unknown();
  });
}

absl::Status EvaluateCast(KernelContext& c) {
  INLET_RETURN_IF_ERROR(c.Allocate(0).status());  // Applies the limits.
  INLET_ASSIGN_OR_RETURN(Tensor result, Convert(c.operand(0), Cast(c.attrs()).dtype()));
  c.SetResult(0, std::move(result));
  return absl::OkStatus();
}

bool CanHold(DType dtype, int64_t value) {
  if (IsFloat(dtype)) return true;
  return (value >= 0 || IsSigned(dtype)) && Tensor::FromInts(dtype, {}, {value}).IntAt(0) == value;
}

absl::Status InferQuantize(TypeContext& c) {
  const Quantize quantize(c.attrs());
  const DType dtype = quantize.dtype();
  const int64_t low = quantize.low();
  const int64_t high = quantize.high();
  INLET_RETURN_IF_ERROR(CheckCommonDType(c, kFloats));  // C1
  INLET_REQUIRE(IsReal(dtype) && low <= high && CanHold(dtype, low) && CanHold(dtype, high),
                "cannot quantize to [", low, ", ", high, "] in ", dtype);  // C2
  return BroadcastResult(c, dtype);                                        // C4
}

double Round(Rounding rounding, double x) {
  if (rounding == Rounding::kHalfEven) return std::nearbyint(x);
  if (rounding == Rounding::kHalfAway) return std::round(x);
  return x - std::floor(x) >= 0.5 ? std::ceil(x) : std::floor(x);
}

absl::Status EvaluateQuantize(KernelContext& c) {
  const Quantize quantize(c.attrs());
  const Rounding rounding = quantize.rounding();
  const auto low = static_cast<double>(quantize.low());
  const auto high = static_cast<double>(quantize.high());
  return Dispatch<kFloats>(c.operand(0).dtype(), [&]<typename T>(T) {
    return Dispatch<kReals>(c.result_type(0).dtype(), [&]<typename Level>(Level) {
      return Map<T, T, T>(c, [&](T x, T scale, T zero_point) {
        const double level = Round(rounding, x / scale) + zero_point;
        return ConvertElement<Level>(std::min(std::max(low, level), high));
      });
    });
  });
}

absl::Status InferDequantize(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckDType(c, 0, kReals));   // C1
  INLET_RETURN_IF_ERROR(CheckDType(c, 1, kFloats));  // C2
  INLET_RETURN_IF_ERROR(CheckSameDType(c, 1, 2));    // C2
  return BroadcastResult(c, c.operand(1).dtype());   // C3
}

absl::Status EvaluateDequantize(KernelContext& c) {
  return Dispatch<kFloats>(c.operand(1).dtype(), [&]<typename T>(T) {
    return Dispatch<kReals>(c.operand(0).dtype(), [&]<typename Level>(Level) {
      return Map<Level, T, T>(c, [](Level x, T scale, T zero_point) {
        return (static_cast<T>(x) - zero_point) * scale;
      });
    });
  });
}

}  // namespace

constinit const OpDef kCast = {
    .dialect = "core",
    .name = "cast",
    .operands = Cast::kOperands,
    .results = "result",
    .attributes = Cast::kAttributes,
    .doc =
        R"(Each element as `dtype`. An integer wraps around into a narrower one. A float becomes an
integer by rounding towards zero. TensorFlow leaves open what happens out of range; inlet does as it
does on x86: through int32 or int64, whose lowest value stands for all that does not fit. Floats round to the nearest, and
16-bit floats convert by way of float32. A complex number loses its imaginary part, and a real
number is true unless it is 0.

(C1) Both dtypes are of booleans or numbers.)",
    .traits = kElementwise,
    .infer = InferCast,
    .evaluate = EvaluateCast,
};

constinit const OpDef kQuantize = {
    .dialect = "core",
    .name = "quantize",
    .operands = Quantize::kOperands,
    .results = "result",
    .attributes = Quantize::kAttributes,
    .doc = R"(clamp(round(x / scale) + zero_point, low, high) as `dtype`. NaN gives `low`.

(C1) The operands have one dtype, of floats.
(C2) `dtype` is of integers or floats and can hold `low` and `high`, and low <= high.
(C3) `rounding` says where halves go: "half_even", "half_away" (from zero) or "half_up".
(C4) The three shapes broadcast.)",
    .traits = kElementwise,
    .infer = InferQuantize,
    .evaluate = InFloat32<EvaluateQuantize>,
};

constinit const OpDef kDequantize = {
    .dialect = "core",
    .name = "dequantize",
    .operands = Dequantize::kOperands,
    .results = "result",
    .doc = R"((x - zero_point) * scale, in the dtype of `scale`.

(C1) `x` holds integers or floats.
(C2) `scale` and `zero_point` have one dtype, of floats.
(C3) The three shapes broadcast.)",
    .traits = kElementwise,
    .infer = InferDequantize,
    .evaluate = InFloat32<EvaluateDequantize>,
};

}  // namespace inlet::core

// Element-wise operators that plainer arithmetic computes exactly.

#include "passes/decompose/families.h"

namespace inlet::decompose {
namespace {

Value Mod(Builder& b, Value x, Value y) {
  const Value rest = b.Rem(x, y);
  const Value has_sign_of_y = b.Or(b.Eq(rest, 0), b.Eq(b.Lt(rest, 0), b.Lt(y, 0)));
  return b.Select(has_sign_of_y, rest, b.Add(rest, y));
}

// Integer division rounds a negative quotient up, and then its remainder differs from `mod`.
Value FloorDiv(Builder& b, Value x, Value y) {
  const Value quotient = b.Div(x, y);
  if (IsFloat(x.dtype())) return b.Floor(quotient);
  const Value rounded_up = b.Ne(b.Mod(x, y), b.Sub(x, b.Mul(quotient, y)));
  return b.Sub(quotient, b.Cast(rounded_up, x.dtype()));
}

// Squares the base for each bit of the exponent, and multiplies by it where that bit is set.
Value IntegerPower(Builder& b, Value x, Value y) {
  b.Assert(b.ReduceAll("all", b.Ge(y, 0)), "an integer has a negative exponent");
  return b.While(
      {b.FullLike(b.Mul(x, y), 1), x, y},
      [&](absl::Span<const Value> state) { return b.ReduceAll("any", b.Gt(state[2], 0)); },
      [&](absl::Span<const Value> state) -> Values {
        const Value product = state[0], base = state[1], exponent = state[2];
        const Value factor = b.Select(b.Eq(b.Mod(exponent, 2), 1), base, 1);
        return {b.Mul(product, factor), b.Square(base), b.Div(exponent, 2)};
      })[0];
}

Value Round(Builder& b, Value x, core::Rounding rounding) {
  if (rounding == core::Rounding::kHalfEven) return b.Round(x);
  if (rounding == core::Rounding::kHalfUp) return RoundHalfUp(b, x);
  return idioms::RoundHalfAway(b, x);
}

Value Quantize(Builder& b, core::Quantize node) {
  const Value steps = b.Div(Precise(b, node.x()), Precise(b, node.scale()));
  constexpr int64_t kExactInFloat32 = 1 << 24;
  const bool is_wide = node.low() < -kExactInFloat32 || node.high() > kExactInFloat32;
  const DType exact = is_wide ? DType::kFloat64 : steps.dtype();
  const Value level =
      b.Add(b.Cast(Round(b, steps, node.rounding()), exact), b.Cast(node.zero_point(), exact));
  // Not a clamp, since NaN gives `low`.
  return b.Select(b.Gt(level, node.low()), b.Min(level, node.high()), node.low());
}

Value Dequantize(Builder& b, core::Dequantize node) {
  const Value scale = Precise(b, node.scale());
  return b.Mul(b.Sub(b.Cast(node.x(), scale.dtype()), Precise(b, node.zero_point())), scale);
}

}  // namespace

Value OfArithmetic(Builder& b, const Node& node) {
  const Value x = node.operands().front(), y = node.operands().back();
  if (const auto quantize = node.As<core::Quantize>()) return Quantize(b, *quantize);
  if (const auto dequantize = node.As<core::Dequantize>()) return Dequantize(b, *dequantize);
  if (node.Is(core::kBitcast)) return Bitcast(b, node);
  if (node.Is(core::kRelu)) return b.Max(x, 0);
  if (node.Is(core::kClamp)) return b.Min(b.Max(x, node.operand(1)), node.operand(2));
  if (node.Is(core::kMod)) return Mod(b, Precise(b, x), Precise(b, y));
  if (node.Is(core::kFloorDiv)) return FloorDiv(b, x, y);
  if (!IsInteger(x.dtype())) return {};
  if (node.Is(core::kRem)) return b.Sub(x, b.Mul(b.Div(x, y), y));
  if (node.Is(core::kPow)) return IntegerPower(b, x, y);
  if (node.Is(core::kSign))
    return b.Sub(b.Cast(b.Gt(x, 0), x.dtype()), b.Cast(b.Lt(x, 0), x.dtype()));
  return {};
}

}  // namespace inlet::decompose

#include <cmath>
#include <numbers>

#include "tools/onnx/kernels.h"
#include "tools/onnx/rules.h"

namespace inlet::onnx {
namespace {

Ref Sign(const Op& op) {
  const Ref x = op[0];
  if (x.dtype() != DType::kInt64) return Apply("Sign", {x});
  return Cast(x > 0, x.dtype()) - Cast(x < 0, x.dtype());
}

// In these two, the quotient cancels the error of rounding `u` to near 1.
Ref Expm1(Ref x) {
  const Ref u = Exp(x);
  return Where(Abs(x) < 0.5, Where(Equal(u, 1), x, (u - 1) / Log(u) * x), u - 1);
}

Ref Log1p(Ref x) {
  const Ref u = x + 1;
  return Where(Abs(x) < 0.5, Where(Equal(u, 1), x, Log(u) / (u - 1) * x), Log(u));
}

// The ONNX operator, or `formula` for float64, which onnxruntime lacks in it or in a fusion of it.
Ref OrInDouble(std::string_view name, Ref x, Ref (*formula)(Ref)) {
  return x.dtype() == DType::kFloat64 ? formula(x) : Apply(name, {x});
}

Ref Sigmoid(Ref x) { return 1 / (1 + Exp(-x)); }
Ref Cosh(Ref x) { return Exp(x - std::numbers::ln2) + Exp(-x - std::numbers::ln2); }
Ref Sinh(Ref x) { return Apply("Tanh", {x}) * Cosh(x); }
Ref Tan(Ref x) { return Sin(x) / Cos(x); }
Ref Asin(Ref x) { return Atan2(x, Sqrt((1 - x) * (1 + x))); }
Ref Acos(Ref x) { return Atan2(Sqrt((1 - x) * (1 + x)), x); }
Ref Acosh(Ref x) { return Log1p(x - 1 + Sqrt(x - 1) * Sqrt(x + 1)); }
Ref Atanh(Ref x) { return (Log1p(x) - Log1p(-x)) * 0.5; }

Ref Asinh(Ref x) {
  const Ref size = Abs(x);
  const Ref inverse = 1 / size;
  return Apply("Sign", {x}) * Log1p(size + size / (inverse + Sqrt(inverse * inverse + 1)));
}

// A series of positive terms, which has all its digits up to 2.5.
Ref ErfNearZero(Ref x) {
  const Ref square = x * x;
  Ref sum = Like(x, 1);
  for (int n = 36; n >= 1; --n) sum = 1 + sum * square / (n + 0.5);
  return sum * x * Exp(-square) * (2 * std::numbers::inv_sqrtpi);
}

// 1 - erf(x) has no digits left in the tail, where Laplace's continued fraction converges quickly.
Ref ErfcTail(Ref x) {
  Ref fraction = x;
  for (int k = x.dtype() == DType::kFloat64 ? 40 : 10; k >= 1; --k)
    fraction = x + k / 2.0 / fraction;
  return Exp(-x * x) / fraction * std::numbers::inv_sqrtpi;
}

Ref Erf(Ref x) {
  // onnxruntime's Erf of NaN is 1.
  if (x.dtype() != DType::kFloat64) return Where(IsNan(x), x, Apply("Erf", {x}));
  return Where(Abs(x) > 2.5, Apply("Sign", {x}) * (1 - ErfcTail(Abs(x))), ErfNearZero(x));
}

Ref Erfc(Ref x) {
  return Where(x > (x.dtype() == DType::kFloat64 ? 2.5 : 1.75), ErfcTail(x), 1 - Erf(x));
}

Ref Relu(const Op& op) {
  return ByteSize(op[0].dtype()) == 8 && IsInteger(op[0].dtype()) ? Max(op[0], 0)
                                                                  : Apply("Relu", {op[0]});
}

// onnxruntime takes the remainder of integers in a double.
Ref Rem(Ref x, Ref y) {
  return IsFloat(x.dtype()) ? Apply("Mod", {x, y}, {{"fmod", true}}) : x - x / y * y;
}

Ref Mod(Ref x, Ref y) {
  if (!IsFloat(x.dtype())) return Apply("Mod", {x, y});
  const Ref rest = Rem(x, y);
  return Where(Equal(rest, 0) | Equal(rest < 0, y < 0), rest, rest + y);
}

Ref FloorDiv(Ref x, Ref y) {
  const Ref quotient = x / y;
  if (IsFloat(x.dtype())) return Floor(quotient);
  return quotient - Cast(~Equal(Mod(x, y), x - quotient * y), x.dtype());
}

// onnxruntime raises integers in a double too, so they are squared and multiplied.
Ref Pow(const Op& op) {
  const Ref x = op[0];
  const Ref y = op[1];
  if (IsFloat(x.dtype())) return Apply("Pow", {x, y});
  if (y.constant() != nullptr && y.constant()->rank() == 0 && y.constant()->IntAt(0) == 2) {
    return x * x;
  }
  op.emitter.StopIf(y < 0, "an integer has a negative exponent");
  return op.emitter.Loop({}, {}, {x * y * 0 + 1, x, y}, [](Ref, const Refs& carried) {
    const Ref product = carried[0], base = carried[1], exponent = carried[2];
    return Emitter::Trip{
        .again = Any(exponent > 1),
        .carried = {product * Where(Equal(exponent & 1, 1), base, 1), base * base, exponent / 2}};
  })[0];
}

Ref ShiftCount(Ref count) {
  return Cast(Min(Max(count, 0), 8 * ByteSize(count.dtype()) - 1), DType::kUInt64);
}

// ONNX shifts only unsigned integers, so a negative one is inverted before and after.
Ref ShiftRight(const Op& op) {
  const Ref sign = Cast(-Cast(op[0] < 0, DType::kInt64), DType::kUInt64);
  return ((Cast(op[0], DType::kUInt64) ^ sign) >> ShiftCount(op[1])) ^ sign;
}

// Of two Casts in a row that both narrow, onnxruntime drops the first, and with it a rounding.
Ref ExportCast(const Op& op) {
  const DType dtype = op.result().dtype();
  if (dtype == DType::kBool) return ~Equal(op[0], 0);
  const bool rounded =
      ByteSize(op[0].dtype()) == 2 || op.node.operand(0).DefinedBy(core::kCast) != nullptr;
  if (!rounded || !IsFloat(op[0].dtype()) || !IsInteger(dtype)) return op[0];
  const Ref x = Precise(op[0]);
  return Max(x, x);
}

Ref Clamp(const Op& op) {
  const auto is_number = [](Ref bound) {
    const Tensor* known = bound.constant();
    return known != nullptr && known->rank() == 0 && !std::isnan(known->DoubleAt(0));
  };
  if (is_number(op[1]) && is_number(op[2]) && Kernel::Of("Clip").Has(op[0].dtype())) {
    return Apply("Clip", {op[0], op[1], op[2]});
  }
  return Min(Max(op[0], op[1]), op[2]);
}

// QuantizeLinear has one rounding, one range and few dtypes, and runtimes fuse it inexactly.
Ref Quantize(const Op& op) {
  const Ref x = Precise(op[0]) / Precise(op[1]);
  const std::string& rounding = op.attr("rounding").s();
  const Ref whole = rounding == "half_even" ? Apply("Round", {x})
                    : rounding == "half_up" ? Floor(x + 0.5)
                                            : Apply("Sign", {x}) * RoundHalfUp(Abs(x));
  const Ref level = Cast(whole + Precise(op[2]), DType::kFloat64);
  const int64_t low = op.attr("low").i();
  return Where(level > low, Min(level, op.attr("high").i()), low);
}

Ref Dequantize(const Op& op) {
  const Ref scale = Precise(op[1]);
  return (Cast(op[0], scale.dtype()) - Precise(op[2])) * scale;
}

constexpr Rule kRules[] = {
    {.op = &core::kAbs, .counterpart = "Abs"},
    {.op = &core::kNeg, .counterpart = "Neg"},
    {.op = &core::kFloor, .counterpart = "Floor"},
    {.op = &core::kCeil, .counterpart = "Ceil"},
    {.op = &core::kRound, .counterpart = "Round"},
    {.op = &core::kExp, .counterpart = "Exp"},
    {.op = &core::kLog, .counterpart = "Log"},
    {.op = &core::kSqrt, .counterpart = "Sqrt"},
    {.op = &core::kSin, .counterpart = "Sin"},
    {.op = &core::kTanh, .counterpart = "Tanh"},
    {.op = &core::kAdd, .counterpart = "Add"},
    {.op = &core::kSub, .counterpart = "Sub"},
    {.op = &core::kMul, .counterpart = "Mul"},
    {.op = &core::kDiv, .counterpart = "Div"},
    {.op = &core::kEq, .counterpart = "Equal"},
    {.op = &core::kLt, .counterpart = "Less"},
    {.op = &core::kLe, .counterpart = "LessOrEqual"},
    {&core::kSign, Sign},
    {&core::kExpm1, [](const Op& op) { return Expm1(Precise(op[0])); }},
    {&core::kLog1p, [](const Op& op) { return Log1p(Precise(op[0])); }},
    {&core::kRsqrt, [](const Op& op) { return Apply("Reciprocal", {Sqrt(Precise(op[0]))}); }},
    {&core::kCos, [](const Op& op) { return Cos(op[0]); }},
    {&core::kTan, [](const Op& op) { return OrInDouble("Tan", op[0], Tan); }},
    {&core::kAsin, [](const Op& op) { return OrInDouble("Asin", op[0], Asin); }},
    {&core::kAcos, [](const Op& op) { return OrInDouble("Acos", op[0], Acos); }},
    {&core::kAtan, [](const Op& op) { return Atan(op[0]); }},
    {&core::kSigmoid, [](const Op& op) { return OrInDouble("Sigmoid", op[0], Sigmoid); }},
    {&core::kSinh, [](const Op& op) { return OrInDouble("Sinh", op[0], Sinh); }},
    {&core::kCosh, [](const Op& op) { return OrInDouble("Cosh", op[0], Cosh); }},
    {&core::kAsinh, [](const Op& op) { return OrInDouble("Asinh", op[0], Asinh); }},
    {&core::kAcosh, [](const Op& op) { return OrInDouble("Acosh", op[0], Acosh); }},
    {&core::kAtanh, [](const Op& op) { return OrInDouble("Atanh", op[0], Atanh); }},
    {&core::kErf, [](const Op& op) { return Erf(Precise(op[0])); }},
    {&core::kErfc, [](const Op& op) { return Erfc(Precise(op[0])); }},
    {&core::kRelu, Relu},
    {&core::kNot, [](const Op& op) { return ~op[0]; }},
    {&core::kRem, [](const Op& op) { return Rem(op[0], op[1]); }},
    {&core::kFloorDiv, [](const Op& op) { return FloorDiv(op[0], op[1]); }},
    {&core::kMod, [](const Op& op) { return Mod(Precise(op[0]), Precise(op[1])); }},
    {&core::kPow, Pow},
    {&core::kMax, [](const Op& op) { return Max(op[0], op[1]); }},
    {&core::kMin, [](const Op& op) { return Min(op[0], op[1]); }},
    {&core::kAtan2, [](const Op& op) { return Atan2(Precise(op[0]), Precise(op[1])); }},
    {&core::kAnd, [](const Op& op) { return op[0] & op[1]; }},
    {&core::kOr, [](const Op& op) { return op[0] | op[1]; }},
    {&core::kXor, [](const Op& op) { return op[0] ^ op[1]; }},
    {&core::kShiftLeft,
     [](const Op& op) { return Cast(op[0], DType::kUInt64) << ShiftCount(op[1]); }},
    {&core::kShiftRight, ShiftRight},
    {&core::kNe, [](const Op& op) { return ~Equal(op[0], op[1]); }},
    {&core::kSelect, [](const Op& op) { return Where(op[0], op[1], op[2]); }},
    {&core::kClamp, Clamp},
    {&core::kCast, ExportCast},
    {&core::kQuantize, Quantize},
    {&core::kDequantize, Dequantize},
};

}  // namespace

absl::Span<const Rule> ElementwiseRules() { return kRules; }

}  // namespace inlet::onnx

// Element-wise operators. StableHLO's do not broadcast.

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "passes/rewrite/match.h"
#include "tools/stablehlo/rules.h"

namespace inlet::stablehlo {
namespace {

using enum DType;

Refs Operands(Writer& w, const Node& node) {
  Refs refs = w.UseAll(node.operands());
  for (Ref& ref : refs) ref = w.Broadcast(ref, TypeOf(node.result()).shape);
  return refs;
}

// The operators that mean the same in both.
constexpr std::pair<const OpDef*, std::string_view> kTwins[] = {
    {&core::kAbs, "abs"},
    {&core::kAcos, "chlo.acos"},
    {&core::kAcosh, "chlo.acosh"},
    {&core::kAdd, "add"},
    {&core::kAnd, "and"},
    {&core::kAsin, "chlo.asin"},
    {&core::kAsinh, "chlo.asinh"},
    {&core::kAtan, "chlo.atan"},
    {&core::kAtan2, "atan2"},
    {&core::kAtanh, "chlo.atanh"},
    {&core::kCeil, "ceil"},
    {&core::kComplex, "complex"},
    {&core::kCos, "cosine"},
    {&core::kCosh, "chlo.cosh"},
    {&core::kDiv, "divide"},
    {&core::kErf, "chlo.erf"},
    {&core::kErfc, "chlo.erfc"},
    {&core::kExp, "exponential"},
    {&core::kExpm1, "exponential_minus_one"},
    {&core::kFloor, "floor"},
    {&core::kImag, "imag"},
    {&core::kLog, "log"},
    {&core::kLog1p, "log_plus_one"},
    {&core::kMax, "maximum"},
    {&core::kMin, "minimum"},
    {&core::kMul, "multiply"},
    {&core::kNeg, "negate"},
    {&core::kNot, "not"},
    {&core::kOr, "or"},
    {&core::kPow, "power"},
    {&core::kReal, "real"},
    {&core::kRem, "remainder"},
    {&core::kRound, "round_nearest_even"},
    {&core::kRsqrt, "rsqrt"},
    {&core::kSelect, "select"},
    {&core::kSigmoid, "logistic"},
    {&core::kSign, "sign"},
    {&core::kSin, "sine"},
    {&core::kSinh, "chlo.sinh"},
    {&core::kSqrt, "sqrt"},
    {&core::kSub, "subtract"},
    {&core::kTan, "tan"},
    {&core::kTanh, "tanh"},
    {&core::kXor, "xor"},
};

std::string_view TwinOf(const Node& node) {
  for (const auto& [op, name] : kTwins) {
    if (node.Is(*op)) return name;
  }
  return "";
}

bool HasTwin(const Node& node) {
  const DType dtype = node.result().dtype();
  // XLA reads only the lowest bits of an integer exponent.
  if (node.Is(core::kPow)) return !IsInteger(dtype);
  if (node.Is(core::kSign)) return !IsUnsigned(dtype);
  return !TwinOf(node).empty();
}

// XLA turns a division into a product, and merges the constants of adjacent sums or products.
bool MayBeRearranged(const Node& node) {
  const auto is_constant = [](Value x) { return x.constant() != nullptr; };
  return node.Is(core::kDiv) || (IsAnyOf(node, {&core::kAdd, &core::kSub, &core::kMul}) &&
                                 std::ranges::any_of(node.operands(), is_constant));
}

Ref Twin(Writer& w, const Node& node) {
  if (node.Is(core::kAbs) && IsUnsigned(node.result().dtype())) return w.Use(node.operand(0));
  Refs operands = Operands(w, node);
  if (MayBeRearranged(node)) operands = w.Shield(operands, node.result());
  return w.Apply(TwinOf(node), operands, TypeOf(node.result()));
}

Ref Compare(Writer& w, const Node& node) {
  const Refs x = Operands(w, node);
  return w.Compare(absl::AsciiStrToUpper(node.op().name), x[0], x[1]);
}

Ref Clamp(Writer& w, const Node& node) {
  const Refs x = Operands(w, node);
  return w.Map("clamp", {x[1], x[0], x[2]});
}

Ref Shift(Writer& w, const Node& node) {
  const Refs x = Operands(w, node);
  const TensorType scalar = {x[0].dtype};
  const Refs bounded = {w.Full(scalar, 0), x[1], w.Full(scalar, 8 * ByteSize(scalar.dtype) - 1)};
  const char* right = IsSigned(scalar.dtype) ? "shift_right_arithmetic" : "shift_right_logical";
  return w.Map(node.Is(core::kShiftLeft) ? "shift_left" : right,
               {x[0], w.Apply("clamp", bounded, x[1])});
}

Ref Cast(Writer& w, const Node& node) {
  const DType dtype = node.result().dtype();
  Ref x = w.Use(node.operand(0));
  if (IsComplex(x.dtype) && !IsComplex(dtype))
    x = w.Apply("real", {x}, {RealPart(x.dtype), x.shape});
  // By way of int32, 300.0 wraps around into a uint8 as in TensorFlow.
  if (IsFloat(x.dtype) && IsInteger(dtype) && ByteSize(dtype) < 4) x = w.Convert(x, kInt32);
  return w.Convert(x, dtype);
}

Ref Random(Writer& w, const Node& node) {
  const TensorType type = TypeOf(node.result());
  const auto draw = [&](std::string_view distribution, DType dtype, double a, double b) {
    const Ints sizes(type.shape.begin(), type.shape.end());
    const Ref shape = w.Constant(Tensor::FromInts(kInt64, {type.rank()}, sizes));
    return w.Apply(
        "rng", {w.Full({dtype}, a), w.Full({dtype}, b), shape}, {dtype, type.shape},
        absl::StrCat("rng_distribution = #stablehlo<rng_distribution ", distribution, ">"));
  };
  if (core::Random(node).distribution() == core::Distribution::kNormal) {
    return draw("NORMAL", type.dtype == kFloat64 ? kFloat64 : kFloat32, 0, 1);
  }
  const double levels = std::ldexp(1, FractionBits(type.dtype));
  const Ref level = draw("UNIFORM", type.dtype == kFloat64 ? kInt64 : kInt32, 0, levels);
  return w.Map("divide", {w.Convert(level, type.dtype), w.Full(type, levels)});
}

constexpr Rule kRules[] = {
    {nullptr, Twin, HasTwin},   {&core::kEq, Compare},       {&core::kNe, Compare},
    {&core::kLt, Compare},      {&core::kLe, Compare},       {&core::kClamp, Clamp},
    {&core::kShiftLeft, Shift}, {&core::kShiftRight, Shift}, {&core::kCast, Cast},
    {&core::kRandom, Random},
};

}  // namespace

absl::Span<const Rule> ElementwiseRules() { return kRules; }

}  // namespace inlet::stablehlo

#include <cmath>

#include "tools/onnx/rules.h"

namespace inlet::onnx {
namespace {

bool OfBools(const Node& node) { return node.operand(0).dtype() == DType::kBool; }

// Clip takes scalars, and says nothing of a bound that is NaN.
bool HasPlainBounds(const Node& node) {
  const auto is_number = [](Value bound) {
    const Tensor* known = bound.constant();
    return known != nullptr && known->rank() == 0 && !std::isnan(known->DoubleAt(0));
  };
  return is_number(node.operand(1)) && is_number(node.operand(2));
}

Ref Shift(Ref x, Ref count, const char* direction) {
  const Ref places = Smaller(Larger(count, 0), 8 * ByteSize(count.dtype()) - 1);
  return Emit("BitShift", {Cast(x, DType::kUInt64), Cast(places, DType::kUInt64)},
              {{"direction", direction}});
}

// ONNX shifts only unsigned integers, so the bits of a negative one are inverted before and after.
Refs ShiftRight(const Op& op) {
  if (IsUnsigned(op[0].dtype())) return {Shift(op[0], op[1], "RIGHT")};
  const Ref negative = Emit("Less", {op[0], 0});
  const auto invert = [&](Ref x) { return Emit("Where", {negative, Emit("Sub", {-1, x}), x}); };
  return {invert(Cast(Shift(invert(op[0]), op[1], "RIGHT"), op[0].dtype()))};
}

Refs ExportCast(const Op& op) {
  return {op.result().dtype() == DType::kBool ? Emit("Not", {Emit("Equal", {op[0], 0})}) : op[0]};
}

Refs Complex(const Op& op) {
  Ref real = op[0], imag = op[1];
  if (op.type(0) != op.type(1) || !op.type().has_rank()) {
    real = Emit("Expand", {op[0], ShapeOf(op[1])});
    imag = Emit("Expand", {op[1], ShapeOf(op[0])});
  }
  return {Concat({Unsqueeze(real, {-1}), Unsqueeze(imag, {-1})}, -1)};
}

constexpr Rule kRules[] = {
    {&core::kAbs, "Abs"},
    {&core::kNeg, "Neg"},
    {&core::kSign, "Sign"},
    {&core::kFloor, "Floor"},
    {&core::kCeil, "Ceil"},
    {&core::kRound, "Round"},
    {&core::kExp, "Exp"},
    {&core::kLog, "Log"},
    {&core::kSqrt, "Sqrt"},
    {&core::kSin, "Sin"},
    {&core::kCos, "Cos"},
    {&core::kTan, "Tan"},
    {&core::kAsin, "Asin"},
    {&core::kAcos, "Acos"},
    {&core::kAtan, "Atan"},
    {&core::kSinh, "Sinh"},
    {&core::kCosh, "Cosh"},
    {&core::kTanh, "Tanh"},
    {&core::kAsinh, "Asinh"},
    {&core::kAcosh, "Acosh"},
    {&core::kAtanh, "Atanh"},
    {&core::kErf, "Erf"},
    {&core::kSigmoid, "Sigmoid"},
    {&core::kRelu, "Relu"},
    {&core::kAdd, "Add"},
    {&core::kSub, "Sub"},
    {&core::kMul, "Mul"},
    {&core::kDiv, "Div"},
    {&core::kPow, "Pow"},
    {&core::kEq, "Equal"},
    {&core::kLt, "Less"},
    {&core::kLe, "LessOrEqual"},
    {&core::kSelect, "Where"},
    {&core::kMod, "Mod", nullptr, OfIntegers},
    {&core::kClamp, "Clip", nullptr, HasPlainBounds},
    {&core::kNot, "Not", nullptr, OfBools},
    {&core::kAnd, "And", nullptr, OfBools},
    {&core::kOr, "Or", nullptr, OfBools},
    {&core::kXor, "Xor", nullptr, OfBools},
    {&core::kNot, "", [](const Op& op) -> Refs { return {Emit("Sub", {-1, op[0]})}; }},
    {&core::kAnd, "BitwiseAnd"},
    {&core::kOr, "BitwiseOr"},
    {&core::kXor, "BitwiseXor"},
    {&core::kRsqrt, "Sqrt",
     [](const Op& op) { return EmitAll("Reciprocal", {Emit("Sqrt", {op[0]})}); }},
    {&core::kRem, "Mod",
     [](const Op& op) { return EmitAll("Mod", {op[0], op[1]}, {{"fmod", true}}); }},
    {&core::kNe, "Equal",
     [](const Op& op) { return EmitAll("Not", {Emit("Equal", {op[0], op[1]})}); }},
    {&core::kMax, "", [](const Op& op) -> Refs { return {Larger(op[0], op[1])}; }},
    {&core::kMin, "", [](const Op& op) -> Refs { return {Smaller(op[0], op[1])}; }},
    {&core::kShiftLeft, "", [](const Op& op) -> Refs { return {Shift(op[0], op[1], "LEFT")}; }},
    {&core::kShiftRight, "", ShiftRight},
    {&core::kCast, "", ExportCast},
    {&core::kComplex, "", Complex},
    {&core::kReal, "", [](const Op& op) -> Refs { return {Gather(op[0], 0, -1)}; }},
    {&core::kImag, "", [](const Op& op) -> Refs { return {Gather(op[0], 1, -1)}; }},
};

}  // namespace

absl::Span<const Rule> ElementwiseRules() { return kRules; }

}  // namespace inlet::onnx

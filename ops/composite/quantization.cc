#include "ops/composite/layers.h"
#include "ops/composite/rules.h"

namespace inlet::composite {
namespace {

absl::Status CheckFakeQuant(Operands in, const Attributes& attributes) {
  const int64_t bits = FakeQuant(attributes).num_bits();
  INLET_REQUIRE(in[0].dtype() == DType::kFloat32, "needs float32, not ", in[0].dtype());  // C1
  const Dims shape = in[1].rank() == 1 ? Dims{kAnySize} : Dims();
  INLET_RETURN_IF_ERROR(CheckType(in[1], "min", DType::kFloat32, shape));               // C2
  INLET_RETURN_IF_ERROR(CheckType(in[2], "max", DType::kFloat32, shape));               // C2
  INLET_REQUIRE(bits >= 2 && bits <= 16, "num_bits must be from 2 to 16, not ", bits);  // C3
  return absl::OkStatus();
}

// This follows TensorFlow's arithmetic step by step, because its rounding decides ties.
Values DecomposeFakeQuant(core::Builder& b, Operands in, const Attributes& attributes) {
  const FakeQuant quant(attributes);
  const Value x = in[0], min = in[1], max = in[2];
  const int64_t low = quant.narrow_range() ? 1 : 0, high = (int64_t{1} << quant.num_bits()) - 1;
  // A range from zero to zero gives zeros: a step of 0, with anything finite in between.
  const Value is_empty = b.And(b.Eq(min, 0), b.Eq(max, 0));
  const Value width = b.Select(is_empty, 1, b.Sub(max, min));
  const Value step = b.Div(width, high - low);
  const Value zero = idioms::RoundHalfAway(b, b.Clamp(b.Sub(low, b.Div(min, step)), low, high));
  const Value offset = b.Sub(low, zero);
  const Value first = b.Mul(b.Sub(low, zero), step), last = b.Mul(b.Sub(high, zero), step);
  const Value shifted = b.Sub(b.Clamp(x, first, last), first);
  const Value steps = quant.divide()
                          ? b.Add(b.Div(shifted, step), offset)
                          : idioms::MultiplyAdd(b, shifted, b.Div(high - low, width), offset);
  return {b.Mul(b.Floor(b.Add(steps, 0.5)), b.Select(is_empty, 0, step))};
}

absl::Status CheckIntegerMatMul(Operands in, const Attributes& /*unused*/) {
  for (const Value matrix : in) {
    INLET_REQUIRE(matrix.dtype() == DType::kInt8 || matrix.dtype() == DType::kUInt8,
                  "needs int8 or uint8, not ", matrix.dtype());  // C1
  }
  return absl::OkStatus();
}

Values DecomposeIntegerMatMul(core::Builder& b, Operands in, const Attributes& /*unused*/) {
  return {b.MatMul(b.Cast(in[0], DType::kInt32), b.Cast(in[1], DType::kInt32))};
}

}  // namespace

constinit const CompositeDef kFakeQuant = {
    .name = "fake_quant",
    .operands = FakeQuant::kOperands,
    .attributes = FakeQuant::kAttributes,
    .doc = R"(Rounds `x` to the nearest of 2^`num_bits` evenly spaced levels, or of one fewer with
`narrow_range`. The levels span from `min` to `max`, but are shifted until zero is one of them. A tie
goes up, and a range from zero to zero gives zeros.

With `divide`, a value is divided by the distance between two levels. Without it, a value is
multiplied by the inverse of that distance. The two differ only in the way that a near tie goes.

(C1) `x` is float32.
(C2) `min` and `max` are float32: both are scalars, or both run along the last axis of `x`.
(C3) `num_bits` is from 2 to 16.)",
    .check = CheckFakeQuant,
    .decompose = DecomposeFakeQuant,
};

constinit const CompositeDef kIntegerMatMul = {
    .name = "integer_matmul",
    .operands = "a, b",
    .doc = R"(The [`matmul`](core.md#matmul) of matrices of 8-bit integers, computed in int32.

(C1) Each operand is int8 or uint8.
(C2) Their shapes meet the constraints of `matmul`.)",
    .check = CheckIntegerMatMul,
    .decompose = DecomposeIntegerMatMul,
};

}  // namespace inlet::composite

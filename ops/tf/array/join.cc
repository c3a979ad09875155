#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// Operators that join, repeat or pad tensors.

Value Concatenate(Lowering& op, Value axis) {
  Values parts = EnsureSameRank(op, op.inputs("values"));
  if (!op.Require(!parts.empty(), "there is nothing to concatenate")) return {};
  const AxisView first(op, parts[0], axis);
  for (Value& part : parts) part = AxisView(op, part, axis).tensor();
  return first.Restore(op.Concat(parts, first.axis()));
}
INLET_TF_OP(Concat, "(concat_dim: int32, values: N * T) -> (output: T)") {
  return Concatenate(op, op.input("concat_dim"));
}
INLET_TF_OP(ConcatV2, "(values: N * T, axis: Tidx) -> (output: T) {Tidx: type = int32}") {
  return Concatenate(op, op.input("axis"));
}

INLET_TF_OP(ParallelConcat, "(values: N * T) -> (output: T) {shape: shape}") {
  const Value joined = op.Concat(EnsureSameRank(op, op.inputs("values")), 0);
  return EnsureStatedShape(op, joined, op.attr("shape").shape());
}

INLET_TF_OP(Pack, "(values: N * T) -> (output: T) {axis: int = 0}") {
  return op.Stack(EnsureSameRank(op, op.inputs("values")), op.attr("axis").i());
}

INLET_TF_OP(Tile, "(input: T, multiples: Tmultiples) -> (output: T) {Tmultiples: type = int32}") {
  return op.Tile(op.input("input"), op.input("multiples", 1));
}

INLET_TF_OP(BroadcastTo, "(input: T, shape: Tidx) -> (output: T) {Tidx: type = int32}") {
  return op.Broadcast(op.input("input"), op.input("shape", 1));
}

struct Padding {
  Value x, low, high;
};

Padding ReadPadding(Lowering& op) {
  const Value x = EnsureAxisPerRow(op, op.input("input"), op.input("paddings"));
  const Value paddings = op.EnsureShape(op.input("paddings"), {op.Rank(x), 2});
  return {x, op.Gather(paddings, 0, 1), op.Gather(paddings, 1, 1)};
}

INLET_TF_OP(Pad, "(input: T, paddings: Tpaddings) -> (output: T) {Tpaddings: type = int32}") {
  const auto [x, low, high] = ReadPadding(op);
  return op.Pad(x, low, high);
}

INLET_TF_OP(PadV2,
            "(input: T, paddings: Tpaddings, constant_values: T) -> (output: T) "
            "{Tpaddings: type = int32}") {
  const auto [x, low, high] = ReadPadding(op);
  return op.Pad(x, low, high, op.input("constant_values", 0));
}

INLET_TF_OP(MirrorPad,
            "(input: T, paddings: Tpaddings) -> (output: T) "
            "{Tpaddings: type = int32, mode: string}") {
  const auto [x, low, high] = ReadPadding(op);
  const bool reflect = op.choice("mode", {"REFLECT", "SYMMETRIC"}) == "REFLECT";
  return op.MirrorPad(x, low, high, reflect ? core::PadMode::kReflect : core::PadMode::kSymmetric);
}

// Padding the indices of an axis tells where each element came from.
INLET_TF_OP(
    MirrorPadGrad,
    "(input: T, paddings: Tpaddings) -> (output: T) {Tpaddings: type = int32, mode: string}") {
  auto [x, low, high] = ReadPadding(op);
  const bool reflect = op.choice("mode", {"REFLECT", "SYMMETRIC"}) == "REFLECT";
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Value before = AsIndex(op, op.Gather(low, axis)),
                after = AsIndex(op, op.Gather(high, axis));
    if (ContentOf(before) == 0 && ContentOf(after) == 0) continue;
    const Value indices = op.Iota(op.Sub(x.dim(axis), op.Add(before, after)));
    const Value sources = op.MirrorPad(
        indices, {before}, {after}, reflect ? core::PadMode::kReflect : core::PadMode::kSymmetric);
    const Value rows = op.MoveAxis(x, axis, 0);
    const Value zeros = op.Full(Joined({{indices.dim(0)}, DimsOf(rows, 1)}), 0, x.dtype());
    x = op.MoveAxis(ScatterRows(op, zeros, sources, rows, "add"), 0, axis);
  }
  return x;
}

}  // namespace
}  // namespace inlet::tf

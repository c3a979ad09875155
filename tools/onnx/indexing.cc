#include <algorithm>

#include "absl/strings/str_cat.h"
#include "passes/rewrite/match.h"
#include "tools/onnx/rules.h"

namespace inlet::onnx {
namespace {

bool IsNonNegative(Value indices) {
  if (const Tensor* known = indices.constant()) {
    const int64_t stored = known->is_splat() ? 1 : known->size();
    for (int64_t i = 0; i < stored; ++i) {
      if (known->IntAt(i) < 0) return false;
    }
    return true;
  }
  return IsAnyOf(*indices.node(), {&core::kIota, &core::kNonZero, &core::kArgReduce});
}

// Operand 1. ONNX would count a negative index from the end, so it becomes one that is too large.
Ref Indices(const Op& op) {
  const Ref indices = Cast(op[1], DType::kInt64);
  if (IsNonNegative(op.node.operand(1))) return indices;
  return Emit("Where", {Emit("Less", {indices, 0}), kEnd, indices});
}

Refs ExportGather(const Op& op) {
  const core::Gather gather(op.node);
  if (gather.batch_dims() > 0) return GatherByCoordinates(op);
  return {Gather(op[0], Indices(op), gather.axis())};
}

// ONNX needs at least one coordinate, so without any, `x` gets an axis for the coordinate 0.
Refs GatherNd(const Op& op) {
  if (op.type(1).dim(-1) != 0) return {Emit("GatherND", {op[0], Indices(op)})};
  Ints pads(size_t{2} * op.type(1).rank());
  pads.back() = 1;
  return {Emit("GatherND", {Unsqueeze(op[0], {0}), Emit("Pad", {Indices(op), pads})})};
}

bool ScattersRows(const Node& node) {
  const core::ScatterNd scatter(node);
  return scatter.x().rank() == 2 && scatter.indices().rank() == 2 && scatter.indices().dim(1) == 1;
}

// ScatterND may apply updates at once and in any order. ScatterElements takes them in turn.
Refs ScatterRows(const Op& op) {
  const core::Combine combine = core::ScatterNd(op.node).combine();
  Attributes reduction;
  if (combine != core::Combine::kReplace) {
    const bool compares = combine == core::Combine::kMin || combine == core::Combine::kMax;
    op.writer.NeedOpset(compares ? 18 : 16, absl::StrCat("a scatter by ", Spelling(combine)));
    reduction.Set("reduction", Spelling(combine));
  }
  const Ref places = Emit("Expand", {Indices(op), ShapeOf(op[2], op.type(2))});
  return {Emit("ScatterElements", {op[0], places, op[2]}, reduction)};
}

// With zeros at the end of each axis.
Ref PadTo(Ref x, Ref shape) {
  const Ref missing = Emit("Sub", {shape, ShapeOf(x)});
  return Pad(x, Concat({Emit("Mul", {missing, 0}), missing}));
}

Refs Put(const Op& op) {
  Ref buffer = op[0];
  Ref row = Unsqueeze(op[2], {0});
  const bool ranked = op.type().has_rank() && op.type(2).has_rank();
  if (!ranked || op.result().dims() != op.type().dims()) {
    const Ref rows = core::Put(op.node).grow()
                         ? Emit("Add", {Unsqueeze(Cast(op[1], DType::kInt64), {0}), 1})
                         : Like(row, Ints{0});
    const Ref needed = Concat({rows, ShapeOf(op[2], op.type(2))});
    buffer = PadTo(buffer, Larger(ShapeOf(buffer), needed));
  }
  if (!ranked ||
      !std::ranges::equal(absl::MakeConstSpan(op.result().dims()).subspan(1), op.type(2).dims())) {
    row = PadTo(row, Concat({Ints{1}, ShapeOf(buffer, {}, 1)}));
  }
  return {Emit("ScatterND", {buffer, Unsqueeze(Indices(op), {0, 1}), row})};
}

constexpr Rule kRules[] = {
    {&core::kGather, "Gather", ExportGather},
    {&core::kGatherNd, "GatherND", GatherNd},
    {&core::kScatterNd, "ScatterElements", ScatterRows, ScattersRows},
    {&core::kPut, "ScatterND", Put},
    {&core::kNonZero, "NonZero",
     [](const Op& op) -> Refs { return {Transpose(Emit("NonZero", {op[0]}), {1, 0})}; }},
};

}  // namespace

Refs GatherByCoordinates(const Op& op) {
  const int64_t axis = core::Gather(op.node).axis();
  const int64_t batch = core::Gather(op.node).batch_dims();
  if (!op.type(0).has_rank() || !op.type(1).has_rank()) return op.RefuseUnknownShape();
  // GatherND indexes the axis after the batch, and leaves the axes of the indices there.
  const Ref x = MoveAxis(op[0], op.type().rank(), axis, batch);
  const Ref picked = Emit("GatherND", {x, Unsqueeze(Indices(op), {-1})}, {{"batch_dims", batch}});
  Ints order = Sequence(0, op.type().rank() - 1 + op.type(1).rank() - batch);
  const auto skipped = order.begin() + op.type(1).rank();
  std::rotate(order.begin() + batch, skipped, skipped + (axis - batch));
  return {Transpose(picked, order)};
}

absl::Span<const Rule> IndexingRules() { return kRules; }

Ref PutRows(const Node& put, Ref buffer, Ref rows) {
  const Ref count = ShapeOf(rows, {}, 0, 1);
  if (!core::Put(put).grow()) {
    rows.writer().StopIf(Emit("Less", {ShapeOf(buffer, {}, 0, 1), count}), "the list is too short");
  }
  const Ref rest = Emit("Slice", {buffer, count, Ints{kEnd}, Ints{0}});
  if (put.result().rank() == 1) return Concat({rows, rest});
  const Ref new_row = ShapeOf(rows, {}, 1);
  const Ref row = Larger(new_row, ShapeOf(rest, {}, 1));
  const auto widened = [&](Ref x) { return PadTo(x, Concat({ShapeOf(x, {}, 0, 1), row})); };
  return Concat({widened(rows), widened(rest)});
}

}  // namespace inlet::onnx

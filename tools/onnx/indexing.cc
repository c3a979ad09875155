#include <algorithm>
#include <array>

#include "ir/status.h"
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
  return std::ranges::any_of(std::array{&core::kIota, &core::kNonZero, &core::kArgReduce},
                             [&](const OpDef* op) { return indices.DefinedBy(*op) != nullptr; });
}

// Operand 1. ONNX would count a negative index from the end, so it becomes one that is too large.
Ref Indices(const Op& op) {
  const Ref indices = Cast(op[1], DType::kInt64);
  return IsNonNegative(op.node.operand(1)) ? indices : Where(indices < 0, kEnd, indices);
}

Ref RefuseUnknownShape(const Op& op) {
  op.emitter.Fail(
      Invalid("too little is known of its operands' shapes; state those of the inputs"));
  return op[0];
}

Ref ExportGather(const Op& op) {
  const int64_t axis = op.attr("axis").i();
  const int64_t batch = op.attr("batch_dims").i();
  if (batch == 0) return Gather(op[0], Indices(op), axis);
  if (!op.result().has_rank()) return RefuseUnknownShape(op);
  // GatherND indexes the axis after the batch, and leaves the axes of the indices there.
  const Ref x = MoveAxis(op[0], op.type().rank(), axis, batch);
  const Ref picked = Apply("GatherND", {x, Unsqueeze(Indices(op), {-1})}, {{"batch_dims", batch}});
  Ints order = Sequence(0, op.result().rank());
  const auto skipped = order.begin() + op.type(1).rank();
  std::rotate(order.begin() + batch, skipped, skipped + (axis - batch));
  return Transpose(picked, order);
}

// ONNX needs at least one coordinate.
Ref GatherNd(Ref x, Ref indices, const Type& type) {
  if (type.dim(-1) != 0) return Apply("GatherND", {x, indices});
  return Apply("GatherND",
               {Unsqueeze(x, {0}), Pad(indices, type.rank(), {type.rank() - 1}, Ints{0, 1}, 0)});
}

// ScatterND may apply updates at once and in any order. ScatterElements takes them in turn.
Ref ScatterNd(const Op& op) {
  if (!op.type(1).dim(-1).is_static()) return RefuseUnknownShape(op);
  const int64_t depth = op.type(1).dim(-1).value();
  const auto count = [](Ref sizes) { return Reduce("ReduceProd", sizes, {0}, true); };
  const Ref grid = ShapeOf(op[0], op.type(), 0, depth);
  const Ref width = count(ShapeOf(op[0], op.type(), depth));
  const Ref rows = GatherNd(Reshape(Iota(count(grid)), grid), Indices(op), op.type(1));
  const Ref column = Reshape(rows, Ints{-1, 1});
  const Ref shape = Concat({ShapeOf(column, {}, 0, 1), width});
  const Ref x = Reshape(op[0], Concat({count(grid), width}));
  const Ref places = Apply("Expand", {column, shape});
  const Ref updates = Reshape(op[2], shape);
  const auto scatter = [&](Ref into, Ref values, std::string_view reduction) {
    return Apply("ScatterElements", {into, places, values}, {{"reduction", reduction}});
  };
  const std::string& combine = op.attr("combine").s();
  Ref result = scatter(x, updates, combine == "replace" ? "none" : combine);
  if (IsFloat(x.dtype()) && (combine == "min" || combine == "max")) {
    result = result + scatter(NanOrZero(x), NanOrZero(updates), "add");
  }
  return Reshape(result, ShapeOf(op[0], op.type()));
}

Ref Put(const Op& op) {
  Ref buffer = op[0];
  Ref row = Unsqueeze(op[2], {0});
  const bool ranked = op.type().has_rank() && op.type(2).has_rank();
  if (!ranked || op.result().dims() != op.type().dims()) {
    const Ref rows = op.attr("grow").b() ? Unsqueeze(op[1], {0}) + 1 : Like(row, Ints{0});
    buffer = PadTo(buffer, Max(ShapeOf(buffer), Concat({rows, ShapeOf(op[2], op.type(2))})));
  }
  if (!ranked ||
      !std::ranges::equal(absl::MakeConstSpan(op.result().dims()).subspan(1), op.type(2).dims())) {
    row = PadTo(row, Concat({Ints{1}, ShapeOf(buffer, {}, 1)}));
  }
  return Apply("ScatterND", {buffer, Unsqueeze(Indices(op), {0, 1}), row});
}

Ref NonZero(const Op& op) {
  const Ref indices = Transpose(Apply("NonZero", {op[0]}), {1, 0});
  // onnxruntime gives a scalar one coordinate.
  return op.type().rank() > 0 ? indices : Slice(indices, 1, Ints{0}, ShapeOf(ShapeOf(op[0])));
}

constexpr Rule kRules[] = {
    {&core::kGather, ExportGather},
    {&core::kGatherNd, [](const Op& op) { return GatherNd(op[0], Indices(op), op.type(1)); }},
    {&core::kScatterNd, ScatterNd},
    {&core::kPut, Put},
    {&core::kNonZero, NonZero},
};

}  // namespace

absl::Span<const Rule> IndexingRules() { return kRules; }

Ref PutRows(const Node& put, Ref buffer, Ref rows) {
  const Ref count = ShapeOf(rows, {}, 0, 1);
  if (!put.attr("grow").b()) {
    rows.emitter().StopIf(ShapeOf(buffer, {}, 0, 1) < count, "the list is too short");
  }
  const Ref rest = Slice(buffer, 0, count, Ints{kEnd});
  if (put.result().rank() == 1) return Concat({rows, rest});
  const Ref row = Max(ShapeOf(rows, {}, 1), ShapeOf(rest, {}, 1));
  const auto widened = [&](Ref x) { return PadTo(x, Concat({ShapeOf(x, {}, 0, 1), row})); };
  return Concat({widened(rows), widened(rest)});
}

}  // namespace inlet::onnx

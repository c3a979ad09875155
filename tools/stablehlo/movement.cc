// Operators that move elements: shapes, slices and indexing.

#include <algorithm>
#include <cstdlib>

#include "ops/idioms/idioms.h"
#include "passes/decompose/decompose.h"
#include "tools/stablehlo/rules.h"

namespace inlet::stablehlo {
namespace {

using idioms::Sequence;

bool IsKnown(Value vector) {
  const Dims* content = vector.type().content();
  return vector.dim(0) == 0 ||
         (content != nullptr && std::ranges::all_of(*content, &Dim::is_static)) ||
         vector.constant() != nullptr;
}

Ints KnownInts(Value vector) {
  if (vector.constant() != nullptr) return vector.constant()->ToInts();
  Ints numbers(vector.dim(0).value());
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = (*vector.type().content())[i].value();
  return numbers;
}

Ref ShapeOf(Writer& w, const Node& node) {
  const TensorType x = TypeOf(node.operand(0));
  return w.Constant(Tensor::FromInts(DType::kInt64, {x.rank()}, x.shape));
}

Ref Reshape(Writer& w, const Node& node) {
  return w.Reshape(w.Use(node.operand(0)), TypeOf(node.result()).shape);
}

Ref Broadcast(Writer& w, const Node& node) {
  return w.Broadcast(w.Use(node.operand(0)), TypeOf(node.result()).shape);
}

Ref Transpose(Writer& w, const Node& node) {
  return w.Transpose(w.Use(node.operand(0)), core::Transpose(node).permutation());
}

Ref Concat(Writer& w, const Node& node) {
  return w.Apply("concatenate", w.UseAll(node.operands()), TypeOf(node.result()),
                 absl::StrCat("dimension = ", core::Concat(node).axis(), " : i64"));
}

Ref Iota(Writer& w, const Node& node) { return w.Iota(TypeOf(node.result()), 0); }

Ref Bitcast(Writer& w, const Node& node) {
  return w.Apply("bitcast_convert", {w.Use(node.operand(0))}, TypeOf(node.result()));
}

// Strides are positive, so a slice that goes backwards is taken forwards and then reversed.
Ref Slice(Writer& w, const Node& node) {
  const core::Slice slice(node);
  const TensorType result = TypeOf(node.result());
  Ref x = w.Use(slice.x());
  const Ints bounds = KnownInts(slice.starts()), steps = KnownInts(slice.steps());
  Shape starts(x.rank(), 0), limits = x.shape, strides(x.rank(), 1);
  Ints reversed;
  for (size_t i = 0; i < bounds.size(); ++i) {
    const int64_t axis = slice.axes()[i], size = x.shape[axis];
    const int64_t first = std::clamp<int64_t>(bounds[i] + (bounds[i] < 0 ? size : 0), 0, size - 1);
    const int64_t step = result.shape[axis] > 1 ? steps[i] : 1;
    const int64_t last = first + (result.shape[axis] - 1) * step;
    starts[axis] = std::min(first, last);
    limits[axis] = std::max(first, last) + 1;
    strides[axis] = std::abs(step);
    if (step < 0) reversed.push_back(axis);
  }
  if (result.shape != x.shape) x = w.Slice(x, starts, limits, strides);
  return w.Reverse(x, reversed);
}

bool IsFixedSlice(const Node& node) {
  return IsKnown(core::Slice(node).starts()) && IsKnown(core::Slice(node).steps());
}

Ref Pad(Writer& w, const Node& node) {
  const core::Pad pad(node);
  const Refs in = w.UseAll({pad.x(), pad.element()});
  return w.Pad(in[0], in[1], KnownInts(pad.low()), KnownInts(pad.high()));
}

bool IsFixedPad(const Node& node) {
  const core::Pad pad(node);
  return pad.mode() == core::PadMode::kConstant && IsKnown(pad.low()) && IsKnown(pad.high());
}

// Picks along the consecutive axes `indexed` of `x`, by the coordinates along `vector_axis` of
// `indices`, which is their last axis or one past it. The first `batch` axes of both go together.
Ref Pick(Writer& w, const Ref& x, const Ref& indices, const Ints& indexed, int64_t vector_axis,
         int64_t batch, const Shape& result) {
  // No index into an empty tensor is valid, so this lies in a branch or loop that does not run.
  if (x.size() == 0) return w.Full({x.dtype, result}, 0);
  const int64_t first_picked = indexed.empty() ? 0 : indexed[0];
  Ints offsets = Sequence(batch, first_picked);
  for (int64_t axis = first_picked + vector_axis - batch; axis < std::ssize(result); ++axis) {
    offsets.push_back(axis);
  }
  Shape sizes = x.shape;
  std::fill_n(sizes.begin(), batch, 1);
  for (const int64_t axis : indexed) sizes[axis] = 1;
  const std::string batch_axes = ListText(Sequence(0, batch));
  const std::string batching = batch == 0
                                   ? ""
                                   : absl::StrCat(", operand_batching_dims = ", batch_axes,
                                                  ", start_indices_batching_dims = ", batch_axes);
  return w.Apply(
      "gather", {x, indices}, {x.dtype, result},
      absl::StrCat("dimension_numbers = #stablehlo.gather<offset_dims = ", ListText(offsets),
                   ", collapsed_slice_dims = ", ListText(indexed), batching,
                   ", start_index_map = ", ListText(indexed), ", index_vector_dim = ", vector_axis,
                   ">, slice_sizes = ", ArrayText(sizes)));
}

Ref Gather(Writer& w, const Node& node) {
  const core::Gather gather(node);
  const Refs in = w.UseAll(node.operands());
  return Pick(w, in[0], in[1], {gather.axis()}, in[1].rank(), gather.batch_dims(),
              TypeOf(node.result()).shape);
}

Ref PickByCoordinates(Writer& w, const Ref& x, const Ref& indices, const Shape& result) {
  return Pick(w, x, indices, Sequence(0, indices.shape.back()), indices.rank() - 1, 0, result);
}

Ref GatherNd(Writer& w, const Node& node) {
  const Refs in = w.UseAll(node.operands());
  return PickByCoordinates(w, in[0], in[1], TypeOf(node.result()).shape);
}

Ref Scatter(Writer& w, const Ref& x, const Ref& indices, const Ref& updates, const Block& combine) {
  const std::string indexed = ListText(Sequence(0, indices.shape.back()));
  return w.Apply(
      "scatter", {x, indices, updates}, x,
      absl::StrCat("scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = ",
                   ListText(Sequence(indices.rank() - 1, updates.rank())),
                   ", inserted_window_dims = ", indexed, ", scatter_dims_to_operand_dims = ",
                   indexed, ", index_vector_dim = ", indices.rank() - 1, ">"),
      {combine});
}

// StableHLO applies updates in any order, so each becomes a copy of the last one for its place. For
// the indices [4, 1, 4], the updates [a, b, c] become [c, b, c].
Ref LastUpdates(Writer& w, const Ref& x, const Ref& indices, const Ref& updates) {
  const TensorType turns = {DType::kInt64, Shape(indices.shape.begin(), indices.shape.end() - 1)};
  if (turns.size() == 1) return updates;
  const auto row = x.shape.begin() + indices.shape.back();
  const Ref turn = w.Reshape(w.Iota({turns.dtype, {turns.size()}}, 0), turns.shape);
  const Ref places = w.Full({turns.dtype, Shape(x.shape.begin(), row)}, 0);
  const Ref last_turns = Scatter(w, places, indices, turn, w.Combiner("maximum", turns.dtype));
  const Ref winners = PickByCoordinates(w, last_turns, indices, turns.shape);
  Shape rows(row, x.shape.end());
  rows.insert(rows.begin(), turns.size());
  return Pick(w, w.Reshape(updates, rows), winners, {0}, winners.rank(), 0, updates.shape);
}

Ref ScatterNd(Writer& w, const Node& node) {
  const Refs in = w.UseAll(node.operands());
  const Ref &x = in[0], &indices = in[1], &updates = in[2];
  if (updates.size() == 0) return x;
  const auto with = [&](std::string_view op) {
    return Scatter(w, x, indices, updates, w.Combiner(op, x.dtype));
  };
  const core::Combine combine = core::ScatterNd(node).combine();
  if (combine == core::Combine::kAdd) return with("add");
  if (combine == core::Combine::kMul) return with("multiply");
  if (combine == core::Combine::kMin) return with("minimum");
  if (combine == core::Combine::kMax) return with("maximum");
  const Block second = {{{x.dtype}, {x.dtype}}, [](const Refs& pair) { return Refs{pair[1]}; }};
  return Scatter(w, x, indices, LastUpdates(w, x, indices, updates), second);
}

Ref PadAtEnd(Writer& w, const Ref& x, const Shape& shape) {
  if (x.shape == shape) return x;
  Ints missing;
  for (int axis = 0; axis < x.rank(); ++axis) missing.push_back(shape[axis] - x.shape[axis]);
  return w.Pad(x, w.Full({x.dtype}, 0), Ints(x.rank(), 0), missing);
}

Ref Put(Writer& w, const Node& node) {
  const Refs in = w.UseAll(node.operands());
  const TensorType result = TypeOf(node.result());
  Shape row(result.shape.begin() + 1, result.shape.end());
  const Ref element = PadAtEnd(w, in[2], row);
  row.insert(row.begin(), 1);
  Refs operands = {PadAtEnd(w, in[0], result.shape), w.Reshape(element, row), in[1]};
  for (int axis = 1; axis < result.rank(); ++axis) operands.push_back(w.Full(in[1], 0));
  return w.Apply("dynamic_update_slice", operands, result);
}

constexpr Rule kRules[] = {
    {&core::kShape, ShapeOf},
    {&core::kEnsureShape, Reshape},
    {&core::kReshape, Reshape},
    {&core::kSqueeze, Reshape},
    {&core::kExpandDims, Reshape},
    {&core::kBroadcast, Broadcast},
    {&core::kTranspose, Transpose},
    {&core::kConcat, Concat},
    {&core::kIota, Iota},
    {&core::kBitcast, Bitcast, [](const Node& node) { return !HasComplexNumbers(node); }},
    {&core::kSlice, Slice, IsFixedSlice},
    {&core::kPad, Pad, IsFixedPad},
    {&core::kGather, Gather},
    {&core::kGatherNd, GatherNd},
    {&core::kScatterNd, ScatterNd},
    {&core::kPut, Put},
};

}  // namespace

absl::Span<const Rule> MovementRules() { return kRules; }

}  // namespace inlet::stablehlo

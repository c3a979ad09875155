#include <algorithm>
#include <cmath>

#include "tools/onnx/rules.h"

namespace inlet::onnx {
namespace {

Refs Assert(const Op& op) {
  op.writer.StopIf(Emit("Not", {op[0]}), core::Assert(op.node).message());
  return {};
}

Refs Random(const Op& op) {
  const DType dtype = op.result().dtype();
  const Ref zero = Cast(Like(op[0], 0), dtype == DType::kFloat64 ? dtype : DType::kFloat32);
  const Ref zeros = Emit("Expand", {zero, op[0]});
  if (core::Random(op.node).distribution() == core::Distribution::kNormal) {
    return {Emit("RandomNormalLike", {zeros})};
  }
  // Multiples of the precision at 1, so that 1 + u stays below 2.
  const double steps = std::ldexp(1, FractionBits(dtype));
  const Ref step = Emit("Floor", {Emit("Mul", {Emit("RandomUniformLike", {zeros}), steps})});
  return {Emit("Div", {Smaller(step, steps - 1), steps})};
}

template <typename Predicate>
bool AllKnown(Ref vector, Predicate holds) {
  return vector.constant() != nullptr && std::ranges::all_of(vector.constant()->ToInts(), holds);
}

Refs EnsureShape(const Op& op) {
  const Ref shape = ShapeOf(op[0], op.type());
  if (!op.type().has_rank()) {
    const Ref same_rank = Emit("Equal", {ShapeOf(shape), ShapeOf(op[1], op.type(1))});
    op.writer.StopIf(Emit("Not", {same_rank}), "unexpected rank");
  }
  if (!AllKnown(op[1], [](int64_t size) { return size == -1; })) {
    const Ref fits = Emit("Or", {Emit("Equal", {shape, op[1]}), Emit("Less", {op[1], 0})});
    op.writer.StopIf(Emit("Not", {fits}), "unexpected shape");
  }
  return {op[0]};
}

// Before `allowzero`, a size of 0 stands for the input's size along the same axis. So the input
// first gets an axis for each size, which is empty where that is 0.
Ref ReshapeInOpset13(Ref x, Ref sizes) {
  const Ref ones = Emit("Expand", {Like(sizes, 1), ShapeOf(sizes)});
  const Ref flat = Emit("Reshape", {x, Concat({ones, Ints{-1}})});
  const Ref zeros_and_ones = Cast(Cast(sizes, DType::kBool), DType::kInt64);
  return Emit("Reshape", {Emit("Expand", {flat, Concat({zeros_and_ones, Ints{1}})}), sizes});
}

// A constant shape if the result's type allows: its unknown sizes are either all 0, which copies
// the input's, or one -1. Both together would be ambiguous for an empty tensor.
Refs Reshape(const Op& op) {
  Ints known;
  bool copies = true;
  for (const Dim dim : op.result().dims()) {
    copies &= dim.is_static() || dim == op.type().dim(std::ssize(known));
    known.push_back(dim.is_static() ? dim.value() : -1);
  }
  if (op.result().has_rank() && std::ranges::count(known, 0) == 0) {
    if (std::ranges::count(known, -1) <= 1) return {Emit("Reshape", {op[0], known})};
    if (copies) {
      std::ranges::replace(known, -1, 0);
      return {Emit("Reshape", {op[0], known})};
    }
  }
  Ref sizes = op[1];
  if (const Dims* content = op.type(1).content()) {
    // ONNX cannot work out a -1 beside a 0, so it is replaced if the type tells its size.
    const auto missing = std::ranges::find(*content, Dim(-1)) - content->begin();
    if (missing < std::ssize(known) && known[missing] >= 0) {
      sizes = Emit("Where", {Emit("Less", {sizes, 0}), known, sizes});
    }
  }
  if (op.writer.target().opset < 14) return {ReshapeInOpset13(op[0], sizes)};
  return {Emit("Reshape", {op[0], sizes}, {{"allowzero", true}})};
}

Refs Slice(const Op& op) {
  const Ints& axes = core::Slice(op.node).axes();
  if (axes.empty()) return {op[0]};
  const Ref starts = op[1], steps = op[3];
  Ref stops = op[2];
  if (!AllKnown(steps, [](int64_t step) { return step > 0; }) &&
      !AllKnown(starts, [](int64_t start) { return start >= -1; })) {
    // Backwards from a start before the axis, ONNX takes the first element and core takes none.
    const Ref from_end = Emit("Add", {Smaller(starts, 0), Gather(ShapeOf(op[0], op.type()), axes)});
    const Ref none = Emit("And", {Emit("Less", {steps, 0}), Emit("Less", {from_end, 0})});
    stops = Emit("Where", {none, 0, stops});
  }
  const bool unit = AllKnown(steps, [](int64_t step) { return step == 1; });
  return {Emit("Slice", {op[0], starts, stops, axes, unit ? Ref() : steps})};
}

Refs ExportPad(const Op& op) {
  if (op.type().rank() == 0) return {op[0]};
  const std::string_view mode = Spelling(core::Pad(op.node).mode());
  return {Pad(op[0], Concat({op[1], op[2]}), op[3], {{"mode", mode}})};
}

constexpr Rule kRules[] = {
    {&core::kBroadcast, "Expand"},
    {&core::kTile, "Tile"},
    {&core::kAssert, "", Assert},
    {&core::kRandom, "", Random},
    {&core::kEnsureShape, "", EnsureShape},
    {&core::kReshape, "Reshape", Reshape},
    {&core::kSlice, "Slice", Slice},
    {&core::kPad, "Pad", ExportPad,
     [](const Node& node) { return core::Pad(node).mode() != core::PadMode::kSymmetric; }},
    {&core::kShape, "Shape", [](const Op& op) -> Refs { return {ShapeOf(op[0], op.type())}; }},
    {&core::kIota, "Range", [](const Op& op) { return EmitAll("Range", {0, op[0], 1}); }},
    {&core::kSqueeze, "Squeeze",
     [](const Op& op) -> Refs { return {Squeeze(op[0], core::Squeeze(op.node).axes())}; }},
    {&core::kExpandDims, "Unsqueeze",
     [](const Op& op) -> Refs { return {Unsqueeze(op[0], core::ExpandDims(op.node).axes())}; }},
    {&core::kTranspose, "Transpose",
     [](const Op& op) -> Refs {
       return {Transpose(op[0], core::Transpose(op.node).permutation())};
     }},
    {&core::kConcat, "Concat",
     [](const Op& op) { return op.writer.Apply("Concat", op.operands, op.node.attrs()); }},
};

}  // namespace

absl::Span<const Rule> MovementRules() { return kRules; }

}  // namespace inlet::onnx

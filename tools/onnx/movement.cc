#include <algorithm>

#include "tools/onnx/rules.h"

namespace inlet::onnx {
namespace {

Refs Assert(const Op& op) {
  const Tensor* known = op[0].constant();
  op.emitter.StopIf(known != nullptr ? Like(op[0], known->IntAt(0) == 0) : ~op[0],
                    op.attr("message").s());
  return {};
}

Ref Random(const Op& op) {
  const DType dtype = op.result().dtype();
  const Ref zero = Precise(Cast(Like(op[0], 0), dtype));
  const Ref zeros = Apply("Expand", {zero, op[0]});
  if (op.attr("distribution").s() == "normal") return Apply("RandomNormalLike", {zeros});
  // Multiples of the precision at 1, so that 1 + u stays below 2.
  const double steps = dtype == DType::kFloat64   ? 0x1p52
                       : dtype == DType::kFloat32 ? 0x1p23
                       : dtype == DType::kFloat16 ? 0x1p10
                                                  : 0x1p7;
  return Min(Floor(Apply("RandomUniformLike", {zeros}) * steps), steps - 1) / steps;
}

Ref EnsureShape(const Op& op) {
  const Ref shape = ShapeOf(op[0], op.type());
  if (!op.type().has_rank()) {
    op.emitter.StopIf(~Equal(ShapeOf(shape), ShapeOf(op[1], op.type(1))), "unexpected rank");
  }
  const Tensor* wanted = op[1].constant();
  if (wanted == nullptr || std::ranges::count(wanted->ToInts(), -1) < wanted->size()) {
    op.emitter.StopIf(~(Equal(shape, op[1]) | (op[1] < 0)), "unexpected shape");
  }
  return op[0];
}

// onnxruntime cannot work out a -1 beside a 0, so the result's static sizes are put to use.
Ref ExportReshape(const Op& op) {
  Ints known;
  for (Dim dim : op.result().dims()) known.push_back(dim.is_static() ? dim.value() : -1);
  const auto open = std::ranges::count(known, -1);
  if (op.result().has_rank() && (open == 0 || (open == 1 && std::ranges::count(known, 0) == 0))) {
    return Reshape(op[0], known);
  }
  if (const Dims* sizes = op.type(1).content()) {
    const auto missing = std::ranges::find(*sizes, Dim(-1)) - sizes->begin();
    if (missing < std::ssize(known) && known[missing] >= 0) {
      return Reshape(op[0], Where(op[1] < 0, known, op[1]));
    }
  }
  return Reshape(op[0], op[1]);
}

Ref ExportConcat(const Op& op) {
  Refs values;
  for (const Parts& operand : op.operands) values.push_back(operand.real);
  return op.emitter.Apply("Concat", values, {{"axis", op.attr("axis")}})[0];
}

template <typename Predicate>
bool AllKnown(Ref vector, Predicate holds) {
  return vector.constant() != nullptr && std::ranges::all_of(vector.constant()->ToInts(), holds);
}

Ref ExportSlice(const Op& op) {
  const Ints& axes = op.attr("axes").ints();
  if (axes.empty()) return op[0];
  const Ref starts = op[1], steps = op[3];
  Ref stops = op[2];
  const bool forward = AllKnown(steps, [](int64_t step) { return step > 0; });
  if (!forward && !(AllKnown(starts, [](int64_t start) { return start >= -1; }) &&
                    AllKnown(stops, [](int64_t stop) { return stop < INT32_MAX; }))) {
    // Backwards, ONNX takes an element from a start before the axis, and onnxruntime reads a stop
    // at the largest integer as one before the axis.
    const Ref sizes = Entries(ShapeOf(op[0], op.type()), axes);
    stops = Where((steps < 0) & (starts + sizes < 0), 0, Min(stops, sizes));
  }
  const bool unit = AllKnown(steps, [](int64_t step) { return step == 1; });
  return Apply("Slice", {op[0], starts, stops, axes, unit ? Ref() : steps});
}

Ref ExportPad(const Op& op) {
  if (op.type().rank() == 0) return op[0];
  const std::string& mode = op.attr("mode").s();
  if (mode != "symmetric") {
    return Apply("Pad", {op[0], Concat({op[1], op[2]}), op[3]}, {{"mode", mode}});
  }
  Ref x = op[0];
  for (int axis = 0; axis < op.type().rank(); ++axis) {
    if (op.result().dim(axis) == op.type().dim(axis)) continue;
    const Ref size = SizeOf(op[0], op.type(), axis);
    const Ref low = Entries(op[1], {axis});
    const Ref place = Iota(low + size + Entries(op[2], {axis})) - low;
    x = Gather(x, Min(Max(place, -1 - place), 2 * size - 1 - place), axis);
  }
  return x;
}

constexpr Rule kRules[] = {
    {.op = &core::kAssert, .formulas = Assert},
    {.op = &core::kBroadcast, .counterpart = "Expand"},
    {.op = &core::kTile, .counterpart = "Tile"},
    {&core::kRandom, Random},
    {&core::kShape, [](const Op& op) { return ShapeOf(op[0], op.type()); }},
    {&core::kEnsureShape, EnsureShape},
    {&core::kReshape, ExportReshape},
    {&core::kSqueeze, [](const Op& op) { return Squeeze(op[0], op.attr("axes").ints()); }},
    {&core::kExpandDims, [](const Op& op) { return Unsqueeze(op[0], op.attr("axes").ints()); }},
    {&core::kBitcast, ExportBitcast},
    {&core::kTranspose,
     [](const Op& op) { return Transpose(op[0], op.attr("permutation").ints()); }},
    {&core::kConcat, ExportConcat},
    {&core::kSlice, ExportSlice},
    {&core::kPad, ExportPad},
    {&core::kIota, [](const Op& op) { return Apply("Range", {0, op[0], 1}); }},
};

}  // namespace

absl::Span<const Rule> MovementRules() { return kRules; }

}  // namespace inlet::onnx

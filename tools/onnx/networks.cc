#include <algorithm>

#include "ops/core/window.h"
#include "tools/onnx/rules.h"

namespace inlet::onnx {
namespace {

using core::Window;

Refs MatMul(const Op& op) {
  const core::MatMul node(op.node);
  const bool flips = node.transpose_a() || node.transpose_b();
  if (flips && op.result().rank() == 2 && IsFloat(op[0].dtype())) {
    return {Emit("Gemm", {op[0], op[1]},
                 {{"transA", node.transpose_a()}, {"transB", node.transpose_b()}})};
  }
  const auto matrix = [&](int i, bool flip) {
    const int rank = op.type(i).rank();
    return flip ? MoveAxis(op[i], rank, rank - 1, rank - 2) : op[i];
  };
  return {Emit("MatMul", {matrix(0, node.transpose_a()), matrix(1, node.transpose_b())})};
}

Ints Joined(Ints first, const Ints& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

bool HasOutputsFirst(const Node& conv) {
  return core::FilterLayoutOf(conv.attrs()) == core::FilterLayout::kOutputFirst;
}

// How many elements a convolution or pool reads along spatial axis `i`.
Dim Taps(const Node& node, int i) {
  if (const auto pool = node.As<core::Pool>()) return pool->size()[i];
  return node.operand(1).dim(HasOutputsFirst(node) ? i + 2 : i);
}

// SAME_UPPER would pad by a negative amount where a stride is longer than the window.
bool HasPaddingMode(const Node& node) {
  const Window window = Window::From(node.attrs());
  for (int i = 0; window.same && i < window.spatial_rank(); ++i) {
    if (!ProvablyAtMost(window.strides[i], window.Extent(i, Taps(node, i)))) return false;
  }
  return true;
}

Attributes PaddingOf(const Window& window) {
  if (window.same) return {{"auto_pad", "SAME_UPPER"}};
  return {{"pads", Joined(window.pad_low, window.pad_high)}};
}

// Applies a convolution or pool, which in ONNX has the channels first and an OIHW filter.
Ref Slide(std::string_view name, const Op& op, Attributes attributes) {
  const Window window = Window::From(op.node.attrs());
  const int rank = window.spatial_rank() + 2;
  NodeInputs inputs = {MoveAxis(op[0], rank, window.channel_axis(), 1)};
  attributes.Set("strides", window.strides);
  if (std::ranges::any_of(window.dilations, [](int64_t dilation) { return dilation != 1; })) {
    if (name == "AveragePool") op.writer.NeedOpset(19, "a dilated AveragePool");
    attributes.Set("dilations", window.dilations);
  }
  // The shape is optional for a convolution, but some readers need it.
  Ints kernel_shape;
  for (int i = 0; i < window.spatial_rank(); ++i) {
    if (Taps(op.node, i).is_static()) kernel_shape.push_back(Taps(op.node, i).value());
  }
  if (kernel_shape.size() == window.strides.size()) attributes.Set("kernel_shape", kernel_shape);
  if (!op.node.Is(core::kPool)) {
    const Ints to_oihw = Joined({rank - 1, rank - 2}, Sequence(0, rank - 2));
    inputs.push_back(HasOutputsFirst(op.node) ? op[1] : Transpose(op[1], to_oihw));
    const auto conv = op.node.As<core::Conv>();
    inputs.push_back(conv ? op[2] : op[3]);  // The bias.
    attributes.Set("group", conv ? conv->groups() : core::ConvTranspose(op.node).groups());
  }
  return MoveAxis(Emit(name, inputs, attributes), rank, 1, window.channel_axis());
}

Refs Conv(const Op& op) { return {Slide("Conv", op, PaddingOf(core::Conv(op.node).window()))}; }

Refs Pool(const Op& op) {
  const core::Pool pool(op.node);
  const bool largest = pool.kind() == core::PoolKind::kMax;
  return {Slide(largest ? "MaxPool" : "AveragePool", op, PaddingOf(pool.window()))};
}

// ONNX reaches from the first tap to the last. Our result is a part of that, and may go on for less
// than a stride beyond it.
Refs ConvTranspose(const Op& op) {
  const Window window = Window::From(op.node.attrs());
  Ints axes, low, high, beyond, most_beyond;
  for (int i = 0; i < window.spatial_rank(); ++i) {
    const int axis = window.spatial_axis(i);
    const Dim reach =
        (op.type().dim(axis) - 1) * window.strides[i] + window.Extent(i, Taps(op.node, i));
    const Dim excess = reach - op.result().dim(axis);
    axes.push_back(axis);
    most_beyond.push_back(window.strides[i] - 1);
    if (!excess.is_static()) continue;
    low.push_back(window.same ? std::max<int64_t>(excess.value(), 0) / 2 : window.pad_low[i]);
    high.push_back(std::max<int64_t>(excess.value() - low.back(), 0));
    beyond.push_back(std::max<int64_t>(low.back() - excess.value(), 0));
  }
  if (beyond.size() == axes.size()) {
    return {Slide("ConvTranspose", op, {{"pads", Joined(low, high)}, {"output_padding", beyond}})};
  }
  // The sizes are known only at run time, so the part is sliced from the most that it could be.
  const Ref most = Slide("ConvTranspose", op, {{"output_padding", most_beyond}});
  Ref starts = Like(most, window.pad_low);
  if (window.same) {
    const Ref reach = Emit("Sub", {Gather(ShapeOf(most), axes), most_beyond});
    starts = Emit("Div", {Larger(Emit("Sub", {reach, op[2]}), 0), 2});
  }
  return {Emit("Slice", {most, starts, Emit("Add", {starts, op[2]}), axes})};
}

int HeightAxis(core::Resize resize) { return resize.layout() == core::ImageLayout::kNchw ? 2 : 1; }

// For each axis, the whole factor by which it grows. Empty unless all are small enough to be safe
// from rounding.
std::vector<double> SmallFactors(core::Resize resize) {
  std::vector<double> factors(4, 1);
  for (const int axis : {HeightAxis(resize), HeightAxis(resize) + 1}) {
    int factor = 8;
    while (factor > 0 && !ProvablyEqual(resize.x().dim(axis) * factor, resize.result().dim(axis)))
      --factor;
    if (factor == 0) return {};
    factors[axis] = factor;
  }
  return factors;
}

bool HasResizeMode(const Node& node) {
  const core::Resize resize(node);
  if (resize.method() != core::ResizeMethod::kNearest)
    return resize.method() == core::ResizeMethod::kLinear;
  return resize.coordinates() != core::Coordinates::kAlignCorners && !SmallFactors(resize).empty();
}

Refs Resize(const Op& op) {
  const core::Resize resize(op.node);
  Attributes mode = {{"coordinate_transformation_mode", "asymmetric"},
                     {"mode", "nearest"},
                     {"nearest_mode", "floor"}};
  if (resize.method() == core::ResizeMethod::kLinear) {
    mode = {{"coordinate_transformation_mode", Spelling(resize.coordinates())}, {"mode", "linear"}};
  }
  if (const std::vector<double> factors = SmallFactors(resize); !factors.empty()) {
    const Ref scales = op.writer.Constant(Tensor::FromDoubles(DType::kFloat32, {4}, factors));
    return {Emit("Resize", {op[0], Ref(), scales}, mode)};
  }
  const int axis = HeightAxis(resize);
  Ref sizes =
      Concat({ShapeOf(op[0], op.type(), 0, axis), op[1], ShapeOf(op[0], op.type(), axis + 2)});
  // ONNX's checker must see how many there are, also in a loop, where it knows few shapes.
  if (sizes.constant() == nullptr) sizes = Emit("GatherElements", {sizes, Sequence(0, 4)});
  return {Emit("Resize", {op[0], Ref(), Ref(), sizes}, mode)};
}

bool IsHardSuppression(const Node& node) {
  const Value sigma = core::Nms(node).sigma();
  return !sigma || (sigma.constant() != nullptr && sigma.constant()->DoubleAt(0) <= 0);
}

// ONNX has batches of boxes and classes of scores, and gives triples of batch, class and box.
Refs Nms(const Op& op) {
  const auto one = [&](int i) { return Unsqueeze(op[i], {0}); };
  const Ref triples =
      Emit("NonMaxSuppression", {one(0), Unsqueeze(op[1], {0, 1}), one(2), one(3), one(4)});
  const Ref indices = Gather(triples, 2, 1);
  return {indices, Gather(op[1], indices)};
}

constexpr Rule kRules[] = {
    {&core::kMatMul, "MatMul", MatMul},
    {&core::kConv, "Conv", Conv, HasPaddingMode},
    {&core::kConvTranspose, "ConvTranspose", ConvTranspose},
    {&core::kPool, "", Pool, HasPaddingMode},
    {&core::kResize, "Resize", Resize, HasResizeMode},
    {&core::kNms, "NonMaxSuppression", Nms, IsHardSuppression},
};

}  // namespace

absl::Span<const Rule> NetworkRules() { return kRules; }

}  // namespace inlet::onnx

#include <algorithm>
#include <cfloat>

#include "ops/core/window.h"
#include "tools/onnx/rules.h"

namespace inlet::onnx {
namespace {

using core::Window;

// onnxruntime fuses a Transpose into MatMul. The result lacks float64, and cannot broadcast if the
// Transpose moved the first axis.
bool MayFuseBadly(const Op& op) {
  const auto batch = [&](int i) {
    return Dims(op.type(i).dims().begin(), op.type(i).dims().end() - 2);
  };
  const auto moves_first_axis = [](Value operand) {
    const Node* transpose = operand.DefinedBy(core::kTranspose);
    return transpose != nullptr && transpose->attr("permutation").ints()[0] == 1;
  };
  return op[0].dtype() == DType::kFloat64 ||
         (op.type(0).rank() == op.type(1).rank() && batch(0) != batch(1) &&
          std::ranges::any_of(op.node.operands(), moves_first_axis));
}

Ref MatMul(const Op& op) {
  const bool flip_a = op.attr("transpose_a").b();
  const bool flip_b = op.attr("transpose_b").b();
  const bool unfused = IsFloat(op[0].dtype()) && MayFuseBadly(op);
  if ((flip_a || flip_b || unfused) && op.result().rank() == 2 && IsFloat(op[0].dtype())) {
    return Apply("Gemm", {op[0], op[1]}, {{"transA", flip_a}, {"transB", flip_b}});
  }
  const auto matrix = [&](int i, bool flip) {
    const int rank = op.type(i).rank();
    const Ref x = flip ? MoveAxis(op[i], rank, rank - 1, rank - 2) : op[i];
    // This triangle is the whole matrix, and keeps the two nodes apart.
    return unfused ? Apply("Trilu", {x, INT32_MIN}) : x;
  };
  return Apply("MatMul", {matrix(0, flip_a), matrix(1, flip_b)});
}

Ints Joined(Ints first, const Ints& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// A convolution or a pool as ONNX has it: with the channels first, and an OIHW filter.
struct Slide {
  explicit Slide(const Op& op)
      : window(Window::From(op.node.attrs())),
        rank(window.spatial_rank() + 2),
        axes(Sequence(2, rank)),
        feature(MoveAxis(op[0], rank, window.channel_axis(), 1)),
        attributes({{"strides", window.strides}, {"dilations", window.dilations}}) {
    if (op.node.Is(core::kPool)) {
      const Ints& size = op.attr("size").ints();
      attributes.Set("kernel_shape", size);
      taps.assign(size.begin(), size.end());
      extents = Like(feature, size);
    } else {
      const bool in_order =
          core::FilterLayoutOf(op.node.attrs()) == core::FilterLayout::kOutputFirst;
      const int first = in_order ? 2 : 0;
      filter =
          in_order ? op[1] : Transpose(op[1], Joined({rank - 1, rank - 2}, Sequence(0, rank - 2)));
      attributes.Set("group", op.attr("groups"));
      taps.assign(&op.type(1).dims()[first], &op.type(1).dims()[first] + rank - 2);
      extents = ShapeOf(op[1], op.type(1), first, first + rank - 2);
    }
    extents = (extents - 1) * window.dilations + 1;
  }

  // Puts the padding into the attributes, if ONNX can say it. onnxruntime's SAME_UPPER takes no
  // dilation, and crops where a stride is longer than the window.
  bool StatePadding() {
    if (!window.same) {
      attributes.Set("pads", Joined(window.pad_low, window.pad_high));
      return true;
    }
    for (int i = 0; i < rank - 2; ++i) {
      if (window.dilations[i] != 1 || !ProvablyAtMost(window.strides[i], taps[i])) return false;
    }
    attributes.Set("auto_pad", "SAME_UPPER");
    return true;
  }

  // Low and high together, for `same`.
  Ref TotalPadding(Ref sizes) const {
    const Ref positions = (sizes + window.strides - 1) / window.strides;
    return Max((positions - 1) * window.strides + extents - sizes, 0);
  }

  Ref PadSame(Ref x, const Term& element) const {
    const Ref total = TotalPadding(ShapeOf(x, {}, 2));
    const Ref low = total / 2;
    return Pad(x, rank, axes, Concat({low, total - low}), element);
  }

  Ref InOwnLayout(Ref result) const { return MoveAxis(result, rank, 1, window.channel_axis()); }

  Window window;
  int rank;
  Ints axes;  // The spatial ones.
  Ref feature;
  Attributes attributes;
  Ref filter;
  Dims taps;
  Ref extents;
};

Ref Conv(const Op& op) {
  Slide slide(op);
  const Ref x = slide.StatePadding() ? slide.feature : slide.PadSame(slide.feature, 0);
  return slide.InOwnLayout(Apply("Conv", {x, slide.filter, op[2]}, slide.attributes));
}

// ONNX reaches from the first tap to the last. Our result is a part of that, and may go on for less
// than a stride beyond it.
Ref ConvTranspose(const Op& op) {
  Slide slide(op);
  const Window& window = slide.window;
  Ints low, high, beyond, most_beyond;
  for (int i = 0; i < window.spatial_rank(); ++i) {
    const int axis = window.spatial_axis(i);
    const Dim excess = (op.type().dim(axis) - 1) * window.strides[i] +
                       (slide.taps[i] - 1) * window.dilations[i] + 1 - op.result().dim(axis);
    most_beyond.push_back(window.strides[i] - 1);
    if (!excess.is_static()) continue;
    low.push_back(window.same ? std::max<int64_t>(excess.value(), 0) / 2 : window.pad_low[i]);
    high.push_back(std::max<int64_t>(excess.value() - low.back(), 0));
    beyond.push_back(std::max<int64_t>(low.back() - excess.value(), 0));
  }
  const bool known = beyond.size() == most_beyond.size();
  if (known) slide.attributes.Set("pads", Joined(low, high));
  slide.attributes.Set("output_padding", known ? beyond : most_beyond);
  Ref result = Apply("ConvTranspose", {slide.feature, slide.filter, op[3]}, slide.attributes);
  if (!known) {
    const Ref starts = window.same ? slide.TotalPadding(op[2]) / 2 : Like(result, window.pad_low);
    result = Apply("Slice", {result, starts, starts + op[2], slide.axes});
  }
  return slide.InOwnLayout(result);
}

Ref Pool(const Op& op) {
  Slide slide(op);
  const bool largest = op.attr("kind").s() == "max";
  const auto pool = [&](Ref x) {
    return Apply(largest ? "MaxPool" : "AveragePool", {x}, slide.attributes);
  };
  Ref x = slide.feature;
  if (largest && IsFloat(x.dtype())) {
    // Whether onnxruntime selects a NaN depends on its place in the window.
    const Ref floor = Like(x, x.dtype() == DType::kFloat64 ? -DBL_MAX : -double{FLT_MAX});
    x = Where(x >= floor, x, floor);
  }
  if (slide.StatePadding()) return slide.InOwnLayout(pool(x));
  if (largest) return slide.InOwnLayout(pool(slide.PadSame(x, Lowest(x))));
  const Ref ones = Apply("Expand", {Like(x, 1), Concat({Ints{1, 1}, ShapeOf(x, {}, 2)})});
  return slide.InOwnLayout(pool(slide.PadSame(x, 0)) / pool(slide.PadSame(ones, 0)));
}

constexpr Rule kRules[] = {
    {&core::kMatMul, MatMul},
    {&core::kConv, Conv},
    {&core::kConvTranspose, ConvTranspose},
    {&core::kPool, Pool},
};

}  // namespace

absl::Span<const Rule> NetworkRules() { return kRules; }

}  // namespace inlet::onnx

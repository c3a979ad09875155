#include <utility>

#include "ops/core/builder.h"

namespace inlet::core {
namespace {

// The attributes of `window`, with explicit padding unless that depends on an unknown size.
Attributes Resolve(Window window, absl::FunctionRef<Dim(int)> size,
                   absl::FunctionRef<Dim(int)> taps) {
  if (!window.same || !window.Check().ok()) return window.ToAttributes();
  Ints low, high;
  for (int i = 0; i < window.spatial_rank(); ++i) {
    const Window::Padding padding = window.PaddingOf(i, size(i), taps(i));
    if (!padding.low.is_static() || !padding.high.is_static()) return window.ToAttributes();
    low.push_back(padding.low.value());
    high.push_back(padding.high.value());
  }
  window.same = false;
  window.pad_low = std::move(low);
  window.pad_high = std::move(high);
  return window.ToAttributes();
}

Attributes ConvAttributes(const Window& window, absl::FunctionRef<Dim(int)> size, Value filter,
                          int64_t groups, FilterLayout layout) {
  const int first_tap = layout == FilterLayout::kOutputFirst ? 2 : 0;
  Attributes attributes = Resolve(window, size, [&](int i) { return filter.dim(first_tap + i); });
  attributes.Set("groups", groups);
  attributes.Set("filter_layout", FilterLayoutName(layout, window.spatial_rank()));
  return attributes;
}

}  // namespace

Value Builder::MatMul(Value a, Value b, bool transpose_a, bool transpose_b) {
  Rank(a);
  Rank(b);
  return Apply1(kMatMul, {a, b}, {{"transpose_a", transpose_a}, {"transpose_b", transpose_b}});
}

Value Builder::Conv(Value feature, Value filter, const Window& window, int64_t groups, Value bias,
                    FilterLayout filter_layout) {
  const int rank = window.spatial_rank() + 2;
  Values operands = {EnsureRank(feature, rank), EnsureRank(filter, rank)};
  if (bias) operands.push_back(EnsureRank(bias, 1));
  const auto size = [&](int i) { return operands[0].dim(window.spatial_axis(i)); };
  return Apply1(kConv, operands, ConvAttributes(window, size, operands[1], groups, filter_layout));
}

Value Builder::ConvTranspose(Value feature, Value filter, const Sizes& sizes, const Window& window,
                             int64_t groups, Value bias, FilterLayout filter_layout) {
  const int rank = window.spatial_rank() + 2;
  Values operands = {EnsureRank(feature, rank), EnsureRank(filter, rank), Vector(sizes)};
  if (bias) operands.push_back(EnsureRank(bias, 1));
  const Dims* known = operands[2].type().content();
  const auto size = [known](int i) {
    return known != nullptr && i < std::ssize(*known) ? (*known)[i] : Dim::Unknown();
  };
  return Apply1(kConvTranspose, operands,
                ConvAttributes(window, size, operands[1], groups, filter_layout));
}

Value Builder::Pool(Choice<PoolKind> kind, Value feature, const Ints& size, const Window& window) {
  feature = EnsureRank(feature, window.spatial_rank() + 2);
  Attributes attributes = Resolve(
      window, [&](int i) { return feature.dim(window.spatial_axis(i)); },
      [&](int i) { return i < std::ssize(size) ? size[i] : Dim::Unknown(); });
  attributes.Set("kind", Spelling(kind.value));
  attributes.Set("size", size);
  return Apply1(kPool, {feature}, std::move(attributes));
}

Value Builder::Resize(Value x, const Sizes& sizes, Choice<ResizeMethod> method,
                      Choice<Coordinates> coordinates, bool channels_first) {
  return Apply1(kResize, {EnsureRank(x, 4), Vector(sizes)},
                {{"layout", LayoutName(channels_first, 2)},
                 {"method", Spelling(method.value)},
                 {"coordinates", Spelling(coordinates.value)}});
}

Value Builder::Fft(Choice<FftKind> kind, Value x, int64_t axis, Value length) {
  Values operands = {x};
  if (length) operands.push_back(Cast(length, DType::kInt64));
  return Apply1(kFft, operands, {{"kind", Spelling(kind.value)}, {"axis", Axis(axis, Rank(x))}});
}

Builder::Selection Builder::Nms(Value boxes, Value scores, Value max_count, Value iou_threshold,
                                Value score_threshold, Value sigma) {
  const DType dtype = scores.dtype();
  Values operands = {EnsureRank(boxes, 2), EnsureRank(scores, 1), Cast(max_count, DType::kInt64),
                     Cast(iou_threshold, dtype), Cast(score_threshold, dtype)};
  if (sigma) operands.push_back(Cast(sigma, dtype));
  const Values results = Apply(kNms, operands);
  if (!ok()) return {};
  // The type rule cannot say that its two unknown sizes are the same.
  return {results[0], EnsureShape(results[1], {results[0].dim(0)})};
}

}  // namespace inlet::core

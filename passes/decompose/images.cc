// Windows that pad by unknown amounts, and resizing.

#include <utility>
#include <vector>

#include "passes/decompose/families.h"

namespace inlet::decompose {
namespace {

using core::Coordinates;
using enum DType;

// Pads `x` as `window.same` would, for a window that reads `taps` along each spatial axis.
Value PadSame(Builder& b, Value x, const core::Window& window, const Values& taps, Value element) {
  std::vector<core::Operand> low(taps.size() + 2, 0), high = low;
  for (int i = 0; i < window.spatial_rank(); ++i) {
    const int axis = window.spatial_axis(i);
    const int64_t stride = window.strides[i];
    // The last window starts this far before the last element.
    const Value room = b.Mod(b.Sub(SizeOf(b, x, axis), 1), stride);
    const Value total = b.Max(b.Sub(b.Mul(b.Sub(taps[i], 1), window.dilation(i)), room), 0);
    const Value half = b.Div(total, 2);
    low[axis] = half;
    high[axis] = b.Sub(total, half);
  }
  return b.Pad(x, std::move(low), std::move(high), element);
}

core::Window WithoutPadding(core::Window window) {
  window.same = false;
  return window;
}

Value PaddedConv(Builder& b, core::Conv conv) {
  const core::Window window = conv.window();
  const core::FilterLayout layout = core::FilterLayoutOf(conv.node().attrs());
  const int first_tap = layout == core::FilterLayout::kOutputFirst ? 2 : 0;
  Values taps;
  for (int i = 0; i < window.spatial_rank(); ++i) {
    taps.push_back(SizeOf(b, conv.filter(), first_tap + i));
  }
  const Value x = PadSame(b, conv.feature(), window, taps, b.Scalar(0, conv.feature().dtype()));
  return b.Conv(x, conv.filter(), WithoutPadding(window), conv.groups(), conv.bias(), layout);
}

Value PaddedPool(Builder& b, core::Pool pool) {
  const Value x = pool.feature();
  Values taps;
  for (const int64_t size : pool.size()) taps.push_back(b.Scalar(size, kInt64));
  const auto pooled = [&](Value y, Value padding) {
    return b.Pool(pool.kind(), PadSame(b, y, pool.window(), taps, padding), pool.size(),
                  WithoutPadding(pool.window()));
  };
  if (pool.kind() == core::PoolKind::kMax) return pooled(x, b.Lowest(x.dtype()));
  // The divisor is the share of each window that is not padding.
  const Value zero = b.Scalar(0, x.dtype());
  return b.Div(pooled(x, zero), pooled(b.FullLike(x, 1), zero));
}

// Where the elements of a resized axis lie, in float32 and by the very steps of core: the rounding
// decides which element is the nearest. With "half_pixel" they are still 0.5 too far.
Value Places(Builder& b, Coordinates coordinates, Value from, Value to) {
  const auto ratio = [&](Value n, Value m) {
    return b.Div(b.Cast(n, kFloat32), b.Cast(m, kFloat32));
  };
  const Value i = b.Cast(b.Iota(to), kFloat32);
  if (coordinates == Coordinates::kAlignCorners) {
    return b.Mul(i, ratio(b.Sub(from, 1), b.Max(b.Sub(to, 1), 1)));
  }
  return b.Mul(coordinates == Coordinates::kHalfPixel ? b.Add(i, 0.5) : i, ratio(from, to));
}

// Keys' kernel at the distance `d`: one cubic polynomial up to 1, and another beyond.
Value CubicWeights(Builder& b, Value d, double a) {
  const Value near = b.Add(b.Mul(b.Mul(b.Sub(b.Mul(d, a + 2), a + 3), d), d), 1);
  const Value far = b.Mul(b.Sub(b.Mul(b.Add(b.Mul(b.Sub(d, 5), d), 8), d), 4), a);
  return b.Select(b.Le(d, 1), near, far);
}

Value ResizeAxis(Builder& b, core::Resize resize, Value x, int axis, Value to) {
  const bool half_pixel = resize.coordinates() == Coordinates::kHalfPixel;
  const Value from = SizeOf(b, resize.x(), axis);
  const auto inside = [&](Value index) {
    return b.Clamp(b.Cast(index, kInt64), 0, b.Sub(from, 1));
  };
  Value place = Places(b, resize.coordinates(), from, to);
  if (resize.method() == core::ResizeMethod::kNearest) {
    if (resize.coordinates() == Coordinates::kAlignCorners) place = RoundHalfUp(b, place);
    return b.Gather(x, inside(place), axis);
  }
  // One row of taps for each element.
  place = b.ExpandDims(half_pixel ? b.Sub(place, 0.5) : place, {1});
  const bool cubic = resize.method() == core::ResizeMethod::kCubic;
  const Value steps = b.Cast(b.Vector(cubic ? Ints{-1, 0, 1, 2} : Ints{0, 1}), kFloat32);
  const Value below = b.Floor(place);
  const Value taps = b.Cast(b.Add(below, steps), kInt64);
  Value fraction = b.Sub(place, below);
  if (cubic) fraction = b.Div(b.Round(b.Mul(fraction, 1024)), 1024);
  const Value distance = b.Abs(b.Sub(steps, fraction));
  Value weights = cubic ? CubicWeights(b, distance, half_pixel ? -0.5 : -0.75) : b.Sub(1, distance);
  if (cubic && half_pixel) {
    weights = b.Select(b.Eq(taps, inside(taps)), weights, 0);
    weights = b.Div(weights, b.Reduce("sum", weights, {1}, true));
  }
  weights = idioms::AppendAxes(b, b.Cast(weights, x.dtype()), 5 - axis);
  return b.Reduce("sum", b.Mul(b.Gather(x, inside(taps), axis), weights), {axis + 1});
}

Value Resize(Builder& b, core::Resize resize) {
  const int height = resize.layout() == core::ImageLayout::kNchw ? 2 : 1;
  Value x = Precise(b, resize.x());
  for (const int i : {0, 1}) x = ResizeAxis(b, resize, x, height + i, b.Gather(resize.sizes(), i));
  return x;
}

}  // namespace

Value OfImages(Builder& b, const Node& node) {
  if (const auto resize = node.As<core::Resize>()) return Resize(b, *resize);
  const auto conv = node.As<core::Conv>();
  if (conv && conv->window().same) return PaddedConv(b, *conv);
  const auto pool = node.As<core::Pool>();
  return pool && pool->window().same ? PaddedPool(b, *pool) : Value();
}

}  // namespace inlet::decompose

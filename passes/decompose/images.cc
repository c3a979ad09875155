// Windows that pad by unknown amounts, resizing, and non-max suppression.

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

// Of boxes [n, 4] with one box [4].
Value IntersectionOverUnion(Builder& b, Value boxes, Value box) {
  const auto corner = [&](Value x, int i) { return b.SliceAxis(x, -1, 2 * i, 2 * i + 2); };
  const auto low = [&](Value x) { return b.Min(corner(x, 0), corner(x, 1)); };
  const auto high = [&](Value x) { return b.Max(corner(x, 0), corner(x, 1)); };
  const auto area = [&](Value from, Value to) {
    return b.Reduce("prod", b.Max(b.Sub(to, from), 0), {-1});
  };
  const Value low_a = low(boxes), high_a = high(boxes), low_b = low(box), high_b = high(box);
  const Value shared = area(b.Max(low_a, low_b), b.Min(high_a, high_b));
  const Value joint = b.Sub(b.Add(area(low_a, high_a), area(low_b, high_b)), shared);
  return b.Select(b.Gt(shared, 0), b.Div(shared, joint), 0);
}

}  // namespace

// Each trip takes the best candidate and brings its score up to date with the boxes selected since
// its last turn. It is selected if that changes nothing. Those that are out have the score -inf.
PaddedSelection SuppressAndPad(Builder& b, core::Nms nms) {
  const Value boxes = Precise(b, nms.boxes()), scores = Precise(b, nms.scores());
  const Value threshold = Precise(b, nms.score_threshold());
  const Value sigma = nms.sigma() ? Precise(b, nms.sigma()) : b.Scalar(0, scores.dtype());
  const Value out = b.Lowest(scores.dtype());
  const auto in_or_out = [&](Value score) { return b.Select(b.Gt(score, threshold), score, out); };
  const Dim most = idioms::ContentOf(nms.max_count());
  const Value count_of_boxes = SizeOf(b, scores, 0);
  const Value room = most.is_static() ? b.Min(count_of_boxes, Max(most, 1)) : count_of_boxes;
  const Value places = b.Iota(room);
  // The first kCount entries of the two lists are selected. kCompared tells, for each candidate,
  // how many of those its score in kLive reflects.
  enum { kCount, kIndices, kScores, kLive, kCompared };
  const Values last = b.While(
      {b.Scalar(0, kInt64), b.FullLike(places, 0), b.Full({room}, 0, scores.dtype()),
       in_or_out(scores), b.Full({count_of_boxes}, 0, kInt64)},
      [&](absl::Span<const Value> state) {
        return b.And(b.Lt(state[kCount], nms.max_count()),
                     b.ReduceAll("any", b.Gt(state[kLive], threshold)));
      },
      [&](absl::Span<const Value> state) -> Values {
        const Value count = state[kCount];
        const Value best = b.ArgReduce("max", state[kLive], 0);
        const Value is_new =
            b.And(b.Le(b.Gather(state[kCompared], best), places), b.Lt(places, count));
        const Value all_iou =
            IntersectionOverUnion(b, b.Gather(boxes, state[kIndices]), b.Gather(boxes, best));
        const Value iou = b.Select(is_new, all_iou, 0);
        const Value before = b.Gather(state[kLive], best);
        const Value decay = b.Exp(b.Mul(b.Mul(b.Div(-0.5, sigma), iou), iou));
        const Value overlaps =
            b.ReduceAll("any", b.And(is_new, b.Gt(iou, Precise(b, nms.iou_threshold()))));
        const Value after = b.Select(b.Gt(sigma, 0), b.Mul(before, b.ReduceAll("prod", decay)),
                                     b.Select(overlaps, out, before));
        const Value stands = b.Eq(after, before);
        return {b.Add(count, b.Cast(stands, kInt64)),
                b.Put(state[kIndices], count, b.Select(stands, best, 0), false),
                b.Put(state[kScores], count, b.Select(stands, after, 0), false),
                b.Put(state[kLive], best, b.Select(stands, out, in_or_out(after)), false),
                b.Put(state[kCompared], best, count, false)};
      });
  return {last[kIndices], last[kScores], last[kCount]};
}

Values Suppress(Builder& b, const Node& node) {
  const auto [indices, scores, count] = SuppressAndPad(b, core::Nms(node));
  return {b.SliceAxis(indices, 0, 0, count), b.SliceAxis(scores, 0, 0, count)};
}

Value OfImages(Builder& b, const Node& node) {
  if (const auto resize = node.As<core::Resize>()) return Resize(b, *resize);
  const auto conv = node.As<core::Conv>();
  if (conv && conv->window().same) return PaddedConv(b, *conv);
  const auto pool = node.As<core::Pool>();
  return pool && pool->window().same ? PaddedPool(b, *pool) : Value();
}

}  // namespace inlet::decompose

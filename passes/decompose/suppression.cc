// Non-max suppression as a loop.

#include "passes/decompose/families.h"

namespace inlet::decompose {
namespace {

using enum DType;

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

}  // namespace inlet::decompose

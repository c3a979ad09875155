#include "ops/composite/suppression.h"

#include "ops/composite/rules.h"

namespace inlet::composite {
namespace {

constexpr DType kFloat = DType::kFloat32;

// `nms` checks the rest.
absl::Status CheckPaddedNms(Operands in, const Attributes& /*unused*/) {
  INLET_RETURN_IF_ERROR(CheckFloats(in.first(2)));          // C1
  return CheckType(in[2], "max_count", DType::kInt64, {});  // C2
}

Values DecomposePaddedNms(core::Builder& b, Operands in, const Attributes& /*unused*/) {
  const auto selected = b.Nms(in[0], in[1], in[2], in[3], in[4], in.size() > 5 ? in[5] : Value());
  const Dim count = selected.indices.dim(0);
  const Value missing = b.Sub(in[2], count);
  return {b.Pad(b.Cast(selected.indices, DType::kInt32), {0}, {missing}),
          b.Pad(selected.scores, {0}, {missing}), b.Scalar(count, DType::kInt32)};
}

absl::Status CheckCombinedNms(Operands in, const Attributes& /*unused*/) {
  INLET_RETURN_IF_ERROR(CheckType(in[1], "scores", kFloat, Dims(3, kAnySize)));  // C1
  INLET_RETURN_IF_ERROR(
      CheckType(in[0], "boxes", kFloat, {in[1].dim(0), in[1].dim(1), kAnySize, 4}));  // C2
  const Dim per_anchor = in[0].dim(2), classes = in[1].dim(2);
  INLET_REQUIRE(!ProvablyDifferent(per_anchor, 1) || !ProvablyDifferent(per_anchor, classes),
                "boxes must have 1 or ", classes, " boxes for each anchor, not ",
                per_anchor);                                                    // C2
  INLET_RETURN_IF_ERROR(CheckType(in[2], "max_per_class", DType::kInt64, {}));  // C3
  INLET_RETURN_IF_ERROR(CheckType(in[3], "max_count", DType::kInt64, {}));      // C3
  INLET_RETURN_IF_ERROR(CheckType(in[4], "iou_threshold", kFloat, {}));         // C3
  return CheckType(in[5], "score_threshold", kFloat, {});                       // C3
}

// Suppresses within each image and class. `boxes` is [batch, 1 or classes, n, 4], and `scores` is
// [batch, classes, n]. Gives [batch, classes * n]: the scores, with -inf for what is suppressed.
Value SurvivingScores(core::Builder& b, Value boxes, Value scores, Value max_per_class,
                      Value iou_threshold, Value score_threshold) {
  const Dim batch = scores.dim(0), classes = scores.dim(1), n = scores.dim(2);
  const Value rows = b.Reshape(scores, {batch * classes, n});
  const Value none = b.Full({n}, b.Lowest(kFloat), kFloat);
  const Value count = b.Scalar(batch * classes, DType::kInt64);
  const Values kept =
      idioms::Repeat(b, count, {b.FullLike(rows, 0)}, [&](Value i, Operands state) -> Values {
        const Value of_image = b.Gather(boxes, b.Div(i, classes));
        const Value own = b.Gather(of_image, b.Rem(i, boxes.dim(1)));
        const auto selected =
            b.Nms(own, b.Gather(rows, i), max_per_class, iou_threshold, score_threshold);
        const Value row =
            b.ScatterNd(none, b.ExpandDims(selected.indices, {1}), selected.scores, "replace");
        return {b.Put(state[0], i, row, false)};
      });
  return b.Reshape(kept[0], {batch, classes * n});
}

Values DecomposeCombinedNms(core::Builder& b, Operands in, const Attributes& /*unused*/) {
  const Value boxes = b.MoveAxis(in[0], 2, 1), scores = b.MoveAxis(in[1], 2, 1), total = in[3];
  const Dim batch = scores.dim(0), n = scores.dim(2);
  const Value lowest = b.Lowest(kFloat);
  const Value surviving = SurvivingScores(b, boxes, scores, in[2], in[4], in[5]);
  const auto best = b.TopK(b.Pad(surviving, {0, 0}, {0, total}, lowest), total);
  const Value valid = b.Gt(best.values, lowest);
  // What is not valid gets a box of zeros, added after the others.
  const Dim count = boxes.dim(1) * n;
  const Value table = b.Pad(b.Reshape(boxes, {batch, count, 4}), {0, 0, 0}, {0, 1, 0});
  return {b.Gather(table, b.Select(valid, b.Rem(best.indices, Max(count, 1)), count), 1, 1),
          b.Select(valid, best.values, 0),
          b.Cast(b.Select(valid, b.Div(best.indices, Max(n, 1)), 0), kFloat),
          b.Reduce("sum", b.Cast(valid, DType::kInt32), {1})};
}

}  // namespace

constinit const CompositeDef kPaddedNms = {
    .name = "padded_nms",
    .operands = PaddedNms::kOperands,
    .results = "indices, selected_scores, count",
    .doc =
        R"(The results of [`nms`](core.md#nms), padded with zeros to `max_count` elements. `count`
says how many boxes were selected. It and the indices are int32.

(C1) `boxes` and `scores` hold floats of one dtype.
(C2) `max_count` is an int64 scalar.
(C3) The operands meet the constraints of `nms`.)",
    .check = CheckPaddedNms,
    .decompose = DecomposePaddedNms,
};

constinit const CompositeDef kCombinedNms = {
    .name = "combined_nms",
    .operands = CombinedNms::kOperands,
    .results = "selected_boxes, selected_scores, classes, counts",
    .doc = R"(Applies [`nms`](core.md#nms) to each class of each image, selecting at most
`max_per_class` boxes. It then keeps the `max_count` boxes of each image that have the highest scores.
Equal scores come in the order of their classes and boxes.

The results are float32 [batch, max_count, 4], [batch, max_count] and [batch, max_count], padded with
zeros. `counts` is int32 [batch], and says how many boxes each image has.

(C1) `scores` is float32 [batch, anchors, classes].
(C2) `boxes` is float32 [batch, anchors, classes, 4], or [batch, anchors, 1, 4] if the classes share them.
(C3) The two limits are int64 scalars, and the two thresholds are float32 scalars.)",
    .check = CheckCombinedNms,
    .decompose = DecomposeCombinedNms,
};

}  // namespace inlet::composite

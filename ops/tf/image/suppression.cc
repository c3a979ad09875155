#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// Null for plain suppression, which more back ends have.
Value SoftSigma(Lowering& op) {
  if (!op.has_input("soft_nms_sigma")) return {};
  const Value sigma = op.input("soft_nms_sigma", 0);
  return sigma.constant() != nullptr && sigma.constant()->DoubleAt(0) == 0 ? Value() : sigma;
}

// Each version adds operands or results to the one before.
Results NonMaxSuppression(Lowering& op) {
  const Value scores = op.input("scores");
  const Value most = AsIndex(op, op.input("max_output_size"));
  const Value iou_threshold = op.has_attr("iou_threshold")
                                  ? op.Scalar(op.attr("iou_threshold").f(), scores.dtype())
                                  : op.input("iou_threshold", 0);
  const Value score_threshold =
      op.has_input("score_threshold") ? op.input("score_threshold", 0) : op.Lowest(scores.dtype());
  const auto selected =
      op.Nms(op.input("boxes"), scores, most, iou_threshold, score_threshold, SoftSigma(op));
  Values results = {op.Cast(selected.indices, DType::kInt32)};
  if (!op.has_attr("pad_to_max_output_size")) return results;
  if (op.has_input("soft_nms_sigma")) results.push_back(selected.scores);
  const Dim count = selected.indices.dim(0);
  if (op.attr("pad_to_max_output_size").b()) {
    for (Value& result : results) result = op.Pad(result, {0}, {op.Sub(most, count)});
  }
  results.push_back(op.Scalar(count, DType::kInt32));
  return results;
}

INLET_TF_OP_WITH(NonMaxSuppression,
                 "(boxes: float32, scores: float32, max_output_size: int32) -> (selected_indices: "
                 "int32) {iou_threshold: float = 0.5}",
                 NonMaxSuppression);
INLET_TF_OP_WITH(NonMaxSuppressionV2,
                 "(boxes: T, scores: T, max_output_size: int32, iou_threshold: T_threshold) -> "
                 "(selected_indices: int32) {T: type = float32, T_threshold: type = float32}",
                 NonMaxSuppression);
INLET_TF_OP_WITH(
    NonMaxSuppressionV3,
    "(boxes: T, scores: T, max_output_size: int32, iou_threshold: T_threshold, score_threshold: "
    "T_threshold) -> (selected_indices: int32) {T: type = float32, T_threshold: type = float32}",
    NonMaxSuppression);
INLET_TF_OP_WITH(
    NonMaxSuppressionV4,
    "(boxes: T, scores: T, max_output_size: int32, iou_threshold: T_threshold, score_threshold: "
    "T_threshold) -> (selected_indices: int32, valid_outputs: int32) {T: type = float32, "
    "T_threshold: type = float32, pad_to_max_output_size: bool = false}",
    NonMaxSuppression);
INLET_TF_OP_WITH(NonMaxSuppressionV5,
                 "(boxes: T, scores: T, max_output_size: int32, iou_threshold: T, score_threshold: "
                 "T, soft_nms_sigma: T) -> (selected_indices: int32, selected_scores: T, "
                 "valid_outputs: int32) {T: type = float32, pad_to_max_output_size: bool = false}",
                 NonMaxSuppression);

INLET_TF_OP(NonMaxSuppressionWithOverlaps,
            "(overlaps: float32, scores: float32, max_output_size: int32, overlap_threshold: "
            "float32, score_threshold: float32) -> (selected_indices: int32)") {
  const Value scores = op.input("scores", 1);
  const Dim n = scores.dim(0);
  if (n == 0) return Ramp(op, 0, DType::kInt32);
  const Value clashes =
      op.Gt(op.EnsureShape(op.input("overlaps"), {n, n}), op.input("overlap_threshold", 0));
  const Value most = AsIndex(op, op.input("max_output_size"));
  // The state is which boxes may still be selected, and the indices of those that are.
  const Values last = op.While(
      {op.Gt(scores, op.input("score_threshold", 0)), op.Iota(0)},
      [&](absl::Span<const Value> state) {
        return op.And(op.ReduceAll("any", state[0]),
                      op.Lt(op.Gather(op.ShapeOf(state[1]), 0), most));
      },
      [&](absl::Span<const Value> state) -> Values {
        const Value best =
            op.ArgReduce("max", op.Select(state[0], scores, op.Lowest(DType::kFloat32)), 0);
        const Value gone = op.Or(op.Gather(clashes, best, 1), op.Eq(op.Iota(n), best));
        return {op.And(state[0], op.Not(gone)), op.Vector({state[1], best})};
      });
  return op.ok() ? op.Cast(last[1], DType::kInt32) : Value();
}

// Suppresses within each image and class. `boxes` is [batch, 1 or classes, n, 4], and `scores` is
// [batch, classes, n]. Gives [batch, classes * n]: the scores, with -inf for what is suppressed.
Value SurvivingScores(Lowering& op, Value boxes, Value scores) {
  const Dim batch = scores.dim(0), classes = scores.dim(1), n = scores.dim(2);
  const Value rows = op.Reshape(scores, {batch * classes, n});
  const Value none = op.Full({n}, op.Lowest(DType::kFloat32), DType::kFloat32);
  const Value most = AsIndex(op, op.input("max_output_size_per_class"));
  const Values kept = Repeat(
      op, op.Scalar(batch * classes, DType::kInt64), {op.FullLike(rows, 0)},
      [&](Value i, absl::Span<const Value> state) -> Values {
        const Value own = op.Gather(op.Gather(boxes, op.Div(i, classes)), op.Rem(i, boxes.dim(1)));
        const auto selected = op.Nms(own, op.Gather(rows, i), most, op.input("iou_threshold", 0),
                                     op.input("score_threshold", 0));
        const Value row =
            op.ScatterNd(none, op.ExpandDims(selected.indices, {1}), selected.scores, "replace");
        return {op.Put(state[0], i, row, false)};
      });
  return op.Reshape(kept[0], {batch, classes * n});
}

INLET_TF_OP(
    CombinedNonMaxSuppression,
    "(boxes: float32, scores: float32, max_output_size_per_class: int32, max_total_size: int32, "
    "iou_threshold: float32, score_threshold: float32) -> (nmsed_boxes: float32, nmsed_scores: "
    "float32, nmsed_classes: float32, valid_detections: int32) {pad_per_class: bool = false, "
    "clip_boxes: bool = true} # Equal scores come in the order of their classes and boxes.") {
  const Value scores = op.MoveAxis(op.input("scores", 3), 2, 1);
  const Dim batch = scores.dim(0), classes = scores.dim(1), n = scores.dim(2);
  const Value boxes = op.MoveAxis(op.EnsureShape(op.input("boxes"), {batch, n, -1, 4}), 2, 1);
  op.Require(!ProvablyDifferent(boxes.dim(1), 1) || !ProvablyDifferent(boxes.dim(1), classes),
             "boxes must have 1 or ", classes, " boxes for each anchor, not ", boxes.dim(1));
  Value total = AsIndex(op, op.input("max_total_size"));
  if (op.attr("pad_per_class").b()) {
    total = op.Min(total, op.Mul(AsIndex(op, op.input("max_output_size_per_class")), classes));
  }
  const Value lowest = op.Lowest(DType::kFloat32);
  const auto best =
      op.TopK(op.Pad(SurvivingScores(op, boxes, scores), {0, 0}, {0, total}, lowest), total);
  const Value valid = op.Gt(best.values, lowest);
  // What is not valid gets a box of zeros, added after the others.
  const Dim count = boxes.dim(1) * n;
  const Value table = op.Pad(op.Reshape(boxes, {batch, count, 4}), {0, 0, 0}, {0, 1, 0});
  const Value found =
      op.Gather(table, op.Select(valid, op.Rem(best.indices, Max(count, 1)), count), 1, 1);
  return {op.attr("clip_boxes").b() ? op.Clamp(found, 0, 1) : found,
          op.Select(valid, best.values, 0),
          op.Cast(op.Select(valid, op.Div(best.indices, Max(n, 1)), 0), DType::kFloat32),
          op.Reduce("sum", op.Cast(valid, DType::kInt32), {1})};
}

}  // namespace
}  // namespace inlet::tf

#include "ops/composite/suppression.h"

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
  const Value boxes = op.input("boxes"), sigma = SoftSigma(op);
  const bool has_count = op.has_attr("pad_to_max_output_size");
  Values results;  // The indices, the scores and the count.
  if (has_count && op.attr("pad_to_max_output_size").b()) {
    Values operands = {boxes, scores, most, iou_threshold, score_threshold};
    if (sigma) operands.push_back(sigma);
    results = composite::Apply(op, composite::kPaddedNms, operands);
  } else {
    const auto selected = op.Nms(boxes, scores, most, iou_threshold, score_threshold, sigma);
    results = {op.Cast(selected.indices, DType::kInt32), selected.scores};
    if (has_count) results.push_back(op.Scalar(selected.indices.dim(0), DType::kInt32));
  }
  if (!op.has_input("soft_nms_sigma")) results.erase(results.begin() + 1);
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

INLET_TF_OP(
    CombinedNonMaxSuppression,
    "(boxes: float32, scores: float32, max_output_size_per_class: int32, max_total_size: int32, "
    "iou_threshold: float32, score_threshold: float32) -> (nmsed_boxes: float32, nmsed_scores: "
    "float32, nmsed_classes: float32, valid_detections: int32) {pad_per_class: bool = false, "
    "clip_boxes: bool = true} # Equal scores come in the order of their classes and boxes.") {
  const Value scores = op.input("scores", 3);
  const Value boxes = op.EnsureShape(op.input("boxes"), {scores.dim(0), scores.dim(1), -1, 4});
  const Value per_class = AsIndex(op, op.input("max_output_size_per_class"));
  Value total = AsIndex(op, op.input("max_total_size"));
  if (op.attr("pad_per_class").b()) total = op.Min(total, op.Mul(per_class, scores.dim(2)));
  Values results = composite::Apply(op, composite::kCombinedNms,
                                    {boxes, scores, per_class, total, op.input("iou_threshold", 0),
                                     op.input("score_threshold", 0)});
  if (op.attr("clip_boxes").b()) results[0] = op.Clamp(results[0], 0, 1);
  return results;
}

}  // namespace
}  // namespace inlet::tf

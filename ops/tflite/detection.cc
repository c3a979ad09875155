// Non-max suppression, and the decoding of a detector's boxes.

#include <cmath>
#include <limits>

#include "ops/composite/suppression.h"
#include "ops/idioms/idioms.h"
#include "ops/tflite/lowering.h"

namespace inlet::tflite {
namespace {

constexpr DType kFloat = DType::kFloat32;

// For a test with ">" in place of one with ">=".
Value JustBelow(Lowering& op, double threshold) {
  constexpr float kSmallest = std::numeric_limits<float>::min();  // Runtimes may flush less to 0.
  const auto value = static_cast<float>(threshold);
  return op.Scalar(value == 0 ? -kSmallest : std::nextafter(value, -INFINITY), kFloat);
}

// The intersection over union of `box` with each of `boxes`. One without area overlaps nothing.
Value Overlaps(Lowering& op, Value boxes, Value box) {
  const auto low = [&](Value x) {
    return op.Min(op.SliceAxis(x, -1, 0, 2), op.SliceAxis(x, -1, 2, 4));
  };
  const auto high = [&](Value x) {
    return op.Max(op.SliceAxis(x, -1, 0, 2), op.SliceAxis(x, -1, 2, 4));
  };
  const auto area = [&](Value from, Value to) {
    return op.Reduce("prod", op.Relu(op.Sub(to, from)), {-1});
  };
  const Value lows = low(boxes), highs = high(boxes), own_low = low(box), own_high = high(box);
  const Value from = op.Max(lows, own_low), shared = area(from, op.Min(highs, own_high));
  const Value areas = area(lows, highs), both = op.Add(areas, area(own_low, own_high));
  return op.Select(op.Gt(shared, 0), op.Div(shared, op.Sub(both, shared)), 0);
}

// Unlike TensorFlow, the kernel drops a box whose overlap just reaches the threshold, and does so
// also when it lowers the scores of the others. Gives the indices, the scores and the count.
Values Suppress(Lowering& op, Value sigma) {
  const Value boxes = op.EnsureShape(op.input("boxes"), {-1, 4});
  const Value scores = op.EnsureShape(op.input("scores"), {boxes.dim(0)});
  const Value most = op.Cast(op.input("max_count"), DType::kInt64);
  const Value overlap = op.input("iou_threshold"), least = op.input("score_threshold");
  const bool is_hard =
      !sigma || (sigma.constant() != nullptr && sigma.constant()->DoubleAt(0) == 0);
  if (is_hard && overlap.constant() != nullptr && overlap.constant()->DoubleAt(0) > 0) {
    return composite::Apply(
        op, composite::kPaddedNms,
        {boxes, scores, most, JustBelow(op, overlap.constant()->DoubleAt(0)), least});
  }
  const Value gone = op.Lowest(kFloat);
  const Value rate =
      is_hard ? op.Scalar(0, kFloat) : op.Select(op.Gt(sigma, 0), op.Div(-0.5, sigma), 0);
  // The loop carries the scores that are left, and then the three results.
  const Values last = op.While(
      {op.Select(op.Gt(scores, least), scores, gone), op.Full({most}, 0, DType::kInt32),
       op.Full({most}, 0, kFloat), op.Scalar(0, DType::kInt64)},
      [&](composite::Operands now) {
        return op.And(op.Lt(now[3], most), op.ReduceAll("any", op.Gt(now[0], least)));
      },
      [&](composite::Operands now) -> Values {
        const Value best = op.ArgReduce("max", now[0], 0);
        const Value overlaps = Overlaps(op, boxes, op.Gather(boxes, best));
        const Value lowered = op.Mul(now[0], op.Exp(op.Mul(rate, op.Square(overlaps))));
        const Value stays = op.And(op.And(op.Lt(overlaps, overlap), op.Gt(lowered, least)),
                                   op.Ne(op.Iota(boxes.dim(0)), best));
        return {op.Select(stays, lowered, gone),
                op.Put(now[1], now[3], op.Cast(best, DType::kInt32), false),
                op.Put(now[2], now[3], op.Gather(now[0], best), false), op.Add(now[3], 1)};
      });
  return {last[1], last[2], op.Cast(last[3], DType::kInt32)};
}

INLET_TFLITE_OP(NON_MAX_SUPPRESSION_V4,
                "(boxes, scores, max_count[], iou_threshold[], score_threshold[])", kReal) {
  const Values results = Suppress(op, {});
  return {results[0], results[2]};
}

INLET_TFLITE_OP(NON_MAX_SUPPRESSION_V5,
                "(boxes, scores, max_count[], iou_threshold[], score_threshold[], sigma[])",
                kReal) {
  return Suppress(op, op.input("sigma"));
}

// From offsets of the centre and logarithms of the size, to the corners [anchors, 4].
Value DecodeBoxes(Lowering& op) {
  const Value anchors = op.EnsureShape(op.input("anchors"), {-1, 4});
  const Value encodings = op.EnsureShape(op.input("encodings"), {1, anchors.dim(0), -1});
  const Value scales = op.Const(Tensor::FromDoubles(
      kFloat, {4},
      {op.number("y_scale"), op.number("x_scale"), op.number("h_scale"), op.number("w_scale")}));
  const Value scaled = op.Div(op.SliceAxis(op.Squeeze(encodings, {0}), 1, 0, 4), scales);
  const Values code = op.Split(scaled, 1, 2), anchor = op.Split(anchors, 1, 2);
  const Value centre = op.Add(op.Mul(code[0], anchor[1]), anchor[0]);
  const Value half = op.Mul(op.Mul(op.Exp(code[1]), 0.5), anchor[1]);
  return op.Concat({op.Sub(centre, half), op.Add(centre, half)}, 1);
}

// Fails unless the option is an integer from 1 to 2^20.
int64_t Count(Lowering& op, std::string_view name) {
  const double count = op.number(name);
  return op.Require(count >= 1 && count <= 1 << 20, name, " cannot be ", count)
             ? static_cast<int64_t>(count)
             : 1;
}

// The regular kind suppresses within each class. The fast kind suppresses by each anchor's best
// score, and then lists the best `max_classes_per_detection` classes of each box that is left.
INLET_TFLITE_CUSTOM_OP(TFLite_Detection_PostProcess,
                       "(encodings, scores, anchors) # The rows past the count are zeros.") {
  const Value boxes = DecodeBoxes(op);
  const int64_t classes = Count(op, "num_classes"), most = Count(op, "max_detections");
  const int64_t per_box = Count(op, "max_classes_per_detection");
  const Value all_scores = op.EnsureShape(op.input("scores"), {1, boxes.dim(0), -1});
  const Dim background = all_scores.dim(2) - classes;
  if (!op.Require(background == 0 || background == 1, "has ", classes, " classes, but scores for ",
                  all_scores.dim(2))) {
    return {};
  }
  const Value scores = op.SliceAxis(all_scores, 2, background, core::kToEnd);
  const Value overlap = op.Scalar(op.number("nms_iou_threshold"), kFloat);
  const Value least = JustBelow(op, op.number("nms_score_threshold"));
  const Value limit = op.Scalar(most, DType::kInt64);
  Value found_boxes, found_classes, found_scores, count;
  if (op.has_option("use_regular_nms") && op.number("use_regular_nms") != 0) {
    const int64_t per_class =
        op.has_option("detections_per_class") ? Count(op, "detections_per_class") : 100;
    const Values found =
        composite::Apply(op, composite::kCombinedNms,
                         {op.ExpandDims(boxes, {0, 2}), scores, op.Scalar(per_class, DType::kInt64),
                          limit, overlap, least});
    found_boxes = found[0];
    found_scores = found[1];
    found_classes = found[2];
    count = found[3];
  } else {
    const Value rows = op.Squeeze(scores, {0});
    const Values found = composite::Apply(
        op, composite::kPaddedNms, {boxes, op.Reduce("max", rows, {1}), limit, overlap, least});
    count = found[2];
    const int64_t listed = std::min(per_box, classes);
    const auto best = op.TopK(op.Gather(rows, found[0]), listed);
    const Value is_found = op.Lt(idioms::RampColumn(op, most, DType::kInt32), count);
    // From [most, listed, ...] to [1, most * per_box, ...].
    const auto spread = [&](Value x, Value is_kept, const Dims& shape) {
      Ints after(shape.size(), 0);
      after[1] = per_box - listed;
      return op.Reshape(op.Pad(op.Select(is_kept, x, 0), Ints(shape.size(), 0), after), shape);
    };
    const Value chosen = op.ExpandDims(op.Gather(boxes, found[0]), {1});
    found_boxes = spread(op.Broadcast(chosen, {most, listed, 4}), op.ExpandDims(is_found, {2}),
                         {1, most * per_box, 4});
    found_classes = spread(op.Cast(best.indices, kFloat), is_found, {1, most * per_box});
    found_scores = spread(best.values, is_found, {1, most * per_box});
  }
  const Dim missing = most * per_box - found_scores.dim(1);
  return {op.Pad(found_boxes, {0, 0, 0}, {0, missing, 0}),
          op.Pad(found_classes, {0, 0}, {0, missing}), op.Pad(found_scores, {0, 0}, {0, missing}),
          op.Reshape(op.Cast(count, kFloat), {1})};
}

}  // namespace
}  // namespace inlet::tflite

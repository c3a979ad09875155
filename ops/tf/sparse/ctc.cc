// Connectionist temporal classification, whose labels are sparse tensors.

#include "ops/host/numeric.h"
#include "ops/tf/sparse/components.h"

namespace inlet::tf {
namespace {

struct Frames {
  Value logits;    // [batch, frames, classes].
  Value lengths;   // [batch].
  Value is_valid;  // [batch, frames].
};

Frames ReadFrames(Lowering& op) {
  const Value logits = op.Transpose(op.input("inputs", 3), {1, 0, 2});
  const Value lengths = op.EnsureShape(AsInt64(op, op.input("sequence_length")), {logits.dim(0)});
  Check(op, op.Le(lengths, logits.dim(1)), "a sequence is longer than the number of frames");
  return {EnsureSize(op, logits, 0, lengths.dim(0)), lengths,
          op.Lt(op.Iota(logits.dim(1)), op.ExpandDims(lengths, {1}))};
}

// The frames past the end of a sequence may hold anything.
Value Scores(Lowering& op, const Frames& frames) {
  const Value logits = op.Select(op.ExpandDims(frames.is_valid, {2}), frames.logits, 0);
  return op.LogSoftmax(op.Cast(logits, DType::kFloat64));
}

// Whether each of `x` differs from the one before it along the last axis. None of them is -2.
Value IsNew(Lowering& op, Value x) {
  Ints one(op.Rank(x), 0);
  const Ints none = one;
  if (op.ok()) one.back() = 1;
  return op.Ne(x, op.SliceAxis(op.Pad(x, one, none, -2), -1, 0, -1));
}

// The labels [batch, frames] that are kept, moved to the start of their rows.
Sparse Spell(Lowering& op, Value labels, Value is_kept) {
  if (op.attr("merge_repeated").b()) is_kept = op.And(is_kept, IsNew(op, labels));
  const Value counts = op.Cast(is_kept, DType::kInt64), kept = op.NonZero(is_kept);
  const Value places = op.GatherNd(op.Cumulate("sum", counts, 1, /*exclusive=*/true), kept);
  return {op.Stack({op.Gather(kept, 0, 1), places}, 1), op.GatherNd(labels, kept),
          op.Vector({labels.dim(0), Longest(op, op.Add(places, 1))})};
}

INLET_TF_OP(CTCGreedyDecoder,
            "(inputs: T, sequence_length: int32) -> (decoded_indices: int64, decoded_values: "
            "int64, decoded_shape: int64, log_probability: T) {merge_repeated: bool = false, "
            "blank_index: int = -1, T: type = float32}") {
  const auto [logits, lengths, is_valid] = ReadFrames(op);
  const Value blank =
      FromEnd(op, op.Scalar(op.attr("blank_index").i(), DType::kInt64), logits.dim(2));
  Check(op, op.And(op.Ge(blank, 0), op.Lt(blank, logits.dim(2))), "blank_index is no class");
  const Value labels = op.ArgReduce("max", logits, 2);
  const auto [indices, values, shape] = Spell(op, labels, op.And(is_valid, op.Ne(labels, blank)));
  const Value best = op.Select(is_valid, op.Reduce("max", logits, {2}), 0);
  return {indices, values, shape, op.Neg(op.Reduce("sum", best, {1}, /*keep_dims=*/true))};
}

INLET_TF_OP(CTCBeamSearchDecoder,
            "(inputs: T, sequence_length: int32) -> (decoded_indices: top_paths * int64, "
            "decoded_values: top_paths * int64, decoded_shape: top_paths * int64, log_probability: "
            "T) {beam_width: int, merge_repeated: bool = true, T: type = float32}") {
  const Frames frames = ReadFrames(op);
  const int paths = op.result_count() / 3;
  const Values found = op.Apply(host::kCtcBeamSearch, {Scores(op, frames), frames.lengths},
                                {{"width", op.attr("beam_width")}, {"paths", paths}});
  if (!op.ok()) return {};
  Values results(op.result_count());
  for (int i = 0; i < paths && op.ok(); ++i) {
    const Value labels = op.Gather(found[0], i, 1);
    const Sparse path = Spell(op, labels, op.Ge(labels, 0));
    results[i] = path.indices;
    results[paths + i] = path.values;
    results[2 * paths + i] = path.shape;
  }
  results.back() = op.Cast(found[1], frames.logits.dtype());
  return results;
}

INLET_TF_OP(CTCLoss,
            "(inputs: T, labels_indices: int64, labels_values: int32, sequence_length: int32) -> "
            "(loss: T, gradient: T) {preprocess_collapse_repeated: bool = false, "
            "ctc_merge_repeated: bool = true, ignore_longer_outputs_than_inputs: bool = false, T: "
            "type = float32} # The indices must be in order.") {
  const Frames frames = ReadFrames(op);
  Value labels = AsInt64(op, op.input("labels_values", 1));
  Value rows = op.Gather(op.EnsureShape(op.input("labels_indices"), {labels.dim(0), 2}), 0, 1);
  CheckInOrder(op, op.input("labels_indices", 2));
  // Blanks, and classes beyond them, may pad the end of a row. They are dropped.
  Value is_kept = op.Lt(labels, frames.logits.dim(2) - 1);
  const Value follows_padding = op.And(is_kept, IsNew(op, op.Cast(is_kept, DType::kInt64)));
  Check(op, op.Or(op.Not(follows_padding), IsNew(op, rows)), "a label follows a blank");
  if (op.attr("preprocess_collapse_repeated").b()) {
    is_kept = op.And(is_kept, op.Or(IsNew(op, labels), IsNew(op, rows)));
  }
  const Value kept = Positions(op, is_kept);
  labels = op.Gather(labels, kept);
  rows = op.Gather(rows, kept);
  const Value counts = LengthsOfRowIds(op, rows, frames.lengths.dim(0));
  const Value fits = op.Le(counts, frames.lengths);
  if (!op.attr("ignore_longer_outputs_than_inputs").b()) {
    Check(op, fits, "a sequence has more labels than frames");
  }
  const Values results = op.Apply(host::kCtcLoss,
                                  {Scores(op, frames), op.Select(fits, frames.lengths, 0), labels,
                                   host::SplitsOfLengths(op, counts)},
                                  {{"merge_repeated", op.attr("ctc_merge_repeated")}});
  if (!op.ok()) return {};
  return {op.Cast(results[0], op.result_dtype()),
          op.Transpose(op.Cast(results[1], op.result_dtype()), {1, 0, 2})};
}

}  // namespace
}  // namespace inlet::tf

// A model runs a layer backwards by reversing its input, and often its output too. A layer with
// `reverse` needs neither.

#include <optional>

#include "ops/composite/sequences.h"
#include "ops/idioms/idioms.h"
#include "passes/optimize/optimize.h"
#include "passes/rewrite/match.h"

namespace inlet {
namespace {

// Of a whole axis, or of the start of it, up to a length for each index of axis 0.
struct Reversal {
  Value x;
  int64_t axis = 0;
  Value order;  // The indices with which the second kind gathers.
  Value lengths;
};

Value BeforeCastsAndChecks(Value value) {
  while (value.DefinedBy(core::kEnsureShape) != nullptr ||
         (value.DefinedBy(core::kCast) != nullptr && value.dtype() == DType::kInt64)) {
    value = value.node()->operand(0);
  }
  return value;
}

// The lengths in select(t < lengths, lengths - 1 - t, t), where t counts along the rows.
Value LengthsOf(Value order) {
  const auto select = order.DefinedBy<core::Select>();
  if (!select) return {};
  const Value t = select->on_false();
  const Node* less = select->condition().DefinedBy(core::kLt);
  const Node* mirrored = select->on_true().DefinedBy(core::kSub);
  if (less == nullptr || mirrored == nullptr || less->operand(0) != t ||
      mirrored->operand(1) != t) {
    return {};
  }
  const Node* last = mirrored->operand(0).DefinedBy(core::kSub);
  const auto column = less->operand(1).DefinedBy<core::ExpandDims>();
  const Tensor* known = t.constant();
  const bool counts =
      known != nullptr ? known->rank() == 1 && known->ToInts() == idioms::Sequence(0, known->size())
                       : t.DefinedBy(core::kIota) != nullptr;
  const bool matches = counts && column && column->axes() == Ints{1} && last != nullptr &&
                       last->operand(0) == column->result() && UniformValue(last->operand(1)) == 1;
  return matches && order.rank() == 2 ? BeforeCastsAndChecks(column->x()) : Value();
}

std::optional<Reversal> AsReversal(Value value) {
  if (const auto slice = value.DefinedBy<core::Slice>()) {
    if (slice->axes().size() == 1 && UniformValue(slice->steps()) == -1 &&
        SameDims(value, slice->x())) {
      return Reversal{slice->x(), slice->axes()[0]};
    }
  }
  const auto gather = value.DefinedBy<core::Gather>();
  if (!gather || gather->batch_dims() != 1 ||
      gather->x().dim(gather->axis()) != gather->indices().dim(1)) {
    return std::nullopt;
  }
  const Value lengths = LengthsOf(gather->indices());
  if (!lengths) return std::nullopt;
  return Reversal{gather->x(), gather->axis(), gather->indices(), lengths};
}

// `value` is the `permutation` of a reversal along its `axis`, whose batch is its `batch_axis`.
std::optional<Reversal> AsTransposedReversal(Value value, int64_t axis, int64_t batch_axis,
                                             Ints& permutation) {
  permutation = idioms::Sequence(0, value.rank());
  while (const auto transpose = value.DefinedBy<core::Transpose>()) {
    for (int64_t& source : permutation) source = transpose->permutation()[source];
    value = transpose->x();
  }
  const std::optional<Reversal> reversal = AsReversal(value);
  const bool fits = reversal && permutation[axis] == reversal->axis &&
                    (!reversal->order || permutation[batch_axis] == 0);
  return fits ? reversal : std::nullopt;
}

Value CancelReversals(Node& node, Rewriter& r) {
  const std::optional<Reversal> outer = AsReversal(node.result());
  if (!outer || outer->x.rank() < 0) return {};
  Ints permutation;
  const std::optional<Reversal> inner = AsTransposedReversal(outer->x, outer->axis, 0, permutation);
  return inner && inner->order == outer->order ? TransposeOnce(r, inner->x, permutation) : Value();
}

Value RunBackwards(Node& node, Rewriter& r) {
  if (node.operand_count() == 0 || node.operand(0).rank() != 3) return {};
  Ints permutation;
  const std::optional<Reversal> input = AsTransposedReversal(node.operand(0), 0, 1, permutation);
  std::optional<composite::Recurrence> layer = input ? composite::RecurrenceOf(node) : std::nullopt;
  if (!layer) return {};
  composite::Steps& steps = layer->steps;
  if (input->order) {
    if (BeforeCastsAndChecks(steps.mask) != input->lengths ||
        steps.masked_output != composite::MaskedOutput::kZeros) {
      return {};
    }
  } else if (steps.mask) {
    if (steps.mask.dtype() != DType::kBool) return {};
    steps.mask = r.Reverse(steps.mask, {0});
  }
  steps.reverse = !steps.reverse;
  layer->x = TransposeOnce(r, input->x, permutation);
  Values results = ApplyRecurrence(r, *layer);
  const auto swapped = [&](Value x) { return r.Transpose(x, {1, 0, 2}); };
  results[0] = input->order ? swapped(r.Gather(swapped(results[0]), input->order, 1, 1))
                            : r.Reverse(results[0], {0});
  r.Replace(node, results);
  return {};
}

constexpr Pattern kPatterns[] = {
    {&core::kComposite, RunBackwards},
    {&core::kSlice, CancelReversals},
    {&core::kGather, CancelReversals},
};

}  // namespace

absl::StatusOr<bool> FuseReversals(Rewriter& rewriter) { return rewriter.Run(kPatterns); }

}  // namespace inlet

#include "ops/composite/composite.h"
#include "ops/idioms/idioms.h"
#include "passes/optimize/optimize.h"
#include "passes/rewrite/match.h"

namespace inlet {
namespace {

// Whether `value` is what a convolution or pool of one dimension ends in, or was moved from there.
bool IsPendingSqueeze(Value value, Rewriter& r) {
  const Node* squeeze = value.DefinedBy(core::kSqueeze);
  return squeeze != nullptr && (r.IsAdapter(*squeeze) ||
                                IsAnyOf(*squeeze->operand(0).node(), {&core::kConv, &core::kPool}));
}

// `operand` for a node whose result, of `rank`, gets the further `axes`.
Value Expanded(Rewriter& r, Value operand, int rank, const Ints& axes) {
  if (operand.rank() == 0) return operand;
  const auto squeeze = operand.DefinedBy<core::Squeeze>();
  if (squeeze && operand.rank() == rank && squeeze->axes() == axes) return squeeze->x();
  return r.ExpandDims(r.ExpandDims(operand, idioms::Sequence(0, rank - operand.rank())), axes);
}

Value MovePastSqueeze(Node& node, Rewriter& r) {
  if (node.result_count() != 1 || node.result().rank() < 0) return {};
  const int rank = node.result().rank();
  for (const Value pending : node.operands()) {
    if (pending.rank() != rank || !IsPendingSqueeze(pending, r)) continue;
    const composite::CompositeDef* definition = composite::DefinitionOf(node);
    if (definition != nullptr ? !definition->is_elementwise : !node.op().Has(kElementwise)) break;
    const Ints& axes = core::Squeeze(*pending.node()).axes();
    Values operands;
    for (const Value operand : node.operands())
      operands.push_back(Expanded(r, operand, rank, axes));
    const Value moved =
        r.Squeeze(definition != nullptr
                      ? composite::Apply1(r, *definition, operands, composite::ParametersOf(node))
                      : r.Apply1(node.op(), operands, node.attrs()),
                  axes);
    if (const Node* squeeze = moved.DefinedBy(core::kSqueeze)) r.MarkAdapter(*squeeze);
    return moved;
  }
  return {};
}

Value CancelExpansion(Node& node, Rewriter& r) {
  const Value x = node.operand(0);
  const bool cancels =
      IsPendingSqueeze(x, r) && core::Squeeze(*x.node()).axes() == core::ExpandDims(node).axes();
  return cancels ? x.node()->operand(0) : Value();
}

constexpr Pattern kPatterns[] = {{&core::kExpandDims, CancelExpansion}, {nullptr, MovePastSqueeze}};

}  // namespace

absl::StatusOr<bool> DelaySqueezes(Rewriter& rewriter) { return rewriter.Run(kPatterns); }

}  // namespace inlet

#include "tools/onnx/rules.h"

#include <algorithm>

#include "ir/hint.h"
#include "ir/status.h"
#include "ops/host/ops.h"
#include "passes/decompose/decompose.h"
#include "passes/rewrite/match.h"
#include "tools/onnx/operators.h"
#include "tools/onnx/workarounds.h"

namespace inlet::onnx {
namespace {

// These four have rules for complex values, which have their parts along a further last axis.
bool NeedsRealParts(const Node& node) {
  return HasComplexNumbers(node) &&
         !IsAnyOf(node, {&core::kComplex, &core::kFft, &core::kReal, &core::kImag});
}

bool IsAvailable(const Rule& rule, const Node& node, Target target) {
  if (rule.counterpart.empty()) return true;
  const Value typed = node.Is(core::kQuantize) ? node.result() : node.operand(0);
  return Has(target, rule.counterpart, RealPart(typed.dtype()));
}

// The first that is available. Failing that, one that makes the writer say what the target lacks.
const Rule* FindRule(const Node& node, Target target) {
  if (NeedsRealParts(node)) return nullptr;
  const Rule* unavailable = nullptr;
  for (const auto family : {ElementwiseRules, MovementRules, IndexingRules, AxisRules, NetworkRules,
                            CompositeRules, QuantizationRules, RecurrentRules, TextRules}) {
    for (const Rule& rule : family()) {
      if (!rule.Covers(node)) continue;
      if (IsAvailable(rule, node, target)) return &rule;
      unavailable = &rule;
    }
  }
  return unavailable;
}

absl::Span<const Workaround> WorkaroundsFor(Target target) {
  return target.runtime == Runtime::kOnnxRuntime ? Workarounds() : absl::Span<const Workaround>();
}

}  // namespace

Op Op::With(size_t i, Ref operand) const {
  Op changed = *this;
  changed.operands[i] = operand;
  return changed;
}

Refs Op::RefuseUnknownShape() const {
  writer.Fail(Invalid("too little is known of its operands' shapes; state those of the inputs"));
  return Refs(node.result_count(), operands[0]);
}

bool Lacks(Target target, const Node& node, const Magnified& magnified) {
  // Decomposed, these two read the part before a `complex` node has joined it to the other.
  if (node.Is(core::kReal) || node.Is(core::kImag)) return true;
  for (const Workaround& workaround : WorkaroundsFor(target)) {
    if (workaround.emit == nullptr && workaround.Covers(node) &&
        (!workaround.only_if_magnified || magnified.Contains(node.result()))) {
      return true;
    }
  }
  const Rule* rule = FindRule(node, target);
  return rule == nullptr || !IsAvailable(*rule, node, target);
}

Refs ApplyRule(Op op) {
  const Rule* rule = FindRule(op.node, op.writer.target());
  if (rule == nullptr && host::IsAroundNetwork(op.node)) {
    op.writer.Fail(Diagnostic("ONNX cannot express this use of ", Quoted(op.node.op().FullName()),
                              "; export the network alone with ", Hint{Option::kPart, "numeric"})
                       .ToStatus(absl::StatusCode::kUnimplemented));
    return {};
  }
  if (rule == nullptr) {
    const auto call = op.node.As<core::Call>();
    const std::string name = Quoted(call ? call->callee() : op.node.op().FullName());
    op.writer.Fail(absl::UnimplementedError(
        HasComplexNumbers(op.node) && !call
            ? absl::StrCat("ONNX has no complex ", name, "; compute it on the parts")
            : absl::StrCat("ONNX has no operator ", name, "; cut the graph before or after it")));
    return {};
  }
  const absl::Span<const Workaround> workarounds = WorkaroundsFor(op.writer.target());
  while (op.next_workaround < workarounds.size()) {
    const Workaround& workaround = workarounds[op.next_workaround++];
    if (workaround.emit != nullptr && workaround.Covers(op.node)) return workaround.emit(op);
  }
  return rule->emit != nullptr ? rule->emit(op)
                               : op.writer.Apply(rule->counterpart, op.operands, {});
}

Ints MaybeEmpty(const Type& type, Ints axes) {
  std::erase_if(axes, [&](int64_t axis) { return ProvablyLess(0, type.dim(axis)); });
  return axes;
}

}  // namespace inlet::onnx

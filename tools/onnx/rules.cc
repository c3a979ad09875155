#include "tools/onnx/rules.h"

#include "ir/status.h"

namespace inlet::onnx {

Refs ExportReal(const Op& op) {
  for (const auto family :
       {ElementwiseRules, MovementRules, IndexingRules, AxisRules, NetworkRules, ImageRules}) {
    for (const Rule& rule : family()) {
      if (!op.node.Is(*rule.op)) continue;
      if (rule.formula != nullptr) return {rule.formula(op)};
      if (rule.formulas != nullptr) return rule.formulas(op);
      return {Apply(rule.counterpart, {op[0], op[1]})};
    }
  }
  const std::string name =
      op.node.Is(core::kCall) ? op.attr("callee").s() : op.node.op().FullName();
  op.emitter.Fail(absl::UnimplementedError(
      absl::StrCat("ONNX has no operator ", Quoted(name), "; cut the graph before or after it")));
  return {};
}

}  // namespace inlet::onnx

#include "tools/labels.h"

#include "ir/status.h"
#include "ops/core/ops.h"
#include "ops/tf/structure.h"

namespace inlet {

std::string_view Detail(const Node& node) {
  if (node.Is(core::kComposite)) return core::Composite(node).name();
  if (node.Is(core::kCall)) return core::Call(node).callee();
  if (node.Is(tf::kUnknown)) return node.attr("_op").s();
  return "";
}

std::string OperatorLabel(const Node& node) {
  const std::string_view detail = Detail(node);
  if (detail.empty()) return node.op().FullName();
  return absl::StrCat(node.op().FullName(), "(", Printable(detail), ")");
}

const Tensor* ConstantOf(const Node& node) {
  if (!node.Is(kConst) && node.op().name != "Const") return nullptr;
  const Attribute* value = node.attrs().Find("value");
  return value != nullptr && value->kind() == Attribute::Kind::kTensor ? &value->tensor() : nullptr;
}

}  // namespace inlet

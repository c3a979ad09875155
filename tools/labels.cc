#include "tools/labels.h"

#include "ir/status.h"
#include "ops/core/ops.h"
#include "ops/tf/structure.h"

namespace inlet {
namespace {

// Null unless one scale and one zero point serve the whole tensor.
std::optional<Scale> StatedScale(const Node& node) {
  const Tensor *scale = node.operand(1).constant(), *zero_point = node.operand(2).constant();
  if (scale == nullptr || zero_point == nullptr || scale->size() != 1 || zero_point->size() != 1 ||
      static_cast<double>(zero_point->IntAt(0)) != zero_point->DoubleAt(0)) {
    return std::nullopt;
  }
  return Scale{scale->DoubleAt(0), zero_point->IntAt(0)};
}

}  // namespace

std::optional<Scale> ScaleOf(Value value) {
  if (!IsInteger(value.dtype())) return std::nullopt;
  if (const Node* node = value.DefinedBy(core::kQuantize)) return StatedScale(*node);
  std::optional<Scale> shared;
  for (const Use* use = value.first_use(); use != nullptr; use = use->next) {
    if (!use->user->Is(core::kDequantize)) continue;
    const std::optional<Scale> own = StatedScale(*use->user);
    if (!own || (shared && shared != own)) return std::nullopt;
    shared = own;
  }
  return shared;
}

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

#include "passes/rewrite/match.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace inlet {

Node* FusibleProducer(Value value, const Region& region) {
  const bool fusible =
      value.has_one_use() && !value.is_argument() && &value.node()->parent() == &region;
  return fusible ? value.node() : nullptr;
}

bool IsAnyOf(const Node& node, std::initializer_list<const OpDef*> ops) {
  return std::ranges::find(ops, &node.op()) != ops.end();
}

bool IsView(const Node* node) {
  return node != nullptr &&
         (node->Is(core::kReshape) || node->Is(core::kSqueeze) || node->Is(core::kExpandDims));
}

bool IsPure(const Node& node) {
  if (node.op().Has(kEffect) || node.op().Has(kNondeterministic)) return false;
  for (const Region* region : node.regions()) {
    for (const Node& inner : *region) {
      if (!IsPure(inner)) return false;
    }
  }
  return true;
}

bool IsFoldable(const Node& node) {
  const auto is_constant = [](Value value) { return value.DefinedBy(kConst) != nullptr; };
  return node.operand_count() > 0 && !node.is_boundary() && node.regions().empty() &&
         !node.Is(core::kDequantize) && IsPure(node) &&
         std::ranges::all_of(node.operands(), is_constant);
}

bool IsDefinedInside(Value value, const Node& owner) {
  const Region& home = value.node()->parent();
  return std::ranges::any_of(owner.regions(),
                             [&](const Region* region) { return region->Contains(home); });
}

bool SameDims(Value a, Value b) {
  return a.type().has_rank() && b.type().has_rank() && a.dims() == b.dims();
}

Value BeforeView(Value value) { return IsView(value.node()) ? value.node()->operand(0) : value; }

std::optional<double> UniformValue(Value value) {
  value = BeforeView(value);
  if (const Node* broadcast = value.DefinedBy(core::kBroadcast)) value = broadcast->operand(0);
  const Tensor* tensor = value.constant();
  if (tensor == nullptr || tensor->size() == 0) return std::nullopt;
  if (!IsNumeric(tensor->dtype()) || IsComplex(tensor->dtype())) return std::nullopt;
  const int64_t stored = tensor->is_splat() ? 1 : tensor->size();
  if (stored > Type::kMaxContent) return std::nullopt;
  const double first = tensor->DoubleAt(0);
  for (int64_t i = 1; i < stored; ++i) {
    const double other = tensor->DoubleAt(i);
    if (other != first || std::signbit(other) != std::signbit(first)) return std::nullopt;
  }
  return first;
}

const Dims* FullContent(Value value) {
  const Dims* content = value.type().content();
  return content != nullptr && std::ranges::none_of(*content, &Dim::is_unknown) ? content : nullptr;
}

Value Rebuild(core::Builder& builder, const Node& node, Value first, const Attributes& changes) {
  Values operands(node.operands().begin(), node.operands().end());
  operands[0] = first;
  Attributes attributes = node.attrs();
  for (const NamedAttribute& change : changes.entries()) attributes.Set(change.name, change.value);
  return builder.Apply1(node.op(), operands, std::move(attributes));
}

Ints InversePermutation(const Ints& permutation) {
  Ints inverse(permutation.size());
  for (int64_t i = 0; i < std::ssize(permutation); ++i) inverse[permutation[i]] = i;
  return inverse;
}

Value TransposeOnce(core::Builder& builder, Value x, Ints permutation) {
  if (const auto inner = x.DefinedBy<core::Transpose>()) {
    for (int64_t& axis : permutation) axis = inner->permutation()[axis];
    x = inner->x();
  }
  return std::ranges::is_sorted(permutation) ? x : builder.Transpose(x, permutation);
}

}  // namespace inlet

#include "ir/view.h"

#include <algorithm>

#include "absl/log/check.h"

namespace inlet {

View::View(const Node& node, bool matches) : attributes_(&node.attrs()), node_(&node) {
  CHECK(matches) << node.Describe() << " is read through the view of another operator";
}

const Node& View::node() const {
  CHECK(node_ != nullptr) << "a view of attributes alone has no node";
  return *node_;
}

Value View::OperandAt(int position) const {
  return position < node().operand_count() ? node_->operand(position) : Value();
}

const Attribute& View::Lookup(std::string_view name, bool optional, Attribute::Kind kind) const {
  return optional && !attributes_->Has(name) ? Attribute::Empty(kind) : (*attributes_)[name];
}

size_t View::ReadChoice(std::string_view name, bool optional,
                        absl::Span<const std::string_view> spellings) const {
  if (optional && !attributes_->Has(name)) return 0;
  const std::string& spelling = (*attributes_)[name].s();
  const auto* found = std::ranges::find(spellings, spelling);
  if (found != spellings.end()) return found - spellings.begin();
  ReportMisread("attribute '" + std::string(name) + "' is none of its operator's choices");
  return 0;
}

}  // namespace inlet

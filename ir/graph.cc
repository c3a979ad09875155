#include "ir/graph.h"

#include <algorithm>

#include "ir/kernel_context.h"
#include "ir/module.h"
#include "ir/status.h"
#include "ir/type_context.h"

namespace inlet {
namespace {

void Attach(Use& use, Use*& first) {
  use.next = first;
  use.link = &first;
  if (first != nullptr) first->link = &use.next;
  first = &use;
}

void Detach(Use& use) {
  *use.link = use.next;
  if (use.next != nullptr) use.next->link = use.link;
}

}  // namespace

constinit const OpDef kConst = {
    .dialect = "core",
    .name = "const",
    .results = "result",
    .attributes = "value: tensor",
    .doc = "The tensor `value`.",
    .infer = [](TypeContext& c) { return c.Result(Type::Of(c.attr("value").tensor())); },
    .evaluate =
        [](KernelContext& k) {
          k.SetResult(0, k.attr("value").tensor());
          return absl::OkStatus();
        },
};

int Use::index() const { return static_cast<int>(this - user->uses()); }

const Type& Value::UnknownType() {
  static const Type* const unknown = new Type();
  return *unknown;
}

void Value::set_type(const Type& type) const {
  rep_->type = node()->module().context().Intern(type);
}

const Tensor* Value::constant() const {
  const Node* node = DefinedBy(kConst);
  return node != nullptr ? &node->attrs()["value"].tensor() : nullptr;
}

void Value::ReplaceAllUsesWith(Value other) const {
  if (other == *this) return;
  while (Use* use = rep_->first_use) use->user->set_operand(use->index(), other);
  rep_->replacement = other.rep_;
  other.rep_->replacement = nullptr;
}

Value Value::Current() const {
  if (rep_ == nullptr) return {};
  Rep* last = rep_;
  while (last->replacement != nullptr) last = last->replacement;
  // Points the whole trail at its end, so that the next call takes one step.
  for (Rep* rep = rep_; rep != last;) {
    Rep* const next = rep->replacement;
    rep->replacement = last;
    rep = next;
  }
  return last->node->is_erased() ? Value() : Value(last);
}

absl::Span<const Value> Node::inputs(std::string_view name) const {
  if (op_->find_operand != nullptr) {
    const OperandRange range = op_->find_operand(*this, name);
    return operands().subspan(range.begin, range.size);
  }
  const std::vector<std::string_view> names = DeclaredNames(op_->operands);
  const size_t index = std::ranges::find(names, name) - names.begin();
  if (index == names.size() || index >= operand_count_) return {};
  return operands().subspan(index, index + 1 == names.size() ? operand_count_ : 1);
}

Value Node::input(std::string_view name) const {
  const absl::Span<const Value> found = inputs(name);
  return found.empty() ? Value() : found.front();
}

Values Node::results() const {
  Values values;
  for (int i = 0; i < result_count(); ++i) values.push_back(result(i));
  return values;
}

std::string Node::Describe() const {
  if (origin_.empty()) return absl::StrCat("a node (", op_->FullName(), ")");
  return absl::StrCat("node ", Quoted(origin_.Name()), " (", op_->FullName(), ")");
}

void Node::set_operand(int i, Value value) {
  Detach(uses()[i]);
  operands_[i] = value;
  Attach(uses()[i], value.rep_->first_use);
}

void Node::SetDependencies(Module& module, absl::Span<const Value> operands,
                           absl::Span<const Value> controls) {
  const size_t count = operands.size() + controls.size();
  auto* values =
      reinterpret_cast<Value*>(module.arena_.Allocate<char>(count * (sizeof(Value) + sizeof(Use))));
  std::ranges::uninitialized_copy(operands, absl::MakeSpan(values, operands.size()));
  std::ranges::uninitialized_copy(controls,
                                  absl::MakeSpan(values + operands.size(), controls.size()));
  DropDependencies();
  operands_ = values;
  operand_count_ = operands.size();
  control_count_ = controls.size();
  for (size_t i = 0; i < count; ++i) {
    Attach(*new (uses() + i) Use{this, nullptr, nullptr}, values[i].rep_->first_use);
  }
}

void Node::DropDependencies() {
  for (size_t i = 0; i < operand_count_ + control_count_; ++i) Detach(uses()[i]);
  operand_count_ = control_count_ = 0;
}

void Node::Link(Region& region, Node* position) {
  parent_ = &region;
  next_ = position;
  Node*& link_back = position != nullptr ? position->previous_ : region.last_;
  previous_ = link_back;
  link_back = this;
  (previous_ != nullptr ? previous_->next_ : region.first_) = this;
}

void Node::Unlink() {
  (previous_ != nullptr ? previous_->next_ : parent_->first_) = next_;
  (next_ != nullptr ? next_->previous_ : parent_->last_) = previous_;
}

void Node::MoveTo(Region& region, Node* position) {
  Unlink();
  Link(region, position);
}

void Node::Erase() {
  for (Region* region : regions()) {
    if (region->owner_ != this) continue;
    region->Clear();
    region->boundary_->erased_ = true;
  }
  DropDependencies();
  Unlink();
  attributes_ = {};
  erased_ = true;
}

Value Region::AddArgument(const Type& type, std::string_view name) {
  return arguments_.emplace_back(module_->InitValue(module_->arena_.Allocate<Value::Rep>(),
                                                    boundary_, arguments_.size(), type, name));
}

void Region::EraseArguments(absl::FunctionRef<bool(int)> erase) {
  std::erase_if(arguments_, [&](Value argument) { return erase(argument.index()); });
  for (size_t i = 0; i < arguments_.size(); ++i) arguments_[i].rep_->index = i;
}

void Region::SetResults(absl::Span<const Value> results) {
  boundary_->SetDependencies(*module_, results, {});
}

void Region::Walk(absl::FunctionRef<void(Node&)> visit) const {
  for (Node& node : *this) {
    visit(node);
    if (node.is_erased()) continue;
    for (const Region* region : node.regions()) region->Walk(visit);
  }
}

bool Region::Contains(const Region& other) const {
  const Region* region = &other;
  while (region != this && region->owner_ != nullptr) region = &region->owner_->parent();
  return region == this;
}

void Region::Clear() {
  boundary_->DropDependencies();
  while (last_ != nullptr) last_->Erase();
}

}  // namespace inlet

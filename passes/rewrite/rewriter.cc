#include "passes/rewrite/rewriter.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "ir/status.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/order.h"

namespace inlet {
namespace {

// A sweep carries a change forward through the whole graph, so few are ever needed.
constexpr int kMaxSweeps = 16;

// Branches and loops are left to RemoveDeadValues, which knows their effects.
bool IsTriviallyDead(const Node& node) {
  for (int i = 0; i < node.result_count(); ++i) {
    if (!node.result(i).is_unused()) return false;
  }
  if (node.is_erased() || node.is_boundary()) return false;
  return node.Is(core::kComposite) ? IsPure(node)
                                   : !node.op().Has(kEffect) && node.regions().empty();
}

bool IsControlFlow(const Node& node) { return node.Is(core::kIf) || node.Is(core::kWhile); }

void ListNodes(const Region& region, std::vector<Node*>& nodes) {
  for (Node& node : region) {
    if (!node.Is(core::kComposite)) {
      for (const Region* inner : node.regions()) ListNodes(*inner, nodes);
    }
    nodes.push_back(&node);
  }
}

}  // namespace

Rewriter::Record& Rewriter::record(const Node& node) {
  if (node.id() >= records_.size()) records_.resize(module().node_id_limit());
  return records_[node.id()];
}

void Rewriter::Enqueue(const Node& node, State reason) {
  const Node* target = node.is_boundary() ? node.parent().owner() : &node;
  if (target == nullptr) return;
  State& state = record(*target).state;
  if (state != State::kStaleTypes) state = reason;
}

absl::StatusOr<bool> Rewriter::Run(absl::Span<const Pattern> patterns) {
  absl::flat_hash_map<const OpDef*, std::vector<const Pattern*>> by_operator;
  const auto rewrite = [&](Node& node) -> Value {
    const auto [entry, is_first] = by_operator.try_emplace(&node.op());
    if (is_first) {
      for (const Pattern& pattern : patterns) {
        if (pattern.op == nullptr || pattern.op == &node.op()) entry->second.push_back(&pattern);
      }
    }
    for (const Pattern* pattern : entry->second) {
      const Value value = pattern->rewrite.Call(node, *this);
      if (node.is_erased() || (value && Replace(node, {value}))) break;
      HandleError();
    }
    return {};
  };
  for (Record& record : records_) {
    if (record.state == State::kDone) record.state = State::kPending;  // For other patterns.
  }
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    INLET_ASSIGN_OR_RETURN(const bool changed, Sweep(rewrite));
    if (!changed) return sweep > 0;
  }
  return absl::AbortedError(absl::StrCat("the patterns did not settle in ", kMaxSweeps, " sweeps"));
}

absl::StatusOr<bool> Rewriter::Sweep(absl::FunctionRef<Value(Node&)> rewrite) {
  changed_ = false;
  std::vector<Node*> nodes;
  ListNodes(module().main(), nodes);
  for (Node* node : nodes) {
    if (node->is_erased() || record(*node).state == State::kDone) continue;
    Visit(*node, rewrite);
    if (!failure_.ok()) return failure_;
  }
  return changed_;
}

void Rewriter::Visit(Node& node, absl::FunctionRef<Value(Node&)> rewrite) {
  if (IsTriviallyDead(node)) {
    Erase(node);
    return;
  }
  const bool has_stale_types = record(node).state == State::kStaleTypes;
  record(node).state = State::kDone;
  MoveBefore(node);
  current_ = &node;
  first_new_id_ = module().node_id_limit();
  const bool is_done = AvoidMisfits(node) || (has_stale_types && !RefineTypes(node));
  if (const Value value = is_done ? Value() : rewrite(node)) Replace(node, {value});
  HandleError();
  while (!node.is_erased() && IsNew(node.previous()) &&
         std::ranges::all_of(node.previous()->results(), &Value::is_unused)) {
    node.previous()->Erase();
  }
}

void Rewriter::HandleError() {
  if (ok()) return;
  const absl::Status status = TakeStatus();
  if (absl::IsResourceExhausted(status) || absl::IsInternal(status)) {
    failure_.Update(WithContext(status, current_->Describe()));
  } else {
    Decline(status.message());
  }
}

Value Rewriter::Decline(std::string_view reason) {
  if (options_.log && current_ != nullptr) {
    options_.log(absl::StrCat("# declined to rewrite ", current_->Describe(), ": ", reason, "\n"));
  }
  return {};
}

bool Rewriter::RefineTypes(Node& node) {
  const TypeRule& rule = options_.types != nullptr ? *options_.types : DefinitionRule();
  const absl::StatusOr<bool> refined = RefineResults(node, rule);
  if (absl::IsInvalidArgument(refined.status()) && !IsControlFlow(node)) {
    NoteMisfit(node, absl::StrCat(node.Describe(), ": ", refined.status().message()));
    return false;
  }
  if (!refined.value_or(false)) return true;
  changed_ = true;
  for (const Value result : node.results()) {
    for (const Use* use = result.first_use(); use != nullptr; use = use->next) {
      Enqueue(*use->user, State::kStaleTypes);
    }
  }
  return true;
}

// In the main region the node keeps its types, and the verifier explains what is wrong with it.
void Rewriter::NoteMisfit(const Node& node, const std::string& message) {
  const Node* owner = node.parent().owner();
  if (owner == nullptr) return;
  misfits_.try_emplace(&node.parent(), message);
  Enqueue(*owner);
}

// More precise types can show that a node does not fit its operands. In a branch or a loop's body
// that is no error until it runs, so the region gives way to an assert that it would not have run.
bool Rewriter::AvoidMisfits(Node& owner) {
  if (misfits_.empty() || !IsControlFlow(owner)) return false;
  const bool first_fails = misfits_.contains(&owner.region(0));
  const bool second_fails = misfits_.contains(&owner.region(1));
  if (!first_fails && !second_fails) return false;
  const std::string message = misfits_.at(&owner.region(first_fails ? 0 : 1));
  const Value condition = owner.Is(core::kIf) ? owner.operand(0) : owner.region(0).result(0);
  const bool fails_if_true = owner.Is(core::kIf) ? first_fails : true;
  const bool fails_if_false = owner.Is(core::kIf) ? second_fails : first_fails;
  const std::optional<double> known = UniformValue(condition);
  if ((fails_if_true || known == 0) && (fails_if_false || known == 1)) {
    NoteMisfit(owner, message);
  } else if (owner.Is(core::kIf)) {
    Assert(first_fails ? Not(condition) : condition, message);
    Inline(owner.region(first_fails ? 1 : 0));
  } else {
    MoveNodesBeforeOwner(owner.region(0));
    Assert(Not(owner.region(0).result(0)), message);
    for (const Value result : owner.results()) ReplaceUses(result, owner.operand(result.index()));
    Erase(owner);
  }
  return true;
}

void Rewriter::SetOperand(Node& user, int index, Value value) {
  const bool same_type = &user.operand(index).type() == &value.type();  // Types are interned.
  Enqueue(user, same_type ? State::kPending : State::kStaleTypes);
  user.set_operand(index, value);
  changed_ = true;
}

void Rewriter::ReplaceUses(Value old_value, Value new_value) {
  if (old_value == new_value) return;
  while (const Use* use = old_value.first_use()) SetOperand(*use->user, use->index(), new_value);
  old_value.ReplaceAllUsesWith(new_value);  // Leaves the trail that Value::Current follows.
}

void Rewriter::Move(Node& node, Region& region, Node* position) {
  node.MoveTo(region, position);
  Enqueue(node);
  changed_ = true;
}

std::vector<Rewriter::Erased> Rewriter::Erase(Node& root) {
  std::vector<Erased> erased;
  for (absl::InlinedVector<Node*, 8> dead = {&root}; !dead.empty();) {
    Node& node = *dead.back();
    dead.pop_back();
    if (node.is_erased()) continue;
    const bool computes_data = !node.Is(kConst) && !IsAdapter(node) && node.result_count() > 0 &&
                               node.result().type().content() == nullptr;
    if (&node == &root || computes_data) erased.push_back({&node.op(), node.origin()});
    const Values operands(node.operands().begin(), node.operands().end());
    node.Erase();
    for (const Value operand : operands) {
      if (IsTriviallyDead(*operand.node())) dead.push_back(operand.node());
      if (operand.has_one_use()) Enqueue(*operand.first_use()->user);
    }
  }
  changed_ = true;
  return erased;
}

bool Rewriter::Replace(Node& node, absl::Span<const Value> values) {
  if (!ok()) return false;
  if (std::ssize(values) != node.result_count()) {
    Decline(
        absl::StrCat(values.size(), " values cannot replace ", node.result_count(), " results"));
    return false;
  }
  for (int i = 0; i < node.result_count(); ++i) {
    if (values[i] && AtLeastAsPrecise(values[i].type(), node.result(i).type())) continue;
    if (options_.log) {
      Decline(absl::StrCat(values[i].type(), " cannot replace ", node.result(i).type()));
    }
    return false;
  }
  OrderNewNodes(node, first_new_id_, values);
  for (int i = 0; i < node.result_count(); ++i) {
    // Later types speak of the old symbols, so a new node takes them over.
    const Type& stated = node.result(i).type();
    if (IsNew(values[i].node()) && values[i].constant() == nullptr &&
        AtLeastAsPrecise(stated, values[i].type())) {
      values[i].set_type(stated);
    }
    ReplaceUses(node.result(i), values[i]);
  }
  absl::InlinedVector<Node*, 8> built;
  for (Node* other = node.previous(); IsNew(other); other = other->previous()) {
    if (!other->Is(kConst)) built.push_back(other);
  }
  const std::vector<Erased> erased = Erase(node);
  if (built.empty()) return true;

  Context& context = module().context();
  Origin all;
  for (const Erased& part : erased) all = context.MergeOrigins(all, part.origin);
  for (Node* other : built) {
    // A convolution that took in its bias is still called by the convolution's name.
    const auto namesake = std::ranges::find(erased, &other->op(), &Erased::op);
    other->set_origin(namesake == erased.end() ? all : context.MergeOrigins(namesake->origin, all));
  }
  return true;
}

void Rewriter::MoveNodesBeforeOwner(Region& region) {
  Node& owner = *region.owner();
  for (const Value argument : region.arguments()) {
    ReplaceUses(argument, owner.operand(argument.index()));
  }
  while (Node* node = region.first()) Move(*node, owner.parent(), &owner);
}

void Rewriter::Inline(Region& region) {
  Node& owner = *region.owner();
  MoveNodesBeforeOwner(region);
  for (const Value result : owner.results()) ReplaceUses(result, region.result(result.index()));
  Erase(owner);
}

bool ApplyPatterns(Module& module, absl::Span<const Pattern> patterns) {
  return Rewriter(module).Run(patterns).value_or(true);
}

}  // namespace inlet

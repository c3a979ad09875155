#include "passes/rewrite/rewriter.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "passes/rewrite/refine.h"

namespace inlet {
namespace {

// A sweep carries a change forward through the whole graph, so few are ever needed.
constexpr int kMaxSweeps = 16;

// Nodes with regions are left to RemoveDeadValues, which knows their effects.
bool IsTriviallyDead(const Node& node) {
  for (int i = 0; i < node.result_count(); ++i) {
    if (!node.result(i).is_unused()) return false;
  }
  return !node.is_erased() && !node.is_boundary() && !node.op().Has(kEffect) &&
         node.regions().empty();
}

void ListNodes(const Region& region, std::vector<Node*>& nodes) {
  for (Node& node : region) {
    if (!node.Is(core::kComposite)) {
      for (const Region* inner : node.regions()) ListNodes(*inner, nodes);
    }
    nodes.push_back(&node);
  }
}

}  // namespace

Rewriter::State& Rewriter::state(const Node& node) {
  if (node.id() >= states_.size()) states_.resize(module().node_id_limit(), State::kPending);
  return states_[node.id()];
}

void Rewriter::Enqueue(const Node& node, State reason) {
  const Node* target = node.is_boundary() ? node.parent().owner() : &node;
  if (target != nullptr && state(*target) != State::kStaleTypes) state(*target) = reason;
}

bool Rewriter::Sweep(Rewrite rewrite) {
  changed_ = false;
  std::vector<Node*> nodes;
  ListNodes(module().main(), nodes);
  for (Node* node : nodes) {
    if (!node->is_erased() && state(*node) != State::kDone) Visit(*node, rewrite);
  }
  return changed_;
}

void Rewriter::Visit(Node& node, Rewrite rewrite) {
  if (IsTriviallyDead(node)) {
    Erase(node);
    return;
  }
  if (std::exchange(state(node), State::kDone) == State::kStaleTypes) RefineTypes(node);
  MoveBefore(node);
  first_new_id_ = module().node_id_limit();
  if (const Value value = rewrite(node)) Replace(node, {value});
  if (!ok()) TakeStatus().IgnoreError();
  while (!node.is_erased() && IsNew(node.previous()) &&
         std::ranges::all_of(node.previous()->results(), &Value::is_unused)) {
    node.previous()->Erase();
  }
}

// A node that no longer fits its operands keeps its types, and the verifier explains why.
void Rewriter::RefineTypes(Node& node) {
  const absl::StatusOr<Types> inferred = InferResults(node);
  if (!inferred.ok() || !RefineResults(node, *inferred).value_or(false)) return;
  changed_ = true;
  for (const Value result : node.results()) {
    for (const Use* use = result.first_use(); use != nullptr; use = use->next) {
      Enqueue(*use->user, State::kStaleTypes);
    }
  }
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
    const bool computes_data =
        !node.Is(kConst) && node.result_count() > 0 && node.result().type().content() == nullptr;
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
  if (!ok() || std::ssize(values) != node.result_count()) return false;
  for (int i = 0; i < node.result_count(); ++i) {
    if (!AtLeastAsPrecise(values[i].type(), node.result(i).type())) return false;
  }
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

void Rewriter::Inline(Region& region) {
  Node& owner = *region.owner();
  for (const Value argument : region.arguments()) {
    ReplaceUses(argument, owner.operand(argument.index()));
  }
  while (Node* node = region.first()) Move(*node, owner.parent(), &owner);
  for (const Value result : owner.results()) ReplaceUses(result, region.result(result.index()));
  Erase(owner);
}

bool ApplyPatterns(Module& module, absl::Span<const Pattern> patterns) {
  absl::flat_hash_map<const OpDef*, std::vector<Pattern>> by_operator;
  Rewriter rewriter(module);
  const auto rewrite = [&](Node& node) -> Value {
    const auto [entry, is_first] = by_operator.try_emplace(&node.op());
    if (is_first) {
      for (const Pattern& pattern : patterns) {
        if (pattern.op == nullptr || pattern.op == &node.op()) entry->second.push_back(pattern);
      }
    }
    for (const Pattern& pattern : entry->second) {
      const Value value = pattern.rewrite(node, rewriter);
      if (node.is_erased() || (value && rewriter.Replace(node, {value}))) break;
      if (!rewriter.ok()) rewriter.TakeStatus().IgnoreError();
    }
    return {};
  };
  int sweeps = 0;
  while (sweeps < kMaxSweeps && rewriter.Sweep(rewrite)) ++sweeps;
  return sweeps > 0;
}

}  // namespace inlet

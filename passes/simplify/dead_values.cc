#include <algorithm>
#include <vector>

#include "ir/type_context.h"
#include "ops/core/ops.h"
#include "passes/simplify/simplify.h"

namespace inlet {
namespace {

// Everything is dead until shown to be needed, so values that only feed each other around a loop
// go.
class LiveSet {
 public:
  explicit LiveSet(const Module& module)
      : nodes_(module.node_id_limit()), values_(module.value_id_limit()) {
    for (const Value result : module.main().results()) Need(result);
    module.main().Walk([&](const Node& node) {
      if (node.op().Has(kEffect)) Need(node);
    });
    while (!pending_.empty()) {
      const Value value = pending_.back();
      pending_.pop_back();
      Follow(value);
    }
  }

  bool operator()(const Node& node) const { return nodes_[node.id()]; }
  bool operator()(Value value) const { return values_[value.id()]; }

 private:
  void Need(Value value) {
    if (values_[value.id()]) return;
    values_[value.id()] = true;
    pending_.push_back(value);
  }

  void Need(const Node& node) {
    if (nodes_[node.id()]) return;
    nodes_[node.id()] = true;
    if (const Node* owner = node.parent().owner()) Need(*owner);
    if (node.Is(core::kWhile)) return Need(node.region(0).result(0));
    for (const Value operand : node.operands()) Need(operand);
    if (node.Is(core::kIf)) return;
    for (const Region* region : node.regions()) {
      for (const Value result : region->results()) Need(result);
    }
  }

  void Follow(Value value) {
    const Node* node = value.is_argument() ? value.node()->parent().owner() : value.node();
    if (node == nullptr) return;
    Need(*node);
    const int i = value.index();
    if (node->Is(core::kIf)) {
      for (const Region* branch : node->regions()) Need(branch->result(i));
    } else if (node->Is(core::kWhile)) {
      Need(node->result(i));
      Need(node->operand(i));
      Need(node->region(1).result(i));
    }
  }

  std::vector<bool> nodes_;
  std::vector<bool> values_;
  std::vector<Value> pending_;
};

bool Prune(Region& region, const LiveSet& live);

bool PruneRegions(const Node& node, const LiveSet& live) {
  bool changed = false;
  for (Region* region : node.regions()) changed |= Prune(*region, live);
  return changed;
}

// Replaces an `if` or a `while` by one that has only its live results.
void DropDeadResults(Node& node, const LiveSet& live) {
  const auto is_dead = [&](int i) { return !live(node.result(i)); };
  const auto keep_live = [&](absl::Span<const Value> values) {
    Values kept;
    for (int i = 0; i < node.result_count(); ++i) {
      if (!is_dead(i)) kept.push_back(values[i]);
    }
    return kept;
  };
  const bool is_loop = node.Is(core::kWhile);
  for (Region* region : node.regions().subspan(is_loop ? 1 : 0)) {
    region->SetResults(keep_live(region->results()));
  }
  PruneRegions(node, live);
  for (Region* region : node.regions()) region->EraseArguments(is_dead);

  const Values results = keep_live(node.results());
  Types types;
  for (const Value result : results) types.push_back(result.type());
  const Values operands = is_loop ? keep_live(node.operands()) : Values{node.operand(0)};
  Node* narrow = node.module().AddNode(node.parent(), &node, node.op(), operands, node.attrs(),
                                       types, node.regions());
  narrow->set_origin(node.origin());
  for (int i = 0; i < narrow->result_count(); ++i) results[i].ReplaceAllUsesWith(narrow->result(i));
  node.Erase();
}

// Backwards, so that users go before what they use.
bool Prune(Region& region, const LiveSet& live) {
  bool changed = false;
  for (Node* previous = region.last(); previous != nullptr;) {
    Node& node = *previous;
    previous = node.previous();
    if (!live(node)) {
      node.Erase();
      changed = true;
    } else if ((node.Is(core::kIf) || node.Is(core::kWhile)) &&
               !std::ranges::all_of(node.results(), [&](Value result) { return live(result); })) {
      DropDeadResults(node, live);
      changed = true;
    } else {
      changed |= PruneRegions(node, live);
    }
  }
  return changed;
}

// A variable without a stored value stays listed, like an unused input: callers feed it by name.
bool DropUnreadVariables(Module& module) {
  std::vector<bool> unread(module.main().arguments().size());
  for (Variable& variable : module.variables()) {
    if (!variable.argument || !variable.argument.is_unused()) continue;
    unread[variable.argument.index()] = true;
    variable.argument = {};
  }
  if (std::find(unread.begin(), unread.end(), true) == unread.end()) return false;
  module.main().EraseArguments([&](int i) -> bool { return unread[i]; });
  std::erase_if(module.variables(), [](const Variable& variable) {
    return !variable.argument && variable.result < 0 && variable.stored;
  });
  return true;
}

}  // namespace

absl::StatusOr<bool> RemoveDeadValues(Rewriter& rewriter) {
  Module& module = rewriter.module();
  const bool pruned = Prune(module.main(), LiveSet(module));
  return DropUnreadVariables(module) || pruned;
}

}  // namespace inlet

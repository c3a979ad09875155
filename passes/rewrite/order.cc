// A depth-first search numbers each node after its operands, from left to right. It starts from
// the nodes with effects, which thus keep their order and come as early as they can, then from the
// results, and last from what is unused. Each formula is sorted by these numbers:
//
//   built:  %0 = log(%y); %1 = exp(%x); %2 = add(%1, %0); assert(%c)
//   sorted: assert(%c); %1 = exp(%x); %0 = log(%y); %2 = add(%1, %0)

#include "passes/rewrite/order.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "passes/rewrite/match.h"

namespace inlet {
namespace {

// Neighbours in a region, from `first` to before `end`.
struct Stretch {
  Node* first;
  Node* end = nullptr;
};

class Sorter {
 public:
  // Nodes with ids below `first_id` must all come before the stretch.
  Sorter(Stretch stretch, uint32_t first_id, absl::Span<const Value> results)
      : first_id_(first_id), ranks_(stretch.first->module().node_id_limit() - first_id) {
    PushRoots(stretch, results);
    std::ranges::reverse(pending_);
    while (!pending_.empty()) Step();
  }

  // Also sorts the regions inside.
  void Sort(Stretch stretch, bool by_origin) {
    std::vector<Node*> formula;
    for (Node* next = stretch.first; next != stretch.end;) {
      Node& node = *std::exchange(next, next->next());
      for (const Region* region : node.regions()) Sort({region->first()}, by_origin);
      formula.push_back(&node);
      if (next != stretch.end && (!by_origin || next->origin().rep() == node.origin().rep())) {
        continue;
      }
      const auto rank = [&](const Node* member) { return RankOf(*member); };
      if (!std::ranges::is_sorted(formula, {}, rank)) {
        std::ranges::sort(formula, {}, rank);
        for (Node* member : formula) member->MoveTo(node.parent(), next);
      }
      formula.clear();
    }
  }

 private:
  static constexpr uint32_t kUnseen = 0;
  static constexpr uint32_t kOpen = 1;

  uint32_t& RankOf(const Node& node) { return ranks_[node.id() - first_id_]; }

  void Push(const Node& node) {
    if (node.id() >= first_id_ && !node.is_boundary() && RankOf(node) == kUnseen) {
      pending_.push_back(&node);
    }
  }

  void PushRoots(Stretch stretch, absl::Span<const Value> results) {
    for (const Node* node = stretch.first; node != stretch.end; node = node->next()) {
      if (!IsPure(*node)) Push(*node);
    }
    for (const Value result : results) Push(*result.node());
    for (const Node* node = stretch.first; node != stretch.end; node = node->next()) Push(*node);
  }

  // A node stays on the stack while all that it needs is numbered.
  void Step() {
    const Node& node = *pending_.back();
    uint32_t& rank = RankOf(node);
    if (rank != kUnseen) {
      if (rank == kOpen) rank = ++last_rank_;
      pending_.pop_back();
      return;
    }
    rank = kOpen;
    const auto size = std::ssize(pending_);
    for (const Value operand : node.dependencies()) Push(*operand.node());
    for (const Region* region : node.regions()) PushRoots({region->first()}, region->results());
    std::reverse(pending_.begin() + size, pending_.end());
  }

  uint32_t first_id_;
  uint32_t last_rank_ = kOpen;
  std::vector<uint32_t> ranks_;  // By id, from `first_id_`.
  std::vector<const Node*> pending_;
};

// A formula of one node has only one order.
bool HasLongerFormula(const Region& region) {
  for (const Node& node : region) {
    if (!node.regions().empty()) return true;
    if (node.next() != nullptr && node.next()->origin().rep() == node.origin().rep()) return true;
  }
  return false;
}

}  // namespace

void OrderLoweredNodes(Module& module) {
  if (!HasLongerFormula(module.main())) return;
  const Stretch all = {module.main().first()};
  Sorter(all, 0, module.main().results()).Sort(all, /*by_origin=*/true);
}

void OrderNewNodes(Node& replaced, uint32_t first_id, absl::Span<const Value> results) {
  Stretch built = {&replaced, &replaced};
  bool holds_old_nodes = false;
  while (built.first->previous() != nullptr && built.first->previous()->id() >= first_id) {
    built.first = built.first->previous();
    for (const Region* region : built.first->regions()) {
      region->Walk([&](const Node& inner) { holds_old_nodes |= inner.id() < first_id; });
    }
  }
  // A rewrite that moves nodes into a new region has chosen their places.
  if (built.first == built.end || holds_old_nodes) return;
  Sorter(built, first_id, results).Sort(built, /*by_origin=*/false);
}

}  // namespace inlet

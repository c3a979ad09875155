#include "passes/lower/access_order.h"

#include <algorithm>
#include <queue>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace inlet {
namespace {

using Access = tf::Store::Access;

// The node of `region` that is or holds `node`; null if there is none.
const Node* Within(const Region& region, const Node* node) {
  while (node != nullptr && &node->parent() != &region) node = node->parent().owner();
  return node;
}

// Searches upwards from one node, as far as each question needs. A node with regions counts as one
// step: it starts after all that its regions use, and ends before all that uses it.
class Ancestors {
 public:
  explicit Ancestors(const Node& node) : seen_({&node}) { pending_.push(&node); }

  // `node` is in the same region. Ids follow the order of a region, which bounds the search.
  bool Include(const Node& node) {
    while (!seen_.contains(&node) && !pending_.empty() && pending_.top()->id() > node.id()) {
      const Node& next = *pending_.top();
      pending_.pop();
      AddDependencies(next);
      for (const Region* region : next.regions()) AddRegion(*region);
    }
    return seen_.contains(&node);
  }

 private:
  struct Earlier {
    bool operator()(const Node* a, const Node* b) const { return a->id() < b->id(); }
  };

  void AddDependencies(const Node& node) {
    for (const Value value : node.dependencies()) {
      if (!value.is_argument() && seen_.insert(value.node()).second) pending_.push(value.node());
    }
  }

  void AddRegion(const Region& region) {
    AddDependencies(region.boundary());
    for (const Node& node : region) {
      if (seen_.insert(&node).second) pending_.push(&node);
    }
  }

  absl::flat_hash_set<const Node*> seen_;
  std::priority_queue<const Node*, std::vector<const Node*>, Earlier> pending_;
};

// Asks of one node whether it comes after others.
class Successor {
 public:
  explicit Successor(const Node& node) : node_(node) {}

  bool Follows(const Node& earlier) {
    for (const Node* self = &node_; self != nullptr; self = self->parent().owner()) {
      if (const Node* other = Within(self->parent(), &earlier)) {
        return searches_.try_emplace(self, *self).first->second.Include(*other);
      }
    }
    return false;
  }

 private:
  const Node& node_;
  absl::flat_hash_map<const Node*, Ancestors> searches_;
};

struct History {
  const Access* write = nullptr;
  std::vector<const Access*> reads;  // Since that write.
};

absl::Status Unordered(const Access& first, const Access& second) {
  return Invalid(first.node->Describe(), first.is_write ? " writes" : " reads", " variable ",
                 Quoted(first.cell->variable.name), " and ", second.node->Describe(),
                 second.is_write ? " writes" : " reads",
                 " it, but nothing orders the two; add a control edge, or ask for fewer outputs");
}

// Whether all that reads the results of `sharer` does so before `write`, and so sees the old value.
bool IsUsedUp(const Node& sharer, Successor& write) {
  absl::flat_hash_set<const Node*> seen = {&sharer};
  for (std::vector<const Node*> pending = {&sharer}; !pending.empty();) {
    const Values results = pending.back()->results();
    pending.pop_back();
    for (const Value result : results) {
      for (const Use* use = result.first_use(); use != nullptr; use = use->next) {
        if (use->index() >= use->user->operand_count()) continue;
        const Node* user = use->user->is_boundary() ? use->user->parent().owner() : use->user;
        if (user == nullptr) return false;
        if (!tf::SharesBuffer(*user)) {
          if (!write.Follows(*user)) return false;
        } else if (seen.insert(user).second) {
          pending.push_back(user);
        }
      }
    }
  }
  return true;
}

// An Identity keeps the buffer that it was given, which such an Assign may replace.
bool MayKeepOldBuffer(const Access& read, const Access& write) {
  if (write.node->op().name != "Assign" || write.node->attr("validate_shape").b()) return false;
  return std::ranges::any_of(read.node->operands(), [&](Value operand) {
    const Node* first = nullptr;
    for (; operand.node()->op().name == "Identity"; operand = first->operand(0))
      first = operand.node();
    return first != nullptr && operand.node() == read.cell->creator &&
           !Successor(*first).Follows(*write.node);
  });
}

absl::Status Aliased(const Access& read, const Access& write) {
  return absl::UnimplementedError(
      absl::StrCat(read.node->Describe(), " shares the buffer of reference variable ",
                   Quoted(read.cell->variable.name), " across ", write.node->Describe(),
                   ", so the result depends on TensorFlow's memory; use a resource variable"));
}

}  // namespace

absl::Status CheckAccessOrder(absl::Span<const Access> accesses) {
  absl::flat_hash_map<const tf::Cell*, History> histories;
  for (const Access& access : accesses) {
    if (access.is_write) histories.try_emplace(access.cell);
  }
  for (const Access& access : accesses) {
    const auto found = histories.find(access.cell);
    if (found == histories.end()) continue;
    History& history = found->second;
    Successor successor(*access.node);
    // Following the last read is enough, and is quicker to see in a long chain.
    const bool follows_a_read = !history.reads.empty() && history.write != nullptr &&
                                &history.reads.back()->node->parent() == &access.node->parent() &&
                                successor.Follows(*history.reads.back()->node);
    if (history.write != nullptr && !follows_a_read && !successor.Follows(*history.write->node)) {
      return Unordered(*history.write, access);
    }
    if (!access.is_write) {
      if (history.write != nullptr && MayKeepOldBuffer(access, *history.write)) {
        return Aliased(access, *history.write);
      }
      history.reads.push_back(&access);
      continue;
    }
    for (const Access* read : history.reads) {
      if (!successor.Follows(*read->node)) return Unordered(*read, access);
      if (read->is_shared && !IsUsedUp(*read->node, successor)) return Aliased(*read, access);
    }
    history = {&access};
  }
  return absl::OkStatus();
}

}  // namespace inlet

#include "ir/eval/schedule.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"

namespace inlet {
namespace {

// Plans backwards, so that the first use that it meets is the last to run.
class Planner {
 public:
  explicit Planner(Schedule& schedule) : schedule_(schedule) {}

  Schedule::Block Plan(const Region& region, bool repeats) {
    const int outer_loop_depth = loop_depth_;
    ++depth_;
    if (repeats) loop_depth_ = depth_;
    places_[&region] = {.depth = depth_, .in_loop = loop_depth_ > 1};
    Schedule::Block block = {.results = Use(region.results())};
    for (const Node* node = region.last(); node != nullptr; node = node->previous()) {
      if (!IsPreloaded(*node)) block.steps.push_back(Plan(*node));
    }
    std::ranges::reverse(block.steps);
    block.arguments = Define(region.arguments());
    --depth_;
    loop_depth_ = outer_loop_depth;
    return block;
  }

  Schedule::Block PlanAlone(const Node& node) {
    alone_ = &node;
    depth_ = 1;
    Schedule::Block block = {.results = Use(node.results())};
    block.steps.push_back(Plan(node));
    return block;
  }

 private:
  struct Place {
    int depth;
    bool in_loop;
  };
  struct Slot {
    int depth;  // Of the region that defines it; 0 if it is preloaded.
    bool read_later = false;
  };

  Schedule::Step Plan(const Node& node) {
    Schedule::Step step = {.node = &node, .results = Define(node.results())};
    std::vector<int> captured;
    for (const Region* region : node.regions()) {
      const size_t mark = newly_read_.size();
      step.regions.push_back(Plan(*region, !node.op().Has(kRunsOnce)));
      // A read in one branch does not come after a read in another.
      for (; newly_read_.size() > mark; newly_read_.pop_back()) {
        Slot& slot = slots_[newly_read_.back()];
        slot.read_later = false;
        if (slot.depth <= depth_) captured.push_back(newly_read_.back());
      }
    }
    for (const int slot : captured) {
      if (Use(slot).last) step.released.push_back(slot);
    }
    step.operands = Use(node.operands());
    return step;
  }

  bool IsPreloaded(const Node& node) const {
    if (&node == alone_) return false;
    const auto place = places_.find(&node.parent());
    return place == places_.end() || (node.Is(kConst) && place->second.in_loop);
  }

  int SlotOf(Value value) {
    const auto [entry, added] = numbers_.try_emplace(value, schedule_.slot_count);
    if (added) {
      const Node& node = *value.node();
      if (IsPreloaded(node)) {
        schedule_.preloaded.emplace_back(entry->second, value);
        slots_.push_back({0});
      } else {
        slots_.push_back({&node == alone_ ? 1 : places_[&node.parent()].depth});
      }
      ++schedule_.slot_count;
    }
    return entry->second;
  }

  Schedule::Read Use(int number) {
    Slot& slot = slots_[number];
    if (slot.read_later) return {number, false};
    slot.read_later = true;
    newly_read_.push_back(number);
    // The next trip needs again what comes from outside the loop.
    return {number, slot.depth >= loop_depth_};
  }

  Schedule::Reads Use(absl::Span<const Value> values) {
    Schedule::Reads reads(values.size());
    for (size_t i = values.size(); i-- > 0;) reads[i] = Use(SlotOf(values[i]));
    return reads;
  }

  Schedule::Slots Define(absl::Span<const Value> values) const {
    Schedule::Slots slots;
    for (const Value value : values) {
      const auto found = numbers_.find(value);
      slots.push_back(found != numbers_.end() ? found->second : Schedule::kUnused);
    }
    return slots;
  }

  Schedule& schedule_;
  const Node* alone_ = nullptr;
  // Maps, not tables by id: planning one node must not cost as much as the whole module.
  absl::flat_hash_map<Value, int> numbers_;
  absl::flat_hash_map<const Region*, Place> places_;
  std::vector<Slot> slots_;
  std::vector<int> newly_read_;
  int depth_ = 0;
  int loop_depth_ = 1;  // Of the innermost region that repeats, or of the outermost.
};

}  // namespace

Schedule Schedule::Of(const Region& region) {
  Schedule schedule;
  schedule.main = Planner(schedule).Plan(region, /*repeats=*/false);
  return schedule;
}

Schedule Schedule::Of(const Node& node) {
  Schedule schedule;
  schedule.main = Planner(schedule).PlanAlone(node);
  return schedule;
}

}  // namespace inlet

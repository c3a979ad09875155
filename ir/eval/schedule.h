#ifndef INLET_IR_EVAL_SCHEDULE_H_
#define INLET_IR_EVAL_SCHEDULE_H_

#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "ir/graph.h"

namespace inlet {

// The evaluator's plan: each value has a slot, which its last reader empties.
struct Schedule {
  static constexpr int kUnused = -1;

  struct Read {
    int slot;
    bool last;
  };
  using Reads = absl::InlinedVector<Read, 2>;
  using Slots = absl::InlinedVector<int, 2>;

  struct Block;
  struct Step {
    const Node* node;
    Reads operands;
    Slots results;
    std::vector<Block> regions;
    Slots released;  // Outer values that only its regions still needed.
  };
  struct Block {
    Slots arguments;
    std::vector<Step> steps;
    Reads results;
  };

  static Schedule Of(const Region& region);
  // Of a block that holds just `node`.
  static Schedule Of(const Node& node);

  Block main;
  int slot_count = 0;
  // Values that no step computes, and whose slots are never emptied: those from outside, and the
  // constants in loops.
  std::vector<std::pair<int, Value>> preloaded;
};

}  // namespace inlet

#endif  // INLET_IR_EVAL_SCHEDULE_H_

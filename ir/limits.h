#ifndef INLET_IR_LIMITS_H_
#define INLET_IR_LIMITS_H_

#include <cstdint>

namespace inlet {

// Bounds on the work that a model can cause. docs/limits.md says what happens past each.
struct Limits {
  int64_t max_nodes = 4'000'000;  // In one module, after inlining.
  int max_depth = 100;            // Regions and calls inside each other.
  int max_rank = 32;
  int max_expression_size = 64;                     // A larger dimension becomes a new symbol.
  int64_t max_folded_bytes = 256 << 10;             // Each operand and result of a folded node.
  int64_t max_total_folded_bytes = 512 << 20;       // All folded results of one module.
  int64_t max_folded_trips = 10'000;                // Loop trips while folding one node.
  int64_t max_allocated_bytes = int64_t{16} << 30;  // One tensor.
  int64_t max_trips = INT64_MAX;                    // Loop trips in the life of one Evaluator.
};

}  // namespace inlet

#endif  // INLET_IR_LIMITS_H_

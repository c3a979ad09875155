#ifndef INLET_FRONTEND_TENSORFLOW_IMPORT_LIVENESS_H_
#define INLET_FRONTEND_TENSORFLOW_IMPORT_LIVENESS_H_

#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/module.h"

namespace inlet {

// What decides whether TensorFlow runs a node, apart from the module's edges.
struct RunRules {
  // The If, Case and While nodes that TensorFlow splits into Switch and Merge, so that only their
  // needed parts run. Each has the control outputs of its branches or of its body.
  absl::flat_hash_map<const Node*, Values> split;
  // These run although nothing in the module waits for them.
  std::vector<Value> always;
};

// A set of a module's nodes and values.
struct Subgraph {
  bool Has(const Node& node) const { return nodes[node.id()]; }
  bool Has(Value value) const { return values[value.id()]; }

  std::vector<bool> nodes;
  std::vector<bool> values;
};

struct Liveness {
  Subgraph run;   // What TensorFlow would run.
  Subgraph live;  // The part of it that can be observed.
};

// Whether an operator that takes a variable or another resource leaves it as it is.
bool OnlyReads(std::string_view op);
// Whether its name says that an operator changes a variable.
bool IsAssignment(std::string_view op);

// For a module at level tf, with a flag for each input that stays even if nothing needs it.
Liveness FindLiveness(const Module& module, const RunRules& rules,
                      const std::vector<bool>& is_required);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_IMPORT_LIVENESS_H_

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
class Subgraph {
 public:
  explicit Subgraph(const Module& module)
      : nodes_(module.node_id_limit()), values_(module.value_id_limit()) {}

  bool Has(const Node& node) const { return nodes_[node.id()]; }
  bool Has(Value value) const { return values_[value.id()]; }
  // Each returns whether it was new.
  bool Add(const Node& node) { return Add(nodes_, node.id()); }
  bool Add(Value value) { return Add(values_, value.id()); }

 private:
  static bool Add(std::vector<bool>& marks, size_t id) {
    const bool is_new = !marks[id];
    marks[id] = true;
    return is_new;
  }

  std::vector<bool> nodes_;
  std::vector<bool> values_;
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

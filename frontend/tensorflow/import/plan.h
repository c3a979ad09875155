#ifndef INLET_FRONTEND_TENSORFLOW_IMPORT_PLAN_H_
#define INLET_FRONTEND_TENSORFLOW_IMPORT_PLAN_H_

#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "frontend/tensorflow/graph/node_graph.h"
#include "ir/graph.h"
#include "ir/limits.h"

namespace inlet {

struct Branching;
struct Loop;

// A bool tensor; or, with a `bound`, whether an index is at least 0 and less than that.
struct Predicate {
  Edge tensor;
  int bound = 0;

  friend bool operator==(Predicate a, Predicate b) = default;
  template <typename H>
  friend H AbslHashValue(H state, Predicate predicate) {
    return H::combine(std::move(state), predicate.tensor, predicate.bound);
  }
};

struct Step {
  enum Kind : uint8_t {
    kNode,     // Import `edge.node`.
    kMerge,    // The Merge `edge.node` passes on its input number `edge.port`.
    kRequire,  // The run fails unless the predicate `edge` is `expected`.
    kIf,       // On the predicate `edge`.
    kWhile,    // For as long as the condition's `edge` holds.
  };

  Kind kind;
  bool expected = false;
  Edge edge;
  int bound = 0;  // With `edge`, a Predicate.
  std::unique_ptr<Branching> branching;
  std::unique_ptr<Loop> loop;
};

using Block = std::vector<Step>;

// Each block computes all of `merges`, which are the results.
struct Branching {
  std::vector<int> merges;
  Block on_true;
  Block on_false;
};

struct LoopVariable {
  int enter;
  int merge;
  int next_iteration;
  std::vector<int> exits;
};

struct Loop {
  std::vector<LoopVariable> variables;
  std::vector<int> invariants;  // Enter nodes.
  Block condition;
  Block body;
};

// The order in which to import the nodes that are needed, with TensorFlow 1's control flow as
// structure.
struct Plan {
  Block steps;
  // For each node, one more than its highest port that is read.
  std::vector<int> ports;
};

// Visits the node of each kNode step, those inside conditionals and loops too.
void ForEachNode(const Block& block, absl::FunctionRef<void(int)> visit);

// Tensors that are given, so that what computes them is not needed. The control edge of a
// placeholder that is given is in here too.
using Cuts = absl::flat_hash_map<Edge, Value>;

// What the interface asks of the graph, or of one call in it.
struct Scope {
  // What to plan for the outputs here and in the calls.
  std::vector<Edge> Targets() const;

  Cuts cuts;
  std::vector<std::pair<Edge, size_t>> outputs;  // Each with its place among the module's.
  std::map<int, std::unique_ptr<Scope>> calls;   // By the calling node.
};

absl::StatusOr<Plan> MakePlan(const NodeGraph& graph, absl::Span<const Edge> targets,
                              const Cuts& cuts, const Limits& limits);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_IMPORT_PLAN_H_

#ifndef INLET_FRONTEND_TENSORFLOW_CHECKPOINT_ASSIGNMENTS_H_
#define INLET_FRONTEND_TENSORFLOW_CHECKPOINT_ASSIGNMENTS_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "frontend/tensorflow/graph/node_graph.h"
#include "frontend/tensorflow/graph_source.h"
#include "ir/limits.h"

namespace inlet {

// A write to a variable, and where the value comes from: a checkpoint, a constant, a
// random initializer, or something else.
struct Assignment {
  const proto::NodeDef* variable = nullptr;
  std::string_view key;  // Empty unless a restore operation gives the value.
  std::string_view slice;
  const proto::TensorProto* constant = nullptr;
  bool is_random = false;
};

// The writes that running the nodes at `roots` makes, also inside the functions that they call.
absl::StatusOr<std::vector<Assignment>> FindAssignments(GraphSource& source, const NodeGraph& nodes,
                                                        const std::vector<int>& roots,
                                                        const Limits& limits);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_CHECKPOINT_ASSIGNMENTS_H_

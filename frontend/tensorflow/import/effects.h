#ifndef INLET_FRONTEND_TENSORFLOW_IMPORT_EFFECTS_H_
#define INLET_FRONTEND_TENSORFLOW_IMPORT_EFFECTS_H_

#include <memory>

#include "absl/status/statusor.h"
#include "frontend/tensorflow/graph/node_graph.h"
#include "frontend/tensorflow/graph_source.h"
#include "ir/module.h"

namespace inlet {

// The tf dialect of all that TensorFlow runs when it is asked to run the node `target` and fetch
// nothing. The module has no inputs or outputs, and its variables have no values. With
// `defer_faults`, a node that its signature rejects becomes an unknown operator.
absl::StatusOr<std::unique_ptr<Module>> ImportEffects(GraphSource& source, const NodeGraph& graph,
                                                      int target, const Limits& limits,
                                                      bool defer_faults);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_IMPORT_EFFECTS_H_

#ifndef INLET_FRONTEND_IMPORTER_H_
#define INLET_FRONTEND_IMPORTER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "frontend/model_signature.h"
#include "frontend/tensorflow/graph_source.h"
#include "ir/module.h"

namespace inlet {

class NodeGraph;

// Builds the tf dialect for what `signature.outputs` need, which must not be empty. Names are those
// of tensors, or their unique ends. Calls are inlined, control flow is structured, and variables
// get their stored values. Values have dtypes; shapes come from lowering. No operator is refused
// here for being unknown.
absl::StatusOr<std::unique_ptr<Module>> ImportGraph(GraphSource& source,
                                                    const ModelSignature& signature,
                                                    const Limits& limits = {});

// The same, for a caller that has already resolved the names in `source.graph()`.
absl::StatusOr<std::unique_ptr<Module>> ImportGraph(GraphSource& source, const NodeGraph& graph,
                                                    const ModelSignature& signature,
                                                    const Limits& limits);

}  // namespace inlet

#endif  // INLET_FRONTEND_IMPORTER_H_

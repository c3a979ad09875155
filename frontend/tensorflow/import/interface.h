#ifndef INLET_FRONTEND_TENSORFLOW_IMPORT_INTERFACE_H_
#define INLET_FRONTEND_TENSORFLOW_IMPORT_INTERFACE_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "frontend/tensor_specs.h"
#include "frontend/tensorflow/graph/node_graph.h"

// What a ModelSignature says, in terms of a graph.
namespace inlet {

// The tensor of that name; otherwise an error that suggests one.
absl::StatusOr<Edge> FindTensor(const NodeGraph& graph, std::string_view name);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_IMPORT_INTERFACE_H_

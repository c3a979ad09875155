#ifndef INLET_FRONTEND_TENSORFLOW_IMPORT_INTERFACE_H_
#define INLET_FRONTEND_TENSORFLOW_IMPORT_INTERFACE_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "frontend/model_signature.h"
#include "frontend/tensorflow/graph/node_graph.h"
#include "ir/context.h"

// What a ModelSignature says, in terms of a graph.
namespace inlet {

// The tensor of that name; otherwise an error that suggests one.
absl::StatusOr<Edge> FindTensor(const NodeGraph& graph, std::string_view name);

// `known` with what `spec` states. Where they differ that is an error, unless `spec` may override.
absl::StatusOr<Type> ApplySpec(const Type& known, const TensorSpec& spec, bool may_override,
                               Context& context);

// Reads the value of a PinnedTensor. One number fills a static shape.
absl::StatusOr<Tensor> ParseLiteral(std::string_view text, const Type& type);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_IMPORT_INTERFACE_H_

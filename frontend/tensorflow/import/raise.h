#ifndef INLET_FRONTEND_TENSORFLOW_IMPORT_RAISE_H_
#define INLET_FRONTEND_TENSORFLOW_IMPORT_RAISE_H_

#include "absl/status/statusor.h"
#include "frontend/tensorflow/import/plan.h"

namespace inlet {

// Turns Switch and Merge into conditionals, and frames into loops. `order` lists the nodes that
// `targets` need, each after its inputs apart from back edges.
absl::StatusOr<Block> RaiseControlFlow(const NodeGraph& graph, absl::Span<const int> order,
                                       absl::Span<const Edge> targets, const Cuts& cuts,
                                       const Limits& limits);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_IMPORT_RAISE_H_

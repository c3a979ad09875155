#ifndef INLET_PASSES_REWRITE_REFINE_H_
#define INLET_PASSES_REWRITE_REFINE_H_

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/graph.h"
#include "ir/type_context.h"

namespace inlet {

// What the rule of the node's operator says of its results, given its operands' present types.
absl::StatusOr<Types> InferResults(const Node& node);

// Adds what `inferred` knows to the types of the node's results. Returns whether any changed, and
// fails if the two contradict each other.
absl::StatusOr<bool> RefineResults(Node& node, absl::Span<const Type> inferred);

}  // namespace inlet

#endif  // INLET_PASSES_REWRITE_REFINE_H_

#ifndef INLET_PASSES_LOWER_FAULTS_H_
#define INLET_PASSES_LOWER_FAULTS_H_

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "ir/graph.h"

namespace inlet {

// Why a tf node could not be lowered.
struct Fault {
  const Node* node;     // Null if the status says where.
  absl::Status status;  // OK for an unknown operator.
  // Whether the node does not fit its operands, so that TensorFlow too would fail if it ran it.
  bool is_misfit = false;
};

// One error for all of them: unknown operators with their counts, then the other faults.
absl::Status Report(absl::Span<const Fault> faults);

}  // namespace inlet

#endif  // INLET_PASSES_LOWER_FAULTS_H_

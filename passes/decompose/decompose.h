#ifndef INLET_PASSES_DECOMPOSE_DECOMPOSE_H_
#define INLET_PASSES_DECOMPOSE_DECOMPOSE_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "ir/module.h"

namespace inlet {

// Replaces each node for which `lacks` holds by simpler core nodes with the same results, and asks
// about those in turn. A composite is replaced by its body. A node that has no decomposition stays.
// docs/passes.md lists the decompositions.
absl::Status Decompose(Module& module, absl::FunctionRef<bool(const Node&)> lacks);

// Whether an operand or a result of `node` is complex.
bool HasComplexNumbers(const Node& node);

}  // namespace inlet

#endif  // INLET_PASSES_DECOMPOSE_DECOMPOSE_H_

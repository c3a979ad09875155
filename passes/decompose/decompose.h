#ifndef INLET_PASSES_DECOMPOSE_DECOMPOSE_H_
#define INLET_PASSES_DECOMPOSE_DECOMPOSE_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "ir/module.h"

namespace inlet {

// What happens to the bodies of the composites that stay. A body that has been decomposed is no
// longer its definition's, so ask composite::DefinitionOf before.
enum class CompositeBodies : uint8_t { kKeep, kDecompose };

// Replaces each node for which `lacks` holds by simpler core nodes with the same results, and asks
// about those in turn. A composite is replaced by its body. A node that has no decomposition stays.
// docs/passes.md lists the decompositions.
absl::Status Decompose(Module& module, absl::FunctionRef<bool(const Node&)> lacks,
                       CompositeBodies bodies = CompositeBodies::kKeep);

// For a back end of static sizes. Rewrites the places where a size depends on data although the
// results' sizes do not: a `slice`, `pad` or `concat` of slices whose sizes an `ensure_shape`
// states, and the bodies of `padded_nms` and `combined_nms`, which are then no longer their
// definitions'.
absl::Status AvoidUnknownSizes(Module& module);

// Whether an operand or a result of `node` is complex.
bool HasComplexNumbers(const Node& node);

}  // namespace inlet

#endif  // INLET_PASSES_DECOMPOSE_DECOMPOSE_H_

#ifndef INLET_PASSES_BACKEND_LEGALITY_H_
#define INLET_PASSES_BACKEND_LEGALITY_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "ir/module.h"

namespace inlet {

// What a back end implements.
struct Target {
  // Core's by their names, such as "conv", and others with their dialect, such as "edge.relu".
  // "const" goes without saying.
  std::vector<std::string> operators;
  std::vector<std::string> composites;
  std::vector<DType> dtypes;  // Empty means all.
  // If set, picks the nodes to replace by simpler ones, as Decompose does.
  std::function<bool(const Node&)> decompose;
};

// Expands the composites that `target` does not name, and decomposes what it picks. Whatever else
// it lacks is reported, by origin, in one Unimplemented error.
absl::Status Legalize(Module& module, const Target& target);

// Replaces each composite by its decomposition, unless `keep` holds of it, and simplifies the
// result.
absl::Status ExpandComposites(Module& module, absl::FunctionRef<bool(const Node&)> keep);

}  // namespace inlet

#endif  // INLET_PASSES_BACKEND_LEGALITY_H_

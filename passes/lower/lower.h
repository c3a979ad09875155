#ifndef INLET_PASSES_LOWER_LOWER_H_
#define INLET_PASSES_LOWER_LOWER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "ir/module.h"

namespace inlet {

struct LowerOptions {
  // Leave every variable a named parameter, with its stored value.
  bool keep_variables = false;
  // Turn unknown operators into opaque calls.
  bool keep_unsupported = false;
  // Give the values of the tf module the shapes of what they became, and list its variables.
  bool annotate = false;
};

// Builds the core module that means the same as `tf`. Every fault is reported in one error.
absl::StatusOr<std::unique_ptr<Module>> LowerToCore(Module& tf, const LowerOptions& options = {});

// Annotates `tf` as far as it can be lowered: what cannot stays unknown.
void InferShapes(Module& tf);

}  // namespace inlet

#endif  // INLET_PASSES_LOWER_LOWER_H_

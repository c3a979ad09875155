#ifndef INLET_PASSES_BACKEND_STATIC_SHAPES_H_
#define INLET_PASSES_BACKEND_STATIC_SHAPES_H_

#include "absl/status/status.h"
#include "ir/module.h"

namespace inlet {

// Fails unless every value's shape is known, naming the input or the node behind each unknown size.
absl::Status RequireStatic(const Module& module);

}  // namespace inlet

#endif  // INLET_PASSES_BACKEND_STATIC_SHAPES_H_

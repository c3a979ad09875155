#ifndef INLET_FRONTEND_TENSORFLOW_IMPORT_COMBINERS_H_
#define INLET_FRONTEND_TENSORFLOW_IMPORT_COMBINERS_H_

#include "absl/status/statusor.h"
#include "frontend/tensorflow/import/function_library.h"

namespace inlet {

// XLA's reductions and scatters take a function that combines two scalars, and a lowering sees only
// a function's name. This replaces each function of `node` by a word for what it does: the one
// operator that it applies to both arguments, "second" if it returns that argument, or "other".
absl::StatusOr<proto::NodeDef> WithCombinersNamed(proto::NodeDef node, FunctionLibrary& library);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_IMPORT_COMBINERS_H_

#ifndef INLET_FRONTEND_TENSORFLOW_READ_SAVED_FUNCTION_H_
#define INLET_FRONTEND_TENSORFLOW_READ_SAVED_FUNCTION_H_

#include <string_view>

#include "absl/status/status.h"
#include "frontend/tensorflow/read/model_file.h"

namespace inlet {

inline constexpr std::string_view kCallFunction = "__call__";

// Gives the selected graph what TensorFlow would have written had the saved function `name` been
// exported as a signature: placeholders, the variables that it captures, a call, and a signature of
// that name. `name` is a Python path such as "encoder.__call__", or that of one trace. The message
// of NotFound only lists the model's functions. After an error, `file` is unchanged.
absl::Status AddFunctionAsSignature(ModelFile& file, std::string_view name);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_READ_SAVED_FUNCTION_H_

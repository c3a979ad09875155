#ifndef INLET_TESTS_ONNXRUNTIME_H_
#define INLET_TESTS_ONNXRUNTIME_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/tensor.h"

namespace inlet {

// Runs the bytes of an ONNX file in onnxruntime, with its default optimizations, as a user would.
// Inputs and results are in the file's order.
absl::StatusOr<std::vector<Tensor>> RunInOnnxRuntime(std::string_view model,
                                                     absl::Span<const Tensor> inputs);

}  // namespace inlet

#endif  // INLET_TESTS_ONNXRUNTIME_H_

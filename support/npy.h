#ifndef INLET_SUPPORT_NPY_H_
#define INLET_SUPPORT_NPY_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "ir/tensor.h"

// NumPy's file of one array. NumPy itself has no bfloat16, and saves it as "V2": so do we.
namespace inlet {

// Takes any version, byte order and element order. The tensor is dense, and a copy. NumPy's
// "S" and "U" give strings, the latter in UTF-8.
absl::StatusOr<Tensor> ParseNpy(std::string_view bytes);
// Errors name the file.
absl::StatusOr<Tensor> ReadNpy(const std::string& path);

// What comes before a dense numeric tensor's bytes in its file.
std::string NpyHeader(const Tensor& tensor);

}  // namespace inlet

#endif  // INLET_SUPPORT_NPY_H_

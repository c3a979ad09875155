#ifndef INLET_TOOLS_JSON_STRINGS_H_
#define INLET_TOOLS_JSON_STRINGS_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "ir/tensor.h"
#include "tools/json/values.h"

// Tensors of strings as TensorFlow Serving writes them: nested lists, with {"b64": "..."} for bytes
// that are not UTF-8.
namespace inlet::json {

Json StringJson(std::string_view text);
std::string FormatStrings(const Tensor& strings);
absl::StatusOr<Tensor> ParseStrings(std::string_view text);

}  // namespace inlet::json

#endif  // INLET_TOOLS_JSON_STRINGS_H_

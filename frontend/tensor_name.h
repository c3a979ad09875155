#ifndef INLET_FRONTEND_TENSOR_NAME_H_
#define INLET_FRONTEND_TENSOR_NAME_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace inlet {

// A result of a node, or the node as something to wait for.
struct TensorName {
  static constexpr int kControl = -1;

  // Reads "name", which means "name:0", "name:index" or "^name". Too slow for every edge.
  static absl::StatusOr<TensorName> Parse(std::string_view text);

  bool is_control() const { return index == kControl; }
  // "name:index" or "^name".
  std::string ToString() const;

  friend bool operator==(const TensorName& a, const TensorName& b) = default;

  std::string node;
  int index = 0;
};

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSOR_NAME_H_

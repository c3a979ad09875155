#ifndef INLET_TOOLS_ONNX_QUANTIZATION_H_
#define INLET_TOOLS_ONNX_QUANTIZATION_H_

#include <optional>
#include <vector>

#include "ir/graph.h"
#include "passes/rewrite/quantized.h"

namespace inlet::onnx {

// A `quantize` or `dequantize` as ONNX has it: level `i` stands for (i - zero point) * scale.
struct Grid {
  DType dtype = DType::kUnknown;  // Of the levels.
  int axis = kPerTensor;
  std::vector<double> scales, zero_points;  // One of each, or one for each index of the axis.

  bool operator==(const Grid&) const = default;
};

// Null for any other node, and if ONNX's operators cannot take the scales or the zero points.
std::optional<Grid> GridOf(const Node& node);
inline bool HasGrid(const Node& node) { return GridOf(node).has_value(); }

template <typename Predicate>
bool AllUsers(Value value, Predicate holds) {
  for (const Use* use = value.first_use(); use != nullptr; use = use->next) {
    if (!holds(*use->user)) return false;
  }
  return true;
}

}  // namespace inlet::onnx

#endif  // INLET_TOOLS_ONNX_QUANTIZATION_H_

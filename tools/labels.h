#ifndef INLET_TOOLS_LABELS_H_
#define INLET_TOOLS_LABELS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ir/graph.h"

// How summaries and pictures present a node.
namespace inlet {

// What a composite, a call or an unknown operator stands for; otherwise empty.
std::string_view Detail(const Node& node);
// "conv", or "composite(gelu)". Printable.
std::string OperatorLabel(const Node& node);
// Null unless the node is a constant of either dialect.
const Tensor* ConstantOf(const Node& node);

// The integers of a tensor stand for (integer - zero_point) * scale.
struct Scale {
  double scale;
  int64_t zero_point;
  friend bool operator==(const Scale& a, const Scale& b) = default;
};
// That of the `quantize` that gives `value`, or else the one that each `dequantize` of it has.
std::optional<Scale> ScaleOf(Value value);

}  // namespace inlet

#endif  // INLET_TOOLS_LABELS_H_

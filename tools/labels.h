#ifndef INLET_TOOLS_LABELS_H_
#define INLET_TOOLS_LABELS_H_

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

}  // namespace inlet

#endif  // INLET_TOOLS_LABELS_H_

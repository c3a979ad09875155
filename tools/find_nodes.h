#ifndef INLET_TOOLS_FIND_NODES_H_
#define INLET_TOOLS_FIND_NODES_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "ir/module.h"

namespace inlet {

// In order, also inside regions. Unlike a walk, the list lets its user change the graph.
inline std::vector<Node*> FindNodes(const Module& module,
                                    absl::FunctionRef<bool(const Node&)> wanted) {
  std::vector<Node*> nodes;
  module.main().Walk([&](Node& node) {
    if (wanted(node)) nodes.push_back(&node);
  });
  return nodes;
}

inline std::vector<Node*> FindNodes(const Module& module, const OpDef& op) {
  return FindNodes(module, [&](const Node& node) { return node.Is(op); });
}

}  // namespace inlet

#endif  // INLET_TOOLS_FIND_NODES_H_

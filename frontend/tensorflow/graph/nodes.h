#ifndef INLET_FRONTEND_TENSORFLOW_GRAPH_NODES_H_
#define INLET_FRONTEND_TENSORFLOW_GRAPH_NODES_H_

#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "frontend/tensorflow/graph/node_graph.h"
#include "ir/attribute.h"
#include "ops/tf/signature.h"
#include "proto/graph.pb.h"

// Questions about a graph's nodes that come before importing it.
namespace inlet {

inline bool IsVariableOp(std::string_view op) {
  return op == "VarHandleOp" || op == "VariableV2" || op == "Variable";
}

inline bool IsTableOp(std::string_view op) {
  return op.starts_with("HashTable") || op.starts_with("MutableHashTable") ||
         op.starts_with("MutableDenseHashTable");
}

inline bool IsPlaceholderOp(std::string_view op) {
  return op == "Placeholder" || op == "PlaceholderV2";
}

// The values of the attributes of the function that is being inlined.
using Bindings = absl::flat_hash_map<std::string_view, const proto::AttrValue*>;

// `value`, or what it stands for if it is a placeholder.
const proto::AttrValue& Bound(const proto::AttrValue& value, const Bindings& bindings);

// How many tensors that output of the node's operator stands for.
int OutputLength(const proto::NodeDef& node, const tf::Argument& output,
                 const Bindings& bindings = {});

// How many results a node of Role::kSwitch has.
int SwitchWays(const proto::NodeDef& node);

// What a placeholder or a variable says of its own shape.
PartialShape DeclaredShape(const proto::NodeDef& node, const proto::GraphDef& graph);

// The node in "node" or "node:index"; -1 if there is none.
int NodeOfTensor(const NodeGraph& graph, std::string_view tensor);

// Marks `roots` and all that they depend on, without looking above `cuts`. Ignores -1 in either.
std::vector<bool> Ancestors(const NodeGraph& graph, const std::vector<int>& roots,
                            const std::vector<int>& cuts = {});

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_GRAPH_NODES_H_

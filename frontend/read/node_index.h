#ifndef INLET_FRONTEND_READ_NODE_INDEX_H_
#define INLET_FRONTEND_READ_NODE_INDEX_H_

#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "proto/graph.pb.h"

namespace inlet {

using NodeDefs = google::protobuf::RepeatedPtrField<proto::NodeDef>;

// The node in "node", "^node", "node:1" or "node:output:1".
inline std::string_view NodeOfInput(std::string_view input) {
  if (input.starts_with('^')) input.remove_prefix(1);
  return input.substr(0, input.find(':'));
}

inline bool IsVariableOp(std::string_view op) {
  return op == "VarHandleOp" || op == "VariableV2" || op == "Variable";
}

inline bool IsPlaceholderOp(std::string_view op) {
  return op == "Placeholder" || op == "PlaceholderV2";
}

// Finds the nodes of a graph or function by name. It checks nothing: that is the importer's job.
class NodeIndex {
 public:
  explicit NodeIndex(const NodeDefs& nodes);

  const NodeDefs& nodes() const { return nodes_; }

  // Both take anything that NodeOfInput does, and give -1 or null if there is no such node.
  int Place(std::string_view input) const;
  const proto::NodeDef* Find(std::string_view input) const;

  // The places of `roots` and of all that they depend on, each once, not looking above `cuts`.
  // A place of -1 is ignored.
  std::vector<int> Ancestors(const std::vector<int>& roots,
                             const std::vector<int>& cuts = {}) const;

 private:
  const NodeDefs& nodes_;
  absl::flat_hash_map<std::string_view, int> places_;
};

}  // namespace inlet

#endif  // INLET_FRONTEND_READ_NODE_INDEX_H_

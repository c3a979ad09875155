#ifndef INLET_FRONTEND_TENSORFLOW_GRAPH_NODE_GRAPH_H_
#define INLET_FRONTEND_TENSORFLOW_GRAPH_NODE_GRAPH_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "proto/graph.pb.h"

namespace inlet {

// A result of a node, by number.
struct Edge {
  static constexpr int kControl = -1;

  int node = -1;  // -1 if the file names something that does not exist.
  int port = 0;

  bool is_control() const { return port == kControl; }
  friend bool operator==(Edge a, Edge b) = default;
  template <typename H>
  friend H AbslHashValue(H state, Edge edge) {
    return H::combine(std::move(state), edge.node, edge.port);
  }
};

// What an operator means to the structure of a graph.
enum class Role : uint8_t {
  kOther,
  kArgument,
  kConst,
  kIdentity,
  kNoOp,
  kSwitch,
  kMerge,
  kEnter,
  kExit,
  kNextIteration,
  kLoopCond,
};

// Whether the role occurs only inside a loop of TensorFlow 1.
inline bool NeedsLoop(Role role) {
  return role == Role::kExit || role == Role::kNextIteration || role == Role::kLoopCond;
}

// Whether the role is part of TensorFlow 1's control flow.
inline bool IsControlFlow(Role role) {
  return role == Role::kSwitch || role == Role::kMerge || role == Role::kEnter || NeedsLoop(role);
}

// The nodes of a graph or function as the file lists them, with names resolved to numbers. It may
// have cycles and dangling edges. The messages must outlive it.
class NodeGraph {
 public:
  // The port of element `index` of a node's output of that name; -1 if there is none.
  using PortFinder =
      absl::FunctionRef<int(const proto::NodeDef&, std::string_view output, int index)>;

  static absl::StatusOr<NodeGraph> Of(const proto::GraphDef& graph);
  // The function's arguments are the first nodes.
  static absl::StatusOr<NodeGraph> Of(const proto::FunctionDef& function, PortFinder find_port);

  int size() const { return static_cast<int>(nodes_.size()); }
  // Empty for an argument.
  const proto::NodeDef& def(int node) const { return *nodes_[node].def; }
  std::string_view name(int node) const { return nodes_[node].name; }
  Role role(int node) const { return nodes_[node].role; }
  // One for each input of def(), in its order.
  absl::Span<const Edge> inputs(int node) const {
    return {edges_.data() + nodes_[node].first_edge, nodes_[node].edge_count};
  }
  // Whether it is a Merge that holds a loop's variable.
  bool IsLoopMerge(int node) const;
  // "node 'name' (Op)".
  std::string Describe(int node) const;

  // -1 if there is none.
  int Find(std::string_view name) const;
  // Reads a tensor's name as a function writes it.
  Edge FindInFunction(std::string_view text, PortFinder find_port) const;

 private:
  struct Entry {
    const proto::NodeDef* def;
    std::string_view name;
    uint32_t first_edge;
    uint32_t edge_count;
    Role role;
  };

  void Add(std::string_view name, const proto::NodeDef& def, Role role);
  // Adds these, and then indexes all.
  absl::Status AddAll(const google::protobuf::RepeatedPtrField<proto::NodeDef>& defs);
  Edge FindInGraph(std::string_view text, int user) const;

  std::vector<Entry> nodes_;
  std::vector<Edge> edges_;
  absl::flat_hash_map<std::string_view, int> by_name_;
};

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_GRAPH_NODE_GRAPH_H_

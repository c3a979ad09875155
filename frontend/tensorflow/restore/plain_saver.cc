#include "frontend/tensorflow/restore/plain_saver.h"

#include "frontend/tensorflow/decode.h"
#include "frontend/tensorflow/graph/nodes.h"

namespace inlet {
namespace {

// The nodes that restore: those of the graph, or of the one function that TensorFlow 2 calls.
class Saver {
 public:
  Saver(const NodeGraph& graph, const NodeGraph& nodes, int call, std::string_view filename)
      : graph_(graph), nodes_(nodes), call_(call), filename_(filename) {}

  // Returns whether the node is plain.
  bool Add(int node) {
    const std::string_view op = nodes_.def(node).op();
    if (op == "AssignVariableOp" || op == "Assign") return AddAssignment(node);
    const Role role = nodes_.role(node);
    return role == Role::kArgument || role == Role::kConst || role == Role::kNoOp ||
           op == "Identity" || op == "RestoreV2" || IsVariableOp(op) ||
           op.starts_with("Placeholder");
  }

  std::vector<PlainRestore> restores;

 private:
  static Edge Operand(const NodeGraph& nodes, int node, int index) {
    const absl::Span<const Edge> inputs = nodes.inputs(node);
    return index < std::ssize(inputs) && !inputs[index].is_control() ? inputs[index] : Edge();
  }

  // The node that gives an operand, in the graph if it is an argument. Empty if there is none.
  const proto::NodeDef& Source(int node, int index) const {
    Edge edge = Operand(nodes_, node, index);
    const bool is_argument = edge.node >= 0 && nodes_.role(edge.node) == Role::kArgument;
    if (is_argument) edge = Operand(graph_, call_, edge.node);
    if (edge.node < 0) return proto::NodeDef::default_instance();
    return (is_argument ? graph_ : nodes_).def(edge.node);
  }

  bool AddAssignment(int node) {
    Edge value = Operand(nodes_, node, 1);
    if (value.node >= 0 && nodes_.def(value.node).op() == "Identity") {
      value = Operand(nodes_, value.node, 0);
    }
    if (value.node < 0 || nodes_.def(value.node).op() != "RestoreV2") return false;
    const auto strings = [&](int operand) -> const auto& {
      return FindAttr(Source(value.node, operand), "value").tensor().string_val();
    };
    const proto::NodeDef& variable = Source(node, 0);
    const auto& keys = strings(1);
    const auto& slices = strings(2);
    if (!IsVariableOp(variable.op()) || value.port >= keys.size() || value.port >= slices.size() ||
        (!filename_.empty() && Source(value.node, 0).name() != filename_)) {
      return false;
    }
    restores.push_back({&variable, keys[value.port], slices[value.port]});
    return true;
  }

  const NodeGraph& graph_;
  const NodeGraph& nodes_;
  int call_;
  std::string_view filename_;
};

}  // namespace

std::optional<std::vector<PlainRestore>> ReadPlainSaver(Model& model, int restore_op,
                                                        std::string_view filename) {
  const NodeGraph& graph = model.nodes();
  const bool is_call = graph.def(restore_op).op() == "StatefulPartitionedCall";
  Saver outer(graph, graph, -1, filename);
  const std::vector<bool> runs = Ancestors(graph, {restore_op});
  for (int node = 0; node < graph.size(); ++node) {
    if (runs[node] && !(is_call && node == restore_op) && !outer.Add(node)) return std::nullopt;
  }
  if (!is_call) return std::move(outer.restores);

  const proto::FunctionDef* function =
      model.FindFunction(FindAttr(graph.def(restore_op), "f").func().name()).value_or(nullptr);
  if (function == nullptr || !outer.restores.empty()) return std::nullopt;
  // Each plain operator has at most one named output.
  const auto port = [](const proto::NodeDef&, std::string_view, int index) { return index; };
  const absl::StatusOr<NodeGraph> body = NodeGraph::Of(*function, port);
  if (!body.ok()) return std::nullopt;
  Saver inner(graph, *body, restore_op, filename);
  for (int node = 0; node < body->size(); ++node) {
    if (!inner.Add(node)) return std::nullopt;
  }
  return std::move(inner.restores);
}

}  // namespace inlet

#include "frontend/tensorflow/checkpoint/assignments.h"

#include <algorithm>
#include <deque>

#include "absl/container/node_hash_map.h"
#include "frontend/tensorflow/decode.h"
#include "frontend/tensorflow/graph/nodes.h"
#include "ir/status.h"

namespace inlet {
namespace {

// Restore operations, calls and identities have one named output, so no signature is needed.
int PortInOnlyOutput(const proto::NodeDef&, std::string_view, int index) { return index; }

struct Body {
  NodeGraph nodes;
  std::vector<Edge> results;
};

// The graph, or one call of a function.
struct Scope {
  const NodeGraph& nodes;
  absl::Span<const Edge> results;
  const Scope* caller = nullptr;
  int call = -1;
  int depth = 0;

  // Its node is -1 if there is no such operand.
  Edge Operand(int node, int index) const {
    const absl::Span<const Edge> inputs = nodes.inputs(node);
    return index < std::ssize(inputs) && !inputs[index].is_control() ? inputs[index] : Edge();
  }
};

struct Producer {
  const Scope* scope = nullptr;
  Edge edge;

  // Empty if the value could not be followed.
  const proto::NodeDef& def() const {
    return scope == nullptr ? proto::NodeDef::default_instance() : scope->nodes.def(edge.node);
  }
  const proto::TensorProto* constant() const {
    return def().op() == "Const" ? &FindAttr(def(), "value").tensor() : nullptr;
  }
};

std::string_view StringAt(const proto::TensorProto* tensor, int index) {
  if (tensor == nullptr || tensor->string_val().empty()) return {};
  return tensor->string_val(std::min(index, tensor->string_val_size() - 1));
}

absl::StatusOr<Body> ReadBody(const proto::FunctionDef& function) {
  INLET_ASSIGN_OR_RETURN(NodeGraph nodes, NodeGraph::Of(function, PortInOnlyOutput));
  absl::flat_hash_map<std::string_view, Edge> returned;
  for (const proto::StringEntry& entry : function.ret()) {
    returned[entry.key()] = nodes.FindInFunction(entry.value(), PortInOnlyOutput);
  }
  Body body{std::move(nodes)};
  for (const auto& result : function.signature().output_arg()) {
    body.results.push_back(returned[result.name()]);
  }
  return body;
}

class Finder {
 public:
  Finder(GraphSource& source, const Limits& limits)
      : source_(source), max_depth_(limits.max_depth), steps_left_(limits.max_nodes) {}

  absl::StatusOr<std::vector<Assignment>> Run(const NodeGraph& nodes,
                                              const std::vector<int>& roots) {
    const Scope top{nodes};
    const std::vector<bool> runs = Ancestors(nodes, roots);
    for (int node = 0; node < nodes.size(); ++node) {
      if (runs[node]) Visit(top, node);
    }
    INLET_RETURN_IF_ERROR(status_);
    return std::move(found_);
  }

 private:
  bool Step() {
    if (--steps_left_ == -1)
      status_.Update(Invalid("restoring the variables takes too many nodes"));
    return status_.ok();
  }

  // Null unless the node calls a function.
  const Scope* Enter(const Scope& scope, int node) {
    const proto::NodeDef& def = scope.nodes.def(node);
    const std::string& name =
        def.op().ends_with("PartitionedCall") ? FindAttr(def, "f").func().name() : def.op();
    const absl::StatusOr<const proto::FunctionDef*> function = source_.FindFunction(name);
    status_.Update(function.status());
    if (function.value_or(nullptr) == nullptr) return nullptr;
    const auto [entry, is_new] = bodies_.try_emplace(*function);
    absl::StatusOr<Body>& body = entry->second;
    if (is_new) body = ReadBody(**function);
    status_.Update(body.status());
    if (scope.depth >= max_depth_) {
      status_.Update(Invalid("calls of ", Quoted(name), " are recursive, or nested too deeply"));
    }
    if (!status_.ok()) return nullptr;
    return &scopes_.emplace_back(Scope{body->nodes, body->results, &scope, node, scope.depth + 1});
  }

  // Looks through identities, arguments and results.
  Producer Trace(const Scope* scope, int user, int operand) {
    for (Edge edge = scope->Operand(user, operand); edge.node >= 0 && edge.port >= 0 && Step();) {
      const std::string& op = scope->nodes.def(edge.node).op();
      if (scope->nodes.role(edge.node) == Role::kArgument) {
        edge = scope->caller->Operand(scope->call, edge.node);
        scope = scope->caller;
      } else if (op == "Identity" || op == "IdentityN") {
        edge = scope->Operand(edge.node, edge.port);
      } else if (const Scope* callee = Enter(*scope, edge.node)) {
        edge = edge.port < std::ssize(callee->results) ? callee->results[edge.port] : Edge();
        scope = callee;
      } else {
        return {scope, edge};
      }
    }
    return {};
  }

  void Visit(const Scope& scope, int node) {
    if (!Step()) return;
    const std::string& op = scope.nodes.def(node).op();
    if (const Scope* callee = Enter(scope, node)) {
      for (int inner = 0; inner < callee->nodes.size(); ++inner) Visit(*callee, inner);
    } else if (op.starts_with("Assign") || op.starts_with("Scatter") ||
               op.starts_with("ResourceScatter")) {
      Record(scope, node, op == "Assign" || op == "AssignVariableOp");
    }
  }

  // Initializers scale and shift a random draw.
  bool IsRandom(Producer value) {
    for (int step = 0; step < 2 && value.scope != nullptr; ++step) {
      if (!value.def().op().starts_with("Add") && value.def().op() != "Mul") break;
      value = Trace(value.scope, value.edge.node, 0);
    }
    return value.def().op().starts_with("Random") || value.def().op() == "TruncatedNormal";
  }

  void Record(const Scope& scope, int node, bool replaces) {
    const proto::NodeDef& variable = Trace(&scope, node, 0).def();
    if (!IsVariableOp(variable.op())) return;
    Assignment& assignment = found_.emplace_back(Assignment{&variable});
    if (!replaces) return;
    const Producer value = Trace(&scope, node, 1);
    assignment.constant = value.constant();
    assignment.is_random = IsRandom(value);
    const std::string& op = value.def().op();
    if (op != "RestoreV2" && op != "RestoreSlice" && op != "Restore") return;
    const auto [restore, index] = value.edge;
    assignment.key = StringAt(Trace(value.scope, restore, 1).constant(), index);
    assignment.slice = StringAt(Trace(value.scope, restore, 2).constant(), index);
  }

  GraphSource& source_;
  int max_depth_;
  int64_t steps_left_;
  absl::Status status_;
  absl::node_hash_map<const proto::FunctionDef*, absl::StatusOr<Body>> bodies_;
  std::deque<Scope> scopes_;
  std::vector<Assignment> found_;
};

}  // namespace

absl::StatusOr<std::vector<Assignment>> FindAssignments(GraphSource& source, const NodeGraph& nodes,
                                                        const std::vector<int>& roots,
                                                        const Limits& limits) {
  return Finder(source, limits).Run(nodes, roots);
}

}  // namespace inlet

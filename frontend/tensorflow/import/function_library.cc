#include "frontend/tensorflow/import/function_library.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "frontend/tensorflow/decode.h"
#include "frontend/tensorflow/import/liveness.h"
#include "ir/status.h"

namespace inlet {
namespace {

int RegisteredPort(const tf::Operator& op, const proto::NodeDef& node, const Bindings& bindings,
                   std::string_view output, int index) {
  int64_t first = 0;
  for (const tf::Argument& argument : op.signature.outputs()) {
    const int length = OutputLength(node, argument, bindings);
    if (argument.name == output) return index < length ? static_cast<int>(first + index) : -1;
    first += length;
  }
  return -1;
}

int CalleePort(const proto::FunctionDef& callee, std::string_view output, int index) {
  const auto& outputs = callee.signature().output_arg();
  const auto found = std::ranges::find(outputs, output, &proto::OpDef::ArgDef::name);
  return found == outputs.end() || index != 0 ? -1 : static_cast<int>(found - outputs.begin());
}

// A function names an unknown operator's outputs, and nothing tells their order. So each gets its
// index, or if another has that, the next free number.
class UnknownPorts {
 public:
  int Find(std::string_view output, int index) {
    const auto [port, is_new] = ports_.try_emplace({output, index}, index);
    if (index > tf::kMaxListLength) return -1;
    if (is_new && !taken_.insert(index).second) taken_.insert(port->second = end_);
    end_ = std::max(end_, port->second + 1);
    return port->second;
  }

 private:
  absl::flat_hash_map<std::pair<std::string_view, int>, int> ports_;
  absl::flat_hash_set<int> taken_;
  int end_ = 0;
};

bool IsList(const proto::OpDef::ArgDef& argument) {
  return !argument.number_attr().empty() || !argument.type_list_attr().empty();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Function>> FunctionLibrary::Prepare(
    const proto::FunctionDef& def, const Bindings& bindings, Effects effects, const Scope* scope) {
  if (scope != nullptr) return Build(def, bindings, effects, *scope);
  // Attributes can change how many results a node has.
  if (!bindings.empty()) return Build(def, bindings, effects, {});
  std::shared_ptr<const Function>& prepared = prepared_[{&def, effects}];
  if (prepared == nullptr) {
    INLET_ASSIGN_OR_RETURN(prepared, Build(def, bindings, effects, {}));
  }
  return prepared;
}

// Of TensorFlow's stateful nodes, those that can change a variable or stop the run.
bool FunctionLibrary::HasEffect(const proto::FunctionDef& def, const NodeGraph& graph, int node) {
  const std::string_view op = graph.def(node).op();
  if (tf::FindOperator(op) != nullptr) {
    return IsAssignment(op) || op == "Assert" || op == "StatefulPartitionedCall" || op == "If" ||
           op == "While" || op == "Case";
  }
  if (const proto::FunctionDef* callee = Find(op).value_or(nullptr)) {
    return callee->signature().is_stateful();
  }
  return IsAssignment(op) || std::ranges::any_of(graph.inputs(node), [&](Edge input) {
           return input.node >= 0 && !input.is_control() &&
                  graph.role(input.node) == Role::kArgument &&
                  def.signature().input_arg(input.node).type() == proto::DT_RESOURCE;
         });
}

// Adds the effects that neither a result nor a control output leads to.
void FunctionLibrary::AddLooseEffects(const proto::FunctionDef& def, Function& function) {
  const NodeGraph& graph = function.graph;
  std::vector<int> roots;
  for (const Edge result : function.results) roots.push_back(result.node);
  for (const Edge effect : function.effects) roots.push_back(effect.node);
  const std::vector<bool> is_needed = Ancestors(graph, roots);
  bool has_dataflow = false;
  for (int node = 0; node < graph.size(); ++node) has_dataflow |= IsControlFlow(graph.role(node));
  for (int node = def.signature().input_arg_size(); node < graph.size(); ++node) {
    if (is_needed[node] || !HasEffect(def, graph, node)) continue;
    // An effect behind a Switch is refused, which a mere check is not worth.
    if (has_dataflow && graph.def(node).op() == "Assert") continue;
    function.effects.push_back({node, Edge::kControl});
  }
}

absl::StatusOr<std::shared_ptr<const Function>> FunctionLibrary::Build(
    const proto::FunctionDef& def, const Bindings& bindings, Effects effects, const Scope& scope) {
  if (std::ranges::any_of(def.signature().input_arg(), IsList) ||
      std::ranges::any_of(def.signature().output_arg(), IsList)) {
    return absl::UnimplementedError("a list as one argument or result is not supported");
  }
  absl::flat_hash_map<const proto::NodeDef*, UnknownPorts> unknown;
  const auto find_port = [&](const proto::NodeDef& node, std::string_view output, int index) {
    if (const tf::Operator* op = tf::FindOperator(node.op())) {
      return RegisteredPort(*op, node, bindings, output, index);
    }
    if (const auto callee = Find(node.op()); callee.ok() && *callee != nullptr) {
      return CalleePort(**callee, output, index);
    }
    return unknown[&node].Find(output, index);
  };
  INLET_ASSIGN_OR_RETURN(NodeGraph graph, NodeGraph::Of(def, find_port));
  auto function = std::make_shared<Function>(std::move(graph));

  absl::flat_hash_map<std::string_view, std::string_view> returned;
  for (const proto::StringEntry& entry : def.ret()) returned[entry.key()] = entry.value();
  for (const auto& output : def.signature().output_arg()) {
    function->results.push_back(function->graph.FindInFunction(returned[output.name()], find_port));
    INLET_REQUIRE(function->results.back().node >= 0 && !function->results.back().is_control(),
                  "nothing computes its result ", Quoted(output.name()));
  }
  for (const proto::StringEntry& entry : def.control_ret()) {
    function->effects.push_back({function->graph.Find(entry.value()), Edge::kControl});
    INLET_REQUIRE(function->effects.back().node >= 0, "it has no node ", Quoted(entry.value()));
  }
  if (effects == Effects::kAll) AddLooseEffects(def, *function);
  // Results first, so that a weight is read next to its use.
  std::vector<Edge> targets = function->results;
  targets.insert(targets.end(), function->effects.begin(), function->effects.end());
  for (const Edge target : scope.Targets()) targets.push_back(target);
  INLET_ASSIGN_OR_RETURN(function->plan, MakePlan(function->graph, targets, scope.cuts, limits_));
  return function;
}

}  // namespace inlet

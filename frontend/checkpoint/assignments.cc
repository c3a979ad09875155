#include "frontend/checkpoint/assignments.h"

#include <algorithm>
#include <deque>

#include "absl/container/node_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "frontend/decode.h"
#include "ir/status.h"

namespace inlet {
namespace {

struct Body {
  explicit Body(const proto::FunctionDef& function) : def(function), index(function.node_def()) {
    const auto& declared = function.signature().input_arg();
    for (int i = 0; i < declared.size(); ++i) arguments.emplace(declared[i].name(), i);
    for (const proto::StringEntry& entry : function.ret()) results[entry.key()] = entry.value();
  }

  const proto::FunctionDef& def;
  NodeIndex index;
  absl::flat_hash_map<std::string_view, int> arguments;
  absl::flat_hash_map<std::string_view, std::string_view> results;
};

// The graph, or one call of a function.
struct Scope {
  const NodeIndex& index;
  const Body* body = nullptr;
  const Scope* caller = nullptr;
  const proto::NodeDef* call = nullptr;
  int depth = 0;
};

// Null if it could not be followed.
struct Producer {
  const Scope* scope = nullptr;
  const proto::NodeDef* node = nullptr;
  int output = 0;
};

// In a function this is the place within one named output, which is all that restore operations
// and calls have.
int OutputOfInput(std::string_view input) {
  const size_t colon = input.rfind(':');
  int output = 0;
  const bool stated = colon != input.npos && absl::SimpleAtoi(input.substr(colon + 1), &output);
  return stated && output > 0 ? output : 0;
}

const proto::TensorProto* ConstantOf(const Producer& producer) {
  if (producer.node == nullptr || producer.node->op() != "Const") return nullptr;
  return &FindAttr(*producer.node, "value").tensor();
}

std::string_view StringAt(const proto::TensorProto* tensor, int index) {
  if (tensor == nullptr || tensor->string_val().empty()) return {};
  return tensor->string_val(std::min(index, tensor->string_val_size() - 1));
}

class Finder {
 public:
  Finder(GraphSource& source, const Limits& limits)
      : source_(source), max_depth_(limits.max_depth), steps_left_(limits.max_nodes) {}

  absl::StatusOr<std::vector<Assignment>> Run(const NodeIndex& index,
                                              const std::vector<int>& roots) {
    const Scope top{index};
    for (const int place : index.Ancestors(roots)) Visit(top, index.nodes()[place]);
    INLET_RETURN_IF_ERROR(status_);
    return std::move(found_);
  }

 private:
  bool Step() {
    if (--steps_left_ < 0) status_.Update(Invalid("restoring the variables takes too many nodes"));
    return status_.ok();
  }

  // Null unless `node` calls a function.
  const Scope* Enter(const Scope& scope, const proto::NodeDef& node) {
    const bool by_attribute = node.op().ends_with("PartitionedCall");
    const auto function =
        source_.FindFunction(by_attribute ? FindAttr(node, "f").func().name() : node.op());
    status_.Update(function.status());
    if (!function.ok() || *function == nullptr) return nullptr;
    if (scope.depth >= max_depth_) {
      status_.Update(Invalid("calls of ", Quoted((*function)->signature().name()),
                             " are recursive, or nested too deeply"));
      return nullptr;
    }
    const Body& body = bodies_.try_emplace(*function, **function).first->second;
    return &scopes_.emplace_back(Scope{body.index, &body, &scope, &node, scope.depth + 1});
  }

  // Looks through identities, arguments and results.
  Producer Trace(const Scope* scope, const proto::NodeDef& user, int operand) {
    const auto input_of = [](const proto::NodeDef& node, int i) {
      return i < node.input_size() && !node.input(i).starts_with('^')
                 ? std::string_view(node.input(i))
                 : std::string_view();
    };
    for (std::string_view input = input_of(user, operand); !input.empty() && Step();) {
      if (scope->body != nullptr && !absl::StrContains(input, ':')) {
        const auto argument = scope->body->arguments.find(input);
        if (argument == scope->body->arguments.end()) break;
        input = input_of(*scope->call, argument->second);
        scope = scope->caller;
        continue;
      }
      const proto::NodeDef* node = scope->index.Find(input);
      if (node == nullptr) break;
      const int output = OutputOfInput(input);
      if (node->op() == "Identity" || node->op() == "IdentityN") {
        input = input_of(*node, output);
        continue;
      }
      const Scope* callee = Enter(*scope, *node);
      if (callee == nullptr) return {scope, node, output};
      const auto& declared = callee->body->def.signature().output_arg();
      if (output >= declared.size()) break;
      const auto result = callee->body->results.find(declared[output].name());
      if (result == callee->body->results.end()) break;
      input = result->second;
      scope = callee;
    }
    return {};
  }

  void Visit(const Scope& scope, const proto::NodeDef& node) {
    if (!Step()) return;
    if (const Scope* callee = Enter(scope, node)) {
      for (const proto::NodeDef& inner : callee->index.nodes()) Visit(*callee, inner);
    } else if (node.op().starts_with("Assign") || node.op().starts_with("Scatter") ||
               node.op().starts_with("ResourceScatter")) {
      Record(scope, node);
    }
  }

  void Record(const Scope& scope, const proto::NodeDef& node) {
    const Producer target = Trace(&scope, node, 0);
    if (target.node == nullptr || !IsVariableOp(target.node->op())) return;
    Assignment& assignment = found_.emplace_back(Assignment{target.node});
    if (node.op() != "Assign" && node.op() != "AssignVariableOp") return;
    const Producer value = Trace(&scope, node, 1);
    if (value.node == nullptr) return;
    assignment.constant = ConstantOf(value);
    const std::string& op = value.node->op();
    if (op != "RestoreV2" && op != "RestoreSlice" && op != "Restore") return;
    assignment.key = StringAt(ConstantOf(Trace(value.scope, *value.node, 1)), value.output);
    assignment.slice = StringAt(ConstantOf(Trace(value.scope, *value.node, 2)), value.output);
  }

  GraphSource& source_;
  int max_depth_;
  int64_t steps_left_;
  absl::Status status_;
  absl::node_hash_map<const proto::FunctionDef*, Body> bodies_;
  std::deque<Scope> scopes_;
  std::vector<Assignment> found_;
};

}  // namespace

absl::StatusOr<std::vector<Assignment>> FindAssignments(GraphSource& source, const NodeIndex& index,
                                                        const std::vector<int>& roots,
                                                        const Limits& limits) {
  return Finder(source, limits).Run(index, roots);
}

}  // namespace inlet

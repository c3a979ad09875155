#include "frontend/tensorflow/restore/program.h"

#include <algorithm>
#include <array>

#include "frontend/tensorflow/graph/nodes.h"
#include "ir/evaluator.h"
#include "ir/status.h"
#include "ops/tf/registry.h"
#include "ops/tf/structure.h"
#include "passes/lower/lower.h"

namespace inlet {
namespace {

VariableId IdOfTablePart(const Node& table, std::string_view part) {
  const std::string& shared_name = table.attr("shared_name").s();
  return {table.attr("container").s(),
          absl::StrCat(shared_name.empty() ? table.origin().Name() : shared_name, ":", part)};
}

bool HoldsState(const Node& node) {
  return IsVariableOp(node.op().name) || IsTableOp(node.op().name);
}

VariableId IdOf(const Node& variable) {
  if (IsTableOp(variable.op().name)) return IdOfTable(variable);
  return IdOfVariable(variable.attr("container").s(), variable.attr("shared_name").s(),
                      variable.origin().Name());
}

bool IsIdentity(const Node& node) {
  return node.op().name == "Identity" || node.op().name == "IdentityN";
}

Value BeforeIdentities(Value value) {
  while (IsIdentity(*value.node())) value = value.node()->operand(value.index());
  return value;
}

// Visits `node`, and the nodes and boundaries of the regions inside it.
void WalkFrom(const Node& node, absl::FunctionRef<void(const Node&)> visit) {
  visit(node);
  for (const Region* region : node.regions()) {
    for (const Node& inner : *region) WalkFrom(inner, visit);
    visit(region->boundary());
  }
}

// For each value, the variable that can be written through it, or null. Where a branch or a loop
// chooses among variables, that node stands for any of them.
class Handles {
 public:
  explicit Handles(const Module& module) : variables_(module.value_id_limit()) {}

  // Takes the nodes in the order of WalkFrom, and reports the variables that each may write.
  void Visit(const Node& node, absl::FunctionRef<void(const Node&)> write) {
    const tf::Operator* op = tf::AsOperator(node.op());
    if (node.is_boundary()) {
      if (!node.parent().owner()->Is(tf::kWhileRegion)) LeaveBranch(node.parent());
    } else if (node.Is(tf::kWhileRegion)) {
      EnterLoop(node);
    } else if (node.Is(tf::kUnknown)) {
      for (const Value operand : node.operands()) {
        if (At(operand) != nullptr) write(*At(operand));
      }
    } else if (HoldsState(node)) {
      At(node.result()) = &node;
    } else if (IsIdentity(node)) {
      // TensorFlow's Identity reads a reference variable, rather than passing it on.
      if (node.op().name == "Identity" && node.result().dtype() != DType::kResource) return;
      for (int i = 0; i < node.operand_count(); ++i) At(node.result(i)) = At(node.operand(i));
    } else if (op != nullptr && node.operand_count() > 0 && At(node.operand(0)) != nullptr) {
      // An operator that writes a variable gives either nothing or the variable.
      const std::vector<tf::Argument>& outputs = op->signature.outputs();
      if (!outputs.empty() && !outputs.front().is_ref) return;
      write(*At(node.operand(0)));
      At(node.result()) = At(node.operand(0));
    }
  }

 private:
  const Node*& At(Value value) { return variables_[value.id()]; }

  void EnterLoop(const Node& loop) {
    const Region& body = loop.region(1);
    for (int i = 0; i < loop.operand_count(); ++i) {
      const bool may_change = loop.operand(i).dtype() == DType::kResource &&
                              BeforeIdentities(body.result(i)) != body.argument(i);
      At(loop.result(i)) = may_change ? &loop : At(loop.operand(i));
      for (const Region* region : loop.regions()) At(region->argument(i)) = At(loop.result(i));
    }
  }

  void LeaveBranch(const Region& branch) {
    for (int i = 0; i < std::ssize(branch.results()); ++i) {
      const Node* own = At(branch.result(i));
      const Node*& joined = At(branch.owner()->result(i));
      if (own != nullptr) joined = joined == nullptr || joined == own ? own : branch.owner();
    }
  }

  std::vector<const Node*> variables_;
};

// An element of the string constant that is an operand of `node`. The last one repeats.
absl::StatusOr<std::string_view> StringAt(const Node& node, int operand, size_t index) {
  if (operand >= node.operand_count()) return "";
  const Value source = BeforeIdentities(node.operand(operand));
  INLET_REQUIRE(source.node()->op().name == "Const" && source.dtype() == DType::kString,
                "its keys are computed, which is not supported");
  const Tensor& strings =
      source.node()->attrs().OrEmpty("value", Attribute::Kind::kTensor).tensor();
  if (strings.dtype() != DType::kString || strings.size() == 0) return "";
  return strings.StringAt(std::min<int64_t>(index, strings.size() - 1));
}

bool HasSeed(const Node& node) {
  return std::ranges::any_of(std::array{"seed", "seed2"}, [&](const char* name) {
    const Attribute* seed = node.attrs().Find(name);
    return seed != nullptr && *seed != Attribute(int64_t{0});
  });
}

}  // namespace

VariableId IdOfVariable(std::string_view container, std::string_view shared_name,
                        std::string_view node) {
  const bool is_private = shared_name.empty() || shared_name == tf::kAnonymousName;
  return {std::string(container), std::string(is_private ? node : shared_name)};
}

VariableId IdOfTable(const Node& table) { return IdOfTablePart(table, "keys"); }

void AnnotateTable(Node& table, const LoadedVariables& variables) {
  Attributes attributes = table.attrs();
  for (const std::string_view part : {"keys", "values"}) {
    const auto found = variables.find(IdOfTablePart(table, part));
    if (found == variables.end() || !found->second.value) return;
    attributes.Set(absl::StrCat("_", part), *found->second.value);
  }
  table.set_attrs(std::move(attributes));
}

LoadingProgram::LoadingProgram(std::unique_ptr<Module> module,
                               std::optional<std::string_view> filename, const Assets& assets)
    : module_(std::move(module)),
      filename_(filename),
      assets_(&assets),
      is_needed_(module_->value_id_limit()),
      is_lowered_(module_->node_id_limit()) {
  FindWriters();
}

void LoadingProgram::FindWriters() {
  Handles handles(*module_);
  for (const Node& outer : module_->main()) {
    const auto write = [&](const Node& variable) {
      (variable.regions().empty() ? writers_[IdOf(variable)] : writers_of_any_).push_back(&outer);
    };
    WalkFrom(outer, [&](const Node& node) { handles.Visit(node, write); });
  }
}

bool LoadingProgram::ReadsCheckpoint(const Node& node) const {
  if (!filename_ || !node.Is(tf::kUnknown) || node.operand_count() < 2) return false;
  const std::string_view op = node.attr("_op").s();
  return (op == "RestoreV2" || op == "RestoreSlice" || op == "Restore") &&
         (filename_->empty() ||
          BeforeIdentities(node.operand(0)).node()->origin().Name() == *filename_);
}

void LoadingProgram::NeedVariable(const Entry& variable) {
  const auto writers = writers_.find(variable.first);
  if (writers == writers_.end()) return;
  for (const Node* writer : writers->second) pending_.emplace_back(writer->result(), &variable);
}

absl::Status LoadingProgram::Need(const Node& node, const Entry& reason,
                                  LoadedVariables& variables) {
  absl::Status status;
  WalkFrom(node, [&](const Node& inner) {
    if (inner.Is(tf::kUnknown)) {
      status.Update(absl::UnimplementedError(absl::StrCat(
          reason.first.second.ends_with(":keys") ? "table " : "variable ",
          Quoted(reason.second.node), " depends on node ", Quoted(inner.origin().Name()), " (",
          Printable(inner.attr("_op").s()),
          "), which inlet cannot run; load the model in TensorFlow, and export it without that")));
    }
    if (HoldsState(inner)) {
      const auto [entry, is_new] = variables.try_emplace(IdOf(inner), inner.origin().Name());
      if (is_new) NeedVariable(*entry);
    }
    if (HasSeed(inner)) seeded_ = &inner;
    for (const Value operand : inner.operands()) {
      if (&operand.node()->parent() == &module_->main()) pending_.emplace_back(operand, &reason);
    }
  });
  return status;
}

absl::Status LoadingProgram::NeedPending(LoadedVariables& variables) {
  while (!pending_.empty()) {
    const auto [value, reason] = pending_.back();
    pending_.pop_back();
    if (is_needed_[value.id()]) continue;
    is_needed_[value.id()] = true;
    const Node& node = *value.node();
    if (ReadsCheckpoint(node)) {
      restores_.emplace_back(value, reason);
      continue;
    }
    if (const auto asset = assets_->paths.find(node.origin().Name());
        asset != assets_->paths.end()) {
      restored_tensors_[&node] = {Tensor::FromStrings({}, {asset->second})};
      continue;
    }
    if (IsIdentity(node)) {
      pending_.emplace_back(node.operand(value.index()), reason);
    } else if (!is_lowered_[node.id()]) {
      INLET_RETURN_IF_ERROR(Need(node, *reason, variables));
    }
    is_lowered_[node.id()] = true;
  }
  return absl::OkStatus();
}

absl::Status LoadingProgram::Select(LoadedVariables& variables) {
  for (const Entry& variable : variables) NeedVariable(variable);
  const Entry& any = pending_.empty() ? *variables.begin() : *pending_.front().second;
  for (const Node* writer : writers_of_any_) pending_.emplace_back(writer->result(), &any);
  has_work_ = !pending_.empty();
  if (!has_work_) return absl::OkStatus();
  std::ranges::reverse(pending_);
  return NeedPending(variables);
}

absl::Status LoadingProgram::Restore(Checkpoint& checkpoint) {
  for (const auto& [value, variable] : restores_) {
    const Node& node = *value.node();
    CheckpointRequest request{.variable = variable->second.node, .dtype = value.dtype()};
    INLET_ASSIGN_OR_RETURN(request.key, StringAt(node, 1, value.index()));
    INLET_ASSIGN_OR_RETURN(request.slice, StringAt(node, 2, value.index()));
    std::vector<Tensor>& tensors = restored_tensors_[&node];
    tensors.resize(node.result_count());
    INLET_ASSIGN_OR_RETURN(tensors[value.index()], checkpoint.Read(request));
  }
  return absl::OkStatus();
}

absl::Status LoadingProgram::Run(LoadedVariables& variables) {
  if (!has_work_) return absl::OkStatus();
  module_->main().Walk([&](Node& node) {
    if (IsTableOp(node.op().name)) AnnotateTable(node, variables);
    if (!IsVariableOp(node.op().name)) return;
    const auto variable = variables.find(IdOf(node));
    if (variable == variables.end() || !variable->second.value) return;
    Attributes attributes = node.attrs();
    attributes.Set("_value", *variable->second.value);
    node.set_attrs(std::move(attributes));
  });
  const std::vector<Tensor> unneeded;
  const auto known_results = [&](const Node& node) -> const std::vector<Tensor>* {
    if (&node.parent() != &module_->main() || is_lowered_[node.id()]) return nullptr;
    const auto restored = restored_tensors_.find(&node);
    return restored != restored_tensors_.end() ? &restored->second : &unneeded;
  };
  const auto read_file = [&](std::string_view path) { return assets_->Read(path); };
  INLET_ASSIGN_OR_RETURN(
      const std::unique_ptr<Module> core,
      LowerToCore(*module_, {.known_results = known_results, .read_file = read_file}));
  return Evaluate(*core, variables);
}

absl::Status LoadingProgram::Evaluate(Module& core, LoadedVariables& variables) {
  bool computes = false;
  core.main().Walk([&](const Node& node) {
    computes |= !node.Is(kConst);
    is_random_ |= node.op().Has(kNondeterministic);
  });
  if (is_random_ && seeded_ != nullptr) {
    return absl::UnimplementedError(
        absl::StrCat(seeded_->Describe(),
                     " overwrites a variable with seeded random numbers, which inlet cannot "
                     "reproduce; export the model without that initializer"));
  }
  // A weight that passes through unchanged is a constant here, and stays mapped.
  std::vector<std::optional<Tensor>*> computed;
  std::vector<std::string> names;
  std::vector<Value> results;
  for (Variable& variable : core.variables()) {
    if (variable.result < 0) continue;
    const Value result = core.main().result(std::exchange(variable.result, -1));
    std::optional<Tensor>& value =
        variables[IdOfVariable(variable.container, variable.shared_name, variable.name)].value;
    if (result.constant() != nullptr) {
      value = *result.constant();
      continue;
    }
    computed.push_back(&value);
    names.push_back(variable.name);
    results.push_back(result);
  }
  if (!computes && computed.empty()) return absl::OkStatus();
  core.SetOutputs(std::move(names), results);
  INLET_ASSIGN_OR_RETURN(std::vector<Tensor> values, Evaluator(core).Run({}));
  for (size_t i = 0; i < computed.size(); ++i) *computed[i] = std::move(values[i]);
  return absl::OkStatus();
}

}  // namespace inlet

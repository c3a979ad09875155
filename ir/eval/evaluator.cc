#include "ir/evaluator.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_join.h"
#include "ir/eval/machine.h"
#include "ir/eval/schedule.h"
#include "ir/status.h"

namespace inlet {
namespace {

// Checks the tensors of one call against their types, in which each symbol has one size.
class FeedChecker {
 public:
  explicit FeedChecker(const Limits& limits) : limits_(limits) {}

  absl::Status Check(const std::string& what, const Type& type, const Tensor& tensor) {
    const Type given = Type::Of(tensor);
    INLET_REQUIRE(IsData(tensor.dtype()), what, " has no value");
    INLET_REQUIRE(Compatible(type, given), what, " must be ", type, ", but is ", given);
    INLET_REQUIRE(tensor.rank() <= limits_.max_rank, what, " has rank ", tensor.rank(),
                  ", past the limit of ", limits_.max_rank);
    for (int axis = 0; axis < type.rank(); ++axis) {
      const Dim dim = type.dim(axis);
      if (dim.expression() == nullptr) continue;
      const int64_t size = tensor.dim(axis);
      const Binding& first = bindings_.try_emplace(dim, size, what).first->second;
      INLET_REQUIRE(first.size == size, what, " must be ", type, ", but is ", given, ": ", dim,
                    " is ", first.size, " in ", first.source);
    }
    return absl::OkStatus();
  }

 private:
  struct Binding {
    int64_t size;
    std::string source;
  };

  const Limits& limits_;
  absl::flat_hash_map<Dim, Binding> bindings_;
};

std::string Describe(const Variable& variable) {
  return absl::StrCat("variable ", Quoted(variable.name));
}

}  // namespace

struct Evaluator::Impl {
  absl::StatusOr<std::vector<Tensor>> Arguments(std::vector<Tensor> inputs) const {
    const std::vector<std::string>& names = module.input_names();
    INLET_REQUIRE(inputs.size() == names.size(), "the model takes ", names.size(), " inputs (",
                  Printable(absl::StrJoin(names, ", ")), "), but is given ", inputs.size());
    FeedChecker checker(module.limits());
    for (size_t i = 0; i < inputs.size(); ++i) {
      INLET_RETURN_IF_ERROR(
          checker.Check("input " + Quoted(names[i]), module.inputs()[i].type(), inputs[i]));
    }
    inputs.resize(module.main().arguments().size());
    for (size_t i = 0; i < state.size(); ++i) {
      const Variable& variable = module.variables()[i];
      if (!variable.argument) continue;
      INLET_REQUIRE(IsData(state[i].dtype()), Describe(variable), " (", variable.type,
                    ") has no stored value: feed it, or name a checkpoint that holds it");
      INLET_RETURN_IF_ERROR(checker.Check(Describe(variable), variable.argument.type(), state[i]));
      inputs[variable.argument.index()] = state[i];
    }
    return inputs;
  }

  const Module& module;
  Schedule schedule;
  Machine machine;
  absl::Status loaded;
  std::vector<Tensor> state;  // By variable.
};

Evaluator::Evaluator(const Module& module, uint64_t seed)
    : impl_(new Impl{module, Schedule::Of(module.main()), Machine(module.limits(), seed)}) {
  impl_->loaded = impl_->machine.Load(impl_->schedule);
  for (const Variable& variable : module.variables()) {
    impl_->state.push_back(variable.stored.value_or(Tensor()));
  }
}

Evaluator::~Evaluator() = default;

absl::Status Evaluator::SetVariable(std::string_view name, Tensor value) {
  const std::vector<Variable>& variables = impl_->module.variables();
  const auto found = std::ranges::find(variables, name, &Variable::name);
  if (found == variables.end()) {
    return absl::NotFoundError(absl::StrCat("the model has no variable ", Quoted(name)));
  }
  INLET_RETURN_IF_ERROR(
      FeedChecker(impl_->module.limits()).Check(Describe(*found), found->type, value));
  impl_->state[found - variables.begin()] = std::move(value);
  return absl::OkStatus();
}

void Evaluator::SetInterruptCheck(std::function<absl::Status()> check) {
  impl_->machine.SetInterruptCheck(std::move(check));
}

absl::StatusOr<std::vector<Tensor>> Evaluator::Run(std::vector<Tensor> inputs) {
  const Module& module = impl_->module;
  INLET_REQUIRE(module.level() == Level::kCore, "only a module at level core can run");
  INLET_RETURN_IF_ERROR(impl_->loaded);
  INLET_ASSIGN_OR_RETURN(std::vector<Tensor> arguments, impl_->Arguments(std::move(inputs)));
  INLET_ASSIGN_OR_RETURN(std::vector<Tensor> results,
                         impl_->machine.Run(impl_->schedule.main, std::move(arguments)));
  const std::vector<std::string>& names = module.output_names();
  for (size_t i = 0; i < names.size(); ++i) {
    INLET_RETURN_IF_ERROR(
        WithContext(impl_->machine.MakeDense(results[i]), "output " + Quoted(names[i])));
  }
  for (size_t i = 0; i < impl_->state.size(); ++i) {
    if (const int result = module.variables()[i].result; result >= 0) {
      impl_->state[i] = results[result];
    }
  }
  results.resize(names.size());
  return results;
}

absl::StatusOr<std::vector<Tensor>> EvaluateOp(const OpDef& op, absl::Span<const Tensor> operands,
                                               const Attributes& attributes, const Limits& limits) {
  if (!op.attributes.empty()) INLET_RETURN_IF_ERROR(CheckAttributes(op, attributes));
  return Machine(limits).RunOp(op, operands, attributes);
}

absl::StatusOr<std::vector<Tensor>> EvaluateConstantNode(const Node& node) {
  const Schedule schedule = Schedule::Of(node);
  Machine machine(node.module().limits());
  machine.FoldFor(node.module());
  INLET_RETURN_IF_ERROR(machine.Load(schedule));
  return machine.Run(schedule.main, {});
}

}  // namespace inlet

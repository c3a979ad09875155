// Variables, the state of recurrent layers, and hash tables. CALL_ONCE is run on import, and what
// it leaves in them are their first values.

#include "absl/container/flat_hash_set.h"
#include "frontend/tflite/translator.h"
#include "ir/evaluator.h"
#include "ops/host/ops.h"

namespace inlet::tflite {
namespace {

int64_t DistinctCount(const Tensor& keys) {
  if (keys.is_splat()) return 1;
  absl::flat_hash_set<std::string_view> distinct;
  const int width = ByteSize(keys.dtype());
  for (int64_t i = 0; i < keys.size(); ++i) {
    distinct.insert(keys.dtype() == DType::kString ? keys.StringAt(i)
                                                   : keys.bytes().substr(i * width, width));
  }
  return std::ssize(distinct);
}

}  // namespace

Values Translator::UseResource(const OperatorDef& op, const Values& operands, Frame& frame) {
  const size_t expected = op.code->definition->places.size();
  if (!Require(operands.size() == expected, op.code->name, " takes ", expected, " operands")) {
    return {};
  }
  if (op.Is("CALL_ONCE")) {
    RunOnce(op.subgraphs[0]);
    return {};
  }
  const bool is_table = op.code->name.starts_with("HASHTABLE");
  if (operands.empty()) {
    const Attributes options = Take(OptionsOf(op));
    if (!Require(op.outputs.size() == 1, "must have one result")) return {};
    const std::string container = is_table ? "" : options["container"].s();
    const std::string name =
        is_table ? absl::StrCat(options["table_id"].i()) : options["shared_name"].s();
    const auto entry =
        shared_->resources.try_emplace({is_table, container, name}, container, name, is_table);
    frame.resources[op.outputs[0]] = &entry.first->second;
    return {Value()};
  }
  const auto found = frame.resources.find(op.inputs[0]);
  if (!Require(found != frame.resources.end() && found->second->is_table == is_table &&
                   std::ranges::count(operands, Value()) == 1,
               "its first operand, and no other, must be a ", is_table ? "table" : "variable")) {
    return {};
  }
  Resource& resource = *found->second;
  if (is_table) return UseTable(op, operands, resource);
  if (op.Is("ASSIGN_VARIABLE")) {
    Write(resource, operands[1]);
    return {};
  }
  if (!Require(op.outputs.size() == 1, "must have one result")) return {};
  return {Read(resource, frame.graph.tensors[op.outputs[0]].dtype)};
}

// Only the first import into a table counts, and only the first of equal keys.
Values Translator::UseTable(const OperatorDef& op, const Values& operands, Resource& table) {
  if (op.Is("HASHTABLE_IMPORT")) {
    const Tensor *keys = operands[1].constant(), *values = operands[2].constant();
    if (keys == nullptr || values == nullptr || &region() != &module().main()) {
      Fail(absl::UnimplementedError(
          "filling a table in a branch or a loop, or with other than constants, is not supported"));
    } else if (!table.keys) {
      table.keys = keys->Reshaped({keys->size()});
      table.values = values->Reshaped({values->size()});
    }
    return {};
  }
  if (!Require(table.keys.has_value(), "nothing fills its table before it runs")) return {};
  const int64_t count = DistinctCount(*table.keys);
  if (op.Is("HASHTABLE_SIZE")) return {Vector({count})};
  const auto column = [&](const Tensor& tensor) {
    return count == table.keys->size() ? Const(tensor) : Reverse(Const(tensor), {0});
  };
  return {Apply1(host::kLookup, {operands[1], column(*table.keys), column(*table.values),
                                 Gather(Reshape(operands[2], {-1}), 0)})};
}

void Translator::RunOnce(int subgraph) {
  if (shared_->has_run[subgraph] ||
      !Require(&region() == &module().main() && !is_initializing_,
               "CALL_ONCE may not lie in a branch, a loop or another CALL_ONCE")) {
    return;
  }
  shared_->has_run[subgraph] = true;
  Module scratch(Level::kTf, module().shared_context());
  Translator once(model_, scratch, options_);
  once.shared_ = shared_;
  once.is_initializing_ = true;
  std::vector<Resource*> assigned;
  once.Inline(model_.subgraphs[subgraph], {}, assigned);
  assigned.clear();
  Values values;
  for (auto& [name, resource] : shared_->resources) {
    const Value value = std::exchange(resource.initial, {});
    Require(!value || !resource.is_used, "it assigns a variable that has already been used");
    if (value.constant() != nullptr) {
      resource.values = *value.constant();
    } else if (value) {
      assigned.push_back(&resource);
      values.push_back(value);
    }
  }
  Fail(once.status());
  if (!ok() || values.empty()) return;
  scratch.SetOutputs(std::vector<std::string>(values.size()), values);
  const std::unique_ptr<Module> core = Take(once.Lower());
  if (!ok()) return;
  core->main().Walk([&](const Node& node) {
    if (node.Is(core::kRandom) || node.Is(core::kWhile)) {
      Fail(absl::UnimplementedError(
          "a variable that gets its first value at random or from a loop is not supported"));
    }
  });
  if (!ok()) return;
  const std::vector<Tensor> results = Take(Evaluator(*core).Run({}));
  for (size_t i = 0; i < results.size(); ++i) assigned[i]->values = results[i];
}

// It starts as real zeros, which are the zero point of a quantized tensor.
Translator::Resource& Translator::StateOf(const TensorDef& tensor) {
  Require(!is_initializing_, "CALL_ONCE may not use the state of a recurrent layer");
  const auto [entry, is_new] = shared_->states.try_emplace(&tensor);
  Resource& state = entry->second;
  if (!is_new) return state;
  state.container = absl::StrCat("state ", shared_->states.size());
  state.name = tensor.name;
  const std::optional<Quantization> levels = Take(QuantizationOf(tensor));
  const Ints shape = StoredShape(tensor);
  if (Require(IsNumeric(tensor.dtype), "state cannot be of type ", tensor.dtype)) {
    const Tensor zero =
        Tensor::FromInts(tensor.dtype, {}, {levels ? levels->zero_point.IntAt(0) : 0});
    state.values = Take(Tensor::Splat(zero, {shape.begin(), shape.end()}));
  }
  return state;
}

Value Translator::HandleOf(Resource& variable, DType dtype) {
  variable.is_used = true;
  Attributes attributes = {{"container", variable.container},
                           {"shared_name", variable.name.empty() ? "variable" : variable.name},
                           {"dtype", dtype},
                           {"shape", PartialShape()}};
  if (const std::optional<Tensor>& first = variable.values) {
    attributes.Set("shape", PartialShape(Ints(first->shape().begin(), first->shape().end())));
    attributes.Set("_value", *first);
  }
  // The variable is named after this node.
  const Origin user = origin();
  set_origin(module().context().MakeOrigin(attributes["shared_name"].s()));
  const Values handle = AddTensorFlow(*tf::FindOperator("VarHandleOp"), {}, attributes, false);
  set_origin(user);
  return ok() ? handle[0] : Value();
}

Value Translator::Read(Resource& variable, DType dtype) {
  if (is_initializing_) {
    Require(variable.initial || variable.values, "reads a variable that has no value");
    return variable.initial || !ok() ? variable.initial : Const(*variable.values);
  }
  const Values read = AddTensorFlow(*tf::FindOperator("ReadVariableOp"),
                                    {HandleOf(variable, dtype)}, {{"dtype", dtype}}, true);
  return ok() ? read[0] : Value();
}

void Translator::Write(Resource& variable, Value value) {
  if (!is_initializing_) {
    AddTensorFlow(*tf::FindOperator("AssignVariableOp"), {HandleOf(variable, value.dtype()), value},
                  {}, true);
  } else if (Require(&region() == &module().main(),
                     "CALL_ONCE may not assign in a branch or a loop")) {
    variable.initial = value;
  }
}

}  // namespace inlet::tflite

// How a call reaches its lowering, and its weights and states. arguments.cc has the other getters.

#include "ops/keras/lowering.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace inlet::keras {
namespace {

// Only the sizes that are known must agree.
bool Fits(const Dims& actual, const Dims& needed) {
  return std::ranges::equal(actual, needed, [](Dim a, Dim b) { return !b.is_static() || a == b; });
}

}  // namespace

Results::Results(const Values& values) {
  for (const Value value : values) tensors.push_back({value});
}

DType Lowering::float_dtype() const {
  // The first layer of an old model states the dtype of the input, which may be one of integers.
  return IsFloat(layer().ComputeDType()) ? layer().ComputeDType() : DType::kFloat32;
}

Value Lowering::Unsupported(std::string_view what) {
  return Fail(absl::UnimplementedError(absl::StrCat(what, " is not supported")));
}

void Lowering::BindParameters() {
  const LayerDef& def = *layer().def;
  const Json& positional = (*frame_->arguments)["args"];
  const Json& keywords = (*frame_->arguments)["kwargs"];
  size_t taken = 0;
  for (size_t i = 0; i < def.parameters.size(); ++i) {
    const LayerDef::Parameter& parameter = def.parameters[i];
    const Json* value = nullptr;
    if (i < def.argument_count && taken < positional.items.size()) {
      value = parameter.is_variadic ? &positional : &positional.items[taken];
      taken = parameter.is_variadic ? positional.items.size() : taken + 1;
    }
    for (const Json* source : {&keywords, &layer().config}) {
      for (const std::string_view name : parameter.names) {
        if (value == nullptr) value = source->Find(name);
      }
    }
    if (value == nullptr && parameter.default_value) value = &*parameter.default_value;
    frame_->values.push_back(value);
  }
  frame_->was_read.resize(def.parameters.size());
  Require(taken == positional.items.size(), "it is called with too many arguments");
  for (size_t i = 0; i < keywords.keys.size(); ++i) {
    if (!def.Accepts(keywords.keys[i], keywords.items[i])) {
      Unsupported("the argument " + Quoted(keywords.keys[i]));
    }
  }
}

void Lowering::CheckOptionsWereRead() {
  for (size_t i = 0; i < frame_->values.size(); ++i) {
    const LayerDef::Parameter& parameter = layer().def->parameters[i];
    const Json* value = frame_->values[i];
    if (frame_->was_read[i] || parameter.is_ignored || value == nullptr || value->is_null() ||
        (parameter.default_value && *value == *parameter.default_value)) {
      continue;
    }
    Unsupported(absl::StrCat(parameter.names[0], "=", value->Excerpt()));
  }
}

void Lowering::Enter(Frame frame, absl::FunctionRef<void()> use) {
  if (!Require(frame.layer->def != nullptr, "the layer ", Quoted(frame.layer->name),
               " cannot be used here")) {
    return;
  }
  Frame* const outer = std::exchange(frame_, &frame);
  BindParameters();
  if (is_training() &&
      (layer().config["dropout"].is_true() || layer().config["recurrent_dropout"].is_true())) {
    Unsupported("dropout in a call with training=True");
  }
  if (ok()) use();
  if (ok()) CheckOptionsWereRead();
  frame_ = outer;
}

void Lowering::Within(const Layer& child, absl::FunctionRef<void()> use) {
  const Json no_arguments;
  Enter({&child, &no_arguments, {}, is_training(), frame_->path}, use);
}

Results Lowering::Run(Frame frame) {
  if (++call_count_ > module().limits().max_nodes) {
    return Fail(absl::ResourceExhaustedError("the model makes too many calls"));
  }
  if (frame.layer == nullptr) return frame.operands[0];
  if (frame.layer->graph) return RunModel(frame);
  Results results;
  Enter(std::move(frame), [&] { results = layer().def->registration->lower(*this); });
  return results;
}

// A model inside a wrapper. Any other is already a part of the graph that calls it.
Results Lowering::RunModel(const Frame& frame) {
  const Graph& graph = *frame.layer->graph;
  if (!Require(frame.operands.size() == graph.inputs.size(), "the model ",
               Quoted(frame.layer->name), " takes ", graph.inputs.size(), " inputs")) {
    return {};
  }
  std::vector<Masked> tensors(graph.tensors.size());
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    tensors[graph.inputs[i].tensor] = Apply(*graph.inputs[i].layer, {frame.operands[i]}).first();
  }
  for (const LayerCall& call : graph.calls) {
    std::vector<Masked> operands;
    for (const int operand : call.operands) operands.push_back(tensors[operand]);
    const std::vector<Masked> results = Lower(call, operands);
    if (!ok()) return Fail(WithContext(TakeStatus(), Quoted(call.name)));
    for (size_t i = 0; i < results.size(); ++i) tensors[call.results[i]] = results[i];
  }
  Results results;
  for (const int output : graph.outputs) results.tensors.push_back(tensors[output]);
  return results;
}

Results Lowering::Apply(const Layer& child, absl::Span<const Masked> operands) {
  Json list = Json::List();
  for (int i = 0; i < std::ssize(operands); ++i) list.items.push_back(Json::Operand(i));
  const auto arguments = PlainArguments(operands.size() == 1 ? Json::Operand(0) : std::move(list));
  return Run({&child, arguments.get(), operands, is_training(), frame_->path});
}

std::vector<Masked> Lowering::Lower(const LayerCall& call, absl::Span<const Masked> operands) {
  const bool training = call.training.value_or(frame_ != nullptr && is_training());
  std::vector<Masked> current(operands.begin(), operands.end());
  for (Masked& x : current) {
    if (x.value && unmasked_.contains(x.value.id())) x.mask = {};
  }
  std::vector<Masked> results =
      Run({call.layer, call.arguments.get(), current, training, call.name}).tensors;
  for (const Masked& y : results) {
    if (y.value && y.mask) unmasked_.erase(y.value.id());
  }
  Require(results.size() >= call.results.size(), "the model uses ", call.results.size(),
          " of its results, but it has ", results.size());
  results.resize(call.results.size());
  return results;
}

std::vector<Masked> Lowering::LowerOpaquely(const LayerCall& call,
                                            absl::Span<const Masked> operands,
                                            absl::Span<const Type> results) {
  Values values;
  for (const Masked& operand : operands) values.push_back(operand.value);
  std::vector<std::string> names;
  std::vector<const Layer*> layers = {call.layer};
  for (size_t i = 0; i < layers.size() && ok(); ++i) {
    const Layer& layer = *layers[i];
    for (const Weight& weight : layer.weights) {
      if (weight.def != nullptr && !weight.value) continue;
      values.push_back(ValueOf(weight, call.name));
      names.push_back(absl::StrCat(layer.name, "/", weight.FullName()));
    }
    for (const Layer::Child& child : layer.children) {
      if (std::ranges::count(layers, child.layer.get()) == 0) layers.push_back(child.layer.get());
    }
  }
  std::vector<Masked> tensors = Results(Call(call.layer->type, values,
                                             {{"config", call.layer->config.ToString()},
                                              {"arguments", call.arguments->ToString()},
                                              {"weights", std::move(names)}},
                                             results))
                                    .tensors;
  tensors.resize(results.size());
  return tensors;
}

Value Lowering::AddVariable(const std::string& name, Tensor stored) {
  const int uses = variable_names_[name]++;
  Variable& variable = module().variables().emplace_back();
  variable.name = uses == 0 ? name : absl::StrCat(name, "@", uses);
  variable.type = Type::Of(stored).WithoutContent();
  variable.stored = std::move(stored);
  variable.argument = module().main().AddArgument(variable.type, variable.name);
  return variable.argument;
}

Value Lowering::ValueOf(const Weight& weight, std::string_view owner) {
  if (!Require(weight.value.has_value(), "it cannot be told which stored weight is its ",
               Quoted(weight.name))) {
    return {};
  }
  if (!keep_variables_) return Const(*weight.value);
  Value& parameter = parameters_[&weight];
  if (!parameter)
    parameter = AddVariable(absl::StrCat(owner, "/", weight.FullName()), *weight.value);
  return parameter;
}

Value Lowering::stored_weight(std::string_view name) {
  const auto find = [&](std::string_view wanted) -> const Weight* {
    for (const Weight& weight : layer().weights) {
      if (weight.name == wanted || weight.FullName() == wanted) return &weight;
    }
    return nullptr;
  };
  const Weight* weight = find(name);
  if (weight == nullptr) return {};
  const Value value = ValueOf(*weight, frame_->path);
  // A low-rank adapter changes the first weight. Only the old layout stores it apart.
  const Weight *down = find("lora_a"), *up = find("lora_b");
  if (weight != &layer().weights.front() || down == nullptr || !down->value) return value;
  const Json &rank = layer().config["lora_rank"], &alpha = layer().config["lora_alpha"];
  const Value change = MatMul(ValueOf(*down, frame_->path), ValueOf(*up, frame_->path));
  const double scale = alpha.is_null() ? 1 : alpha.number / rank.number;
  return Add(value, Cast(Mul(change, scale), value.dtype()));
}

Value Lowering::weight(std::string_view name, const Dims& shape, DType dtype) {
  const Value value = stored_weight(name);
  if (!value ||
      !Require(Fits(value.dims(), shape), "its stored ", name, " has the shape ",
               ToString(value.dims()), ", but the architecture needs ", ToString(shape))) {
    return {};
  }
  return Cast(value, dtype == DType::kUnknown ? float_dtype() : dtype);
}

Value Lowering::ReadState(const Layer& owner, int index, const Dims& shape) {
  if (const auto found = states_.find({&owner, index}); found != states_.end()) {
    return found->second.current;
  }
  const std::optional<Shape> sizes = Type(float_dtype(), shape).StaticShape();
  if (!Require(sizes.has_value(), "a stateful layer needs a fixed batch size")) return {};
  absl::StatusOr<Tensor> zeros = Tensor::Splat(Tensor::FromInts(float_dtype(), {}, {0}), *sizes);
  if (!zeros.ok()) return Fail(zeros.status());
  const Value value = AddVariable(absl::StrCat(frame_->path, "/state_", index), *std::move(zeros));
  states_[{&owner, index}] = {module().variables().size() - 1, value};
  return value;
}

void Lowering::WriteState(const Layer& owner, int index, Value value) {
  if (!ok()) return;
  State& state = states_.at({&owner, index});
  state.current = EnsureShape(Cast(value, state.current.dtype()), state.current.dims());
}

Values Lowering::FinishStates(int first_result) {
  std::map<size_t, Value> by_variable;
  for (const auto& [key, state] : states_) by_variable[state.variable] = state.current;
  Values values;
  for (const auto& [variable, value] : by_variable) {
    module().variables()[variable].result = first_result++;
    values.push_back(value);
  }
  return values;
}

}  // namespace inlet::keras

#include "frontend/tflite/translator.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "frontend/tensorflow/decode.h"
#include "ops/tf/structure.h"
#include "ops/tflite/lowering.h"
#include "passes/lower/lower.h"

namespace inlet::tflite {
namespace {

using Resources = std::vector<Translator::Resource*>;

// One for each of the operator's inputs from `first` on; null for a tensor.
Resources ResourcesOf(const OperatorDef& op, Translator::Frame& frame, size_t first = 0) {
  Resources resources;
  for (size_t i = first; i < op.inputs.size(); ++i) {
    const auto found = frame.resources.find(op.inputs[i]);
    resources.push_back(found != frame.resources.end() ? found->second : nullptr);
  }
  return resources;
}

void SetResources(const OperatorDef& op, const Resources& resources, Translator::Frame& frame) {
  for (size_t i = 0; i < std::min(resources.size(), op.outputs.size()); ++i) {
    if (resources[i] != nullptr) frame.resources[op.outputs[i]] = resources[i];
  }
}

// A resource never changes, so it is no argument or result of a region. These two take its place
// out of a list of values, and put it back.
Values WithoutResources(Values values) {
  values.erase(std::remove(values.begin(), values.end(), Value()), values.end());
  return values;
}

Values WithResources(absl::Span<const Value> values, const Resources& resources) {
  Values all;
  for (const Translator::Resource* resource : resources) {
    all.push_back(resource == nullptr && !values.empty() ? values.front() : Value());
    if (all.back()) values.remove_prefix(1);
  }
  return all;
}

absl::StatusOr<Attributes> FlexAttributes(const OperatorDef& op, const Limits& limits) {
  constexpr int kMostAttributes = 1000;
  INLET_ASSIGN_OR_RETURN(const std::string bytes, FlexNodeOf(op));
  proto::NodeDef node;
  INLET_REQUIRE(node.ParseFromString(bytes) && node.attr_size() <= kMostAttributes,
                "its options are damaged");
  Attributes attributes;
  for (const proto::AttrEntry& entry : node.attr()) {
    if (entry.key().starts_with('_')) continue;
    absl::StatusOr<Attribute> value = DecodeAttribute(entry.value(), limits);
    if (!value.ok()) return WithContext(value.status(), "attribute " + Quoted(entry.key()));
    attributes.Set(entry.key(), *std::move(value));
  }
  return attributes;
}

}  // namespace

Translator::Translator(const Model& model, Module& module, const LoadOptions& options)
    : core::Builder(module), model_(model), options_(options), shared_(std::make_shared<Shared>()) {
  shared_->has_run.resize(model.subgraphs.size());
}

absl::StatusOr<std::unique_ptr<Module>> Translator::Lower() const {
  INLET_RETURN_IF_ERROR(status());
  // The tensor "x:1" is result 1 of "x" to Module::FindTensor.
  const auto name_tensor = [&](Value result, Value lowered) {
    const auto found = names_.find(result);
    if (found == names_.end()) return;
    const std::string_view name = found->second;
    const size_t colon = name.rfind(':');
    int index = 0;
    const bool has_index = colon != name.npos && absl::SimpleAtoi(name.substr(colon + 1), &index);
    const Origin node = module().context().MakeOrigin(has_index ? name.substr(0, colon) : name);
    lowered.node()->module().NameTensor(node, has_index ? index : 0, lowered);
  };
  return LowerToCore(module(), {.keep_variables = options_.keep_variables,
                                .keep_unsupported = options_.keep_unsupported,
                                .note = options_.note,
                                .lower_other = Lowering::Lower,
                                .name_tensor = name_tensor});
}

Value Translator::Source(const TensorDef& tensor) {
  if (tensor.is_state || !ok()) return {};
  const auto [entry, is_new] = shared_->constants.try_emplace(&tensor);
  if (is_new) entry->second = Take(ReadConstant(tensor, model_));
  return Const(entry->second);
}

Values Translator::Translate(const OperatorDef& op, Values operands, Frame& frame) {
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i] || op.inputs[i] == kAbsent) continue;
    const TensorDef& tensor = frame.graph.tensors[op.inputs[i]];
    if (tensor.is_state) operands[i] = Read(StateOf(tensor), tensor.dtype);
  }
  Values results = ok() ? Dispatch(op, operands, frame) : Values();
  Require(results.size() == op.outputs.size(), op.code->name, " gives ", results.size(),
          " results, but the model expects ", op.outputs.size());
  results.resize(op.outputs.size());
  for (size_t i = 0; i < results.size() && shared_->depth == 0; ++i) {
    names_.try_emplace(results[i], frame.graph.tensors[op.outputs[i]].name);
  }
  return results;
}

Values Translator::Dispatch(const OperatorDef& op, const Values& operands, Frame& frame) {
  const OperatorCode& code = *op.code;
  Resources resources = ResourcesOf(op, frame);
  const bool has_lowering = code.definition && code.definition->registration->lower != nullptr;
  const bool is_plain = has_lowering || !code.definition;
  for (size_t i = 0; i < operands.size(); ++i) {
    Require(resources[i] == nullptr || !is_plain, Printable(code.name), " cannot take a resource");
    Require(!operands[i] || resources[i] == nullptr, "its operand ", i,
            " is both a tensor and a resource");
    Require(operands[i] || resources[i] != nullptr || (op.inputs[i] == kAbsent && is_plain),
            "its operand ", i, " has no value");
  }
  if (!ok()) return {};
  if (code.flex != nullptr) return Flex(op, operands);
  if (!code.definition) return Opaque(op, operands, frame.graph);
  if (has_lowering) return Compute(op, operands, frame.graph);
  if (op.Is("IF")) return Branch(op, operands, frame);
  if (op.Is("WHILE")) return Loop(op, operands, frame);
  if (!op.Is("STABLEHLO_COMPOSITE")) return UseResource(op, operands, frame);
  const Values results = Inline(model_.subgraphs[op.subgraphs[0]], operands, resources);
  SetResources(op, resources, frame);
  return results;
}

// `resources` are those of the arguments, and become those of the results.
Values Translator::Inline(const Subgraph& graph, const Values& arguments, Resources& resources) {
  const Limits& limits = module().limits();
  shared_->work += 1 + std::ssize(graph.tensors) + std::ssize(graph.operators);
  if (shared_->depth >= limits.max_depth || shared_->work > limits.max_nodes) {
    Fail(absl::ResourceExhaustedError(absl::StrCat("its subgraphs pass the limit of ",
                                                   limits.max_nodes, " nodes, or of ",
                                                   limits.max_depth, " inside each other")));
  }
  if (!Require(arguments.size() == graph.inputs.size(), "passes ", arguments.size(),
               " values to a subgraph that takes ", graph.inputs.size())) {
    return {};
  }
  Frame frame = {graph};
  std::vector<Value> values(graph.tensors.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    values[graph.inputs[i]] = arguments[i];
    if (resources[i] != nullptr) frame.resources[graph.inputs[i]] = resources[i];
  }
  const Origin call = origin();
  const auto build = [&](const std::string& name, absl::FunctionRef<void()> step) {
    if (!ok()) return;
    set_origin(module().context().MakeOrigin(name, call));
    step();
    if (!ok()) Fail(WithContext(TakeStatus(), Quoted(name)));
  };
  const auto get = [&](const std::vector<int>& tensors) {
    Values found;
    for (const int index : tensors) {
      if (index != kAbsent && !values[index] && !frame.resources.contains(index)) {
        build(graph.tensors[index].name, [&] { values[index] = Source(graph.tensors[index]); });
      }
      found.push_back(index != kAbsent ? values[index] : Value());
    }
    return found;
  };
  ++shared_->depth;
  for (const OperatorDef& op : graph.operators) {
    const Values operands = get(op.inputs);
    build(op.name, [&] {
      const Values results = Translate(op, operands, frame);
      for (size_t i = 0; i < results.size(); ++i) values[op.outputs[i]] = results[i];
    });
  }
  --shared_->depth;
  const Values results = get(graph.outputs);
  resources = ResourcesOf({.inputs = graph.outputs}, frame);
  for (size_t i = 0; i < results.size(); ++i) {
    Require(results[i] || resources[i] != nullptr, "output ", i, " of a subgraph has no value");
  }
  set_origin(call);
  return results;
}

Region& Translator::BuildRegion(absl::Span<const Value> like, Body body) {
  Region &outer = region(), &inner = module().NewRegion();
  for (const Value value : like) inner.AddArgument(Type(value.dtype()));
  const Value before = std::exchange(last_ordered_, {});
  MoveTo(inner);
  inner.SetResults(WithoutResources(body(inner.arguments())));
  MoveTo(outer);
  last_ordered_ = before;
  return inner;
}

Values Translator::Branch(const OperatorDef& op, const Values& operands, Frame& frame) {
  if (!Require(!operands.empty() && operands[0].dtype() == DType::kBool,
               "needs a bool condition")) {
    return {};
  }
  const Value condition = Reshape(operands[0], {});
  std::vector<Resources> resources(2, ResourcesOf(op, frame, 1));
  const auto branch = [&](int side) {
    return &BuildRegion({}, [&](absl::Span<const Value>) {
      return Inline(model_.subgraphs[op.subgraphs[side]], {operands.begin() + 1, operands.end()},
                    resources[side]);
    });
  };
  const std::vector<Region*> regions = {branch(0), branch(1)};
  Require(resources[0] == resources[1],
          "its branches give different resources, or numbers of results");
  SetResources(op, resources[0], frame);
  return WithResources(AddTensorFlow(tf::kIfRegion, {condition}, {}, true, regions), resources[0]);
}

Values Translator::Loop(const OperatorDef& op, const Values& operands, Frame& frame) {
  const Resources resources = ResourcesOf(op, frame);
  const Values initial = WithoutResources(operands);
  const auto run = [&](int part, absl::Span<const Value> arguments) -> Values {
    Resources passed = resources;
    const Subgraph& graph = model_.subgraphs[op.subgraphs[part]];
    Values results = Inline(graph, WithResources(arguments, resources), passed);
    if (part == 1) {
      Require(passed == resources,
              "its body must give back as many values, and the same resources");
      // The converter writes a list's row with two slices and a concatenation, which hides that the
      // list keeps its length.
      for (size_t i = 0; i < results.size(); ++i) {
        const TensorDef& stated = graph.tensors[graph.outputs[i]];
        if (stated.is_shape_sure && IsData(results[i].dtype()) && !results[i].is_argument()) {
          results[i] = EnsureShape(results[i], *stated.shape);
        }
      }
      return results;
    }
    if (!Require(results.size() == 1 && results[0].dtype() == DType::kBool,
                 "needs a bool condition")) {
      return {};
    }
    return {Reshape(results[0], {})};
  };
  const std::vector<Region*> regions = {
      &BuildRegion(initial, [&](absl::Span<const Value> now) { return run(0, now); }),
      &BuildRegion(initial, [&](absl::Span<const Value> now) { return run(1, now); })};
  SetResources(op, resources, frame);
  return WithResources(AddTensorFlow(tf::kWhileRegion, initial, {}, true, regions), resources);
}

Values Translator::Flex(const OperatorDef& op, const Values& operands) {
  if (is_initializing_ && op.outputs.empty()) {
    Fail(
        absl::UnimplementedError(absl::StrCat(op.code->name, " under CALL_ONCE is not supported")));
  }
  Require(std::ranges::count(operands, Value()) == 0, "lacks an operand");
  Values results =
      AddTensorFlow(*op.code->flex, operands, Take(FlexAttributes(op, module().limits())), true);
  if (results.size() > op.outputs.size()) results.resize(op.outputs.size());
  return results;
}

// A call gets the integers of quantized tensors, and the shapes that the file states.
Values Translator::Opaque(const OperatorDef& op, Values operands, const Subgraph& graph) {
  Attributes attributes = Take(OptionsOf(op));
  Types types;
  std::vector<PartialShape> shapes;
  for (const int output : op.outputs) {
    types.emplace_back(graph.tensors[output].dtype);
    shapes.push_back(graph.tensors[output].shape);
    Require(IsData(types.back().dtype()), "an opaque call cannot give a ", types.back().dtype());
  }
  attributes.Set("_op", op.code->name);
  attributes.Set("_output_shapes", std::move(shapes));
  return AddNode(tf::kUnknown, WithoutResources(std::move(operands)), std::move(attributes), types);
}

Values Translator::AddTensorFlow(const OpDef& op, const Values& operands, Attributes attributes,
                                 bool ordered, absl::Span<Region* const> regions) {
  if (!ok()) return {};
  if (const tf::Operator* registered = tf::AsOperator(op)) {
    tf::DTypeList dtypes;
    for (const Value operand : operands) dtypes.push_back(operand.dtype());
    registered->signature.Complete(attributes, dtypes);
  }
  const auto operand_types = OperandTypes(operands);
  TypeContext context(op, operand_types, attributes, regions);
  Fail(op.infer(context));
  return AddNode(op, operands, attributes, context.results(), ordered, regions);
}

// Leaves out the result that a node has only to be waited for.
Values Translator::AddNode(const OpDef& op, const Values& operands, Attributes attributes,
                           const Types& results, bool ordered, absl::Span<Region* const> regions) {
  if (!ok()) return {};
  Values controls;
  if (ordered && last_ordered_) controls.push_back(last_ordered_);
  Node* node =
      module().AddNode(region(), nullptr, op, operands, std::move(attributes),
                       results.empty() ? Types{Type(DType::kControl)} : results, regions, controls);
  node->set_origin(origin());
  if (ordered) last_ordered_ = node->result();
  return node->result().dtype() == DType::kControl ? Values() : node->results();
}

}  // namespace inlet::tflite

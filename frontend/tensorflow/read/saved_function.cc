#include "frontend/tensorflow/read/saved_function.h"

#include <algorithm>
#include <map>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "frontend/tensorflow/decode.h"
#include "frontend/tensorflow/read/object_graph.h"
#include "ir/hint.h"
#include "ir/status.h"

namespace inlet {
namespace {

using Python = proto::StructuredValue;
using NamedValues = std::vector<std::pair<std::string, const Python*>>;

// What a list, tuple or dictionary holds, in the order in which TensorFlow flattens it.
NamedValues Items(const Python& value) {
  NamedValues items;
  for (const auto& field : value.dict_value().fields()) {
    items.emplace_back(field.key(), &field.value());
  }
  std::ranges::sort(items);
  for (const auto& field : value.named_tuple_value().values()) {
    items.emplace_back(field.key(), &field.value());
  }
  for (const Python& item :
       (value.has_list_value() ? value.list_value() : value.tuple_value()).values()) {
    items.emplace_back(absl::StrCat(items.size()), &item);
  }
  return items;
}

const Python& Item(const Python& value, std::string_view name) {
  for (const auto& [key, item] : Items(value)) {
    if (key == name) return *item;
  }
  return Python::default_instance();
}

// Lists each tensor in `value` under a name such as "x/mask"; a composite one gives its components.
// The other values go to `constants`. The parser's limit on nesting bounds the recursion.
void Flatten(const std::string& name, const Python& value, NamedValues& tensors,
             std::string& constants) {
  constexpr int kMostComponents = 64;
  const auto inner = [&](const auto& key) {
    return absl::StrCat(name, name.empty() ? "" : "/", key);
  };
  const NamedValues items = Items(value);
  for (const auto& [key, item] : items) Flatten(inner(key), *item, tensors, constants);
  if (value.has_tensor_spec_value()) {
    tensors.emplace_back(name, &value);
  } else if (value.has_type_spec_value()) {
    const int count = std::min(value.type_spec_value().num_flat_components(), kMostComponents);
    for (int i = 0; i < count; ++i) tensors.emplace_back(inner(i), &value);
  } else if (items.empty()) {
    absl::StrAppend(&constants, name, "=", value.SerializeAsString());
  }
}

// The arguments of a Python function.
class Parameters {
 public:
  explicit Parameters(const proto::FunctionSpec& spec) {
    for (const auto& [index, name] : Items(Item(spec.fullargspec(), "args"))) {
      names_.push_back(name->string_value());
    }
    const NamedValues last = Items(Item(spec.fullargspec(), "defaults"));
    for (size_t i = 1; i <= std::min(last.size(), names_.size()); ++i) {
      defaults_[names_[names_.size() - i]] = last[last.size() - i].second;
    }
    for (const auto& entry : Items(Item(spec.fullargspec(), "kwonlydefaults")))
      defaults_.insert(entry);
    if (!names_.empty() && (spec.is_method() || names_[0] == "self")) names_.erase(names_.begin());
  }

  // What a trace was called with, by name.
  NamedValues Arguments(const proto::SavedConcreteFunction& trace) const {
    NamedValues arguments = Items(Item(trace.canonicalized_input_signature(), "0"));
    for (size_t i = 0; i < arguments.size(); ++i) {
      arguments[i].first = i < names_.size() ? names_[i] : absl::StrCat("args_", i);
    }
    const NamedValues keywords = Items(Item(trace.canonicalized_input_signature(), "1"));
    arguments.insert(arguments.end(), keywords.begin(), keywords.end());
    return arguments;
  }

  // If a call with training=False and all other defaults can reach this trace: the Python values
  // that such a call must still choose.
  std::optional<std::string> Choices(const proto::SavedConcreteFunction& trace) const {
    std::string choices;
    for (const auto& [name, value] : Arguments(trace)) {
      NamedValues tensors;
      const auto fallback = defaults_.find(name);
      if (name == "training") {
        if (value->bool_value() || value->int64_value() != 0) return std::nullopt;
      } else if (fallback == defaults_.end()) {
        Flatten(name, *value, tensors, choices);
      } else if (value->SerializeAsString() != fallback->second->SerializeAsString()) {
        std::string constants;
        Flatten(name, *value, tensors, constants);
        if (tensors.empty()) return std::nullopt;
        absl::StrAppend(&choices, name, " is given", constants);
      }
    }
    return choices;
  }

 private:
  std::vector<std::string> names_;
  std::map<std::string, const Python*> defaults_;
};

// Like TensorFlow, takes the first trace that fits.
absl::StatusOr<std::string> ChooseTrace(const ObjectGraph& objects,
                                        const proto::SavedObject::Function& function) {
  const Parameters parameters(function.function_spec());
  std::map<std::string, std::string> by_choices;
  for (const std::string& name : function.concrete_functions()) {
    const proto::SavedConcreteFunction* trace = objects.FindTrace(name);
    if (trace == nullptr) continue;
    if (const auto choices = parameters.Choices(*trace)) by_choices.emplace(*choices, name);
  }
  if (by_choices.size() == 1 || by_choices.contains("")) return by_choices.begin()->second;
  INLET_REQUIRE(!function.concrete_functions().empty(), "it was saved without a trace");
  return Invalid(by_choices.empty() ? "none of its traces is" : "several of its traces are",
                 " for training=False and default arguments; choose with ",
                 Hint{Option::kSignature}, " from '",
                 Printable(absl::StrJoin(function.concrete_functions(), "', '")), "'");
}

proto::AttrValue& AddAttr(proto::NodeDef& node, std::string_view name) {
  proto::AttrEntry& entry = *node.add_attr();
  entry.set_key(name);
  return *entry.mutable_value();
}

// Builds the nodes and the signature.
class Export {
 public:
  Export(const ObjectGraph& objects, const proto::GraphDef& graph) : objects_(objects) {
    for (const proto::NodeDef& node : graph.node()) {
      taken_.insert({node.name(), FindAttr(node, "shared_name").s()});
    }
    const absl::StatusOr<NodeGraph> indexed = NodeGraph::Of(graph);
    if (!indexed.ok()) return;  // The import will say why.
    const std::vector<int> captured = objects.CapturedObjects(*indexed);
    for (int node = 0; node < indexed->size(); ++node) {
      if (captured[node] < 0 || objects.Child(captured[node], "_create_resource") < 0) continue;
      tables_[captured[node]] = indexed->name(node);
    }
  }

  absl::Status Build(std::string_view key, const proto::OpDef& function,
                     const proto::SavedConcreteFunction& trace, const Parameters& parameters) {
    NamedValues inputs;
    NamedValues outputs;
    std::string constants;
    for (const auto& [name, value] : parameters.Arguments(trace)) {
      Flatten(name, *value, inputs, constants);
    }
    Flatten("", trace.output_signature(), outputs, constants);
    INLET_REQUIRE(std::ssize(inputs) + trace.bound_inputs_size() == function.input_arg_size() &&
                      std::ssize(outputs) == function.output_arg_size(),
                  "it takes or gives objects that are not tensors, which is not supported");
    std::vector<std::string> operands;
    for (const auto& [name, spec] : inputs) {
      const proto::DataType dtype = function.input_arg(static_cast<int>(operands.size())).type();
      operands.push_back(AddInput(name, spec->tensor_spec_value(), dtype));
    }
    for (const int id : trace.bound_inputs()) operands.push_back(Capture(id));
    proto::NodeDef& call = AddNode(key, function.name());
    call.mutable_input()->Add(operands.begin(), operands.end());
    const Python& result = trace.output_signature();
    const bool has_names = result.has_dict_value() || result.has_named_tuple_value();
    for (int i = 0; i < std::ssize(outputs); ++i) {
      AddEntry(*signature.add_outputs(), has_names ? outputs[i].first : absl::StrCat("output_", i),
               absl::StrCat(call.name(), ":", i), outputs[i].second->tensor_spec_value(),
               function.output_arg(i).type());
    }
    return absl::OkStatus();
  }

  proto::GraphDef nodes;
  proto::SignatureDef signature;

 private:
  proto::NodeDef& AddNode(std::string_view wanted, std::string_view op) {
    std::string name = absl::StrReplaceAll(wanted, {{":", "_"}, {"^", "_"}});
    while (name.empty() || !taken_.insert(name).second) absl::StrAppend(&name, "_", taken_.size());
    proto::NodeDef& node = *nodes.add_node();
    node.set_name(name);
    node.set_op(op);
    return node;
  }

  static void AddEntry(proto::SignatureDef::TensorEntry& entry, std::string_view key,
                       std::string_view tensor, const Python::TensorSpec& spec,
                       proto::DataType dtype) {
    entry.set_key(key);
    entry.mutable_value()->set_name(tensor);
    entry.mutable_value()->set_dtype(dtype);
    if (spec.has_shape()) *entry.mutable_value()->mutable_tensor_shape() = spec.shape();
  }

  std::string AddInput(const std::string& name, const Python::TensorSpec& spec,
                       proto::DataType dtype) {
    proto::NodeDef& node = AddNode(name, name == "training" ? "Const" : "Placeholder");
    AddAttr(node, "dtype").set_type(dtype);
    if (name == "training") {
      AddAttr(node, "value").mutable_tensor()->set_dtype(dtype);  // With no values, it is false.
    } else {
      if (spec.has_shape()) *AddAttr(node, "shape").mutable_shape() = spec.shape();
      AddEntry(*signature.add_inputs(), name, node.name() + ":0", spec, dtype);
    }
    return node.name();
  }

  std::string Capture(int id) {
    const proto::SavedObject& object = objects_.object(id);
    if (object.has_constant()) return object.constant().operation();
    if (const auto table = tables_.find(id); table != tables_.end()) return table->second;
    // Any other table or an asset is an unsupported operator, below which the function can be cut.
    if (!object.has_variable()) return AddNode(objects_.Path(id), "SavedObject").name();
    std::string& name = variables_[id];
    if (!name.empty()) return name;
    proto::NodeDef& node = AddNode(objects_.Path(id), "VarHandleOp");
    AddAttr(node, "dtype").set_type(object.variable().dtype());
    *AddAttr(node, "shape").mutable_shape() = object.variable().shape();
    return name = node.name();
  }

  const ObjectGraph& objects_;
  absl::flat_hash_set<std::string> taken_;
  absl::flat_hash_map<int, std::string> variables_;
  absl::flat_hash_map<int, std::string> tables_;  // The graph's own nodes, which loading fills.
};

// The init operation knows variables by the graph's own nodes, and so would not reach the new ones.
absl::Status CheckInitializers(const proto::SavedObjectGraph& saved, const ObjectGraph& objects) {
  for (int id = 0; id < saved.nodes_size(); ++id) {
    const proto::SavedObject& initializer = objects.object(objects.Child(id, "_initialize"));
    for (const std::string& name : initializer.function().concrete_functions()) {
      const proto::SavedConcreteFunction* trace = objects.FindTrace(name);
      const auto is_variable = [&](int input) { return objects.object(input).has_variable(); };
      INLET_REQUIRE(trace == nullptr || std::ranges::none_of(trace->bound_inputs(), is_variable),
                    "the initializer of ", Quoted(objects.Path(id)),
                    " uses variables; export the model with a signature");
    }
  }
  return absl::OkStatus();
}

absl::Status NoSuchFunction(const ObjectGraph& objects) {
  std::vector<std::string_view> names;
  for (const auto& child : objects.object(0).children()) {
    const proto::SavedObject& object = objects.object(child.node_id());
    const proto::SavedObject& call = objects.object(objects.Child(child.node_id(), kCallFunction));
    if (object.has_function() || object.has_bare_concrete_function() || call.has_function()) {
      names.push_back(child.local_name());
    }
  }
  return absl::NotFoundError(
      names.empty() ? "" : absl::StrCat("'", Printable(absl::StrJoin(names, "', '")), "'"));
}

}  // namespace

absl::Status AddFunctionAsSignature(ModelFile& file, std::string_view name) {
  INLET_ASSIGN_OR_RETURN(const proto::SavedObjectGraph* saved, file.Objects());
  const ObjectGraph objects(*saved);
  int id = 0;
  for (std::string_view part : absl::StrSplit(name, '.')) id = objects.Child(id, part);
  if (const int call = objects.Child(id, kCallFunction); call >= 0) id = call;
  const proto::SavedObject* owner = &objects.object(id);

  std::string trace_name(name);
  if (owner->has_function()) {
    INLET_ASSIGN_OR_RETURN(trace_name, ChooseTrace(objects, owner->function()));
  } else if (owner->has_bare_concrete_function()) {
    trace_name = owner->bare_concrete_function().concrete_function_name();
  }
  const proto::SavedConcreteFunction* trace = objects.FindTrace(trace_name);
  INLET_ASSIGN_OR_RETURN(const proto::FunctionDef* function, file.FindFunction(trace_name));
  if (trace == nullptr || function == nullptr) return NoSuchFunction(objects);
  for (const proto::SavedObject& object : saved->nodes()) {
    const auto& traces = object.function().concrete_functions();
    if (!owner->has_function() && absl::c_linear_search(traces, trace_name)) owner = &object;
  }

  INLET_RETURN_IF_ERROR(CheckInitializers(*saved, objects));
  Export exported(objects, file.graph());
  INLET_RETURN_IF_ERROR(exported.Build(name, function->signature(), *trace,
                                       Parameters(owner->function().function_spec())));
  file.AddSignature(name, exported.signature, exported.nodes);
  return absl::OkStatus();
}

}  // namespace inlet

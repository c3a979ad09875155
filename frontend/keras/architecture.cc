#include "frontend/keras/architecture.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "frontend/keras/connections.h"
#include "ir/status.h"
#include "ops/keras/idioms.h"

namespace inlet::keras {
namespace {

// Replaces the objects that stand for Python's tuples, arrays, slices and ellipsis by plain values.
void Unwrap(Json& value) {
  for (Json& item : value.items) Unwrap(item);
  if (!value.is_dict()) return;
  const std::string& kind = value["class_name"].text;
  const Json& config = value["config"];
  if (kind == "__tuple__" || kind == "TensorShape") {
    value = Json(value.Find("items") ? value["items"]
                 : config.is_dict()  ? config["value"]
                                     : config);
  } else if (kind == "__numpy__" || kind == "__tensor__") {
    Json array = config["value"];
    array.dtype = ParseDType(config["dtype"].text).value_or(DType::kUnknown);
    if (!IsNumeric(array.dtype)) array.dtype = DType::kUnknown;
    value = std::move(array);
  } else if (kind == "__slice__") {
    value = Json(config);
  } else if (kind == "__bytes__") {
    value = Json(config["value"]);
  } else if (kind == "__ellipsis__") {
    value = Json::String("...");
  } else if (value["type"].text == "ndarray") {
    value = Json(value["value"]);
  }
}

// Roughly the bytes that a copy takes.
int64_t Footprint(const Json& value) {
  int64_t bytes = sizeof(Json) + value.text.size();
  for (const std::string& key : value.keys) bytes += std::ssize(key);
  for (const Json& item : value.items) bytes += Footprint(item);
  return bytes;
}

bool HasMarkOfKeras3(const Json& value) {
  return value.Find("batch_shape") != nullptr ||
         value["class_name"].text.ends_with("DTypePolicy") ||
         std::ranges::any_of(value.items, HasMarkOfKeras3);
}

// A class of the user's may bear the name of one of Keras's.
bool IsBuiltIn(const Json& object) {
  const std::string& module = object["module"].text;
  if (module.empty()) return object["registered_name"].is_null();
  const std::string_view package = std::string_view(module).substr(0, module.find('.'));
  return package == "keras" || package == "tf_keras" || package == "tensorflow";
}

// An HDF5 file of Keras 3 has no modules, but there an operation has no `trainable`.
bool IsOperation(const Json& object, const Producer& producer) {
  const std::string& module = object["module"].text;
  if (!module.empty()) {
    return module.starts_with("keras.src.ops") || module.starts_with("keras.ops") ||
           module.starts_with("keras.src.activations");
  }
  if (producer.version < 3 || object["config"].Find("trainable") != nullptr) return false;
  // A few layers lack it too. The unsupported operation Average must not pass for the layer.
  const std::string& name = object["class_name"].text;
  return object.Find("inbound_nodes") != nullptr &&
         (FindLayer("ops." + name, Registration::Owner::kKeras) != nullptr || name == "Average");
}

bool IsModel(const Json& object) {
  const std::string& name = object["class_name"].text;
  return IsBuiltIn(object) && (name == "Sequential" || name == "Functional" || name == "Model") &&
         (object["config"].is_list() || object["config"]["layers"].is_list());
}

void Identify(const Json& object, Layer& layer) {
  using Owner = Registration::Owner;
  const std::string &name = object["class_name"].text, &module = object["module"].text;
  layer.class_name = name.substr(name.rfind('>') + 1);  // A registered name is "package>Class".
  layer.type = name;
  const bool is_built_in = IsBuiltIn(object);
  if (!is_built_in && !module.empty()) {
    layer.type = absl::StrCat(module, ".", layer.class_name);
  } else if (name == "TFOpLambda" || name == "SlicingOpLambda") {
    layer.type = "tf." + layer.config["function"].text;
    layer.config = Json::Dict();
    layer.is_operation = true;
  } else if (name == "Lambda") {
    layer.type = "Lambda:" + layer.name;
  } else {
    layer.is_operation = name == "TensorFlowOpLayer" || IsOperation(object, layer.producer);
    if (layer.is_operation && layer.producer.version >= 3) layer.type = "ops." + name;
  }
  layer.def = FindLayer(layer.type, Owner::kUser);
  if (layer.def == nullptr && is_built_in) layer.def = FindLayer(layer.type, Owner::kKeras);
}

// Empty if the configuration is one that the definition describes. If not, the layer is of a newer
// Keras, or a class of the user's in a file that does not name modules.
std::string DescribeMisfit(const Layer& layer) {
  const LayerDef& def = *layer.def;
  const Json& config = layer.config;
  for (size_t i = 0; i < config.keys.size(); ++i) {
    if (def.Accepts(config.keys[i], config.items[i])) continue;
    return absl::StrCat(" with the option '", config.keys[i], "'");
  }
  for (size_t i = def.argument_count; i < def.parameters.size(); ++i) {
    const LayerDef::Parameter& option = def.parameters[i];
    const auto is_given = [&](std::string_view name) { return config.Find(name) != nullptr; };
    if (option.default_value || std::ranges::any_of(option.names, is_given)) continue;
    return absl::StrCat(" without the option '", option.names[0], "'");
  }
  const std::string_view policy = PolicyName(config["dtype"]);
  if (absl::StrContains(policy, "_from_") || config["dtype"]["config"].Find("mode") != nullptr) {
    return " with quantized weights";
  }
  if (layer.type == "TextVectorization" &&
      (config["standardize"].is_dict() || config["split"].is_dict())) {
    return " with a custom function";
  }
  const std::string& op = config["node_def"]["op"].text;
  return layer.type == "TensorFlowOpLayer" && !IsTensorFlowOperator(op) ? " of " + op : "";
}

void ListWeights(Layer& layer) {
  for (const LayerDef::WeightDef& weight : layer.def->weights) {
    if (!layer.def->Holds(weight, layer.config)) continue;
    layer.weights.push_back({&weight, std::string(weight.names[0]), weight.is_trained});
  }
  // A low-rank adapter is trained in place of the first weight.
  if (!layer.config["lora_rank"].is_true() || layer.weights.empty()) return;
  static const auto* const adapter = new LayerDef::WeightDef();
  layer.weights[0].is_trained = false;
  layer.weights.push_back({adapter, "lora_a"});
  layer.weights.push_back({adapter, "lora_b"});
}

Json ObjectOf(std::string class_name, Json config) {
  Json object;
  object.Set("class_name", Json::String(std::move(class_name)));
  object.Set("config", std::move(config));
  return object;
}

// An old Sequential has no InputLayer, and its first layer states the input.
Json ImpliedInput(const Json& model, const Json& first) {
  const Json& config = first["config"];
  Json input;
  input.Set("name", Json::String(config["name"].text + "_input"));
  for (const Json* shape : {&config["batch_input_shape"], &model["config"]["build_input_shape"],
                            &model["build_config"]["input_shape"]}) {
    if (shape->is_list() && !input.Find("batch_shape")) input.Set("batch_shape", *shape);
  }
  const std::string_view policy = PolicyName(config["dtype"]);
  if (config["batch_input_shape"].is_list() && ParseDType(policy)) {
    input.Set("dtype", Json::String(std::string(policy)));
  }
  // A model that starts with another takes its input.
  if (!input.Find("batch_shape") && IsModel(first)) {
    return ImpliedInput(first, (config.is_list() ? config : config["layers"]).at(0));
  }
  if (first["class_name"].text == "InputLayer") return first;
  return ObjectOf("InputLayer", std::move(input));
}

class LayerReader {
 public:
  LayerReader(const Producer& producer, const Limits& limits)
      : producer_(producer), budget_(limits.max_nodes / 4) {}

  absl::StatusOr<std::shared_ptr<Layer>> Read(const Json& object) {
    INLET_RETURN_IF_ERROR(Spend(budget_, 1));
    INLET_REQUIRE(object["class_name"].is_string(), "a layer has no class_name");
    const Json& id = object["shared_object_id"];
    if (id.is_int() && shared_.contains(id.integer)) {
      INLET_RETURN_IF_ERROR(Spend(budget_, shared_[id.integer].cost));
      return shared_[id.integer].layer;
    }
    const int64_t budget_before = budget_;
    auto layer = std::make_shared<Layer>();
    layer->producer = producer_;
    layer->name = (object["name"].is_string() ? object : object["config"])["name"].text;
    const absl::Status status =
        IsModel(object) ? ReadModel(object, *layer) : ReadLeaf(object, *layer);
    INLET_RETURN_IF_ERROR(layer->name.empty() ? status : WithContext(status, Quoted(layer->name)));
    int depth = 1;
    for (const Layer::Child& child : layer->children) {
      depth = std::max(depth, depths_[child.layer.get()] + 1);
      const std::vector<std::string>& inner = child.layer->unsupported;
      layer->unsupported.insert(layer->unsupported.end(), inner.begin(), inner.end());
    }
    std::ranges::sort(layer->unsupported);
    const auto repeats = std::ranges::unique(layer->unsupported);
    layer->unsupported.erase(repeats.begin(), repeats.end());
    if (depth > kMaxDepth) {
      return absl::ResourceExhaustedError(
          absl::StrCat("layers are nested past the limit of ", kMaxDepth, " levels"));
    }
    depths_[layer.get()] = depth;
    if (id.is_int()) shared_[id.integer] = {layer, budget_before - budget_};
    return layer;
  }

 private:
  // By naming shared layers, flat JSON can describe a tree of any depth and size. Other code
  // recurses along that tree, so its depth has a limit, and each use of a layer is paid for.
  static constexpr int kMaxDepth = 128;
  struct Shared {
    std::shared_ptr<Layer> layer;
    int64_t cost = 0;
  };

  absl::Status AddChild(std::string_view attribute, const Json& object, Layer& parent) {
    INLET_ASSIGN_OR_RETURN(std::shared_ptr<Layer> child, Read(object));
    parent.children.push_back({attribute, std::move(child)});
    return absl::OkStatus();
  }

  absl::Status ReadModel(const Json& object, Layer& model) {
    const Json& config = object["config"];
    const Json& layers = config.is_list() ? config : config["layers"];
    const bool is_sequential = config.Find("input_layers") == nullptr;
    model.class_name = model.type = is_sequential ? "Sequential" : "Functional";
    if (model.name.empty() && config.is_list()) model.name = "unnamed";
    model.config.Set("trainable", config["trainable"]);
    if (is_sequential && layers.at(0)["class_name"].text != "InputLayer") {
      INLET_RETURN_IF_ERROR(AddChild("layers", ImpliedInput(object, layers.at(0)), model));
    }
    for (const Json& layer : layers.items) INLET_RETURN_IF_ERROR(AddChild("layers", layer, model));
    INLET_ASSIGN_OR_RETURN(model.graph, is_sequential ? ConnectInSequence(model, layers, budget_)
                                                      : ConnectByNodes(model, config, budget_));
    return absl::OkStatus();
  }

  absl::Status ReadLeaf(const Json& object, Layer& layer) {
    // Each wrapper copies what it wraps, and Bidirectional does so twice.
    constexpr int64_t kBytesOfACall = 1024;
    INLET_RETURN_IF_ERROR(Spend(budget_, Footprint(object["config"]) / kBytesOfACall));
    layer.config = object["config"];
    Identify(object, layer);
    const std::string misfit = layer.def != nullptr ? DescribeMisfit(layer) : "";
    if (layer.def == nullptr || !misfit.empty()) {
      layer.def = nullptr;
      layer.unsupported.push_back(layer.type + misfit);
      return absl::OkStatus();
    }
    ListWeights(layer);
    return layer.type == "Bidirectional" ? ReadDirections(layer) : ReadChildren(layer);
  }

  absl::Status ReadDirections(Layer& layer) {
    Json forward = layer.config["layer"], backward = layer.config["backward_layer"];
    forward.Set("shared_object_id", {});  // Each direction is a copy, with weights of its own.
    if (backward.is_null()) {
      Json config = forward["config"];
      config.Set("go_backwards", Json::Bool(!config["go_backwards"].is_true()));
      backward = forward;
      backward.Set("config", std::move(config));
    }
    INLET_RETURN_IF_ERROR(AddChild("forward_layer", forward, layer));
    return AddChild("backward_layer", backward, layer);
  }

  absl::Status ReadChildren(Layer& layer) {
    const auto declared = [&](std::string_view name) {
      return layer.def->FindParameter(name) >= 0 ? layer.config.Find(name) : nullptr;
    };
    for (const std::string_view name : {"layer", "cell"}) {
      if (const Json* child = declared(name)) INLET_RETURN_IF_ERROR(AddChild(name, *child, layer));
    }
    for (const std::string_view name : {"layers", "cells"}) {
      if (declared(name) == nullptr) continue;
      for (const Json& child : declared(name)->items)
        INLET_RETURN_IF_ERROR(AddChild(name, child, layer));
    }
    for (const std::string_view name : {"activation", "recurrent_activation"}) {
      if (declared(name) == nullptr) continue;
      const std::string function = ActivationName(*declared(name));
      if (function.empty()) {
        INLET_RETURN_IF_ERROR(AddChild(name, *declared(name), layer));
      } else if (!IsActivation(function)) {
        layer.unsupported.push_back(absl::StrCat("the activation '", function, "'"));
      }
    }
    return absl::OkStatus();
  }

  Producer producer_;
  int64_t budget_;
  std::map<int64_t, Shared> shared_;
  std::map<const Layer*, int> depths_;
};

}  // namespace

absl::StatusOr<Producer> IdentifyProducer(std::string_view version, std::string_view backend,
                                          const Json& model) {
  if (version.starts_with("0.") || version.starts_with("1.")) {
    return absl::UnimplementedError(absl::StrCat(
        "Keras ", Printable(version), " saved this, and inlet reads the files of Keras 2 and 3; ",
        "load it in Keras 2.2 and save it again"));
  }
  const bool is_known = version.starts_with("2.") || version.starts_with("3.");
  const bool is_keras3 = is_known ? version[0] == '3' : HasMarkOfKeras3(model);
  return Producer{.version = is_keras3 ? 3 : 2, .backend = std::string(backend)};
}

absl::StatusOr<std::shared_ptr<Layer>> ReadArchitecture(Json model, const Producer& producer,
                                                        const Limits& limits) {
  Unwrap(model);
  INLET_REQUIRE(model["class_name"].is_string(), "this JSON is not the architecture of a model");
  if (!IsModel(model)) {
    return absl::UnimplementedError(absl::StrCat(
        "the model is of the class ", Quoted(model["class_name"].text), ", whose Python code the ",
        "file does not hold; write it as a SavedModel with model.export(), and import that"));
  }
  return LayerReader(producer, limits).Read(model);
}

}  // namespace inlet::keras

#include "frontend/keras/connections.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "ir/dim.h"
#include "ir/status.h"

namespace inlet::keras {
namespace {

PartialShape ShapeOf(const Json& sizes) {
  if (!sizes.is_list()) return std::nullopt;
  Ints shape;
  for (const Json& size : sizes.items) {
    if (!size.is_null() && !size.is_int()) return std::nullopt;
    shape.push_back(size.is_null() ? -1 : size.integer);
  }
  return shape;
}

// The places of a list's or a dictionary's items in Keras's order, which is by key.
std::vector<size_t> SortedPlaces(const Json& value) {
  std::vector<size_t> places(value.items.size());
  std::iota(places.begin(), places.end(), 0);
  if (value.is_dict())
    std::ranges::sort(places, {}, [&](size_t i) -> auto& { return value.keys[i]; });
  return places;
}

void Flatten(const Json& value, std::vector<const Json*>& leaves) {
  if (!value.is_list() && !value.is_dict()) leaves.push_back(&value);
  for (const size_t i : SortedPlaces(value)) Flatten(value.items[i], leaves);
}

// Grows a graph by calls whose operands are already in it.
class GraphBuilder {
 public:
  explicit GraphBuilder(int64_t& budget) : budget_(budget) {}

  Graph& graph() { return graph_; }

  int AddInput(const Layer& layer, std::string key) {
    PartialShape shape;
    // The last is what people write by hand, to make TF.js load a model of Keras 3.
    for (const char* name : {"batch_shape", "batch_input_shape", "batchInputShape"}) {
      if (!shape) shape = ShapeOf(layer.config[name]);
    }
    graph_.tensors.push_back({layer.name, layer.ComputeDType(), shape});
    return graph_.inputs.emplace_back(std::ssize(graph_.tensors) - 1, &layer, std::move(key))
        .tensor;
  }

  // Returns the first `count` results. `call` has none yet.
  absl::StatusOr<std::vector<int>> AddCall(LayerCall call, int64_t count) {
    INLET_RETURN_IF_ERROR(Spend(budget_, count));
    if (call.layer->graph) return AddModelCall(call);
    for (int i = 0; i < count; ++i) {
      INLET_ASSIGN_OR_RETURN(call.results.emplace_back(), AddResult(call.name, i));
    }
    return graph_.calls.emplace_back(std::move(call)).results;
  }

  // Notes what the file says of a tensor where it is used.
  void State(int tensor, DType dtype, const Json& shape) {
    Graph::NamedTensor& named = graph_.tensors[tensor];
    if (named.dtype == DType::kUnknown) named.dtype = dtype;
    if (!named.shape) named.shape = ShapeOf(shape);
  }

 private:
  // The caller has paid for the tensor, but a long name or shape costs more.
  absl::StatusOr<int> AddTensor(Graph::NamedTensor tensor) {
    constexpr int64_t kBytesOfATensor = 256;
    const int64_t bytes =
        std::ssize(tensor.name) + (tensor.shape ? 8 * std::ssize(*tensor.shape) : 0);
    INLET_RETURN_IF_ERROR(Spend(budget_, bytes / kBytesOfATensor));
    graph_.tensors.push_back(std::move(tensor));
    return static_cast<int>(graph_.tensors.size()) - 1;
  }

  absl::StatusOr<int> AddResult(const std::string& call, int64_t index) {
    return AddTensor({index == 0 ? call : absl::StrCat(call, ":", index)});
  }

  // For each input of `inner`, its part of an argument that is a tensor, a list or a dictionary.
  static std::vector<const Json*> Distribute(const Json& argument, const Graph& inner) {
    std::vector<const Json*> parts;
    for (const Graph::Input& input : inner.inputs) parts.push_back(argument.Find(input.key));
    if (std::ranges::count(parts, nullptr) == 0) return parts;
    parts.clear();
    Flatten(argument, parts);
    return parts;
  }

  // Copies the nested model's calls, under its name.
  absl::StatusOr<std::vector<int>> AddModelCall(const LayerCall& call) {
    const Graph& inner = *call.layer->graph;
    INLET_RETURN_IF_ERROR(Spend(budget_, std::ssize(inner.tensors) + std::ssize(inner.outputs)));
    const std::string prefix = call.name + "/";
    const int base = static_cast<int>(graph_.tensors.size());
    for (const Graph::NamedTensor& tensor : inner.tensors) {
      INLET_RETURN_IF_ERROR(AddTensor({prefix + tensor.name, tensor.dtype, tensor.shape}).status());
    }
    const Json& arguments = *call.arguments;
    const auto values = Distribute(arguments["args"].at(0), inner);
    const auto masks = Distribute(arguments["kwargs"]["mask"], inner);
    INLET_REQUIRE(values.size() == inner.inputs.size(), Quoted(call.name), " takes ",
                  inner.inputs.size(), " inputs, but is given ", values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      INLET_REQUIRE(values[i]->is_tensor(), Quoted(call.name), " is given a constant");
      const bool has_mask = i < masks.size() && masks[i]->is_tensor();
      LayerCall& entry = graph_.calls.emplace_back(LayerCall{
          .layer = inner.inputs[i].layer,
          .name = graph_.tensors[base + inner.inputs[i].tensor].name,
          .arguments = PlainArguments(Json::Operand(0), has_mask ? Json::Operand(1) : Json()),
          .operands = {call.operands[values[i]->integer]},
          .results = {base + inner.inputs[i].tensor}});
      if (has_mask) entry.operands.push_back(call.operands[masks[i]->integer]);
    }
    for (LayerCall copy : inner.calls) {
      INLET_RETURN_IF_ERROR(Spend(budget_, std::ssize(copy.operands) / 64));
      copy.name = prefix + copy.name;
      for (int& operand : copy.operands) operand += base;
      for (int& result : copy.results) result += base;
      if (!copy.training) copy.training = call.training;
      graph_.calls.push_back(std::move(copy));
    }
    std::vector<int> results;
    for (const int output : inner.outputs) {
      INLET_ASSIGN_OR_RETURN(const int result, AddResult(call.name, std::ssize(results)));
      results.push_back(result);
      graph_.calls.push_back(
          {.name = graph_.tensors.back().name, .operands = {base + output}, .results = {result}});
    }
    return results;
  }

  int64_t& budget_;
  Graph graph_;
};

// A tensor as the file names it: [layer, call, result].
struct Reference {
  int layer;
  int64_t call, result;
  bool is_output = false;        // It is in `output_layers`.
  const Json* stated = nullptr;  // Its shape and dtype, in Keras 3.
};

struct SavedCall {
  Json arguments;
  std::vector<Reference> operands;
  int64_t result_count = 1;
  std::vector<int> results;
  // For finding the order of the calls.
  bool is_listed = false;
  int64_t depth = 0, met = 0;
};

class NodeConnector {
 public:
  NodeConnector(const Layer& model, const Json& config, int64_t& budget)
      : model_(model), config_(config), builder_(budget), calls_(model.children.size()) {}

  absl::StatusOr<Graph> Connect() {
    for (int i = 0; i < std::ssize(calls_); ++i) {
      INLET_REQUIRE(by_name_.emplace(LayerAt(i).name, i).second, "two layers are named ",
                    Quoted(LayerAt(i).name));
    }
    for (int i = 0; i < std::ssize(calls_); ++i) {
      for (const Json& node : config_["layers"].at(i)["inbound_nodes"].items) {
        calls_[i].push_back(node.Find("args") != nullptr ? ReadCall3(node) : ReadCall2(node));
      }
    }
    INLET_RETURN_IF_ERROR(status_);
    INLET_RETURN_IF_ERROR(AddInputs(config_["input_layers"], ""));
    INLET_RETURN_IF_ERROR(ReadOutputs(config_["output_layers"]));
    INLET_RETURN_IF_ERROR(Renumber());
    for (const Reference& call : InKerasOrder()) INLET_RETURN_IF_ERROR(AddCall(call));
    for (const Reference& output : outputs_) {
      INLET_ASSIGN_OR_RETURN(builder_.graph().outputs.emplace_back(), TensorOf(output));
    }
    return std::move(builder_.graph());
  }

 private:
  const Layer& LayerAt(int index) const { return *model_.children[index].layer; }
  SavedCall& CallOf(const Reference& tensor) { return calls_[tensor.layer][tensor.call]; }

  static bool IsEntry(const Json& value) {
    return value.at(0).is_string() && value.at(1).is_int() && value.items.size() >= 3;
  }

  std::optional<Reference> Resolve(const Json& entry) const {
    const auto found = by_name_.find(entry.at(0).text);
    if (!IsEntry(entry) || found == by_name_.end() || !entry.at(2).is_int()) return std::nullopt;
    return Reference{found->second, entry.at(1).integer, entry.at(2).integer};
  }

  Json AddOperand(const Json& entry, const Json* stated, SavedCall& call) {
    const std::optional<Reference> reference = Resolve(entry);
    if (!reference) status_.Update(Invalid("no layer computes ", entry.Excerpt()));
    call.operands.push_back(reference.value_or(Reference()));
    call.operands.back().stated = stated;
    return Json::Operand(std::ssize(call.operands) - 1);
  }

  // `value`, with an operand for each tensor in it.
  Json WithOperands(const Json& value, SavedCall& call) {
    if (value["class_name"].text == "__keras_tensor__") {
      return AddOperand(value["config"]["keras_history"], &value["config"], call);
    }
    if (Resolve(value)) return AddOperand(value, nullptr, call);
    if (value.items.empty()) return value;
    Json copy = {.kind = value.kind, .dtype = value.dtype, .keys = value.keys};
    copy.items.resize(value.items.size());
    for (const size_t i : SortedPlaces(value)) copy.items[i] = WithOperands(value.items[i], call);
    return copy;
  }

  SavedCall ReadCall3(const Json& node) {
    SavedCall call;
    call.arguments = WithOperands(node, call);
    return call;
  }

  // Each leaf of the first argument is [layer, call, result, keywords], with the same keywords.
  Json ReadFirstArgument(const Json& value, const Json*& keywords, SavedCall& call) {
    if (IsEntry(value)) {
      keywords = &value.at(3);
      if (value.at(0).text == "_CONSTANT_VALUE") return value.at(2);
      return AddOperand(value, nullptr, call);
    }
    Json copy = {.kind = value.is_dict() ? Json::Kind::kDict : Json::Kind::kList,
                 .keys = value.keys};
    for (const Json& item : value.items)
      copy.items.push_back(ReadFirstArgument(item, keywords, call));
    return copy;
  }

  SavedCall ReadCall2(const Json& node) {
    SavedCall call;
    const Json* keywords = &node.at(node.items.size());
    const bool is_lone = node.items.size() == 1 && IsEntry(node.at(0));
    const Json first = ReadFirstArgument(is_lone ? node.at(0) : node, keywords, call);
    call.arguments.Set("args", Json::List({first}));
    call.arguments.Set("kwargs", WithOperands(*keywords, call));
    return call;
  }

  absl::Status AddInputs(const Json& value, const std::string& key) {
    if (!IsEntry(value)) {
      for (const size_t i : SortedPlaces(value)) {
        INLET_RETURN_IF_ERROR(AddInputs(value.items[i], value.is_dict() ? value.keys[i] : ""));
      }
      return absl::OkStatus();
    }
    const std::optional<Reference> input = Resolve(value);
    INLET_REQUIRE(
        input && LayerAt(input->layer).type == "InputLayer" && calls_[input->layer].empty(),
        "the input ", value.Excerpt(), " is no InputLayer, or is listed twice");
    const Layer& layer = LayerAt(input->layer);
    calls_[input->layer].push_back(
        {.results = {builder_.AddInput(layer, key.empty() ? layer.name : key)}, .is_listed = true});
    return absl::OkStatus();
  }

  absl::Status ReadOutputs(const Json& value) {
    if (!IsEntry(value)) {
      for (const size_t i : SortedPlaces(value)) INLET_RETURN_IF_ERROR(ReadOutputs(value.items[i]));
      return absl::OkStatus();
    }
    const std::optional<Reference> output = Resolve(value);
    INLET_REQUIRE(output, "no layer computes the output ", value.Excerpt());
    outputs_.push_back(*output);
    outputs_.back().is_output = true;
    return absl::OkStatus();
  }

  // Makes each reference count the saved calls from 0. Keras counts the making of a nested model as
  // its call 0, but whether a file does so depends on the version and on the kind of model. Only
  // calls that something uses are saved, so the lowest number that is used stands for the first.
  // Keras 3 counts from 1 among the outputs even where it does not elsewhere.
  absl::Status Renumber() {
    std::vector<Reference*> references;
    for (Reference& output : outputs_) references.push_back(&output);
    for (std::vector<SavedCall>& calls : calls_) {
      for (SavedCall& call : calls) {
        for (Reference& operand : call.operands) references.push_back(&operand);
      }
    }
    const auto counts_apart = [&](const Reference& tensor) {
      return tensor.is_output && model_.producer.version >= 3 &&
             LayerAt(tensor.layer).type == "Functional";
    };
    std::vector<bool> uses_first(calls_.size()), passes_last(calls_.size());
    for (Reference* tensor : references) {
      if (counts_apart(*tensor) && tensor->call > 0) --tensor->call;
      if (tensor->call == 0) uses_first[tensor->layer] = true;
      if (tensor->call >= std::ssize(calls_[tensor->layer])) passes_last[tensor->layer] = true;
    }
    for (Reference* tensor : references) {
      const int layer = tensor->layer;
      const bool counts_from_one =
          LayerAt(layer).graph && (!uses_first[layer] || passes_last[layer]);
      if (counts_from_one && !counts_apart(*tensor) && tensor->call > 0) --tensor->call;
      // Early versions of Keras 3 also count the calls that other models make of a shared layer.
      if (calls_[layer].size() == 1) tensor->call = 0;
      INLET_REQUIRE(tensor->call >= 0 && tensor->call < std::ssize(calls_[layer]) &&
                        tensor->result >= 0 && tensor->result < Dim::kLargest,
                    "the model uses a call of ", Quoted(LayerAt(layer).name), " that it lacks");
      CallOf(*tensor).result_count = std::max(CallOf(*tensor).result_count, tensor->result + 1);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<int> TensorOf(const Reference& tensor) {
    const std::vector<int>& results = CallOf(tensor).results;
    INLET_REQUIRE(tensor.result < std::ssize(results), Quoted(LayerAt(tensor.layer).name),
                  " depends on itself, or has no result ", tensor.result);
    return results[tensor.result];
  }

  // Lists a call after all that it depends on. The file may list a shared layer before those.
  void ListInPostorder(const Reference& root, std::vector<Reference>& order) {
    if (std::exchange(CallOf(root).is_listed, true)) return;
    std::vector<std::pair<Reference, size_t>> stack = {{root, 0}};
    while (!stack.empty()) {
      const Reference current = stack.back().first;
      const std::vector<Reference>& operands = CallOf(current).operands;
      if (const size_t next = stack.back().second++; next < operands.size()) {
        const Reference& operand = operands[next];
        if (!std::exchange(CallOf(operand).is_listed, true)) stack.emplace_back(operand, 0);
        continue;
      }
      order.push_back(current);
      stack.pop_back();
    }
  }

  // The order shows where a call changes a state or takes a mask away. Keras runs first what is
  // furthest from the outputs, and of two that are as far, the one that it met first on its way
  // back from them.
  std::vector<Reference> InKerasOrder() {
    std::vector<Reference> order;
    for (const Reference& output : outputs_) ListInPostorder(output, order);
    for (int i = 0; i < std::ssize(calls_); ++i) {
      for (int64_t k = 0; k < std::ssize(calls_[i]); ++k) ListInPostorder({i, k}, order);
    }
    int64_t met = 0;
    const auto reach = [&](const Reference& which, int64_t depth) {
      SavedCall& call = CallOf(which);
      if (call.met == 0) call.met = ++met;
      return call.depth = std::max(call.depth, depth);
    };
    std::vector<int64_t> layer_depths(calls_.size());
    for (auto call = order.rbegin(); call != order.rend(); ++call) {
      const int64_t depth = layer_depths[call->layer] = reach(*call, layer_depths[call->layer]);
      for (const Reference& operand : CallOf(*call).operands) reach(operand, depth + 1);
    }
    std::ranges::sort(order, {}, [&](const Reference& call) {
      return std::pair(-CallOf(call).depth, CallOf(call).met);
    });
    return order;
  }

  absl::Status AddCall(const Reference& which) {
    SavedCall& saved = CallOf(which);
    const Layer& layer = LayerAt(which.layer);
    LayerCall call = {
        .layer = &layer,
        .name = which.call == 0 ? layer.name : absl::StrCat(layer.name, "@", which.call)};
    for (const Reference& operand : saved.operands) {
      INLET_ASSIGN_OR_RETURN(const int tensor, TensorOf(operand));
      call.operands.push_back(tensor);
      if (operand.stated == nullptr) continue;
      const Json& stated = *operand.stated;
      builder_.State(tensor, ParseDType(stated["dtype"].text).value_or(DType::kUnknown),
                     stated["shape"]);
    }
    if (call.operands.size() == 1 && calls_[which.layer].size() == 1) {
      builder_.State(call.operands[0], DType::kUnknown,
                     config_["layers"].at(which.layer)["build_config"]["input_shape"]);
    }
    // Keras 3 overrides what a call says of training when the whole model predicts.
    const Json& training = saved.arguments["kwargs"]["training"];
    if (training.is_number() && layer.producer.version < 3) call.training = training.is_true();
    call.arguments = std::make_shared<const Json>(std::move(saved.arguments));
    INLET_ASSIGN_OR_RETURN(saved.results, builder_.AddCall(std::move(call), saved.result_count));
    return absl::OkStatus();
  }

  const Layer& model_;
  const Json& config_;
  GraphBuilder builder_;
  absl::flat_hash_map<std::string_view, int> by_name_;
  std::vector<std::vector<SavedCall>> calls_;  // For each layer.
  std::vector<Reference> outputs_;
  absl::Status status_;
};

}  // namespace

absl::Status Spend(int64_t& budget, int64_t count) {
  budget -= count;
  if (budget >= 0) return absl::OkStatus();
  return absl::ResourceExhaustedError("the model's layers and calls are past the limit");
}

absl::StatusOr<Graph> ConnectInSequence(const Layer& model, const Json& layers, int64_t& budget) {
  GraphBuilder builder(budget);
  const Layer& input = *model.children.front().layer;
  INLET_REQUIRE(input.type == "InputLayer", "its first layer is no input");
  std::vector<int> current = {builder.AddInput(input, input.name)};
  const size_t implied = model.children.size() - layers.items.size();
  std::map<std::string_view, int> uses;
  for (size_t i = 1; i < model.children.size(); ++i) {
    const Layer& layer = *model.children[i].layer;
    INLET_REQUIRE(current.size() == 1, Quoted(layer.name), " follows a layer with several results");
    builder.State(current[0], DType::kUnknown,
                  layers.at(i - implied)["build_config"]["input_shape"]);
    const int use = uses[layer.name]++;
    const std::string name = use == 0 ? layer.name : absl::StrCat(layer.name, "@", use);
    INLET_ASSIGN_OR_RETURN(current, builder.AddCall({&layer, name, PlainArguments(), current}, 1));
  }
  builder.graph().outputs = current;
  return std::move(builder.graph());
}

absl::StatusOr<Graph> ConnectByNodes(const Layer& model, const Json& config, int64_t& budget) {
  return NodeConnector(model, config, budget).Connect();
}

}  // namespace inlet::keras

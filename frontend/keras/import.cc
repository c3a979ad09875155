#include "frontend/keras/import.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "frontend/network.h"
#include "ir/verifier.h"
#include "ops/keras/lowering.h"

namespace inlet::keras {
namespace {

void SetType(const Type& type, Network::NamedTensor& tensor) {
  tensor.dtype = type.dtype();
  if (!type.has_rank()) return;
  tensor.shape.emplace();
  for (const Dim dim : type.dims()) tensor.shape->push_back(dim.is_static() ? dim.value() : -1);
}

// A step for each call. A result that no layer's lowering tells has the type that the file states,
// or else the dtype of its layer.
Network NetworkOf(const Graph& graph) {
  Network network = {.outputs = graph.outputs};
  for (const Graph::NamedTensor& tensor : graph.tensors) {
    network.tensors.push_back({tensor.name, tensor.dtype, tensor.shape});
  }
  for (const Graph::Input& input : graph.inputs) network.inputs.push_back(input.tensor);
  for (const LayerCall& call : graph.calls) {
    network.steps.push_back({call.name, call.operands, call.results});
    if (call.layer == nullptr || call.layer->unsupported.empty()) continue;
    network.steps.back().unsupported = call.layer->unsupported;
    for (const int result : call.results) {
      DType& dtype = network.tensors[result].dtype;
      if (dtype == DType::kUnknown) dtype = call.layer->ComputeDType();
    }
  }
  return network;
}

struct Learnt {
  std::vector<int> masks;  // For each tensor, its mask or kAbsent.
  bool fits = true;        // All lowers that lies below the last unsupported layers.
};

// Lowers what it can of the whole model, and throws that away, to learn the type of each tensor
// that the user may cut at. A mask becomes a tensor of the network, named "layer/mask", which
// follows the other results of its step and the other operands of the steps that read it. So a cut
// never loses a mask.
Learnt LearnTypes(const Graph& graph, const Limits& limits, Network& network) {
  Module scratch(Level::kCore, std::make_shared<Context>(limits));
  Lowering lowering(scratch, false);
  std::vector<Masked> tensors(graph.tensors.size());
  const auto as_stated = [&](int tensor) {
    const Type type = TypeOf(network.tensors[tensor]);
    if (!IsData(type.dtype()) || !CheckType(type, scratch).ok()) return;
    tensors[tensor].value = scratch.main().AddArgument(type);
  };
  std::ranges::for_each(network.inputs, as_stated);
  std::vector<int> masks(tensors.size(), Network::kAbsent);
  std::vector<bool> has_failed(tensors.size());
  for (size_t i = 0; i < graph.calls.size(); ++i) {
    const LayerCall& call = graph.calls[i];
    Network::Step& step = network.steps[i];
    std::vector<Masked> operands;
    bool is_ready = step.unsupported.empty(), follows_failure = false;
    for (const int operand : call.operands) {
      is_ready &= bool{operands.emplace_back(tensors[operand]).value};
      follows_failure |= has_failed[operand];
      step.operands.push_back(masks[operand]);
    }
    const std::vector<Masked> results = is_ready ? lowering.Lower(call, operands) : operands;
    const bool is_lowered = is_ready && lowering.TakeStatus().ok();
    for (const int result : call.results) {
      has_failed[result] = step.unsupported.empty() && (follows_failure || !is_lowered);
    }
    if (!is_lowered) {
      std::ranges::for_each(call.results, as_stated);
      continue;
    }
    for (size_t k = 0; k < results.size(); ++k) {
      const int tensor = call.results[k];
      tensors[tensor] = results[k];
      SetType(results[k].value.type(), network.tensors[tensor]);
      if (!results[k].mask) continue;
      step.results.push_back(masks[tensor] = static_cast<int>(network.tensors.size()));
      network.tensors.push_back({graph.tensors[tensor].name + "/mask"});
      SetType(results[k].mask.type(), network.tensors.back());
    }
  }
  return {masks, std::ranges::none_of(graph.outputs, [&](int y) -> bool { return has_failed[y]; })};
}

// Many files store no shapes between their layers, so a cut below an unsupported one has to state a
// rank. This finds the lowest with which the rest of the model lowers.
void SuggestRank(const Graph& graph, const Limits& limits, Network& network) {
  std::vector<int> unknown;
  for (const Network::Step& step : network.steps) {
    for (const int result : step.results) {
      if (!step.unsupported.empty() && !network.tensors[result].shape) unknown.push_back(result);
    }
  }
  constexpr int kHighestRank = 5;  // That of volumes and videos.
  for (int rank = 2; rank <= kHighestRank && !unknown.empty(); ++rank) {
    Network trial = NetworkOf(graph);
    for (const int tensor : unknown) trial.tensors[tensor].shape = Ints(rank, -1);
    if (!LearnTypes(graph, limits, trial).fits) continue;
    for (const int tensor : unknown) network.tensors[tensor].suggested_rank = rank;
    return;
  }
}

bool MayCut(const Layer& model, const ModelSignature& request) {
  const auto is_input = [&](const TensorSpec& spec) {
    return std::ranges::any_of(model.graph->inputs,
                               [&](const Graph::Input& in) { return in.layer->name == spec.name; });
  };
  return !model.unsupported.empty() || !request.pinned.empty() || !request.outputs.empty() ||
         !std::ranges::all_of(request.inputs, is_input);
}

void CountLayers(const Layer& layer, const std::string& path, std::set<const Layer*>& seen,
                 std::map<std::string, Inspection::Operator>& operators, Inspection& report) {
  if (!seen.insert(&layer).second) return;
  if (!layer.graph) {
    Inspection::Operator& entry = operators[layer.type];
    if (entry.count++ == 0) entry = {layer.type, 1, true, true, path};
    entry.supported &= layer.unsupported.empty();
    ++report.node_count;
  }
  for (const Weight& weight : layer.weights) {
    if (!weight.value) continue;
    const Shape& shape = weight.value->shape();
    report.variables.push_back({.name = absl::StrCat(path, "/", weight.FullName()),
                                .dtype = weight.value->dtype(),
                                .shape = Ints(shape.begin(), shape.end())});
    report.variable_bytes += weight.value->byte_size();
  }
  for (const Layer::Child& child : layer.children) {
    const std::string& name = child.layer->name;
    CountLayers(*child.layer, path.empty() ? name : absl::StrCat(path, "/", name), seen, operators,
                report);
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<Module>> ImportModel(const Layer& model, ReadJob& job) {
  job.BeginStage("select");
  const Graph& graph = *model.graph;
  Network network = NetworkOf(graph);
  std::vector<int> mask_tensors(graph.tensors.size(), Network::kAbsent);
  if (MayCut(model, job.request)) {
    Learnt learnt = LearnTypes(graph, job.options.limits, network);
    if (!learnt.fits) SuggestRank(graph, job.options.limits, network);
    mask_tensors = std::move(learnt.masks);
  }
  auto module =
      std::make_unique<Module>(Level::kCore, std::make_shared<Context>(job.options.limits));
  Lowering lowering(*module, job.options.keep_variables);
  NetworkPart part(network, lowering);
  INLET_RETURN_IF_ERROR(part.Select(job.request, job.options.keep_unsupported));

  job.BeginStage("lower");
  std::vector<Value> masks(graph.tensors.size());
  for (const int step : part.steps()) {
    const LayerCall& call = graph.calls[step];
    const Values values = part.Begin(step);
    std::vector<Masked> operands;
    for (size_t i = 0; i < call.operands.size(); ++i) {
      const bool is_listed = mask_tensors[call.operands[i]] != Network::kAbsent;
      operands.push_back(
          {values[i], is_listed ? values[call.operands.size() + i] : masks[call.operands[i]]});
    }
    Types stated;
    for (const int result : call.results) stated.push_back(TypeOf(network.tensors[result]));
    const std::vector<Masked> lowered = network.steps[step].unsupported.empty()
                                            ? lowering.Lower(call, operands)
                                            : lowering.LowerOpaquely(call, operands, stated);
    Values results;
    for (const Masked& result : lowered) results.push_back(result.value);
    for (size_t i = 0; i < lowered.size(); ++i) {
      masks[call.results[i]] = lowered[i].mask;
      if (mask_tensors[call.results[i]] != Network::kAbsent) results.push_back(lowered[i].mask);
    }
    INLET_RETURN_IF_ERROR(part.End(step, results));
  }
  const size_t outputs =
      job.request.outputs.empty() ? graph.outputs.size() : job.request.outputs.size();
  INLET_RETURN_IF_ERROR(part.Finish(lowering.FinishStates(static_cast<int>(outputs))));
  return module;
}

Inspection InspectModel(const Layer& model, const ReadJob& job) {
  Network network = NetworkOf(*model.graph);
  LearnTypes(*model.graph, job.options.limits, network);
  Inspection report;
  const auto describe = [&](int index) {
    const Network::NamedTensor& tensor = network.tensors[index];
    return Inspection::TensorInfo{
        .name = tensor.name, .dtype = tensor.dtype, .shape = tensor.shape};
  };
  for (const int input : network.inputs) report.inputs.push_back(describe(input));
  for (const int output : network.outputs) report.outputs.push_back(describe(output));
  std::set<const Layer*> seen;
  std::map<std::string, Inspection::Operator> operators;
  CountLayers(model, "", seen, operators, report);
  for (const auto& [name, entry] : operators) report.operators.push_back(entry);
  std::ranges::stable_sort(report.operators, std::greater(), &Inspection::Operator::count);
  return report;
}

}  // namespace inlet::keras

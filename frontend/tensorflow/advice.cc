// Obstacles split a model into numeric parts, which are found from the outputs upwards:
//
//   text -> StringSplit -> Lookup -> embedding -> dense -> ArgMax -> label Lookup -> output
//
// The output comes from an obstacle, so the first part is empty. The second ends at what that
// obstacle takes, ArgMax, and starts at the first Lookup. The parts are tried, the largest first.

#include "frontend/tensorflow/advice.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <tuple>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_join.h"
#include "frontend/importer.h"
#include "frontend/tensorflow/graph/nodes.h"
#include "frontend/tensorflow/import/liveness.h"
#include "frontend/tensorflow/selection.h"
#include "ir/status.h"
#include "ops/tf/structure.h"

namespace inlet {
namespace {

absl::StatusOr<std::unique_ptr<Module>> Import(Model& model, const ModelSignature& request,
                                               const Limits& limits) {
  INLET_ASSIGN_OR_RETURN(const ModelSignature resolved,
                         ResolveInterface(model, request, limits, nullptr));
  return ImportGraph(model, model.nodes(), resolved, limits);
}

bool IsIdentity(const Node& node) { return node.op().name == "Identity"; }
bool IsString(Value value) { return value.dtype() == DType::kString; }

// A message, as for an Assert, is no obstacle.
bool IsObstacle(const Node& node) {
  return node.Is(tf::kUnknown) ||
         (IsNumeric(node.result().dtype()) && node.op().name != "Print" &&
          node.op().name != "IdentityN" && absl::c_any_of(node.operands(), IsString));
}

// The results of a raised conditional or loop are not numbered as the file's are.
bool CanBeCut(Value value) { return IsNumeric(value.dtype()) && value.node()->regions().empty(); }

std::string NameOf(Value value) {
  return absl::StrCat(value.node()->origin().Name(), ":", value.index());
}

int64_t WeightCount(const Node& node) {
  if (IsVariableOp(node.op().name)) {
    const PartialShape& shape = node.attr("shape").shape();
    return shape ? ElementCount(*shape).value_or(0) : 0;
  }
  if (node.op().name != "Const" || !IsFloat(node.result().dtype())) return 0;
  const Tensor& value = node.attrs().OrEmpty("value", Attribute::Kind::kTensor).tensor();
  return value.rank() > 0 ? value.size() : 0;
}

struct Part {
  std::vector<Value> outputs;
  std::vector<Value> cuts;    // Results of obstacles.
  std::vector<Value> inputs;  // Of the model.
  double weights = 0;
  int64_t operations = 0;  // On what is fed, apart from passing it on.
  bool has_own_outputs = false;

  // A part without the model's own outputs or more weights may only prepare what an obstacle takes.
  bool IsLargerThan(const Part& other) const {
    return std::tie(weights, has_own_outputs, operations) >
           std::tie(other.weights, other.has_own_outputs, other.operations);
  }
};

class PartFinder {
 public:
  explicit PartFinder(const Module& module)
      : module_(module), facts_(module.value_id_limit()), operands_(module.node_id_limit()) {
    for (const Value input : module.inputs()) {
      facts_[input.id()] = {input, !IsNumeric(input.dtype()), true, false};
    }
    for (const Node& node : module.main()) Classify(node);
  }

  std::vector<Part> Find() const {
    constexpr size_t kMostParts = 8;
    std::vector<Part> parts;
    std::vector<Value> ends;
    std::vector<Value> blocked;
    for (const Value output : module_.outputs()) {
      const Facts& facts = facts_[output.id()];
      if (facts.is_blocked) {
        blocked.push_back(facts.source);
      } else {
        ends.push_back(output);
      }
    }
    Subgraph seen(module_);
    while (parts.size() < kMostParts && !(ends.empty() && blocked.empty())) {
      parts.push_back(PartAbove(std::move(ends)));
      parts.back().has_own_outputs = parts.size() == 1;
      absl::c_copy(parts.back().cuts, std::back_inserter(blocked));
      ends = EndsAbove(std::exchange(blocked, {}), seen);
    }
    return parts;
  }

 private:
  struct Facts {
    Value source;              // The same tensor, seen through the IdentityN of calls.
    bool is_blocked = false;   // It comes from an obstacle, or from a node that must go with one.
    bool is_fed = false;       // It depends on an input or an obstacle.
    bool is_computed = false;  // It is fed, and more than a copy of what is fed.
  };

  void Classify(const Node& node) {
    if (node.op().name == "IdentityN") {
      for (int i = 0; i < node.operand_count(); ++i) {
        facts_[node.result(i).id()] = facts_[node.operand(i).id()];
      }
      return;
    }
    std::vector<Value>& operands = operands_[node.id()];
    bool is_blocked = false;
    const auto add = [&](const Node& user) {
      is_blocked |= !user.is_boundary() && IsObstacle(user);
      for (const Value operand : user.operands()) {
        if (const Value source = facts_[operand.id()].source) operands.push_back(source);
      }
    };
    add(node);
    for (const Region* region : node.regions()) {
      region->Walk(add);
      add(region->boundary());
    }
    bool is_fed = is_blocked;
    bool is_computed = !IsIdentity(node);
    for (const Value operand : operands) {
      const Facts& facts = facts_[operand.id()];
      is_blocked |= facts.is_blocked && facts.is_fed && (IsIdentity(node) || !CanBeCut(operand));
      is_fed |= facts.is_fed;
      is_computed |= facts.is_computed;
    }
    for (const Value result : node.results()) {
      facts_[result.id()] = {result, is_blocked || IsString(result), is_fed, is_fed && is_computed};
    }
  }

  Part PartAbove(std::vector<Value> outputs) const {
    Part part{std::move(outputs)};
    Subgraph seen(module_);
    std::vector<Value> pending;
    for (const Value output : part.outputs) pending.push_back(facts_[output.id()].source);
    while (!pending.empty()) {
      const Value value = pending.back();
      pending.pop_back();
      if (!seen.Add(value)) continue;
      const Facts& facts = facts_[value.id()];
      if (value.is_argument()) {
        part.inputs.push_back(value);
      } else if (facts.is_blocked && facts.is_fed) {
        part.cuts.push_back(value);
      } else if (seen.Add(*value.node())) {
        part.weights += static_cast<double>(WeightCount(*value.node()));
        part.operations += facts.is_computed ? 1 : 0;
        absl::c_copy(operands_[value.node()->id()], std::back_inserter(pending));
      }
    }
    std::ranges::sort(part.cuts, {}, &Value::id);
    return part;
  }

  // The computed numbers that go into the obstacles behind `pending`.
  std::vector<Value> EndsAbove(std::vector<Value> pending, Subgraph& seen) const {
    std::vector<Value> ends;
    while (!pending.empty()) {
      const Value value = pending.back();
      pending.pop_back();
      if (value.is_argument() || !seen.Add(value)) continue;
      const Facts& facts = facts_[value.id()];
      if (!facts.is_blocked && CanBeCut(value)) {
        if (facts.is_computed) ends.push_back(value);
      } else if (seen.Add(*value.node())) {
        absl::c_copy(operands_[value.node()->id()], std::back_inserter(pending));
      }
    }
    std::ranges::sort(ends, {}, &Value::id);
    return ends;
  }

  const Module& module_;
  std::vector<Facts> facts_;                  // For the values of the main region.
  std::vector<std::vector<Value>> operands_;  // Sources, with those that a node's regions use.
};

// As ParseTensorSpecs reads them.
std::string SpecsText(const std::vector<TensorSpec>& specs) {
  const auto add_dim = [](std::string* text, const DimSpec& dim) {
    const int64_t* size = std::get_if<int64_t>(&dim);
    *text += size == nullptr ? std::get<std::string>(dim) : *size < 0 ? "?" : absl::StrCat(*size);
  };
  return absl::StrJoin(specs, ",", [&](std::string* text, const TensorSpec& spec) {
    *text += spec.name;
    if (spec.shape) absl::StrAppend(text, "[", absl::StrJoin(*spec.shape, ",", add_dim), "]");
    if (spec.dtype != DType::kUnknown) absl::StrAppend(text, "=", spec.dtype);
  });
}

// The inputs that the request lists come first in `module`, and keep what it says of them.
ModelSignature RequestFor(const Part& part, const Module& module, const ModelSignature& request) {
  ModelSignature selected = request;
  selected.inputs.clear();
  selected.outputs.clear();
  for (const Value input : part.inputs) {
    if (input.index() >= std::ssize(request.inputs)) continue;
    selected.inputs.push_back(request.inputs[input.index()]);
  }
  for (const Value cut : part.cuts) selected.inputs.push_back({NameOf(cut)});
  absl::flat_hash_map<Value, int> places;
  for (int i = 0; i < std::ssize(module.outputs()); ++i) places.emplace(module.outputs()[i], i);
  for (const Value output : part.outputs) {
    const auto own = places.find(output);
    selected.outputs.push_back(
        {own != places.end() ? module.output_names()[own->second] : NameOf(output)});
  }
  return selected;
}

}  // namespace

bool Imports(Model& model, const ModelSignature& request, const Limits& limits,
             const LowerOptions& options) {
  const absl::StatusOr<std::unique_ptr<Module>> module = Import(model, request, limits);
  return module.ok() && LowerToCore(**module, options).ok();
}

std::vector<Hint> SuggestCut(Model& model, const ModelSignature& request, const Limits& limits) {
  const absl::StatusOr<std::unique_ptr<Module>> module = Import(model, request, limits);
  if (!module.ok()) return {};
  std::vector<Part> parts = PartFinder(**module).Find();
  std::ranges::stable_sort(parts, &Part::IsLargerThan);
  for (const Part& part : parts) {
    if (part.operations == 0) continue;
    const ModelSignature selected = RequestFor(part, **module, request);
    if (!Imports(model, selected, limits)) continue;
    std::vector<Hint> hints;
    if (!selected.inputs.empty()) hints.push_back({Option::kInputs, SpecsText(selected.inputs)});
    if (part.outputs != (*module)->outputs()) {
      hints.push_back({Option::kOutputs, SpecsText(selected.outputs)});
    }
    return hints;
  }
  return {};
}

}  // namespace inlet

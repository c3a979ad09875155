#include "frontend/network.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "frontend/tensor_specs.h"
#include "ir/verifier.h"
#include "passes/lower/unsupported.h"
#include "passes/rewrite/order.h"
#include "support/suggest.h"

namespace inlet {
namespace {

constexpr int kAbsent = Network::kAbsent;
constexpr int kAmbiguous = -2;

}  // namespace

Type TypeOf(const Network::NamedTensor& tensor) {
  if (!tensor.shape) return Type(tensor.dtype);
  Dims dims;
  for (const int64_t size : *tensor.shape) dims.push_back(size < 0 ? Dim::Unknown() : Dim(size));
  return {tensor.dtype, dims};
}

absl::Status NetworkPart::Index() {
  const int count = static_cast<int>(network_.tensors.size());
  const auto exists = [&](int tensor) { return tensor >= 0 && tensor < count; };
  INLET_REQUIRE(
      std::ranges::all_of(network_.inputs, exists) && std::ranges::all_of(network_.outputs, exists),
      "an input or output of the model does not exist");
  values_.resize(count);
  producers_.assign(count, kAbsent);
  std::vector<bool> is_ready(count);
  for (const int input : network_.inputs) is_ready[input] = true;
  for (int i = 0; i < std::ssize(network_.steps); ++i) {
    const Network::Step& step = network_.steps[i];
    for (const int operand : step.operands) {
      INLET_REQUIRE(operand == kAbsent || (exists(operand) && is_ready[operand]), Quoted(step.name),
                    " reads a tensor that nothing before it computes");
    }
    for (const int result : step.results) {
      INLET_REQUIRE(exists(result) && !is_ready[result], Quoted(step.name),
                    " writes a tensor that does not exist, or already has a value");
      is_ready[result] = true;
      producers_[result] = i;
    }
  }
  for (int i = 0; i < count; ++i) {
    const auto [entry, is_new] = by_name_.emplace(network_.tensors[i].name, i);
    if (!is_new) entry->second = kAmbiguous;
  }
  for (int i = 0; i < count; ++i) {
    if (!network_.tensors[i].key.empty()) by_name_[network_.tensors[i].key] = i;
  }
  return absl::OkStatus();
}

// A name may add or leave out ":0", and may leave out the start of a path if the rest is unique.
absl::StatusOr<int> NetworkPart::Find(const std::string& name) const {
  const std::string bare(absl::StripSuffix(name, ":0"));
  for (const std::string& spelling : {name, bare, bare + ":0"}) {
    const auto found = by_name_.find(spelling);
    if (found == by_name_.end()) continue;
    INLET_REQUIRE(found->second != kAmbiguous, "several tensors are named ", Quoted(spelling));
    return found->second;
  }
  int match = kAbsent;
  Suggester suggester(name);
  const std::string ending = "/" + bare;
  for (int i = 0; i < std::ssize(network_.tensors); ++i) {
    const std::string& candidate = network_.tensors[i].name;
    suggester.Consider(candidate);
    if (!absl::StripSuffix(candidate, ":0").ends_with(ending)) continue;
    INLET_REQUIRE(match == kAbsent, Quoted(name), " could be ",
                  Quoted(network_.tensors[match].name), " or ", Quoted(candidate));
    match = i;
  }
  INLET_REQUIRE(match != kAbsent, "there is no tensor ", Quoted(name), suggester.Hint());
  return match;
}

absl::StatusOr<std::vector<NetworkPart::Port>> NetworkPart::FindAll(
    const std::vector<TensorSpec>& specs) const {
  std::vector<Port> ports;
  for (const TensorSpec& spec : specs) {
    INLET_ASSIGN_OR_RETURN(const int tensor, Find(spec.name));
    // Before the first new symbol, which must not take one of the spec's names.
    INLET_RETURN_IF_ERROR(ApplySpec({}, spec, true, builder_.module().context()).status());
    ports.push_back({tensor, spec});
  }
  return ports;
}

std::string NetworkPart::NameOf(const Port& port) const {
  if (!port.spec.alias.empty()) return port.spec.alias;
  const Network::NamedTensor& tensor = network_.tensors[port.tensor];
  return tensor.key.empty() ? tensor.name : tensor.key;
}

absl::Status NetworkPart::Pin(const PinnedTensor& pinned) {
  INLET_ASSIGN_OR_RETURN(const int tensor, Find(pinned.name));
  INLET_REQUIRE(!values_[tensor], "it is listed twice");
  INLET_ASSIGN_OR_RETURN(Tensor value,
                         ParseLiteral(pinned.value, TypeOf(network_.tensors[tensor])));
  values_[tensor] = builder_.Const(std::move(value));
  return builder_.status();
}

absl::Status NetworkPart::AddInput(const Port& port) {
  // An input that is also pinned stays pinned.
  if (const Value value = values_[port.tensor]) {
    INLET_REQUIRE(!value.is_argument(), "it is listed twice");
    return absl::OkStatus();
  }
  Module& module = builder_.module();
  const bool is_cut = producers_[port.tensor] != kAbsent;
  INLET_ASSIGN_OR_RETURN(const Type type, ApplySpec(TypeOf(network_.tensors[port.tensor]),
                                                    port.spec, is_cut, module.context()));
  INLET_REQUIRE(type.dtype() != DType::kUnknown, "nothing tells its dtype; state it, as in ",
                Hint{Option::kInputs, NameOf(port) + "[?]=float32"});
  INLET_RETURN_IF_ERROR(CheckType(type, module));
  values_[port.tensor] = module.AddInput(NameOf(port), type);
  return absl::OkStatus();
}

// Returns the tensors that the outputs need and that have no value yet, and lists their steps.
std::vector<bool> NetworkPart::FindNeeded(bool stop_at_unsupported, std::vector<int>& steps) const {
  std::vector<bool> needed(network_.tensors.size());
  const auto need = [&](int tensor) {
    if (tensor != kAbsent && !values_[tensor]) needed[tensor] = true;
  };
  const auto is_needed = [&](int tensor) -> bool { return needed[tensor]; };
  for (const Port& output : outputs_) need(output.tensor);
  for (int i = static_cast<int>(network_.steps.size()) - 1; i >= 0; --i) {
    const Network::Step& step = network_.steps[i];
    if (!step.has_effect && std::ranges::none_of(step.results, is_needed)) continue;
    steps.push_back(i);
    if (!stop_at_unsupported || step.unsupported.empty())
      std::ranges::for_each(step.operands, need);
  }
  std::ranges::reverse(steps);
  return needed;
}

// The last tensors that are computed with no unsupported step.
std::string NetworkPart::CutAboveUnsupported() const {
  std::vector<bool> is_lost(network_.tensors.size()), is_last(network_.tensors.size());
  for (const Port& output : outputs_) is_last[output.tensor] = true;
  for (const int index : steps_) {
    const Network::Step& step = network_.steps[index];
    if (step.unsupported.empty() && std::ranges::none_of(step.operands, [&](int operand) -> bool {
          return operand != kAbsent && is_lost[operand];
        })) {
      continue;
    }
    for (const int result : step.results) is_lost[result] = !values_[result];
    for (const int operand : step.operands) {
      if (operand != kAbsent) is_last[operand] = true;
    }
  }
  std::vector<std::string_view> names;
  for (int i = 0; i < std::ssize(network_.tensors); ++i) {
    const bool is_computed =
        producers_[i] != kAbsent && !values_[i] && !network_.steps[producers_[i]].operands.empty();
    const std::string& name = network_.tensors[i].name;
    if (is_last[i] && !is_lost[i] && is_computed && by_name_.at(name) == i) names.push_back(name);
  }
  return absl::StrJoin(names, ",");
}

absl::Status NetworkPart::RefuseUnsupported(const ModelSignature& request) const {
  std::vector<UnsupportedUse> uses;
  for (const int step : steps_) {
    for (const std::string& op : network_.steps[step].unsupported) {
      uses.push_back({op, network_.steps[step].name});
    }
  }
  if (uses.empty()) return absl::OkStatus();

  // The cut that keeps most of the model is just below the last unsupported step on each path. It
  // is no advice if it leaves an output nothing to compute, or would itself be refused.
  std::vector<int> kept;
  const std::vector<bool> needed = FindNeeded(/*stop_at_unsupported=*/true, kept);
  std::vector<std::string> cut;
  for (const TensorSpec& input : request.inputs) cut.push_back(input.name);
  bool works = std::ranges::none_of(outputs_, [&](const Port& output) {
    const int step = producers_[output.tensor];
    return needed[output.tensor] && step != kAbsent && !network_.steps[step].unsupported.empty();
  });
  for (const int index : kept) {
    const Network::Step& step = network_.steps[index];
    if (step.unsupported.empty()) continue;
    works &= !step.has_effect;
    for (const int result : step.results) {
      if (!needed[result]) continue;
      const Network::NamedTensor& tensor = network_.tensors[result];
      works &= IsData(tensor.dtype) && by_name_.at(tensor.name) == result;
      cut.push_back(tensor.name);
      if (tensor.suggested_rank < 0) continue;
      const std::vector<std::string_view> sizes(tensor.suggested_rank, "?");
      absl::StrAppend(&cut.back(), "[", absl::StrJoin(sizes, ","), "]");
    }
  }
  return DescribeUnsupported(uses, works ? absl::StrJoin(cut, ",") : "",
                             works ? "" : CutAboveUnsupported())
      .ToStatus(absl::StatusCode::kUnimplemented);
}

absl::Status NetworkPart::Select(const ModelSignature& request, bool keep_unsupported) {
  INLET_RETURN_IF_ERROR(Index());
  INLET_ASSIGN_OR_RETURN(const std::vector<Port> inputs, FindAll(request.inputs));
  INLET_ASSIGN_OR_RETURN(outputs_, FindAll(request.outputs));
  if (outputs_.empty()) {
    for (const int output : network_.outputs) outputs_.push_back({output});
  }
  INLET_REQUIRE(!outputs_.empty(), "the model has no outputs; name some with ",
                Hint{Option::kOutputs});
  const auto add_input = [&](const Port& port) {
    return WithContext(AddInput(port), "input " + Quoted(NameOf(port)));
  };
  for (const PinnedTensor& pinned : request.pinned) {
    INLET_RETURN_IF_ERROR(WithContext(Pin(pinned), "setting " + Quoted(pinned.name)));
  }
  for (const Port& input : inputs) INLET_RETURN_IF_ERROR(add_input(input));

  const std::vector<bool> needed = FindNeeded(/*stop_at_unsupported=*/false, steps_);
  if (!keep_unsupported) INLET_RETURN_IF_ERROR(RefuseUnsupported(request));
  const bool is_whole = request.inputs.empty() && request.outputs.empty();
  for (const int input : network_.inputs) {
    if (!values_[input] && (is_whole || needed[input])) INLET_RETURN_IF_ERROR(add_input({input}));
  }
  return absl::OkStatus();
}

Values NetworkPart::Begin(int step) {
  builder_.set_origin(builder_.module().context().MakeOrigin(network_.steps[step].name));
  Values operands;
  for (const int operand : network_.steps[step].operands) {
    operands.push_back(operand == kAbsent ? Value() : values_[operand]);
  }
  return operands;
}

absl::Status NetworkPart::End(int step, absl::Span<const Value> results) {
  const std::vector<int>& tensors = network_.steps[step].results;
  builder_.Require(results.size() == tensors.size(), "gives ", results.size(),
                   " results, but the model expects ", tensors.size());
  if (!builder_.ok()) return WithContext(builder_.status(), Quoted(network_.steps[step].name));
  Module& module = builder_.module();
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (values_[tensors[i]] || !results[i]) continue;
    values_[tensors[i]] = results[i];
    module.NameTensor(builder_.origin(), static_cast<int>(i), results[i]);
  }
  return absl::OkStatus();
}

absl::Status NetworkPart::Finish(absl::Span<const Value> assigned) {
  std::vector<std::string> names;
  std::vector<Value> results;
  for (const Port& output : outputs_) {
    const std::string where = "output " + Quoted(names.emplace_back(NameOf(output)));
    Value value = values_[output.tensor];
    INLET_REQUIRE(value, where, ": nothing computes it");
    const absl::StatusOr<Type> stated =
        ApplySpec(Type(value.dtype()), output.spec, true, builder_.module().context());
    if (!stated.ok()) return WithContext(stated.status(), where);
    if (stated->has_rank()) {
      Ints sizes;
      for (const Dim dim : stated->dims()) sizes.push_back(dim.is_static() ? dim.value() : -1);
      value = builder_.EnsureShape(value, sizes);
      INLET_RETURN_IF_ERROR(WithContext(builder_.status(), where));
    }
    results.push_back(value);
  }
  results.insert(results.end(), assigned.begin(), assigned.end());
  builder_.module().SetOutputs(std::move(names), results);
  OrderLoweredNodes(builder_.module());
  return absl::OkStatus();
}

}  // namespace inlet

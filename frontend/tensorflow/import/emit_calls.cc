#include <utility>

#include "absl/algorithm/container.h"
#include "absl/cleanup/cleanup.h"
#include "frontend/tensorflow/decode.h"
#include "frontend/tensorflow/import/emitter.h"
#include "ir/status.h"
#include "ops/tf/structure.h"

namespace inlet {
namespace {

// Gives a value of unknown dtype the declared one, and checks any other.
absl::Status Declare(Value value, const proto::OpDef::ArgDef& argument, const Bindings& bindings) {
  const auto bound = bindings.find(argument.type_attr());
  const DType dtype =
      DecodeDType(bound != bindings.end() ? bound->second->type() : argument.type());
  if (value.dtype() == DType::kUnknown) value.set_type(value.type().WithDType(dtype));
  INLET_REQUIRE(value.dtype() == dtype, Quoted(argument.name()), " must be ", dtype, ", but is ",
                value.dtype());
  return absl::OkStatus();
}

// About what inlining copies: all but the weights that stay where they are.
int64_t CopiedBytes(const proto::FunctionDef& def) {
  size_t bytes = def.ByteSizeLong();
  for (const proto::NodeDef& node : def.node_def()) {
    bytes += node.input_size() * (sizeof(Value) + sizeof(Use));
    bytes -= FindAttr(node, "value").tensor().tensor_content().TryFlat().value_or("").size();
  }
  return static_cast<int64_t>(bytes);
}

// Few nodes can be large ones, so counting nodes does not bound a function that is called often.
absl::Status ChargeForCopy(Emission& emission, const proto::FunctionDef& def,
                           const Bindings& bindings) {
  const auto [known, is_first] = emission.copy_bytes.try_emplace(&def);
  if (is_first) return absl::OkStatus();
  if (known->second == 0) known->second = CopiedBytes(def);
  int64_t bytes = known->second;
  for (const auto& [name, value] : bindings) bytes += static_cast<int64_t>(value->ByteSizeLong());
  return emission.builder.Spend(bytes);
}

}  // namespace

absl::StatusOr<Emitter::Callee> Emitter::FindCallee(
    std::string_view name, const google::protobuf::RepeatedPtrField<proto::AttrEntry>& attributes) {
  INLET_ASSIGN_OR_RETURN(const proto::FunctionDef* def, emission_.library.Find(name));
  INLET_REQUIRE(def != nullptr, "the file has no function ", Quoted(name));
  Callee callee{def};
  for (const auto& attribute : def->signature().attr()) {
    callee.bindings[attribute.name()] = &attribute.default_value();
  }
  for (const proto::AttrEntry& entry : attributes) {
    const auto declared = callee.bindings.find(entry.key());
    if (declared != callee.bindings.end()) declared->second = &Bound(entry.value(), bindings_);
  }
  return callee;
}

// `site.controls` holds at most the call's entry.
absl::StatusOr<Emitter::Inlined> Emitter::Inline(const Callee& callee, const Site& site) {
  const proto::OpDef& signature = callee.def->signature();
  const auto in_function = [&](const absl::Status& status) {
    return WithContext(status, "function " + Quoted(signature.name()));
  };
  if (absl::c_linear_search(emission_.call_stack, callee.def)) {
    return in_function(absl::UnimplementedError("it calls itself, and recursion is not supported"));
  }
  emission_.call_stack.push_back(callee.def);
  const absl::Cleanup leave = [&] { emission_.call_stack.pop_back(); };
  INLET_RETURN_IF_ERROR(ChargeForCopy(emission_, *callee.def, callee.bindings));
  const auto prepared = emission_.library.Prepare(*callee.def, callee.bindings);
  if (!prepared.ok()) return in_function(prepared.status());
  const Function& function = **prepared;
  if (std::ssize(site.operands) != signature.input_arg_size()) {
    return in_function(Invalid("takes ", signature.input_arg_size(), " arguments, but is given ",
                               site.operands.size()));
  }

  const Cuts no_cuts;
  Emitter body(emission_, function.graph, function.plan, no_cuts, callee.bindings, site.origin);
  body.entry_ = site.controls.empty() ? entry_ : site.controls.front();
  for (int i = 0; i < signature.input_arg_size(); ++i) {
    const absl::Status status = Declare(site.operands[i], signature.input_arg(i), callee.bindings);
    if (!status.ok()) return in_function(status);
    body.Bind(i, {site.operands[i]});
  }
  INLET_RETURN_IF_ERROR(body.Emit(*site.region));
  Inlined inlined;
  for (int i = 0; i < signature.output_arg_size(); ++i) {
    INLET_ASSIGN_OR_RETURN(inlined.results.emplace_back(), body.Get(function.results[i]));
    const absl::Status status =
        Declare(inlined.results[i], signature.output_arg(i), callee.bindings);
    if (!status.ok()) return in_function(status);
  }
  for (const Edge effect : function.effects) {
    INLET_ASSIGN_OR_RETURN(inlined.effects.emplace_back(), body.Get(effect));
  }
  return inlined;
}

// Barriers before and after the body keep the call's place among the effects around it.
absl::StatusOr<Node*> Emitter::EmitCall(const Callee& callee, Site site) {
  if (!site.controls.empty()) {
    INLET_ASSIGN_OR_RETURN(const Node* entry, builder_.AddBarrier(site));
    if (!site.operands.empty()) site.operands = entry->results();
    site.controls = {entry->result()};
  }
  INLET_ASSIGN_OR_RETURN(Inlined inlined, Inline(callee, site));
  site.operands = std::move(inlined.results);
  site.controls.insert(site.controls.end(), inlined.effects.begin(), inlined.effects.end());
  return builder_.AddBarrier(site);
}

absl::StatusOr<Region*> Emitter::EmitRegion(const proto::NameAttrList& function, const Site& site,
                                            bool takes_arguments) {
  Site inner{&builder_.module().NewRegion(), site.origin};
  if (takes_arguments) {
    for (const Value operand : site.operands) {
      inner.operands.push_back(inner.region->AddArgument(Type(operand.dtype())));
    }
  } else {
    inner.operands.assign(site.operands.begin() + 1, site.operands.end());
  }
  INLET_ASSIGN_OR_RETURN(const Callee callee, FindCallee(function.name(), function.attr()));
  INLET_ASSIGN_OR_RETURN(const Inlined inlined, Inline(callee, inner));
  inner.region->SetResults(inlined.results);
  return inner.region;
}

absl::StatusOr<Node*> Emitter::EmitFunctional(const tf::Operator& op, const proto::NodeDef& def,
                                              const Site& site) {
  INLET_RETURN_IF_ERROR(builder_.Check(op, def, bindings_, site.operands).status());
  const auto attribute = [&](std::string_view name) -> const proto::AttrValue& {
    return Bound(FindAttr(def, name), bindings_);
  };
  if (op.name.ends_with("PartitionedCall")) {
    const proto::NameAttrList& function = attribute("f").func();
    INLET_ASSIGN_OR_RETURN(const Callee callee, FindCallee(function.name(), function.attr()));
    return EmitCall(callee, site);
  }

  const OpDef* structure = &tf::kCaseRegion;
  std::vector<const proto::NameAttrList*> functions;
  if (op.name.ends_with("While")) {
    structure = &tf::kWhileRegion;
    functions = {&attribute("cond").func(), &attribute("body").func()};
  } else if (op.name.ends_with("If")) {
    structure = &tf::kIfRegion;
    functions = {&attribute("then_branch").func(), &attribute("else_branch").func()};
  } else {
    for (const auto& branch : attribute("branches").list().func()) functions.push_back(&branch);
  }
  const bool is_loop = structure == &tf::kWhileRegion;
  std::vector<Region*> regions;
  for (const proto::NameAttrList* function : functions) {
    INLET_ASSIGN_OR_RETURN(regions.emplace_back(), EmitRegion(*function, site, is_loop));
  }
  Site outer = site;
  if (!is_loop) {  // Branches use their operands directly, but the node still waits for all.
    outer.controls.insert(outer.controls.end(), site.operands.begin() + 1, site.operands.end());
    outer.operands.resize(1);
  }
  return builder_.AddStructure(*structure, outer, regions);
}

}  // namespace inlet

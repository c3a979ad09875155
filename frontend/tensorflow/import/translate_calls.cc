#include <iterator>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/cleanup/cleanup.h"
#include "frontend/tensorflow/decode.h"
#include "frontend/tensorflow/import/translator.h"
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
absl::Status ChargeForCopy(Translation& translation, const proto::FunctionDef& def,
                           const Bindings& bindings) {
  const auto [known, is_first] = translation.copy_bytes.try_emplace(&def);
  if (is_first) return absl::OkStatus();
  if (known->second == 0) known->second = CopiedBytes(def);
  int64_t bytes = known->second;
  for (const auto& [name, value] : bindings) bytes += static_cast<int64_t>(value->ByteSizeLong());
  return translation.builder.Spend(bytes);
}

}  // namespace

absl::StatusOr<Translator::Callee> Translator::FindCallee(
    std::string_view name, const google::protobuf::RepeatedPtrField<proto::AttrEntry>& attributes) {
  INLET_ASSIGN_OR_RETURN(const proto::FunctionDef* def, translation_.library.Find(name));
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
absl::StatusOr<Translator::Inlined> Translator::Inline(const Callee& callee, const Site& site) {
  const proto::OpDef& signature = callee.def->signature();
  const auto in_function = [&](const absl::Status& status) {
    return WithContext(status, "function " + Quoted(signature.name()));
  };
  if (absl::c_linear_search(translation_.call_stack, callee.def)) {
    return in_function(absl::UnimplementedError("it calls itself, and recursion is not supported"));
  }
  translation_.call_stack.push_back(callee.def);
  const absl::Cleanup leave = [&] { translation_.call_stack.pop_back(); };
  INLET_RETURN_IF_ERROR(ChargeForCopy(translation_, *callee.def, callee.bindings));
  const auto prepared =
      translation_.library.Prepare(*callee.def, callee.bindings, callee.effects, callee.scope);
  if (!prepared.ok()) return in_function(prepared.status());
  const Function& function = **prepared;
  if (std::ssize(site.operands) != signature.input_arg_size()) {
    return in_function(Invalid("takes ", signature.input_arg_size(), " arguments, but is given ",
                               site.operands.size()));
  }

  const Scope untouched;
  Translator body(translation_, function.graph, function.plan,
                  callee.scope != nullptr ? *callee.scope : untouched, callee.bindings,
                  site.origin);
  body.entry_ = site.controls.empty() ? entry_ : site.controls.front();
  body.is_in_graph_ = callee.effects == Effects::kDeclared;
  Inlined inlined;
  for (int i = 0; i < signature.input_arg_size(); ++i) {
    const absl::Status status = Declare(site.operands[i], signature.input_arg(i), callee.bindings);
    if (!status.ok()) return in_function(status);
    body.Bind(i, {site.operands[i]});
    if (function.plan.ports[i] == 0) inlined.unread_arguments.push_back(site.operands[i]);
  }
  INLET_RETURN_IF_ERROR(body.Emit(*site.region));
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

// Barriers before and after the body keep the call's place among the effects around it. It
// starts after all its arguments, which may be what orders it after an assignment.
absl::StatusOr<Node*> Translator::EmitCall(Callee callee, int node, Site site) {
  if (const auto inner = scope_.calls.find(node); inner != scope_.calls.end()) {
    callee.scope = inner->second.get();
  }
  if (!site.controls.empty() || (translation_.has_assignment && !site.operands.empty())) {
    INLET_ASSIGN_OR_RETURN(const Node* entry, builder_.AddBarrier(site));
    if (!site.operands.empty()) site.operands = entry->results();
    site.controls = {entry->result()};
  }
  INLET_ASSIGN_OR_RETURN(Inlined inlined, Inline(callee, site));
  site.operands = std::move(inlined.results);
  site.controls.insert(site.controls.end(), inlined.effects.begin(), inlined.effects.end());
  absl::c_copy(inlined.unread_arguments, std::back_inserter(site.controls));
  return builder_.AddBarrier(site);
}

// Appends the function's effects to `effects`.
absl::StatusOr<Region*> Translator::EmitRegion(const Callee& callee, const Site& site,
                                               bool takes_arguments, Values& effects) {
  Site inner{&builder_.module().NewRegion(), site.origin};
  if (takes_arguments) {
    for (const Value operand : site.operands) {
      inner.operands.push_back(inner.region->AddArgument(Type(operand.dtype())));
    }
  } else {
    inner.operands.assign(site.operands.begin() + 1, site.operands.end());
  }
  INLET_ASSIGN_OR_RETURN(const Inlined inlined, Inline(callee, inner));
  absl::c_copy(inlined.effects, std::back_inserter(effects));
  inner.region->SetResults(inlined.results);
  return inner.region;
}

absl::StatusOr<Node*> Translator::EmitFunctional(const tf::Operator& op, int node,
                                                 const Site& site) {
  const proto::NodeDef& def = graph_.def(node);
  INLET_RETURN_IF_ERROR(builder_.Check(op, def, bindings_, site.operands).status());
  const auto attribute = [&](std::string_view name) -> const proto::AttrValue& {
    return Bound(FindAttr(def, name), bindings_);
  };
  for (const std::string_view name : {"f", "segment_func"}) {
    if (op.signature.FindAttribute(name) < 0) continue;
    const proto::NameAttrList& function = attribute(name).func();
    // Older TensorRT nodes name their function in a string.
    const std::string_view called =
        function.name().empty() ? attribute("segment_funcdef_name").s() : function.name();
    INLET_REQUIRE(!called.empty(), "it names no function that TensorFlow could run");
    INLET_ASSIGN_OR_RETURN(Callee callee, FindCallee(called, function.attr()));
    return EmitCall(std::move(callee), node, site);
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
  const bool is_split = is_in_graph_ && attribute("_lower_using_switch_merge").b();
  std::vector<Region*> regions;
  Values effects;
  for (const proto::NameAttrList* function : functions) {
    INLET_ASSIGN_OR_RETURN(Callee callee, FindCallee(function->name(), function->attr()));
    callee.effects = is_split ? Effects::kDeclared : Effects::kAll;
    if (is_loop) effects.clear();  // Nothing waits for those of the condition.
    INLET_ASSIGN_OR_RETURN(regions.emplace_back(), EmitRegion(callee, site, is_loop, effects));
  }
  Site outer = site;
  if (!is_loop) {  // Branches use their operands directly. Unless split, the node waits for all.
    if (!is_split) {
      outer.controls.insert(outer.controls.end(), site.operands.begin() + 1, site.operands.end());
    }
    outer.operands.resize(1);
  }
  INLET_ASSIGN_OR_RETURN(Node* const added, builder_.AddStructure(*structure, outer, regions));
  if (is_split) translation_.rules.split[added] = std::move(effects);
  return added;
}

}  // namespace inlet

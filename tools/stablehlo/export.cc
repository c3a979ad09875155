#include "tools/stablehlo/export.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "ir/status.h"
#include "ops/composite/composite.h"
#include "ops/core/builder.h"
#include "ops/host/ops.h"
#include "passes/backend/static_shapes.h"
#include "passes/decompose/decompose.h"
#include "passes/rewrite/copy.h"
#include "tools/find_nodes.h"
#include "tools/stablehlo/converter.h"

namespace inlet::stablehlo {
namespace {

// "node 'a' (assert) and 2 more".
std::string Describe(const std::vector<Node*>& nodes) {
  if (nodes.size() == 1) return nodes[0]->Describe();
  return absl::StrCat(nodes[0]->Describe(), " and ", nodes.size() - 1, " more");
}

bool HoldsNumbers(Value value) { return IsNumeric(value.dtype()); }

// Every input, with 1 for each unknown size.
std::string StaticInputs(const Module& module) {
  std::vector<std::string> specs;
  for (const Value input : module.inputs()) {
    Ints sizes;
    for (const Dim dim : input.dims()) sizes.push_back(dim.is_static() ? dim.value() : 1);
    specs.push_back(absl::StrCat(module.input_names()[input.index()], "[",
                                 input.rank() < 0 ? "1" : absl::StrJoin(sizes, ","), "]"));
  }
  return absl::StrJoin(specs, ",");
}

absl::Status RequireStaticInputs(const Module& module) {
  for (const Value input : module.inputs()) {
    INLET_REQUIRE(input.type().StaticShape(), "StableHLO needs every size, but input ",
                  Quoted(module.input_names()[input.index()]), " is ", input.type(),
                  "; state the sizes that you will feed, as in ",
                  Hint{Option::kInputs, StaticInputs(module)});
  }
  return absl::OkStatus();
}

absl::Status RequireNumbers(const Module& module) {
  const std::vector<Node*> foreign = FindNodes(module, [](const Node& node) {
    const bool has_only_numbers = std::ranges::all_of(node.operands(), HoldsNumbers) &&
                                  std::ranges::all_of(node.results(), HoldsNumbers);
    return !node.Is(kConst) &&
           (node.op().dialect != "core" || node.Is(core::kCall) || !has_only_numbers);
  });
  INLET_REQUIRE(
      foreign.empty(), "cannot export ", Describe(foreign),
      ": StableHLO has no strings, host operators or custom calls; export the network alone with ",
      Hint{Option::kPart, "numeric"}, ", or cut the graph with ", Hint{Option::kInputs}, " or ",
      Hint{Option::kOutputs});
  for (const auto values : {module.main().arguments(), module.main().results()}) {
    const auto other = std::ranges::find_if_not(values, HoldsNumbers);
    INLET_REQUIRE(other == values.end(), "StableHLO has no input or output of ", other->type(),
                  "; choose others with ", Hint{Option::kInputs}, " or ", Hint{Option::kOutputs});
  }
  return absl::OkStatus();
}

// Only a composite that keeps the promise of its name gets inlet's namespace.
std::string QualifiedName(const Node& node) {
  std::string name = core::Composite(node).name();
  std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  const bool is_defined = composite::DefinitionOf(node) != nullptr;
  return (is_defined ? "inlet." : "custom.") + (name.empty() ? "_" : name);
}

Attributes Renamed(const Node& node, const std::string& name) {
  Attributes attributes = node.attrs();
  attributes.Set("name", name);
  return attributes;
}

// Makes `node` the body of a composite. The builder would compute one of constants instead.
void WrapInComposite(Module& module, Node& node) {
  Region& body = module.NewRegion();
  const Values operands(node.operands().begin(), node.operands().end());
  for (int i = 0; i < node.operand_count(); ++i) {
    node.set_operand(i, body.AddArgument(operands[i].type().WithoutContent()));
  }
  const Attributes attributes = Renamed(node, absl::StrCat("inlet.", node.op().name));
  Node& wrapper = *module.AddNode(node.parent(), &node, core::kComposite, operands, attributes,
                                  {node.result().type()}, {&body});
  wrapper.set_origin(node.origin());
  node.result().ReplaceAllUsesWith(wrapper.result());
  node.MoveTo(body, nullptr);
  body.SetResults({node.result()});
}

// Core's `reduce` selects a NaN, but XLA's loses it in a large tensor. Core's `pool` selects none,
// but StableHLO's `maximum` does.
absl::Status SpellOutNans(Module& module) {
  core::Builder b(module);
  for (Node* node : FindNodes(module, core::kReduce)) {
    const core::Reduce reduce(*node);
    const bool is_extreme =
        reduce.kind() == core::ReduceKind::kMax || reduce.kind() == core::ReduceKind::kMin;
    const Value x = reduce.x();
    if (!is_extreme || !IsFloat(x.dtype())) continue;
    b.MoveBefore(*node);
    const Value has_nan = b.Reduce("any", b.Ne(x, x), reduce.axes(), reduce.keep_dims());
    const Value nan = b.Scalar(std::numeric_limits<double>::quiet_NaN(), x.dtype());
    const Value extreme = b.Reduce(reduce.kind(), x, reduce.axes(), reduce.keep_dims());
    const Value result = b.Select(has_nan, nan, extreme);
    if (b.ok()) node->result().ReplaceAllUsesWith(result);
  }
  for (Node* node : FindNodes(module, core::kPool)) {
    const Value x = node->operand(0);
    if (core::Pool(*node).kind() != core::PoolKind::kMax || !IsFloat(x.dtype())) continue;
    b.MoveBefore(*node);
    const Value numbers = b.Select(b.Eq(x, x), x, b.Lowest(x.dtype()));
    if (b.ok()) node->set_operand(0, numbers);
  }
  return b.status();
}

absl::Status DropAsserts(Module& module) {
  for (Node* node : FindNodes(module, core::kAssert)) node->Erase();
  INLET_ASSIGN_OR_RETURN(const Pass remove_dead_values, FindPass("remove-dead-values"));
  return RunPasses(module, {remove_dead_values});
}

// Leaves only nodes that can be written, or fails.
absl::Status Prepare(Module& module) {
  // Names are held against the bodies before any of those changes.
  std::vector<std::pair<Node*, std::string>> names;
  for (Node* node : FindNodes(module, core::kComposite))
    names.emplace_back(node, QualifiedName(*node));
  INLET_RETURN_IF_ERROR(AvoidUnknownSizes(module));
  for (const auto& [node, name] : names) {
    if (!node->is_erased()) node->set_attrs(Renamed(*node, name));
  }
  INLET_RETURN_IF_ERROR(SpellOutNans(module));
  INLET_RETURN_IF_ERROR(DropAsserts(module));
  const auto is_lookup = [](const Node& node) { return node.Is(host::kLookup); };
  INLET_RETURN_IF_ERROR(Decompose(module, is_lookup, CompositeBodies::kDecompose));
  INLET_RETURN_IF_ERROR(RequireNumbers(module));
  INLET_RETURN_IF_ERROR(RequireStaticInputs(module));
  INLET_RETURN_IF_ERROR(WithContext(RequireStatic(module), "cannot export to StableHLO"));
  for (const OpDef* op : {&core::kQuantize, &core::kDequantize}) {
    for (Node* node : FindNodes(module, *op)) WrapInComposite(module, *node);
  }
  const auto lacks = [](const Node& node) { return !CanWrite(node); };
  INLET_RETURN_IF_ERROR(Decompose(module, lacks, CompositeBodies::kDecompose));
  INLET_RETURN_IF_ERROR(DropAsserts(module));
  INLET_RETURN_IF_ERROR(WithContext(RequireStatic(module), "cannot export to StableHLO"));
  const std::vector<Node*> lacking = FindNodes(module, lacks);
  INLET_REQUIRE(lacking.empty(), "cannot export ", Describe(lacking), " to StableHLO");
  return absl::OkStatus();
}

void NoteSurprises(const Module& module, const ExportOptions& options) {
  if (const std::vector<Node*> asserts = FindNodes(module, core::kAssert); !asserts.empty()) {
    options.note(Diagnostic("StableHLO cannot stop a run, so the file leaves out the check of ",
                            Describe(asserts)));
  }
  if (const std::vector<Node*> draws = FindNodes(module, core::kRandom); !draws.empty()) {
    options.note(Diagnostic("each run gives other results, because of ", Describe(draws)));
  }
  if (options.variables_as_arguments) return;
  const auto& variables = module.variables();
  const auto state = std::ranges::find_if(variables, [](const Variable& variable) {
    return variable.argument && variable.stored && variable.result >= 0;
  });
  if (state == variables.end()) return;
  options.note(Diagnostic("variable ", Quoted(state->name), " starts from its stored value on ",
                          "each call; to feed its updated value back, make it an argument with ",
                          Hint{Option::kKeepVariables}));
}

}  // namespace

absl::Status StableHloExporter::Export(const Module& original, Sink& sink) const {
  INLET_REQUIRE(original.level() == Level::kCore, "StableHLO is exported from level core, not tf");
  const std::unique_ptr<Module> module = CopyModule(original);
  if (options_.variables_as_arguments) {
    for (Variable& variable : module->variables()) variable.stored.reset();
  }
  INLET_RETURN_IF_ERROR(Prepare(*module));
  if (options_.note) NoteSurprises(original, options_);
  WriteModule(*module, sink);
  return absl::OkStatus();
}

}  // namespace inlet::stablehlo

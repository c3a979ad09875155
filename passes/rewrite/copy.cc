#include "passes/rewrite/copy.h"

#include <vector>

#include "ir/symbols.h"
#include "ir/type_context.h"

namespace inlet {
namespace {

Values CopiesOf(absl::Span<const Value> values, const std::vector<Value>& copies) {
  Values found;
  for (const Value value : values) found.push_back(copies[value.id()]);
  return found;
}

// Adds the arguments that `to` does not have yet, and the nodes. Returns the results.
Values Fill(const Region& from, Region& to, std::vector<Value>& copies) {
  for (const Value argument : from.arguments()) {
    if (!copies[argument.id()]) copies[argument.id()] = to.AddArgument(argument.type());
  }
  for (const Node& node : from) CopyNode(node, to, copies);
  return CopiesOf(from.results(), copies);
}

}  // namespace

void CopyNode(const Node& node, Region& to, std::vector<Value>& copies) {
  std::vector<Region*> regions;
  for (const Region* inner : node.regions()) {
    Region& region = *regions.emplace_back(&to.module().NewRegion());
    region.SetResults(Fill(*inner, region, copies));
  }
  Types types;
  for (const Value result : node.results()) types.push_back(result.type());
  Node& copy = *to.module().AddNode(to, nullptr, node.op(), CopiesOf(node.operands(), copies),
                                    node.attrs(), types, regions);
  copy.set_origin(node.origin());
  for (const Value result : node.results()) copies[result.id()] = copy.result(result.index());
}

std::unique_ptr<Module> CopyModule(const Module& module) {
  auto copy = std::make_unique<Module>(module.level(), module.shared_context());
  std::vector<Value> copies(module.value_id_limit());
  for (const Value input : module.inputs()) {
    copies[input.id()] = copy->AddInput(module.input_names()[input.index()], input.type());
  }
  copy->SetOutputs(module.output_names(), Fill(module.main(), copy->main(), copies));
  copy->variables() = module.variables();
  for (Variable& variable : copy->variables()) {
    if (variable.argument) variable.argument = copies[variable.argument.id()];
  }
  DefineSymbols(*copy);
  return copy;
}

}  // namespace inlet

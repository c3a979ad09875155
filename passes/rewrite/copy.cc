#include "passes/rewrite/copy.h"

#include <vector>

#include "ir/symbols.h"
#include "ir/type_context.h"

namespace inlet {
namespace {

class Copier {
 public:
  Copier(const Module& from, Module& to) : to_(to), copies_(from.value_id_limit()) {}

  Value& CopyOf(Value value) { return copies_[value.id()]; }

  // Adds the arguments that `to` does not have yet, and the nodes. Returns the results.
  Values Fill(const Region& from, Region& to) {
    for (const Value argument : from.arguments()) {
      if (!CopyOf(argument)) CopyOf(argument) = to.AddArgument(argument.type());
    }
    for (const Node& node : from) {
      std::vector<Region*> regions;
      for (const Region* inner : node.regions()) {
        Region& region = *regions.emplace_back(&to_.NewRegion());
        region.SetResults(Fill(*inner, region));
      }
      Types types;
      for (const Value result : node.results()) types.push_back(result.type());
      Node& copy = *to_.AddNode(to, nullptr, node.op(), CopiesOf(node.operands()), node.attrs(),
                                types, regions);
      copy.set_origin(node.origin());
      for (const Value result : node.results()) CopyOf(result) = copy.result(result.index());
    }
    return CopiesOf(from.results());
  }

 private:
  Values CopiesOf(absl::Span<const Value> values) {
    Values copies;
    for (const Value value : values) copies.push_back(CopyOf(value));
    return copies;
  }

  Module& to_;
  std::vector<Value> copies_;  // By the id of the original.
};

}  // namespace

std::unique_ptr<Module> CopyModule(const Module& module) {
  auto copy = std::make_unique<Module>(module.level(), module.shared_context());
  Copier copier(module, *copy);
  for (const Value input : module.inputs()) {
    copier.CopyOf(input) = copy->AddInput(module.input_names()[input.index()], input.type());
  }
  copy->SetOutputs(module.output_names(), copier.Fill(module.main(), copy->main()));
  copy->variables() = module.variables();
  for (Variable& variable : copy->variables()) {
    if (variable.argument) variable.argument = copier.CopyOf(variable.argument);
  }
  DefineSymbols(*copy);
  return copy;
}

}  // namespace inlet

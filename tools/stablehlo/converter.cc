#include "tools/stablehlo/converter.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "ops/composite/composite.h"
#include "tools/stablehlo/delicate.h"
#include "tools/stablehlo/rules.h"

namespace inlet::stablehlo {
namespace {

const Rule* RuleFor(const Node& node) {
  for (const auto family : {MovementRules, AxisRules, NetworkRules, ElementwiseRules}) {
    for (const Rule& rule : family()) {
      const bool applies = rule.op == nullptr || node.Is(*rule.op);
      if (applies && (rule.covers == nullptr || rule.covers(node))) return &rule;
    }
  }
  return nullptr;
}

bool GivesNoElements(const Node& node) {
  return node.result_count() == 1 && node.result().type().ElementCount() == 0;
}

// A function cannot use the values around its call.
bool IsSelfContained(const Region& body) {
  const auto all_inside = [&](absl::Span<const Value> values) {
    return std::ranges::all_of(values, [&](Value x) { return body.Contains(x.node()->parent()); });
  };
  bool contained = all_inside(body.results());
  body.Walk([&](const Node& node) {
    contained &= all_inside(node.operands());
    for (const Region* inner : node.regions()) contained &= all_inside(inner->results());
  });
  return contained;
}

TensorTypes TypesOf(absl::Span<const Value> values) {
  TensorTypes types;
  for (const Value value : values) types.push_back(TypeOf(value));
  return types;
}

std::string NameAttribute(std::string_view name) {
  return absl::StrCat(" {inlet.name = ", StringText(name), "}");
}

// %0: tensor<2xf32>
std::string DeclareArgument(Writer& w, Value argument) {
  const Ref ref = w.NewRef(TypeOf(argument));
  w.Bind(argument, ref);
  return absl::StrCat(ref.name(), ": ", TypeText(ref));
}

class Converter {
 public:
  void Write(const Module& module, Sink& sink);

 private:
  void WriteBody(Writer& w, const Region& body);
  void WriteWeights(Writer& w, const Region& region);
  Refs WriteNodes(Writer& w, const Region& region);
  Refs ResultsOf(Writer& w, const Node& node);
  Block BlockOf(Writer& w, const Region& region);
  std::string DecompositionOf(const Node& composite);

  absl::flat_hash_set<Value> delicate_;
  std::string functions_;  // The decompositions, which follow @main.
  absl::flat_hash_map<std::string, std::string> symbols_;  // By the function's text.
};

void Converter::Write(const Module& module, Sink& sink) {
  delicate_ = FindDelicateValues(module);
  Writer w(sink, delicate_);
  std::vector<std::string> arguments, results;
  const auto add_argument = [&](std::string_view name, Value value) {
    arguments.push_back(absl::StrCat(DeclareArgument(w, value), NameAttribute(name), " loc(",
                                     StringText(name), ")"));
  };
  std::vector<std::string> result_names = module.output_names();
  result_names.resize(module.main().results().size());
  for (const Value input : module.inputs())
    add_argument(module.input_names()[input.index()], input);
  for (const Variable& variable : module.variables()) {
    if (variable.argument && !variable.stored) add_argument(variable.name, variable.argument);
    if (variable.result >= 0) result_names[variable.result] = variable.name + "/updated";
  }
  for (const Value result : module.main().results()) {
    results.push_back(TypeText(TypeOf(result)) + NameAttribute(result_names[results.size()]));
  }
  sink.Print("func.func public @main(", absl::StrJoin(arguments, ", "), ") -> (",
             absl::StrJoin(results, ", "), ") {\n");
  for (const Variable& variable : module.variables()) {
    if (!variable.argument || !variable.stored) continue;
    w.set_origin(module.context().MakeOrigin(variable.name));
    w.Bind(variable.argument, w.Constant(*variable.stored));
  }
  WriteBody(w, module.main());
  sink.Print("}\n", functions_);
}

void Converter::WriteBody(Writer& w, const Region& body) {
  WriteWeights(w, body);
  const Refs results = WriteNodes(w, body);
  w.set_origin({});
  w.ApplyMany("func.return", results, {});
}

// At the start of the function, every block can use them.
void Converter::WriteWeights(Writer& w, const Region& region) {
  for (const Node& node : region) {
    if (node.Is(kConst) && IsWeight(*node.result().constant())) w.Use(node.result());
    if (node.Is(core::kComposite)) continue;
    for (const Region* inner : node.regions()) WriteWeights(w, *inner);
  }
}

Refs Converter::WriteNodes(Writer& w, const Region& region) {
  for (const Node& node : region) {
    if (node.Is(kConst)) continue;
    w.set_origin(node.origin());
    const Refs refs = ResultsOf(w, node);
    for (const Value result : node.results()) {
      w.Bind(result, w.Convert(refs[result.index()], result.dtype()));
    }
  }
  return w.UseAll(region.results());
}

Refs Converter::ResultsOf(Writer& w, const Node& node) {
  if (GivesNoElements(node)) return {w.Full(TypeOf(node.result()), 0)};
  if (node.Is(core::kTopK)) return WriteTopK(w, node);
  if (node.regions().empty()) return {RuleFor(node)->write(w, node)};
  const Refs operands = w.UseAll(node.operands());
  if (const auto composite = node.As<core::Composite>()) {
    return w.ApplyMany(
        "composite", operands, TypesOf(node.results()),
        absl::StrCat("name = ", StringText(composite->name()),
                     ", composite_attributes = ", DictionaryText(composite::ParametersOf(node)),
                     ", decomposition = ", DecompositionOf(node)));
  }
  return w.ApplyMany(node.Is(core::kIf) ? "if" : "while", operands, TypesOf(node.results()), "",
                     {BlockOf(w, node.region(0)), BlockOf(w, node.region(1))});
}

Block Converter::BlockOf(Writer& w, const Region& region) {
  return {TypesOf(region.arguments()), [this, &w, &region](const Refs& arguments) {
            for (const Value value : region.arguments()) w.Bind(value, arguments[value.index()]);
            return WriteNodes(w, region);
          }};
}

// Composites share a function if they would write the same text. Since it serves many nodes, its
// operations have the composite's name as their location.
std::string Converter::DecompositionOf(const Node& composite) {
  const std::string& name = core::Composite(composite).name();
  const Region& body = composite.region(0);
  MemorySink text;
  Writer w(text, delicate_);
  w.FixLocation(name);
  std::vector<std::string> arguments, results;
  for (const Value value : body.arguments()) arguments.push_back(DeclareArgument(w, value));
  for (const Value value : body.results()) results.push_back(TypeText(TypeOf(value)));
  text.Print("(", absl::StrJoin(arguments, ", "), ") -> (", absl::StrJoin(results, ", "), ") {\n");
  WriteBody(w, body);
  const auto [entry, is_new] =
      symbols_.try_emplace(text.bytes(), absl::StrCat("@", name, ".", symbols_.size()));
  if (is_new)
    absl::StrAppend(&functions_, "func.func private ", entry->second, text.bytes(), "}\n");
  return entry->second;
}

}  // namespace

bool CanWrite(const Node& node) {
  if (node.Is(core::kComposite)) return IsSelfContained(node.region(0));
  for (const OpDef* op : {&kConst, &core::kIf, &core::kWhile, &core::kTopK, &core::kAssert}) {
    if (node.Is(*op)) return true;
  }
  return GivesNoElements(node) || RuleFor(node) != nullptr;
}

void WriteModule(const Module& module, Sink& sink) { Converter().Write(module, sink); }

}  // namespace inlet::stablehlo

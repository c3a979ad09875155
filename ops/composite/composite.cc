#include "ops/composite/composite.h"

#include <algorithm>

#include "ir/status.h"
#include "ops/composite/same_body.h"
#include "ops/idioms/idioms.h"

namespace inlet::composite {
namespace {

absl::Status CheckTypes(const CompositeDef& definition, Operands in, const Attributes& attributes) {
  const OpDef schema = {.operands = definition.operands, .attributes = definition.attributes};
  INLET_RETURN_IF_ERROR(CheckSchema(schema, static_cast<int>(in.size()), attributes, 0));
  return definition.check(in, attributes);
}

// Whether `body` is what the definition builds for arguments of the types of `in`.
bool IsDecomposition(const Region& body, const CompositeDef& definition, Operands in,
                     const Attributes& attributes) {
  if (!CheckTypes(definition, in, attributes).ok()) return false;
  Module scratch(Level::kCore, body.module().shared_context());
  Region& expected = scratch.NewRegion();
  for (const Value operand : in) {
    expected.AddArgument(operand.type());
    // A decomposition may compute with sizes, so each symbol needs a value that has it.
    const Dims* content = operand.type().content();
    for (const Dim dim : content ? idioms::Joined({operand.dims(), *content}) : operand.dims()) {
      for (const Dim symbol : dim.Symbols()) {
        scratch.Define(symbol, {scratch.main().AddArgument(Type(DType::kBool, {symbol})), 0});
      }
    }
  }
  core::Builder b(scratch);
  b.MoveTo(expected);
  const Values results = definition.decompose(b, expected.arguments(), attributes);
  if (!b.ok()) return false;
  expected.SetResults(results);
  return SameBody(expected, body);
}

const CompositeDef* NamedDefinition(const Node& node) {
  const auto composite = node.As<core::Composite>();
  return composite ? FindDefinition(composite->name()) : nullptr;
}

}  // namespace

Values Apply(core::Builder& b, const CompositeDef& definition, Operands in,
             const Attributes& attributes) {
  if (b.ok()) b.Fail(CheckTypes(definition, in, attributes));
  if (!b.ok()) return Values(DeclaredNames(definition.results).size());
  return b.Composite(definition.name, in, attributes, [&](Operands arguments) {
    return definition.decompose(b, arguments, attributes);
  });
}

Value Apply1(core::Builder& b, const CompositeDef& definition, Operands in,
             const Attributes& attributes) {
  return Apply(b, definition, in, attributes)[0];
}

const CompositeDef* FindDefinition(std::string_view name) {
  const auto all = AllDefinitions();
  const auto* const found = std::ranges::lower_bound(all, name, {}, &CompositeDef::name);
  return found != all.end() && (*found)->name == name ? *found : nullptr;
}

Attributes ParametersOf(const Node& node) {
  Attributes attributes = node.attrs();
  attributes.Erase("name");
  return attributes;
}

absl::Status CheckUse(const Node& node) {
  const CompositeDef* definition = NamedDefinition(node);
  if (definition == nullptr) return absl::OkStatus();
  const Attributes attributes = ParametersOf(node);
  INLET_RETURN_IF_ERROR(CheckTypes(*definition, node.operands(), attributes));
  // The operands' types may have become more precise since the body was built. The arguments' types
  // have not, but in a text form they lack the known elements.
  const Region& body = node.region(0);
  INLET_REQUIRE(IsDecomposition(body, *definition, node.operands(), attributes) ||
                    IsDecomposition(body, *definition, body.arguments(), attributes),
                "its body is not the decomposition of ", definition->name);
  return absl::OkStatus();
}

const CompositeDef* DefinitionOf(const Node& node) {
  return CheckUse(node).ok() ? NamedDefinition(node) : nullptr;
}

bool IsInstance(const Node& node, const CompositeDef& definition) {
  return NamedDefinition(node) == &definition && CheckUse(node).ok();
}

}  // namespace inlet::composite

#ifndef INLET_OPS_COMPOSITE_COMPOSITE_H_
#define INLET_OPS_COMPOSITE_COMPOSITE_H_

#include <string_view>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "ops/core/builder.h"

// A `composite` node always means what its body computes. Its name says that a back end may use an
// implementation of its own instead, and these definitions say what such a name promises.
namespace inlet::composite {

using Operands = absl::Span<const Value>;

// Everything about one composite. Definitions are constants, and are compared by address.
struct CompositeDef {
  // These five are written as in an OpDef.
  std::string_view name;
  std::string_view operands;
  std::string_view results = "result";
  AttributeDefs attributes;
  std::string_view doc;
  // Whether it is a function of each element of its one operand.
  bool is_elementwise = false;

  // The type rule: checks the constraints, and may rely on the counts and the attributes' kinds.
  // The results have the types that the decomposition gives them.
  absl::Status (*check)(Operands in, const Attributes& attributes) = nullptr;
  // Builds the body, after `check` has passed.
  Values (*decompose)(core::Builder& b, Operands in, const Attributes& attributes) = nullptr;
};

// Builds the composite, or just its body if all operands are constants. After an error, which the
// builder keeps, there is a null value for each result.
Values Apply(core::Builder& b, const CompositeDef& definition, Operands in,
             const Attributes& attributes = {});
// The same for a composite with one result.
Value Apply1(core::Builder& b, const CompositeDef& definition, Operands in,
             const Attributes& attributes = {});

// Sorted by name.
absl::Span<const CompositeDef* const> AllDefinitions();
// Null if inlet defines no composite of that name.
const CompositeDef* FindDefinition(std::string_view name);

// The attributes of a `composite` node, without its name.
Attributes ParametersOf(const Node& node);

// Fails, and says why, if `node` is a composite that has a defined name but other operands, other
// attributes or another body than the definition gives it. Such a node is still valid, since it may
// be a user's composite that is older than the definition, but its name must not be believed.
// This builds the decomposition once more, so ask last.
absl::Status CheckUse(const Node& node);
// Null unless `node` is a composite with a defined name, and passes CheckUse.
const CompositeDef* DefinitionOf(const Node& node);
// Whether that definition is `definition`. This is what `node.As<composite::Gelu>()` asks.
bool IsInstance(const Node& node, const CompositeDef& definition);

}  // namespace inlet::composite

#endif  // INLET_OPS_COMPOSITE_COMPOSITE_H_

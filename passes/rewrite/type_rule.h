#ifndef INLET_PASSES_REWRITE_TYPE_RULE_H_
#define INLET_PASSES_REWRITE_TYPE_RULE_H_

#include "absl/status/statusor.h"
#include "ir/module.h"
#include "ir/type_context.h"

namespace inlet {

// Types the nodes of one dialect, or of several.
class TypeRule {
 public:
  virtual ~TypeRule() = default;

  virtual bool Recognizes(const OpDef& op) const = 0;
  // Runs once, before the first node of the module that this rule recognizes.
  virtual void Prepare(Module& module) const {}
  // A type for each result, given the present types of the operands and regions.
  virtual absl::StatusOr<Types> Infer(const Node& node) const = 0;
};

// The rule of every operator whose definition has an `infer`, as all of core's have.
const TypeRule& DefinitionRule();

// Adds what `rule` infers to the types of the node's results. Returns whether any changed, and
// fails if the rule does not recognize the node or contradicts its types.
absl::StatusOr<bool> RefineResults(Node& node, const TypeRule& rule);

}  // namespace inlet

#endif  // INLET_PASSES_REWRITE_TYPE_RULE_H_

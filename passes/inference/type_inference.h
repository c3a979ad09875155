#ifndef INLET_PASSES_INFERENCE_TYPE_INFERENCE_H_
#define INLET_PASSES_INFERENCE_TYPE_INFERENCE_H_

#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "ir/module.h"
#include "passes/rewrite/type_rule.h"

namespace inlet {

// Types a module that may mix dialects, by handing each node to the rule that recognizes it. It
// starts with the rule of the tf dialect, and DefinitionRule() for core and all like it.
class TypeInference : public TypeRule {
 public:
  TypeInference();

  // `rule` must outlive this. It takes precedence over those that came before it.
  void AddRule(const TypeRule& rule) { rules_.push_back(&rule); }

  // Makes each result's type as precise as its rule can; the arguments of loops keep theirs. Fails
  // on a node that no rule recognizes, or whose stated types contradict its rule.
  absl::Status Run(Module& module) const;

  bool Recognizes(const OpDef& op) const override { return RuleFor(op) != nullptr; }
  absl::StatusOr<Types> Infer(const Node& node) const override;

 private:
  const TypeRule* RuleFor(const OpDef& op) const;
  // `prepared` lists the rules that have seen the module.
  absl::Status Run(const Region& region, std::vector<const TypeRule*>& prepared) const;

  std::vector<const TypeRule*> rules_;
};

}  // namespace inlet

#endif  // INLET_PASSES_INFERENCE_TYPE_INFERENCE_H_

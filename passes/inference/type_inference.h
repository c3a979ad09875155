#ifndef INLET_PASSES_INFERENCE_TYPE_INFERENCE_H_
#define INLET_PASSES_INFERENCE_TYPE_INFERENCE_H_

#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "ir/module.h"
#include "ir/type_context.h"

namespace inlet {

// Types the nodes of one dialect.
class TypeRule {
 public:
  virtual ~TypeRule() = default;

  virtual bool Recognizes(const OpDef& op) const = 0;
  // Runs once, before the first node of the module that this rule recognizes.
  virtual void Prepare(Module& module) const {}
  // A type for each result, given the present types of the operands and regions.
  virtual absl::StatusOr<Types> Infer(const Node& node) const = 0;
};

// Infers the types of a module that may mix dialects. It knows core and tf.
class TypeInference {
 public:
  TypeInference();

  // `rule` must outlive this. It takes precedence over those that came before it.
  void AddRule(const TypeRule& rule) { rules_.push_back(&rule); }

  // Makes each result's type as precise as its rule can; the arguments of loops keep theirs. Fails
  // on a node that no rule recognizes, or whose stated types contradict its rule.
  absl::Status Run(Module& module) const;

 private:
  std::vector<const TypeRule*> rules_;
};

}  // namespace inlet

#endif  // INLET_PASSES_INFERENCE_TYPE_INFERENCE_H_

#include "passes/inference/type_inference.h"

#include <algorithm>

#include "absl/base/no_destructor.h"
#include "ir/status.h"
#include "ops/core/ops.h"
#include "passes/lower/lower.h"

namespace inlet {
namespace {

// A signature gives the dtypes. The shapes are those of what a node lowers to.
class TfRule : public TypeRule {
 public:
  bool Recognizes(const OpDef& op) const override { return op.dialect == "tf"; }
  void Prepare(Module& module) const override { InferShapes(module); }
  absl::StatusOr<Types> Infer(const Node& node) const override {
    return DefinitionRule().Infer(node);
  }
};

void PassOperandTypes(const Node& composite) {
  for (const Value argument : composite.region(0).arguments()) {
    argument.set_type(composite.operand(argument.index()).type());
  }
}

}  // namespace

TypeInference::TypeInference() {
  static const absl::NoDestructor<TfRule> kTf;
  rules_ = {&DefinitionRule(), kTf.get()};
}

const TypeRule* TypeInference::RuleFor(const OpDef& op) const {
  const auto rule = std::find_if(rules_.rbegin(), rules_.rend(), [&](const TypeRule* candidate) {
    return candidate->Recognizes(op);
  });
  return rule != rules_.rend() ? *rule : nullptr;
}

absl::StatusOr<Types> TypeInference::Infer(const Node& node) const {
  const TypeRule* rule = RuleFor(node.op());
  INLET_REQUIRE(rule != nullptr, "no type rule recognizes ", node.op().FullName());
  return rule->Infer(node);
}

absl::Status TypeInference::Run(const Region& region,
                                std::vector<const TypeRule*>& prepared) const {
  for (Node& node : region) {
    const TypeRule* rule = RuleFor(node.op());
    if (rule != nullptr && std::ranges::count(prepared, rule) == 0) {
      rule->Prepare(node.module());
      prepared.push_back(rule);
    }
    if (node.Is(core::kComposite)) PassOperandTypes(node);
    for (const Region* inner : node.regions()) INLET_RETURN_IF_ERROR(Run(*inner, prepared));
    if (const absl::Status status = RefineResults(node, *this).status(); !status.ok()) {
      return WithContext(status, node.Describe());
    }
  }
  return absl::OkStatus();
}

absl::Status TypeInference::Run(Module& module) const {
  std::vector<const TypeRule*> prepared;
  return Run(module.main(), prepared);
}

}  // namespace inlet

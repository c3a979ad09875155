#include "passes/inference/type_inference.h"

#include <algorithm>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_set.h"
#include "ir/status.h"
#include "ops/core/ops.h"
#include "passes/lower/lower.h"
#include "passes/rewrite/refine.h"

namespace inlet {
namespace {

class CoreRule : public TypeRule {
 public:
  bool Recognizes(const OpDef& op) const override { return op.dialect == "core"; }
  absl::StatusOr<Types> Infer(const Node& node) const override { return InferResults(node); }
};

// A signature gives the dtypes. The shapes are those of what a node lowers to.
class TfRule : public TypeRule {
 public:
  bool Recognizes(const OpDef& op) const override { return op.dialect == "tf"; }
  void Prepare(Module& module) const override { InferShapes(module); }
  absl::StatusOr<Types> Infer(const Node& node) const override { return InferResults(node); }
};

class Inference {
 public:
  explicit Inference(absl::Span<const TypeRule* const> rules) : rules_(rules) {}

  absl::Status Run(const Region& region) {
    for (Node& node : region) {
      if (node.Is(core::kComposite)) PassOperandTypes(node);
      for (const Region* inner : node.regions()) INLET_RETURN_IF_ERROR(Run(*inner));
      if (const absl::Status status = Run(node); !status.ok()) {
        return WithContext(status, node.Describe());
      }
    }
    return absl::OkStatus();
  }

 private:
  static void PassOperandTypes(const Node& composite) {
    for (const Value argument : composite.region(0).arguments()) {
      argument.set_type(composite.operand(argument.index()).type());
    }
  }

  absl::Status Run(Node& node) {
    const auto rule = std::find_if(rules_.rbegin(), rules_.rend(), [&](const TypeRule* candidate) {
      return candidate->Recognizes(node.op());
    });
    if (rule == rules_.rend()) {
      return absl::UnimplementedError(
          absl::StrCat("no type rule recognizes the dialect ", Quoted(node.op().dialect)));
    }
    if (prepared_.insert(*rule).second) (*rule)->Prepare(node.module());
    INLET_ASSIGN_OR_RETURN(const Types inferred, (*rule)->Infer(node));
    return RefineResults(node, inferred).status();
  }

  absl::Span<const TypeRule* const> rules_;
  absl::flat_hash_set<const TypeRule*> prepared_;
};

}  // namespace

TypeInference::TypeInference() {
  static const absl::NoDestructor<CoreRule> kCore;
  static const absl::NoDestructor<TfRule> kTf;
  rules_ = {kCore.get(), kTf.get()};
}

absl::Status TypeInference::Run(Module& module) const {
  return Inference(rules_).Run(module.main());
}

}  // namespace inlet

#include "passes/backend/legality.h"

#include <algorithm>
#include <string_view>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/strip.h"
#include "ir/hint.h"
#include "ir/status.h"
#include "ir/verifier.h"
#include "ops/composite/composite.h"
#include "ops/host/ops.h"
#include "passes/decompose/decompose.h"
#include "passes/pipeline.h"
#include "passes/rewrite/rewriter.h"
#include "support/suggest.h"

namespace inlet {
namespace {

// What a target lacks, with the first place that needs each thing.
class Gaps {
 public:
  explicit Gaps(const Target& target)
      : target_(target), operators_(target.operators.begin(), target.operators.end()) {}

  void Check(const Module& module) {
    for (const Value input : module.inputs()) {
      if (Lacks(input.dtype())) {
        Note(absl::StrCat("dtype ", input.dtype()),
             absl::StrCat("input ", Quoted(module.input_names()[input.index()])));
      }
    }
    for (const Variable& variable : module.variables()) {
      if (Lacks(variable.type.dtype())) {
        Note(absl::StrCat("dtype ", variable.type.dtype()),
             absl::StrCat("variable ", Quoted(variable.name)));
      }
    }
    Check(module.main());
  }

  absl::Status Report() const {
    if (gaps_.empty()) return absl::OkStatus();
    std::string message = "the back end does not implement all that the model needs:";
    for (const auto& [what, gap] : gaps_) {
      absl::StrAppend(&message, "\n  ", what, ": ", gap.first_place,
                      gap.count > 1 ? absl::StrCat(" and ", gap.count - 1, " more") : "");
    }
    if (!gaps_.contains("dtype string") && !lacks_host_) return absl::UnimplementedError(message);
    return Diagnostic(message, "\nTo leave out the work for a host, load it with ",
                      Hint{Option::kPart, "numeric"})
        .ToStatus(absl::StatusCode::kUnimplemented);
  }

 private:
  struct Gap {
    std::string first_place;
    int64_t count = 0;
  };

  // Constants are exempt: most that are int64 are sizes, which a back end reads while it compiles.
  void Check(const Region& region) {
    for (const Node& node : region) {
      if (node.Is(kConst)) continue;
      for (const Value result : node.results()) {
        if (Lacks(result.dtype())) Note(absl::StrCat("dtype ", result.dtype()), node.Describe());
      }
      if (node.Is(core::kComposite)) continue;
      if (!operators_.contains(node.op().FullName())) {
        Note(absl::StrCat("operator ", node.op().FullName()), node.Describe());
        lacks_host_ |= host::IsAroundNetwork(node);
      }
      for (const Region* inner : node.regions()) Check(*inner);
    }
  }

  bool Lacks(DType dtype) const {
    return !target_.dtypes.empty() && std::ranges::count(target_.dtypes, dtype) == 0;
  }

  void Note(const std::string& what, std::string_view place) {
    Gap& gap = gaps_[what];
    if (gap.count++ == 0) gap.first_place = place;
  }

  const Target& target_;
  absl::flat_hash_set<std::string_view> operators_;
  absl::btree_map<std::string, Gap> gaps_;
  bool lacks_host_ = false;
};

// A misspelt name would otherwise be reported as an operator that the back end lacks.
absl::Status CheckOperatorNames(const Target& target) {
  for (const std::string& name : target.operators) {
    const bool names_dialect = name.find('.') != std::string::npos && !name.starts_with("core.");
    if (names_dialect || core::CoreDialect().Find(name) != nullptr) continue;
    Suggester suggester(absl::StripPrefix(name, "core."));
    for (const OpDef* op : core::CoreDialect().Operators()) suggester.Consider(op->name);
    return Invalid("the target lists ", Quoted(name),
                   ", which is neither a core operator nor of the form 'dialect.name'",
                   suggester.Hint());
  }
  return absl::OkStatus();
}

// Users may have composites of their own, so only a near miss of a defined name is refused.
absl::Status CheckCompositeNames(const Target& target, const Module& module) {
  for (const std::string& name : target.composites) {
    if (composite::FindDefinition(name) != nullptr || name.find('.') != std::string::npos) continue;
    Suggester suggester(name);
    for (const auto* definition : composite::AllDefinitions()) suggester.Consider(definition->name);
    if (suggester.Hint().empty()) continue;
    bool is_used = false;
    module.main().Walk([&](const Node& node) {
      if (const auto use = node.As<core::Composite>()) is_used |= use->name() == name;
    });
    INLET_REQUIRE(is_used, "the target lists the composite ", Quoted(name),
                  ", which inlet does not define and the model does not use", suggester.Hint());
  }
  return absl::OkStatus();
}

// A target without `dequantize` gets float weights, and arithmetic for the other quantized values.
absl::Status LegalizeQuantization(Module& module, const Target& target) {
  const auto lacks = [&](const Node& node) {
    return (node.Is(core::kQuantize) || node.Is(core::kDequantize)) &&
           std::ranges::count(target.operators, node.op().FullName()) == 0;
  };
  bool lacks_any = false, lacks_dequantize = false;
  module.main().Walk([&](const Node& node) {
    lacks_any |= lacks(node);
    lacks_dequantize |= lacks(node) && node.Is(core::kDequantize);
  });
  if (lacks_dequantize) {
    INLET_ASSIGN_OR_RETURN(const Pass fold, FindPass("dequantize-weights"));
    INLET_RETURN_IF_ERROR(RunPasses(module, {fold}));
  }
  if (!lacks_any) return absl::OkStatus();
  INLET_RETURN_IF_ERROR(Decompose(module, lacks));
  return RunPipeline(module);
}

}  // namespace

absl::Status ExpandComposites(Module& module, absl::FunctionRef<bool(const Node&)> keep) {
  Rewriter rewriter(module);
  bool expanded = false;
  const auto expand = [&](Node& node) {
    if (node.Is(core::kComposite) && !keep(node)) {
      rewriter.Inline(node.region(0));
      expanded = true;
    }
    return Value();
  };
  // A decomposition may hold composites of its own.
  for (bool changed = true; changed;) {
    INLET_ASSIGN_OR_RETURN(changed, rewriter.Sweep(expand));
  }
  return expanded ? RunPipeline(module) : absl::OkStatus();
}

absl::Status Legalize(Module& module, const Target& target) {
  INLET_RETURN_IF_ERROR(CheckOperatorNames(target));
  INLET_RETURN_IF_ERROR(CheckCompositeNames(target, module));
  INLET_RETURN_IF_ERROR(ExpandComposites(module, [&](const Node& node) {
    return std::ranges::count(target.composites, core::Composite(node).name()) > 0 &&
           composite::CheckUse(node).ok();
  }));
  INLET_RETURN_IF_ERROR(LegalizeQuantization(module, target));
  if (target.decompose) {
    INLET_RETURN_IF_ERROR(Decompose(module, target.decompose));
    INLET_RETURN_IF_ERROR(Verify(module));
  }
  Gaps gaps(target);
  gaps.Check(module);
  return gaps.Report();
}

}  // namespace inlet

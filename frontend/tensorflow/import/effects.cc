#include "frontend/tensorflow/import/effects.h"

#include <utility>

#include "frontend/tensorflow/import/prune.h"
#include "frontend/tensorflow/import/translator.h"
#include "ir/status.h"

namespace inlet {

absl::StatusOr<std::unique_ptr<Module>> ImportEffects(GraphSource& source, const NodeGraph& graph,
                                                      int target, const Limits& limits,
                                                      bool defer_faults) {
  auto module = std::make_unique<Module>(Level::kTf, std::make_shared<Context>(limits));
  Translation translation{NodeBuilder(*module), FunctionLibrary(source, module->limits()),
                          defer_faults ? OnFault::kDefer : OnFault::kFail};
  const Scope whole;
  INLET_ASSIGN_OR_RETURN(const Plan plan, MakePlan(graph, {Edge{target, Edge::kControl}},
                                                   whole.cuts, module->limits()));
  Translator translator(translation, graph, plan, whole);
  INLET_RETURN_IF_ERROR(translator.Emit(module->main()));
  if (translation.rules.split.empty()) return module;

  // Only part of a split conditional or loop may run.
  Site site{&module->main()};
  INLET_ASSIGN_OR_RETURN(site.controls.emplace_back(), translator.Get({target, Edge::kControl}));
  INLET_ASSIGN_OR_RETURN(const Node* end, translation.builder.AddBarrier(site));
  translation.rules.always.push_back(end->result());
  const Liveness liveness = FindLiveness(*module, translation.rules, {});
  return Prune(std::move(module), liveness);
}

}  // namespace inlet

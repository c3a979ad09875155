#include "frontend/tensorflow/import/effects.h"

#include "frontend/tensorflow/import/translator.h"
#include "ir/status.h"

namespace inlet {

absl::StatusOr<std::unique_ptr<Module>> ImportEffects(GraphSource& source, const NodeGraph& graph,
                                                      int target, const Limits& limits) {
  auto module = std::make_unique<Module>(Level::kTf, std::make_shared<Context>(limits));
  Translation translation{NodeBuilder(*module), FunctionLibrary(source, module->limits())};
  const Scope whole;
  INLET_ASSIGN_OR_RETURN(const Plan plan, MakePlan(graph, {Edge{target, Edge::kControl}},
                                                   whole.cuts, module->limits()));
  INLET_RETURN_IF_ERROR(Translator(translation, graph, plan, whole).Emit(module->main()));
  return module;
}

}  // namespace inlet

#include "frontend/tensorflow/import/effects.h"

#include "frontend/tensorflow/import/emitter.h"
#include "ir/status.h"

namespace inlet {

absl::StatusOr<std::unique_ptr<Module>> ImportEffects(GraphSource& source, const NodeGraph& graph,
                                                      int target, const Limits& limits) {
  auto module = std::make_unique<Module>(Level::kTf, std::make_shared<Context>(limits));
  Emission emission{NodeBuilder(*module), FunctionLibrary(source, module->limits())};
  const Cuts no_cuts;
  INLET_ASSIGN_OR_RETURN(const Plan plan,
                         MakePlan(graph, {Edge{target, Edge::kControl}}, no_cuts, limits));
  INLET_RETURN_IF_ERROR(Emitter(emission, graph, plan, no_cuts).Emit(module->main()));
  return module;
}

}  // namespace inlet

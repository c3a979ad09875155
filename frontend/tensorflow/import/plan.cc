#include "frontend/tensorflow/import/plan.h"

#include <algorithm>

#include "frontend/tensorflow/import/depth_first.h"
#include "frontend/tensorflow/import/raise.h"
#include "ir/status.h"
#include "ops/tf/signature.h"

namespace inlet {
namespace {

// The nodes that `targets` need, each after its inputs, apart from the back edges of loops.
absl::StatusOr<std::vector<int>> NeededNodes(const NodeGraph& graph, absl::Span<const Edge> targets,
                                             const Cuts& cuts, std::vector<int>& ports) {
  absl::Status status;
  std::vector<int> roots;
  const auto need = [&](Edge edge, std::vector<int>& list) {
    ports[edge.node] = std::max(ports[edge.node], std::min(edge.port, tf::kMaxListLength) + 1);
    if (cuts.empty() || !cuts.contains(edge)) list.push_back(edge.node);
  };
  const auto needs = [&](int node, std::vector<int>& list) {
    const absl::Span<const Edge> inputs = graph.inputs(node);
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].node < 0) {
        status.Update(Invalid(graph.Describe(node), ": its input ",
                              Quoted(graph.def(node).input(static_cast<int>(i))),
                              " does not exist"));
        continue;
      }
      const bool is_back_edge =
          graph.role(node) == Role::kMerge && graph.role(inputs[i].node) == Role::kNextIteration;
      need(inputs[i], is_back_edge ? roots : list);
    }
  };
  for (const Edge target : targets) need(target, roots);
  std::vector<int> order;
  DepthFirst search(graph.size());
  for (size_t i = 0; i < roots.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    const int cyclic = search.Visit(roots[i], needs, order);
    INLET_RETURN_IF_ERROR(status);
    INLET_REQUIRE(cyclic < 0, graph.Describe(cyclic), " is part of a cycle that is not a loop");
  }
  return order;
}

}  // namespace

void ForEachNode(const Block& block, absl::FunctionRef<void(int)> visit) {
  for (const Step& step : block) {
    if (step.kind == Step::kNode) visit(step.edge.node);
    if (step.branching != nullptr) {
      ForEachNode(step.branching->on_true, visit);
      ForEachNode(step.branching->on_false, visit);
    }
    if (step.loop != nullptr) {
      ForEachNode(step.loop->condition, visit);
      ForEachNode(step.loop->body, visit);
    }
  }
}

std::vector<Edge> Scope::Targets() const {
  std::vector<Edge> targets;
  targets.reserve(outputs.size());
  for (const auto& [edge, place] : outputs) targets.push_back(edge);
  for (const auto& [node, inner] : calls) {
    if (!inner->Targets().empty()) targets.push_back({node, Edge::kControl});
  }
  return targets;
}

absl::StatusOr<Plan> MakePlan(const NodeGraph& graph, absl::Span<const Edge> targets,
                              const Cuts& cuts, const Limits& limits) {
  Plan plan{.ports = std::vector<int>(graph.size())};
  INLET_ASSIGN_OR_RETURN(const std::vector<int> order,
                         NeededNodes(graph, targets, cuts, plan.ports));
  if (std::ranges::any_of(order, [&](int node) { return IsControlFlow(graph.role(node)); })) {
    INLET_ASSIGN_OR_RETURN(plan.steps, RaiseControlFlow(graph, order, targets, cuts, limits));
    return plan;
  }
  plan.steps.reserve(order.size());
  for (const int node : order) plan.steps.push_back({.kind = Step::kNode, .edge = {node}});
  return plan;
}

}  // namespace inlet

#include "frontend/tensorflow/import/interface.h"

#include "frontend/tensor_name.h"
#include "ir/status.h"
#include "support/suggest.h"

namespace inlet {

absl::StatusOr<Edge> FindTensor(const NodeGraph& graph, std::string_view name) {
  INLET_ASSIGN_OR_RETURN(const TensorName tensor, TensorName::Parse(name));
  INLET_REQUIRE(!tensor.is_control(), Quoted(name), " is a control edge, not a tensor");
  if (const int node = graph.Find(tensor.node); node >= 0) return Edge{node, tensor.index};
  Suggester suggester(tensor.node);
  for (int node = 0; node < graph.size(); ++node) suggester.Consider(graph.name(node));
  return Invalid("there is no node ", Quoted(tensor.node), suggester.Hint());
}

}  // namespace inlet

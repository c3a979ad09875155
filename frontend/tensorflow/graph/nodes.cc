#include "frontend/tensorflow/graph/nodes.h"

#include <algorithm>

#include "frontend/tensorflow/decode.h"

namespace inlet {

const proto::AttrValue& Bound(const proto::AttrValue& value, const Bindings& bindings) {
  if (!value.has_placeholder()) return value;
  const auto found = bindings.find(value.placeholder());
  return found != bindings.end() ? *found->second : value;
}

int OutputLength(const proto::NodeDef& node, const tf::Argument& output, const Bindings& bindings) {
  if (output.is_type_list) {
    return Bound(FindAttr(node, output.type_attribute), bindings).list().type_size();
  }
  if (output.count_attribute.empty()) return 1;
  const int64_t count = Bound(FindAttr(node, output.count_attribute), bindings).i();
  return static_cast<int>(std::clamp<int64_t>(count, 0, tf::kMaxListLength));
}

int SwitchWays(const proto::NodeDef& node) {
  constexpr int kMostWays = 4096;
  if (node.op() != "_SwitchN") return 2;
  const int64_t ways = FindAttr(node, "num_outs").i();
  return ways > 0 && ways <= kMostWays ? static_cast<int>(ways) : 0;
}

PartialShape DeclaredShape(const proto::NodeDef& node, const proto::GraphDef& graph) {
  constexpr int kLastProducerWithoutScalars = 21;
  const proto::AttrValue& attribute = FindAttr(node, "shape");
  if (!attribute.has_shape()) return std::nullopt;
  const bool empty_is_unknown =
      node.op() == "Variable" ||
      (node.op() == "Placeholder" && graph.versions().producer() <= kLastProducerWithoutScalars);
  if (empty_is_unknown && attribute.shape().dim().empty()) return std::nullopt;
  return DecodeShape(attribute.shape());
}

int NodeOfTensor(const NodeGraph& graph, std::string_view tensor) {
  return tensor.empty() ? -1 : graph.Find(tensor.substr(0, tensor.find(':')));
}

std::vector<bool> Ancestors(const NodeGraph& graph, const std::vector<int>& roots,
                            const std::vector<int>& cuts) {
  std::vector<bool> marks(graph.size());
  std::vector<int> pending;
  const auto visit = [&](int node) {
    if (node < 0 || marks[node]) return;
    marks[node] = true;
    pending.push_back(node);
  };
  std::vector<bool> is_cut(graph.size());
  for (const int cut : cuts) {
    if (cut >= 0) is_cut[cut] = true;
  }
  for (const int root : roots) visit(root);
  while (!pending.empty()) {
    const int node = pending.back();
    pending.pop_back();
    if (is_cut[node]) continue;
    for (const Edge input : graph.inputs(node)) visit(input.node);
  }
  return marks;
}

}  // namespace inlet

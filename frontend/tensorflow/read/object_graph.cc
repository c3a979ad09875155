#include "frontend/tensorflow/read/object_graph.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "frontend/tensorflow/decode.h"

namespace inlet {

ObjectGraph::ObjectGraph(const proto::SavedObjectGraph& objects) : objects_(objects) {
  for (const auto& entry : objects.concrete_functions()) traces_[entry.key()] = &entry.value();
  // TensorFlow names each object by the first path on which a breadth-first search meets it.
  parents_[0] = {};
  std::vector<int> queue = {0};
  for (size_t i = 0; i < queue.size(); ++i) {
    for (const auto& child : object(queue[i]).children()) {
      if (parents_.try_emplace(child.node_id(), queue[i], child.local_name()).second) {
        queue.push_back(child.node_id());
      }
    }
  }
}

const proto::SavedObject& ObjectGraph::object(int id) const {
  const bool exists = id >= 0 && id < objects_.nodes_size();
  return exists ? objects_.nodes(id) : proto::SavedObject::default_instance();
}

int ObjectGraph::Child(int id, std::string_view name) const {
  const auto& children = object(id).children();
  const auto child = std::ranges::find(children, name, &proto::SavedObject::Child::local_name);
  return child == children.end() ? -1 : child->node_id();
}

const proto::SavedConcreteFunction* ObjectGraph::FindTrace(std::string_view name) const {
  const auto found = traces_.find(name);
  return found == traces_.end() ? nullptr : found->second;
}

std::string ObjectGraph::Path(int id) const {
  std::vector<std::string> names;
  for (; id != 0 && parents_.contains(id); id = parents_.at(id).id) {
    names.push_back(absl::StrReplaceAll(parents_.at(id).name, {{".", ".."}, {"/", ".S"}}));
  }
  return absl::StrJoin(names.rbegin(), names.rend(), "/");
}

std::string ObjectGraph::CheckpointKey(int variable) const {
  return Path(variable) + "/.ATTRIBUTES/VARIABLE_VALUE";
}

std::vector<int> ObjectGraph::CapturedObjects(const NodeGraph& nodes) const {
  std::vector<int> captured(nodes.size(), -1);
  for (int call = 0; call < nodes.size() && !traces_.empty(); ++call) {
    const proto::NodeDef& def = nodes.def(call);
    const proto::AttrValue& function = FindAttr(def, "f");
    const auto* trace = FindTrace(function.has_func() ? function.func().name() : def.op());
    if (trace == nullptr) continue;
    const absl::Span<const Edge> inputs = nodes.inputs(call);
    const int64_t first = std::ranges::find_if(inputs, &Edge::is_control) - inputs.begin() -
                          trace->bound_inputs_size();
    for (int i = 0; i < trace->bound_inputs_size() && first >= 0; ++i) {
      if (const int node = inputs[first + i].node; node >= 0)
        captured[node] = trace->bound_inputs(i);
    }
  }
  return captured;
}

}  // namespace inlet

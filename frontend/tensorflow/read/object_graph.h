#ifndef INLET_FRONTEND_TENSORFLOW_READ_OBJECT_GRAPH_H_
#define INLET_FRONTEND_TENSORFLOW_READ_OBJECT_GRAPH_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "frontend/tensorflow/graph/node_graph.h"
#include "proto/object_graph.pb.h"

namespace inlet {

// The Python objects that TensorFlow 2 saved, such as layers, variables and functions. Each is
// known by its place in the message, which must outlive this.
class ObjectGraph {
 public:
  explicit ObjectGraph(const proto::SavedObjectGraph& objects);

  // Empty if there is no such object.
  const proto::SavedObject& object(int id) const;
  // -1 if it has none of that name.
  int Child(int id, std::string_view name) const;
  // Null if the library's function of that name is not the trace of a saved one.
  const proto::SavedConcreteFunction* FindTrace(std::string_view name) const;

  // The shortest way to the object, as in "layers/1/kernel"; empty if there is none.
  std::string Path(int id) const;
  std::string CheckpointKey(int variable) const;
  // For each node, the object that a call of a saved function passes it for, or -1.
  std::vector<int> CapturedObjects(const NodeGraph& nodes) const;

 private:
  struct Parent {
    int id = -1;
    std::string_view name;  // Of the child.
  };

  const proto::SavedObjectGraph& objects_;
  absl::flat_hash_map<int, Parent> parents_;
  absl::flat_hash_map<std::string_view, const proto::SavedConcreteFunction*> traces_;
};

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_READ_OBJECT_GRAPH_H_

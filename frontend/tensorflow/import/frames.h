#ifndef INLET_FRONTEND_TENSORFLOW_IMPORT_FRAMES_H_
#define INLET_FRONTEND_TENSORFLOW_IMPORT_FRAMES_H_

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "frontend/tensorflow/import/plan.h"

namespace inlet {

// A graph without cycles, in which each TensorFlow 1 loop stands as one unit in the frame around
// it. Units are the nodes, and then the loops. No dependency leaves its frame, or is a cut.
class Frames {
 public:
  struct Frame {
    int parent = -1;
    int condition = -1;  // Its LoopCond.
    std::vector<LoopVariable> variables;
    std::vector<int> invariants;
  };

  // `order` lists the needed nodes, each after its inputs apart from back edges.
  static absl::StatusOr<Frames> Find(const NodeGraph& graph, absl::Span<const int> order,
                                     const Cuts& cuts);

  int unit_count() const { return static_cast<int>(dependencies_.size()); }
  absl::Span<const Edge> dependencies(int unit) const { return dependencies_[unit]; }
  // Null unless the unit is a loop.
  const Frame* loop(int unit) const;
  // kOther for a loop. A loop's own Switch is a kIdentity, and what its body starts from, an Enter
  // or the loop's Merge, is a kArgument.
  Role role(int unit) const { return roles_[unit]; }
  bool is_inside_loop(int node) const { return frame_of_[node] != 0; }
  std::string Describe(int unit) const;

  // The tensor that `edge` is, seen through Identity and Switch.
  Edge Source(Edge edge) const;

 private:
  Frames(const NodeGraph& graph, const Cuts& cuts);

  absl::Status CheckInputs(int node) const;
  absl::Status FindFrame(int node);
  absl::Status Classify(int node);
  absl::Status AddVariable(int merge);
  absl::Status AddExit(int exit);
  void Connect(int node);
  int LoopUnit(int frame) const { return graph_->size() + frame; }

  const NodeGraph* graph_;
  const Cuts* cuts_;
  std::vector<Frame> frames_;  // The first is the graph itself.
  absl::flat_hash_map<std::pair<int, std::string_view>, int> children_;
  absl::flat_hash_map<int, int> variable_of_merge_;
  std::vector<int> frame_of_;  // In which a node's results live.
  std::vector<Edge> sources_;
  std::vector<Role> roles_;
  std::vector<absl::InlinedVector<Edge, 2>> dependencies_;
};

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_IMPORT_FRAMES_H_

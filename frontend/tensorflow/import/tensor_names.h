#ifndef INLET_FRONTEND_TENSORFLOW_IMPORT_TENSOR_NAMES_H_
#define INLET_FRONTEND_TENSORFLOW_IMPORT_TENSOR_NAMES_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "frontend/tensorflow/import/function_library.h"
#include "support/suggest.h"

namespace inlet {

// Where a tensor is: in the graph itself, or in one call of a function.
struct Place {
  std::vector<int> calls;  // The calling nodes, starting with the one in the graph.
  Edge edge;
  const proto::NodeDef* def = nullptr;
  std::string node_name;  // In full: "call/inner_call/node".

  // The node of the graph itself that is or holds the tensor's node.
  int outermost_node() const { return calls.empty() ? edge.node : calls.front(); }
  std::string Name() const { return absl::StrCat(node_name, ":", edge.port); }
};

// Finds tensors by the names that inlet prints, in which a function's node is "call/node".
class TensorNames {
 public:
  TensorNames(GraphSource& source, const NodeGraph& graph, const Limits& limits)
      : library_(source, limits), graph_(graph), limits_(limits) {}

  // Takes a full name, or an end of one that starts after a "/". Where several names have that end,
  // those in the graph's `preferred` nodes count first. A tensor inside an If, Case or While is an
  // error, which names the nearest one outside.
  absl::StatusOr<Place> Find(std::string_view name, const std::vector<bool>& preferred = {});

  // Whether any node has that name, or a name with that end.
  bool Knows(std::string_view name);
  // Offers it the name of every node.
  void Suggest(Suggester& suggester);

 private:
  struct Entry {
    const proto::NodeDef* def;
    const proto::FunctionDef* function;  // Null in the graph itself.
    int node;
    int caller;  // Another entry, or -1.
  };

  // The nodes of the graph and of all its calls, listed on first use.
  const std::vector<Entry>& Entries();
  void AddCallee(int caller, std::string_view name);
  std::vector<int> Matches(std::string_view node_name);
  Place PlaceOf(int entry, int port) const;
  absl::Status CheckOutsideControlFlow(int entry, int port);

  FunctionLibrary library_;
  const NodeGraph& graph_;
  const Limits& limits_;
  std::vector<Entry> entries_;
};

// For a tensor of the graph inside a loop or branch of TensorFlow 1, an error that names the
// nearest one outside.
absl::Status CheckOutsideDataflow(const NodeGraph& graph, Edge tensor, const Limits& limits);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_IMPORT_TENSOR_NAMES_H_

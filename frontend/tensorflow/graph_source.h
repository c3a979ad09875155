#ifndef INLET_FRONTEND_TENSORFLOW_GRAPH_SOURCE_H_
#define INLET_FRONTEND_TENSORFLOW_GRAPH_SOURCE_H_

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/tensor.h"
#include "proto/graph.pb.h"

namespace inlet {

class Node;

// What the importer needs of a model, whatever its container.
class GraphSource {
 public:
  virtual ~GraphSource() = default;

  virtual const proto::GraphDef& graph() const = 0;

  // Null if the library has no such function. It lives as long as this source.
  virtual absl::StatusOr<const proto::FunctionDef*> FindFunction(std::string_view name) = 0;

  // The checkpoint's value for each of these variable nodes; null for one that it does not restore.
  virtual absl::StatusOr<std::vector<std::optional<Tensor>>> StoredValues(
      absl::Span<const proto::NodeDef* const> variables) = 0;

  // Annotates these table nodes of the tf dialect with what loading the model puts into them.
  virtual absl::Status FillTables(absl::Span<Node* const> tables) { return absl::OkStatus(); }
};

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_GRAPH_SOURCE_H_

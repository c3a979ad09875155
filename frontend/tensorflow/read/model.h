#ifndef INLET_FRONTEND_TENSORFLOW_READ_MODEL_H_
#define INLET_FRONTEND_TENSORFLOW_READ_MODEL_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "frontend/tensorflow/graph/node_graph.h"
#include "frontend/tensorflow/graph_source.h"
#include "frontend/tensorflow/read/model_file.h"

namespace inlet {

// The place of the MetaGraph that has exactly these tags. With none given: the only one, the one
// for serving, or the one without tags. One empty tag puts the last of these first.
absl::StatusOr<int> ChooseMetaGraph(const ModelFile& file, const std::vector<std::string>& tags);

// One MetaGraph of a file. Its variables have no values: see RestoredModel.
class Model : public GraphSource {
 public:
  // If `signature` names a saved function, that becomes a signature. So does "__call__", if the
  // model has none.
  static absl::StatusOr<std::unique_ptr<Model>> Open(std::unique_ptr<ModelFile> file,
                                                     int meta_graph, std::string_view signature);

  const ModelFile& file() const { return *file_; }
  const proto::MetaGraphDef& meta_graph() const { return meta_graph_; }
  const NodeGraph& nodes() const { return nodes_; }
  absl::StatusOr<const proto::SavedObjectGraph*> Objects() { return file_->Objects(); }
  // Why a saved function did not become a signature, as AddFunctionAsSignature says it.
  const absl::Status& function_status() const { return function_status_; }

  const proto::GraphDef& graph() const override { return file_->graph(); }
  absl::StatusOr<const proto::FunctionDef*> FindFunction(std::string_view name) override {
    return file_->FindFunction(name);
  }
  absl::StatusOr<std::vector<std::optional<Tensor>>> StoredValues(
      absl::Span<const proto::NodeDef* const> variables) override {
    return std::vector<std::optional<Tensor>>(variables.size());
  }

 private:
  Model(std::unique_ptr<ModelFile> file, int meta_graph, NodeGraph nodes,
        absl::Status function_status)
      : file_(std::move(file)),
        meta_graph_(*file_->meta_graphs()[meta_graph]),
        nodes_(std::move(nodes)),
        function_status_(std::move(function_status)) {}

  std::unique_ptr<ModelFile> file_;
  const proto::MetaGraphDef& meta_graph_;
  NodeGraph nodes_;
  absl::Status function_status_;
};

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_READ_MODEL_H_

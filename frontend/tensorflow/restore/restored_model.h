#ifndef INLET_FRONTEND_TENSORFLOW_RESTORE_RESTORED_MODEL_H_
#define INLET_FRONTEND_TENSORFLOW_RESTORE_RESTORED_MODEL_H_

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "frontend/tensorflow/checkpoint/checkpoint.h"
#include "frontend/tensorflow/graph_source.h"
#include "frontend/tensorflow/read/model.h"
#include "frontend/tensorflow/restore/program.h"
#include "ir/hint.h"

namespace inlet {

struct RestoreOptions {
  std::optional<CheckpointFiles> checkpoint;
  bool verify_checksums = true;
  Limits limits;
  std::function<void(const Diagnostic&)> note;
  Checkpoint::Progress progress;
  std::string main_file;  // Beside which the assets lie.
};

// A model whose variables hold what they would once TensorFlow had loaded it, which means restoring
// the checkpoint and then running the init operation. Only those that are asked for are computed.
class RestoredModel : public GraphSource {
 public:
  RestoredModel(Model& model, RestoreOptions options)
      : model_(model),
        options_(std::move(options)),
        assets_(Assets::Of(model.meta_graph(), options_.main_file)) {}

  const proto::GraphDef& graph() const override { return model_.graph(); }
  absl::StatusOr<const proto::FunctionDef*> FindFunction(std::string_view name) override {
    return model_.FindFunction(name);
  }
  absl::StatusOr<std::vector<std::optional<Tensor>>> StoredValues(
      absl::Span<const proto::NodeDef* const> nodes) override;
  absl::Status FillTables(absl::Span<Node* const> tables) override;

  // Spent in those two so far.
  std::chrono::nanoseconds time() const { return time_; }

 private:
  absl::Status Load(absl::Span<const int> init_ops, LoadedVariables& variables);
  absl::StatusOr<LoadingProgram> Prepare(int target, std::optional<std::string_view> filename,
                                         LoadedVariables& variables);
  absl::Status RunSaver(int restore_op, LoadedVariables& variables);
  absl::StatusOr<bool> RunPlainSaver(int restore_op, std::string_view filename,
                                     LoadedVariables& variables);
  absl::Status RestoreByKeys(bool names_are_keys, LoadedVariables& variables);
  absl::StatusOr<Checkpoint*> OpenCheckpoint();
  absl::Status VerifyChecksums();

  Model& model_;
  RestoreOptions options_;
  Assets assets_;
  std::unique_ptr<Checkpoint> checkpoint_;
  std::chrono::nanoseconds time_{0};
};

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_RESTORE_RESTORED_MODEL_H_

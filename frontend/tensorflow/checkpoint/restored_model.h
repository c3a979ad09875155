#ifndef INLET_FRONTEND_TENSORFLOW_CHECKPOINT_RESTORED_MODEL_H_
#define INLET_FRONTEND_TENSORFLOW_CHECKPOINT_RESTORED_MODEL_H_

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "frontend/tensorflow/checkpoint/assignments.h"
#include "frontend/tensorflow/checkpoint/checkpoint.h"
#include "frontend/tensorflow/graph_source.h"
#include "frontend/tensorflow/read/model.h"
#include "ir/hint.h"

namespace inlet {

struct RestoreOptions {
  std::optional<CheckpointFiles> checkpoint;
  // Whether a graph that has no saver gets its variables by their names, as TensorFlow's default
  // saver would restore them.
  bool names_are_keys = false;
  bool verify_checksums = true;
  Limits limits;
  std::function<void(const Diagnostic&)> note;
  Checkpoint::Progress progress;
};

// A model whose variables hold what they would once TensorFlow had loaded it. Only those that are
// asked for are read.
class RestoredModel : public GraphSource {
 public:
  RestoredModel(Model& model, RestoreOptions options)
      : model_(model), options_(std::move(options)) {}

  const proto::GraphDef& graph() const override { return model_.graph(); }
  absl::StatusOr<const proto::FunctionDef*> FindFunction(std::string_view name) override {
    return model_.FindFunction(name);
  }
  absl::StatusOr<std::vector<std::optional<Tensor>>> StoredValues(
      absl::Span<const proto::NodeDef* const> variables) override;

  // Spent in StoredValues so far.
  std::chrono::nanoseconds time() const { return time_; }

 private:
  using Identity = std::pair<std::string_view, std::string_view>;

  struct Variable {
    std::optional<Assignment> restore;
    std::optional<Assignment> init;  // By the operation that a SavedModel runs after restoring.
    std::optional<Tensor> value;     // Once read.
  };

  static Identity IdentityOf(const proto::NodeDef& variable);
  absl::Status FindRestores();
  absl::Status FindInits();
  absl::StatusOr<std::optional<Tensor>> Read(const proto::NodeDef& node, const Variable& variable);

  Model& model_;
  RestoreOptions options_;
  bool traced_ = false;
  bool has_saver_ = false;
  bool noted_random_ = false;
  std::unique_ptr<Checkpoint> checkpoint_;
  absl::flat_hash_map<Identity, Variable> variables_;
  std::chrono::nanoseconds time_{0};
};

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_CHECKPOINT_RESTORED_MODEL_H_

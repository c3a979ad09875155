#ifndef INLET_FRONTEND_TENSORFLOW_RESTORE_PROGRAM_H_
#define INLET_FRONTEND_TENSORFLOW_RESTORE_PROGRAM_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "frontend/tensorflow/checkpoint/checkpoint.h"
#include "frontend/tensorflow/restore/assets.h"
#include "ir/module.h"

namespace inlet {

// A container and a name in it. Several nodes may stand for one variable.
using VariableId = std::pair<std::string, std::string>;
VariableId IdOfVariable(std::string_view container, std::string_view shared_name,
                        std::string_view node);

struct LoadedVariable {
  std::string node;
  PartialShape shape;
  std::optional<Tensor> value;
};
using LoadedVariables = std::map<VariableId, LoadedVariable>;

// A table is two variables, and goes by the id of its keys.
VariableId IdOfTable(const Node& table);
// Gives `table` the annotations `_keys` and `_values`, if loading has filled it.
void AnnotateTable(Node& table, const LoadedVariables& variables);

// What TensorFlow runs to load a model: the saver's restore operation, or the init operation. It is
// imported and lowered like any graph, but only the part that decides the variables asked for.
// For `w` in
//
//   a, b = RestoreV2(file, ["a", "b"])    Assign(w, Reshape(a, [2, 3]))    Assign(momentum, b)
//
// Select finds the nodes that may write `w` and what they use, which leaves out `momentum`. Restore
// makes `a` a constant that maps the checkpoint. Run lowers the Reshape and the Assign, and takes
// what `w` holds afterwards.
class LoadingProgram {
 public:
  // `module` is from ImportEffects. Restore operations read the checkpoint if they take their file
  // from the node `filename`, or from any node if that is empty; with none, they are unsupported.
  LoadingProgram(std::unique_ptr<Module> module, std::optional<std::string_view> filename,
                 const Assets& assets);

  // Adds to `variables` those on which their values depend.
  absl::Status Select(LoadedVariables& variables);
  bool needs_checkpoint() const { return !restores_.empty(); }
  absl::Status Restore(Checkpoint& checkpoint);
  // Takes `variables` from their values before the program to those after it.
  absl::Status Run(LoadedVariables& variables);
  // Whether Run drew random numbers.
  bool is_random() const { return is_random_; }

 private:
  using Entry = LoadedVariables::value_type;
  using Needs = std::vector<std::pair<Value, const Entry*>>;  // With the variable that needs each.

  void FindWriters();
  bool ReadsCheckpoint(const Node& node) const;
  void NeedVariable(const Entry& variable);
  absl::Status NeedPending(LoadedVariables& variables);
  absl::Status Need(const Node& node, const Entry& reason, LoadedVariables& variables);
  absl::Status Evaluate(Module& core, LoadedVariables& variables);

  std::unique_ptr<Module> module_;
  std::optional<std::string_view> filename_;
  const Assets* assets_;
  // The nodes of the main region that may write each variable.
  absl::flat_hash_map<VariableId, std::vector<const Node*>> writers_;
  std::vector<const Node*> writers_of_any_;  // Those whose variable depends on a branch or trip.
  Needs pending_;
  std::vector<bool> is_needed_;   // By value.
  std::vector<bool> is_lowered_;  // By node.
  Needs restores_;                // Results of restore operations.
  absl::flat_hash_map<const Node*, std::vector<Tensor>> restored_tensors_;
  const Node* seeded_ = nullptr;  // A needed node that has a random seed.
  bool has_work_ = false;
  bool is_random_ = false;
};

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_RESTORE_PROGRAM_H_

#ifndef INLET_OPS_TF_STORE_H_
#define INLET_OPS_TF_STORE_H_

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "ir/module.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {

struct Cell;

// What the cell of a lookup table's keys knows of the rest.
struct Table {
  Cell* values;
  bool is_mutable;
  bool is_loaded;                     // Whether loading the model filled it.
  std::vector<Tensor> reserved_keys;  // Those that mark a dense table's unused buckets.
};

// Something that TensorFlow changes in place: a variable, half of a table, or a TensorArray.
struct Cell {
  enum Kind : uint8_t { kVariable, kTemporary, kArray };

  Kind kind;
  const Node* creator;
  Variable variable;
  bool grows = false;  // Of an array.
  // An array may have arrays for its gradients, by source. They start as it did, without elements.
  Object initial;
  std::map<std::string, Cell*> gradients;
  const Cell* gradient_of = nullptr;
  std::optional<Table> table;

  Object current;  // Null until written.
  Value on_entry;  // Null until read before any write.
};

// Whether TensorFlow's kernel may pass on its operand's buffer rather than a copy.
bool SharesBuffer(const Node& node);

// The value of every cell at the place that lowering has reached. This is how reads and writes
// become SSA values.
class Store {
 public:
  // A variable with a stored value becomes a constant if `may_fold` holds of its name.
  Store(Module& core, absl::FunctionRef<bool(const std::string&)> may_fold)
      : core_(core), may_fold_(may_fold) {}

  // The variable of that container and shared name, which `creator` may be the first to mention.
  absl::StatusOr<Cell*> DeclareVariable(const Node& creator, Variable variable, bool is_anonymous);
  // One that starts afresh each time that `creator` runs.
  Cell& DeclareLocal(const Node& creator, Cell::Kind kind, Variable variable, Object initial = {});
  Cell& GradientOf(Cell& array, const std::string& source);

  // `by` is the node that does it, or null where there is no order to check.
  Object Read(Cell& cell, const Node* by);
  void Write(Cell& cell, Object value, const Node* by);

  // Notes that the results of `by` are, in TensorFlow, the very buffer of a reference variable.
  void Share(Cell& cell, const Node& by) { accesses_.push_back({&cell, &by, false, true}); }

  // For lowering a region and then taking its writes back.
  struct Mark {
    size_t writes;
    size_t accesses;
  };
  Mark mark() const { return {journal_.size(), accesses_.size()}; }
  // The cells written since `mark` that outlive the tf node `owner`, each once.
  std::vector<Cell*> WrittenSince(Mark mark, const Node& owner) const;
  void UndoWrites(Mark mark);
  void ForgetAccesses(Mark mark) { accesses_.resize(mark.accesses); }

  struct Access {
    const Cell* cell;
    const Node* node;
    bool is_write;
    bool is_shared = false;
  };
  const std::vector<Access>& accesses() const { return accesses_; }

  // Variables that were taken for constants, but are written.
  std::vector<std::string> WronglyFolded() const;
  // Lists the variables that remain in the module, and adds their new values to `results`.
  void Finish(std::vector<Value>& results);

  // Gives the content of a file that the model names. It is set only while a model loads.
  std::function<absl::StatusOr<std::string>(std::string_view path)> read_file;

 private:
  Value OnEntry(Cell& cell);
  std::string UniqueName(std::string name);

  Module& core_;
  absl::FunctionRef<bool(const std::string&)> may_fold_;
  std::deque<Cell> cells_;
  absl::flat_hash_map<std::pair<std::string, std::string>, Cell*> shared_;
  absl::flat_hash_map<const Node*, Cell*> by_creator_;
  absl::flat_hash_map<std::string, int> names_;
  std::vector<Cell*> with_arguments_;
  std::vector<std::pair<Cell*, Object>> journal_;  // Each write's cell and what it held before.
  std::vector<Access> accesses_;
};

}  // namespace inlet::tf

#endif  // INLET_OPS_TF_STORE_H_

#ifndef INLET_PASSES_LOWER_LOWERER_H_
#define INLET_PASSES_LOWER_LOWERER_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ops/tf/lowering.h"
#include "ops/tf/store.h"
#include "passes/lower/faults.h"
#include "passes/lower/form.h"
#include "passes/lower/lower.h"

namespace inlet {

using Objects = absl::InlinedVector<tf::Object, 4>;

// What the last lowering of a loop found, so that the next, inside another loop, starts from it.
struct LoopMemory {
  std::vector<tf::Cell*> cells;
  std::vector<Form> forms;
  // For each operand and cell, for each of its values: unknown in the dimensions that vary.
  std::vector<std::vector<Type>> types;
};

// Lowers the nodes of a tf module in order. A node that fails, and all that needs it, becomes the
// null object; lowering goes on, to find the other faults.
class Lowerer {
 public:
  // If `is_lenient`, what fails becomes an opaque call instead.
  Lowerer(const Module& tf, Module& core, tf::Store& store, const LowerOptions& options,
          bool is_lenient);

  tf::Lowering& builder() { return builder_; }
  tf::Store& store() { return store_; }
  std::vector<Fault>& faults() { return faults_; }
  int next_symbol() const { return builder_.module().context().symbols().size(); }
  // Whether a limit was passed, after which nothing more is lowered.
  bool is_exhausted() const { return is_exhausted_; }

  const tf::Object& Get(Value value) const { return objects_[value.id()]; }
  Objects Get(absl::Span<const Value> values) const;
  void Set(Value value, tf::Object object);

  // Into the builder's region. Gives what the results became.
  Objects LowerRegion(const Region& region);

  // The tensor that a reference variable holds as `by` runs; any other object as it is.
  tf::Object Dereference(const tf::Object& object, const Node* by);
  // A bool scalar, by the rule of TensorFlow's If and While.
  Value Truth(const tf::Object& object, const Node& by);
  // Moves the builder's error, if any, to the faults. Returns whether there was none.
  bool Collect(const Node& node);

  // TensorFlow checks shapes only as a node runs, so a model is valid although a branch or a loop's
  // body that never runs has a misfit. This tells if the faults from `first` on are all of that
  // kind, and there are any.
  bool HasOnlyMisfits(size_t first) const;
  // Replaces those faults by an assert of `is_avoided`, the condition under which they do not run.
  void DeferMisfits(size_t first, Value is_avoided);
  // Tells `options.note` of those that are still in the module.
  void NoteDeferredMisfits() const;

  absl::flat_hash_map<const Node*, LoopMemory>& loop_memories() { return loop_memories_; }
  // The first symbol made inside the outermost loop that is being lowered; -1 outside loops.
  int& first_loop_symbol() { return first_loop_symbol_; }

 private:
  void LowerNode(const Node& node);
  Objects KnownResults(const Node& node);
  Objects LowerOperator(const Node& node);
  tf::Results LowerOther(const Node& node, const Objects& operands);
  tf::Results LowerWithoutManyCopies(const Node& node, const Objects& operands);
  Objects MakeOpaque(const Node& node, absl::Span<const tf::Object> operands);

  tf::Store& store_;
  const LowerOptions& options_;
  bool is_lenient_;
  bool is_exhausted_ = false;
  tf::Lowering builder_;
  std::vector<tf::Object> objects_;  // By the id of the tf value.
  std::vector<Fault> faults_;
  std::vector<const Node*> deferred_;  // The asserts that stand for misfits.
  // By the address of a weight's storage: the bytes of the constants that were folded from it.
  absl::flat_hash_map<const void*, int64_t> copied_bytes_;
  absl::flat_hash_map<const Node*, LoopMemory> loop_memories_;
  int first_loop_symbol_ = -1;
};

// Each gives the node's results, or nothing after a fault.
Objects LowerBranches(Lowerer& lowerer, const Node& node);
Objects LowerLoop(Lowerer& lowerer, const Node& node);

}  // namespace inlet

#endif  // INLET_PASSES_LOWER_LOWERER_H_

#ifndef INLET_PASSES_REWRITE_REWRITER_H_
#define INLET_PASSES_REWRITE_REWRITER_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "ir/module.h"
#include "ops/core/builder.h"

namespace inlet {

// A builder with a worklist. It hands nodes to a rewrite, which builds a replacement or gives up at
// any point: what it built in vain is removed again.
class Rewriter : public core::Builder {
 public:
  // Returns what replaces the node's only result, or null. The builder stands before the node.
  using Rewrite = absl::FunctionRef<Value(Node&)>;

  explicit Rewriter(Module& module) : core::Builder(module) {}

  // Visits each node that is new, or whose operands changed, since its last visit: in order, after
  // the nodes of its regions, and never inside a composite. Returns whether the graph changed.
  bool Sweep(Rewrite rewrite);

  // For rewrites of nodes that have several results, or none.

  // Erases `node`, and whatever only it used. Declines if building failed, or if a value is less
  // precisely typed than the result that it would replace.
  bool Replace(Node& node, absl::Span<const Value> values);
  // Replaces the owner of `region` by its nodes. The region's arguments are the owner's operands.
  void Inline(Region& region);
  void ReplaceUses(Value old_value, Value new_value);
  void SetOperand(Node& user, int index, Value value);
  // Moves `node` to before `position`, or to the end, where it will be visited again.
  void Move(Node& node, Region& region, Node* position);

 private:
  enum class State : uint8_t { kPending, kStaleTypes, kDone };

  State& state(const Node& node);
  void Enqueue(const Node& node, State reason = State::kPending);
  void Visit(Node& node, Rewrite rewrite);
  void RefineTypes(Node& node);
  bool IsNew(const Node* node) const { return node != nullptr && node->id() >= first_new_id_; }
  // Returns the origins of the computation that went: the node, and what only it used.
  struct Erased {
    const OpDef* op;
    Origin origin;
  };
  std::vector<Erased> Erase(Node& root);

  std::vector<State> states_;  // By node id.
  uint32_t first_new_id_ = 0;  // Of the nodes that the current rewrite has built.
  bool changed_ = false;
};

struct Pattern {
  const OpDef* op;  // Null for any.
  Value (*rewrite)(Node& node, Rewriter& rewriter);
};

// Applies the first pattern that matches to each node, until none does or a bound is reached.
// Returns whether the graph changed.
bool ApplyPatterns(Module& module, absl::Span<const Pattern> patterns);

}  // namespace inlet

#endif  // INLET_PASSES_REWRITE_REWRITER_H_

#ifndef INLET_PASSES_REWRITE_REWRITER_H_
#define INLET_PASSES_REWRITE_REWRITER_H_

#include <concepts>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/module.h"
#include "ops/core/builder.h"
#include "passes/rewrite/type_rule.h"

namespace inlet {

class Rewriter;

// Gets a node, and a rewriter that stands before it. Returns what replaces the node's only result,
// or null. For a node with several results or none, it calls Rewriter::Replace and returns null.
class PatternFunction {
 public:
  using Plain = Value (*)(Node& node, Rewriter& rewriter);

  // NOLINTBEGIN(google-explicit-constructor)
  template <std::convertible_to<Plain> Function>
  constexpr PatternFunction(Function function) : plain_(function) {}

  // A callable with state, such as a lambda with captures. It is not copied, so it has to be a
  // named object that outlives the pattern.
  template <typename Callable>
    requires(!std::convertible_to<Callable, Plain> && std::invocable<Callable&, Node&, Rewriter&>)
  PatternFunction(Callable& callable)
      : object_(&callable), call_([](const void* object, Node& node, Rewriter& rewriter) -> Value {
          return (*static_cast<Callable*>(const_cast<void*>(object)))(node, rewriter);
        }) {}
  // NOLINTEND(google-explicit-constructor)

  Value Call(Node& node, Rewriter& rewriter) const {
    return plain_ != nullptr ? plain_(node, rewriter) : call_(object_, node, rewriter);
  }

 private:
  Plain plain_ = nullptr;
  const void* object_ = nullptr;
  Value (*call_)(const void* object, Node& node, Rewriter& rewriter) = nullptr;
};

struct Pattern {
  const OpDef* op;  // Null for any.
  PatternFunction rewrite;
};

// A builder with a worklist. It hands nodes to a rewrite, which builds a replacement or gives up at
// any point: what it built in vain is removed again.
//
// An error of the builder normally means that the replacement does not fit, and only declines that
// rewrite. A ResourceExhausted or Internal error ends the run, and is returned. The graph is valid
// and means the same in either case.
class Rewriter : public core::Builder {
 public:
  struct Options {
    // Retypes the nodes whose operands have become more precise. Null for DefinitionRule().
    const TypeRule* types = nullptr;
    // Gets a line for each rewrite that is declined, with the reason.
    std::function<void(std::string_view line)> log;
  };

  explicit Rewriter(Module& module) : core::Builder(module) {}
  Rewriter(Module& module, Options options) : core::Builder(module), options_(std::move(options)) {}

  // Applies to each node the first pattern that matches, until none does. Returns whether the graph
  // changed, or an Aborted error if it is still changing after a fixed number of sweeps.
  absl::StatusOr<bool> Run(absl::Span<const Pattern> patterns);

  // Visits each node that is new, or whose operands changed, since its last visit: in order, after
  // the nodes of its regions, and never inside a composite. Returns whether the graph changed.
  absl::StatusOr<bool> Sweep(absl::FunctionRef<Value(Node&)> rewrite);

  // The rest is for use inside a rewrite.

  // Logs why a node that nearly matched is left as it is. Returns the null value.
  Value Decline(std::string_view reason);
  // Erases `node`, and whatever only it used. Declines if building failed, or if a value is less
  // precisely typed than the result that it would replace.
  bool Replace(Node& node, absl::Span<const Value> values);
  // Replaces the owner of `region` by its nodes. The region's arguments are the owner's operands.
  void Inline(Region& region);
  void ReplaceUses(Value old_value, Value new_value);
  void SetOperand(Node& user, int index, Value value);
  // Moves `node` to before `position`, or to the end, where it will be visited again.
  void Move(Node& node, Region& region, Node* position);
  // Says that a new node only converts a result back to the form that its users expect. A rewrite
  // that reads past it does not inherit its origin, which would pile up along the graph.
  void MarkAdapter(const Node& node) { record(node).is_adapter = true; }
  bool IsAdapter(const Node& node) { return record(node).is_adapter; }

 private:
  enum class State : uint8_t { kPending, kStaleTypes, kDone };
  struct Record {
    State state = State::kPending;
    bool is_adapter = false;
  };
  struct Erased {
    const OpDef* op;
    Origin origin;
  };

  Record& record(const Node& node);
  void Enqueue(const Node& node, State reason = State::kPending);
  void Visit(Node& node, absl::FunctionRef<Value(Node&)> rewrite);
  // Returns whether the node still fits its operands.
  bool RefineTypes(Node& node);
  // Returns whether `owner` was replaced, or cannot run itself.
  bool AvoidMisfits(Node& owner);
  void NoteMisfit(const Node& node, const std::string& message);
  void MoveNodesBeforeOwner(Region& region);
  // Takes the builder's error, if it has one, as a reason to decline or as the end of the run.
  void HandleError();
  bool IsNew(const Node* node) const { return node != nullptr && node->id() >= first_new_id_; }
  // Returns the origins of the computation that went: the node, and what only it used.
  std::vector<Erased> Erase(Node& root);

  Options options_;
  std::vector<Record> records_;    // By node id.
  const Node* current_ = nullptr;  // The node that is being rewritten.
  uint32_t first_new_id_ = 0;      // Of the nodes that the current rewrite has built.
  bool changed_ = false;
  absl::Status failure_;
  // The regions that fail whenever they run, with the reason.
  absl::flat_hash_map<const Region*, std::string> misfits_;
};

// Rewriter::Run for optional improvements, where it is enough to apply as many as can be applied.
// Returns false if the graph is certain to be unchanged.
bool ApplyPatterns(Module& module, absl::Span<const Pattern> patterns);

}  // namespace inlet

#endif  // INLET_PASSES_REWRITE_REWRITER_H_

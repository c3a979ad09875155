#ifndef INLET_FRONTEND_TENSORFLOW_IMPORT_TRANSLATOR_H_
#define INLET_FRONTEND_TENSORFLOW_IMPORT_TRANSLATOR_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "frontend/tensorflow/import/function_library.h"
#include "frontend/tensorflow/import/liveness.h"
#include "frontend/tensorflow/import/node_builder.h"
#include "frontend/tensorflow/import/plan.h"

namespace inlet {

// What becomes of a node that its operator's signature rejects.
enum class OnFault : uint8_t {
  kFail,
  kDefer,   // An unknown operator stands for it, and it is listed, since it may prove dead.
  kIgnore,  // An unknown operator with no operands stands for it.
};

// What all translators of one module share.
struct Translation {
  NodeBuilder builder;
  FunctionLibrary library;
  OnFault on_fault = OnFault::kFail;
  std::vector<std::pair<const Node*, absl::Status>> deferred_faults;
  RunRules rules;
  // The scopes' outputs by their places, each added once its graph or call is done.
  std::map<size_t, absl::StatusOr<Value>> outputs;
  std::vector<const proto::FunctionDef*> call_stack;
  std::vector<const Region*> open_regions;  // One for each block that is being emitted.
  bool error_is_located = false;
  bool has_assignment = false;  // Among the nodes so far.
  // What one more copy takes of each function that has been inlined; 0 until it is needed.
  absl::flat_hash_map<const proto::FunctionDef*, int64_t> copy_bytes;
};

// Turns nodes into the tf dialect by following a plan, for the graph itself or for one call of a
// function.
class Translator {
 public:
  Translator(Translation& translation, const NodeGraph& graph, const Plan& plan, const Scope& scope,
             Bindings bindings = {}, Origin call = {});

  absl::Status Emit(Region& region);
  // For a control edge, something to wait for.
  absl::StatusOr<Value> Get(Edge edge) const;

 private:
  struct Results {
    uint32_t first = 0;  // In `values_`.
    uint32_t count = 0;
  };
  struct Callee {
    const proto::FunctionDef* def;
    Bindings bindings;
    const Scope* scope = nullptr;
    Effects effects = Effects::kAll;
  };
  struct Inlined {
    Values results;
    Values effects;
    Values unread_arguments;
  };

  // In translator.cc: nodes, and the structure that a plan found.
  absl::Status Emit(const Block& block, Region& region);
  absl::Status Emit(const Step& step, Region& region);
  void Bind(int node, absl::Span<const Value> results);
  std::string Describe(int node) const;
  absl::Status Locate(absl::Status status, int node);
  Site SiteOf(int node, Region& region) const;
  absl::Status AddInputs(int node, Site& site) const;
  absl::StatusOr<Value> PassOn(Value value, const Site& site);
  absl::Status EmitNode(int node, Region& region);
  absl::StatusOr<Node*> EmitOperator(int node, Site& site);
  absl::StatusOr<Node*> EmitRegistered(const tf::Operator& op, int node, const Site& site);
  absl::Status EmitMerge(int node, int input, Region& region);
  absl::StatusOr<Value> EmitPredicate(const Step& step, const Site& site);
  absl::Status EmitRequire(const Step& step, Region& region);
  absl::Status EmitBranching(const Step& step, Region& region);
  absl::Status EmitLoop(const Step& step, Region& region);

  // In translate_calls.cc: operators that name functions.
  absl::StatusOr<Node*> EmitFunctional(const tf::Operator& op, int node, const Site& site);
  absl::StatusOr<Callee> FindCallee(
      std::string_view name,
      const google::protobuf::RepeatedPtrField<proto::AttrEntry>& attributes);
  absl::StatusOr<Inlined> Inline(const Callee& callee, const Site& site);
  absl::StatusOr<Node*> EmitCall(Callee callee, int node, Site site);
  absl::StatusOr<Region*> EmitRegion(const Callee& callee, const Site& site, bool takes_arguments,
                                     Values& effects);

  Translation& translation_;
  NodeBuilder& builder_;
  const NodeGraph& graph_;
  const Plan& plan_;
  const Scope& scope_;
  const Cuts& cuts_;
  Bindings bindings_;
  Origin call_;
  Value entry_;  // What nodes without inputs wait for, if the call waits for anything.
  // Whether TensorFlow has these nodes in the graph itself, where it runs only what is needed.
  bool is_in_graph_ = true;
  std::vector<Results> results_;
  std::vector<Value> values_;
};

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_IMPORT_TRANSLATOR_H_

#ifndef INLET_FRONTEND_TENSORFLOW_IMPORT_EMITTER_H_
#define INLET_FRONTEND_TENSORFLOW_IMPORT_EMITTER_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "frontend/tensorflow/import/function_library.h"
#include "frontend/tensorflow/import/node_builder.h"
#include "frontend/tensorflow/import/plan.h"

namespace inlet {

// What all emitters of one module share.
struct Emission {
  NodeBuilder builder;
  FunctionLibrary library;
  // Whether a node that cannot be imported is taken for an unknown operator, rather than refused.
  bool is_lenient = false;
  std::vector<const proto::FunctionDef*> call_stack;
  std::vector<const Region*> open_regions;  // One for each block that is being emitted.
  bool error_is_located = false;
  // What one more copy takes of each function that has been inlined; 0 until it is needed.
  absl::flat_hash_map<const proto::FunctionDef*, int64_t> copy_bytes;
};

// Follows a plan, for the graph itself or for one call of a function.
class Emitter {
 public:
  Emitter(Emission& emission, const NodeGraph& graph, const Plan& plan, const Cuts& cuts,
          Bindings bindings = {}, Origin call = {});

  absl::Status Emit(Region& region) { return Emit(plan_.steps, region); }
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
  };
  struct Inlined {
    Values results;
    Values effects;
  };

  // In emitter.cc: nodes, and the structure that a plan found.
  absl::Status Emit(const Block& block, Region& region);
  absl::Status Emit(const Step& step, Region& region);
  void Bind(int node, absl::Span<const Value> results);
  absl::Status Locate(absl::Status status, int node);
  Site SiteOf(int node, Region& region) const;
  absl::Status AddInputs(int node, Site& site) const;
  absl::StatusOr<Value> PassOn(Value value, const Site& site);
  absl::Status EmitNode(int node, Region& region);
  absl::StatusOr<Node*> EmitOperator(int node, Site& site);
  absl::Status EmitMerge(int node, int input, Region& region);
  absl::StatusOr<Value> EmitPredicate(const Step& step, const Site& site);
  absl::Status EmitRequire(const Step& step, Region& region);
  absl::Status EmitBranching(const Step& step, Region& region);
  absl::Status EmitLoop(const Step& step, Region& region);

  // In emit_calls.cc: operators that name functions.
  absl::StatusOr<Node*> EmitFunctional(const tf::Operator& op, const proto::NodeDef& def,
                                       const Site& site);
  absl::StatusOr<Callee> FindCallee(
      std::string_view name,
      const google::protobuf::RepeatedPtrField<proto::AttrEntry>& attributes);
  absl::StatusOr<Inlined> Inline(const Callee& callee, const Site& site);
  absl::StatusOr<Node*> EmitCall(const Callee& callee, Site site);
  absl::StatusOr<Region*> EmitRegion(const proto::NameAttrList& function, const Site& site,
                                     bool takes_arguments);

  Emission& emission_;
  NodeBuilder& builder_;
  const NodeGraph& graph_;
  const Plan& plan_;
  const Cuts& cuts_;
  Bindings bindings_;
  Origin call_;
  Value entry_;  // What nodes without inputs wait for, if the call waits for anything.
  std::vector<Results> results_;
  std::vector<Value> values_;
};

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_IMPORT_EMITTER_H_

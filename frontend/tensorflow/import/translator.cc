#include "frontend/tensorflow/import/translator.h"

#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/cleanup/cleanup.h"
#include "frontend/tensorflow/import/combiners.h"
#include "ir/status.h"
#include "ops/tf/structure.h"

namespace inlet {

Translator::Translator(Translation& translation, const NodeGraph& graph, const Plan& plan,
                       const Scope& scope, Bindings bindings, Origin call)
    : translation_(translation),
      builder_(translation.builder),
      graph_(graph),
      plan_(plan),
      scope_(scope),
      cuts_(scope.cuts),
      bindings_(std::move(bindings)),
      call_(call),
      results_(graph.size()) {}

void Translator::Bind(int node, absl::Span<const Value> results) {
  results_[node] = {static_cast<uint32_t>(values_.size()), static_cast<uint32_t>(results.size())};
  values_.insert(values_.end(), results.begin(), results.end());
}

absl::StatusOr<Value> Translator::Get(Edge edge) const {
  if (const auto cut = cuts_.empty() ? cuts_.end() : cuts_.find(edge); cut != cuts_.end()) {
    return cut->second;
  }
  const auto [first, stored] = results_[edge.node];
  if (edge.is_control() && stored > 0) return values_[first];
  const uint32_t count = stored > 0 && values_[first].dtype() == DType::kControl ? 0 : stored;
  INLET_REQUIRE(static_cast<uint32_t>(edge.port) < count, "there is no tensor ",
                Quoted(absl::StrCat(graph_.name(edge.node), ":", edge.port)), ": that node has ",
                count, count == 1 ? " result" : " results");
  return values_[first + edge.port];
}

std::string Translator::Describe(int node) const {
  const Origin origin = builder_.module().context().MakeOrigin(graph_.name(node), call_);
  return absl::StrCat("node ", Quoted(origin.Name()), " (", Printable(graph_.def(node).op()), ")");
}

// Only the innermost node is named, since its origin holds the calls around it.
absl::Status Translator::Locate(absl::Status status, int node) {
  if (status.ok() || std::exchange(translation_.error_is_located, true)) return status;
  return WithContext(status, Describe(node));
}

absl::Status Translator::Emit(Region& region) {
  INLET_RETURN_IF_ERROR(Emit(plan_.steps, region));
  for (const auto& [edge, place] : scope_.outputs) translation_.outputs[place] = Get(edge);
  return absl::OkStatus();
}

absl::Status Translator::Emit(const Block& block, Region& region) {
  if (const int limit = builder_.module().limits().max_depth;
      std::ssize(translation_.open_regions) > limit) {
    return absl::ResourceExhaustedError(
        absl::StrCat("calls and control flow are nested past the limit of ", limit, " levels"));
  }
  translation_.open_regions.push_back(&region);
  const absl::Cleanup close = [&] { translation_.open_regions.pop_back(); };
  for (const Step& step : block) {
    if (absl::Status status = Emit(step, region); !status.ok()) {
      return Locate(std::move(status),
                    step.kind == Step::kIf ? step.branching->merges.front() : step.edge.node);
    }
  }
  return absl::OkStatus();
}

absl::Status Translator::Emit(const Step& step, Region& region) {
  switch (step.kind) {
    case Step::kNode:
      return EmitNode(step.edge.node, region);
    case Step::kMerge:
      return EmitMerge(step.edge.node, step.edge.port, region);
    case Step::kRequire:
      return EmitRequire(step, region);
    case Step::kIf:
      return EmitBranching(step, region);
    case Step::kWhile:
      break;
  }
  return EmitLoop(step, region);
}

Site Translator::SiteOf(int node, Region& region) const {
  return {&region, builder_.module().context().MakeOrigin(graph_.name(node), call_)};
}

absl::Status Translator::AddInputs(int node, Site& site) const {
  for (const Edge edge : graph_.inputs(node)) {
    INLET_ASSIGN_OR_RETURN(const Value value, Get(edge));
    (edge.is_control() ? site.controls : site.operands).push_back(value);
  }
  return absl::OkStatus();
}

absl::StatusOr<Value> Translator::PassOn(Value value, const Site& site) {
  if (site.controls.empty()) return value;
  INLET_ASSIGN_OR_RETURN(const Node* node,
                         builder_.AddBarrier({site.region, site.origin, {value}, site.controls}));
  return node->result();
}

absl::Status Translator::EmitNode(int node, Region& region) {
  const Role role = graph_.role(node);
  const absl::Span<const Edge> inputs = graph_.inputs(node);
  if (role == Role::kArgument) return absl::OkStatus();
  if (!cuts_.empty() && cuts_.contains(Edge{node, 0}) && inputs.empty() && plan_.ports[node] <= 1) {
    return absl::OkStatus();  // A placeholder that became an input after planning.
  }
  Site site = SiteOf(node, region);
  if (IsControlFlow(role)) {  // The plan has done their work, so they only pass their data on.
    for (const Edge edge : inputs.subspan(role == Role::kSwitch ? 2 : 1)) {
      INLET_ASSIGN_OR_RETURN(site.controls.emplace_back(), Get(edge));
    }
    if (role == Role::kSwitch) {  // It needs its predicate even where the plan has no use for it.
      if (const auto predicate = Get(inputs[1]); predicate.ok()) {
        translation_.rules.always.push_back(*predicate);
      }
    }
    INLET_ASSIGN_OR_RETURN(Value data, Get(inputs[0]));
    INLET_ASSIGN_OR_RETURN(data, PassOn(data, site));
    Bind(node, Values(role == Role::kSwitch ? SwitchWays(graph_.def(node)) : 1, data));
    return absl::OkStatus();
  }
  absl::StatusOr<Node*> emitted = EmitOperator(node, site);
  if (!emitted.ok() && translation_.on_fault == OnFault::kIgnore &&
      !absl::IsResourceExhausted(emitted.status())) {
    emitted =
        builder_.AddUnknown(graph_.def(node), bindings_, {&region, site.origin}, plan_.ports[node]);
  }
  if (emitted.ok()) Bind(node, (*emitted)->results());
  return emitted.status();
}

absl::StatusOr<Node*> Translator::EmitOperator(int node, Site& site) {
  INLET_RETURN_IF_ERROR(AddInputs(node, site));
  if (entry_ && graph_.inputs(node).empty()) site.controls.push_back(entry_);
  const proto::NodeDef& def = graph_.def(node);
  if (const tf::Operator* op = tf::FindOperator(def.op())) {
    return op->lower != nullptr ? EmitRegistered(*op, node, site) : EmitFunctional(*op, node, site);
  }
  INLET_ASSIGN_OR_RETURN(const proto::FunctionDef* function, translation_.library.Find(def.op()));
  if (function == nullptr) return builder_.AddUnknown(def, bindings_, site, plan_.ports[node]);
  INLET_ASSIGN_OR_RETURN(Callee callee, FindCallee(def.op(), def.attr()));
  return EmitCall(std::move(callee), node, site);
}

absl::StatusOr<Node*> Translator::EmitRegistered(const tf::Operator& op, int node,
                                                 const Site& site) {
  std::optional<proto::NodeDef> rewritten;
  if (op.name.starts_with("Xla")) {
    INLET_ASSIGN_OR_RETURN(rewritten, WithCombinersNamed(graph_.def(node), translation_.library));
  }
  const proto::NodeDef& def = rewritten ? *rewritten : graph_.def(node);
  translation_.has_assignment |= IsAssignment(op.name);
  absl::StatusOr<Node*> added = builder_.AddRegistered(op, def, bindings_, site);
  if (added.ok() || translation_.on_fault != OnFault::kDefer ||
      absl::IsResourceExhausted(added.status())) {
    return added;
  }
  INLET_ASSIGN_OR_RETURN(Node* const stand_in,
                         builder_.AddUnknown(def, bindings_, site, plan_.ports[node]));
  translation_.deferred_faults.emplace_back(stand_in, WithContext(added.status(), Describe(node)));
  return stand_in;
}

absl::Status Translator::EmitMerge(int node, int input, Region& region) {
  Site site = SiteOf(node, region);
  for (const Edge edge : graph_.inputs(node)) {
    if (!edge.is_control()) continue;
    // A Merge does not wait for dead nodes: those not imported here or in a region around it.
    const absl::StatusOr<Value> control = Get(edge);
    if (control.ok() &&
        absl::c_linear_search(translation_.open_regions, &control->node()->parent())) {
      site.controls.push_back(*control);
    }
  }
  INLET_ASSIGN_OR_RETURN(const Value data, Get(graph_.inputs(node)[input]));
  Values results;
  INLET_ASSIGN_OR_RETURN(results.emplace_back(), PassOn(data, site));
  if (plan_.ports[node] > 1) {
    INLET_ASSIGN_OR_RETURN(results.emplace_back(),
                           builder_.AddConst(Tensor::FromInts(DType::kInt32, {}, {input}), site));
  }
  Bind(node, results);
  return absl::OkStatus();
}

absl::StatusOr<Value> Translator::EmitPredicate(const Step& step, const Site& site) {
  INLET_ASSIGN_OR_RETURN(const Value tensor, Get(step.edge));
  if (step.bound == 0) return tensor;
  const auto apply = [&](std::string_view op, Value x, Value y) -> absl::StatusOr<Value> {
    INLET_ASSIGN_OR_RETURN(const Node* node, builder_.Add(op, {site.region, site.origin, {x, y}}));
    return node->result();
  };
  const auto compare = [&](std::string_view op, int limit) -> absl::StatusOr<Value> {
    INLET_ASSIGN_OR_RETURN(const Value constant,
                           builder_.AddConst(Tensor::FromInts(DType::kInt32, {}, {limit}), site));
    return apply(op, tensor, constant);
  };
  INLET_ASSIGN_OR_RETURN(const Value not_below, compare("GreaterEqual", 0));
  INLET_ASSIGN_OR_RETURN(const Value not_above, compare("Less", step.bound));
  return apply("LogicalAnd", not_below, not_above);
}

absl::Status Translator::EmitRequire(const Step& step, Region& region) {
  Site site = SiteOf(step.edge.node, region);
  INLET_ASSIGN_OR_RETURN(Value holds, EmitPredicate(step, site));
  if (!step.expected) {
    INLET_ASSIGN_OR_RETURN(const Node* negated,
                           builder_.Add("LogicalNot", {&region, site.origin, {holds}}));
    holds = negated->result();
  }
  const Tensor text = Tensor::FromStrings({}, {"an output is in a branch that was not taken"});
  INLET_ASSIGN_OR_RETURN(const Value message, builder_.AddConst(text, site));
  site.operands = {holds, message};
  INLET_ASSIGN_OR_RETURN(const Node* check,
                         builder_.Add("Assert", site, {{"T", std::vector<DType>{DType::kString}}}));
  translation_.rules.always.push_back(check->result());
  return absl::OkStatus();
}

absl::Status Translator::EmitBranching(const Step& step, Region& region) {
  const Branching& branching = *step.branching;
  Site site = SiteOf(branching.merges.front(), region);
  INLET_ASSIGN_OR_RETURN(site.operands.emplace_back(), EmitPredicate(step, site));
  std::vector<Region*> branches;
  for (const Block* block : {&branching.on_true, &branching.on_false}) {
    Region& branch = *branches.emplace_back(&builder_.module().NewRegion());
    INLET_RETURN_IF_ERROR(Emit(*block, branch));
    Values results;
    for (const int merge : branching.merges) {
      const auto first = values_.begin() + results_[merge].first;
      results.insert(results.end(), first, first + results_[merge].count);
    }
    branch.SetResults(results);
  }
  INLET_ASSIGN_OR_RETURN(const Node* node, builder_.AddStructure(tf::kIfRegion, site, branches));
  const Values results = node->results();
  absl::Span<const Value> rest = results;
  for (const int merge : branching.merges) {
    Bind(merge, rest.first(results_[merge].count));
    rest.remove_prefix(results_[merge].count);
  }
  return absl::OkStatus();
}

absl::Status Translator::EmitLoop(const Step& step, Region& region) {
  const Loop& loop = *step.loop;
  Site site = SiteOf(step.edge.node, region);
  for (const LoopVariable& variable : loop.variables) {
    INLET_RETURN_IF_ERROR(AddInputs(variable.enter, site));
  }
  for (const int enter : loop.invariants) {
    INLET_RETURN_IF_ERROR(AddInputs(enter, site));
    Bind(enter, {site.operands.back()});
    site.operands.pop_back();
  }
  std::vector<Edge> updates;
  for (const LoopVariable& variable : loop.variables) updates.push_back({variable.next_iteration});
  const auto emit = [&](const Block& block,
                        absl::Span<const Edge> targets) -> absl::StatusOr<Region*> {
    Region& inner = builder_.module().NewRegion();
    for (size_t i = 0; i < loop.variables.size(); ++i) {
      Bind(loop.variables[i].merge, {inner.AddArgument(Type(site.operands[i].dtype()))});
    }
    INLET_RETURN_IF_ERROR(Emit(block, inner));
    Values results;
    for (const Edge target : targets) {
      INLET_ASSIGN_OR_RETURN(results.emplace_back(), Get(target));
    }
    inner.SetResults(results);
    return &inner;
  };
  INLET_ASSIGN_OR_RETURN(Region* const condition, emit(loop.condition, {step.edge}));
  INLET_ASSIGN_OR_RETURN(Region* const body, emit(loop.body, updates));
  INLET_ASSIGN_OR_RETURN(const Node* node,
                         builder_.AddStructure(tf::kWhileRegion, site, {condition, body}));
  for (int i = 0; i < std::ssize(loop.variables); ++i) {
    for (const int exit : loop.variables[i].exits) Bind(exit, {node->result(i)});
  }
  return absl::OkStatus();
}

}  // namespace inlet

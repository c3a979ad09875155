// TensorFlow 1 writes `y = p ? exp(x) : -x` as dataflow:
//
//   s = Switch(x, p)    s:1 is alive if p, and s:0 if not
//   a = Exp(s:1)        alive if p
//   b = Neg(s:0)        alive if not p
//   y = Merge(b, a)     always alive
//
// A block is planned under a set of known predicates, at first none. A node that is alive under
// them, such as `x` or `s`, is a plain step. The inputs of `y` are still undecided, so `y` becomes
// a conditional on `p`, and is planned again in each branch with the undecided nodes above it.
// Where `p` is known, `a` is alive and `b` is dead, so the Merge only passes `a` on:
//
//   x; p; s; if p { a; y = a } else { b; y = b }
//
// Nesting thus needs no pattern of nodes: each is visited once for each conditional around it. A
// "unit" is a node or a whole loop (frames.h), and guards.h says when each is alive.

#include "frontend/tensorflow/import/raise.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "frontend/tensorflow/import/depth_first.h"
#include "frontend/tensorflow/import/frames.h"
#include "frontend/tensorflow/import/guards.h"
#include "frontend/tensorflow/import/liveness.h"
#include "ir/status.h"
#include "ops/tf/registry.h"

namespace inlet {
namespace {

using Guard = Guards::Guard;

// Units in an order in which they can run. A Merge in `groups` stands for those that one
// conditional computes.
struct Arrangement {
  std::vector<int> order;
  absl::flat_hash_map<int, std::vector<int>> groups;
  int cyclic = -1;
};

bool IsRandom(const proto::NodeDef& def) {
  const tf::Operator* op = tf::FindOperator(def.op());
  return op != nullptr && op->signature.FindAttribute("seed") >= 0;
}

bool IsSafeToRepeat(const proto::NodeDef& def) {
  const tf::Operator* op = tf::FindOperator(def.op());
  const auto is_state = [](const tf::Argument& a) {
    return a.is_ref || a.dtype == DType::kResource;
  };
  return op != nullptr && (op->lower != nullptr || !op->signature.HasInput("args")) &&
         !IsRandom(def) && std::ranges::none_of(op->signature.inputs(), is_state);
}

// Which undecided nodes may run again in each conditional that needs them. Other Merges that share
// such a node must join one conditional, which fails if one of them needs the other's result.
enum class Repeat : uint8_t {
  kNothing,
  kPivots,  // And constants. Optimizers make conditionals in a row share those.
  kPure,    // The gradient of a conditional needs both its result and values from inside it.
};

// Union-find over units.
class DisjointSets {
 public:
  explicit DisjointSets(int size) : parents_(size) {}

  // Starts a set of its own for `member`.
  void Reset(int member) { parents_[member] = member; }
  void Join(int a, int b) { parents_[Leader(a)] = Leader(b); }

  int Leader(int member) {
    while (parents_[member] != member) {
      parents_[member] = parents_[parents_[member]];  // Halves the path for the next search.
      member = parents_[member];
    }
    return member;
  }

 private:
  std::vector<int> parents_;
};

class Raiser {
 public:
  Raiser(const NodeGraph& graph, const Frames& frames, Guards& guards, const Cuts& cuts,
         const Limits& limits)
      : graph_(graph),
        frames_(frames),
        guards_(guards),
        cuts_(cuts),
        limits_(limits),
        is_planned_(frames.unit_count()),
        is_repeated_(frames.unit_count()),
        groups_(frames.unit_count()),
        search_(frames.unit_count()),
        inner_search_(frames.unit_count()) {}

  // A target that is alive only under conditions makes the run fail without them, as in TensorFlow.
  absl::Status PlanRoot(absl::Span<const Edge> targets, Block& block) {
    Guard needed = Guards::kAlways;
    std::vector<int> units;
    for (const Edge target : targets) {
      if (cuts_.contains(target)) continue;
      INLET_REQUIRE(!frames_.is_inside_loop(target.node), graph_.Describe(target.node),
                    " is inside a loop, and so cannot be an output");
      INLET_REQUIRE(!target.is_control() || guards_.Of(target) == Guards::kAlways,
                    graph_.Describe(target.node), " is inside a branch whose results nothing uses");
      needed = guards_.Both(needed, guards_.Of(target));
      INLET_REQUIRE(needed != Guards::kNever, graph_.Describe(target.node),
                    " is in a branch that is not taken");
      units.push_back(target.node);
    }
    Guard known = Guards::kAlways;
    for (const Guards::Literal literal : std::vector(guards_.literals(needed))) {
      const auto [predicate, bound] = guards_.predicate(literal);
      if (!cuts_.contains(predicate)) {
        INLET_RETURN_IF_ERROR(PlanUnits({predicate.node}, known, block));
      }
      block.push_back({.kind = Step::kRequire,
                       .expected = Guards::ValueOf(literal),
                       .edge = predicate,
                       .bound = bound});
      known = guards_.With(known, literal);
    }
    return PlanUnits(units, known, block);
  }

 private:
  bool IsUndecided(int unit, Guard known) const {
    return guards_.Under(known, guards_.Of(unit)) == Guards::kUndecided;
  }

  bool IsOpenMerge(int unit, Guard known) const {
    return frames_.role(unit) == Role::kMerge && !IsUndecided(unit, known) &&
           std::ranges::any_of(frames_.dependencies(unit), [&](Edge edge) {
             return guards_.Under(known, guards_.Of(edge)) == Guards::kUndecided;
           });
  }

  // Appends what `unit` still waits for.
  void AppendNeeds(int unit, Guard known, std::vector<int>& list) const {
    for (const Edge edge : frames_.dependencies(unit)) {
      if (!is_planned_[edge.node] && guards_.Under(known, guards_.Of(edge)) != Guards::kDead) {
        list.push_back(edge.node);
      }
    }
  }

  Guards::Literal ChooseLiteral(absl::Span<const int> merges, Guard known) const {
    Guards::Literal first = std::numeric_limits<int>::max();
    for (const int merge : merges) {
      for (const Edge edge : frames_.dependencies(merge)) {
        if (guards_.Under(known, guards_.Of(edge)) != Guards::kUndecided) continue;
        first = std::min(first, guards_.FirstUndecided(known, guards_.Of(edge)));
      }
    }
    return first;
  }

  // A loop, a call and an unknown operator count as writes.
  bool MayWrite(int unit) const {
    if (frames_.loop(unit) != nullptr) return true;
    const proto::NodeDef& def = graph_.def(unit);
    return graph_.role(unit) == Role::kOther && !IsSafeToRepeat(def) && !IsRandom(def) &&
           !OnlyReads(def.op());
  }

  bool MayRepeat(int unit, Repeat repeat) const {
    const Role role = frames_.role(unit);
    const bool is_pivot = role == Role::kConst || role == Role::kIdentity || role == Role::kNoOp ||
                          role == Role::kSwitch;
    if (repeat != Repeat::kPure) return repeat == Repeat::kPivots && is_pivot;
    return !IsRandom(graph_.def(unit));
  }

  // Puts the Merges that share an undecided node in one group, so that the node runs once. A node
  // that is repeated, along with all undecided ones above it, joins no group.
  void GroupMerges(absl::Span<const int> needed, Guard known, Repeat repeat) {
    std::vector<int> needs;
    for (const int unit : needed) {
      groups_.Reset(unit);
      is_repeated_[unit] = MayRepeat(unit, repeat);
      needs.clear();
      AppendNeeds(unit, known, needs);
      for (const int need : needs) {
        if (!IsUndecided(need, known) || is_repeated_[need]) continue;
        is_repeated_[unit] = false;
        groups_.Join(need, unit);
      }
    }
  }

  // Appends what must run before the conditional that computes `merges`.
  void AppendGroupNeeds(absl::Span<const int> merges, Guard known, std::vector<int>& list) {
    const Edge predicate = guards_.predicate(ChooseLiteral(merges, known)).tensor;
    if (!cuts_.contains(predicate) && !is_planned_[predicate.node]) list.push_back(predicate.node);
    const auto inside = [&](int unit, std::vector<int>& pending) {
      const auto first = std::ssize(pending);
      AppendNeeds(unit, known, pending);
      const auto outside =
          std::stable_partition(pending.begin() + first, pending.end(),
                                [&](int need) { return IsUndecided(need, known); });
      list.insert(list.end(), outside, pending.end());
      pending.erase(outside, pending.end());
    };
    std::vector<int> members;
    inner_search_.Restart();
    for (const int merge : merges) inner_search_.Visit(merge, inside, members);
    work_ += std::ssize(members);
  }

  Arrangement Arrange(absl::Span<const int> targets, absl::Span<const int> needed, Guard known) {
    Arrangement arrangement;
    absl::flat_hash_map<int, int> first_of_leader;
    absl::flat_hash_map<int, int> stand_ins;
    for (const int unit : needed) {
      if (!IsOpenMerge(unit, known)) continue;
      const int first = first_of_leader.try_emplace(groups_.Leader(unit), unit).first->second;
      stand_ins[unit] = first;
      arrangement.groups[first].push_back(unit);
    }
    const auto stand_in = [&](int unit) {
      const auto found = stand_ins.find(unit);
      return found != stand_ins.end() ? found->second : unit;
    };
    const auto needs = [&](int unit, std::vector<int>& list) {
      const auto first = std::ssize(list);
      const auto group = arrangement.groups.find(unit);
      if (group == arrangement.groups.end()) {
        AppendNeeds(unit, known, list);
      } else if (work_ <= kWorkPerNode * limits_.max_nodes) {
        AppendGroupNeeds(group->second, known, list);
      }
      std::transform(list.begin() + first, list.end(), list.begin() + first, stand_in);
    };
    search_.Restart();
    for (const int target : targets) {
      if (is_planned_[target] || arrangement.cyclic >= 0) continue;
      arrangement.cyclic = search_.Visit(stand_in(target), needs, arrangement.order);
    }
    return arrangement;
  }

  absl::Status PlanUnits(absl::Span<const int> targets, Guard known, Block& block) {
    std::vector<int> needed;
    search_.Restart();
    for (const int target : targets) {
      INLET_REQUIRE(guards_.Under(known, guards_.Of(target)) == Guards::kAlive,
                    frames_.Describe(target), " is needed where its branch is not taken");
      if (is_planned_[target]) continue;
      search_.Visit(
          target, [&](int unit, std::vector<int>& list) { AppendNeeds(unit, known, list); },
          needed);
    }
    Arrangement arrangement;
    for (const Repeat repeat : {Repeat::kNothing, Repeat::kPivots, Repeat::kPure}) {
      // A write could come between the two reads of a variable.
      if (repeat == Repeat::kPure && absl::c_any_of(needed, [&](int u) { return MayWrite(u); }))
        break;
      GroupMerges(needed, known, repeat);
      arrangement = Arrange(targets, needed, known);
      if (arrangement.cyclic < 0) break;
    }
    work_ += std::ssize(needed);
    if (work_ > kWorkPerNode * limits_.max_nodes) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "the graph's conditionals grow past the limit of ", limits_.max_nodes, " nodes"));
    }
    INLET_REQUIRE(arrangement.cyclic < 0, frames_.Describe(arrangement.cyclic),
                  " cannot be structured: a conditional's branch needs that conditional's result");
    for (const int unit : arrangement.order) {
      const auto group = arrangement.groups.find(unit);
      INLET_RETURN_IF_ERROR(group != arrangement.groups.end()
                                ? PlanConditional(std::move(group->second), known, block)
                                : PlanUnit(unit, known, block));
    }
    return absl::OkStatus();
  }

  // What it plans is visible only inside `block`.
  absl::Status PlanRegion(absl::Span<const int> targets, Guard known, Block& block) {
    if (++depth_ > limits_.max_depth) {
      return absl::ResourceExhaustedError(
          absl::StrCat("control flow is nested past the limit of ", limits_.max_depth, " levels"));
    }
    const size_t outer = planned_.size();
    INLET_RETURN_IF_ERROR(PlanUnits(targets, known, block));
    for (; planned_.size() > outer; planned_.pop_back()) is_planned_[planned_.back()] = false;
    --depth_;
    return absl::OkStatus();
  }

  void MarkPlanned(int unit) {
    is_planned_[unit] = true;
    planned_.push_back(unit);
  }

  absl::Status PlanUnit(int unit, Guard known, Block& block) {
    MarkPlanned(unit);
    if (const Frames::Frame* frame = frames_.loop(unit)) return PlanLoop(*frame, block);
    const Role role = frames_.role(unit);
    if (role == Role::kMerge) return PlanDecidedMerge(unit, known, block);
    if (role != Role::kArgument && role != Role::kExit) {
      block.push_back({.kind = Step::kNode, .edge = {unit}});
    }
    return absl::OkStatus();
  }

  absl::Status PlanDecidedMerge(int merge, Guard known, Block& block) {
    const absl::Span<const Edge> inputs = graph_.inputs(merge);
    int alive = -1;
    for (int i = 0; i < std::ssize(inputs) && !inputs[i].is_control(); ++i) {
      if (guards_.Under(known, guards_.Of(inputs[i])) != Guards::kAlive) continue;
      INLET_REQUIRE(alive < 0, graph_.Describe(merge),
                    " cannot be structured: ", graph_.Describe(inputs[alive].node), " and ",
                    graph_.Describe(inputs[i].node), " can both reach it");
      alive = i;
    }
    INLET_REQUIRE(alive >= 0, graph_.Describe(merge),
                  " cannot be structured: under some conditions none of its inputs is computed");
    block.push_back({.kind = Step::kMerge, .edge = {merge, alive}});
    return absl::OkStatus();
  }

  absl::Status PlanConditional(std::vector<int> merges, Guard known, Block& block) {
    const Guards::Literal literal = ChooseLiteral(merges, known);
    auto branching = std::make_unique<Branching>();
    INLET_RETURN_IF_ERROR(PlanRegion(merges, guards_.With(known, Guards::WithValue(literal, true)),
                                     branching->on_true));
    INLET_RETURN_IF_ERROR(PlanRegion(merges, guards_.With(known, Guards::WithValue(literal, false)),
                                     branching->on_false));
    for (const int merge : merges) MarkPlanned(merge);
    branching->merges = std::move(merges);
    const auto [predicate, bound] = guards_.predicate(literal);
    block.push_back(
        {.kind = Step::kIf, .edge = predicate, .bound = bound, .branching = std::move(branching)});
    return absl::OkStatus();
  }

  absl::Status PlanLoop(const Frames::Frame& frame, Block& block) {
    auto loop = std::make_unique<Loop>(frame.variables, frame.invariants);
    std::vector<int> updates;
    for (const LoopVariable& variable : frame.variables) updates.push_back(variable.next_iteration);
    INLET_RETURN_IF_ERROR(PlanRegion({frame.condition}, Guards::kAlways, loop->condition));
    INLET_RETURN_IF_ERROR(PlanRegion(updates, Guards::kAlways, loop->body));
    absl::flat_hash_set<int> in_condition;
    ForEachNode(loop->condition, [&](int node) {
      if (graph_.role(node) == Role::kOther && !IsSafeToRepeat(graph_.def(node))) {
        in_condition.insert(node);
      }
    });
    int repeated = -1;
    if (!in_condition.empty()) {
      ForEachNode(loop->body,
                  [&](int node) { repeated = in_condition.contains(node) ? node : repeated; });
    }
    INLET_REQUIRE(repeated < 0, graph_.Describe(repeated),
                  " cannot be structured: it has state, and both the condition and the body of its "
                  "loop use it");
    block.push_back({.kind = Step::kWhile, .edge = {frame.condition}, .loop = std::move(loop)});
    return absl::OkStatus();
  }

  // Planning may visit a node once for each level around it; this bounds graphs that explode.
  static constexpr int64_t kWorkPerNode = 4;

  const NodeGraph& graph_;
  const Frames& frames_;
  Guards& guards_;
  const Cuts& cuts_;
  const Limits& limits_;
  std::vector<bool> is_planned_;  // In a block that is still open.
  std::vector<int> planned_;
  std::vector<bool> is_repeated_;
  DisjointSets groups_;
  DepthFirst search_;
  DepthFirst inner_search_;
  int depth_ = 0;
  int64_t work_ = 0;
};

}  // namespace

absl::StatusOr<Block> RaiseControlFlow(const NodeGraph& graph, absl::Span<const int> order,
                                       absl::Span<const Edge> targets, const Cuts& cuts,
                                       const Limits& limits) {
  INLET_ASSIGN_OR_RETURN(const Frames frames, Frames::Find(graph, order, cuts));
  INLET_ASSIGN_OR_RETURN(Guards guards, Guards::Find(graph, frames, order, cuts, limits));
  Block block;
  INLET_RETURN_IF_ERROR(Raiser(graph, frames, guards, cuts, limits).PlanRoot(targets, block));
  return block;
}

}  // namespace inlet

// A guard is the set of conditions under which a tensor is alive. For `p ? (q ? f(x) : x) : x`:
//
//   s = Switch(x, p)      s:0 has {not p}, and s:1 has {p}
//   t = Switch(s:1, q)    t:0 has {p, not q}, and t:1 has {p, q}
//   a = f(t:1)            {p, q}: a node has the union of its inputs' guards
//   m = Merge(t:0, a)     {p}: a Merge has their intersection
//   y = Merge(s:0, m)     {}, which is kAlways
//   z = Add(s:0, m)       kNever, since {not p} and {p} contradict each other
//
// A predicate is looked at through Identity and Switch, so that all its copies count as one. Each
// set is stored once, and a Guard is its number.

#include "frontend/tensorflow/import/guards.h"

#include <algorithm>
#include <iterator>

#include "absl/container/flat_hash_set.h"
#include "frontend/tensorflow/decode.h"
#include "frontend/tensorflow/graph/nodes.h"
#include "frontend/tensorflow/import/depth_first.h"
#include "ir/status.h"

namespace inlet {

Guards::Guards(const NodeGraph& graph, const Frames& frames, const Cuts& cuts)
    : graph_(&graph), frames_(&frames), cuts_(&cuts), of_unit_(frames.unit_count()) {
  Intern({});
}

absl::StatusOr<Guards> Guards::Find(const NodeGraph& graph, const Frames& frames,
                                    absl::Span<const int> nodes, const Cuts& cuts,
                                    const Limits& limits) {
  std::vector<int> order;
  DepthFirst search(frames.unit_count());
  const auto needs = [&](int unit, std::vector<int>& list) {
    for (const Edge edge : frames.dependencies(unit)) list.push_back(edge.node);
  };
  for (const int node : nodes) {
    const int cyclic = search.Visit(node, needs, order);
    INLET_REQUIRE(cyclic < 0, frames.Describe(cyclic),
                  " is part of a cycle: a loop needs its own result");
  }
  Guards guards(graph, frames, cuts);
  // Reference variables that a branch on them assigns, so that they are no longer one predicate.
  absl::flat_hash_set<Edge> reassigned;
  for (const int unit : order) {
    Guard guard = kAlways;
    if (frames.role(unit) == Role::kMerge) {
      guard = guards.OfMerge(unit);
    } else {
      for (const Edge edge : frames.dependencies(unit)) guard = guards.Both(guard, guards.Of(edge));
    }
    if (guard != kNever && std::ssize(guards.literals(guard)) > limits.max_depth) {
      return absl::ResourceExhaustedError(absl::StrCat(
          frames.Describe(unit), " is nested past the limit of ", limits.max_depth, " conditions"));
    }
    guards.of_unit_[unit] = guard;
    if (frames.role(unit) == Role::kSwitch) {
      const Edge predicate = frames.Source(graph.inputs(unit)[1]);
      INLET_REQUIRE(!reassigned.contains(predicate) || !guards.IsDecided(predicate, guard),
                    graph.Describe(unit), " cannot be structured: it tests variable ",
                    Quoted(graph.name(predicate.node)),
                    " inside a branch on it that assigns it; use a resource variable");
      guards.AddSwitch(unit);
    } else if (unit < graph.size() && graph.def(unit).op() == "Assign" &&
               !graph.inputs(unit).empty()) {
      const Edge variable = frames.Source(graph.inputs(unit)[0]);
      if (guards.IsDecided(variable, guard)) reassigned.insert(variable);
    }
  }
  return guards;
}

Guards::Guard Guards::Of(Edge edge) const {
  if (cuts_->contains(edge)) return kAlways;
  if (frames_->role(edge.node) != Role::kSwitch) return of_unit_[edge.node];
  const auto found = of_switch_result_.find(edge);
  return found != of_switch_result_.end() ? found->second : of_unit_[edge.node];
}

Guards::Guard Guards::Intern(const std::vector<Literal>& literals) {
  const auto [entry, is_new] = set_ids_.try_emplace(literals, sets_.size());
  if (is_new) sets_.push_back(literals);
  return entry->second;
}

Guards::Guard Guards::Both(Guard a, Guard b) {
  if (a == b || b == kAlways || a == kNever) return a;
  if (a == kAlways || b == kNever) return b;
  std::vector<Literal> all;
  std::ranges::set_union(sets_[a], sets_[b], std::back_inserter(all));
  const auto contradict = [](Literal x, Literal y) { return x / 2 == y / 2; };
  return std::ranges::adjacent_find(all, contradict) != all.end() ? kNever : Intern(all);
}

// What its inputs have in common. That the rest covers every case is checked as it is raised.
Guards::Guard Guards::OfMerge(int merge) {
  Guard common = kNever;
  for (const Edge input : graph_->inputs(merge)) {
    const Guard guard = input.is_control() ? kNever : Of(input);
    if (guard == kNever) continue;
    std::vector<Literal> shared;
    std::ranges::set_intersection(sets_[common == kNever ? guard : common], sets_[guard],
                                  std::back_inserter(shared));
    common = Intern(shared);
  }
  return common;
}

std::optional<bool> Guards::KnownValue(Predicate predicate) const {
  const auto [edge, bound] = predicate;
  absl::StatusOr<Tensor> value = Tensor();
  if (const auto cut = cuts_->find(edge); cut != cuts_->end()) {
    value = cut->second.node()->attrs().OrEmpty("value", Attribute::Kind::kTensor).tensor();
  } else if (graph_->role(edge.node) == Role::kConst) {
    value = DecodeTensor(FindAttr(graph_->def(edge.node), "value").tensor());
  }
  const DType dtype = bound == 0 ? DType::kBool : DType::kInt32;
  if (!value.ok() || value->dtype() != dtype || value->rank() != 0) return std::nullopt;
  const int64_t number = value->IntAt(0);
  return bound == 0 ? number != 0 : number >= 0 && number < bound;
}

Guards::Guard Guards::Given(Guard guard, Predicate predicate, bool value) {
  if (const std::optional<bool> known = KnownValue(predicate)) {
    return *known == value ? guard : kNever;
  }
  const auto [id, is_new] = predicate_ids_.try_emplace(predicate, predicates_.size());
  if (is_new) predicates_.push_back(predicate);
  return With(guard, WithValue(2 * id->second, value));
}

// Many ways are told apart by bisection, which leaves an index out of range the last.
void Guards::AddSwitch(int node) {
  const Edge selector = frames_->Source(graph_->inputs(node)[1]);
  const bool has_index = graph_->def(node).op() == "_SwitchN";
  const int ways = SwitchWays(graph_->def(node));
  for (int port = 0; port < ways; ++port) {
    Guard guard = has_index ? Of(node) : Given(Of(node), {selector}, port == 1);
    for (int begin = 0, end = ways; has_index && end - begin > 1;) {
      const int middle = (begin + end) / 2;
      guard = Given(guard, {selector, middle}, port < middle);
      if (port < middle) {
        end = middle;
      } else {
        begin = middle;
      }
    }
    of_switch_result_[Edge{node, port}] = guard;
  }
}

bool Guards::IsDecided(Edge predicate, Guard guard) const {
  return guard != kNever && std::ranges::any_of(sets_[guard], [&](Literal literal) {
           return predicates_[literal / 2].tensor == predicate;
         });
}

Guards::State Guards::Under(Guard known, Guard guard) const {
  if (guard == kAlways || guard == known) return kAlive;
  if (guard == kNever) return kDead;
  State state = kAlive;
  for (const Literal literal : sets_[guard]) {
    if (std::ranges::binary_search(sets_[known], WithValue(literal, !ValueOf(literal))))
      return kDead;
    if (!std::ranges::binary_search(sets_[known], literal)) state = kUndecided;
  }
  return state;
}

Guards::Literal Guards::FirstUndecided(Guard known, Guard guard) const {
  return *std::ranges::find_if(sets_[guard], [&](Literal literal) {
    return !std::ranges::binary_search(sets_[known], literal);
  });
}

}  // namespace inlet

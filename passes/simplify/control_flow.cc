#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "ir/evaluator.h"
#include "passes/rewrite/match.h"
#include "passes/simplify/patterns.h"

namespace inlet {
namespace {

// How many other nodes may lie between two `if`s that count as adjacent.
constexpr int kMaxGap = 16;

Value TakeConstantBranch(Node& node, Rewriter& r) {
  if (const std::optional<double> condition = UniformValue(node.operand(0))) {
    r.Inline(node.region(*condition != 0 ? 0 : 1));
  }
  return {};
}

Value ForwardCommonResults(Node& node, Rewriter& r) {
  for (const Value result : node.results()) {
    const Value value = node.region(0).result(result.index());
    if (value == node.region(1).result(result.index())) r.ReplaceUses(result, value);
  }
  return {};
}

// The `if`s on one condition, from `first` on, that can all run where the last one does.
std::vector<Node*> AdjacentIfs(Node& first) {
  std::vector<Node*> run = {&first};
  const Value condition = first.operand(0);
  const auto is_from_run = [&](Value value) {
    return value.DefinedBy(core::kIf) != nullptr && value.node()->operand(0) == condition;
  };
  int gap = 0;
  for (Node* node = first.next(); node != nullptr && gap <= kMaxGap; node = node->next()) {
    if (node->Is(core::kIf) && node->operand(0) == condition) {
      run.push_back(node);
      gap = 0;
    } else if (node->regions().empty() && IsPure(*node) &&
               std::ranges::none_of(node->operands(), is_from_run)) {
      ++gap;
    } else {
      break;
    }
  }
  return run;
}

// Inside a branch of `run`, a result of `run` is what the same branch of its `if` gave.
void ForwardBetweenBranches(absl::Span<Node* const> run, Rewriter& r) {
  const absl::flat_hash_set<const Node*> members(run.begin(), run.end());
  for (const Node* node : run) {
    for (const Value result : node->results()) {
      for (const Use* next = result.first_use(); next != nullptr;) {
        const Use& use = *std::exchange(next, next->next);
        const Region* region = &use.user->parent();
        while (region->owner() != nullptr && !members.contains(region->owner())) {
          region = &region->owner()->parent();
        }
        if (region->owner() == nullptr) continue;
        const Region& source = node->region(region == &region->owner()->region(0) ? 0 : 1);
        r.SetOperand(*use.user, use.index(), source.result(result.index()));
      }
    }
  }
}

// A whole run at once: pair by pair would copy the results again and again.
Value MergeAdjacentIfs(Node& first, Rewriter& r) {
  const std::vector<Node*> run = AdjacentIfs(first);
  if (run.size() < 2) return {};
  ForwardBetweenBranches(run, r);

  Module& module = r.module();
  Region* branches[] = {&module.NewRegion(), &module.NewRegion()};
  for (int side = 0; side < 2; ++side) {
    Values results;
    for (const Node* node : run) {
      const Region& old = node->region(side);
      while (Node* inner = old.first()) r.Move(*inner, *branches[side], nullptr);
      results.insert(results.end(), old.results().begin(), old.results().end());
    }
    branches[side]->SetResults(results);
  }
  Types types;
  Origin origin;
  for (const Node* node : run) {
    for (const Value result : node->results()) types.push_back(result.type());
    origin = module.context().MergeOrigins(origin, node->origin());
  }
  // After the last, where the rewriter does not take it for the replacement of that one alone.
  Node* merged = module.AddNode(first.parent(), run.back()->next(), core::kIf, first.operands(), {},
                                types, branches);
  merged->set_origin(origin);
  int index = 0;
  for (Node* node : run) {
    Values results;
    for (int i = 0; i < node->result_count(); ++i) results.push_back(merged->result(index++));
    r.Replace(*node, results);
  }
  return {};
}

// RemoveDeadValues then stops carrying them.
Value ForwardInvariants(Node& loop, Rewriter& r) {
  const Region& body = loop.region(1);
  for (int i = 0; i < loop.operand_count(); ++i) {
    const Value initial = loop.operand(i);
    if (body.result(i) != body.argument(i) && body.result(i) != initial) continue;
    for (const Value carried : {loop.region(0).argument(i), body.argument(i), loop.result(i)}) {
      r.ReplaceUses(carried, initial);
    }
  }
  return {};
}

// The condition runs at least once, so nothing can fail here that would not have failed there.
Value HoistFromCondition(Node& loop, Rewriter& r) {
  const auto is_inside = [&](Value value) { return IsDefinedInside(value, loop); };
  for (Node* next = loop.region(0).first(); next != nullptr;) {
    Node& node = *std::exchange(next, next->next());
    if (node.regions().empty() && IsPure(node) &&
        std::ranges::none_of(node.operands(), is_inside)) {
      r.Move(node, loop.parent(), &loop);
    }
  }
  return {};
}

Value DropLoopWithoutTrips(Node& loop, Rewriter& r) {
  const Region& condition = loop.region(0);
  if (condition.first() == nullptr && UniformValue(condition.result(0)) == 0) {
    r.Replace(loop, Values(loop.operands().begin(), loop.operands().end()));
  }
  return {};
}

Value FoldRegions(Node& node, Rewriter& r) {
  const Limits& limits = r.module().limits();
  bool constant = true;
  const auto check = [&](absl::Span<const Value> values) {
    for (const Value value : values) {
      const Tensor* tensor = value.constant();
      constant &= tensor != nullptr ? tensor->byte_size() <= limits.max_folded_bytes
                                    : IsDefinedInside(value, node);
    }
  };
  check(node.operands());
  if (!constant) return {};
  int64_t nodes = 1;
  for (const Region* region : node.regions()) {
    check(region->results());
    region->Walk([&](const Node& inner) {
      ++nodes;
      check(inner.operands());
      for (const Region* deeper : inner.regions()) check(deeper->results());
    });
  }
  // An attempt is charged for its longest run, so that a model's loops cannot add up to a hang.
  constexpr int64_t kBytesPerStep = 64;
  const int64_t trips = node.Is(core::kWhile) ? limits.max_folded_trips : 1;
  const Dim cost = Dim(nodes) * trips * kBytesPerStep;
  if (!constant || !IsPure(node) || !cost.is_static() || !r.module().SpendOnFolding(cost.value())) {
    return {};
  }
  absl::StatusOr<std::vector<Tensor>> tensors = EvaluateConstantNode(node);
  if (!tensors.ok()) return {};
  Values results;
  for (Tensor& tensor : *tensors) {
    if (!r.module().SpendOnFolding(std::ssize(tensor.bytes()))) return {};
    results.push_back(r.Const(std::move(tensor)));
  }
  r.Replace(node, results);
  return {};
}

constexpr Pattern kPatterns[] = {
    {&core::kIf, TakeConstantBranch},    {&core::kIf, ForwardCommonResults},
    {&core::kIf, MergeAdjacentIfs},      {&core::kWhile, ForwardInvariants},
    {&core::kWhile, HoistFromCondition}, {&core::kWhile, DropLoopWithoutTrips},
    {&core::kWhile, FoldRegions},        {&core::kComposite, FoldRegions},
};

}  // namespace

absl::Span<const Pattern> ControlFlowPatterns() { return kPatterns; }

}  // namespace inlet

#include "frontend/tensorflow/results.h"

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "frontend/tensorflow/decode.h"
#include "frontend/tensorflow/graph/nodes.h"
#include "ops/tf/registry.h"

namespace inlet {
namespace {

enum class Job : uint8_t {
  kComputes,
  kInput,
  kVariable,
  kConstant,  // Or a setting with a default, such as the saver's file name.
  kForwards,  // Passes its operand on.
  kMeasures,  // Reads only a shape.
  kSteers,    // Of a branch or a loop, which leave results over.
  kReduces,
  kPenalizes,  // What a loss does to a prediction before it reduces it.
  kEffect,     // Gives no tensor worth having.
  kOptimizer,  // This and those below taint what follows them.
  kSummary,
  kHousekeeping,  // Saves, restores, or asks what is initialized.
};

// The input of TensorFlow 2's save and restore calls.
constexpr std::string_view kSaverFile = "saver_filename";

using Words = std::initializer_list<std::string_view>;

Job JobOf(std::string_view op) {
  const auto is = [&](Words names) { return absl::c_linear_search(names, op); };
  const auto starts = [&](Words names) {
    return std::ranges::any_of(names, [&](std::string_view name) { return op.starts_with(name); });
  };
  if (IsPlaceholderOp(op) || starts({"IteratorGetNext", "QueueDequeue"})) return Job::kInput;
  if (IsVariableOp(op) || op == "TemporaryVariable") return Job::kVariable;
  if (is({"Const", "PlaceholderWithDefault"})) return Job::kConstant;
  if (is({"Identity", "ReadVariableOp"})) return Job::kForwards;
  if (is({"Shape", "ShapeN", "Size", "Rank", "ZerosLike", "OnesLike"})) return Job::kMeasures;
  if (is({"Switch", "RefSwitch", "Exit", "RefExit", "While", "StatelessWhile"}))
    return Job::kSteers;
  if (is({"Sum", "Mean", "L2Loss"})) return Job::kReduces;
  if (is({"Square", "Pow", "Abs", "Neg", "Log"})) return Job::kPenalizes;
  if (starts({"Apply", "ResourceApply", "SparseApply", "ResourceSparseApply"})) {
    return Job::kOptimizer;
  }
  if (absl::StrContains(op, "Summary")) return Job::kSummary;
  if (starts({"Save", "Restore", "ShardedFile", "MergeV2Checkpoints", "InitializeTable"}) ||
      is({"IsVariableInitialized", "VarIsInitializedOp"})) {
    return Job::kHousekeeping;
  }
  if (starts({"Assign", "Queue", "MakeIterator", "IteratorToStringHandle", "LookupTableImport"}) ||
      is({"NoOp", "Assert", "PrintV2", "ControlTrigger", "DestroyResourceOp",
          "TensorListReserve"})) {
    return Job::kEffect;
  }
  return Job::kComputes;
}

// TensorFlow puts the backward pass in a scope such as "gradients_1/" or "gradient_tape/".
bool IsInGradientScope(std::string_view name) {
  const size_t at = name.find("gradient");
  if (at == std::string_view::npos || (at > 0 && name[at - 1] != '/')) return false;
  name.remove_prefix(at);
  return name.starts_with("gradients/") || name.starts_with("gradient_tape/") ||
         (name.starts_with("gradients_") && absl::StrContains(name, '/'));
}

bool IsNamedAsLoss(std::string_view name) {
  return std::ranges::any_of(
      Words{"loss", "cross_entropy", "mean_squared_error", "accuracy", "metrics/"},
      [&](std::string_view word) { return absl::StrContainsIgnoreCase(name, word); });
}

int64_t ResultCount(const proto::NodeDef& node, Model& model) {
  if (const auto* function = model.FindFunction(node.op()).value_or(nullptr)) {
    return function->signature().output_arg_size();
  }
  const tf::Operator* op = tf::FindOperator(node.op());
  // An unknown operator has one, so that it gets reported; batch norm's others are for training.
  if (op == nullptr || node.op().starts_with("FusedBatchNorm") || node.op() == "Merge") return 1;
  int64_t count = 0;
  for (const tf::Argument& output : op->signature.outputs()) {
    count += OutputLength(node, output);
  }
  return count;
}

using Marks = std::vector<bool>;

class ResultFinder {
 public:
  explicit ResultFinder(const NodeGraph& graph) : graph_(graph) {
    ReadJobs();
    ReadUses();
    const Marks backward = Mark([&](int i) { return IsInGradientScope(graph_.name(i)); });
    // Without variables, what follows a gradient may be what the model is for.
    trains_ =
        Has(Job::kOptimizer) || (Has(Job::kVariable) && absl::c_linear_search(backward, true));
    const Marks sources = Mark([&](int i) {
      return jobs_[i] >= Job::kOptimizer || (trains_ && backward[i]) ||
             graph_.name(i) == kSaverFile;
    });
    const Marks tainted = Spread(sources, [](const Use&) { return true; });
    excluded_ = Mark([&](int i) { return tainted[i] || backward[i]; });
  }

  bool trains() const { return trains_; }
  std::vector<int> Results() const { return trains_ ? InferenceResults() : UnusedResults(); }

 private:
  struct Use {
    int user;
    bool is_control;
  };
  using NodeTest = absl::FunctionRef<bool(int)>;
  using UseTest = absl::FunctionRef<bool(const Use&)>;

  void ReadJobs() {
    absl::flat_hash_map<std::string_view, Job> known;
    jobs_.reserve(graph_.size());
    for (int i = 0; i < graph_.size(); ++i) {
      const auto [entry, is_new] = known.try_emplace(graph_.def(i).op());
      if (is_new) entry->second = JobOf(entry->first);
      jobs_.push_back(entry->second);
    }
  }

  void ReadUses() {
    const auto for_each_use = [&](auto visit) {
      for (int i = 0; i < graph_.size(); ++i) {
        for (const Edge input : graph_.inputs(i)) {
          if (input.node >= 0) visit(input.node, Use{i, input.is_control()});
        }
      }
    };
    first_use_.assign(graph_.size() + 1, 0);
    for_each_use([&](int node, Use) { ++first_use_[node]; });
    std::partial_sum(first_use_.begin(), first_use_.end(), first_use_.begin());
    uses_.resize(first_use_.back());
    for_each_use([&](int node, Use use) { uses_[--first_use_[node]] = use; });
  }

  absl::Span<const Use> Uses(int i) const {
    return absl::MakeConstSpan(uses_).subspan(first_use_[i], first_use_[i + 1] - first_use_[i]);
  }
  bool Has(Job job) const { return absl::c_linear_search(jobs_, job); }
  bool AllUses(int i, UseTest test) const { return std::ranges::all_of(Uses(i), test); }
  bool AnyOperand(int i, NodeTest test) const {
    return std::ranges::any_of(graph_.inputs(i), [&](Edge input) {
      return input.node >= 0 && !input.is_control() && test(input.node);
    });
  }

  Marks Mark(NodeTest test) const {
    Marks marks(graph_.size());
    for (int i = 0; i < graph_.size(); ++i) marks[i] = test(i);
    return marks;
  }
  Marks Mark(Job job) const {
    return Mark([&](int i) { return jobs_[i] == job; });
  }

  std::vector<int> Select(NodeTest test) const {
    std::vector<int> selected;
    for (int i = 0; i < graph_.size(); ++i) {
      if (test(i)) selected.push_back(i);
    }
    return selected;
  }

  // Marks all that lies below the marked nodes, along the uses that `follow` accepts.
  Marks Spread(Marks marks, UseTest follow) const {
    std::vector<int> pending = Select([&](int i) { return marks[i]; });
    while (!pending.empty()) {
      const int i = pending.back();
      pending.pop_back();
      for (const Use& use : Uses(i)) {
        if (marks[use.user] || !follow(use)) continue;
        marks[use.user] = true;
        pending.push_back(use.user);
      }
    }
    return marks;
  }

  // The nodes whose values, and not only whose shapes, depend on those of `sources`.
  Marks Below(Marks sources) const {
    return Spread(std::move(sources), [&](const Use& use) {
      return !use.is_control && jobs_[use.user] != Job::kMeasures;
    });
  }

  // Such as "while/Exit_1", "cond/switch_t" and "while/Identity_2".
  bool IsLeftOver(int i) const {
    const std::string_view name = graph_.name(i);
    const size_t scope_end = name.rfind('/');
    const auto steers_this_scope = [&](int from) {
      return jobs_[from] == Job::kSteers &&
             graph_.name(from).starts_with(name.substr(0, scope_end));
    };
    return jobs_[i] == Job::kSteers ||
           (jobs_[i] == Job::kForwards && scope_end != std::string_view::npos &&
            AnyOperand(i, steers_this_scope));
  }

  bool MayBeResult(int i) const { return !excluded_[i] && jobs_[i] != Job::kEffect; }

  // Each step is a worse kind of result, for when there is none of a better kind.
  std::vector<int> UnusedResults() const {
    std::vector<int> unused = Select([&](int i) { return MayBeResult(i) && Uses(i).empty(); });
    const Marks variables = Spread(Mark(Job::kVariable), [&](const Use& use) {
      return !use.is_control && jobs_[use.user] == Job::kForwards;
    });
    std::vector<int> results = unused;
    std::erase_if(results, [&](int i) {
      return variables[i] || jobs_[i] == Job::kConstant || jobs_[i] == Job::kInput || IsLeftOver(i);
    });
    if (!results.empty()) return results;
    const Marks fed = Below(Mark(Job::kInput));
    results = Select([&](int i) {
      return MayBeResult(i) && fed[i] && jobs_[i] != Job::kInput &&
             AllUses(i, [&](const Use& use) { return use.is_control || excluded_[use.user]; });
    });
    // TensorFlow 2 leaves a read of every variable in the graph that it saves.
    return results.empty() && graph_.Find(kSaverFile) < 0 ? unused : results;
  }

  std::vector<int> InferenceResults() const {
    const Marks fed = Below(Mark(Job::kInput));
    const Marks weights = Spread(Mark(Job::kVariable), [&](const Use& use) {
      return !use.is_control && !fed[use.user] && jobs_[use.user] != Job::kReduces;
    });
    const auto takes_weight = [&](int i) {
      return fed[i] && MayBeResult(i) && AnyOperand(i, [&](int from) { return weights[from]; });
    };
    // A label is an input that never meets a weight, and is not added as a residual.
    const Marks network = Ancestors(graph_, Select(takes_weight));
    const Marks judged =
        Spread(Mark([&](int i) {
                 return jobs_[i] == Job::kInput && !network[i] && AllUses(i, [&](const Use& use) {
                          return !graph_.def(use.user).op().starts_with("Add");
                        });
               }),
               [](const Use& use) { return !use.is_control; });
    const Marks learned = Below(Mark(takes_weight));
    Marks inference = Mark([&](int i) {
      return learned[i] && MayBeResult(i) && !judged[i] && !IsNamedAsLoss(graph_.name(i));
    });
    PeelScores(inference, network, judged);
    const auto last = [&](UseTest ignored) {
      return Select([&](int i) { return inference[i] && !IsLeftOver(i) && AllUses(i, ignored); });
    };
    const std::vector<int> unused = last([](const Use&) { return false; });
    return !unused.empty() ? unused : last([&](const Use& use) {
      return !inference[use.user] && jobs_[use.user] != Job::kEffect;
    });
  }

  // The product or the sum in p * log(p + epsilon).
  bool IsPartOfEntropy(int i) const {
    const auto is_log = [&](int node) { return graph_.def(node).op() == "Log"; };
    const std::string& op = graph_.def(i).op();
    if (op == "Mul") return AnyOperand(i, is_log);
    return (op == "Add" || op == "AddV2") &&
           std::ranges::any_of(Uses(i), [&](const Use& use) { return is_log(use.user); });
  }

  // Takes off the end of `inference` the arithmetic of losses and statistics that have no label,
  // such as the sum of y * y.
  void PeelScores(Marks& inference, const Marks& network, const Marks& judged) const {
    const Marks reduced =
        Below(Mark([&](int i) { return jobs_[i] == Job::kReduces && !network[i]; }));
    const auto is_score = [&](int i) {
      // What is compared with a label is a prediction, however it was computed.
      const bool is_compared = !AllUses(i, [&](const Use& use) {
        return !judged[use.user] || reduced[use.user] || excluded_[use.user];
      });
      const bool squares =
          graph_.inputs(i).size() == 2 && graph_.inputs(i)[0] == graph_.inputs(i)[1];
      if (reduced[i]) return !is_compared;
      return !Uses(i).empty() && !network[i] &&
             (jobs_[i] == Job::kPenalizes || squares || IsPartOfEntropy(i));
    };
    std::vector<int> live_uses(graph_.size());
    for (int i = 0; i < graph_.size(); ++i) {
      for (const Use& use : Uses(i)) live_uses[i] += inference[use.user] ? 1 : 0;
    }
    std::vector<int> pending = Select([&](int i) { return live_uses[i] == 0; });
    while (!pending.empty()) {
      const int i = pending.back();
      pending.pop_back();
      if (!inference[i] || !is_score(i)) continue;
      inference[i] = false;
      for (const Edge input : graph_.inputs(i)) {
        if (input.node >= 0 && --live_uses[input.node] == 0) pending.push_back(input.node);
      }
    }
  }

  const NodeGraph& graph_;
  std::vector<Job> jobs_;
  std::vector<int> first_use_;  // Where each node's uses start.
  std::vector<Use> uses_;
  bool trains_ = false;
  Marks excluded_;  // Training, saving and summaries.
};

}  // namespace

ResultCandidates FindResults(Model& model, const Limits& limits) {
  // A few bytes can claim a million results, and each takes the room of several nodes.
  const int64_t most = std::max<int64_t>(limits.max_nodes / 4, 1000);
  const ResultFinder finder(model.nodes());
  ResultCandidates found{.is_training = finder.trains()};
  for (const int node : finder.Results()) {
    const proto::NodeDef& def = model.nodes().def(node);
    const int64_t count = ResultCount(def, model);
    if (count > most - std::ssize(found.tensors)) {
      if (found.passes_limit_at.empty()) found.passes_limit_at = def.name();
      continue;
    }
    for (int i = 0; i < count; ++i) found.tensors.push_back(absl::StrCat(def.name(), ":", i));
  }
  return found;
}

}  // namespace inlet

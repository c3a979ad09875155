#include "frontend/read/results.h"

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "frontend/decode.h"
#include "ops/tf/registry.h"

namespace inlet {
namespace {

enum class Role : uint8_t {
  kComputes,
  kInput,
  kVariable,
  kConstant,
  kForwards,   // Passes its first operand on.
  kMeasures,   // Reads only a shape.
  kByproduct,  // Is often left over, by a branch or a loop.
  kEffect,     // Is run for what it does.
  kOptimizer,
  kSummary,
  kHousekeeping,  // Saves, restores, or asks what is initialized.
};

Role RoleOf(std::string_view op) {
  using Names = std::initializer_list<std::string_view>;
  const auto is = [&](Names names) { return absl::c_linear_search(names, op); };
  const auto starts = [&](Names names) {
    return std::ranges::any_of(names, [&](std::string_view name) { return op.starts_with(name); });
  };
  if (starts({"Placeholder", "IteratorGetNext", "QueueDequeue"})) return Role::kInput;
  if (IsVariableOp(op) || op == "TemporaryVariable") return Role::kVariable;
  if (op == "Const") return Role::kConstant;
  if (is({"Identity", "ReadVariableOp", "Enter", "RefEnter"})) return Role::kForwards;
  if (is({"Shape", "ShapeN", "Size", "Rank", "ZerosLike", "OnesLike"})) return Role::kMeasures;
  if (is({"Switch", "RefSwitch", "Exit", "RefExit", "TensorArraySizeV3"})) return Role::kByproduct;
  if (starts({"Apply", "ResourceApply", "SparseApply", "ResourceSparseApply"})) {
    return Role::kOptimizer;
  }
  if (absl::StrContains(op, "Summary")) return Role::kSummary;
  if (starts({"Save", "Restore", "ShardedFile", "MergeV2Checkpoints", "InitializeTable"}) ||
      is({"IsVariableInitialized", "VarIsInitializedOp"})) {
    return Role::kHousekeeping;
  }
  if (starts({"Assign", "Queue", "MakeIterator", "IteratorToStringHandle", "LookupTableImport"}) ||
      is({"NoOp", "Assert", "PrintV2", "ControlTrigger", "DestroyResourceOp"})) {
    return Role::kEffect;
  }
  return Role::kComputes;
}

// TensorFlow puts the backward pass in a scope such as "gradients_1/" or "gradient_tape/".
bool IsInGradientScope(std::string_view name) {
  const size_t at = name.find("gradient");
  if (at == name.npos || (at > 0 && name[at - 1] != '/')) return false;
  name.remove_prefix(at);
  return name.starts_with("gradients/") || name.starts_with("gradients_") ||
         name.starts_with("gradient_tape/");
}

bool IsNamedAsLoss(std::string_view name) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"loss", "cross_entropy", "accuracy", "metrics/"},
      [&](std::string_view word) { return absl::StrContainsIgnoreCase(name, word); });
}

using Marks = std::vector<bool>;

class ResultFinder {
 public:
  explicit ResultFinder(Model& model) : model_(model), nodes_(model.graph().node()) {
    ReadRoles();
    ReadEdges();
  }

  ResultCandidates Run() {
    const Marks backward = Mark([&](int i) {
      return roles_[i] == Role::kOptimizer || IsInGradientScope(nodes_[i].name());
    });
    // A gradient alone may be what the model is for.
    const bool trains =
        Has(Role::kOptimizer) || (Has(Role::kVariable) && absl::c_linear_search(backward, true));
    excluded_ = Spread(Mark([&](int i) {
                         return roles_[i] >= Role::kOptimizer || (trains && backward[i]) ||
                                nodes_[i].name() == "saver_filename";
                       }),
                       [](const Use&) { return true; });
    ResultCandidates found{.is_training = trains};
    for (const int i : trains ? InferenceResults() : UnusedResults()) {
      const int count = ResultCount(nodes_[i]);
      for (int k = 0; k < count && (k == 0 || found.tensors.size() < kMaxResults); ++k)
        found.tensors.push_back(absl::StrCat(nodes_[i].name(), ":", k));
    }
    return found;
  }

 private:
  struct Use {
    int user;
    bool is_control;
  };

  int size() const { return nodes_.size(); }
  bool Has(Role role) const { return absl::c_linear_search(roles_, role); }
  absl::Span<const Use> Uses(int i) const {
    return absl::MakeConstSpan(uses_).subspan(first_use_[i], first_use_[i + 1] - first_use_[i]);
  }

  void ReadRoles() {
    absl::flat_hash_map<std::string_view, Role> known;
    roles_.reserve(size());
    for (const proto::NodeDef& node : nodes_) {
      const auto [entry, is_new] = known.try_emplace(node.op());
      if (is_new) entry->second = RoleOf(node.op());
      roles_.push_back(entry->second);
    }
  }

  void ReadEdges() {
    const NodeIndex& index = model_.index();
    std::vector<std::pair<int, Use>> edges;
    first_use_.assign(size() + 1, 0);
    for (int i = 0; i < size(); ++i) {
      for (const std::string& input : nodes_[i].input()) {
        const int producer = index.Place(input);
        if (producer < 0) continue;
        edges.push_back({producer, {i, input.starts_with('^')}});
        ++first_use_[producer];
      }
    }
    std::partial_sum(first_use_.begin(), first_use_.end(), first_use_.begin());
    uses_.resize(edges.size());
    for (const auto& [producer, use] : edges) uses_[--first_use_[producer]] = use;
  }

  Marks Mark(absl::FunctionRef<bool(int)> test) const {
    Marks marks(size());
    for (int i = 0; i < size(); ++i) marks[i] = test(i);
    return marks;
  }

  std::vector<int> Select(absl::FunctionRef<bool(int)> test) const {
    std::vector<int> selected;
    for (int i = 0; i < size(); ++i) {
      if (test(i)) selected.push_back(i);
    }
    return selected;
  }

  // Marks all that lies below the marked nodes, along the uses that `follow` accepts.
  Marks Spread(Marks marks, absl::FunctionRef<bool(const Use&)> follow) const {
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

  // The nodes that have one of `roles`, and those that only pass such a value on.
  Marks Forwarded(std::initializer_list<Role> roles) const {
    return Spread(
        Mark([&](int i) { return absl::c_linear_search(roles, roles_[i]); }),
        [&](const Use& use) { return !use.is_control && roles_[use.user] == Role::kForwards; });
  }

  // The nodes whose values, and not only whose shapes, depend on those of `inputs`.
  Marks Below(Marks inputs) const {
    return Spread(std::move(inputs), [&](const Use& use) {
      return !use.is_control && roles_[use.user] != Role::kMeasures;
    });
  }

  // Not a setting with a default, such as a rate of dropout or the saver's file name.
  bool IsRequiredInput(int i) const {
    return roles_[i] == Role::kInput && nodes_[i].op() != "PlaceholderWithDefault";
  }
  bool MayBeResult(int i) const { return !excluded_[i] && roles_[i] != Role::kEffect; }
  bool IsUnusedBut(int i, absl::FunctionRef<bool(const Use&)> ignored) const {
    return std::ranges::all_of(Uses(i), ignored);
  }

  // Each step is a worse kind of result, for when there is none of a better kind.
  std::vector<int> UnusedResults() const {
    const std::vector<int> unused =
        Select([&](int i) { return MayBeResult(i) && Uses(i).empty(); });
    const Marks idle = Forwarded({Role::kVariable, Role::kByproduct});
    std::vector<int> results = unused;
    std::erase_if(results, [&](int i) {
      return idle[i] || roles_[i] == Role::kConstant || roles_[i] == Role::kInput;
    });
    if (!results.empty()) return results;
    const Marks fed = Below(Mark([&](int i) { return IsRequiredInput(i); }));
    results = Select([&](int i) {
      return MayBeResult(i) && fed[i] && roles_[i] != Role::kInput &&
             IsUnusedBut(i, [&](const Use& use) { return use.is_control || excluded_[use.user]; });
    });
    return results.empty() ? unused : results;
  }

  // A feature is an input whose values meet a weight; a label does so only through the loss.
  std::vector<int> InferenceResults() const {
    const Marks weights = Forwarded({Role::kVariable});
    std::vector<int> weighted;
    for (const int weight : Select([&](int i) { return weights[i]; })) {
      for (const Use& use : Uses(weight)) {
        if (!use.is_control && MayBeResult(use.user)) weighted.push_back(use.user);
      }
    }
    Marks above_weights(size());
    for (const int i : model_.index().Ancestors(weighted)) above_weights[i] = true;
    const auto inputs = [&](bool features) {
      return Mark([&](int i) { return IsRequiredInput(i) && above_weights[i] == features; });
    };
    const Marks fed = Below(inputs(true));
    const Marks judged = Spread(inputs(false), [](const Use& use) { return !use.is_control; });
    const Marks idle = Forwarded({Role::kByproduct, Role::kInput});
    const Marks inference = Mark([&](int i) {
      return MayBeResult(i) && fed[i] && !judged[i] && !IsNamedAsLoss(nodes_[i].name());
    });
    const Marks learned = Below(weights);
    const auto last = [&](absl::FunctionRef<bool(const Use&)> ignored) {
      return Select(
          [&](int i) { return inference[i] && learned[i] && !idle[i] && IsUnusedBut(i, ignored); });
    };
    std::vector<int> results = last([](const Use&) { return false; });
    if (!results.empty()) return results;
    return last([&](const Use& use) { return !inference[use.user]; });
  }

  int ResultCount(const proto::NodeDef& node) const {
    const absl::StatusOr<const proto::FunctionDef*> function = model_.FindFunction(node.op());
    if (function.ok() && *function != nullptr) return (*function)->signature().output_arg_size();
    const tf::Operator* op = tf::FindOperator(node.op());
    // An unknown operator has one, so that it gets reported; batch norm's others are for training.
    if (op == nullptr || node.op().starts_with("FusedBatchNorm") || node.op() == "Merge") return 1;
    int64_t count = 0;
    for (const tf::Argument& output : op->signature.outputs()) {
      if (output.is_type_list) {
        count += FindAttr(node, output.type_attribute).list().type_size();
      } else if (!output.count_attribute.empty()) {
        count += std::clamp<int64_t>(FindAttr(node, output.count_attribute).i(), 0, kMaxResults);
      } else {
        ++count;
      }
    }
    return static_cast<int>(std::min(count, kMaxResults));
  }

  static constexpr int64_t kMaxResults = tf::kMaxListLength;

  Model& model_;
  const NodeDefs& nodes_;
  std::vector<Role> roles_;
  // The uses of node i start at first_use_[i].
  std::vector<int> first_use_;
  std::vector<Use> uses_;
  Marks excluded_;  // Training, saving and summaries.
};

}  // namespace

ResultCandidates FindResults(Model& model) { return ResultFinder(model).Run(); }

}  // namespace inlet

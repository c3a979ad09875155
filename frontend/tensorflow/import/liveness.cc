// A function is inlined whole, and control edges tie most of its nodes to each of its results:
//
//   id    = LookupTableFindV2(table, word)
//   y     = Relu(x)
//   count = AssignAddVariableOp(v, 1)
//   out   = Identity(y, ^id, ^count)
//
// So two walks go up from the outputs. The first follows all edges, and finds what TensorFlow would
// run: for `out`, all four nodes. The second follows only data, from the outputs and from the
// writes that the first one met. It leaves out `id`, and with it the table and the input `word`.

#include "frontend/tensorflow/import/liveness.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "ops/tf/registry.h"
#include "ops/tf/structure.h"

namespace inlet {
namespace {

bool IsIdentityN(const Node& node) { return node.op().name == "IdentityN"; }

// Marks all that given values and nodes depend on, telling the results of a call, branch or loop
// apart. With `rules` it follows control edges too, as TensorFlow does.
class UpwardWalk {
 public:
  UpwardWalk(const Module& module, const RunRules* rules)
      : rules_(rules), marked_(module), awaited_(module) {}

  void Read(Value value) {
    if (marked_.Add(value)) values_.push_back(value);
  }

  void Run(const Node& node) {
    if (marked_.Add(node)) nodes_.push_back(&node);
  }

  // Follows a control edge.
  void Await(Value value) {
    if (value.is_argument()) return Read(value);
    const Node& node = *value.node();
    Run(node);
    if (!IsSplit(node) || !awaited_.Add(node)) return;
    if (node.Is(tf::kWhileRegion)) return ReadAll(node.results());
    AwaitAll(rules_->split.at(&node));
  }

  // Fetching a result of a split node by name runs all of it.
  void Fetch(Value value) {
    Read(value);
    if (!IsSplit(*value.node()) || awaited_.Has(*value.node())) return;
    ReadAll(value.node()->results());
    Await(value);
  }

  Subgraph& Finish() {
    while (!values_.empty() || !nodes_.empty()) {
      if (!values_.empty()) {
        const Value value = values_.back();
        values_.pop_back();
        Visit(value);
      } else {
        const Node& node = *nodes_.back();
        nodes_.pop_back();
        Visit(node);
      }
    }
    return marked_;
  }

 private:
  bool IsSplit(const Node& node) const {
    return rules_ != nullptr && !node.regions().empty() && rules_->split.contains(&node);
  }
  void ReadAll(absl::Span<const Value> values) {
    for (const Value value : values) Read(value);
  }
  void AwaitAll(absl::Span<const Value> values) {
    for (const Value value : values) Await(value);
  }

  void Visit(Value value) {
    const Node& node = *value.node();
    const int index = value.index();
    if (value.is_argument()) {
      if (const Node* loop = node.parent().owner()) Read(loop->result(index));
      return;
    }
    Run(node);
    if (value.dtype() == DType::kControl) return;
    if (node.Is(tf::kWhileRegion))
      return ReadAll({node.operand(index), node.region(1).result(index)});
    if (IsIdentityN(node)) return Read(node.operand(index));
    for (const Region* branch : node.regions()) Read(branch->result(index));
  }

  void Visit(const Node& node) {
    if (const Node* owner = node.parent().owner()) Run(*owner);
    if (rules_ != nullptr) AwaitAll(node.controls());
    if (node.regions().empty()) {
      if (rules_ != nullptr || !IsIdentityN(node)) ReadAll(node.operands());
      return;
    }
    const bool is_loop = node.Is(tf::kWhileRegion);
    Read(is_loop ? node.region(0).result(0) : node.operand(0));
    if (rules_ == nullptr) return;
    if (!IsSplit(node)) {
      ReadAll(node.results());
      for (const Region* region : node.regions()) {
        for (const Node& inner : *region) Run(inner);
      }
    } else if (is_loop) {
      Read(node.result(0));  // The first variable paces the loop.
      AwaitAll(rules_->split.at(&node));
    }
  }

  const RunRules* rules_;
  Subgraph marked_;
  Subgraph awaited_;
  std::vector<Value> values_;  // Marked, and still to be visited.
  std::vector<const Node*> nodes_;
};

// Finds the nodes that may change a variable, or another resource that inlet tracks.
std::vector<const Node*> FindWrites(const Module& module) {
  std::vector<const Node*> writes;
  std::vector<bool> is_state(module.value_id_limit());
  const auto holds_state = [&](Value value) -> bool { return is_state[value.id()]; };
  module.main().Walk([&](const Node& node) {
    if (node.Is(tf::kUnknown)) {
      if (absl::c_any_of(node.operands(), holds_state)) writes.push_back(&node);
      return;
    }
    const tf::Operator* op = tf::AsOperator(node.op());
    const auto is_state_argument = [](const tf::Argument& argument) {
      return argument.is_ref || argument.dtype == DType::kResource;
    };
    if (op != nullptr && absl::c_any_of(op->signature.inputs(), is_state_argument) &&
        !OnlyReads(op->name)) {
      writes.push_back(&node);
    }
    const bool is_loop = node.Is(tf::kWhileRegion);
    for (int i = 0; i < node.result_count(); ++i) {
      const bool is_resource = node.result(i).dtype() == DType::kResource;
      const bool forwards =
          i < node.operand_count() &&
          (is_loop || IsIdentityN(node) || (is_resource && node.op().name == "Identity"));
      const bool gives_state =
          forwards ? holds_state(node.operand(i))
                   : is_resource || (op != nullptr &&
                                     absl::c_any_of(op->signature.outputs(), is_state_argument));
      is_state[node.result(i).id()] = gives_state;
      if (!is_loop || !forwards) continue;
      for (const Region* region : node.regions()) is_state[region->argument(i).id()] = gives_state;
    }
  });
  return writes;
}

// A check is a node that runs only for its own sake, such as an Assert. It stays unless it needs an
// input or an unknown operator that nothing else needs, which is what a cut is there to remove.
class CheckFinder {
 public:
  CheckFinder(const Module& module, const Subgraph& run, const Subgraph& live)
      : run_(run), live_(live), is_cut_off_(module.value_id_limit()) {
    for (const Value input : module.inputs()) Set(input, true);
    Visit(module.main(), false);
  }

  const std::vector<const Node*>& checks() const { return checks_; }

 private:
  static bool IsCheck(const Node& node) {
    return node.op().name.starts_with("CheckNumerics") ||
           (node.result().dtype() == DType::kControl && node.op().name != "NoOp");
  }

  void Set(Value value, bool is_cut_off) {
    is_cut_off_[value.id()] = is_cut_off && !live_.Has(value);
  }
  bool AnyCutOff(absl::Span<const Value> values) const {
    return absl::c_any_of(values, [&](Value value) { return is_cut_off_[value.id()]; });
  }

  void Visit(const Region& region, bool owner_is_cut_off) {
    for (const Node& node : region) {
      bool is_cut_off = owner_is_cut_off || AnyCutOff(node.operands());
      if (node.regions().empty() && !is_cut_off && run_.Has(node) && IsCheck(node)) {
        checks_.push_back(&node);
      }
      for (const Region* inner : node.regions()) Visit(*inner, is_cut_off);
      for (const Region* inner : node.regions()) is_cut_off |= AnyCutOff(inner->results());
      for (int i = 0; i < node.result_count(); ++i) {
        Set(node.result(i),
            IsIdentityN(node) ? AnyCutOff({node.operand(i)}) : is_cut_off || node.Is(tf::kUnknown));
      }
    }
  }

  const Subgraph& run_;
  const Subgraph& live_;
  std::vector<bool> is_cut_off_;
  std::vector<const Node*> checks_;
};

}  // namespace

bool OnlyReads(std::string_view op) {
  constexpr std::string_view kReaders[] = {
      "ReadVariableOp",     "ResourceGather",        "ResourceGatherNd", "VariableShape",
      "VarIsInitializedOp", "IsVariableInitialized", "RefIdentity"};
  return absl::c_linear_search(kReaders, op) || op.starts_with("LookupTableFind") ||
         op.starts_with("LookupTableSize") || op.starts_with("LookupTableExport");
}

bool IsAssignment(std::string_view op) {
  return (op.starts_with("Assign") || op.starts_with("Resource") || op.starts_with("LookupTable") ||
          op == "RngReadAndSkip") &&
         !OnlyReads(op);
}

Liveness FindLiveness(const Module& module, const RunRules& rules,
                      const std::vector<bool>& is_required) {
  UpwardWalk all_edges(module, &rules);
  for (const Value output : module.outputs()) all_edges.Fetch(output);
  for (const Value value : rules.always) all_edges.Read(value);
  Subgraph& run = all_edges.Finish();

  UpwardWalk data_edges(module, nullptr);
  for (const Value output : module.outputs()) data_edges.Read(output);
  for (const Value input : module.inputs()) {
    if (is_required[input.index()]) data_edges.Read(input);
  }
  for (const Node* write : FindWrites(module)) {
    if (run.Has(*write)) data_edges.Run(*write);
  }
  const CheckFinder finder(module, run, data_edges.Finish());
  for (const Node* check : finder.checks()) data_edges.Run(*check);
  return {std::move(run), std::move(data_edges.Finish())};
}

}  // namespace inlet

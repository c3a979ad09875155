#include "frontend/tensorflow/import/prune.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "ir/type_context.h"
#include "ops/tf/registry.h"
#include "ops/tf/structure.h"

namespace inlet {
namespace {

// Whether some results of the node can go while others stay.
bool IsDivisible(const Node& node) {
  return !node.regions().empty() || node.op().name == "IdentityN";
}

bool IsAllLive(const Module& module, const Subgraph& live) {
  const auto is_live = [&](Value value) { return live.Has(value); };
  bool all = absl::c_all_of(module.inputs(), is_live);
  module.main().Walk([&](const Node& node) {
    all &= live.Has(node) || node.op().name == "NoOp";
    all &= !IsDivisible(node) || absl::c_all_of(node.results(), is_live);
  });
  return all;
}

// Makes a new module, since a node's id must follow its place in its region.
class Copier {
 public:
  Copier(const Module& from, const Liveness& liveness)
      : from_(from),
        to_(std::make_unique<Module>(Level::kTf, from.shared_context())),
        run_(liveness.run),
        live_(liveness.live),
        copies_(from.value_id_limit()),
        waits_(from.node_id_limit()) {}

  std::unique_ptr<Module> Copy() && {
    for (const Value input : from_.inputs()) {
      if (!live_.Has(input)) continue;
      copies_[input.id()] = to_->AddInput(from_.input_names()[input.index()], input.type());
    }
    CopyNodes(from_.main(), to_->main());
    to_->SetOutputs(from_.output_names(), Copies(from_.outputs()));
    return std::move(to_);
  }

 private:
  Values Copies(absl::Span<const Value> values) const {
    Values copies;
    for (const Value value : values) copies.push_back(copies_[value.id()]);
    return copies;
  }

  Values CopiesAt(absl::Span<const Value> values, const Ints& places) const {
    Values copies;
    for (const int64_t place : places) copies.push_back(copies_[values[place].id()]);
    return copies;
  }

  // What to wait for in the copy, in place of these.
  Values Waits(absl::Span<const Value> values) const {
    Values waits;
    for (const Value value : values) {
      if (const Value wait = waits_[value.node()->id()]) waits.push_back(wait);
    }
    std::ranges::sort(waits, {}, &Value::id);
    waits.erase(std::unique(waits.begin(), waits.end()), waits.end());
    return waits;
  }

  void CopyNodes(const Region& from, Region& to) {
    for (const Node& node : from) {
      if (!live_.Has(node)) {
        if (run_.Has(node)) waits_[node.id()] = StandIn(node, to);
        continue;
      }
      Node& copy = IsDivisible(node) ? CopyPart(node, to) : CopyWhole(node, to);
      copy.set_origin(node.origin());
      // A constant or a handle needs no waiting for.
      if (!copy.dependencies().empty() || !copy.regions().empty())
        waits_[node.id()] = copy.result();
    }
  }

  // What comes after a dead node still comes after the live ones above it.
  Value StandIn(const Node& node, Region& to) {
    Values above(node.dependencies().begin(), node.dependencies().end());
    for (const Region* region : node.regions()) {
      region->Walk([&](const Node& inner) {
        above.insert(above.end(), inner.dependencies().begin(), inner.dependencies().end());
      });
    }
    const Values waits = Waits(above);
    if (waits.size() <= 1) return waits.empty() ? Value() : waits.front();
    Node* barrier = to_->AddNode(to, nullptr, *tf::FindOperator("NoOp"), {}, {},
                                 {Type(DType::kControl)}, {}, waits);
    barrier->set_origin(node.origin());
    return barrier->result();
  }

  Node& CopyWhole(const Node& node, Region& to) {
    Types types;
    for (const Value result : node.results()) types.push_back(result.type());
    Node& copy = *to_->AddNode(to, nullptr, node.op(), Copies(node.operands()), node.attrs(), types,
                               {}, Waits(node.controls()));
    for (int i = 0; i < node.result_count(); ++i) copies_[node.result(i).id()] = copy.result(i);
    return copy;
  }

  // Copies a call's IdentityN, a conditional or a loop, with only its live results.
  Node& CopyPart(const Node& node, Region& to) {
    const bool is_conditional = !node.regions().empty() && !node.Is(tf::kWhileRegion);
    Ints kept;
    Types types;
    std::vector<DType> dtypes;
    Values awaited(node.controls().begin(), node.controls().end());
    for (const Value result : node.results()) {
      if (result.dtype() == DType::kControl) break;
      if (live_.Has(result)) {
        kept.push_back(result.index());
        types.push_back(result.type());
        dtypes.push_back(result.dtype());
      } else if (!is_conditional) {
        awaited.push_back(node.operand(result.index()));
      }
    }
    std::vector<Region*> regions;
    for (const Region* region : node.regions()) regions.push_back(&CopyRegion(*region, kept));
    Attributes attributes;
    if (regions.empty()) attributes.Set("T", std::move(dtypes));
    if (!kept.empty() && kept.back() >= std::ssize(kept)) attributes.Set("_results", kept);
    if (kept.empty()) types.emplace_back(DType::kControl);
    const Values operands =
        is_conditional ? Copies(node.operands()) : CopiesAt(node.operands(), kept);
    Node& copy = *to_->AddNode(to, nullptr, node.op(), operands, std::move(attributes), types,
                               regions, Waits(awaited));
    for (int i = 0; i < std::ssize(kept); ++i) {
      copies_[node.result(static_cast<int>(kept[i])).id()] = copy.result(i);
    }
    return copy;
  }

  Region& CopyRegion(const Region& region, const Ints& kept) {
    Region& copy = to_->NewRegion();
    const bool is_loop = region.owner()->Is(tf::kWhileRegion);
    for (size_t i = 0; is_loop && i < kept.size(); ++i) {
      const Value argument = region.arguments()[kept[i]];
      copies_[argument.id()] = copy.AddArgument(argument.type());
    }
    CopyNodes(region, copy);
    const bool is_condition = is_loop && &region == &region.owner()->region(0);
    copy.SetResults(is_condition ? Copies(region.results()) : CopiesAt(region.results(), kept));
    return copy;
  }

  const Module& from_;
  std::unique_ptr<Module> to_;
  const Subgraph& run_;
  const Subgraph& live_;
  std::vector<Value> copies_;  // By the id of the original value.
  std::vector<Value> waits_;   // By the id of the original node; null if there is no need.
};

}  // namespace

std::unique_ptr<Module> Prune(std::unique_ptr<Module> module, const Liveness& liveness) {
  if (IsAllLive(*module, liveness.live)) return module;
  return Copier(*module, liveness).Copy();
}

}  // namespace inlet

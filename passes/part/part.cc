// A node needs a host if it is a host operator other than arithmetic, touches strings, or holds
// such a node. In
//
//   text -> split -> lookup -> gather -> matmul -> softmax -> scores
//                                          '-> arg_reduce -> lookup -> label
//
// the network is found by its weights, here those of `gather` and `matmul`. The second lookup comes
// after it, so it is dropped with all that follows it, and its operand becomes an output. The
// numeric part is then what the outputs need, up to the results of the other host nodes.

#include "passes/part/part.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "ir/hint.h"
#include "ir/symbols.h"
#include "ops/core/builder.h"
#include "ops/host/ops.h"
#include "ops/idioms/idioms.h"
#include "passes/backend/loops.h"
#include "passes/rewrite/copy.h"
#include "passes/rewrite/match.h"

namespace inlet {
namespace {

struct Port {
  std::string name;
  Value value;
};

// Whether its type tells its elements, so that it carries nothing but sizes.
bool HoldsOnlySizes(Value value) {
  return FullContent(value) != nullptr && value.rank() <= 1 && IsInteger(value.dtype());
}

std::string NameOf(Value value) {
  const Node& node = *value.node();
  if (const auto feature = node.As<host::FixedFeature>()) return feature->key();
  const char* suffix = value.index() == 0 ? "" : "/splits";
  if (const auto feature = node.As<host::RaggedFeature>()) return feature->key() + suffix;
  if (const auto feature = node.As<host::FeatureSteps>()) return feature->key() + "/steps";
  return (node.origin().empty() ? std::string(node.op().name) : node.origin().Name()) +
         (node.Is(host::kSplit) || node.Is(host::kDecodeUtf8) ? suffix : "");
}

// A loop that only collects what a table gives for its numbers collects those numbers instead, and
// the table is applied afterwards. That is how a generator of text becomes a numeric loop.
absl::Status MoveLookupsOut(Node& loop) {
  const std::optional<CountedLoop> counted = AsCountedLoop(loop);
  if (!counted) return absl::OkStatus();
  core::Builder b(loop.module());
  for (const StackedResult& stack : StackedResults(loop)) {
    const Value result = loop.result(stack.index), row = stack.put->operand(2);
    Node& put = *loop.region(1).result(stack.index).node();
    Node* lookup = row.DefinedBy(host::kLookup);
    const auto is_outside = [&](Value x) { return &x.node()->parent() == &loop.parent(); };
    if (lookup == nullptr || !row.has_one_use() ||
        !std::ranges::all_of(lookup->operands().subspan(1), is_outside) ||
        loop.operand(stack.index).dims() != result.dims() ||
        result.dims() != idioms::Joined({{counted->trips}, row.dims()})) {
      continue;
    }
    const Value keys = lookup->operand(0);
    b.MoveBefore(loop);
    const Value blank = b.Full(result.dims(), 0, keys.dtype());
    INLET_RETURN_IF_ERROR(b.status());
    loop.set_operand(stack.index, blank);
    put.set_operand(2, keys);
    lookup->result().set_type(result.type());
    for (const Value buffer : {loop.region(0).argument(stack.index),
                               loop.region(1).argument(stack.index), put.result(), result}) {
      buffer.set_type(buffer.type().WithDType(keys.dtype()));
    }
    lookup->MoveTo(loop.parent(), loop.next());
    result.ReplaceAllUsesWith(lookup->result());
    lookup->set_operand(0, result);
  }
  return absl::OkStatus();
}

// A body that only reads the size of a batch of strings needs no host, once that is done before it.
void MoveShapesOut(Node& owner) {
  std::vector<Node*> shapes;
  for (Region* region : owner.regions()) {
    region->Walk([&](Node& inner) {
      if (inner.Is(core::kShape) && inner.operand(0).dtype() == DType::kString &&
          &inner.operand(0).node()->parent() == &owner.parent()) {
        shapes.push_back(&inner);
      }
    });
  }
  for (Node* shape : shapes) shape->MoveTo(owner.parent(), &owner);
}

class Splitter {
 public:
  explicit Splitter(const Module& module) : module_(module), facts_(module.node_id_limit()) {
    for (const Node& node : module.main()) Classify(node);
  }

  absl::StatusOr<std::unique_ptr<Module>> Select(Part part) {
    const bool has_host =
        std::ranges::any_of(facts_, &Facts::needs_host) ||
        std::ranges::any_of(module_.inputs(), [](Value x) { return x.dtype() == DType::kString; });
    if (!has_host && part == Part::kNumeric) return CopyModule(module_);
    INLET_RETURN_IF_ERROR(FindNetwork());
    const std::vector<Port> outputs = NumericOutputs();
    INLET_REQUIRE(!outputs.empty(), "the model computes nothing without a host, so it has no ",
                  Hint{Option::kPart, "numeric"});
    INLET_RETURN_IF_ERROR(Keep(outputs, /*is_numeric=*/true));
    const std::vector<Port> inputs = NumericInputs();
    if (part == Part::kNumeric) return Extract(inputs, outputs);

    INLET_RETURN_IF_ERROR(Keep(inputs, /*is_numeric=*/false));
    std::vector<Port> own;
    for (const Value input : module_.inputs())
      own.push_back({module_.input_names()[input.index()], input});
    return Extract(own, inputs);
  }

 private:
  struct Facts {
    Values uses;  // Of the main region, also by the nodes inside.
    bool needs_host = false;
    bool has_effect = false;
    bool is_fed = false;
    double weight = 0;
    bool follows_weights = false;
    bool is_after = false;  // It needs host work that comes after the network.
    bool is_kept = false;
  };

  // Those of the main region's arguments stay blank.
  Facts& Of(Value value) { return facts_[value.node()->id()]; }
  bool IsInput(Value value) const {
    return value.is_argument() && value.index() < std::ssize(module_.inputs());
  }
  bool IsFed(Value value) { return IsInput(value) || Of(value).is_fed; }

  void Classify(const Node& node) {
    Facts& facts = facts_[node.id()];
    bool gives_floats = false;
    const auto visit = [&](const Node& inner) {
      facts.needs_host |= host::IsAroundNetwork(inner);
      facts.has_effect |= inner.op().Has(kEffect);
      for (const Value operand : inner.operands()) {
        facts.needs_host |= operand.dtype() == DType::kString;
        if (&operand.node()->parent() == &module_.main()) facts.uses.push_back(operand);
      }
      for (const Value result : inner.results()) {
        facts.needs_host |= result.dtype() == DType::kString;
        gives_floats |= IsFloat(result.dtype());
      }
      for (const Region* region : inner.regions()) {
        for (const Value result : region->results()) {
          if (&result.node()->parent() == &module_.main()) facts.uses.push_back(result);
        }
      }
    };
    visit(node);
    for (const Region* region : node.regions()) region->Walk(visit);
    facts.is_fed = std::ranges::any_of(facts.uses, [&](Value use) { return IsFed(use); });
    if (!facts.is_fed || !gives_floats || (facts.needs_host && node.regions().empty())) return;
    for (const Value use : facts.uses) {
      const Dim count = use.type().ElementCount();
      if (IsFed(use) || !IsFloat(use.dtype()) || !count.is_static()) continue;
      // Scalars in a loop on a host only scale what it decodes.
      if (!facts.needs_host || use.rank() > 1) facts.weight += static_cast<double>(count.value());
    }
  }

  // A host node comes after the network if it follows the largest weight, or if it follows some
  // weight and leads to none.
  absl::Status FindNetwork() {
    if (std::ranges::count(facts_, 0.0, &Facts::weight) == std::ssize(facts_)) {
      for (const Node& node : module_.main()) {  // Then any arithmetic is the network.
        Facts& facts = facts_[node.id()];
        const bool computes = node.result_count() > 0 && !HoldsOnlySizes(node.result());
        facts.weight = facts.is_fed && !facts.needs_host && computes ? 1 : 0;
      }
    }
    const Node* heaviest = nullptr;
    std::vector<bool> leads_to_weights(facts_.size());
    for (const Node* node = module_.main().last(); node != nullptr; node = node->previous()) {
      const Facts& facts = facts_[node->id()];
      if (facts.weight > (heaviest != nullptr ? facts_[heaviest->id()].weight : 0)) heaviest = node;
      if (facts.weight == 0 && !leads_to_weights[node->id()]) continue;
      for (const Value use : facts.uses) leads_to_weights[use.node()->id()] = true;
    }
    INLET_REQUIRE(heaviest == nullptr || !facts_[heaviest->id()].needs_host, heaviest->Describe(),
                  " has both the network and work for a host inside it, so ", Hint{Option::kPart},
                  " cannot separate them; export one step of it as a signature");
    std::vector<bool> follows_heaviest(facts_.size());
    for (const Node& node : module_.main()) {
      Facts& facts = facts_[node.id()];
      bool follows = &node == heaviest;
      facts.follows_weights = facts.weight > 0;
      for (const Value use : facts.uses) {
        follows |= follows_heaviest[use.node()->id()];
        facts.follows_weights |= Of(use).follows_weights;
        facts.is_after |= Of(use).is_after;
      }
      follows_heaviest[node.id()] = follows;
      facts.is_after |=
          facts.needs_host && (follows || (facts.follows_weights && !leads_to_weights[node.id()]));
    }
    return absl::OkStatus();
  }

  bool IsNumeric(Value value) {
    return value.dtype() != DType::kString && !Of(value).needs_host && !Of(value).is_after;
  }

  std::string UniqueName(const std::string& wish) {
    std::string name = wish;
    for (int i = 1; !names_.insert(name).second; ++i) name = absl::StrCat(wish, "_", i);
    return name;
  }

  std::vector<Port> NumericOutputs() {
    names_.insert(module_.input_names().begin(), module_.input_names().end());
    names_.insert(module_.output_names().begin(), module_.output_names().end());
    std::vector<Port> ports;
    absl::flat_hash_set<Value> listed;
    for (size_t i = 0; i < module_.outputs().size(); ++i) {
      if (!IsNumeric(module_.outputs()[i])) continue;
      ports.push_back({module_.output_names()[i], module_.outputs()[i]});
      listed.insert(module_.outputs()[i]);
    }
    for (const Node& node : module_.main()) {
      if (!facts_[node.id()].is_after) continue;
      for (const Value use : facts_[node.id()].uses) {
        if (IsNumeric(use) && Of(use).follows_weights && !HoldsOnlySizes(use) &&
            listed.insert(use).second) {
          ports.push_back({UniqueName(NameOf(use)), use});
        }
      }
    }
    return ports;
  }

  void KeepAbove(Values pending, bool is_numeric) {
    while (!pending.empty()) {
      const Value value = pending.back();
      pending.pop_back();
      if (!reached_.insert(value).second) continue;
      Facts& facts = Of(value);
      if (value.is_argument() || facts.is_kept || (is_numeric && facts.needs_host)) continue;
      facts.is_kept = true;
      pending.insert(pending.end(), facts.uses.begin(), facts.uses.end());
    }
  }

  // Marks what `outputs` need, the updates of the state that this reads, and the checks that need
  // no further input.
  absl::Status Keep(absl::Span<const Port> outputs, bool is_numeric) {
    reached_.clear();
    for (Facts& facts : facts_) facts.is_kept = false;
    for (const Port& output : outputs) KeepAbove({output.value}, is_numeric);
    for (size_t before = 0; std::exchange(before, reached_.size()) != reached_.size();) {
      for (const Variable& variable : module_.variables()) {
        if (variable.result < 0 || !reached_.contains(variable.argument)) continue;
        const Value update = module_.main().result(variable.result);
        INLET_REQUIRE(!Of(update).is_after, "variable ", Quoted(variable.name),
                      " is written after the network, so ", Hint{Option::kPart}, " cannot keep it");
        KeepAbove({update}, is_numeric);
      }
    }
    std::vector<bool> can_run(facts_.size());
    for (const Node& node : module_.main()) {
      Facts& facts = facts_[node.id()];
      const bool belongs = is_numeric ? !facts.needs_host : facts.weight == 0 || facts.is_kept;
      can_run[node.id()] =
          belongs && !facts.is_after && std::ranges::all_of(facts.uses, [&](Value use) {
            return reached_.contains(use) || can_run[use.node()->id()] ||
                   (!is_numeric && IsInput(use));
          });
      if (!facts.has_effect || !can_run[node.id()]) continue;
      facts.is_kept = true;
      KeepAbove(facts.uses, is_numeric);
    }
    return absl::OkStatus();
  }

  // The input and the axis whose size differs from `size` by a constant, if there is one.
  static std::pair<Value, int> SourceOf(Dim size, absl::Span<const Port> inputs) {
    for (const Port& input : inputs) {
      for (int axis = 0; axis < input.value.rank(); ++axis) {
        if ((input.value.dim(axis) - size).is_static()) return {input.value, axis};
      }
    }
    return {};
  }

  // The size of a batch of strings is no input if another input tells it.
  std::vector<Port> NumericInputs() {
    std::vector<Port> ports;
    for (const Value input : module_.inputs()) {
      if (reached_.contains(input)) ports.push_back({module_.input_names()[input.index()], input});
    }
    for (const bool sizes : {false, true}) {
      for (const Node& node : module_.main()) {
        for (const Value result : facts_[node.id()].needs_host ? node.results() : Values()) {
          if (!reached_.contains(result) || HoldsOnlySizes(result) != sizes) continue;
          const auto is_told = [&](Dim size) {
            return size.is_static() || SourceOf(size, ports).first;
          };
          if (sizes && std::ranges::all_of(*result.type().content(), is_told)) continue;
          ports.push_back({UniqueName(NameOf(result)), result});
        }
      }
    }
    return ports;
  }

  static Value ReadSizes(core::Builder& b, Value sizes, absl::Span<const Port> inputs,
                         const std::vector<Value>& copies) {
    std::vector<core::Operand> parts;
    for (const Dim size : *sizes.type().content()) {
      if (size.is_static()) {
        parts.emplace_back(size);
        continue;
      }
      const auto [input, axis] = SourceOf(size, inputs);
      parts.emplace_back(
          b.Sub(b.Gather(b.ShapeOf(copies[input.id()]), axis), input.dim(axis) - size));
    }
    return b.Cast(b.Reshape(b.Vector(parts), sizes.dims()), sizes.dtype());
  }

  absl::StatusOr<std::unique_ptr<Module>> Extract(absl::Span<const Port> inputs,
                                                  absl::Span<const Port> outputs) {
    auto part = std::make_unique<Module>(Level::kCore, module_.shared_context());
    std::vector<Value> copies(module_.value_id_limit());
    for (const auto& [name, value] : inputs) {
      Dims dims = value.dims();
      std::ranges::replace_if(
          dims, [](Dim dim) { return !dim.is_static() && !dim.is_symbol(); }, Dim::Unknown());
      copies[value.id()] =
          part->AddInput(name, value.rank() < 0 ? value.type() : Type(value.dtype(), dims));
    }
    for (Variable variable : module_.variables()) {
      if (!reached_.contains(variable.argument)) continue;
      Value& copy = copies[variable.argument.id()];
      variable.argument = copy = part->main().AddArgument(variable.argument.type());
      part->variables().push_back(std::move(variable));
    }
    DefineSymbols(*part);
    core::Builder b(*part);
    for (const Node& node : module_.main()) {
      if (facts_[node.id()].is_kept) CopyNode(node, part->main(), copies);
      for (const Value result : node.results()) {
        if (copies[result.id()] || !reached_.contains(result)) continue;
        b.set_origin(node.origin());
        copies[result.id()] = ReadSizes(b, result, inputs, copies);
        INLET_RETURN_IF_ERROR(b.status());
      }
    }
    std::vector<std::string> names;
    Values results;
    for (const auto& [name, value] : outputs) {
      names.push_back(name);
      results.push_back(copies[value.id()]);
    }
    for (Variable& variable : part->variables()) {
      if (variable.result < 0) continue;
      results.push_back(copies[module_.main().result(variable.result).id()]);
      variable.result = static_cast<int>(results.size()) - 1;
    }
    part->SetOutputs(std::move(names), results);
    DefineSymbols(*part);
    return part;
  }

  const Module& module_;
  std::vector<Facts> facts_;  // By the id of a node of the main region.
  absl::flat_hash_set<Value> reached_;
  absl::flat_hash_set<std::string> names_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Module>> SelectPart(const Module& module, Part part) {
  INLET_REQUIRE(module.level() == Level::kCore, Hint{Option::kPart}, " needs level core");
  std::unique_ptr<Module> copy = CopyModule(module);
  if (part == Part::kWhole) return copy;
  for (Node& node : copy->main()) {
    if (node.Is(core::kWhile)) INLET_RETURN_IF_ERROR(MoveLookupsOut(node));
    MoveShapesOut(node);
  }
  return Splitter(*copy).Select(part);
}

}  // namespace inlet

#include <algorithm>
#include <string>
#include <utility>

#include "ops/composite/composites.h"
#include "ops/composite/layers.h"
#include "ops/idioms/idioms.h"
#include "passes/optimize/optimize.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/quantized.h"
#include "passes/rewrite/rewriter.h"
#include "passes/rewrite/shared_weights.h"

namespace inlet {
namespace {

using core::FilterLayout;

// The permutation from channels last to channels first, or back.
Ints ChannelsTo(bool first, int rank) {
  Ints axes = idioms::Sequence(0, rank);
  std::rotate(axes.begin() + 1, axes.end() - 1, axes.end());
  return first ? axes : InversePermutation(axes);
}

// The permutation from HWIO to OIHW, or back.
Ints OutputsTo(bool first, int rank) {
  Ints axes = idioms::Sequence(0, rank - 2);
  axes.insert(axes.begin(), {rank - 1, rank - 2});
  return first ? axes : InversePermutation(axes);
}

// Where `axes` of a transposed value lie in its source.
Ints SourceAxes(const Ints& axes, const Ints& permutation) {
  Ints source;
  for (const int64_t axis : axes) source.push_back(permutation[axis]);
  return source;
}

// What is left of `permutation` once `axes` of the transposed value are gone on both sides.
Ints WithoutAxes(const Ints& permutation, const Ints& axes) {
  const Ints gone = SourceAxes(axes, permutation);
  Ints left;
  for (const int64_t axis : permutation) {
    if (std::ranges::count(gone, axis) > 0) continue;
    left.push_back(axis - std::ranges::count_if(gone, [&](int64_t g) { return g < axis; }));
  }
  return left;
}

Ints Sorted(Ints axes) {
  std::ranges::sort(axes);
  return axes;
}

// Of a convolution, pool or resize.
bool HasChannelsFirst(const Node& node) {
  const auto resize = node.As<core::Resize>();
  return resize ? resize->layout() == core::ImageLayout::kNchw
                : core::Window::From(node.attrs()).channels_first;
}

// Null unless `node` works along one axis of its only operand.
std::optional<int64_t> WorkingAxis(const Node& node) {
  if (const auto softmax = node.As<core::Softmax>()) return softmax->axis();
  if (const auto softmax = node.As<core::LogSoftmax>()) return softmax->axis();
  if (const auto cumulate = node.As<core::Cumulate>()) return cumulate->axis();
  if (const auto search = node.As<core::ArgReduce>()) return search->axis();
  return std::nullopt;
}

// One sweep. A node in the new layout is followed by a transpose back to the old one, which is
// pending: a later node that can work in any layout reads past it, and leaves one of its own.
class LayoutChange {
 public:
  LayoutChange(Rewriter& rewriter, bool channels_first)
      : r_(rewriter), channels_first_(channels_first) {}

  absl::StatusOr<bool> Run() {
    // Weights are left to FoldWeights, which transposes a shared one once, and scales it on the
    // way.
    r_.set_max_folded_bytes(std::min(kNegligibleBytes, r_.module().limits().max_folded_bytes));
    return r_.Sweep([&](Node& node) { return Rewrite(node); });
  }

 private:
  Value Rewrite(const Node& node) {
    if (node.Is(core::kConv) || node.Is(core::kConvTranspose) || node.Is(core::kPool) ||
        node.Is(core::kResize)) {
      return Convert(node);
    }
    if (node.result_count() != 1) return {};
    // Most operators have the data first, and then sizes. These treat all operands alike.
    const bool all_are_data = node.op().Has(kElementwise) || node.Is(core::kConcat);
    for (const Value operand :
         node.operands().subspan(0, all_are_data ? node.operand_count() : 1)) {
      const auto pending = operand.DefinedBy<core::Transpose>();
      const bool is_broadcast = all_are_data && operand.rank() != node.result().rank();
      if (pending && r_.IsAdapter(pending->node()) && !is_broadcast) {
        return MovePast(node, pending->permutation());
      }
    }
    return {};
  }

  Value Pending(Value value, const Ints& permutation) {
    if (!value || std::ranges::is_sorted(permutation)) return value;
    const Value transposed = r_.Transpose(value, permutation);
    if (const Node* node = transposed.DefinedBy(core::kTranspose)) r_.MarkAdapter(*node);
    return transposed;
  }

  // A `dequantize` stays next to the node that uses it, which is where a back end looks for it.
  Value Transposed(Value value, const Ints& permutation) {
    const auto dequantize = value.DefinedBy<core::Dequantize>();
    const Value moved = dequantize ? TransposeLevels(r_, *dequantize, permutation) : Value();
    return moved ? moved : TransposeOnce(r_, value, permutation);
  }

  // What `permutation` turns into `value`, after broadcasting to its rank.
  Value Source(Value value, const Ints& permutation) {
    const int missing = static_cast<int>(permutation.size()) - value.rank();
    if (!r_.Require(value.rank() >= 0 && missing >= 0, "unknown rank")) return {};
    if (value.type().ElementCount() == 1 && missing > 0) return value;
    return Transposed(r_.ExpandDims(value, idioms::Sequence(0, missing)),
                      InversePermutation(permutation));
  }

  Value Convert(const Node& node) {
    const int rank = node.result().rank();
    if (rank < 3) return {};
    Values operands(node.operands().begin(), node.operands().end());
    Attributes attributes = node.attrs();
    Ints back;
    if (HasChannelsFirst(node) != channels_first_) {
      operands[0] = Transposed(operands[0], ChannelsTo(channels_first_, rank));
      attributes.Set("layout", core::LayoutName(channels_first_, rank - 2));
      back = ChannelsTo(!channels_first_, rank);
    }
    const FilterLayout filter =
        channels_first_ ? FilterLayout::kOutputFirst : FilterLayout::kSpatialFirst;
    if (attributes.Has("filter_layout") && core::FilterLayoutOf(attributes) != filter) {
      operands[1] = Transposed(operands[1], OutputsTo(channels_first_, rank));
      attributes.Set("filter_layout", core::FilterLayoutName(filter, rank - 2));
    }
    if (attributes == node.attrs()) return {};
    return Pending(r_.Apply1(node.op(), operands, std::move(attributes)), back);
  }

  // `node` on the sources of its operands, or null if it depends on their layout.
  Value MovePast(const Node& node, const Ints& permutation) {
    if (node.op().Has(kElementwise) || node.Is(core::kConcat)) {
      Values sources;
      for (const Value operand : node.operands()) sources.push_back(Source(operand, permutation));
      const auto concat = node.As<core::Concat>();
      return Pending(concat ? r_.Concat(sources, permutation[concat->axis()])
                            : r_.Apply1(node.op(), sources, node.attrs()),
                     permutation);
    }
    const Value x = node.operand(0).node()->operand(0);
    if (node.Is(core::kComposite))
      return Pending(MovePastComposite(node, x, permutation), permutation);
    if (node.Is(core::kShape)) return r_.Gather(r_.ShapeOf(x), r_.Vector(permutation));
    if (node.Is(core::kPad) || node.Is(core::kTile) || node.Is(core::kEnsureShape)) {
      Values operands = {x};
      for (const Value sizes : node.operands().subspan(1)) {
        operands.push_back(sizes.rank() == 0
                               ? sizes
                               : r_.Gather(sizes, r_.Vector(InversePermutation(permutation))));
      }
      return Pending(r_.Apply1(node.op(), operands, node.attrs()), permutation);
    }
    if (const std::optional<int64_t> axis = WorkingAxis(node)) {
      return Pending(Rebuild(r_, node, x, {{"axis", permutation[*axis]}}),
                     node.Is(core::kArgReduce) ? WithoutAxes(permutation, {*axis}) : permutation);
    }
    if (const auto slice = node.As<core::Slice>()) {
      return Pending(r_.Slice(x, SourceAxes(slice->axes(), permutation), slice->starts(),
                              slice->stops(), slice->steps()),
                     permutation);
    }
    if (const auto reduce = node.As<core::Reduce>()) {
      return MovePastRemoval(node, x, reduce->axes(), reduce->keep_dims(), permutation);
    }
    if (const auto squeeze = node.As<core::Squeeze>()) {
      return MovePastRemoval(node, x, squeeze->axes(), false, permutation);
    }
    const auto expand = node.As<core::ExpandDims>();
    return expand ? MovePastExpandDims(x, expand->axes(), permutation) : Value();
  }

  Value MovePastRemoval(const Node& node, Value x, const Ints& axes, bool keep_dims,
                        const Ints& permutation) {
    return Pending(Rebuild(r_, node, x, {{"axes", Sorted(SourceAxes(axes, permutation))}}),
                   keep_dims ? permutation : WithoutAxes(permutation, axes));
  }

  // A new axis goes to the same side of the channels as a spatial axis would.
  Value MovePastExpandDims(Value x, const Ints& axes, Ints permutation) {
    const int rank = static_cast<int>(permutation.size());
    if (axes.size() != 1 || axes[0] == 0) return {};
    const int64_t place = std::clamp<int64_t>(axes[0] + (channels_first_ ? 1 : -1), 1, rank);
    for (int64_t& axis : permutation) axis += axis >= place ? 1 : 0;
    permutation.insert(permutation.begin() + axes[0], place);
    return Pending(r_.ExpandDims(x, {place}), permutation);
  }

  // For a function of each element alone, and for those whose parameters can follow their axes.
  Value MovePastComposite(const Node& node, Value x, const Ints& permutation) {
    const composite::CompositeDef* definition = composite::DefinitionOf(node);
    if (definition == nullptr) return {};
    Attributes attributes = composite::ParametersOf(node);
    Values operands(node.operands().begin(), node.operands().end());
    operands[0] = x;
    if (definition == &composite::kBatchNorm) {
      attributes.Set("axis", permutation[composite::BatchNorm(attributes).axis()]);
    } else if (definition == &composite::kGroupNorm && permutation[0] == 0) {
      attributes.Set("axis", permutation[composite::GroupNorm(attributes).axis()]);
    } else if (definition == &composite::kPrelu) {
      operands[1] = Source(operands[1], permutation);
    } else if (!definition->is_elementwise) {
      return {};
    }
    return composite::Apply1(r_, *definition, operands, attributes);
  }

  Rewriter& r_;
  bool channels_first_;
};

}  // namespace

absl::StatusOr<bool> MoveChannelsFirst(Rewriter& rewriter) {
  return LayoutChange(rewriter, true).Run();
}

absl::StatusOr<bool> MoveChannelsLast(Rewriter& rewriter) {
  return LayoutChange(rewriter, false).Run();
}

}  // namespace inlet

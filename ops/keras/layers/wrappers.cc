// Layers that call others.

#include <algorithm>

#include "ops/keras/idioms.h"

namespace inlet::keras {
namespace {

Results ApplyWrapped(Lowering& op, absl::Span<const Masked> operands) {
  const Layer* wrapped = op.layer().FindChild("layer");
  if (!op.Require(wrapped != nullptr, "it wraps no layer")) return {};
  return op.Apply(*wrapped, operands);
}

bool IsStateful(const Layer& layer) {
  return layer.config["stateful"].is_true() ||
         std::ranges::any_of(layer.children, [](const auto& c) { return IsStateful(*c.layer); });
}

// The steps become a part of the batch.
INLET_KERAS_LAYER("TimeDistributed", "(inputs) {~layer} # Not of a stateful layer.") {
  if (IsStateful(op.layer())) return op.Unsupported("a stateful layer inside it");
  const std::vector<Masked> inputs = op.inputs();
  const Dims leading = DimsOf(inputs[0].value, 0, 2);
  const auto merge = [&](Value x) {
    if (!x || !op.Require(op.Rank(x) >= 2, "its input has no axis of steps")) return Value();
    return op.Reshape(x, Joined({{Product(DimsOf(x, 0, 2))}, DimsOf(x, 2)}));
  };
  const auto split = [&](Value x) { return op.Reshape(x, Joined({leading, DimsOf(x, 1)})); };
  std::vector<Masked> merged;
  for (const auto& [x, mask] : inputs) {
    // A mask of whole steps means nothing to the wrapped layer, and only passes by it.
    merged.push_back({merge(x), mask.rank() > 2 ? merge(mask) : Value()});
  }
  const Value mask = inputs[0].mask;
  Results results = ApplyWrapped(op, merged);
  for (Masked& y : results.tensors) {
    y.value = split(y.value);
    if (op.is_keras3() || (!y.mask && mask.rank() <= 2)) {
      y.mask = mask;
    } else {
      y.mask = y.mask ? split(y.mask) : op.Reduce("any", mask, Sequence(2, mask.rank()));
    }
  }
  return results;
}

// The stored kernel is already normalized.
INLET_KERAS_LAYER("SpectralNormalization",
                  "(inputs) {~layer, ~power_iterations} [const ~vector_u]") {
  if (op.is_training()) return op.Unsupported("a call with training=True");
  const Masked x = op.input();
  const Masked y = ApplyWrapped(op, {x}).first();
  return Masked{op.is_keras3() ? op.Cast(y.value, x.value.dtype()) : y.value, y.mask};
}

INLET_KERAS_LAYER("Pipeline", "(inputs) {~layers}") {
  Masked x = op.raw_input();
  for (const Layer::Child& child : op.layer().children) x = op.Apply(*child.layer, {x}).first();
  return x;
}

}  // namespace
}  // namespace inlet::keras

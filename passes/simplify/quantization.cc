#include <algorithm>
#include <optional>

#include "passes/rewrite/match.h"
#include "passes/rewrite/quantized.h"
#include "passes/rewrite/shared_weights.h"
#include "passes/simplify/patterns.h"

namespace inlet {
namespace {

// A weight that the model quantizes is stored as its integers, whatever its size.
Value FoldQuantize(Node& node, Rewriter& r) {
  if (!IsFoldable(node) || !QuantizedAxis(node) || FoldingCopiesWeights(node)) return {};
  const int64_t usual = r.module().limits().max_folded_bytes;
  r.set_max_folded_bytes(std::max(usual, node.operand(0).constant()->byte_size()));
  const Value levels = r.Apply1(node.op(), node.operands(), node.attrs());
  r.set_max_folded_bytes(usual);
  return levels.constant() != nullptr ? levels : Value();
}

Value TransposeWeight(Node& node, Rewriter& r) {
  const auto weight = AsQuantizedWeight(node.operand(0));
  return weight ? TransposeLevels(r, *weight, core::Transpose(node).permutation()) : Value();
}

// `parameter` runs along `axis` of `x`. Gives it for `x` in another shape, or null if no one axis
// of that holds the channels. From [3, 3, 4, 2] along the last axis to [3, 3, 1, 8], {a, b} becomes
// {a, b, a, b, a, b, a, b}.
Value AfterReshape(Rewriter& r, Value parameter, Value x, int axis, const Shape& shape) {
  if (parameter.type().ElementCount() == 1) return r.Reshape(parameter, {});
  const int64_t channels = x.dim(axis).value();
  const int64_t stride = Product(absl::MakeConstSpan(x.dims()).subspan(axis + 1)).value();
  int64_t new_stride = 1;
  for (size_t later = 0; later < shape.size(); ++later) {
    const int64_t size = shape[shape.size() - 1 - later];
    if (stride % new_stride == 0 && new_stride * size % (stride * channels) == 0) {
      const Ints repeated = {new_stride * size / (stride * channels), channels,
                             stride / new_stride};
      Ints sizes(later + 1, 1);
      sizes[0] = size;
      return r.Reshape(r.Broadcast(r.Reshape(parameter, {1, channels, 1}), repeated), sizes);
    }
    new_stride *= size;
  }
  return {};
}

Value ReshapeWeight(Node& node, Rewriter& r) {
  const auto weight = AsQuantizedWeight(node.operand(0));
  if (!weight) return {};
  const Value x = weight->x();
  const std::optional<int> axis = QuantizedAxis(weight->node());
  const std::optional<Shape> shape = node.result().type().StaticShape();
  const Dim count = x.type().ElementCount();
  if (!axis || !shape || !count.is_static() || count == 0 ||
      count != node.result().type().ElementCount()) {
    return {};
  }
  const Value scale = AfterReshape(r, weight->scale(), x, *axis, *shape);
  const Value zero_point = AfterReshape(r, weight->zero_point(), x, *axis, *shape);
  if (!scale || !zero_point) return r.Decline("it splits the axis that has the scales");
  return r.Dequantize(r.Reshape(x, node.result().dims()), scale, zero_point);
}

constexpr Pattern kPatterns[] = {
    {&core::kQuantize, FoldQuantize},    {&core::kTranspose, TransposeWeight},
    {&core::kReshape, ReshapeWeight},    {&core::kSqueeze, ReshapeWeight},
    {&core::kExpandDims, ReshapeWeight},
};

}  // namespace

absl::Span<const Pattern> QuantizationPatterns() { return kPatterns; }

}  // namespace inlet

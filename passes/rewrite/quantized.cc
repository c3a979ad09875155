#include "passes/rewrite/quantized.h"

#include "passes/rewrite/match.h"

namespace inlet {

std::optional<int> QuantizedAxis(const Node& node) {
  const Value x = node.operand(0);
  int axis = kPerTensor;
  for (const Value parameter : node.operands().subspan(1)) {
    if (parameter.rank() == 0) continue;
    if (parameter.rank() < 0 || parameter.rank() > x.rank()) return std::nullopt;
    for (int i = 0; i < parameter.rank(); ++i) {
      if (parameter.dim(i) == 1) continue;
      const int varying = i + x.rank() - parameter.rank();
      if (parameter.dim(i) != x.dim(varying) || (axis != kPerTensor && axis != varying)) {
        return std::nullopt;
      }
      axis = varying;
    }
  }
  return axis;
}

std::optional<core::Dequantize> AsQuantizedWeight(Value value) {
  const auto node = value.DefinedBy<core::Dequantize>();
  if (!node) return std::nullopt;
  const auto transpose = node->x().DefinedBy<core::Transpose>();
  return (transpose ? transpose->x() : node->x()).constant() != nullptr ? node : std::nullopt;
}

Value TransposeLevels(core::Builder& builder, core::Dequantize node, const Ints& permutation) {
  const std::optional<int> axis = QuantizedAxis(node.node());
  if (!axis) return {};
  const auto moved = [&](Value parameter) {
    if (parameter.type().ElementCount() == 1) return parameter;
    Dims dims(permutation.size() - InversePermutation(permutation)[*axis], 1);
    dims[0] = node.x().dim(*axis);
    return builder.Reshape(parameter, dims);
  };
  return builder.Dequantize(TransposeOnce(builder, node.x(), permutation), moved(node.scale()),
                            moved(node.zero_point()));
}

}  // namespace inlet

#ifndef INLET_PASSES_REWRITE_QUANTIZED_H_
#define INLET_PASSES_REWRITE_QUANTIZED_H_

#include <optional>

#include "ir/graph.h"
#include "ops/core/builder.h"

// What passes and exporters ask about `quantize` and `dequantize`.
namespace inlet {

inline constexpr int kPerTensor = -1;

// The axis of `x` along which the scale and the zero point of a `quantize` or `dequantize` vary, or
// kPerTensor. Null if they vary along several axes, or broadcast `x` to a wider shape.
std::optional<int> QuantizedAxis(const Node& node);

// The `dequantize` that gives `value` from a constant, or from a transposed one.
std::optional<core::Dequantize> AsQuantizedWeight(Value value);

// The transpose of the node's result, as a `dequantize` of transposed integers. Null unless the
// node has a QuantizedAxis.
Value TransposeLevels(core::Builder& builder, core::Dequantize node, const Ints& permutation);

}  // namespace inlet

#endif  // INLET_PASSES_REWRITE_QUANTIZED_H_

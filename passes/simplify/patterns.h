#ifndef INLET_PASSES_SIMPLIFY_PATTERNS_H_
#define INLET_PASSES_SIMPLIFY_PATTERNS_H_

#include "absl/types/span.h"
#include "passes/rewrite/rewriter.h"

namespace inlet {

// Nodes whose results are known, or equal to an operand.
absl::Span<const Pattern> FoldingPatterns();
// Chains of reshapes and transposes, and sizes that symbols have solved.
absl::Span<const Pattern> ShapePatterns();
// Chains of relu, min, max and clamp.
absl::Span<const Pattern> ClampPatterns();
absl::Span<const Pattern> ControlFlowPatterns();
// The counters and buffers that loops carry.
absl::Span<const Pattern> LoopPatterns();
// Biases, padding and dilation into convolutions.
absl::Span<const Pattern> ConvolutionPatterns();
// Integer weights, and the transposes and reshapes after their `dequantize`.
absl::Span<const Pattern> QuantizationPatterns();

}  // namespace inlet

#endif  // INLET_PASSES_SIMPLIFY_PATTERNS_H_

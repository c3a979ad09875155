#include "passes/simplify/simplify.h"

#include <vector>

#include "passes/simplify/patterns.h"

namespace inlet {

absl::StatusOr<bool> Simplify(Rewriter& rewriter) {
  std::vector<Pattern> patterns;
  for (const absl::Span<const Pattern> group :
       {FoldingPatterns(), ShapePatterns(), ClampPatterns(), ControlFlowPatterns(), LoopPatterns(),
        ConvolutionPatterns(), QuantizationPatterns()}) {
    patterns.insert(patterns.end(), group.begin(), group.end());
  }
  return rewriter.Run(patterns);
}

}  // namespace inlet

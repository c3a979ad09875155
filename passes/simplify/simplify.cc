#include "passes/simplify/simplify.h"

#include <vector>

#include "passes/simplify/patterns.h"

namespace inlet {

bool Simplify(Module& module) {
  std::vector<Pattern> patterns;
  for (const absl::Span<const Pattern> group :
       {FoldingPatterns(), ShapePatterns(), ControlFlowPatterns(), ConvolutionPatterns()}) {
    patterns.insert(patterns.end(), group.begin(), group.end());
  }
  return ApplyPatterns(module, patterns);
}

}  // namespace inlet

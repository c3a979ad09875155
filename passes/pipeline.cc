#include "passes/pipeline.h"

#include "ir/symbols.h"
#include "ir/verifier.h"

namespace inlet {

absl::Status RunPipeline(Module& module, const PipelineOptions& options) {
  DefineSymbols(module);
  return Verify(module);
}

}  // namespace inlet

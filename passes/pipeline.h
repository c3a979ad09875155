#ifndef INLET_PASSES_PIPELINE_H_
#define INLET_PASSES_PIPELINE_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/module.h"

namespace inlet {

class Rewriter;
class TypeRule;

struct Pass {
  std::string name;
  // Changes `rewriter.module()`, through the rewriter or directly. Returns whether it changed.
  std::function<absl::StatusOr<bool>(Rewriter& rewriter)> run;
};

// One of inlet's own passes, by its name in docs/passes.md.
absl::StatusOr<Pass> FindPass(std::string_view name);

enum class Layout : uint8_t { kUnchanged, kNchw, kNhwc };

struct PipelineOptions {
  // Also fold batch norm and scales into weights, which reads them, and recognize composites.
  bool optimize = false;
  // Of every convolution, pool and resize. The interface keeps its layout.
  Layout layout = Layout::kUnchanged;
  // The names of the passes to run, once each and in this order, in place of all others.
  std::optional<std::vector<std::string>> passes;
  // A TypeInference, if the module holds operators that only a rule of your own can type.
  const TypeRule* types = nullptr;
  // The result is always verified. This finds the pass that is at fault, and also one that changes
  // the graph but says that it did not.
  bool verify_each_pass = false;
  // Gets the graph before and after each pass, and why rewrites were declined, as lines of text.
  std::function<void(std::string_view text)> log;
  // Called after each run of a pass, and after verification.
  std::function<void(std::string_view pass, std::chrono::nanoseconds time)> report_time;
  // Is told if the passes stop before the graph has settled. The graph is right all the same.
  std::function<void(std::string_view note)> note;
  // Make quantized weights floats, and keep only the ranges of quantized values, not their
  // rounding.
  bool dequantize = false;
};

// Simplifies a module at level core, defines its symbols and verifies it. It may be run again with
// other options.
absl::Status RunPipeline(Module& module, const PipelineOptions& options = {});

// Runs just `passes`, once each, then defines the symbols and verifies. The options that choose
// passes are not used, and a pass that does not settle is an error.
absl::Status RunPasses(Module& module, absl::Span<const Pass> passes,
                       const PipelineOptions& options = {});

}  // namespace inlet

#endif  // INLET_PASSES_PIPELINE_H_

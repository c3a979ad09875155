#ifndef INLET_PASSES_PIPELINE_H_
#define INLET_PASSES_PIPELINE_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <string_view>

#include "absl/status/status.h"
#include "ir/module.h"

namespace inlet {

enum class Layout : uint8_t { kUnchanged, kNchw, kNhwc };

struct PipelineOptions {
  // Also fold batch norm and scales into weights, which reads them, and recognize composites.
  bool optimize = false;
  // Of every convolution, pool and resize. The interface keeps its layout.
  Layout layout = Layout::kUnchanged;
  // The result is always verified; this finds the pass that is at fault.
  bool verify_each_pass = false;
  // Gets the graph before and after each pass, as lines of text.
  std::function<void(std::string_view text)> log;
  // Called after each run of a pass, and after verification.
  std::function<void(std::string_view pass, std::chrono::nanoseconds time)> report_time;
};

// Simplifies a module at level core, defines its symbols and verifies it. It may be run again with
// other options.
absl::Status RunPipeline(Module& module, const PipelineOptions& options = {});

}  // namespace inlet

#endif  // INLET_PASSES_PIPELINE_H_

#ifndef INLET_FRONTEND_LOAD_OPTIONS_H_
#define INLET_FRONTEND_LOAD_OPTIONS_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/format.h"
#include "ir/hint.h"
#include "ir/limits.h"
#include "ir/module.h"
#include "passes/part/part.h"
#include "passes/pipeline.h"

namespace inlet {

// Callbacks are optional, and are called on the thread that called Load.
struct LoadOptions {
  Format format = Format::kDetect;
  Level level = Level::kCore;
  Limits limits;
  // Of the checkpoint's tensors that are used.
  bool verify_checksums = true;
  // Leave every variable a named parameter, with its stored value.
  bool keep_variables = false;
  // Turn unknown operators into opaque calls.
  bool keep_unsupported = false;
  // As in PipelineOptions; for level core.
  bool optimize = false;
  Layout layout = Layout::kUnchanged;
  std::optional<std::vector<std::string>> passes;
  bool verify_each_pass = false;

  // Gets a line for each choice that was made for the caller, such as which outputs. A function
  // of a std::string_view fits too.
  std::function<void(const Diagnostic& note)> note;
  // Gets the graph before and after each pass.
  std::function<void(std::string_view text)> log;
  // Called as each stage or run of a pass ends. No two overlap, and a name may repeat.
  std::function<void(std::string_view stage, std::chrono::nanoseconds time)> report_time;
  // Called as each stage starts, with a total of 0, and during one whose size is known.
  std::function<void(std::string_view stage, int64_t done, int64_t total)> progress;
  // Gets the paths of all files that were opened, sorted, as a load or inspection ends or fails.
  std::function<void(const std::vector<std::string>& paths)> files_read;
  // Whose operators a text form may hold, besides those of core and tf. They outlive the module.
  std::vector<const Dialect*> dialects;
  // As in PipelineOptions.
  bool dequantize = false;

  // For a model with strings, tables or parsing: its network alone, or what prepares the inputs.
  Part part = Part::kWhole;
};

}  // namespace inlet

#endif  // INLET_FRONTEND_LOAD_OPTIONS_H_

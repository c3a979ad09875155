#ifndef INLET_FRONTEND_FRONTEND_H_
#define INLET_FRONTEND_FRONTEND_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "frontend/format.h"
#include "frontend/model_signature.h"
#include "ir/limits.h"
#include "ir/module.h"
#include "passes/pipeline.h"

namespace inlet {

namespace proto {
class GraphDef;
}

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
  bool verify_each_pass = false;

  // Gets a line for each choice that was made for the caller, such as which outputs.
  std::function<void(std::string_view note)> note;
  // Gets the graph before and after each pass.
  std::function<void(std::string_view text)> log;
  // Called as each stage or run of a pass ends. No two overlap, and a name may repeat.
  std::function<void(std::string_view stage, std::chrono::nanoseconds time)> report_time;
  // Called as each stage starts, with a total of 0, and during one whose size is known.
  std::function<void(std::string_view stage, int64_t done, int64_t total)> progress;
};

// Turns a saved model into a verified module. Loads are safe on separate threads, and a module
// keeps alive the mapped files that hold its weights.
class Frontend {
 public:
  explicit Frontend(LoadOptions options = {}) : options_(std::move(options)) {}

  // `path` is any file or folder of docs/formats.md. A missing one is NotFound.
  absl::StatusOr<std::unique_ptr<Module>> Load(std::string_view path,
                                               const ModelSignature& signature = {}) const;
  // The content of a model's file. Variables get values only from `signature.checkpoint`.
  absl::StatusOr<std::unique_ptr<Module>> LoadBytes(std::string bytes,
                                                    const ModelSignature& signature = {}) const;
  // The module does not refer to `graph`.
  absl::StatusOr<std::unique_ptr<Module>> Load(const proto::GraphDef& graph,
                                               const ModelSignature& signature = {}) const;

 private:
  LoadOptions options_;
};

}  // namespace inlet

#endif  // INLET_FRONTEND_FRONTEND_H_

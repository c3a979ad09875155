#ifndef INLET_TOOLS_CLI_SESSION_H_
#define INLET_TOOLS_CLI_SESSION_H_

#include <chrono>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "frontend/frontend.h"
#include "ir/module.h"
#include "support/output_file.h"
#include "tools/cli/console.h"
#include "tools/cli/options.h"

namespace inlet::cli {

// The part of the model that the flags select.
absl::StatusOr<ModelSignature> SelectionOf(const Options& options);

// What the commands share. It owns the module, so that `main` can exit without taking that apart.
class Session {
 public:
  // Descriptors for results and for messages.
  Session(int out, int err) : console(err), out_(out) {}

  // Imports the model, which may be in inlet's text form. It lives until the next call.
  absl::StatusOr<const Module*> Load(const ModelSignature& selection);
  absl::StatusOr<Inspection> Inspect(const ModelSignature& selection);

  // What no output may overwrite.
  std::vector<std::string> ModelPaths() const { return {options.model, options.checkpoint}; }
  // Lets `write` fill the file at `path`, or standard output if that is empty.
  absl::Status Emit(const std::string& path,
                    absl::FunctionRef<absl::Status(OutputFile&, Painter)> write);

  // Shows `work` as progress, and counts its time.
  absl::Status Stage(std::string_view name, absl::FunctionRef<absl::Status()> work);
  void PrintTimings();

  Options options;
  Console console;

 private:
  LoadOptions WithCallbacks(LoadOptions load);
  void AddTime(std::string_view stage, std::chrono::nanoseconds time);

  int out_;
  std::unique_ptr<Module> module_;
  std::set<std::string> notes_;  // Those shown, since a command may load twice.
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::vector<std::pair<std::string, std::chrono::nanoseconds>> timings_;
};

}  // namespace inlet::cli

#endif  // INLET_TOOLS_CLI_SESSION_H_

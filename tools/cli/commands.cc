#include "tools/cli/commands.h"

#include <string_view>

#include "support/input_files.h"

namespace inlet::cli {
namespace {

constexpr int kRefused = 1;
constexpr int kWrongUse = 2;

absl::Status Print(Session& session, std::string_view text) {
  return session.Emit("", [&](OutputFile& out, Painter) {
    out.Write(text);
    return absl::OkStatus();
  });
}

absl::Status Dispatch(Session& session) {
  const Options& options = session.options;
  if (options.help) return Print(session, Help(options.command));
  if (options.version) return Print(session, absl::StrCat("inlet ", kVersion, "\n"));
  if (options.command == kImport) return ImportCommand(session);
  if (options.command == kRun) return RunCommand(session);
  if (options.command == kInspect) return InspectCommand(session);
  return OpsCommand(session);
}

}  // namespace

int Execute(absl::Span<const std::string> words, Session& session) {
  Console& console = session.console;
  absl::StatusOr<Options> options = ParseOptions(words);
  if (!options.ok()) {
    console.Error(options.status().message());
    console.Write(words.empty() ? "\n" + Help(kNoCommand) : "Try 'inlet --help'.\n");
    return kWrongUse;
  }
  session.options = *std::move(options);
  const InputFiles inputs;
  absl::Status status = Dispatch(session);
  // A file that changed under us explains whatever else went wrong.
  if (!status.ok() && inputs.FindChanged() != nullptr) status = inputs.CheckUnchanged();
  console.HideProgress();
  if (session.options.timings) session.PrintTimings();
  if (status.ok()) return 0;
  console.Error(Diagnostic::Of(status));
  return kRefused;
}

}  // namespace inlet::cli

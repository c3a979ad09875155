#include "tools/program.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

#include "absl/strings/match.h"
#include "tools/cli/commands.h"
#include "tools/cli/signals.h"

namespace inlet {
namespace {

// Otherwise a file that we open could take a closed stream's number, and get its text.
void ReserveStandardStreams() {
  for (int stream = 0; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

// Programs that `bazel run` starts pass the variable on, so it counts only in our own runfiles,
// which are named after the program.
void ReturnFromRunfiles(const std::filesystem::path& program) {
  const char* folder = std::getenv("BUILD_WORKING_DIRECTORY");
  std::error_code error;
  if (folder != nullptr && absl::StrContains(std::filesystem::current_path(error).native(),
                                             "/" + program.filename().native() + ".runfiles/")) {
    std::filesystem::current_path(folder, error);
  }
}

// Each stage then reuses the pages of the one before, rather than faulting in new ones.
void KeepFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
}

}  // namespace

void RunProgram(const std::vector<std::string>& arguments) {
  ReserveStandardStreams();
  absl::Span<const std::string> words = arguments;
  if (!words.empty()) {
    ReturnFromRunfiles(words.front());
    words.remove_prefix(1);
  }
  KeepFreedMemory();
  cli::HandleEarlyEnds();

  cli::Session session(STDOUT_FILENO, STDERR_FILENO);
  // Taking a large module apart would only cost time.
  std::_Exit(cli::Execute(words, session));
}

}  // namespace inlet

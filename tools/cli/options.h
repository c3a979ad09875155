#ifndef INLET_TOOLS_CLI_OPTIONS_H_
#define INLET_TOOLS_CLI_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "frontend/frontend.h"
#include "tools/onnx/export.h"

namespace inlet::cli {

// Bits, so that a flag can name the commands that take it.
enum Command : uint8_t { kNoCommand = 0, kImport = 1, kRun = 2, kInspect = 4, kOps = 8 };

// What the command line asks for. Lists are kept as typed, joined by commas if a flag repeats.
struct Options {
  Command command = kNoCommand;
  bool help = false;
  bool version = false;
  std::string model;

  std::string inputs;
  std::string outputs;
  std::string pinned;
  std::string signature;
  std::vector<std::string> tags;
  std::string checkpoint;

  LoadOptions load;
  std::optional<Level> level;
  std::string operator_format;  // The reader whose operators `ops` lists.
  bool lists_host = false;
  bool require_static = false;
  bool timings = false;
  bool verbose = false;

  std::string emit;  // Empty for the command's default.
  std::string out;
  onnx::ExportOptions onnx;
  bool has_onnx_flag = false;

  std::string feeds;
  std::string expect;
  std::optional<uint64_t> seed;
  double tolerance = 1e-3;
};

// `words` follow the program's name. An error is a mistake in using the tool.
absl::StatusOr<Options> ParseOptions(absl::Span<const std::string> words);

// One screen, for a command or for the whole tool.
std::string Help(Command command);

}  // namespace inlet::cli

#endif  // INLET_TOOLS_CLI_OPTIONS_H_

#ifndef INLET_TOOLS_CLI_COMMANDS_H_
#define INLET_TOOLS_CLI_COMMANDS_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "tools/cli/session.h"

namespace inlet::cli {

inline constexpr std::string_view kVersion = "0.2.0";

// Does what `words`, which follow the program's name, ask for. Returns the exit status.
int Execute(absl::Span<const std::string> words, Session& session);

absl::Status ImportCommand(Session& session);
absl::Status RunCommand(Session& session);
absl::Status InspectCommand(Session& session);
absl::Status OpsCommand(Session& session);

}  // namespace inlet::cli

#endif  // INLET_TOOLS_CLI_COMMANDS_H_

#ifndef INLET_TOOLS_CLI_HINTS_H_
#define INLET_TOOLS_CLI_HINTS_H_

#include <string>
#include <vector>

#include "frontend/inspect.h"
#include "ir/hint.h"

// Turns the library's hints into flags.
namespace inlet::cli {

// Such as "--keep-variables".
std::string FlagOf(Option option);

// The text, with each hint as a flag that can be pasted into a shell.
std::string WithFlags(const Diagnostic& diagnostic);

// The command that an inspection of `model` suggests, as words that are not yet quoted.
std::vector<std::string> SuggestedCommand(const std::string& model, const Inspection& inspection);

// `word` as a shell reads it, quoted if it must be.
std::string ShellWord(const std::string& word);

}  // namespace inlet::cli

#endif  // INLET_TOOLS_CLI_HINTS_H_

#include "tools/cli/hints.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"

namespace inlet::cli {
namespace {

// Names come from the model, and the user will paste them into a shell.
std::string ShellQuoted(const std::string& word) {
  if (Printable(word) != word) return absl::StrCat("$'", absl::CEscape(word), "'");
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

}  // namespace

std::string FlagOf(Option option) {
  switch (option) {
    case Option::kInputs:
      return "--inputs";
    case Option::kOutputs:
      return "--outputs";
    case Option::kPinned:
      return "--set";
    case Option::kSignature:
      return "--signature";
    case Option::kTags:
      return "--tags";
    case Option::kCheckpoint:
      return "--checkpoint";
    case Option::kKeepVariables:
      return "--keep-variables";
    case Option::kKeepUnsupported:
      return "--keep-unsupported";
    case Option::kOpset:
      return "--opset";
    case Option::kPart:
      return "--part";
  }
  return "";
}

std::string WithFlags(const Diagnostic& diagnostic) {
  return diagnostic.Spell([](const Hint& hint) {
    return FlagOf(hint.option) + (hint.value ? "=" + ShellQuoted(*hint.value) : "");
  });
}

std::vector<std::string> SuggestedCommand(const std::string& model, const Inspection& inspection) {
  std::vector<std::string> words = {"inlet", "import", model};
  for (const Hint& hint : inspection.import_options) {
    words.push_back(FlagOf(hint.option) + (hint.value ? "=" + *hint.value : ""));
  }
  return words;
}

std::string ShellWord(const std::string& word) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("_-=/.,:+@", c);
  };
  return !word.empty() && std::ranges::all_of(word, is_plain) ? word : ShellQuoted(word);
}

}  // namespace inlet::cli

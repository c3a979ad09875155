#ifndef INLET_IR_TEXT_PARSER_H_
#define INLET_IR_TEXT_PARSER_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/module.h"

namespace inlet {

struct ParseOptions {
  Limits limits;
  // The folder that holds the text's side file. Without it, a text that has one is refused.
  std::optional<std::string> folder;
  // The text's own name in that folder. If it is a link, the side file may lie beside its target.
  std::string file_name;
  // Reads the whole side file once. Without this, only its size is checked.
  bool verify_checksum = true;
};

// Whether `bytes` start like the text form, of any version.
bool LooksLikeText(std::string_view bytes);

// Reads and verifies the text form of docs/text-form.md. Errors give the line and column.
absl::StatusOr<std::unique_ptr<Module>> ParseModule(std::string_view text,
                                                    absl::Span<const Dialect* const> dialects,
                                                    const ParseOptions& options = {});

// The same for a file, with its side file beside it. Errors also name the file.
absl::StatusOr<std::unique_ptr<Module>> ParseModuleFile(const std::string& path,
                                                        absl::Span<const Dialect* const> dialects,
                                                        const Limits& limits = {});

}  // namespace inlet

#endif  // INLET_IR_TEXT_PARSER_H_

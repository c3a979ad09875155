#include "ir/status.h"

#include <cstdint>

#include "support/utf8.h"

namespace inlet {
namespace {

// Not the -1 of broken UTF-8, and nothing that could steer a terminal.
bool IsPrintable(int32_t code) {
  const bool controls = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return !controls && !reorders;
}

}  // namespace

absl::Status WithContext(const absl::Status& status, std::string_view where) {
  if (status.ok()) return status;
  absl::Status result(status.code(), absl::StrCat(where, ": ", status.message()));
  status.ForEachPayload(
      [&](std::string_view key, const absl::Cord& payload) { result.SetPayload(key, payload); });
  return result;
}

std::string Printable(std::string_view name) {
  std::string text;
  while (!name.empty()) {
    const char* const start = name.data();
    const bool is_printable = IsPrintable(TakeUtf8(name));
    for (const char byte : std::string_view(start, name.data())) {
      if (is_printable) {
        text += byte;
      } else {
        absl::StrAppend(&text, "\\x", absl::Hex(static_cast<uint8_t>(byte), absl::kZeroPad2));
      }
    }
  }
  return text;
}

std::string Quoted(std::string_view name) { return absl::StrCat("'", Printable(name), "'"); }

}  // namespace inlet

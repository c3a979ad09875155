#include "ir/status.h"

#include <bit>
#include <cstdint>

namespace inlet {
namespace {

// The length of the character that `text` starts with; 0 if it is broken, or could steer a
// terminal.
size_t PrintableLength(std::string_view text) {
  const auto first = static_cast<uint8_t>(text[0]);
  const size_t length = std::countl_one(first);
  if (length == 0) return first >= 0x20 && first != 0x7f ? 1 : 0;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  uint32_t code = first & (0x7f >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  constexpr uint32_t kSmallest[] = {0, 0, 0xa0, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  const bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code < kSmallest[length] || code > 0x10ffff || surrogate || reorders ? 0 : length;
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
    if (const size_t length = PrintableLength(name); length > 0) {
      text.append(name.substr(0, length));
      name.remove_prefix(length);
    } else {
      absl::StrAppend(&text, "\\x", absl::Hex(static_cast<uint8_t>(name[0]), absl::kZeroPad2));
      name.remove_prefix(1);
    }
  }
  return text;
}

std::string Quoted(std::string_view name) { return absl::StrCat("'", Printable(name), "'"); }

}  // namespace inlet

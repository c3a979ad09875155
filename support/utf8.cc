#include "support/utf8.h"

namespace inlet {

void AppendUtf8(char32_t character, std::string& text) {
  const int following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
  constexpr uint8_t kLeads[] = {0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(kLeads[following] | character >> 6 * following);
  for (int i = following - 1; i >= 0; --i) {
    text += static_cast<char>(0x80 | (character >> 6 * i & 0x3f));
  }
}

int32_t TakeUtf8(std::string_view& text) {
  const uint8_t lead = text.front();
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  if (lead < 0xc2 || lead > 0xf4) return -1;
  const int following = 1 + (lead >= 0xe0) + (lead >= 0xf0);
  // The second byte's range rules out overlong forms, surrogates and what lies beyond Unicode.
  uint8_t low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  uint8_t high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  int32_t character = lead & 0x3f >> following;
  for (int i = 0; i < following; ++i, low = 0x80, high = 0xbf) {
    const uint8_t byte = text.empty() ? 0 : text.front();
    if (byte < low || byte > high) return -1;
    character = character << 6 | (byte & 0x3f);
    text.remove_prefix(1);
  }
  return character;
}

bool IsUtf8(std::string_view text) {
  while (!text.empty()) {
    if (TakeUtf8(text) < 0) return false;
  }
  return true;
}

}  // namespace inlet

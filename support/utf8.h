#ifndef INLET_SUPPORT_UTF8_H_
#define INLET_SUPPORT_UTF8_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace inlet {

// Whether UTF-8 can hold it, which rules out surrogates.
constexpr bool IsCodePoint(int64_t number) {
  return number >= 0 && number <= 0x10ffff && (number < 0xd800 || number > 0xdfff);
}

// `character` is a code point.
void AppendUtf8(char32_t character, std::string& text);

// Removes the first character from `text`, which is not empty. Broken UTF-8 gives -1, and loses the
// longest start of a valid sequence or else one byte, as the Unicode standard recommends.
int32_t TakeUtf8(std::string_view& text);

bool IsUtf8(std::string_view text);

}  // namespace inlet

#endif  // INLET_SUPPORT_UTF8_H_

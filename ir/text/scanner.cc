#include "ir/text/scanner.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/strip.h"

namespace inlet::text {
namespace {

bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

}  // namespace

bool IsIdentifier(std::string_view name) {
  return !name.empty() && !absl::ascii_isdigit(name[0]) &&
         std::ranges::all_of(name, IsWordCharacter);
}

Scanner::Scanner(std::string_view text) : text_(absl::StripPrefix(text, "\xef\xbb\xbf")) {
  Take(0);
}

std::string_view Scanner::Take(size_t length) {
  const std::string_view taken = text_.substr(position_, length);
  at_line_start_ = false;
  position_ += taken.size();
  while (!at_end()) {
    if (Peek() == '#') {
      position_ = std::min(text_.find_first_of("\r\n", position_), text_.size());
    } else if (absl::ascii_isspace(Peek())) {
      if (Peek() == '\n' || Peek() == '\r') at_line_start_ = true;
      ++position_;
    } else {
      break;
    }
  }
  return taken;
}

void Scanner::Rewind(size_t position) {
  if (ok()) position_ = position;
}

std::string_view Scanner::PeekWord() const {
  const std::string_view rest = text_.substr(position_);
  return {rest.begin(), std::ranges::find_if_not(rest, IsWordCharacter)};
}

bool Scanner::Accept(std::string_view punctuation) {
  if (!text_.substr(position_).starts_with(punctuation)) return false;
  Take(punctuation.size());
  return true;
}

bool Scanner::AcceptWord(std::string_view word) { return PeekWord() == word && Accept(word); }

void Scanner::Expect(std::string_view punctuation) {
  if (!Accept(punctuation)) FailExpecting(Quoted(punctuation));
}

std::string_view Scanner::Word(std::string_view what) {
  const size_t length = PeekWord().size();
  if (length == 0) FailExpecting(what);
  return Take(length);
}

std::string_view Scanner::Number() {
  size_t end = position_;
  for (; end < text_.size(); ++end) {
    const char c = text_[end];
    const bool may_be_sign = end == position_ || absl::ascii_tolower(text_[end - 1]) == 'e';
    if (!IsWordCharacter(c) && c != '.' && !(may_be_sign && (c == '-' || c == '+'))) break;
  }
  const size_t length = end - position_;
  if (length == 0) FailExpecting("a value");
  return Take(length);
}

std::string Scanner::String() {
  if (Peek() != '"') FailExpecting("a string in double quotes");
  std::string value;
  for (size_t i = position_ + 1; i < text_.size() && text_[i] != '\n';) {
    if (text_[i] == '"') {
      Take(i + 1 - position_);
      return value;
    }
    if (text_[i] != '\\') {
      value += text_[i++];
      continue;
    }
    // Unlike in C, \x takes just two digits.
    const std::string_view escape = text_.substr(i, text_.substr(i + 1, 1) == "x" ? 4 : 2);
    std::string byte;
    if (!Require(absl::CUnescape(escape, &byte) && byte.size() == 1, i, "bad escape in a string")) {
      return "";
    }
    value += byte;
    i += escape.size();
  }
  Require(false, position_, "this string does not end on its line");
  return "";
}

std::string Scanner::Name(std::string_view what) {
  return Peek() == '"' ? String() : std::string(Word(what));
}

void Scanner::Items(absl::FunctionRef<void()> item) {
  do {
    item();
  } while (Accept(","));
}

void Scanner::List(std::string_view close, absl::FunctionRef<void()> item) {
  if (Accept(close)) return;
  Items(item);
  if (!Accept(close)) FailExpecting(absl::StrCat("',' or '", close, "'"));
}

bool Scanner::Check(size_t position, const absl::Status& status) {
  if (status.ok() || !ok()) return ok();
  const std::string_view before = text_.substr(0, position);
  const size_t line_start = before.rfind('\n') + 1;  // npos + 1 is 0.
  status_ = WithContext(status, absl::StrCat("line ", std::ranges::count(before, '\n') + 1,
                                             ", column ", position - line_start + 1));
  position_ = text_.size();
  return false;
}

void Scanner::FailExpecting(std::string_view what) {
  const size_t shown = std::clamp<size_t>(PeekWord().size(), 1, 40);
  Require(false, position_, "expected ", what, ", but found ",
          at_end() ? "the end of the text" : Quoted(text_.substr(position_, shown)));
}

}  // namespace inlet::text

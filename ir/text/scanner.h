#ifndef INLET_IR_TEXT_SCANNER_H_
#define INLET_IR_TEXT_SCANNER_H_

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "ir/status.h"

namespace inlet::text {

// Letters, digits and underscores, not starting with a digit.
bool IsIdentifier(std::string_view name);

// Reads words, strings and punctuation, skipping space and comments. It keeps the first error and
// is at the end from then on, so every loop over it stops.
class Scanner {
 public:
  explicit Scanner(std::string_view text);

  // Where the next token starts.
  size_t position() const { return position_; }
  void Rewind(size_t position);
  bool at_end() const { return position_ == text_.size(); }
  // Whether no token comes before the next one on its line.
  bool at_line_start() const { return at_line_start_; }
  char Peek() const { return at_end() ? '\0' : text_[position_]; }
  // Letters, digits and underscores; empty if none are next.
  std::string_view PeekWord() const;

  bool Accept(std::string_view punctuation);
  bool AcceptWord(std::string_view word);
  void Expect(std::string_view punctuation);
  std::string_view Word(std::string_view what);
  // A word that may have a sign, a point and an exponent.
  std::string_view Number();
  std::string String();
  // A word or a string.
  std::string Name(std::string_view what);
  // Calls `item` for each of one or more items between commas.
  void Items(absl::FunctionRef<void()> item);
  // The same for a list that `close` ends, which may be empty.
  void List(std::string_view close, absl::FunctionRef<void()> item);

  bool ok() const { return status_.ok(); }
  const absl::Status& status() const { return status_; }
  // Keeps `status`, if it is an error, with the line and column. Returns ok().
  bool Check(size_t position, const absl::Status& status);
  template <typename... Pieces>
  bool Require(bool condition, size_t position, const Pieces&... message) {
    return condition ? ok() : Check(position, Invalid(message...));
  }
  void FailExpecting(std::string_view what);

 private:
  // Returns the next `length` bytes, and moves to the token after them.
  std::string_view Take(size_t length);

  std::string_view text_;
  size_t position_ = 0;
  bool at_line_start_ = true;
  absl::Status status_;
};

}  // namespace inlet::text

#endif  // INLET_IR_TEXT_SCANNER_H_

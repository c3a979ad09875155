#ifndef INLET_IR_HINT_H_
#define INLET_IR_HINT_H_

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "ir/status.h"

// Messages often say which option would help, but each front end has its own name for an option.
// So library code writes a Hint where the name belongs:
//
//   INLET_REQUIRE(has_rank, "give it a shape, as in ", Hint{Option::kInputs, "x[?,?]"});
//
// The status's message then ends in "ModelSignature::inputs='x[?,?]'", and the tool, through
// Diagnostic::Spell, prints "--inputs='x[?,?]'".
namespace inlet {

// What the caller of a load can choose.
enum class Option : uint8_t {
  kInputs,
  kOutputs,
  kPinned,
  kSignature,
  kTags,
  kCheckpoint,
  kKeepVariables,
  kKeepUnsupported,
  kOpset,
  kPart,
};

struct Hint {
  Option option;
  // A value to try, not escaped. Tensors are written as ParseTensorSpecs reads them, and tags with
  // commas between. Absent if the hint only names the option, or the option is a switch.
  std::optional<std::string> value;

  friend bool operator==(const Hint& a, const Hint& b) = default;
};

// The text of an error or a note, with the hints that are part of it.
class Diagnostic {
 public:
  // Each piece is a Hint, a Diagnostic or anything that StrCat takes.
  template <typename... Pieces>
  explicit Diagnostic(const Pieces&... pieces) {
    Append(pieces...);
  }
  template <std::convertible_to<std::string_view> Text>
  Diagnostic(const Text& text) : text_(text) {}  // NOLINT(google-explicit-constructor)

  // Hints are a payload of the status. They survive WithContext, but not a copy of the message.
  static Diagnostic Of(const absl::Status& status);
  absl::Status ToStatus(absl::StatusCode code = absl::StatusCode::kInvalidArgument) const;

  template <typename... Pieces>
  Diagnostic& Append(const Pieces&... pieces) {
    (Add(pieces), ...);
    return *this;
  }

  // With each hint worded for C++.
  const std::string& text() const { return text_; }
  operator std::string_view() const { return text_; }  // NOLINT(google-explicit-constructor)
  // With each hint in the words that `spell` gives it.
  std::string Spell(absl::FunctionRef<std::string(const Hint&)> spell) const;
  std::vector<Hint> hints() const;

 private:
  struct PlacedHint {
    size_t start;  // In `text_`.
    Hint hint;
  };

  template <typename Piece>
  void Add(const Piece& piece) {
    absl::StrAppend(&text_, piece);
  }
  void Add(const Hint& hint);
  void Add(const Diagnostic& other);

  std::string text_;
  std::vector<PlacedHint> hints_;
};

// Lets INLET_REQUIRE and Builder::Require take hints.
template <typename... Pieces>
  requires((std::same_as<Pieces, Hint> || std::same_as<Pieces, Diagnostic>) || ...)
[[gnu::cold, gnu::noinline]] absl::Status Invalid(const Pieces&... pieces) {
  return Diagnostic().Append(pieces...).ToStatus();
}

}  // namespace inlet

#endif  // INLET_IR_HINT_H_

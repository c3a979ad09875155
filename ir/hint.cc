#include "ir/hint.h"

#include "absl/strings/cord.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace inlet {
namespace {

// The payload has a line for each hint: "DISTANCE OPTION" or "DISTANCE OPTION ESCAPED_VALUE". The
// distance is from the end of the message, so that context can be put in front.
constexpr std::string_view kPayload = "inlet/hints";

std::string_view FieldName(Option option) {
  switch (option) {
    case Option::kInputs:
      return "ModelSignature::inputs";
    case Option::kOutputs:
      return "ModelSignature::outputs";
    case Option::kPinned:
      return "ModelSignature::pinned";
    case Option::kSignature:
      return "ModelSignature::key";
    case Option::kTags:
      return "ModelSignature::tags";
    case Option::kCheckpoint:
      return "ModelSignature::checkpoint";
    case Option::kKeepVariables:
      return "LoadOptions::keep_variables";
    case Option::kKeepUnsupported:
      return "LoadOptions::keep_unsupported";
    case Option::kOpset:
      return "onnx::Target::opset";
    case Option::kPart:
      return "LoadOptions::part";
  }
  return "an unknown option";
}

std::string InCpp(const Hint& hint) {
  return absl::StrCat(FieldName(hint.option), hint.value ? "=" + Quoted(*hint.value) : "");
}

}  // namespace

Diagnostic Diagnostic::Of(const absl::Status& status) {
  Diagnostic result(status.message());
  const std::string payload(status.GetPayload(kPayload).value_or(absl::Cord()));
  for (const std::string_view line : absl::StrSplit(payload, '\n', absl::SkipEmpty())) {
    const std::vector<std::string_view> fields = absl::StrSplit(line, absl::MaxSplits(' ', 2));
    size_t distance = 0;
    int option = 0;
    if (fields.size() < 2 || !absl::SimpleAtoi(fields[0], &distance) ||
        !absl::SimpleAtoi(fields[1], &option) || distance > result.text_.size()) {
      continue;
    }
    Hint hint{static_cast<Option>(option)};
    if (fields.size() == 3) absl::CUnescape(fields[2], &hint.value.emplace());
    // Not so if the payload was copied to a message with another ending.
    const size_t start = result.text_.size() - distance;
    if (status.message().substr(start).starts_with(InCpp(hint))) {
      result.hints_.push_back({start, std::move(hint)});
    }
  }
  return result;
}

absl::Status Diagnostic::ToStatus(absl::StatusCode code) const {
  absl::Status status(code, text_);
  std::string payload;
  for (const auto& [start, hint] : hints_) {
    absl::StrAppend(&payload, text_.size() - start, " ", static_cast<int>(hint.option),
                    hint.value ? " " + absl::CEscape(*hint.value) : "", "\n");
  }
  if (!payload.empty()) status.SetPayload(kPayload, absl::Cord(payload));
  return status;
}

std::string Diagnostic::Spell(absl::FunctionRef<std::string(const Hint&)> spell) const {
  std::string spelt;
  size_t done = 0;
  for (const auto& [start, hint] : hints_) {
    absl::StrAppend(&spelt, text_.substr(done, start - done), spell(hint));
    done = start + InCpp(hint).size();
  }
  return spelt + text_.substr(done);
}

std::vector<Hint> Diagnostic::hints() const {
  std::vector<Hint> hints;
  for (const PlacedHint& placed : hints_) hints.push_back(placed.hint);
  return hints;
}

void Diagnostic::Add(const Hint& hint) {
  hints_.push_back({text_.size(), hint});
  text_ += InCpp(hint);
}

void Diagnostic::Add(const Diagnostic& other) {
  for (const auto& [start, hint] : other.hints_) hints_.push_back({text_.size() + start, hint});
  text_ += other.text_;
}

}  // namespace inlet

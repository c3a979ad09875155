#include "frontend/keras/parse_json.h"

#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "ir/status.h"
#include "nlohmann/json.hpp"

namespace inlet::keras {
namespace {

constexpr size_t kMaxDepth = 256;
constexpr int64_t kMaxValues = 8'000'000;

// Python's bare NaN and Infinity pass through the parser as strings that start with this.
constexpr char kNumberMark = '\1';

std::string QuoteNonFinite(std::string_view text) {
  std::string quoted;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (in_string || i == text.size() || !text.substr(i).starts_with(word)) continue;
      absl::StrAppend(&quoted, "\"\\u0001", word, "\"");
      i += word.size();
    }
    if (i == text.size()) break;
    if (text[i] == '"') in_string = !in_string;
    if (text[i] == '\\' && i + 1 < text.size()) quoted += text[i++];
    quoted += text[i];
  }
  return quoted;
}

// The names of the methods are the library's.
class TreeBuilder {
 public:
  bool null() { return Add({}); }
  bool boolean(bool value) { return Add(Json::Bool(value)); }
  bool number_integer(int64_t value) { return Add(Json::Int(value)); }
  bool number_unsigned(uint64_t value) {
    const bool fits = value <= std::numeric_limits<int64_t>::max();
    return Add(fits ? Json::Int(static_cast<int64_t>(value))
                    : Json::Float(static_cast<double>(value)));
  }
  bool number_float(double value, const std::string&) { return Add(Json::Float(value)); }
  bool string(std::string& text) {
    double number = 0;
    const bool is_number =
        text.starts_with(kNumberMark) && absl::SimpleAtod(text.substr(1), &number);
    return Add(is_number ? Json::Float(number) : Json::String(text));
  }
  bool binary(nlohmann::json::binary_t&) { return false; }
  bool start_object(size_t) { return Open(Json::Dict()); }
  bool key(std::string& text) {
    open_.back().keys.push_back(text);
    return true;
  }
  bool end_object() { return Close(); }
  bool start_array(size_t) { return Open(Json::List()); }
  bool end_array() { return Close(); }
  bool parse_error(size_t position, const std::string&, const nlohmann::json::exception&) {
    status_ = Invalid("the JSON is damaged or cut short at byte ", position);
    return false;
  }

  absl::StatusOr<Json> Finish() {
    INLET_RETURN_IF_ERROR(status_);
    return std::move(open_.front().items.front());
  }

 private:
  bool Add(Json value) {
    if (++count_ > kMaxValues) return Exceed(absl::StrCat(kMaxValues, " values"));
    open_.back().items.push_back(std::move(value));
    return true;
  }
  bool Open(Json value) {
    open_.push_back(std::move(value));
    return open_.size() - 1 <= kMaxDepth || Exceed(absl::StrCat(kMaxDepth, " levels"));
  }
  bool Close() {
    Json value = std::move(open_.back());
    open_.pop_back();
    return Add(std::move(value));
  }
  bool Exceed(std::string_view limit) {
    status_ = absl::ResourceExhaustedError(absl::StrCat("the JSON is past the limit of ", limit));
    return false;
  }

  std::vector<Json> open_ = {Json::List()};  // The outermost receives the result.
  int64_t count_ = 0;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<Json> ParseJson(std::string_view text) {
  std::string quoted;
  if (absl::StrContains(text, "NaN") || absl::StrContains(text, "Infinity")) {
    text = quoted = QuoteNonFinite(text);
  }
  TreeBuilder builder;
  nlohmann::json::sax_parse(text.data(), text.data() + text.size(), &builder);
  return builder.Finish();
}

bool StartsAsJsonObject(std::string_view text) {
  return absl::StripLeadingAsciiWhitespace(absl::StripPrefix(text, "\xef\xbb\xbf"))
      .starts_with('{');
}

}  // namespace inlet::keras

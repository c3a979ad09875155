#include "ops/keras/json.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "ir/status.h"

namespace inlet::keras {
namespace {

const Json& Null() {
  static const auto* const null = new Json();
  return *null;
}

void AppendQuoted(std::string_view text, std::string& out) {
  out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    out += c >= 0 && c < ' ' ? absl::StrFormat("\\u%04x", c) : std::string(1, c);
  }
  out += '"';
}

std::string FloatText(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  return absl::StrFormat("%.17g", number);
}

void Append(const Json& value, std::string& out) {
  switch (value.kind) {
    case Json::Kind::kNull:
      return absl::StrAppend(&out, "null");
    case Json::Kind::kBool:
      return absl::StrAppend(&out, value.is_true() ? "true" : "false");
    case Json::Kind::kInt:
      return absl::StrAppend(&out, value.integer);
    case Json::Kind::kFloat:
      return absl::StrAppend(&out, FloatText(value.number));
    case Json::Kind::kString:
      return AppendQuoted(value.text, out);
    case Json::Kind::kTensor:
      return absl::StrAppend(&out, "{\"operand\": ", value.integer, "}");
    case Json::Kind::kList:
    case Json::Kind::kDict:
      out += value.is_list() ? '[' : '{';
      for (size_t i = 0; i < value.items.size(); ++i) {
        if (i > 0) out += ", ";
        if (value.is_dict()) {
          AppendQuoted(value.keys[i], out);
          out += ": ";
        }
        Append(value.items[i], out);
      }
      out += value.is_list() ? ']' : '}';
  }
}

}  // namespace

Json Json::Bool(bool value) {
  return {.kind = Kind::kBool, .integer = value, .number = value ? 1.0 : 0.0};
}
Json Json::Int(int64_t value) {
  return {.kind = Kind::kInt, .integer = value, .number = static_cast<double>(value)};
}
Json Json::Float(double value) { return {.kind = Kind::kFloat, .number = value}; }
Json Json::String(std::string value) { return {.kind = Kind::kString, .text = std::move(value)}; }
Json Json::List(std::vector<Json> items) {
  return {.kind = Kind::kList, .items = std::move(items)};
}
Json Json::Dict() { return {.kind = Kind::kDict}; }
Json Json::Operand(int64_t index) { return {.kind = Kind::kTensor, .integer = index}; }

bool Json::is_true() const { return number != 0 || !text.empty() || !items.empty() || is_tensor(); }

const Json* Json::Find(std::string_view key) const {
  const auto found = std::ranges::find(keys, key);
  return found == keys.end() ? nullptr : &items[found - keys.begin()];
}

const Json& Json::operator[](std::string_view key) const {
  const Json* found = Find(key);
  return found != nullptr ? *found : Null();
}

const Json& Json::at(size_t index) const {
  return is_list() && index < items.size() ? items[index] : Null();
}

void Json::Set(std::string_view key, Json value) {
  if (!is_dict()) *this = Dict();
  const size_t index = std::ranges::find(keys, key) - keys.begin();
  if (index == keys.size()) {
    keys.emplace_back(key);
    items.emplace_back();
  }
  items[index] = std::move(value);
}

std::string Json::ToString() const {
  std::string out;
  Append(*this, out);
  return out;
}

std::string Json::Excerpt() const {
  constexpr size_t kLength = 60;
  const std::string whole = is_tensor() ? "a tensor" : ToString();
  return Printable(whole.substr(0, kLength)) + (whole.size() > kLength ? "..." : "");
}

bool operator==(const Json& a, const Json& b) {
  if (a.is_number() && b.is_number()) return a.number == b.number;
  return a.kind == b.kind && a.integer == b.integer && a.text == b.text && a.keys == b.keys &&
         a.items == b.items;
}

}  // namespace inlet::keras

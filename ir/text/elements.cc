#include "ir/text/elements.h"

#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <iterator>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "ir/tensor.h"

namespace inlet::text {
namespace {

constexpr std::string_view kNanBits = "nan_";

template <typename T>
std::string BytesOf(T value, size_t width = sizeof(T)) {
  return {reinterpret_cast<const char*>(&value), width};
}

uint64_t BitsOf(std::string_view bytes) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), bytes.size());
  return bits;
}

Tensor ScalarOf(DType dtype, std::string_view bytes) {
  return *Tensor::View(dtype, {}, bytes, nullptr);
}

std::string Rounded(DType dtype, double value) {
  return std::string(Tensor::FromDoubles(dtype, {}, {value}).bytes());
}

template <typename T>
std::string Shortest(T value) {
  char buffer[32];
  const std::string text(buffer, std::to_chars(buffer, std::end(buffer), value).ptr);
  // A point, an exponent, or the n of "inf" tells a float from an integer.
  const bool looks_like_float = text.find_first_of(".en") != std::string::npos;
  return looks_like_float ? text : text + ".0";
}

std::optional<std::string> ParseNan(DType dtype, std::string_view hex) {
  uint64_t bits = 0;
  if (!absl::SimpleHexAtoi(hex, &bits)) return std::nullopt;
  std::string bytes = BytesOf(bits, ByteSize(dtype));
  const bool is_nan = BitsOf(bytes) == bits && std::isnan(ScalarOf(dtype, bytes).DoubleAt(0));
  return is_nan ? std::optional(bytes) : std::nullopt;
}

std::optional<std::string> ParseInteger(DType dtype, std::string_view text) {
  int64_t value = 0;
  if (uint64_t large = 0; dtype == DType::kUInt64) {
    return absl::SimpleAtoi(text, &large) ? std::optional(BytesOf(large)) : std::nullopt;
  }
  if (!absl::SimpleAtoi(text, &value)) return std::nullopt;
  std::string bytes = BytesOf(value, ByteSize(dtype));
  return ScalarOf(dtype, bytes).IntAt(0) == value ? std::optional(bytes) : std::nullopt;
}

}  // namespace

std::string FormatElement(DType dtype, std::string_view bytes) {
  if (dtype == DType::kBool) return bytes[0] != 0 ? "true" : "false";
  if (IsUnsigned(dtype)) return absl::StrCat(BitsOf(bytes));
  if (IsSigned(dtype)) return absl::StrCat(ScalarOf(dtype, bytes).IntAt(0));
  const double value = ScalarOf(dtype, bytes).DoubleAt(0);
  if (std::isnan(value)) {
    return bytes == Rounded(dtype, NAN) ? "nan" : absl::StrCat(kNanBits, absl::Hex(BitsOf(bytes)));
  }
  return dtype == DType::kFloat64 ? Shortest(value) : Shortest(static_cast<float>(value));
}

std::optional<std::string> ParseElement(DType dtype, std::string_view text) {
  if (dtype == DType::kBool && (text == "true" || text == "false")) return BytesOf(text == "true");
  if (!IsFloat(dtype)) return ParseInteger(dtype, text);
  if (absl::ConsumePrefix(&text, kNanBits)) return ParseNan(dtype, text);
  // Going through a double would round twice.
  if (float value = 0; dtype == DType::kFloat32) {
    return absl::SimpleAtof(text, &value) ? std::optional(BytesOf(value)) : std::nullopt;
  }
  double value = 0;
  return absl::SimpleAtod(text, &value) ? std::optional(Rounded(dtype, value)) : std::nullopt;
}

std::string FormatFloat(double value) {
  std::string text = FormatElement(DType::kFloat64, BytesOf(value));
  if (!std::isfinite(value) || static_cast<float>(value) != value) return text;
  const std::string narrow = Shortest(static_cast<float>(value)) + "f";
  return narrow.size() < text.size() ? narrow : text;
}

std::optional<double> ParseFloat(std::string_view text) {
  // The last letter of "inf", or of a NaN's bits, is no suffix.
  const bool is_word = absl::StrContains(text, 'n');
  const bool narrow = !is_word && absl::ConsumeSuffix(&text, "f");
  const DType dtype = narrow ? DType::kFloat32 : DType::kFloat64;
  const std::optional<std::string> bytes = ParseElement(dtype, text);
  return bytes ? std::optional(ScalarOf(dtype, *bytes).DoubleAt(0)) : std::nullopt;
}

}  // namespace inlet::text

#include "frontend/model_signature.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "ir/status.h"
#include "re2/re2.h"

namespace inlet {
namespace {

// Splits at the commas that are outside brackets.
std::vector<std::string_view> SplitList(std::string_view text) {
  std::vector<std::string_view> items;
  if (absl::StripAsciiWhitespace(text).empty()) return items;
  size_t start = 0;
  int64_t depth = 0;
  for (size_t i = 0; i <= text.size(); ++i) {
    if (i == text.size() || (text[i] == ',' && depth == 0)) {
      items.push_back(absl::StripAsciiWhitespace(text.substr(start, i - start)));
      start = i + 1;
    } else {
      depth += static_cast<int>(text[i] == '[') - static_cast<int>(text[i] == ']');
    }
  }
  return items;
}

absl::StatusOr<DimSpec> ParseDim(std::string_view text) {
  static const LazyRE2 kIdentifier = {R"([A-Za-z_]\w*)", RE2::Latin1};
  // The last two are how TensorFlow prints an unknown size.
  if (text == "?" || text == "-1" || text == "None") return DimSpec(kAnySize);
  if (RE2::FullMatch(text, *kIdentifier)) return DimSpec(std::string(text));
  int64_t size = 0;
  INLET_REQUIRE(absl::SimpleAtoi(text, &size) && size >= 0, Quoted(text),
                " is not a size, a word or '?'");
  return DimSpec(size);
}

absl::StatusOr<TensorSpec> ParseTensorSpec(std::string_view text) {
  static const LazyRE2 kSpec = {R"(([^\[\]=]+?)\s*(?:\[([^\[\]]*)\])?\s*(?:=\s*(\w+))?)",
                                RE2::Latin1};
  TensorSpec spec;
  std::optional<std::string_view> dims;
  std::optional<std::string_view> dtype_name;
  INLET_REQUIRE(RE2::FullMatch(text, *kSpec, &spec.name, &dims, &dtype_name),
                "expected NAME, NAME[SIZES] or NAME[SIZES]=DTYPE");
  if (dims) {
    spec.shape.emplace();
    for (std::string_view dim : SplitList(*dims)) {
      INLET_ASSIGN_OR_RETURN(spec.shape->emplace_back(), ParseDim(dim));
    }
  }
  if (dtype_name) {
    spec.dtype = ParseDType(*dtype_name).value_or(DType::kUnknown);
    INLET_REQUIRE(IsData(spec.dtype), Quoted(*dtype_name),
                  " is not a dtype such as float32, int64 or bool");
  }
  return spec;
}

}  // namespace

absl::StatusOr<std::vector<TensorSpec>> ParseTensorSpecs(std::string_view text) {
  std::vector<TensorSpec> specs;
  for (std::string_view item : SplitList(text)) {
    absl::StatusOr<TensorSpec> spec = ParseTensorSpec(item);
    if (!spec.ok()) return WithContext(spec.status(), Quoted(item));
    specs.push_back(*std::move(spec));
  }
  return specs;
}

absl::StatusOr<std::vector<PinnedTensor>> ParsePinnedTensors(std::string_view text) {
  std::vector<PinnedTensor> pinned;
  for (std::string_view item : SplitList(text)) {
    auto [name, value] =
        std::pair<std::string, std::string>(absl::StrSplit(item, absl::MaxSplits('=', 1)));
    absl::StripAsciiWhitespace(&name);
    absl::StripAsciiWhitespace(&value);
    INLET_REQUIRE(!name.empty() && !value.empty(), Quoted(item), ": expected NAME=VALUE");
    pinned.push_back({std::move(name), std::move(value)});
  }
  return pinned;
}

}  // namespace inlet

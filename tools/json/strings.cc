#include "tools/json/strings.h"

#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "ir/status.h"
#include "support/utf8.h"

namespace inlet::json {
namespace {

constexpr size_t kMostAxes = 64;

Json Nested(const Tensor& strings, int axis, int64_t& next) {
  if (axis == strings.rank()) return StringJson(strings.StringAt(next++));
  Json list = Json::array();
  for (int64_t i = 0; i < strings.dim(axis); ++i) list.push_back(Nested(strings, axis + 1, next));
  return list;
}

// The unordered kind, because the other copies what it has parsed, recursively.
using Parsed = nlohmann::json;

absl::Status Flatten(const Parsed& json, absl::Span<const int64_t> shape,
                     std::vector<std::string>& strings) {
  INLET_REQUIRE(shape.empty() ? !json.is_array() : json.is_array() && std::ssize(json) == shape[0],
                "its lists differ in length or depth; pad them with empty strings");
  if (json.is_array()) {
    for (const Parsed& item : json) INLET_RETURN_IF_ERROR(Flatten(item, shape.subspan(1), strings));
  } else if (json.is_string()) {
    strings.push_back(json.get<std::string>());
  } else {
    INLET_REQUIRE(json.size() == 1 && json.contains("b64") && json["b64"].is_string(),
                  R"(it must hold strings or {"b64": "..."}, but has a JSON )", json.type_name(),
                  json.is_number() ? "; numbers go in a .npy file" : "");
    const auto& text = json["b64"].get_ref<const std::string&>();
    std::string& bytes = strings.emplace_back();
    INLET_REQUIRE(absl::Base64Unescape(text, &bytes) || absl::WebSafeBase64Unescape(text, &bytes),
                  "string ", strings.size() - 1, " is not base64");
  }
  return absl::OkStatus();
}

}  // namespace

Json StringJson(std::string_view text) {
  return IsUtf8(text) ? Json(text) : Json::object({{"b64", absl::Base64Escape(text)}});
}

std::string FormatStrings(const Tensor& strings) {
  int64_t next = 0;
  return Dump(Nested(strings, 0, next)) + "\n";
}

absl::StatusOr<Tensor> ParseStrings(std::string_view text) {
  const Parsed json = Parsed::parse(text, nullptr, /*allow_exceptions=*/false);
  INLET_REQUIRE(!json.is_discarded(), R"(it is not JSON in UTF-8, such as ["one", "two"])");
  Shape shape;
  for (const Parsed* list = &json; list->is_array(); list = &list->front()) {
    shape.push_back(std::ssize(*list));
    INLET_REQUIRE(shape.size() <= kMostAxes, "its lists nest too deeply");
    if (list->empty()) break;
  }
  std::vector<std::string> strings;
  INLET_RETURN_IF_ERROR(Flatten(json, shape, strings));
  return Tensor::FromStrings(std::move(shape), std::move(strings));
}

}  // namespace inlet::json

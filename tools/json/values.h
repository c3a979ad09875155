#ifndef INLET_TOOLS_JSON_VALUES_H_
#define INLET_TOOLS_JSON_VALUES_H_

#include <string>

#include "ir/attribute.h"
#include "nlohmann/json.hpp"

namespace inlet::json {

using Json = nlohmann::ordered_json;

// One line of ASCII. A byte of a string that is not UTF-8 becomes U+FFFD.
std::string Dump(const Json& json);

template <typename Items, typename Convert>
Json Map(const Items& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

Json DTypeJson(DType dtype);
Json ShapeJson(const PartialShape& shape);
Json AttributeJson(const Attribute& attribute);

}  // namespace inlet::json

#endif  // INLET_TOOLS_JSON_VALUES_H_

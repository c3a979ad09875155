#include "tests/fuzz/json_mutator.h"

#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

namespace inlet {
namespace {

using keras::Json;

struct Place {
  Json* parent;
  size_t index;
};

void ListPlaces(Json& parent, std::vector<Place>& places) {
  for (size_t i = 0; i < parent.items.size(); ++i) {
    const std::string key = parent.is_dict() ? parent.keys[i] : "";
    if (key.ends_with("izer") || key.ends_with("_constraint") || key == "module" ||
        key == "registered_name" || key == "name" || key == "build_config") {
      continue;
    }
    places.push_back({&parent, i});
    if (key != "dtype") ListPlaces(parent.items[i], places);
  }
}

}  // namespace

void MutateJson(Json& root, std::mt19937& random) {
  std::vector<Place> places;
  ListPlaces(root, places);
  if (places.empty()) return;
  const auto [parent, index] = places[random() % places.size()];
  Json& value = parent->items[index];
  const Place other = places[random() % places.size()];
  static constexpr int64_t kEdges[] = {std::numeric_limits<int64_t>::max(),
                                       std::numeric_limits<int64_t>::min(), int64_t{1} << 31,
                                       -(int64_t{1} << 31), 1000};
  static constexpr const char* kWords[] = {"same",  "causal",  "channels_first",
                                           "int32", "float16", "bool"};
  const auto choice = random() % 8;
  if (choice == 0) {
    parent->items.erase(parent->items.begin() + index);
    if (parent->is_dict()) parent->keys.erase(parent->keys.begin() + index);
  } else if (choice == 1) {
    value = Json(other.parent->items[other.index]);
  } else if (choice == 2) {
    value = random() % 2 == 0 ? Json() : Json::Int(kEdges[random() % std::size(kEdges)]);
  } else if (value.kind == Json::Kind::kBool) {
    value = Json::Bool(!value.is_true());
  } else if (value.is_string()) {
    value.text = kWords[random() % std::size(kWords)];
  } else if (value.is_list() && !value.items.empty()) {
    value.items.push_back(Json(value.items.back()));
  } else {
    value = Json::Int(static_cast<int64_t>(random() % 9) - 3);
  }
}

}  // namespace inlet

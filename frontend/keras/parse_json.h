#ifndef INLET_FRONTEND_KERAS_PARSE_JSON_H_
#define INLET_FRONTEND_KERAS_PARSE_JSON_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "ops/keras/json.h"

namespace inlet::keras {

// JSON as Python writes it, so with NaN and Infinity. The result nests at most 256 deep, which
// bounds all that recurses along it.
absl::StatusOr<Json> ParseJson(std::string_view text);

// Whether `text` starts as a JSON object does.
bool StartsAsJsonObject(std::string_view text);

}  // namespace inlet::keras

#endif  // INLET_FRONTEND_KERAS_PARSE_JSON_H_

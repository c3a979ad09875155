#ifndef INLET_FRONTEND_KERAS_ARCHITECTURE_H_
#define INLET_FRONTEND_KERAS_ARCHITECTURE_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "ir/limits.h"
#include "ops/keras/layer.h"

namespace inlet::keras {

// From the saved `keras_version` and `backend`. Without the first, `model` tells the version.
absl::StatusOr<Producer> IdentifyProducer(std::string_view version, std::string_view backend,
                                          const Json& model);

// The model that {"class_name": ..., "config": ...} describes, with no values for its weights yet.
absl::StatusOr<std::shared_ptr<Layer>> ReadArchitecture(Json model, const Producer& producer,
                                                        const Limits& limits);

}  // namespace inlet::keras

#endif  // INLET_FRONTEND_KERAS_ARCHITECTURE_H_

#ifndef INLET_FRONTEND_KERAS_IMPORT_H_
#define INLET_FRONTEND_KERAS_IMPORT_H_

#include <memory>

#include "absl/status/statusor.h"
#include "frontend/reader.h"
#include "ops/keras/layer.h"

// What a Reader does with a model of layers, whatever container it came from.
namespace inlet::keras {

// The model's weights have their values.
absl::StatusOr<std::unique_ptr<Module>> ImportModel(const Layer& model, ReadJob& job);
// Fills in all but what describes the container. The weights need no values.
Inspection InspectModel(const Layer& model, const ReadJob& job);

}  // namespace inlet::keras

#endif  // INLET_FRONTEND_KERAS_IMPORT_H_

#ifndef INLET_FRONTEND_TFJS_LAYER_WEIGHTS_H_
#define INLET_FRONTEND_TFJS_LAYER_WEIGHTS_H_

#include "absl/status/status.h"
#include "frontend/tfjs/manifest.h"
#include "ops/keras/layer.h"

namespace inlet::tfjs {

// Gives the weights of a layers model their values, by name.
absl::Status AssignWeights(const StoredWeights& stored, keras::Layer& model);

}  // namespace inlet::tfjs

#endif  // INLET_FRONTEND_TFJS_LAYER_WEIGHTS_H_

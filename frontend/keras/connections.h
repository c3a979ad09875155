#ifndef INLET_FRONTEND_KERAS_CONNECTIONS_H_
#define INLET_FRONTEND_KERAS_CONNECTIONS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "ops/keras/layer.h"

// The graph of a model whose children have been read. A nested model that is called twice is copied
// twice, so a small file can stand for a huge graph: each call is paid for from a `budget`.
namespace inlet::keras {

// A chain from the first child, which is an InputLayer. `layers` is the saved list.
absl::StatusOr<Graph> ConnectInSequence(const Layer& model, const Json& layers, int64_t& budget);
// As the `inbound_nodes` in the saved configuration say, in the form of Keras 2 or of Keras 3.
absl::StatusOr<Graph> ConnectByNodes(const Layer& model, const Json& config, int64_t& budget);

absl::Status Spend(int64_t& budget, int64_t count);

}  // namespace inlet::keras

#endif  // INLET_FRONTEND_KERAS_CONNECTIONS_H_

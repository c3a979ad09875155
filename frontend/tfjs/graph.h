#ifndef INLET_FRONTEND_TFJS_GRAPH_H_
#define INLET_FRONTEND_TFJS_GRAPH_H_

#include "absl/status/status.h"
#include "frontend/tfjs/manifest.h"
#include "proto/graph.pb.h"

namespace inlet::tfjs {

// Fills `graph` from the topology of a graph model, with TensorFlow's operators for those that only
// TF.js has.
absl::Status ReadGraph(const Json& topology, proto::GraphDef& graph);

// Gives each Const the weight of its name.
absl::Status FillConstants(const StoredWeights& weights, proto::GraphDef& graph);

}  // namespace inlet::tfjs

#endif  // INLET_FRONTEND_TFJS_GRAPH_H_

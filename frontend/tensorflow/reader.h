#ifndef INLET_FRONTEND_TENSORFLOW_READER_H_
#define INLET_FRONTEND_TENSORFLOW_READER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "frontend/reader.h"

namespace inlet {

namespace proto {
class GraphDef;
}

// Reads GraphDefs, MetaGraphs and SavedModels with their checkpoints. It recognizes only binary
// ones, since protobuf's text has no mark; given any other file, it reads it or says what it is.
const Reader& TensorFlowReader();

// What that reader does, for a graph that is already parsed or was made from another format.
absl::StatusOr<Inspection> InspectGraphDef(const proto::GraphDef& graph, ReadJob& job);
absl::StatusOr<std::unique_ptr<Module>> ImportGraphDef(const proto::GraphDef& graph, ReadJob& job);

// Takes a module at level tf to the level that the job asks for. At level tf it gains shapes.
// If the model has a `checkpoint`, each variable that it reads must have a value.
absl::StatusOr<std::unique_ptr<Module>> LowerAsAsked(std::unique_ptr<Module> module, ReadJob& job,
                                                     std::string_view checkpoint = "");

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_READER_H_

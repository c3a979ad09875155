#ifndef INLET_FRONTEND_TENSORFLOW_INSPECT_H_
#define INLET_FRONTEND_TENSORFLOW_INSPECT_H_

#include <memory>

#include "absl/status/statusor.h"
#include "frontend/reader.h"
#include "frontend/tensorflow/read/locate.h"
#include "frontend/tensorflow/read/model_file.h"

namespace inlet {

// Describes the MetaGraph that the job's tags choose, and lists the signatures of all.
absl::StatusOr<Inspection> InspectModelFile(std::unique_ptr<ModelFile> file,
                                            const ModelLocation& location, const ReadJob& job);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_INSPECT_H_

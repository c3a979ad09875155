#ifndef INLET_FRONTEND_TENSORFLOW_READ_LOCATE_H_
#define INLET_FRONTEND_TENSORFLOW_READ_LOCATE_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "frontend/tensorflow/read/sniff.h"

namespace inlet {

struct CheckpointFiles {
  std::string prefix;
  std::vector<std::string> v1_tables;  // None for V2, whose index is at "`prefix`.index".
  bool is_missing = false;             // A SavedModel without its variables folder.
  std::string remark;                  // Tells which it is, if it is not the one that was named.
};

struct ModelLocation {
  std::string file;  // The one that holds the graph; empty for a model in memory.
  // If the path that led to the file also picked a checkpoint.
  std::optional<CheckpointFiles> checkpoint;
};

// `path` is a model's file, a SavedModel, serving or training folder, or a checkpoint beside its
// MetaGraph.
absl::StatusOr<ModelLocation> LocateModel(const std::string& path);

// The checkpoint at `named`, which is its prefix, one of its files or its folder. If that is empty:
// the model's own, within its folder, if it has one. A SavedModel's files need not exist.
absl::StatusOr<std::optional<CheckpointFiles>> LocateCheckpoint(const std::string& named,
                                                                const ModelLocation& model,
                                                                Container container);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_READ_LOCATE_H_

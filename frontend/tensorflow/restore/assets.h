#ifndef INLET_FRONTEND_TENSORFLOW_RESTORE_ASSETS_H_
#define INLET_FRONTEND_TENSORFLOW_RESTORE_ASSETS_H_

#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "proto/saved_model.pb.h"

namespace inlet {

// The files that a model reads while it loads, such as vocabularies.
struct Assets {
  static Assets Of(const proto::MetaGraphDef& meta_graph, std::string main_file);

  // `path` counts from the model's folder, and must obey OpenModelFile.
  absl::StatusOr<std::string> Read(std::string_view path) const;

  std::string main_file;  // Empty for a model in memory.
  // The path that TensorFlow's loader feeds to each of these nodes.
  absl::flat_hash_map<std::string, std::string> paths;
};

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_RESTORE_ASSETS_H_

#ifndef INLET_TOOLS_ONNX_EXPORT_H_
#define INLET_TOOLS_ONNX_EXPORT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "ir/module.h"

namespace inlet::onnx {

inline constexpr int kOpset = 21;

struct ExportOptions {
  // A model that would be larger keeps its weights in DataPath(). Protobuf reads less than 2 GiB.
  int64_t max_file_bytes = (int64_t{1} << 31) - 1;
  // Never overwritten: see OutputFile::Create.
  std::vector<std::string> models;
};

// The file beside `path` that holds the weights of a large model.
inline std::string DataPath(const std::string& path) { return path + ".data"; }

// Writes a core module as an ONNX model, whole or not at all. Any layout is right, but the result
// is smallest after the optimizing passes and the move to channels first.
absl::Status Export(const Module& module, const std::string& path,
                    const ExportOptions& options = {});

}  // namespace inlet::onnx

#endif  // INLET_TOOLS_ONNX_EXPORT_H_

#ifndef INLET_TOOLS_ONNX_EXPORT_H_
#define INLET_TOOLS_ONNX_EXPORT_H_

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "ir/hint.h"
#include "ir/module.h"
#include "tools/exporter.h"
#include "tools/onnx/target.h"

namespace inlet::onnx {

// Changes to the model's inputs, or to its outputs.
struct PortOptions {
  // The names, in the module, of images that the file has with the channels first.
  std::vector<std::string> as_nchw;
  // Empty, or a new name for each.
  std::vector<std::string> names;
};

struct ExportOptions {
  // A model that would be larger keeps its weights in DataPath(). Protobuf reads less than 2 GiB.
  int64_t max_file_bytes = (int64_t{1} << 31) - 1;
  // Never overwritten by the function Export: see OutputFile::Create.
  std::vector<std::string> models;
  Target target;
  PortOptions inputs;
  PortOptions outputs;
  // Is told of what may surprise whoever runs the file.
  std::function<void(const Diagnostic& note)> note;
};

class OnnxExporter : public Exporter {
 public:
  explicit OnnxExporter(ExportOptions options = {}) : options_(std::move(options)) {}

  void ChoosePasses(PipelineOptions& options) const override;
  absl::Status Export(const Module& module, Sink& sink) const override;

 private:
  ExportOptions options_;
};

inline constexpr char kDataSuffix[] = ".data";

// The file beside `path` that holds the weights of a large model.
inline std::string DataPath(const std::string& path) { return path + kDataSuffix; }

// Writes a core module as an ONNX file, whole or not at all. Any layout is right, but the result is
// smallest after the passes that OnnxExporter chooses.
absl::Status Export(const Module& module, const std::string& path,
                    const ExportOptions& options = {});

}  // namespace inlet::onnx

#endif  // INLET_TOOLS_ONNX_EXPORT_H_

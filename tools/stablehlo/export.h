#ifndef INLET_TOOLS_STABLEHLO_EXPORT_H_
#define INLET_TOOLS_STABLEHLO_EXPORT_H_

#include <functional>
#include <utility>

#include "absl/status/status.h"
#include "ir/hint.h"
#include "ir/module.h"
#include "tools/exporter.h"

namespace inlet::stablehlo {

struct ExportOptions {
  // Make the module's variables arguments after the inputs, and not constants of their stored
  // values.
  bool variables_as_arguments = false;
  // Is told of what may surprise whoever runs the file.
  std::function<void(const Diagnostic& note)> note;
};

// Writes a core module of static sizes as MLIR text: see docs/stablehlo.md. A module that is
// refused writes nothing to the sink.
class StableHloExporter : public Exporter {
 public:
  explicit StableHloExporter(ExportOptions options = {}) : options_(std::move(options)) {}

  absl::Status Export(const Module& module, Sink& sink) const override;

 private:
  ExportOptions options_;
};

}  // namespace inlet::stablehlo

#endif  // INLET_TOOLS_STABLEHLO_EXPORT_H_

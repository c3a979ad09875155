#include "tools/cli/import.h"

#include <functional>
#include <memory>
#include <utility>

#include "ir/status.h"
#include "tools/cli/commands.h"
#include "tools/cli/summary.h"
#include "tools/dot/export.h"
#include "tools/json/export.h"
#include "tools/onnx/export.h"
#include "tools/stablehlo/export.h"
#include "tools/text/export.h"

namespace inlet::cli {

std::unique_ptr<Exporter> ChooseExporter(const Options& options,
                                         const std::function<void(const Diagnostic&)>& note) {
  if (options.emit == "onnx") {
    onnx::ExportOptions onnx = options.onnx;
    onnx.note = note;
    return std::make_unique<onnx::OnnxExporter>(std::move(onnx));
  }
  if (options.emit == "stablehlo") {
    return std::make_unique<stablehlo::StableHloExporter>(stablehlo::ExportOptions{
        .variables_as_arguments = options.load.keep_variables, .note = note});
  }
  if (options.emit == "text") return std::make_unique<TextExporter>();
  if (options.emit == "json") return std::make_unique<JsonExporter>();
  if (options.emit == "dot") return std::make_unique<DotExporter>();
  return nullptr;
}

void AddPassesOf(const Exporter& exporter, LoadOptions& load) {
  PipelineOptions passes = {.optimize = load.optimize, .layout = load.layout};
  exporter.ChoosePasses(passes);
  load.optimize = passes.optimize;
  load.layout = passes.layout;
}

absl::Status ImportCommand(Session& session) {
  Options& options = session.options;
  INLET_ASSIGN_OR_RETURN(const ModelSignature selection, SelectionOf(session.options));
  const std::unique_ptr<Exporter> exporter =
      ChooseExporter(options, std::bind_front(&Console::Note, &session.console));
  if (exporter != nullptr) AddPassesOf(*exporter, options.load);
  INLET_ASSIGN_OR_RETURN(const Module* module, session.Load(selection));
  return session.Emit(options.out, [&](OutputFile& out, Painter paint) {
    if (exporter != nullptr) return exporter->Export(*module, out);
    WriteSummary(*module, out, paint);
    return absl::OkStatus();
  });
}

}  // namespace inlet::cli

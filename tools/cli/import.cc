#include <memory>
#include <utility>

#include "ir/status.h"
#include "tools/cli/commands.h"
#include "tools/cli/summary.h"
#include "tools/dot/export.h"
#include "tools/json/export.h"
#include "tools/onnx/export.h"
#include "tools/text/export.h"

namespace inlet::cli {
namespace {

// Null for the summary.
std::unique_ptr<Exporter> ChooseExporter(Session& session) {
  const Options& options = session.options;
  if (options.emit == "onnx") {
    onnx::ExportOptions onnx = options.onnx;
    onnx.note = [&](const Diagnostic& note) { session.console.Note(note); };
    return std::make_unique<onnx::OnnxExporter>(std::move(onnx));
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

}  // namespace

absl::Status ImportCommand(Session& session) {
  Options& options = session.options;
  INLET_ASSIGN_OR_RETURN(const ModelSignature selection, session.Selection());
  const std::unique_ptr<Exporter> exporter = ChooseExporter(session);
  if (exporter != nullptr) AddPassesOf(*exporter, options.load);
  INLET_ASSIGN_OR_RETURN(const Module* module, session.Load(selection));
  return session.Emit(options.out, [&](OutputFile& out, Painter paint) {
    if (exporter != nullptr) return exporter->Export(*module, out);
    WriteSummary(*module, out, paint);
    return absl::OkStatus();
  });
}

}  // namespace inlet::cli

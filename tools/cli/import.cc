#include <algorithm>
#include <memory>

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
std::unique_ptr<Exporter> ChooseExporter(const Options& options) {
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

absl::Status ExportOnnx(Session& session, const ModelSignature& selection) {
  Options& options = session.options;
  options.load.optimize = true;
  if (options.load.layout == Layout::kUnchanged) options.load.layout = Layout::kNchw;
  INLET_ASSIGN_OR_RETURN(const Module* module, session.Load(selection));
  if (!std::ranges::all_of(module->inputs(), [](Value input) { return input.rank() >= 0; })) {
    session.console.Note("ONNX's checker wants a rank for every input; state it with --inputs");
  }
  return session.Stage("export", [&] {
    return onnx::Export(*module, options.out, {.models = session.ModelPaths()});
  });
}

}  // namespace

absl::Status ImportCommand(Session& session) {
  Options& options = session.options;
  INLET_ASSIGN_OR_RETURN(const ModelSignature selection, session.Selection());
  if (options.emit == "onnx") return ExportOnnx(session, selection);
  const std::unique_ptr<Exporter> exporter = ChooseExporter(options);
  if (exporter != nullptr) AddPassesOf(*exporter, options.load);
  INLET_ASSIGN_OR_RETURN(const Module* module, session.Load(selection));
  return session.Emit(options.out, [&](OutputFile& out, Painter paint) {
    if (exporter != nullptr) return exporter->Export(*module, out);
    WriteSummary(*module, out, paint);
    return absl::OkStatus();
  });
}

}  // namespace inlet::cli

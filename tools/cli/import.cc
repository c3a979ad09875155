#include <algorithm>
#include <filesystem>
#include <functional>

#include "ir/status.h"
#include "ir/text/printer.h"
#include "tools/cli/commands.h"
#include "tools/cli/dot.h"
#include "tools/cli/json.h"
#include "tools/cli/summary.h"
#include "tools/onnx/export.h"

namespace inlet::cli {
namespace {

ByteWriter WriterOf(OutputFile& file) { return std::bind_front(&OutputFile::Write, &file); }

absl::Status WriteText(const Session& session, const Module& module, OutputFile& out) {
  if (!out.is_replacement() || !NeedsSideFile(module)) {
    PrintModule(module, WriterOf(out));
    return absl::OkStatus();
  }
  const std::filesystem::path path = session.options.out + ".weights";
  INLET_ASSIGN_OR_RETURN(OutputFile side_file, OutputFile::Create(path, session.ModelPaths()));
  PrintModule(module, WriterOf(out),
              {.side_file = WriterOf(side_file), .side_file_name = path.filename()});
  INLET_RETURN_IF_ERROR(out.Close());
  return side_file.Commit();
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
  const Options& options = session.options;
  INLET_ASSIGN_OR_RETURN(const ModelSignature selection, session.Selection());
  if (options.emit == "onnx") return ExportOnnx(session, selection);
  INLET_ASSIGN_OR_RETURN(const Module* module, session.Load(selection));
  return session.Emit(options.out, [&](OutputFile& out, Painter paint) {
    if (options.emit == "text") return WriteText(session, *module, out);
    if (options.emit == "json") {
      WriteJson(*module, out);
    } else if (options.emit == "dot") {
      WriteDot(*module, out);
    } else {
      WriteSummary(*module, out, paint);
    }
    return absl::OkStatus();
  });
}

}  // namespace inlet::cli

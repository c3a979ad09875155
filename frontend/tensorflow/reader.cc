#include "frontend/tensorflow/reader.h"

#include "absl/functional/function_ref.h"
#include "frontend/importer.h"
#include "frontend/tensorflow/advice.h"
#include "frontend/tensorflow/inspect.h"
#include "frontend/tensorflow/read/locate.h"
#include "frontend/tensorflow/read/model.h"
#include "frontend/tensorflow/restore/restored_model.h"
#include "frontend/tensorflow/selection.h"
#include "ir/status.h"
#include "ir/symbols.h"
#include "ir/verifier.h"
#include "passes/lower/lower.h"

namespace inlet {
namespace {

using ModuleOr = absl::StatusOr<std::unique_ptr<Module>>;

// The path may name a checkpoint as well as the graph's file.
absl::StatusOr<ModelLocation> LocationOf(const ReadJob& job) {
  if (job.path.empty()) return ModelLocation();
  return LocateModel(job.path);
}

absl::StatusOr<RestoreOptions> RestoreOptionsFor(Container container, const ReadJob& job) {
  const LoadOptions& options = job.options;
  RestoreOptions restore{
      .verify_checksums = options.verify_checksums, .limits = options.limits, .note = options.note};
  restore.main_file = job.file;
  if (options.progress) restore.progress = std::bind_front(options.progress, "checksums");
  INLET_ASSIGN_OR_RETURN(const ModelLocation location, LocationOf(job));
  INLET_ASSIGN_OR_RETURN(restore.checkpoint,
                         LocateCheckpoint(job.request.checkpoint, location, container));
  return restore;
}

// The messages end with this call, before lowering needs the memory.
ModuleOr BuildTfDialect(std::unique_ptr<ModelFile> file, const RestoreOptions& restore,
                        ReadJob& job) {
  const LoadOptions& options = job.options;
  INLET_ASSIGN_OR_RETURN(const int meta_graph, ChooseMetaGraph(*file, job.request.tags));
  INLET_ASSIGN_OR_RETURN(const std::unique_ptr<Model> model,
                         Model::Open(std::move(file), meta_graph, job.request.key));
  job.BeginStage("select");
  INLET_ASSIGN_OR_RETURN(const ModelSignature signature,
                         ResolveInterface(*model, job.request, options.limits, options.note));
  job.BeginStage("import");
  RestoredModel source(*model, restore);
  ModuleOr module = ImportGraph(source, model->nodes(), signature, options.limits);
  job.SplitOffStage("checkpoint", source.time());
  return module;
}

using FileOpener = absl::FunctionRef<absl::StatusOr<std::unique_ptr<ModelFile>>()>;

// Reads the model again, since its messages are gone by the time that lowering fails.
absl::StatusOr<std::vector<Hint>> FindCut(FileOpener open, const ReadJob& job) {
  INLET_ASSIGN_OR_RETURN(std::unique_ptr<ModelFile> file, open());
  INLET_ASSIGN_OR_RETURN(const int meta_graph, ChooseMetaGraph(*file, job.request.tags));
  INLET_ASSIGN_OR_RETURN(const std::unique_ptr<Model> model,
                         Model::Open(std::move(file), meta_graph, job.request.key));
  return SuggestCut(*model, job.request, job.options.limits);
}

ModuleOr ImportModelFile(FileOpener open, ReadJob& job) {
  INLET_ASSIGN_OR_RETURN(std::unique_ptr<ModelFile> file, open());
  if (!file->remark().empty()) job.Note(file->remark());
  INLET_ASSIGN_OR_RETURN(const RestoreOptions restore,
                         RestoreOptionsFor(file->content().container, job));
  INLET_ASSIGN_OR_RETURN(std::unique_ptr<Module> module,
                         BuildTfDialect(std::move(file), restore, job));
  const bool has_checkpoint = restore.checkpoint && !restore.checkpoint->is_missing;
  ModuleOr lowered =
      LowerAsAsked(std::move(module), job, has_checkpoint ? restore.checkpoint->prefix : "");
  if (!absl::IsUnimplemented(lowered.status())) return lowered;
  const absl::StatusOr<std::vector<Hint>> cut = FindCut(open, job);
  if (!cut.ok() || cut->empty()) return lowered;
  Diagnostic message = Diagnostic::Of(lowered.status());
  message.Append("\nThe largest part that was found to import is");
  for (const Hint& hint : *cut) message.Append(" ", hint);
  return message.ToStatus(absl::StatusCode::kUnimplemented);
}

absl::StatusOr<std::unique_ptr<ModelFile>> Parse(const ReadJob& job) {
  return ModelFile::Parse({job.bytes, job.owner}, job.options.format, job.name());
}

class TensorFlow final : public Reader {
 public:
  std::string_view name() const override { return "tensorflow"; }

  absl::StatusOr<std::string> Locate(const std::string& path) const override {
    INLET_ASSIGN_OR_RETURN(const ModelLocation location, LocateModel(path));
    return location.file;
  }

  bool Recognizes(std::string_view bytes) const override {
    const absl::StatusOr<Content> content = Sniff(bytes, Format::kDetect);
    return content.ok() && !content->is_text;
  }

  absl::StatusOr<Inspection> Inspect(ReadJob& job) const override {
    INLET_ASSIGN_OR_RETURN(std::unique_ptr<ModelFile> file, Parse(job));
    INLET_ASSIGN_OR_RETURN(const ModelLocation location, LocationOf(job));
    return InspectModelFile(std::move(file), location, job);
  }

  ModuleOr Import(ReadJob& job) const override {
    return ImportModelFile([&] { return Parse(job); }, job);
  }
};

}  // namespace

const Reader& TensorFlowReader() {
  static const auto* const reader = new TensorFlow();
  return *reader;
}

absl::StatusOr<Inspection> InspectGraphDef(const proto::GraphDef& graph, ReadJob& job) {
  return InspectModelFile(ModelFile::Borrow(graph), {}, job);
}

ModuleOr ImportGraphDef(const proto::GraphDef& graph, ReadJob& job) {
  return ImportModelFile([&] { return ModelFile::Borrow(graph); }, job);
}

ModuleOr LowerAsAsked(std::unique_ptr<Module> module, ReadJob& job, std::string_view checkpoint) {
  const LoadOptions& options = job.options;
  job.BeginStage("lower");
  ModuleOr core = LowerToCore(*module, {.keep_variables = options.keep_variables,
                                        .keep_unsupported = options.keep_unsupported,
                                        .annotate = options.level == Level::kTf,
                                        .note = options.note});
  if (!core.ok()) return core;
  for (const Variable& variable : (*core)->variables()) {
    INLET_REQUIRE(
        variable.stored || !variable.argument || checkpoint.empty() || options.keep_variables,
        "variable ", Quoted(variable.name), " has no value after restoring ", Printable(checkpoint),
        "; name the right one with ", Hint{Option::kCheckpoint},
        ", or leave variables as parameters with ", Hint{Option::kKeepVariables});
  }
  if (options.level == Level::kCore) return core;
  core->reset();
  job.BeginStage("verify");
  DefineSymbols(*module);
  INLET_RETURN_IF_ERROR(Verify(*module));
  return module;
}

}  // namespace inlet

#include "frontend/frontend.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "frontend/reader.h"
#include "frontend/tensorflow/reader.h"
#include "frontend/text_reader.h"
#include "ir/status.h"
#include "support/input_files.h"
#include "support/mapped_file.h"

namespace inlet {
namespace {

using ModuleOr = absl::StatusOr<std::unique_ptr<Module>>;

// Tells the caller, as it ends, which files were opened while it lived.
class FileList {
 public:
  explicit FileList(const LoadOptions& options) : options_(options) {}
  ~FileList() {
    if (options_.files_read) options_.files_read(files_.Paths());
  }

 private:
  const LoadOptions& options_;
  InputFiles files_;
};

// In the order in which they are asked. TensorFlow's is first, since the names and weights in a
// binary graph may hold any other format's mark.
std::vector<const Reader*> AllReaders() {
  std::vector<const Reader*> readers = RegisteredReaders();
  readers.insert(readers.begin(), {&TensorFlowReader(), &TextFormReader()});
  return readers;
}

// Gives the job the file that `reader` takes for the main one.
absl::Status OpenMainFile(const Reader& reader, ReadJob& job) {
  if (job.owner != nullptr && job.path.empty()) return absl::OkStatus();  // It is in memory.
  INLET_ASSIGN_OR_RETURN(std::string file, reader.Locate(job.path));
  if (job.owner != nullptr && file == job.file) return absl::OkStatus();
  INLET_ASSIGN_OR_RETURN(std::shared_ptr<const MappedFile> mapped, MappedFile::Open(file));
  job.file = std::move(file);
  job.bytes = mapped->bytes();
  job.owner = std::move(mapped);
  return absl::OkStatus();
}

// Empty unless the file has the mark of a format whose reader is not linked.
std::string_view MissingReader(std::string_view bytes) {
  std::string_view name;
  if (bytes.starts_with("\x89HDF")) name = "keras";
  if (bytes.starts_with("PK\3\4") && absl::StrContains(bytes, "model.weights.h5")) name = "keras";
  if (bytes.size() >= 8 && bytes.substr(4, 4) == "TFL3") name = "tflite";
  if (absl::StripLeadingAsciiWhitespace(absl::StripPrefix(bytes, "\xef\xbb\xbf"))
          .starts_with('{')) {
    if (absl::StrContains(bytes, "\"class_name\"")) name = "keras";
    if (absl::StrContains(bytes, "\"modelTopology\"")) name = "tfjs";
  }
  return std::ranges::count(RegisteredReaders(), name, &Reader::name) == 0 ? name : "";
}

// A file that no reader recognizes is TensorFlow's text, or that reader says what it is instead.
absl::StatusOr<const Reader*> ChooseReader(ReadJob& job) {
  for (const Reader* reader : AllReaders()) {
    if (OpenMainFile(*reader, job).ok() && reader->Recognizes(job.bytes)) return reader;
  }
  INLET_RETURN_IF_ERROR(OpenMainFile(TensorFlowReader(), job));
  if (const std::string_view missing = MissingReader(job.bytes); !missing.empty()) {
    // TensorFlow's reader says what the file is, and how to convert it.
    const absl::Status refusal = TensorFlowReader().Inspect(job).status();
    if (!refusal.ok()) {
      return Diagnostic(Diagnostic::Of(refusal), ". To read it as it is, a program must link ",
                        "@inlet//frontend/", missing)
          .ToStatus(absl::StatusCode::kUnimplemented);
    }
  }
  return &TensorFlowReader();
}

// A parser's error already starts with the file's name, and a line.
absl::Status NameFile(const absl::Status& status, const ReadJob& job) {
  const std::string file = Printable(job.file);
  if (file.empty() || status.message().starts_with(file + ":")) return status;
  return WithContext(status, file);
}

ModuleOr Simplify(ModuleOr module, ReadJob& job) {
  const LoadOptions& options = job.options;
  if (!module.ok()) return module;
  job.EndStage();
  if ((*module)->level() == Level::kTf) {
    INLET_REQUIRE(options.part == Part::kWhole, Hint{Option::kPart}, " needs level core");
    return module;
  }
  INLET_REQUIRE(options.level == Level::kCore, "a model of this format has no level tf");
  if (options.progress) options.progress("simplify", 0, 0);
  if (options.part != Part::kWhole) {
    // The default passes alone come first, so that no other option moves the border.
    INLET_RETURN_IF_ERROR(RunPipeline(**module));
    INLET_ASSIGN_OR_RETURN(*module, SelectPart(**module, options.part));
  }
  INLET_RETURN_IF_ERROR(RunPipeline(**module, {.optimize = options.optimize,
                                               .layout = options.layout,
                                               .passes = options.passes,
                                               .verify_each_pass = options.verify_each_pass,
                                               .log = options.log,
                                               .report_time = options.report_time,
                                               .note = options.note,
                                               .dequantize = options.dequantize}));
  return module;
}

ModuleOr Run(ReadJob& job) {
  const FileList files(job.options);
  INLET_ASSIGN_OR_RETURN(const Reader* reader, ChooseReader(job));
  ModuleOr module = reader->Import(job);
  job.bytes = {};
  job.owner.reset();
  module = Simplify(std::move(module), job);
  if (!module.ok()) return NameFile(module.status(), job);
  return module;
}

}  // namespace

ModuleOr Frontend::Load(std::string_view path, const ModelSignature& signature) const {
  ReadJob job(options_, signature);
  job.path = path;
  return Run(job);
}

ModuleOr Frontend::LoadBytes(std::string bytes, const ModelSignature& signature) const {
  ReadJob job(options_, signature);
  auto owner = std::make_shared<const std::string>(std::move(bytes));
  job.bytes = *owner;
  job.owner = std::move(owner);
  return Run(job);
}

ModuleOr Frontend::Load(const proto::GraphDef& graph, const ModelSignature& signature) const {
  const FileList files(options_);
  ReadJob job(options_, signature);
  return Simplify(ImportGraphDef(graph, job), job);
}

absl::StatusOr<Inspection> Frontend::Inspect(std::string_view path,
                                             const ModelSignature& selection) const {
  const FileList files(options_);
  ReadJob job(options_, selection);
  job.path = path;
  INLET_ASSIGN_OR_RETURN(const Reader* reader, ChooseReader(job));
  absl::StatusOr<Inspection> report = reader->Inspect(job);
  if (!report.ok()) return NameFile(report.status(), job);
  job.EndStage();
  report->file = job.file;
  return report;
}

absl::StatusOr<Inspection> Inspect(std::string_view path, const ModelSignature& selection,
                                   Format format) {
  return Frontend({.format = format}).Inspect(path, selection);
}

}  // namespace inlet

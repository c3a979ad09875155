#include "tools/cli/session.h"

#include "absl/strings/str_format.h"
#include "ir/status.h"
#include "passes/backend/static_shapes.h"

namespace inlet::cli {
namespace {

template <typename T>
absl::Status Store(std::string_view flag, absl::StatusOr<T> parsed, T& field) {
  if (!parsed.ok()) return WithContext(parsed.status(), flag);
  field = *std::move(parsed);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ModelSignature> SelectionOf(const Options& options) {
  ModelSignature selection{
      .key = options.signature, .tags = options.tags, .checkpoint = options.checkpoint};
  INLET_RETURN_IF_ERROR(Store("--inputs", ParseTensorSpecs(options.inputs), selection.inputs));
  INLET_RETURN_IF_ERROR(Store("--outputs", ParseTensorSpecs(options.outputs), selection.outputs));
  INLET_RETURN_IF_ERROR(Store("--set", ParsePinnedTensors(options.pinned), selection.pinned));
  return selection;
}

absl::StatusOr<const Module*> Session::Load(const ModelSignature& selection) {
  LoadOptions load = WithCallbacks(options.load);
  load.level = options.level.value_or(Level::kCore);
  INLET_ASSIGN_OR_RETURN(module_, Frontend(load).Load(options.model, selection));
  if (options.require_static) INLET_RETURN_IF_ERROR(RequireStatic(*module_));
  return module_.get();
}

absl::StatusOr<Inspection> Session::Inspect(const ModelSignature& selection) {
  return Frontend(WithCallbacks(options.load)).Inspect(options.model, selection);
}

LoadOptions Session::WithCallbacks(LoadOptions load) {
  load.note = [this](const Diagnostic& note) {
    if (notes_.insert(note.text()).second) console.Note(note);
  };
  load.progress = std::bind_front(&Console::ShowProgress, &console);
  if (options.timings) load.report_time = std::bind_front(&Session::AddTime, this);
  if (options.verbose) {
    load.verify_each_pass = true;
    load.log = [this](std::string_view text) {
      console.Write(text);
      if (!text.ends_with('\n')) console.Write("\n");
    };
  }
  return load;
}

absl::Status Session::Emit(const std::string& path,
                           absl::FunctionRef<absl::Status(OutputFile&, Painter)> write) {
  if (path.empty()) console.HideProgress();
  INLET_ASSIGN_OR_RETURN(OutputFile file, path.empty() ? OutputFile::Borrow(out_, "standard output")
                                                       : OutputFile::Create(path, ModelPaths()));
  return Stage("write", [&] {
    INLET_RETURN_IF_ERROR(write(file, path.empty() ? Painter(out_) : Painter()));
    return file.Commit();
  });
}

absl::Status Session::Stage(std::string_view name, absl::FunctionRef<absl::Status()> work) {
  console.ShowProgress(name);
  const auto start = std::chrono::steady_clock::now();
  absl::Status status = work();
  AddTime(name, std::chrono::steady_clock::now() - start);
  return status;
}

void Session::AddTime(std::string_view stage, std::chrono::nanoseconds time) {
  for (auto& [name, sum] : timings_) {
    if (name != stage) continue;
    sum += time;
    return;
  }
  timings_.emplace_back(stage, time);
}

void Session::PrintTimings() {
  AddTime("total", std::chrono::steady_clock::now() - start_);
  for (const auto& [stage, time] : timings_) {
    console.Write(absl::StrFormat("%10.2f ms  %s\n", time.count() / 1e6, stage));
  }
}

}  // namespace inlet::cli

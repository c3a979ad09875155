#include "tools/cli/session.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "ir/status.h"
#include "ir/text/parser.h"
#include "ops/core/ops.h"
#include "ops/tf/registry.h"
#include "passes/backend/static_shapes.h"
#include "passes/lower/lower.h"
#include "support/mapped_file.h"

namespace inlet::cli {
namespace {

bool SelectsNothing(const ModelSignature& selection) {
  return selection.inputs.empty() && selection.outputs.empty() && selection.pinned.empty() &&
         selection.key.empty() && selection.tags.empty() && selection.checkpoint.empty();
}

template <typename T>
absl::Status Store(std::string_view flag, absl::StatusOr<T> parsed, T& field) {
  if (!parsed.ok()) return WithContext(parsed.status(), flag);
  field = *std::move(parsed);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ModelSignature> Session::Selection() const {
  ModelSignature selection{.key = options.signature,
                           .tags = absl::StrSplit(options.tags, ',', absl::SkipEmpty()),
                           .checkpoint = options.checkpoint};
  INLET_RETURN_IF_ERROR(Store("--inputs", ParseTensorSpecs(options.inputs), selection.inputs));
  INLET_RETURN_IF_ERROR(Store("--outputs", ParseTensorSpecs(options.outputs), selection.outputs));
  INLET_RETURN_IF_ERROR(Store("--set", ParsePinnedTensors(options.pinned), selection.pinned));
  return selection;
}

bool Session::IsTextForm() const {
  const auto file = MappedFile::Open(options.model);
  return file.ok() && LooksLikeText((*file)->bytes());
}

absl::StatusOr<const Module*> Session::Load(const ModelSignature& selection) {
  LoadOptions load = WithCallbacks(options.load);
  load.level = options.level.value_or(Level::kCore);
  if (IsTextForm()) {
    INLET_REQUIRE(SelectsNothing(selection), Quoted(options.model),
                  " is in inlet's text form, whose interface is fixed: leave out --inputs, "
                  "--outputs, --set, --signature, --tags and --checkpoint");
    INLET_RETURN_IF_ERROR(LoadTextForm(load));
  } else {
    INLET_ASSIGN_OR_RETURN(module_, Frontend(load).Load(options.model, selection));
  }
  if (options.require_static) INLET_RETURN_IF_ERROR(RequireStatic(*module_));
  return module_.get();
}

LoadOptions Session::WithCallbacks(LoadOptions load) {
  load.note = [this](std::string_view note) { console.Note(note); };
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

absl::Status Session::LoadTextForm(const LoadOptions& load) {
  INLET_RETURN_IF_ERROR(Stage("parse", [&] {
    INLET_ASSIGN_OR_RETURN(
        module_,
        ParseModuleFile(options.model, {&core::CoreDialect(), &tf::TfDialect()}, load.limits));
    return absl::OkStatus();
  }));
  if (load.level == Level::kTf) {
    INLET_REQUIRE(module_->level() == Level::kTf, Quoted(options.model),
                  " is at level core, and cannot go back to level tf");
    return absl::OkStatus();
  }
  if (module_->level() == Level::kTf) {
    INLET_RETURN_IF_ERROR(Stage("lower", [&] {
      INLET_ASSIGN_OR_RETURN(module_,
                             LowerToCore(*module_, {.keep_variables = load.keep_variables,
                                                    .keep_unsupported = load.keep_unsupported}));
      return absl::OkStatus();
    }));
  }
  return RunPipeline(*module_, {.optimize = load.optimize,
                                .layout = load.layout,
                                .verify_each_pass = load.verify_each_pass,
                                .log = load.log,
                                .report_time = load.report_time});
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

#include "tools/python/model.h"

#include <sys/stat.h>

#include <filesystem>
#include <functional>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "frontend/frontend.h"
#include "ir/status.h"
#include "ir/text/printer.h"
#include "passes/backend/static_shapes.h"
#include "passes/rewrite/copy.h"
#include "support/input_files.h"
#include "support/output_file.h"
#include "tools/cli/feeds.h"
#include "tools/cli/import.h"
#include "tools/cli/json.h"
#include "tools/cli/summary.h"
#include "tools/python/arrays.h"
#include "tools/python/graph.h"

namespace inlet::python {

struct Sources {
  std::vector<std::string> models;  // As the caller named them: see OutputFile::Create.
  std::vector<std::pair<std::string, struct stat>> files;
  bool are_mapped = false;
};

namespace {

// Empty for an empty path.
std::string Absolute(const std::string& path) {
  std::error_code error;
  return std::filesystem::absolute(path, error);
}

LoadOptions WithLogging(const cli::Options& options, LongCall& call) {
  LoadOptions load = options.load;
  load.level = options.level.value_or(Level::kCore);
  load.note = std::bind_front(&LongCall::Note, &call);
  if (options.timings) {
    load.report_time = [&call](std::string_view stage, std::chrono::nanoseconds time) {
      call.Log("info", absl::StrFormat("%.2f ms in %s", time.count() / 1e6, stage));
    };
  }
  if (options.verbose) {
    load.verify_each_pass = true;
    load.log = [&call](std::string_view text) { call.Log("debug", text); };
  }
  return load;
}

// The tool loads a model with the passes that suit its exporter. Here those that the load left out
// run on a copy.
absl::Status ExportAfterPasses(const Exporter& exporter, const Module& module,
                               const LoadOptions& loaded, Sink& sink) {
  LoadOptions wanted = loaded;
  cli::AddPassesOf(exporter, wanted);
  if (loaded.passes || (wanted.optimize == loaded.optimize && wanted.layout == loaded.layout)) {
    return exporter.Export(module, sink);
  }
  const std::unique_ptr<Module> copy = CopyModule(module);
  INLET_RETURN_IF_ERROR(RunPipeline(
      *copy, {.optimize = wanted.optimize, .layout = wanted.layout, .note = loaded.note}));
  return exporter.Export(*copy, sink);
}

std::vector<cli::Feed> ConvertFeeds(const Module& module, const nb::dict& given) {
  std::vector<cli::Feed> feeds;
  std::vector<nb::object> values;
  for (const auto [name, value] : given) {
    feeds.push_back({nb::cast<std::string>(name)});
    values.push_back(nb::borrow(value));
  }
  const std::vector<DType> dtypes = ValueOrRaise(cli::FeedDTypes(module, feeds));
  for (size_t i = 0; i < feeds.size(); ++i) feeds[i].value = TensorOf(values[i], dtypes[i]);
  return feeds;
}

}  // namespace

Model Model::Load(const cli::Options& options, const ModelSignature& selection, bool map_files) {
  std::unique_ptr<Module> module;
  auto sources = std::make_shared<Sources>();
  sources->models = {Absolute(options.model), Absolute(options.checkpoint)};
  sources->are_mapped = map_files;
  LongCall call;
  call.Run([&] {
    const InputFiles inputs(/*copy=*/!map_files);
    auto loaded = Frontend(WithLogging(options, call)).Load(options.model, selection);
    for (const std::string& path : inputs.Paths()) {
      struct stat state = {};
      if (stat(path.c_str(), &state) == 0) sources->files.emplace_back(Absolute(path), state);
    }
    INLET_RETURN_IF_ERROR(inputs.CheckUnchanged());
    INLET_ASSIGN_OR_RETURN(module, std::move(loaded));
    return options.require_static ? RequireStatic(*module) : absl::OkStatus();
  });
  return {std::move(module), std::move(sources)};
}

void Model::WithSources(LongCall& call, absl::FunctionRef<absl::Status()> work) const {
  call.Run([&] {
    const InputFiles inputs;
    for (auto [path, state] : sources_->files) {
      // A file that was copied is free to have changed since.
      if (sources_->are_mapped || stat(path.c_str(), &state) == 0) InputFiles::Record(path, state);
    }
    if (!sources_->are_mapped) return work();
    INLET_REQUIRE(inputs.FindChanged() == nullptr, *inputs.FindChanged(),
                  " has changed since it was mapped; load the model again");
    absl::Status status = work();
    INLET_RETURN_IF_ERROR(inputs.CheckUnchanged());
    return status;
  });
}

std::string Model::Text() const {
  std::string text;
  LongCall call;
  WithSources(call, [&] {
    text = ToText(*module_);
    return absl::OkStatus();
  });
  return text;
}

nb::list Model::Run(const nb::dict& given, std::optional<uint64_t> seed) {
  const std::vector<cli::Feed> feeds = ConvertFeeds(*module_, given);
  std::vector<Tensor> results;
  LongCall call;
  WithSources(call, [&] {
    if (evaluator_ == nullptr || seed) {
      evaluator_ = std::make_unique<Evaluator>(*module_, seed.value_or(0));
    }
    INLET_ASSIGN_OR_RETURN(cli::BoundFeeds bound,
                           cli::BindFeeds(*module_, feeds, seed, *evaluator_));
    INLET_REQUIRE(seed || bound.unfed.empty(), "no value for ", bound.unfed,
                  "; add it to the feeds, or pass seed=N for random values");
    evaluator_->SetInterruptCheck(std::bind_front(&LongCall::CheckSignals, &call));
    INLET_ASSIGN_OR_RETURN(results, evaluator_->Run(std::move(bound.inputs)));
    return absl::OkStatus();
  });
  nb::list arrays;
  for (Tensor& result : results) arrays.append(ResultOf(std::move(result)));
  return arrays;
}

void Model::Export(const cli::Options& options) const {
  LongCall call;
  WithSources(call, [&] {
    INLET_ASSIGN_OR_RETURN(OutputFile file, OutputFile::Create(options.out, sources_->models));
    const LoadOptions loaded = WithLogging(options, call);
    if (const auto exporter = cli::ChooseExporter(options, loaded.note)) {
      INLET_RETURN_IF_ERROR(ExportAfterPasses(*exporter, *module_, loaded, file));
    } else {
      cli::WriteSummary(*module_, file, cli::Painter());
    }
    // An export that raises, for Ctrl-C or from a handler of its notes, leaves no file.
    INLET_RETURN_IF_ERROR(call.CheckSignals());
    return file.Commit();
  });
}

Model Model::Legalized(Target target, nb::handle decompose) const {
  std::shared_ptr<Module> copy;
  LongCall call;
  const auto ask_python = [&](const Node& node) {
    bool answer = false;
    const absl::Status asked = call.InPython([&] {
      const auto lease = std::make_shared<Lease>(copy);
      const absl::Cleanup end = [&] { lease->has_ended = true; };
      answer = static_cast<bool>(nb::bool_(decompose(NodeObject(lease, node))));
    });
    return asked.ok() && answer;
  };
  if (!decompose.is_none()) target.decompose = ask_python;
  WithSources(call, [&] {
    INLET_REQUIRE(module_->level() == Level::kCore, "only a model at level core can be legalized");
    copy = CopyModule(*module_);
    return Legalize(*copy, target);
  });
  return {std::move(copy), sources_};
}

nb::tuple InspectModel(const cli::Options& options, const ModelSignature& selection) {
  Inspection found;
  MemorySink json;
  LongCall call;
  call.Run([&] {
    INLET_ASSIGN_OR_RETURN(found,
                           Frontend(WithLogging(options, call)).Inspect(options.model, selection));
    cli::WriteJson(found, options.model, json);
    return absl::OkStatus();
  });
  nb::list notes;
  for (const Diagnostic& note : found.notes) notes.append(WithKeywords(note));
  return nb::make_tuple(json.bytes(), notes, HintList(found.import_options));
}

}  // namespace inlet::python

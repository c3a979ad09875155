#include "frontend/frontend.h"

#include <algorithm>

#include "frontend/importer.h"
#include "frontend/tensorflow/checkpoint/restored_model.h"
#include "frontend/tensorflow/read/locate.h"
#include "frontend/tensorflow/read/model.h"
#include "frontend/tensorflow/selection.h"
#include "ir/status.h"
#include "ir/symbols.h"
#include "ir/text/parser.h"
#include "ir/verifier.h"
#include "ops/core/ops.h"
#include "ops/tf/registry.h"
#include "passes/lower/lower.h"
#include "support/mapped_file.h"

namespace inlet {
namespace {

using Clock = std::chrono::steady_clock;
using ModuleOr = absl::StatusOr<std::unique_ptr<Module>>;

// What messages call a model that has no file.
constexpr std::string_view kInMemory = "<model>";

// Whether `specs` are empty, or only repeat what the module's interface is.
bool Restates(const std::vector<TensorSpec>& specs, const std::vector<std::string>& names,
              absl::Span<const Value> values) {
  const auto same_dim = [](const DimSpec& stated, Dim dim) {
    const int64_t* size = std::get_if<int64_t>(&stated);
    return size != nullptr && (*size == kAnySize || dim == Dim(*size));
  };
  if (!specs.empty() && specs.size() != names.size()) return false;
  for (size_t i = 0; i < specs.size(); ++i) {
    const TensorSpec& spec = specs[i];
    const Type& type = values[i].type();
    if (spec.name != names[i] && spec.name + ":0" != names[i]) return false;
    if (spec.dtype != DType::kUnknown && spec.dtype != type.dtype()) return false;
    if (spec.shape &&
        !(type.has_rank() && std::ranges::equal(*spec.shape, type.dims(), same_dim))) {
      return false;
    }
  }
  return true;
}

// One call of Load.
class Loader {
 public:
  Loader(const LoadOptions& options, const ModelSignature& request)
      : options_(options), request_(request) {
    Begin("read");
  }

  ModuleOr FromPath(const std::string& path) {
    INLET_ASSIGN_OR_RETURN(location_, LocateModel(path));
    INLET_ASSIGN_OR_RETURN(std::shared_ptr<const MappedFile> file,
                           MappedFile::Open(location_.file));
    const std::string_view bytes = file->bytes();
    return FromBytes({bytes, std::move(file)});
  }

  ModuleOr FromBytes(SharedBytes bytes) {
    if (options_.format != Format::kBinary && LooksLikeText(bytes.view)) {
      return FromTextForm(bytes.view);
    }
    INLET_ASSIGN_OR_RETURN(std::unique_ptr<ModelFile> file,
                           ModelFile::Parse(std::move(bytes), options_.format, Name()));
    if (!file->remark().empty() && options_.note) options_.note(file->remark());
    return FromMessages(std::move(file));
  }

  ModuleOr FromMessages(std::unique_ptr<ModelFile> file) {
    INLET_ASSIGN_OR_RETURN(std::unique_ptr<Module> module, Named(Import(std::move(file))));
    return Named(Finish(std::move(module)));
  }

 private:
  std::string_view Name() const { return location_.file.empty() ? kInMemory : location_.file; }

  ModuleOr Named(ModuleOr module) const {
    if (module.ok() || location_.file.empty()) return module;
    return WithContext(module.status(), Printable(location_.file));
  }

  void Begin(std::string_view stage) {
    End();
    stage_ = stage;
    start_ = Clock::now();
    if (options_.progress) options_.progress(stage, 0, 0);
  }

  void End() {
    if (!stage_.empty() && options_.report_time)
      options_.report_time(stage_, Clock::now() - start_);
    stage_ = {};
  }

  ModuleOr FromTextForm(std::string_view text) {
    const Dialect* const dialects[] = {&core::CoreDialect(), &tf::TfDialect()};
    INLET_ASSIGN_OR_RETURN(std::unique_ptr<Module> module,
                           location_.file.empty()
                               ? ParseModule(text, dialects, {.limits = options_.limits})
                               : ParseModuleFile(location_.file, dialects, options_.limits));
    INLET_REQUIRE(Restates(request_.inputs, module->input_names(), module->inputs()) &&
                      Restates(request_.outputs, module->output_names(), module->outputs()) &&
                      request_.pinned.empty() && request_.checkpoint.empty(),
                  Printable(Name()),
                  ": the interface and the weights of inlet's text form are fixed; choose others "
                  "when importing the TensorFlow model");
    INLET_REQUIRE(module->level() == Level::kTf || options_.level == Level::kCore,
                  Printable(Name()),
                  ": this is at level core, from which there is no way back to level tf");
    return Named(Finish(std::move(module)));
  }

  // The messages end with this call, before lowering needs the memory.
  ModuleOr Import(std::unique_ptr<ModelFile> file) {
    INLET_ASSIGN_OR_RETURN(RestoreOptions restore, RestoreOptionsFor(file->content().container));
    INLET_ASSIGN_OR_RETURN(const int meta_graph, ChooseMetaGraph(*file, request_.tags));
    INLET_ASSIGN_OR_RETURN(const std::unique_ptr<Model> model,
                           Model::Open(std::move(file), meta_graph));
    Begin("select");
    INLET_ASSIGN_OR_RETURN(const ModelSignature signature,
                           ResolveInterface(*model, request_, options_.limits, options_.note));
    Begin("import");
    RestoredModel source(*model, std::move(restore));
    ModuleOr module = ImportGraph(source, model->nodes(), signature, options_.limits);
    if (source.time().count() > 0 && options_.report_time) {
      options_.report_time("checkpoint", source.time());
      start_ += source.time();
    }
    return module;
  }

  absl::StatusOr<RestoreOptions> RestoreOptionsFor(Container container) const {
    RestoreOptions restore{
        .names_are_keys = container != Container::kSavedModel || !request_.checkpoint.empty(),
        .verify_checksums = options_.verify_checksums,
        .limits = options_.limits,
        .note = options_.note};
    if (options_.progress) restore.progress = std::bind_front(options_.progress, "checksums");
    INLET_ASSIGN_OR_RETURN(restore.checkpoint,
                           LocateCheckpoint(request_.checkpoint, location_, container));
    return restore;
  }

  ModuleOr Finish(std::unique_ptr<Module> module) {
    if (module->level() == Level::kTf) {
      Begin("lower");
      const LowerOptions lowering{.keep_variables = options_.keep_variables,
                                  .keep_unsupported = options_.keep_unsupported,
                                  .annotate = options_.level == Level::kTf};
      INLET_ASSIGN_OR_RETURN(std::unique_ptr<Module> core, LowerToCore(*module, lowering));
      if (options_.level == Level::kCore) module = std::move(core);
    }
    if (module->level() == Level::kTf) {
      Begin("verify");
      DefineSymbols(*module);
      INLET_RETURN_IF_ERROR(Verify(*module));
      End();
      return module;
    }
    End();
    if (options_.progress) options_.progress("simplify", 0, 0);
    INLET_RETURN_IF_ERROR(RunPipeline(*module, {.optimize = options_.optimize,
                                                .layout = options_.layout,
                                                .verify_each_pass = options_.verify_each_pass,
                                                .log = options_.log,
                                                .report_time = options_.report_time}));
    return module;
  }

  const LoadOptions& options_;
  const ModelSignature& request_;
  ModelLocation location_;
  std::string_view stage_;
  Clock::time_point start_;
};

}  // namespace

ModuleOr Frontend::Load(std::string_view path, const ModelSignature& signature) const {
  return Loader(options_, signature).FromPath(std::string(path));
}

ModuleOr Frontend::LoadBytes(std::string bytes, const ModelSignature& signature) const {
  auto owner = std::make_shared<const std::string>(std::move(bytes));
  const std::string_view view = *owner;
  return Loader(options_, signature).FromBytes({view, std::move(owner)});
}

ModuleOr Frontend::Load(const proto::GraphDef& graph, const ModelSignature& signature) const {
  return Loader(options_, signature).FromMessages(ModelFile::Borrow(graph));
}

}  // namespace inlet

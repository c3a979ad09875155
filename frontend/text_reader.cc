#include "frontend/text_reader.h"

#include <algorithm>
#include <filesystem>

#include "absl/container/flat_hash_set.h"
#include "frontend/tensorflow/reader.h"
#include "ir/text/parser.h"
#include "ops/composite/composite.h"
#include "ops/core/ops.h"
#include "ops/host/ops.h"
#include "ops/tf/registry.h"

namespace inlet {
namespace {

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

absl::Status CheckRequest(const ModelSignature& request, const Module& module) {
  const auto leave_out = [](Option option) {
    return Invalid("the interface and the weights of inlet's text form are fixed; leave out ",
                   Hint{option}, ", or import the original model");
  };
  if (!Restates(request.inputs, module.input_names(), module.inputs())) {
    return leave_out(Option::kInputs);
  }
  if (!Restates(request.outputs, module.output_names(), module.outputs())) {
    return leave_out(Option::kOutputs);
  }
  if (!request.pinned.empty()) return leave_out(Option::kPinned);
  if (!request.key.empty()) return leave_out(Option::kSignature);
  if (!request.tags.empty()) return leave_out(Option::kTags);
  if (!request.checkpoint.empty()) return leave_out(Option::kCheckpoint);
  return absl::OkStatus();
}

// Such a composite is valid, but a back end will not get it by its name, which may be a surprise.
void NoteMisnamedComposites(const Module& module, const LoadOptions& options) {
  if (!options.note) return;
  absl::flat_hash_set<std::string_view> noted;
  module.main().Walk([&](const Node& node) {
    const auto use = node.As<core::Composite>();
    if (!use || noted.contains(use->name())) return;
    const absl::Status status = composite::CheckUse(node);
    if (status.ok()) return;
    noted.insert(use->name());
    options.note(Diagnostic(node.Describe(), " is not what inlet defines as ", Quoted(use->name()),
                            ", so only its body counts: ", status.message()));
  });
}

class TextForm final : public Reader {
 public:
  std::string_view name() const override { return "text"; }
  bool Recognizes(std::string_view bytes) const override { return LooksLikeText(bytes); }

  absl::StatusOr<Inspection> Inspect(ReadJob&) const override {
    return Invalid("this is inlet's own text form, which needs no inspection; import it");
  }

  absl::StatusOr<std::unique_ptr<Module>> Import(ReadJob& job) const override {
    const LoadOptions& options = job.options;
    std::vector<const Dialect*> dialects = {&core::CoreDialect(), &host::HostDialect(),
                                            &tf::TfDialect()};
    dialects.insert(dialects.end(), options.dialects.begin(), options.dialects.end());
    ParseOptions parse = {.limits = options.limits, .verify_checksum = options.verify_checksums};
    if (const std::filesystem::path file = job.file; !file.empty()) {
      parse.folder = file.parent_path();
      parse.file_name = file.filename();
    }
    INLET_ASSIGN_OR_RETURN(std::unique_ptr<Module> module, ParseModule(job.bytes, dialects, parse));
    INLET_RETURN_IF_ERROR(CheckRequest(job.request, *module));
    NoteMisnamedComposites(*module, options);
    if (module->level() == options.level) return module;
    INLET_REQUIRE(module->level() == Level::kTf,
                  "this is at level core, from which there is no way back to level tf");
    return LowerAsAsked(std::move(module), job);
  }
};

}  // namespace

const Reader& TextFormReader() {
  static const auto* const reader = new TextForm();
  return *reader;
}

}  // namespace inlet

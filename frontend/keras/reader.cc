// The containers in which Keras saves a model.

#include "frontend/reader.h"

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "frontend/keras/architecture.h"
#include "frontend/keras/archive.h"
#include "frontend/keras/hdf5_file.h"
#include "frontend/keras/import.h"
#include "frontend/keras/parse_json.h"
#include "frontend/keras/weights.h"
#include "support/model_folder.h"

namespace inlet::keras {
namespace {

namespace fs = std::filesystem;

// The members of a .keras archive, which may also lie unpacked in a folder.
constexpr char kConfig[] = "config.json";
constexpr char kMetadata[] = "metadata.json";
constexpr char kWeights[] = "model.weights.h5";

constexpr std::string_view kPreface = R"(# Keras layers

inlet imports these $COUNT layers and operations of [Keras and TF.js](keras.md). A name that starts
with `ops.` is an operation of Keras 3, and one that starts with `tf.` is a TensorFlow function in a
model of Keras 2. A signature has the arguments of a call in parentheses, the options in braces and
the weights in brackets. An option marked `~` needs no check, and `...` stands for any others. An
option that inlet cannot honour is an error, never ignored.

`inlet ops --format=keras --emit=markdown` writes this page from the registry.
)";

bool IsHdf5(std::string_view bytes) { return bytes.starts_with("\x89HDF"); }
bool IsZip(std::string_view bytes) { return bytes.starts_with("PK\3\4"); }

struct SavedModel {
  std::string container;
  Json architecture;
  std::string version, backend;
  std::optional<Bytes> weights;
  std::string weights_path;  // Empty if they are in the main file.
  AssetSource assets = [](const std::string& path) { return absl::NotFoundError(path); };
};

// Empty if the file has no such attribute.
absl::StatusOr<std::string> ReadText(Hdf5File& file, const std::string& attribute) {
  const absl::StatusOr<std::vector<std::string>> strings = file.ReadStrings(".", attribute);
  if (absl::IsNotFound(strings.status())) return "";
  INLET_RETURN_IF_ERROR(strings.status());
  return absl::StrJoin(*strings, "");
}

absl::StatusOr<SavedModel> OpenHdf5(const Bytes& bytes, const ReadJob& job) {
  INLET_ASSIGN_OR_RETURN(const auto file, Hdf5File::Open(bytes, job.options.limits));
  INLET_ASSIGN_OR_RETURN(const std::string config, ReadText(*file, "model_config"));
  INLET_REQUIRE(!config.empty(), "this HDF5 file holds no architecture, at most weights. Name the ",
                "JSON of model.to_json() as the model and this file with ",
                Hint{Option::kCheckpoint}, ", or save the whole model with model.save()");
  SavedModel saved = {.container = "Keras HDF5", .weights = bytes};
  INLET_ASSIGN_OR_RETURN(saved.architecture, ParseJson(config));
  INLET_ASSIGN_OR_RETURN(saved.version, ReadText(*file, "keras_version"));
  INLET_ASSIGN_OR_RETURN(saved.backend, ReadText(*file, "backend"));
  return saved;
}

absl::StatusOr<Bytes> RequiredMember(const Bytes& archive, const std::string& name, bool verify,
                                     const ReadJob& job) {
  INLET_ASSIGN_OR_RETURN(const std::optional<Bytes> member,
                         ReadMember(archive, name, verify, job.options.limits));
  INLET_REQUIRE(member, "the archive has no ", name, ", so it is not what model.save() writes");
  return *member;
}

AssetSource AssetsIn(const Bytes& archive, const Limits& limits) {
  return [=](const std::string& path) -> absl::StatusOr<Bytes> {
    INLET_ASSIGN_OR_RETURN(const std::optional<Bytes> member,
                           ReadMember(archive, path, true, limits));
    if (!member) return absl::NotFoundError(path);
    return *member;
  };
}

AssetSource AssetsBeside(const std::string& file) {
  return [=](const std::string& path) -> absl::StatusOr<Bytes> {
    INLET_ASSIGN_OR_RETURN(const auto asset,
                           OpenModelFile(file, fs::path(file).replace_filename(path)));
    return Bytes(asset->bytes(), asset);
  };
}

absl::StatusOr<std::string> VersionIn(std::string_view metadata) {
  INLET_ASSIGN_OR_RETURN(const Json parsed, ParseJson(metadata));
  return parsed["keras_version"].text;
}

absl::StatusOr<SavedModel> OpenArchive(const Bytes& bytes, bool verify, const ReadJob& job) {
  SavedModel saved = {.container = "Keras archive", .assets = AssetsIn(bytes, job.options.limits)};
  INLET_ASSIGN_OR_RETURN(const Bytes config, RequiredMember(bytes, kConfig, true, job));
  INLET_ASSIGN_OR_RETURN(const Bytes metadata, RequiredMember(bytes, kMetadata, true, job));
  INLET_ASSIGN_OR_RETURN(saved.architecture, ParseJson(config.view()));
  INLET_ASSIGN_OR_RETURN(saved.version, VersionIn(metadata.view()));
  if (!job.request.checkpoint.empty()) return saved;
  INLET_ASSIGN_OR_RETURN(saved.weights, RequiredMember(bytes, kWeights, verify, job));
  return saved;
}

absl::StatusOr<SavedModel> OpenJson(const ReadJob& job) {
  SavedModel saved = {.container = "Keras architecture"};
  INLET_ASSIGN_OR_RETURN(saved.architecture, ParseJson(job.bytes));
  saved.version = saved.architecture["keras_version"].text;
  saved.backend = saved.architecture["backend"].text;
  if (fs::path(job.file).filename() != kConfig) return saved;
  saved.assets = AssetsBeside(job.file);
  const auto beside = [&](const char* name) {
    return OpenModelFile(job.file, fs::path(job.file).replace_filename(name));
  };
  if (const auto metadata = beside(kMetadata); metadata.ok() && saved.version.empty()) {
    INLET_ASSIGN_OR_RETURN(saved.version, VersionIn((*metadata)->bytes()));
  }
  const auto weights = beside(kWeights);
  if (absl::IsNotFound(weights.status()) || !job.request.checkpoint.empty()) return saved;
  INLET_RETURN_IF_ERROR(weights.status());
  saved.weights_path = (*weights)->path();
  INLET_ASSIGN_OR_RETURN(saved.weights, Bytes::Open(saved.weights_path));
  return saved;
}

absl::StatusOr<SavedModel> Open(bool verify, const ReadJob& job) {
  SavedModel saved;
  if (IsHdf5(job.bytes) || IsZip(job.bytes)) {
    INLET_ASSIGN_OR_RETURN(const Bytes bytes,
                           job.file.empty() ? Bytes(job.bytes, job.owner) : Bytes::Open(job.file));
    INLET_ASSIGN_OR_RETURN(
        saved, IsZip(job.bytes) ? OpenArchive(bytes, verify, job) : OpenHdf5(bytes, job));
  } else {
    INLET_ASSIGN_OR_RETURN(saved, OpenJson(job));
  }
  if (job.request.checkpoint.empty()) return saved;
  saved.weights_path = job.request.checkpoint;
  INLET_ASSIGN_OR_RETURN(saved.weights, Bytes::Open(saved.weights_path));
  if (!IsZip(saved.weights->view())) return saved;
  saved.assets = AssetsIn(*saved.weights, job.options.limits);
  INLET_ASSIGN_OR_RETURN(saved.weights, RequiredMember(*saved.weights, kWeights, verify, job));
  return saved;
}

absl::Status ReadWeights(const SavedModel& saved, const ReadJob& job, Layer& model) {
  INLET_REQUIRE(IsHdf5(saved.weights->view()), "the weights are not in HDF5; write them with ",
                "model.save_weights() to a name that ends in .h5");
  INLET_ASSIGN_OR_RETURN(const auto file, Hdf5File::Open(*saved.weights, job.options.limits));
  const bool for_unknown = job.options.keep_unsupported;
  for (const char* root : {"model_weights", "."}) {
    for (const char* list : {"layer_names", "layer_names0"}) {
      if (absl::IsNotFound(file->ReadStrings(root, list).status())) continue;
      return ReadListedWeights(*file, root, saved.weights_path.empty(), for_unknown, model);
    }
  }
  return ReadNestedWeights(*file, saved.assets, for_unknown, model);
}

bool HasWeights(const Layer& model) {
  return std::ranges::any_of(model.graph->calls, [](const LayerCall& call) {
    return call.layer != nullptr && (!call.layer->weights.empty() || !call.layer->children.empty());
  });
}

absl::Status Restore(const SavedModel& saved, const ReadJob& job, Layer& model) {
  INLET_REQUIRE(saved.weights || !HasWeights(model), "this is an architecture with no weights; ",
                "name their file with ", Hint{Option::kCheckpoint});
  if (!saved.weights) return absl::OkStatus();
  const absl::Status status = ReadWeights(saved, job, model);
  return saved.weights_path.empty() ? status : WithContext(status, Printable(saved.weights_path));
}

// Old architectures name no back end, and weights need not come from the one that they name.
std::string BackendOf(const SavedModel& saved, const ReadJob& job) {
  if (saved.weights_path.empty()) return saved.backend;
  const auto file = Hdf5File::Open(*saved.weights, job.options.limits);
  const std::string stored = file.ok() ? ReadText(**file, "backend").value_or("") : "";
  return stored.empty() ? saved.backend : stored;
}

absl::StatusOr<std::shared_ptr<Layer>> TakeModel(SavedModel& saved, const ReadJob& job) {
  INLET_REQUIRE(job.request.key.empty() && job.request.tags.empty(),
                "a Keras model has no signatures or tags; choose a part of it with ",
                Hint{Option::kOutputs});
  INLET_ASSIGN_OR_RETURN(
      const Producer producer,
      IdentifyProducer(saved.version, BackendOf(saved, job), saved.architecture));
  return ReadArchitecture(std::move(saved.architecture), producer, job.options.limits);
}

class KerasReader final : public Reader {
 public:
  std::string_view name() const override { return "keras"; }

  absl::StatusOr<std::string> Locate(const std::string& path) const override {
    std::error_code error;
    const fs::path config = fs::path(path) / kConfig;
    return fs::exists(config, error) ? config.string() : path;
  }

  bool Recognizes(std::string_view bytes) const override {
    if (IsZip(bytes)) {
      // The first member, or the list of all at the end.
      constexpr size_t kNear = 4096;
      const std::string_view end = bytes.substr(bytes.size() - std::min(bytes.size(), kNear));
      return absl::StrContains(bytes.substr(0, kNear), kMetadata) ||
             absl::StrContains(end, kWeights);
    }
    return IsHdf5(bytes) ||
           (StartsAsJsonObject(bytes) && absl::StrContains(bytes, "\"class_name\"") &&
            !absl::StrContains(bytes, "\"modelTopology\""));
  }

  absl::StatusOr<Inspection> Inspect(ReadJob& job) const override {
    INLET_ASSIGN_OR_RETURN(SavedModel saved, Open(/*verify=*/false, job));
    INLET_ASSIGN_OR_RETURN(const std::shared_ptr<Layer> model, TakeModel(saved, job));
    const absl::Status restored = Restore(saved, job, *model);
    Inspection report = InspectModel(*model, job);
    if (!restored.ok()) report.notes.push_back(Diagnostic::Of(restored));
    report.container = saved.container;
    report.is_text = StartsAsJsonObject(job.bytes);
    report.producer = "Keras";
    report.producer_version = saved.version;
    report.checkpoint = saved.weights_path;
    if (!job.request.checkpoint.empty()) {
      report.import_options.push_back({Option::kCheckpoint, job.request.checkpoint});
    }
    return report;
  }

  absl::StatusOr<std::unique_ptr<Module>> Import(ReadJob& job) const override {
    INLET_ASSIGN_OR_RETURN(SavedModel saved, Open(job.options.verify_checksums, job));
    INLET_ASSIGN_OR_RETURN(const std::shared_ptr<Layer> model, TakeModel(saved, job));
    job.BeginStage("checkpoint");
    INLET_RETURN_IF_ERROR(Restore(saved, job, *model));
    return ImportModel(*model, job);
  }

  OperatorList ListOperators() const override {
    OperatorList list = {.preface = kPreface};
    for (const LayerDef* def : AllLayers()) {
      const std::string_view signature = def->registration->signature;
      list.entries.push_back({absl::StrJoin(def->names, ", "),
                              std::string(signature.substr(0, signature.find(" # "))),
                              std::string(def->limit)});
    }
    return list;
  }
};

const bool kRegistered = RegisterReader(std::make_unique<KerasReader>());

}  // namespace
}  // namespace inlet::keras

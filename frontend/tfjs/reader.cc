// TensorFlow.js: a layers model is read as Keras's, and a graph model as TensorFlow's.

#include "frontend/tensorflow/reader.h"

#include <filesystem>
#include <memory>
#include <string>

#include "absl/strings/match.h"
#include "frontend/keras/architecture.h"
#include "frontend/keras/import.h"
#include "frontend/keras/parse_json.h"
#include "frontend/tfjs/graph.h"
#include "frontend/tfjs/layer_weights.h"

namespace inlet::tfjs {
namespace {

bool IsGraphModel(const Json& model) { return model["modelTopology"].Find("node") != nullptr; }

absl::StatusOr<Json> Parse(const ReadJob& job) {
  INLET_REQUIRE(
      job.request.checkpoint.empty() && job.request.key.empty() && job.request.tags.empty(),
      "a TF.js model names its own weights and has one signature, so it takes no ",
      Hint{Option::kCheckpoint}, ", ", Hint{Option::kSignature}, " or ", Hint{Option::kTags});
  return keras::ParseJson(job.bytes);
}

absl::StatusOr<std::shared_ptr<keras::Layer>> ReadLayers(const Json& model, const ReadJob& job) {
  const Json& topology = model["modelTopology"];
  const Json& config = topology.Find("model_config") ? topology["model_config"] : topology;
  INLET_ASSIGN_OR_RETURN(
      keras::Producer producer,
      keras::IdentifyProducer(topology["keras_version"].text, topology["backend"].text, config));
  producer.is_tfjs = true;
  return keras::ReadArchitecture(config, producer, job.options.limits);
}

absl::Status Restore(const Json& model, const ReadJob& job, keras::Layer& layers) {
  INLET_ASSIGN_OR_RETURN(const StoredWeights weights,
                         ReadManifest(model["weightsManifest"], job.file));
  return AssignWeights(weights, layers);
}

absl::Status Restore(const Json& model, const ReadJob& job, proto::GraphDef& graph) {
  INLET_ASSIGN_OR_RETURN(const StoredWeights weights,
                         ReadManifest(model["weightsManifest"], job.file));
  return FillConstants(weights, graph);
}

const Json& SignatureOf(const Json& model) {
  return model.Find("signature") ? model["signature"] : model["userDefinedMetadata"]["signature"];
}

// Turns the signature's keys among `specs` into names of tensors.
void ResolveKeys(const Json& ports, std::vector<TensorSpec>& specs) {
  for (TensorSpec& spec : specs) {
    const std::string& tensor = ports[spec.name]["name"].text;
    if (tensor.empty()) continue;
    if (spec.alias.empty()) spec.alias = spec.name;
    spec.name = tensor;
  }
}

// What the caller asks for, with the signature's inputs and outputs where they name none.
ModelSignature WithSignature(const Json& signature, ModelSignature request) {
  const Json &inputs = signature["inputs"], &outputs = signature["outputs"];
  if (request.inputs.empty() && request.pinned.empty()) {
    for (const std::string& key : inputs.keys) {
      // The converter lists the variables of some functions, although it has frozen them.
      if (inputs[key]["dtype"].text == "DT_RESOURCE") continue;
      request.inputs.push_back({.name = key, .if_needed = true});
    }
  }
  if (request.outputs.empty()) {
    for (const std::string& key : outputs.keys) request.outputs.push_back({key});
  }
  ResolveKeys(inputs, request.inputs);
  ResolveKeys(outputs, request.outputs);
  for (PinnedTensor& pinned : request.pinned) {
    if (inputs[pinned.name]["name"].is_true()) pinned.name = inputs[pinned.name]["name"].text;
  }
  return request;
}

class TfjsReader final : public Reader {
 public:
  std::string_view name() const override { return "tfjs"; }

  absl::StatusOr<std::string> Locate(const std::string& path) const override {
    std::error_code error;
    const std::filesystem::path manifest = std::filesystem::path(path) / "model.json";
    return std::filesystem::exists(manifest, error) ? manifest.string() : path;
  }

  bool Recognizes(std::string_view bytes) const override {
    return keras::StartsAsJsonObject(bytes) && absl::StrContains(bytes, "\"modelTopology\"");
  }

  absl::StatusOr<Inspection> Inspect(ReadJob& job) const override {
    INLET_ASSIGN_OR_RETURN(const Json model, Parse(job));
    Inspection report;
    absl::Status restored;
    if (IsGraphModel(model)) {
      proto::GraphDef graph;
      INLET_RETURN_IF_ERROR(ReadGraph(model["modelTopology"], graph));
      restored = Restore(model, job, graph);
      INLET_ASSIGN_OR_RETURN(report, InspectGraphDef(graph, job));
      if (SignatureOf(model)["outputs"].is_true()) report.import_options.clear();
    } else {
      INLET_ASSIGN_OR_RETURN(const std::shared_ptr<keras::Layer> layers, ReadLayers(model, job));
      restored = Restore(model, job, *layers);
      report = keras::InspectModel(*layers, job);
    }
    if (!restored.ok()) report.notes.push_back(Diagnostic::Of(restored));
    report.container = IsGraphModel(model) ? "TF.js graph model" : "TF.js layers model";
    report.is_text = true;
    report.producer = "TF.js";
    report.producer_version.clear();
    return report;
  }

  absl::StatusOr<std::unique_ptr<Module>> Import(ReadJob& job) const override {
    INLET_ASSIGN_OR_RETURN(const Json model, Parse(job));
    if (!IsGraphModel(model)) {
      INLET_ASSIGN_OR_RETURN(const std::shared_ptr<keras::Layer> layers, ReadLayers(model, job));
      INLET_RETURN_IF_ERROR(Restore(model, job, *layers));
      return keras::ImportModel(*layers, job);
    }
    proto::GraphDef graph;
    INLET_RETURN_IF_ERROR(ReadGraph(model["modelTopology"], graph));
    INLET_RETURN_IF_ERROR(Restore(model, job, graph));
    job.EndStage();
    const ModelSignature request = WithSignature(SignatureOf(model), job.request);
    ReadJob of_graph(job.options, request);
    absl::StatusOr<std::unique_ptr<Module>> module = ImportGraphDef(graph, of_graph);
    of_graph.EndStage();
    return module;
  }
};

const bool kRegistered = RegisterReader(std::make_unique<TfjsReader>());

}  // namespace
}  // namespace inlet::tfjs

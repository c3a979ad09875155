#include "frontend/tensorflow/selection.h"

#include <set>

#include "absl/strings/str_join.h"
#include "frontend/importer.h"
#include "frontend/tensorflow/decode.h"
#include "frontend/tensorflow/graph/nodes.h"
#include "frontend/tensorflow/import/tensor_names.h"
#include "frontend/tensorflow/read/signature_defs.h"
#include "frontend/tensorflow/results.h"
#include "ir/status.h"
#include "ops/tf/signature.h"
#include "passes/inference/type_inference.h"

namespace inlet {
namespace {

constexpr size_t kMaxListed = 12;

std::string More(size_t count) {
  return count > kMaxListed ? absl::StrCat("and ", count - kMaxListed, " more") : "";
}

absl::Status Ambiguous(Model& model, std::vector<std::string> tensors, const Limits& limits) {
  Diagnostic message("this is a training graph with several possible results; choose with ",
                     Hint{Option::kOutputs}, " from:");
  const std::string more = More(tensors.size());
  tensors.resize(std::min(tensors.size(), kMaxListed));
  const std::vector<PartialType> types = InferTensorTypes(model, tensors, limits);
  for (size_t i = 0; i < tensors.size(); ++i) {
    message.Append("\n  ", Printable(tensors[i]), "  ", types[i].dtype, ShapeText(types[i].shape));
  }
  return Invalid(message, more.empty() ? "" : "\n  ", more);
}

Diagnostic Chosen(const std::vector<std::string>& tensors) {
  std::vector<std::string> listed;
  for (size_t i = 0; i < std::min(tensors.size(), kMaxListed); ++i) {
    listed.push_back(Quoted(tensors[i]));
  }
  if (tensors.size() > kMaxListed) listed.push_back(More(tensors.size()));
  return Diagnostic("chose the output", tensors.size() == 1 ? " " : "s ",
                    absl::StrJoin(listed, ", "), "; name others with ", Hint{Option::kOutputs});
}

absl::Status GuessOutputs(Model& model, ModelSignature& request, const Limits& limits,
                          const std::function<void(const Diagnostic&)>& note) {
  ResultCandidates results = FindResults(model, limits);
  INLET_REQUIRE(results.passes_limit_at.empty(), "with those of node ",
                Quoted(results.passes_limit_at),
                ", too many results are unused to take them all; name the outputs with ",
                Hint{Option::kOutputs});
  INLET_REQUIRE(!results.tensors.empty(),
                model.file().content().container == Container::kSavedModel
                    ? "the SavedModel has no signature; export it with one, or use "
                    : "found no result that nothing uses; name the outputs with ",
                Hint{Option::kOutputs});
  if (results.is_training && results.tensors.size() > 1) {
    return Ambiguous(model, std::move(results.tensors), limits);
  }
  if (note) note(Chosen(results.tensors));
  for (std::string& tensor : results.tensors) request.outputs.push_back({std::move(tensor)});
  return absl::OkStatus();
}

// Writes out the names that are only ends of names. Signatures often call the same layers, so an
// end need only be unique in what the signature and the outputs depend on.
class NameCompleter {
 public:
  NameCompleter(Model& model, const proto::SignatureDef* signature, const Limits& limits)
      : graph_(model.nodes()), signature_(signature), names_(model, graph_, limits) {
    if (signature == nullptr) return;
    for (const TensorEntry& output : signature->outputs()) {
      roots_.push_back(NodeOfTensor(graph_, output.value().name()));
    }
  }

  absl::Status Run(ModelSignature& request) {
    std::vector<int> outputs;
    for (TensorSpec& output : request.outputs) {
      INLET_ASSIGN_OR_RETURN(outputs.emplace_back(), Complete(output, true));
    }
    roots_.insert(roots_.end(), outputs.begin(), outputs.end());
    for (TensorSpec& input : request.inputs) INLET_RETURN_IF_ERROR(Complete(input, false).status());
    for (PinnedTensor& pinned : request.pinned) {
      TensorSpec spec{pinned.name};
      INLET_RETURN_IF_ERROR(Complete(spec, false).status());
      pinned.name = std::move(spec.name);
    }
    return absl::OkStatus();
  }

 private:
  // Gives the node of the graph that is or holds the tensor.
  absl::StatusOr<int> Complete(TensorSpec& spec, bool is_output) {
    if (const int node = NodeOfTensor(graph_, spec.name); node >= 0) return node;
    if (signature_ != nullptr && spec.alias.empty() && !names_.Knows(spec.name)) {
      return NoSuchName(spec.name, is_output ? signature_->outputs() : signature_->inputs());
    }
    INLET_ASSIGN_OR_RETURN(const Place place, names_.Find(spec.name, Ancestors(graph_, roots_)));
    if (spec.alias.empty()) {
      spec.alias = absl::StrCat(spec.name.substr(0, spec.name.find(':')), ":", place.edge.port);
    }
    spec.name = place.Name();
    return place.outermost_node();
  }

  absl::Status NoSuchName(std::string_view name,
                          const google::protobuf::RepeatedPtrField<TensorEntry>& entries) {
    Suggester suggester(name.substr(0, name.find(':')));
    std::set<std::string> keys;
    for (const TensorEntry& entry : entries) keys.insert(Quoted(entry.key()));
    for (const TensorEntry& entry : entries) suggester.Consider(entry.key());
    names_.Suggest(suggester);
    return Invalid(Quoted(name), " is neither a tensor nor a key of the signature",
                   keys.empty() ? "" : ", which has ", absl::StrJoin(keys, ", "), suggester.Hint());
  }

  const NodeGraph& graph_;
  const proto::SignatureDef* signature_;
  TensorNames names_;
  std::vector<int> roots_;
};

}  // namespace

absl::StatusOr<ModelSignature> ResolveInterface(
    Model& model, const ModelSignature& request, const Limits& limits,
    const std::function<void(const Diagnostic&)>& note) {
  INLET_ASSIGN_OR_RETURN(const SignatureEntry* signature, ChooseSignature(model, request));
  ModelSignature resolved = request;
  if (signature != nullptr) {
    INLET_ASSIGN_OR_RETURN(resolved, ApplySignature(model, signature->value(), request));
  } else if (request.outputs.empty()) {
    INLET_RETURN_IF_ERROR(GuessOutputs(model, resolved, limits, note));
  }
  NameCompleter completer(model, signature != nullptr ? &signature->value() : nullptr, limits);
  INLET_RETURN_IF_ERROR(completer.Run(resolved));
  return resolved;
}

std::vector<PartialType> InferTensorTypes(Model& model, const std::vector<std::string>& tensors,
                                          const Limits& limits) {
  std::vector<PartialType> types(tensors.size());
  if (tensors.empty()) return types;
  ModelSignature signature;
  for (const std::string& tensor : tensors) signature.outputs.push_back({tensor});
  if (const auto module = ImportGraph(model, model.nodes(), signature, limits); module.ok()) {
    TypeInference().Run(**module).IgnoreError();  // The rest stays unknown.
    for (size_t i = 0; i < types.size(); ++i) {
      const Type& type = (*module)->outputs()[i].type();
      types[i] = {type.dtype(), tf::StaticPart(type)};
    }
  }
  return types;
}

}  // namespace inlet

#include "frontend/tensorflow/selection.h"

#include "absl/strings/str_join.h"
#include "frontend/importer.h"
#include "frontend/tensorflow/decode.h"
#include "frontend/tensorflow/read/signature_defs.h"
#include "frontend/tensorflow/results.h"
#include "ir/status.h"
#include "ops/tf/signature.h"
#include "passes/lower/lower.h"

namespace inlet {
namespace {

constexpr size_t kMaxListed = 12;

std::string More(size_t count) {
  return count > kMaxListed ? absl::StrCat("and ", count - kMaxListed, " more") : "";
}

absl::Status Ambiguous(Model& model, std::vector<std::string> tensors, const Limits& limits) {
  std::string message =
      "this is a training graph with several possible results; choose with --outputs from:";
  const std::string more = More(tensors.size());
  tensors.resize(std::min(tensors.size(), kMaxListed));
  const std::vector<PartialType> types = InferTensorTypes(model, tensors, limits);
  for (size_t i = 0; i < tensors.size(); ++i) {
    absl::StrAppend(&message, "\n  ", Printable(tensors[i]), "  ", types[i].dtype,
                    ShapeText(types[i].shape));
  }
  return Invalid(message, more.empty() ? "" : "\n  ", more);
}

std::string Chosen(const std::vector<std::string>& tensors) {
  std::vector<std::string> listed;
  for (size_t i = 0; i < std::min(tensors.size(), kMaxListed); ++i) {
    listed.push_back(Quoted(tensors[i]));
  }
  if (tensors.size() > kMaxListed) listed.push_back(More(tensors.size()));
  return absl::StrCat("chose the output", tensors.size() == 1 ? " " : "s ",
                      absl::StrJoin(listed, ", "), "; name others with --outputs");
}

}  // namespace

absl::StatusOr<ModelSignature> ResolveInterface(
    Model& model, const ModelSignature& request, const Limits& limits,
    const std::function<void(const Diagnostic&)>& note) {
  INLET_ASSIGN_OR_RETURN(const SignatureEntry* signature, ChooseSignature(model, request));
  if (signature != nullptr) return ApplySignature(model, signature->value(), request);
  if (!request.outputs.empty()) return request;

  ResultCandidates results = FindResults(model);
  INLET_REQUIRE(!results.tensors.empty(),
                model.file().content().container == Container::kSavedModel
                    ? "the SavedModel has no signature; export it with one, or use --outputs"
                    : "found no result that nothing uses; name the outputs with --outputs");
  if (results.is_training && results.tensors.size() > 1) {
    return Ambiguous(model, std::move(results.tensors), limits);
  }
  if (note) note(Chosen(results.tensors));
  ModelSignature resolved = request;
  for (std::string& tensor : results.tensors) resolved.outputs.push_back({std::move(tensor)});
  return resolved;
}

std::vector<PartialType> InferTensorTypes(Model& model, const std::vector<std::string>& tensors,
                                          const Limits& limits) {
  std::vector<PartialType> types(tensors.size());
  if (tensors.empty()) return types;
  ModelSignature signature;
  for (const std::string& tensor : tensors) signature.outputs.push_back({tensor});
  if (const auto module = ImportGraph(model, model.nodes(), signature, limits); module.ok()) {
    InferShapes(**module);
    for (size_t i = 0; i < types.size(); ++i) {
      const Type& type = (*module)->outputs()[i].type();
      types[i] = {type.dtype(), tf::StaticPart(type)};
    }
  }
  return types;
}

}  // namespace inlet

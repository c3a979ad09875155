#include "frontend/tensorflow/read/signature_defs.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "frontend/tensor_name.h"
#include "frontend/tensorflow/decode.h"
#include "frontend/tensorflow/graph/nodes.h"
#include "frontend/tensorflow/read/saved_function.h"
#include "ir/hint.h"
#include "ir/status.h"
#include "support/suggest.h"

namespace inlet {
namespace {

template <typename Entry>
std::vector<std::string_view> Keys(const std::vector<const Entry*>& entries) {
  std::vector<std::string_view> keys;
  keys.reserve(entries.size());
  for (const Entry* entry : entries) keys.push_back(entry->key());
  return keys;
}

std::string Listed(const std::vector<std::string_view>& keys) {
  return absl::StrCat("'", Printable(absl::StrJoin(keys, "', '")), "'");
}

// "node:index"; a malformed name is left for the importer to report.
std::string Canonical(std::string_view name) {
  const absl::StatusOr<TensorName> parsed = TensorName::Parse(name);
  return parsed.ok() ? parsed->ToString() : std::string(name);
}

// The inputs or the outputs of a signature.
struct Side {
  explicit Side(const google::protobuf::RepeatedPtrField<TensorEntry>& all) {
    for (const TensorEntry& entry : all) {
      entries.push_back(&entry);
      by_key.emplace(entry.key(), &entry);
    }
  }

  const TensorEntry* Find(std::string_view key) const {
    const auto found = by_key.find(key);
    return found != by_key.end() ? found->second : nullptr;
  }

  // `specs`, with the components of a sparse or ragged entry in place of its key.
  std::vector<TensorSpec> WithComponents(const std::vector<TensorSpec>& specs) const {
    std::vector<TensorSpec> plain;
    for (const TensorSpec& spec : specs) {
      const std::string prefix = spec.name + "/";
      if (spec.shape || Find(spec.name) || !(Find(prefix + "dense_shape") || Find(prefix + "0"))) {
        plain.push_back(spec);
        continue;
      }
      for (const TensorEntry* entry : entries) {
        if (entry->key().starts_with(prefix)) plain.push_back({entry->key()});
      }
    }
    return plain;
  }

  std::vector<const TensorEntry*> entries;
  absl::flat_hash_map<std::string_view, const TensorEntry*> by_key;
};

class Resolver {
 public:
  Resolver(const Model& model, const proto::SignatureDef& signature)
      : model_(model), inputs_(signature.inputs()), outputs_(signature.outputs()) {}

  absl::StatusOr<ModelSignature> Run(ModelSignature request) {
    request.inputs = inputs_.WithComponents(request.inputs);
    request.outputs = outputs_.WithComponents(request.outputs);
    const bool lists_inputs = !request.inputs.empty();
    const bool is_whole = !lists_inputs && std::ranges::all_of(request.outputs, [&](const auto& o) {
      return outputs_.Find(o.name) != nullptr;
    });
    if (request.outputs.empty()) {
      INLET_REQUIRE(!outputs_.entries.empty(), "the signature has no outputs; name some with ",
                    Hint{Option::kOutputs});
      for (const TensorEntry* entry : outputs_.entries) request.outputs.push_back({entry->key()});
    }
    for (TensorSpec& output : request.outputs) Rename(output, outputs_, inputs_);
    for (TensorSpec& input : request.inputs) INLET_RETURN_IF_ERROR(ResolveInput(input));
    for (PinnedTensor& pinned : request.pinned) {
      TensorSpec spec{pinned.name};
      Rename(spec, inputs_, outputs_);
      pinned.name = std::move(spec.name);
    }
    INLET_RETURN_IF_ERROR(AppendInputs(request, is_whole, lists_inputs));
    return request;
  }

 private:
  void Rename(TensorSpec& spec, const Side& own, const Side& other) {
    const TensorEntry* entry = own.Find(spec.name);
    if (entry == nullptr && NodeOfTensor(model_.nodes(), spec.name) >= 0) return;
    if (entry == nullptr) entry = other.Find(spec.name);
    if (entry == nullptr) return;  // It may be inside a function.
    if (spec.alias.empty()) spec.alias = entry->key();
    spec.name = Canonical(entry->value().name());
  }

  absl::Status ResolveInput(TensorSpec& input) {
    const TensorEntry* entry = inputs_.Find(input.name);
    Rename(input, inputs_, outputs_);
    return entry == nullptr ? absl::OkStatus() : Refine(input, entry->value());
  }

  absl::Status Refine(TensorSpec& input, const proto::TensorInfo& info) {
    PartialShape stated = info.has_tensor_shape() ? DecodeShape(info.tensor_shape()) : std::nullopt;
    const int node = NodeOfTensor(model_.nodes(), input.name);
    const bool is_placeholder =
        node >= 0 && model_.nodes().def(node).op().starts_with("Placeholder");
    if (!is_placeholder && input.dtype == DType::kUnknown) input.dtype = DecodeDType(info.dtype());
    // TensorFlow never checks a signature, so where the two disagree the graph is right.
    if (!stated || (is_placeholder &&
                    !Fits(DeclaredShape(model_.nodes().def(node), model_.graph()), *stated))) {
      return absl::OkStatus();
    }
    if (!input.shape) input.shape.emplace(stated->size(), DimSpec(kAnySize));
    INLET_REQUIRE(input.shape->size() == stated->size(), "input ", Quoted(input.alias),
                  " has shape ", ShapeText(stated), ", so its rank cannot be ",
                  input.shape->size());
    for (size_t axis = 0; axis < stated->size(); ++axis) {
      if ((*stated)[axis] < 0) continue;
      DimSpec& dim = (*input.shape)[axis];
      const int64_t* size = std::get_if<int64_t>(&dim);
      INLET_REQUIRE(size == nullptr || *size == kAnySize || *size == (*stated)[axis], "input ",
                    Quoted(input.alias), " has shape ", ShapeText(stated), ", so axis ", axis,
                    " cannot be ", *size);
      dim = (*stated)[axis];
    }
    return absl::OkStatus();
  }

  // Adds the signature's inputs that are not yet given: all of them if `is_whole`, or else those
  // that the outputs need.
  absl::Status AppendInputs(ModelSignature& request, bool is_whole, bool lists_inputs) {
    const NodeGraph& nodes = model_.nodes();
    absl::flat_hash_set<std::string> given;
    for (const TensorSpec& input : request.inputs) given.insert(Canonical(input.name));
    for (const PinnedTensor& pinned : request.pinned) given.insert(Canonical(pinned.name));

    // TensorFlow needs no value for an input that has a default. If all have one, as when the
    // default is a training batch, they are what the model is fed.
    const auto has_default = [&](const TensorEntry* entry) {
      const int node = NodeOfTensor(nodes, entry->value().name());
      return node >= 0 && nodes.def(node).op() == "PlaceholderWithDefault";
    };
    const bool uses_defaults = lists_inputs || !std::ranges::all_of(inputs_.entries, has_default);
    for (const TensorEntry* entry : inputs_.entries) {
      const int node = NodeOfTensor(nodes, entry->value().name());
      if (uses_defaults && has_default(entry)) continue;
      if (!is_whole && node < 0) continue;
      if (lists_inputs && !IsPlaceholderOp(nodes.def(node).op())) continue;
      TensorSpec input{entry->key()};
      input.if_needed = !is_whole || !IsNumeric(DecodeDType(entry->value().dtype()));
      INLET_RETURN_IF_ERROR(ResolveInput(input));
      if (given.insert(input.name).second) request.inputs.push_back(std::move(input));
    }
    return absl::OkStatus();
  }

  const Model& model_;
  Side inputs_;
  Side outputs_;
};

}  // namespace

std::vector<const SignatureEntry*> Signatures(const proto::MetaGraphDef& meta) {
  std::vector<const SignatureEntry*> sorted;
  for (const SignatureEntry& entry : meta.signature_def()) {
    if (!entry.key().starts_with("__saved_model_")) sorted.push_back(&entry);
  }
  std::ranges::stable_sort(sorted, {}, &SignatureEntry::key);
  return sorted;
}

absl::StatusOr<const SignatureEntry*> ChooseSignature(const Model& model,
                                                      const ModelSignature& request) {
  const std::vector<const SignatureEntry*> signatures = Signatures(model.meta_graph());
  const std::vector<std::string_view> keys = Keys(signatures);
  // TensorFlow Hub's name for the main signature is "default".
  const std::vector<std::string_view> wanted =
      request.key.empty() ? std::vector<std::string_view>{"serving_default", "default"}
                          : std::vector<std::string_view>{request.key};
  for (std::string_view key : wanted) {
    const auto found = std::ranges::find(keys, key);
    if (found != keys.end()) return signatures[found - keys.begin()];
  }
  if (request.key.empty() && signatures.size() == 1) return signatures[0];
  const auto is_tensor = [&](const TensorSpec& spec) {
    return NodeOfTensor(model.nodes(), spec.name) >= 0;
  };
  if (request.key.empty() && !request.outputs.empty() &&
      (keys.empty() || std::ranges::all_of(request.outputs, is_tensor))) {
    return nullptr;
  }
  const absl::Status& function = model.function_status();
  if (!function.ok() && !absl::IsNotFound(function)) {
    return WithContext(function,
                       "function " + Quoted(request.key.empty() ? kCallFunction : request.key));
  }
  const std::string choices =
      absl::StrCat(keys.empty() ? "" : Listed(keys),
                   keys.empty() || function.message().empty() ? "" : ", ", function.message());
  if (request.key.empty()) {
    if (choices.empty()) return nullptr;
    return Invalid(keys.empty() ? "the model has no signature" : "there are several signatures",
                   "; choose with ", Hint{Option::kSignature}, " from ", choices);
  }
  INLET_REQUIRE(!choices.empty(), "the model has no signatures; leave out ",
                Hint{Option::kSignature});
  return Invalid("there is no signature ", Quoted(request.key), "; choose with ",
                 Hint{Option::kSignature}, " from ", choices, DidYouMean(request.key, keys));
}

absl::StatusOr<ModelSignature> ApplySignature(const Model& model,
                                              const proto::SignatureDef& signature,
                                              const ModelSignature& request) {
  return Resolver(model, signature).Run(request);
}

}  // namespace inlet

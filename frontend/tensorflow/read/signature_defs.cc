#include "frontend/tensorflow/read/signature_defs.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "frontend/tensor_name.h"
#include "frontend/tensorflow/decode.h"
#include "frontend/tensorflow/graph/nodes.h"
#include "ir/status.h"
#include "support/suggest.h"

namespace inlet {
namespace {

template <typename Entry>
std::vector<const Entry*> Sorted(const google::protobuf::RepeatedPtrField<Entry>& entries) {
  std::vector<const Entry*> sorted;
  sorted.reserve(entries.size());
  for (const Entry& entry : entries) sorted.push_back(&entry);
  std::ranges::stable_sort(sorted, {}, [](const Entry* e) { return std::string_view(e->key()); });
  return sorted;
}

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

absl::StatusOr<std::string> TensorOf(const TensorEntry& entry) {
  INLET_REQUIRE(entry.value().has_name(), "the signature's ", Quoted(entry.key()),
                " is a sparse or ragged tensor; name its parts with --inputs and --outputs");
  return Canonical(entry.value().name());
}

// The inputs or the outputs of a signature.
struct Side {
  explicit Side(const google::protobuf::RepeatedPtrField<TensorEntry>& all)
      : entries(Sorted(all)) {}

  const TensorEntry* Find(std::string_view key) const {
    const auto at = std::ranges::lower_bound(
        entries, key, {}, [](const TensorEntry* e) { return std::string_view(e->key()); });
    return at != entries.end() && (*at)->key() == key ? *at : nullptr;
  }

  std::vector<const TensorEntry*> entries;
};

class Resolver {
 public:
  Resolver(const Model& model, const proto::SignatureDef& signature)
      : model_(model), inputs_(signature.inputs()), outputs_(signature.outputs()) {}

  absl::StatusOr<ModelSignature> Run(ModelSignature request) {
    const bool lists_inputs = !request.inputs.empty();
    const bool is_whole = !lists_inputs && std::ranges::all_of(request.outputs, [&](const auto& o) {
      return outputs_.Find(o.name) != nullptr;
    });
    if (request.outputs.empty()) {
      INLET_REQUIRE(!outputs_.entries.empty(),
                    "the signature has no outputs; name some with --outputs");
      for (const TensorEntry* entry : outputs_.entries) request.outputs.push_back({entry->key()});
    }
    for (TensorSpec& output : request.outputs) {
      INLET_RETURN_IF_ERROR(Rename(output, outputs_, inputs_));
    }
    for (TensorSpec& input : request.inputs) INLET_RETURN_IF_ERROR(ResolveInput(input));
    for (PinnedTensor& pinned : request.pinned) {
      TensorSpec spec{pinned.name};
      INLET_RETURN_IF_ERROR(Rename(spec, inputs_, outputs_));
      pinned.name = std::move(spec.name);
    }
    INLET_RETURN_IF_ERROR(AppendInputs(request, is_whole, lists_inputs));
    return request;
  }

 private:
  absl::Status Rename(TensorSpec& spec, const Side& own, const Side& other) {
    const TensorEntry* entry = own.Find(spec.name);
    if (entry == nullptr && NodeOfTensor(model_.nodes(), spec.name) >= 0) return absl::OkStatus();
    if (entry == nullptr) entry = other.Find(spec.name);
    if (entry == nullptr) return NoSuchName(spec.name, own);
    if (spec.alias.empty()) spec.alias = entry->key();
    INLET_ASSIGN_OR_RETURN(spec.name, TensorOf(*entry));
    return absl::OkStatus();
  }

  absl::Status NoSuchName(std::string_view name, const Side& side) {
    const std::vector<std::string_view> keys = Keys(side.entries);
    Suggester suggester(name.substr(0, name.find(':')));
    for (std::string_view key : keys) suggester.Consider(key);
    for (const proto::NodeDef& node : model_.graph().node()) suggester.Consider(node.name());
    return Invalid(Quoted(name), " is neither a tensor nor a key of the signature",
                   keys.empty() ? "" : absl::StrCat(", which has ", Listed(keys)),
                   suggester.Hint());
  }

  absl::Status ResolveInput(TensorSpec& input) {
    const TensorEntry* entry = inputs_.Find(input.name);
    INLET_RETURN_IF_ERROR(Rename(input, inputs_, outputs_));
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
    std::vector<int> cuts;
    const auto give = [&](const std::string& name) {
      given.insert(Canonical(name));
      cuts.push_back(NodeOfTensor(nodes, name));
    };
    for (const TensorSpec& input : request.inputs) give(input.name);
    for (const PinnedTensor& pinned : request.pinned) give(pinned.name);
    std::vector<int> roots;
    for (const TensorSpec& output : request.outputs)
      roots.push_back(NodeOfTensor(nodes, output.name));
    const std::vector<bool> needed = Ancestors(nodes, roots, cuts);

    for (const TensorEntry* entry : inputs_.entries) {
      const int node = NodeOfTensor(nodes, entry->value().name());
      if (!is_whole && (node < 0 || !needed[node])) continue;
      if (lists_inputs && !IsPlaceholderOp(nodes.def(node).op())) continue;
      TensorSpec input{entry->key()};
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
  std::vector<const SignatureEntry*> sorted = Sorted(meta.signature_def());
  std::erase_if(sorted,
                [](const auto* entry) { return entry->key().starts_with("__saved_model_"); });
  return sorted;
}

std::vector<const TensorEntry*> SortedByKey(
    const google::protobuf::RepeatedPtrField<TensorEntry>& entries) {
  return Sorted(entries);
}

absl::StatusOr<const SignatureEntry*> ChooseSignature(const Model& model,
                                                      const ModelSignature& request) {
  const std::vector<const SignatureEntry*> signatures = Signatures(model.meta_graph());
  const std::string wanted = request.key.empty() ? "serving_default" : request.key;
  for (const SignatureEntry* entry : signatures) {
    if (entry->key() == wanted) return entry;
  }
  const std::vector<std::string_view> keys = Keys(signatures);
  if (!request.key.empty()) {
    INLET_REQUIRE(!keys.empty(), "the model has no signatures; leave out --signature");
    return Invalid("there is no signature ", Quoted(wanted), "; choose with --signature from ",
                   Listed(keys), DidYouMean(wanted, keys));
  }
  if (signatures.size() == 1) return signatures[0];
  const auto is_tensor = [&](const TensorSpec& spec) {
    return NodeOfTensor(model.nodes(), spec.name) >= 0;
  };
  if (signatures.empty() ||
      (!request.outputs.empty() && std::ranges::all_of(request.outputs, is_tensor))) {
    return nullptr;
  }
  return Invalid("there are several signatures; choose with --signature from ", Listed(keys));
}

absl::StatusOr<ModelSignature> ApplySignature(const Model& model,
                                              const proto::SignatureDef& signature,
                                              const ModelSignature& request) {
  return Resolver(model, signature).Run(request);
}

}  // namespace inlet

#include "frontend/tensorflow/read/model_file.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "frontend/tensorflow/read/text_assets.h"
#include "frontend/tensorflow/read/text_proto.h"
#include "ir/status.h"
#include "support/huge_pages.h"

namespace inlet {
namespace {

google::protobuf::ArenaOptions LargeBlocks() {
  google::protobuf::ArenaOptions options;
  options.start_block_size = 64 << 10;
  options.max_block_size = 16 << 20;
  options.block_alloc = [](size_t bytes) { return WithHugePages(::operator new(bytes), bytes); };
  options.block_dealloc = [](void* block, size_t) { ::operator delete(block); };
  return options;
}

bool Is(const WireField& field, int number) { return field.number == number && field.is_delimited; }

using TensorEntries = google::protobuf::RepeatedPtrField<proto::SignatureDef::TensorEntry>;

// Sorts the entries by key, and replaces a sparse or ragged tensor by its components: "x" becomes
// "x/indices", "x/values" and "x/dense_shape", or "x/0", "x/1" and so on.
void ListPlainTensors(TensorEntries& entries) {
  std::stable_sort(entries.pointer_begin(), entries.pointer_end(),
                   [](const auto* a, const auto* b) { return a->key() < b->key(); });
  TensorEntries plain;
  for (const auto& entry : entries) {
    const proto::TensorInfo& info = entry.value();
    const auto add = [&](const auto& part) -> proto::TensorInfo& {
      plain.Add()->set_key(absl::StrCat(entry.key(), "/", part));
      return *plain.rbegin()->mutable_value();
    };
    const auto add_named = [&](const char* part, const std::string& name, proto::DataType dtype) {
      proto::TensorInfo& component = add(part);
      component.set_name(name);
      component.set_dtype(dtype);
    };
    if (info.has_coo_sparse()) {
      add_named("indices", info.coo_sparse().indices_tensor_name(), proto::DT_INT64);
      add_named("values", info.coo_sparse().values_tensor_name(), info.dtype());
      add_named("dense_shape", info.coo_sparse().dense_shape_tensor_name(), proto::DT_INT64);
    } else if (info.has_composite_tensor()) {
      for (int i = 0; const auto& part : info.composite_tensor().components()) add(i++) = part;
    } else {
      *plain.Add() = entry;
    }
  }
  entries = plain;
}

}  // namespace

ModelFile::ModelFile() : arena_(LargeBlocks()) {}

absl::StatusOr<std::unique_ptr<ModelFile>> ModelFile::Parse(SharedBytes bytes, Format format,
                                                            std::string_view name) {
  const absl::StatusOr<Content> content = Sniff(bytes.view, format);
  if (!content.ok()) return WithContext(content.status(), Printable(name));
  std::unique_ptr<ModelFile> file(new ModelFile);
  file->bytes_ = std::move(bytes);
  file->content_ = *content;
  if (content->is_text) {
    INLET_RETURN_IF_ERROR(file->ParseText(name));
  } else if (const absl::Status status = file->ParseBinary(); !status.ok()) {
    return WithContext(status, Printable(name));
  }
  INLET_REQUIRE(!file->meta_graphs_.empty(), Printable(name),
                ": the SavedModel holds no graph, or is truncated");
  file->unparsed_.resize(file->meta_graphs_.size());
  for (proto::MetaGraphDef* meta : file->meta_graphs_) {
    for (auto& signature : *meta->mutable_signature_def()) {
      ListPlainTensors(*signature.mutable_value()->mutable_inputs());
      ListPlainTensors(*signature.mutable_value()->mutable_outputs());
    }
  }
  return file;
}

std::unique_ptr<ModelFile> ModelFile::Borrow(const proto::GraphDef& graph) {
  std::unique_ptr<ModelFile> file(new ModelFile);
  file->meta_graphs_ = {&file->New<proto::MetaGraphDef>()};
  file->unparsed_.resize(1);
  file->graph_ = &graph;
  return file;
}

absl::Status ModelFile::ParseText(std::string_view name) {
  auto& model = New<proto::SavedModel>();
  google::protobuf::Message* message = &model;
  if (content_.container == Container::kMetaGraph) message = model.add_meta_graphs();
  if (content_.container == Container::kGraphDef) {
    message = model.add_meta_graphs()->mutable_graph_def();
  }
  INLET_ASSIGN_OR_RETURN(remark_, ParseTextProto(bytes_.view, name, *message));
  AddCollectedAssets(WithoutByteOrderMark(bytes_.view), model);
  for (proto::MetaGraphDef& meta : *model.mutable_meta_graphs()) meta_graphs_.push_back(&meta);
  bytes_ = {};
  return absl::OkStatus();
}

absl::Status ModelFile::ParseBinary() {
  if (content_.container == Container::kMetaGraph) return AddBinaryMetaGraph(bytes_.view);
  if (content_.container == Container::kGraphDef) {
    meta_graphs_ = {&New<proto::MetaGraphDef>()};
    unparsed_ = {{.graph = {bytes_.view}}};
    return absl::OkStatus();
  }
  WireReader reader(bytes_.view);
  for (WireField field; reader.Next(field);) {
    if (!Is(field, proto::SavedModel::kMetaGraphsFieldNumber)) continue;
    INLET_RETURN_IF_ERROR(reader.status());
    INLET_RETURN_IF_ERROR(AddBinaryMetaGraph(field.content));
  }
  return reader.status();
}

absl::Status ModelFile::AddBinaryMetaGraph(std::string_view bytes) {
  using Meta = proto::MetaGraphDef;
  auto& meta = New<Meta>();
  meta_graphs_.push_back(&meta);
  Unparsed& unparsed = unparsed_.emplace_back();
  const auto keep = [&](const WireField& field) {
    if (Is(field, Meta::kGraphDefFieldNumber)) unparsed.graph.push_back(field.content);
    if (Is(field, Meta::kObjectGraphDefFieldNumber)) unparsed.objects.push_back(field.content);
    if (Is(field, Meta::kCollectionDefFieldNumber)) {
      const std::string_view key =
          FirstField(field.content, Meta::CollectionEntry::kKeyFieldNumber);
      return key == kVariablesCollection || key == "saved_model_assets" ||
             key == "table_initializer" || absl::c_linear_search(kInitCollections, key);
    }
    return Is(field, Meta::kMetaInfoDefFieldNumber) || Is(field, Meta::kSaverDefFieldNumber) ||
           Is(field, Meta::kSignatureDefFieldNumber) || Is(field, Meta::kAssetFileDefFieldNumber);
  };
  return MergeFields({bytes, bytes_.owner}, keep, meta);
}

absl::Status ModelFile::MergeBinaryGraph(std::string_view bytes, proto::GraphDef& graph) {
  std::vector<std::string_view> libraries;
  const auto keep = [&](const WireField& field) {
    if (!Is(field, proto::GraphDef::kLibraryFieldNumber)) {
      return field.number != proto::GraphDef::kDebugInfoFieldNumber;
    }
    libraries.push_back(field.content);
    return false;
  };
  INLET_RETURN_IF_ERROR(MergeFields({bytes, bytes_.owner}, keep, graph));
  for (std::string_view library : libraries) {
    WireReader reader(library);
    for (WireField field; reader.Next(field);) {
      if (!Is(field, proto::FunctionDefLibrary::kFunctionFieldNumber)) continue;
      const std::string_view signature =
          FirstField(field.content, proto::FunctionDef::kSignatureFieldNumber);
      AddFunction(FirstField(signature, proto::OpDef::kNameFieldNumber), {field.content});
    }
    INLET_RETURN_IF_ERROR(reader.status());
  }
  return absl::OkStatus();
}

absl::Status ModelFile::SelectGraph(int meta_graph) {
  selected_ = meta_graph;
  proto::GraphDef& own = *meta_graphs_[selected_]->mutable_graph_def();
  for (std::string_view bytes : unparsed_[selected_].graph) {
    INLET_RETURN_IF_ERROR(MergeBinaryGraph(bytes, own));
  }
  if (graph_ == nullptr) graph_ = &own;
  for (const proto::FunctionDef& function : graph_->library().function()) {
    AddFunction(function.signature().name(), {.parsed = &function});
  }
  INLET_REQUIRE(!graph_->node().empty(), "the graph is empty, or this is not a TensorFlow model");
  return absl::OkStatus();
}

absl::StatusOr<const proto::SavedObjectGraph*> ModelFile::Objects() {
  proto::SavedObjectGraph& objects = *meta_graphs_[selected_]->mutable_object_graph_def();
  const auto keep = [](const WireField&) { return true; };
  for (std::string_view bytes : unparsed_[selected_].objects) {
    INLET_RETURN_IF_ERROR(
        WithContext(MergeFields({bytes, bytes_.owner}, keep, objects), "the object graph"));
  }
  unparsed_[selected_].objects.clear();
  return &objects;
}

void ModelFile::AddSignature(std::string_view key, const proto::SignatureDef& signature,
                             const proto::GraphDef& nodes) {
  proto::MetaGraphDef& meta = *meta_graphs_[selected_];
  meta.mutable_graph_def()->MergeFrom(nodes);
  proto::MetaGraphDef::SignatureEntry& entry = *meta.add_signature_def();
  entry.set_key(key);
  *entry.mutable_value() = signature;
}

void ModelFile::AddFunction(std::string_view name, Function function) {
  if (functions_.emplace(name, std::move(function)).second) function_names_.push_back(name);
}

absl::StatusOr<const proto::FunctionDef*> ModelFile::FindFunction(std::string_view name) {
  const auto found = functions_.find(name);
  if (found == functions_.end()) return nullptr;
  Function& function = found->second;
  if (function.parsed == nullptr) {
    auto& parsed = New<proto::FunctionDef>();
    function.parsed = &parsed;
    const auto keep = [](const WireField& field) {
      return field.number != proto::FunctionDef::kArgAttrFieldNumber;
    };
    function.fault = MergeFields({function.bytes, bytes_.owner}, keep, parsed);
  }
  if (!function.fault.ok()) {
    return WithContext(function.fault, absl::StrCat("function ", Quoted(name)));
  }
  return function.parsed;
}

}  // namespace inlet

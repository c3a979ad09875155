#include "frontend/tensorflow/read/model_file.h"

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

}  // namespace

bool IsInitCollection(std::string_view key) {
  return key == "saved_model_main_op" || key == "legacy_init_op";
}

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
  return file;
}

std::unique_ptr<ModelFile> ModelFile::Borrow(const proto::GraphDef& graph) {
  std::unique_ptr<ModelFile> file(new ModelFile);
  file->meta_graphs_ = {&proto::MetaGraphDef::default_instance()};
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
  for (const proto::MetaGraphDef& meta : model.meta_graphs()) meta_graphs_.push_back(&meta);
  bytes_ = {};
  return absl::OkStatus();
}

absl::Status ModelFile::ParseBinary() {
  if (content_.container == Container::kMetaGraph) return AddBinaryMetaGraph(bytes_.view);
  if (content_.container == Container::kGraphDef) {
    meta_graphs_ = {&proto::MetaGraphDef::default_instance()};
    graph_bytes_ = {{bytes_.view}};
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
  std::vector<std::string_view>& graph = graph_bytes_.emplace_back();
  const auto keep = [&](const WireField& field) {
    if (Is(field, Meta::kGraphDefFieldNumber)) graph.push_back(field.content);
    if (Is(field, Meta::kCollectionDefFieldNumber)) {
      return IsInitCollection(FirstField(field.content, Meta::CollectionEntry::kKeyFieldNumber));
    }
    return Is(field, Meta::kMetaInfoDefFieldNumber) || Is(field, Meta::kSaverDefFieldNumber) ||
           Is(field, Meta::kSignatureDefFieldNumber);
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
  if (!graph_bytes_.empty()) {
    auto& graph = New<proto::GraphDef>();
    graph_ = &graph;
    for (std::string_view bytes : graph_bytes_[meta_graph]) {
      INLET_RETURN_IF_ERROR(MergeBinaryGraph(bytes, graph));
    }
  } else if (graph_ == nullptr) {
    graph_ = &meta_graphs_[meta_graph]->graph_def();
  }
  for (const proto::FunctionDef& function : graph_->library().function()) {
    AddFunction(function.signature().name(), {.parsed = &function});
  }
  INLET_REQUIRE(!graph_->node().empty(), "the graph is empty, or this is not a TensorFlow model");
  return absl::OkStatus();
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

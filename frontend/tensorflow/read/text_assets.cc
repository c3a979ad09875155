// An Any has two spellings:
//
//   value { type_url: "type.googleapis.com/tensorflow.AssetFileDef" value: "BINARY" }
//   value { [type.googleapis.com/tensorflow.AssetFileDef] {
//     tensor_info { name: "N" } filename: "F" } }

#include "frontend/tensorflow/read/text_assets.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"

namespace inlet {
namespace {

using google::protobuf::io::Tokenizer;

// The text has been parsed once already.
class NoErrors : public google::protobuf::io::ErrorCollector {
  void RecordError(int, int, std::string_view) override {}
};

bool CollectsAssets(const proto::MetaGraphDef& meta_graph) {
  return std::ranges::any_of(meta_graph.collection_def(),
                             [](const auto& entry) { return entry.key() == "saved_model_assets"; });
}

// `field` is a path within the Any.
void Assign(std::string_view field, const std::string& value, proto::AssetFileDef& asset) {
  if (field == "/value" && !asset.ParseFromString(value)) asset.Clear();
  if (field == "/AssetFileDef/filename") asset.set_filename(value);
  if (field == "/AssetFileDef/tensor_info/name") asset.mutable_tensor_info()->set_name(value);
}

}  // namespace

void AddCollectedAssets(std::string_view text, proto::SavedModel& model) {
  if (std::ranges::none_of(model.meta_graphs(), CollectsAssets)) return;
  constexpr std::string_view kAny = "/meta_graphs/collection_def/value/any_list/value";
  google::protobuf::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  NoErrors errors;
  Tokenizer tokens(&stream, &errors);
  tokens.set_comment_style(Tokenizer::SH_COMMENT_STYLE);

  std::string path, field, value, collection;
  int meta_graph = -1;
  proto::AssetFileDef asset;
  while (tokens.Next()) {
    const Tokenizer::Token& token = tokens.current();
    if (token.type == Tokenizer::TYPE_STRING) {
      Tokenizer::ParseStringAppend(token.text, &value);  // Adjacent strings are one.
      continue;
    }
    if (tokens.previous().type == Tokenizer::TYPE_STRING) {
      if (path == "/meta_graphs/collection_def" && field == "key") collection = value;
      if (path.starts_with(kAny))
        Assign(absl::StrCat(path.substr(kAny.size()), "/", field), value, asset);
      value.clear();
    }
    if (token.type == Tokenizer::TYPE_IDENTIFIER) {
      field = token.text;
    } else if (token.text == "{" || token.text == "<") {
      absl::StrAppend(&path, "/", field);
      if (path == "/meta_graphs") ++meta_graph;
      if (path == kAny) asset.Clear();
    } else if ((token.text == "}" || token.text == ">") && !path.empty()) {
      if (path == kAny && collection == "saved_model_assets" &&
          meta_graph < model.meta_graphs_size()) {
        *model.mutable_meta_graphs(meta_graph)->add_asset_file_def() = asset;
      }
      field = path.substr(path.rfind('/') + 1);  // A list of messages goes on without its name.
      path.erase(path.rfind('/'));
    }
  }
}

}  // namespace inlet

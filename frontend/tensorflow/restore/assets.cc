#include "frontend/tensorflow/restore/assets.h"

#include <filesystem>
#include <utility>

#include "frontend/tensorflow/read/wire.h"
#include "ir/status.h"
#include "support/model_folder.h"

namespace inlet {

Assets Assets::Of(const proto::MetaGraphDef& meta_graph, std::string main_file) {
  Assets assets{std::move(main_file)};
  const auto add = [&](const proto::AssetFileDef& asset) {
    const std::string_view tensor = asset.tensor_info().name();
    assets.paths[tensor.substr(0, tensor.find(':'))] = absl::StrCat("assets/", asset.filename());
  };
  for (const auto& collection : meta_graph.collection_def()) {
    if (collection.key() != "saved_model_assets") continue;
    // A list of google.protobuf.Any, whose field 2 holds the message.
    const std::string list = collection.value().any_list().SerializeAsString();
    WireReader reader(list);
    for (WireField any; reader.Next(any);) {
      proto::AssetFileDef asset;
      if (asset.ParseFromString(FirstField(any.content, 2))) add(asset);
    }
  }
  for (const proto::AssetFileDef& asset : meta_graph.asset_file_def()) add(asset);
  return assets;
}

absl::StatusOr<std::string> Assets::Read(std::string_view path) const {
  INLET_REQUIRE(!main_file.empty(), "a model in memory cannot read the file ", Quoted(path),
                "; load it from its folder");
  const std::filesystem::path whole = std::filesystem::path(main_file).parent_path() / path;
  INLET_ASSIGN_OR_RETURN(const auto file, OpenModelFile(main_file, whole.string()));
  return std::string(file->bytes());
}

}  // namespace inlet

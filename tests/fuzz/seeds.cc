// seeds FOLDER: writes a first corpus for each fuzzer, from testdata/ in the current folder.

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

#include "absl/log/check.h"
#include "absl/strings/str_join.h"
#include "frontend/frontend.h"
#include "frontend/keras/archive.h"
#include "frontend/tensorflow/checkpoint/slice.h"
#include "google/protobuf/text_format.h"
#include "ir/text/printer.h"
#include "support/checksum.h"

namespace inlet {
namespace {

namespace fs = std::filesystem;

void Write(const fs::path& corpus, std::string_view bytes) {
  static int count = 0;
  fs::create_directories(corpus);
  std::ofstream(corpus / absl::StrCat("seed", count++), std::ios::binary) << bytes;
}

std::string Read(const fs::path& path) {
  std::stringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  CHECK(google::protobuf::TextFormat::MergeFromString(text, &message));
  return message;
}

// One graph for each case of operators_test.cc, and its text forms with the operands as inputs.
void WriteCases(const proto::GraphDef& family, const fs::path& folder) {
  std::map<std::string, proto::GraphDef> cases;
  for (const proto::NodeDef& node : family.node()) {
    if (node.name().find("/expected_") != std::string::npos) continue;
    for (const proto::AttrEntry& attribute : node.attr()) {
      for (const auto& text : attribute.value().tensor().string_val())
        Write(folder / "decode", text);
    }
    *cases[node.name().substr(0, node.name().find('/'))].add_node() = node;
  }
  for (auto& [name, graph] : cases) {
    *graph.mutable_versions() = family.versions();
    *graph.mutable_library() = family.library();
    Write(folder / "graph", graph.SerializeAsString());
    ModelSignature signature = {.outputs = {{name}}};
    for (const proto::NodeDef& node : graph.node()) {
      if (node.name().find("/in_") != std::string::npos) signature.inputs.push_back({node.name()});
    }
    for (const Level level : {Level::kTf, Level::kCore}) {
      const auto module = Frontend({.level = level}).Load(graph, signature);
      if (module.ok()) Write(folder / "text", ToText(**module, {.origins = false}));
    }
  }
}

void WriteCheckpoints(const fs::path& corpus) {
  const std::string shard(16, 'x');
  const std::string shape = "shape { dim { size: 2 } dim { size: 2 } }";
  const std::string slice = "{ extent { start: 0 length: 2 } extent { } }";
  const auto entry = [&](std::string_view rest) {
    return Parse<proto::BundleEntryProto>(absl::StrCat("dtype: DT_FLOAT ", shape, rest));
  };
  const auto slices = [](const std::string& text) {
    return Parse<proto::SavedTensorSlices>(text).SerializeAsString();
  };
  const proto::BundleEntryProto partitioned = entry("slices " + slice);
  const std::string key = SliceKey("v", partitioned.slices(0));
  const std::string header = Parse<proto::BundleHeaderProto>("num_shards: 1").SerializeAsString();
  const std::string stored =
      entry(absl::StrCat("size: 16 crc32c: ", MaskChecksum(absl::ComputeCrc32c(shard))))
          .SerializeAsString();
  for (const std::string request : {"", "2 2 1,1:-"}) {
    for (const std::vector<std::string>& fields : std::vector<std::vector<std::string>>{
             {"2", request, shard, "", header, "v", stored},
             {"2", request, shard, "", header, "v", partitioned.SerializeAsString(), key, stored},
             {"1", request, "", "",
              slices(absl::StrCat("meta { tensor { name: 'v' type: DT_FLOAT ", shape, "slice ",
                                  slice, "} }")),
              key, slices("data { data { float_val: [1, 2, 3, 4] } }")}}) {
      Write(corpus, absl::StrJoin(fields, "||"));
    }
  }
}

// The archive, and its architecture with the name of the archive for the weights.
void WriteKerasArchive(const fs::path& path, const fs::path& corpus) {
  const std::string archive = Read(path);
  Write(corpus, archive);
  const auto config = keras::ReadMember({archive, nullptr}, "config.json", true, {});
  CHECK(config.ok() && config->has_value());
  Write(corpus, absl::StrCat(R"({"weights": ")", path.filename().string(), R"(", )",
                             (*config)->view().substr(1)));
}

void WriteSeeds(const fs::path& folder) {
  for (const fs::path& path : fs::recursive_directory_iterator("testdata")) {
    if (path.extension() == ".npy") Write(folder / "npy", Read(path));
    if (path.extension() == ".h5") Write(folder / "keras", Read(path));
    if (path.extension() == ".keras") WriteKerasArchive(path, folder / "keras");
    if (path.extension() == ".tflite") Write(folder / "tflite", Read(path));
    if (path.extension() != ".pbtxt") continue;
    const auto graph = Parse<proto::GraphDef>(Read(path));
    if (path.parent_path().filename() == "ops") {
      WriteCases(graph, folder);
    } else {
      Write(folder / "graph", graph.SerializeAsString());
    }
  }
  WriteCheckpoints(folder / "checkpoint");
  for (const char* text : {"n0:0[2,3],n1[]=float32", "n2[batch,?],n3[2]", "n1=1.5,n3=[-1, 3]"}) {
    Write(folder / "signature", text);
  }
}

}  // namespace
}  // namespace inlet

int main(int argc, char** argv) {
  CHECK(argc == 2) << "usage: seeds FOLDER";
  inlet::WriteSeeds(argv[1]);
}

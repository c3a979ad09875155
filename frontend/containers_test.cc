// SavedModels, MetaGraphs and checkpoints, which the tests write themselves.

#include <map>
#include <numeric>

#include "absl/strings/str_replace.h"
#include "frontend/inspect.h"
#include "frontend/tensorflow/checkpoint/slice.h"
#include "frontend/test_util.h"
#include "leveldb/env.h"
#include "leveldb/table_builder.h"
#include "proto/saved_model.pb.h"
#include "support/checksum.h"

namespace inlet {
namespace {

namespace fs = std::filesystem;
using std::string_literals::operator""s;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

// A float tensor, or a slice of one.
struct Stored {
  std::string key;
  Ints shape;
  std::vector<float> values;
  std::string slice;  // A TensorSliceProto in text format.
};

void WriteTable(const fs::path& path, const std::map<std::string, std::string>& entries) {
  WriteFile(path, "");
  leveldb::WritableFile* file = nullptr;
  ASSERT_TRUE(leveldb::Env::Default()->NewWritableFile(path, &file).ok());
  const std::unique_ptr<leveldb::WritableFile> owner(file);
  leveldb::TableBuilder builder(leveldb::Options(), file);
  for (const auto& [key, value] : entries) builder.Add(key, value);
  ASSERT_TRUE(builder.Finish().ok() && file->Close().ok());
}

// Each tensor gets a shard of its own.
void WriteV2(const fs::path& prefix, const std::vector<Stored>& tensors) {
  std::map<std::string, proto::BundleEntryProto> entries;
  for (int shard = 0; const Stored& tensor : tensors) {
    const std::string_view bytes(reinterpret_cast<const char*>(tensor.values.data()),
                                 tensor.values.size() * sizeof(float));
    WriteFile(absl::StrCat(prefix.native(), ".data-0000", shard, "-of-0000", tensors.size()),
              absl::StrCat("-", bytes));
    proto::BundleEntryProto* entry = &entries[tensor.key];
    *entry->mutable_shape() = FromText<proto::TensorShapeProto>(DimsText(tensor.shape));
    entry->set_dtype(proto::DT_FLOAT);
    if (!tensor.slice.empty()) {
      const auto& slice = *entry->add_slices() = FromText<proto::TensorSliceProto>(tensor.slice);
      entry = &entries[SliceKey(tensor.key, slice)];
      entry->set_dtype(proto::DT_FLOAT);
    }
    entry->set_shard_id(shard++);
    entry->set_offset(1);
    entry->set_size(std::ssize(bytes));
    entry->set_crc32c(MaskChecksum(absl::ComputeCrc32c(bytes)));
  }
  proto::BundleHeaderProto header;
  header.set_num_shards(static_cast<int>(tensors.size()));
  std::map<std::string, std::string> table = {{"", header.SerializeAsString()}};
  for (const auto& [key, entry] : entries) table[key] = entry.SerializeAsString();
  WriteTable(prefix.native() + ".index", table);
}

void WriteV1(const fs::path& path, const Stored& tensor) {
  const auto header = FromText<proto::SavedTensorSlices>(
      absl::StrCat("meta { tensor { name: '", tensor.key, "' type: DT_FLOAT shape { ",
                   DimsText(tensor.shape), "} slice { ", tensor.slice, " } } }"));
  const auto data = FromText<proto::SavedTensorSlices>(
      absl::StrCat("data { data { float_val: [", absl::StrJoin(tensor.values, ","), "] } }"));
  WriteTable(path,
             {{"", header.SerializeAsString()},
              {SliceKey(tensor.key, header.meta().tensor(0).slice(0)), data.SerializeAsString()}});
}

std::string Strings(std::string_view name, std::string_view values,
                    std::string_view field = "node") {
  return NodeText(
      name, "Const", {},
      AttrText("value", absl::StrCat("tensor { dtype: DT_STRING string_val: ", values, " }")),
      field);
}

// TensorFlow 1: "y" is the variable "w", which the saver restores from the key "stored".
std::string Graph(const Ints& shape = {2}, const std::string& slice = "") {
  return SourceText("w", "VariableV2", shape) + FloatOpText("y", "Identity", {"w"}) +
         Strings("save/file", "'model'") + Strings("save/keys", "['other', 'stored']") +
         Strings("save/slices", "['', '" + slice + "']") +
         NodeText("save/read", "RestoreV2", {"save/file", "save/keys", "save/slices"}) +
         NodeText("save/Assign", "Assign", {"w", "save/read:1"}) +
         NodeText("save/restore_all", "NoOp", {"^save/Assign"});
}

std::string WriteMetaGraph(const fs::path& path, const std::string& graph = Graph()) {
  const std::string text =
      "graph_def { " + graph + "} saver_def { restore_op_name: 'save/restore_all' }";
  return WriteFile(path, FromText<proto::MetaGraphDef>(text).SerializeAsString());
}

std::string Y(const fs::path& model, const fs::path& checkpoint = {}) {
  return ResultOf(Frontend().Load(model.native(), {.outputs = {{"y"}}, .checkpoint = checkpoint}));
}

TEST(CheckpointTest, IsFoundByAnyOfItsNames) {
  const fs::path folder = NewFolder();
  WriteV2(folder / "m-1", {{"stored", {2}, {1, 2}}});
  WriteV2(folder / "m-2", {{"w", {2}, {0, 0}}, {"stored", {2}, {3, 4}}});
  WriteMetaGraph(folder / "m-1.meta");
  WriteMetaGraph(folder / "m-2.meta");
  WriteFile(folder / "graph.pbtxt", Graph());
  WriteFile(folder / "checkpoint", R"(model_checkpoint_path: "C:\\runs\\m-2")");
  for (const char* name : {"m-1.meta", "m-1", "m-1.index"}) EXPECT_EQ(Y(folder / name), "1 2");
  for (const char* name : {"", "checkpoint", "graph.pbtxt"}) EXPECT_EQ(Y(folder / name), "3 4");
  for (const char* name : {"m-2", "m-2.index", "m-2.data-00001-of-00002", ""}) {
    EXPECT_EQ(Y(folder / "m-1.meta", folder / name), "3 4");
  }
}

TEST(CheckpointTest, AStateFileCannotLeadOutOfItsFolder) {
  const fs::path folder = NewFolder();
  WriteV2(folder / "secret", {{"stored", {2}, {1, 2}}});
  WriteFile(folder / "model" / "graph.pbtxt", Graph());
  for (const fs::path& path : {fs::path("../secret"), folder / "secret"}) {
    WriteFile(folder / "model" / "checkpoint", "model_checkpoint_path: '" + path.native() + "'");
    const ModuleOr module = Frontend().Load((folder / "model").native(), Select("", "y"));
    EXPECT_FALSE((*module)->variables().at(0).stored);
  }
}

TEST(CheckpointTest, WithoutASaverNamesAreKeys) {
  const fs::path folder = NewFolder();
  WriteV2(folder / "m", {{"w", {2}, {5, 6}}});
  WriteFile(folder / "g", SourceText("w", "VariableV2", {2}) + FloatOpText("y", "Identity", {"w"}));
  EXPECT_EQ(Y(folder / "g", folder / "m"), "5 6");
}

TEST(CheckpointTest, CutsAndJoinsSlices) {
  const fs::path folder = NewFolder();
  const Stored left{"stored", {2, 3}, {1, 4}, "extent {} extent { length: 1 }"};
  const Stored right{"stored", {2, 3}, {2, 3, 5, 6}, "extent {} extent { start: 1 length: 2 }"};
  WriteV2(folder / "v2", {left, right});
  WriteV1(folder / "v1-00000-of-00002", left);
  WriteV1(folder / "v1-00001-of-00002", right);
  for (const char* name : {"v1", "v2"}) {
    const auto read = [&](const Ints& shape, const std::string& slice) {
      return Y(WriteFile(folder / "g", Graph(shape, slice)), folder / name);
    };
    EXPECT_EQ(read({2, 3}, ""), "1 2 3 4 5 6");
    EXPECT_EQ(read({2, 2}, "2 3 -:1,2"), "2 3 5 6");
    EXPECT_EQ(read({1, 2}, "2 3 1,1:0,2"), "4 5");
    EXPECT_THAT(read({2, 2}, "2 3 -:2,2"), HasSubstr("outside"));
    EXPECT_THAT(read({2, 2}, "2 4 -:0,2"), HasSubstr("stored shape is [2, 3]"));
  }
  fs::remove(folder / "v1-00001-of-00002");
  EXPECT_THAT(Y(WriteFile(folder / "g", Graph({2, 3})), folder / "v1"), HasSubstr("do not cover"));
}

TEST(CheckpointTest, EncodesKeysAndChecksumsAsTensorFlowDoes) {
  EXPECT_EQ(SliceKey("w", FromText<proto::TensorSliceProto>(
                              "extent { start: 9000 length: 64 } extent {}")),
            "\0w\0\1\1\2\xe0\x23\x28\xc0\x40\x80\x7f"s);
  EXPECT_EQ(MaskChecksum(absl::ComputeCrc32c("123456789")), 0xc78ab0e5);
}

TEST(CheckpointTest, ChecksALargeTensorInParts) {
  const fs::path folder = NewFolder();
  Stored large{"stored", {1'500'000}, std::vector<float>(1'500'000)};
  std::iota(large.values.begin(), large.values.end(), 0);
  WriteV2(folder / "m", {large});
  const std::string meta = WriteMetaGraph(folder / "m.meta", Graph(large.shape));
  EXPECT_TRUE(Frontend().Load(meta, Select("", "y")).ok());
  std::fstream(folder / "m.data-00000-of-00001").seekp(5'000'000).put('x');
  EXPECT_THAT(InterfaceOf(Frontend().Load(meta, Select("", "y"))), HasSubstr("checksum"));
  EXPECT_TRUE(Frontend({.verify_checksums = false}).Load(meta, Select("", "y")).ok());
}

TEST(CheckpointTest, ErrorsNameTheVariableAndTheFile) {
  const fs::path folder = NewFolder();
  const std::string meta = WriteMetaGraph(folder / "m.meta");
  const auto says = [](const std::string& pattern) {
    return AllOf(HasSubstr("variable 'w'"), ContainsRegex(pattern));
  };
  WriteV2(folder / "m", {{"w", {2}, {1, 2}}});
  EXPECT_THAT(Y(meta), says("m.index.*no key 'stored'"));
  WriteV2(folder / "m", {{"stored", {3}, {1, 2, 3}}});
  EXPECT_THAT(Y(meta), says(R"(m.index.*\[2\].*\[3\])"));
  WriteV2(folder / "m", {{"stored", {2}, {1, 2}}});
  const std::string doubles = absl::StrReplaceAll(Graph(), {{"DT_FLOAT", "DT_DOUBLE"}});
  EXPECT_THAT(Y(WriteFile(folder / "g", doubles), meta), says("m.index.*float64.*float32"));

  const std::string shard = folder / "m.data-00000-of-00001";
  const std::string pointer = "version https://git-lfs.github.com/spec/v1\n";
  WriteFile(shard, "-12345678");
  EXPECT_THAT(Y(meta), says("checksum.*m.data-0"));
  WriteFile(shard, "-123");
  EXPECT_THAT(Y(meta), says("m.data-0.*truncated"));
  WriteFile(shard, pointer);
  EXPECT_THAT(Y(meta), says("m.data-0.*LFS"));
  fs::remove(shard);
  EXPECT_THAT(Y(meta), says("m.data-0"));
  std::fstream(folder / "m.index").seekp(5).put('x');
  EXPECT_THAT(Y(meta), says("m.index is damaged"));
  WriteFile(folder / "m.index", pointer);
  EXPECT_THAT(Y(meta), says("m.index.*LFS"));
  WriteFile(folder / "m.index", std::string(40, '\xff') + "\x57\xfb\x80\x8b\x24\x75\x47\xdb");
  EXPECT_THAT(Y(meta), says("m.index is not a TensorFlow checkpoint"));
}

std::string SignatureText(std::string_view key) {
  return absl::StrCat("signature_def { key: '", key, R"(' value {
    inputs { key: 'scale' value { name: 'b:0' } }
    inputs { key: 'data' value { name: 'a:0' tensor_shape { dim { size: 2 } } } }
    outputs { key: 'scaled' value { name: 'z:0' } }
    outputs { key: 'biased' value { name: 'y:0' } } } })");
}

// TensorFlow 2: y = a + w and z = a * b, and a function within a function restores "w".
std::string SavedModelText(const std::string& meta = SignatureText("serving_default"),
                           const std::string& more_nodes = "") {
  const std::string arguments = "input_arg { name: 'file' } input_arg { name: 'handle' }";
  return absl::StrCat(
      "meta_graphs { meta_info_def { tags: ['train', 'gpu'] } graph_def { node { op: 'NoOp' } } }",
      "meta_graphs { meta_info_def { tags: 'serve' } saver_def { restore_op_name: 'restore:0' } ",
      meta, " graph_def { ", more_nodes, SourceText("a", "Placeholder", {-1}),
      SourceText("b", "Placeholder", {1}), SourceText("w", "VarHandleOp", {2}),
      NodeText("read", "ReadVariableOp", {"w"}, AttrText("dtype", "type: DT_FLOAT")),
      FloatOpText("y", "AddV2", {"a", "read"}), FloatOpText("z", "Mul", {"a", "b"}),
      NodeText("saver_filename", "Placeholder"),
      NodeText("restore", "StatefulPartitionedCall", {"saver_filename", "w"},
               AttrText("f", "func { name: 'outer' }")),
      "library { function { signature { name: 'outer' ", arguments, " } ",
      NodeText("call", "inner", {"file", "handle"}, "", "node_def"),
      "} function { signature { name: 'inner' ", arguments, " } ",
      Strings("keys", "['graph', 'w/VALUE']", "node_def"), Strings("slices", "''", "node_def"),
      NodeText("read", "RestoreV2", {"file", "keys:output:0", "slices:output:0"}, "", "node_def"),
      NodeText("value", "Identity", {"read:tensors:1"}, "", "node_def"),
      NodeText("set", "AssignVariableOp", {"handle", "value:output:0"}, "", "node_def"), "} } } }");
}

std::string WriteSavedModel(const fs::path& folder, const std::string& text = SavedModelText(),
                            float weight = 10) {
  WriteFile(folder / "saved_model.pb", FromText<proto::SavedModel>(text).SerializeAsString());
  WriteV2(folder / "variables" / "variables", {{"w/VALUE", {2}, {weight, weight}}});
  return folder;
}

std::string Biased(const fs::path& model) {
  return ResultOf(Frontend().Load(model.native(), Select("data", "biased")),
                  {Tensor::FromDoubles(DType::kFloat32, {2}, {1, 2})});
}

TEST(SavedModelTest, IsFoundByFolderFileOrVersion) {
  const fs::path folder = NewFolder();
  WriteSavedModel(folder / "9");
  WriteSavedModel(folder / "10", SavedModelText(), 20);
  fs::create_directory(folder / "11");
  EXPECT_EQ(Biased(folder / "9"), "11 12");
  EXPECT_EQ(Biased(folder / "9" / "saved_model.pb"), "11 12");
  EXPECT_EQ(Biased(folder), "21 22");
  fs::remove(folder / "9" / "saved_model.pb");
  WriteFile(folder / "9" / "saved_model.pbtxt", SavedModelText());
  EXPECT_EQ(Biased(folder / "9"), "11 12");
  fs::remove_all(folder / "9" / "variables");
  EXPECT_THAT(Biased(folder / "9"), HasSubstr("variables.index"));
}

TEST(SavedModelTest, KeysNameTheInterface) {
  const std::string model = WriteSavedModel(NewFolder());
  const auto load = [&](const ModelSignature& signature) {
    return InterfaceOf(Frontend().Load(model, signature));
  };
  EXPECT_EQ(load({}), "data float32[2], scale float32[1] -> biased float32[2], scaled float32[2]");
  EXPECT_EQ(load(Select("scale", "scaled")),
            "scale float32[1], data float32[2] -> scaled float32[2]");
  EXPECT_EQ(load(Select("", "y")), "data float32[2] -> y:0 float32[2]");
  EXPECT_EQ(load({.outputs = {{"scaled"}}, .pinned = {{"scale", "2"}}}),
            "data float32[2] -> scaled float32[2]");
  EXPECT_THAT(load(Select("data[3]", "")), HasSubstr("'data' has shape [2]"));
  EXPECT_THAT(load(Select("", "baised")), HasSubstr("did you mean 'biased'"));
  EXPECT_THAT(load({.key = "serving_defualt"}), HasSubstr("did you mean 'serving_default'"));
  EXPECT_THAT(load({.tags = {"gpu"}}), HasSubstr("'train,gpu', 'serve'"));
  EXPECT_THAT(load({.tags = {"gpu", "train"}}), HasSubstr("has no signature"));
}

TEST(SavedModelTest, SeveralSignaturesNeedAChoice) {
  const std::string model =
      WriteSavedModel(NewFolder(), SavedModelText(SignatureText("two") + SignatureText("one")));
  EXPECT_THAT(InterfaceOf(Frontend().Load(model)), HasSubstr("--signature from 'one', 'two'"));
  EXPECT_TRUE(Frontend().Load(model, {.key = "two"}).ok());
  EXPECT_TRUE(Frontend().Load(model, Select("", "z")).ok());
  const Inspection report = *Inspect(model);
  EXPECT_EQ(report.signatures.at(0).inputs.at(0).key, "data");
  EXPECT_EQ(report.function_count, 2);
  EXPECT_THAT(report.checkpoint, testing::EndsWith("variables/variables"));
  EXPECT_THAT(report.import_options, ElementsAre(Hint{Option::kSignature, "one"}));
}

TEST(SavedModelTest, TheInitOperationRunsAfterTheRestore) {
  const auto with_init = [](const std::string& value) {
    return WriteSavedModel(
        NewFolder(),
        SavedModelText(
            SignatureText("serving_default") +
                "collection_def { key: 'legacy_init_op' value { node_list { value: 'init' } } }",
            value + NodeText("init", "AssignVariableOp", {"w", "value"})));
  };
  const std::string fives =
      "tensor { dtype: DT_FLOAT tensor_shape { dim { size: 2 } } float_val: 5 }";
  EXPECT_EQ(Biased(with_init(NodeText("value", "Const", {}, AttrText("value", fives)))), "6 7");
  EXPECT_EQ(
      Biased(with_init(NodeText("draw", "RandomUniform") + NodeText("value", "Mul", {"draw"}))),
      "11 12");
  EXPECT_THAT(Biased(with_init(NodeText("value", "Neg", {"read"}))), HasSubstr("init operation"));
}

}  // namespace
}  // namespace inlet

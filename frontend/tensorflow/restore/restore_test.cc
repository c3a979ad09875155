// What variables hold once a model is loaded.

#include "absl/strings/str_replace.h"
#include "frontend/tensorflow/checkpoint/test_util.h"

namespace inlet {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(RestoreTest, ModelsThatTensorFlowWroteGiveItsResults) {
  std::ifstream results("testdata/saved_models/results.txt");
  int count = 0;
  for (std::string path, key, expected; std::getline(results >> path >> key >> std::ws, expected);
       ++count) {
    ModelSignature signature{.key = key == "-" ? "" : key};
    if (path.ends_with(".meta")) signature.outputs = {{"y"}};
    const ModuleOr module = Frontend().Load("testdata/saved_models/" + path, signature);
    const Tensor x = path == "keras3" ? OneAndTwo().Reshaped({1, 2}) : OneAndTwo();
    EXPECT_EQ(ResultOf(module, {x}), expected) << path << " " << key;
  }
  EXPECT_GE(count, 17);
}

TEST(RestoreTest, WithoutASaverNamesAreKeys) {
  const fs::path folder = NewFolder();
  WriteV2(folder / "m", {{"w", {2}, {5, 6}}});
  WriteFile(folder / "g", SourceText("w", "VariableV2", {2}) + FloatOpText("y", "Identity", {"w"}));
  EXPECT_EQ(Y(folder / "g", folder / "m"), "5 6");
}

TEST(RestoreTest, AWeightThatPassesThroughStaysMapped) {
  const fs::path folder = NewFolder();
  WriteV2(folder / "m", {{"stored", {2}, {1, 2}}});
  const ModuleOr module =
      Frontend({.keep_variables = true}).Load(WriteMetaGraph(folder / "m.meta"), Select("", "y"));
  // WriteV2 puts a mark before each tensor, which a copy would not have at an odd address.
  const char* bytes = (*module)->variables().at(0).stored->bytes().data();
  ASSERT_EQ(reinterpret_cast<uintptr_t>(bytes) % 2, 1);
  EXPECT_EQ(bytes[-1], '-');
}

TEST(RestoreTest, RunsWhatTheSaverDoesToAValue) {
  const fs::path folder = NewFolder();
  WriteV2(folder / "m", {{"stored", {2}, {1.5, 2.5}}});
  const auto cast = [](const char* name, const char* input, const char* from, const char* to) {
    return NodeText(name, "Cast", {input}, AttrText("SrcT", from) + AttrText("DstT", to));
  };
  const std::string graph = absl::StrReplaceAll(Graph(), {{"save/read:1", "whole"}}) +
                            cast("cut", "save/read:1", "type: DT_FLOAT", "type: DT_INT32") +
                            cast("whole", "cut", "type: DT_INT32", "type: DT_FLOAT");
  EXPECT_EQ(Y(WriteMetaGraph(folder / "m.meta", graph)), "1 2");
}

TEST(RestoreTest, TheLastOfTwoRestoresCounts) {
  const fs::path folder = NewFolder();
  WriteV2(folder / "m", {{"stored", {2}, {1, 2}}, {"other", {2}, {3, 4}}});
  const std::string graph = FloatOpText("last", "Assign", {"w", "save/read:0", "^save/Assign"}) +
                            absl::StrReplaceAll(Graph(), {{"^save/Assign", "^last"}});
  EXPECT_EQ(Y(WriteMetaGraph(folder / "m.meta", graph)), "3 4");
}

TEST(RestoreTest, ReadsKeysFromTensorContent) {
  const fs::path folder = NewFolder();
  WriteV2(folder / "m", {{"stored", {2}, {1, 2}}});
  const auto with_content = [&](const std::string& content) {
    const std::string keys = "tensor_content: '" + content + "'";
    return Y(
        WriteMetaGraph(folder / "m.meta",
                       absl::StrReplaceAll(Graph(), {{"string_val: ['other', 'stored']", keys}})));
  };
  EXPECT_EQ(with_content("\\005\\006otherstored"), "1 2");
  EXPECT_THAT(with_content("\\005\\007otherstored"), HasSubstr("damaged"));
}

TEST(RestoreTest, ARestoreFromAnotherFileIsRefused) {
  const fs::path folder = NewFolder();
  WriteV2(folder / "m", {{"stored", {2}, {1, 2}}});
  WriteFile(
      folder / "m.meta",
      "graph_def { " + Graph() + Strings("name", "''") +
          "} saver_def { restore_op_name: 'save/restore_all' filename_tensor_name: 'name:0' }");
  EXPECT_THAT(Y(folder / "m.meta"), AllOf(HasSubstr("variable 'w'"), HasSubstr("'save/read'")));
}

TEST(RestoreTest, AVariableWithoutAValueIsRefusedUnlessParametersAreWanted) {
  const fs::path folder = NewFolder();
  WriteV2(folder / "m", {{"stored", {2}, {1, 2}}});
  const std::string meta =
      WriteMetaGraph(folder / "m.meta", Graph() + SourceText("unsaved", "VariableV2", {2}) +
                                            FloatOpText("read", "Neg", {"unsaved"}) +
                                            FloatOpText("set", "Assign", {"unsaved", "y"}));
  EXPECT_THAT(ResultOf(Frontend().Load(meta, Select("", "read"))),
              AllOf(HasSubstr("variable 'unsaved'"), HasSubstr("has no value")));
  EXPECT_TRUE(Frontend({.keep_variables = true}).Load(meta, Select("", "read")).ok());
  EXPECT_EQ(ResultOf(Frontend().Load(meta, Select("", "set"))), "1 2");
}

// A SavedModel whose saver makes "y" [1, 2], and whose init operation is the node "init".
ModuleOr LoadWithInit(const std::string& nodes, const LoadOptions& options = {}) {
  const fs::path folder = NewFolder();
  WriteV2(folder / "variables" / "variables", {{"stored", {2}, {1, 2}}});
  WriteFile(folder / "saved_model.pbtxt", "meta_graphs { graph_def { " + Graph() + nodes + R"( }
      saver_def { restore_op_name: 'save/restore_all' }
      collection_def { key: 'legacy_init_op' value { node_list { value: 'init' } } } })");
  return Frontend(options).Load(folder.native(), Select("", "y"));
}

TEST(InitTest, WhatCannotRunMattersOnlyIfItReachesTheVariable) {
  EXPECT_EQ(ResultOf(LoadWithInit(NodeText("init", "Mystery", {"y"}))), "1 2");
  EXPECT_THAT(ResultOf(LoadWithInit(NodeText("init", "Mystery", {"w"}))),
              HasSubstr("'init' (Mystery)"));
  EXPECT_THAT(ResultOf(LoadWithInit(NodeText("value", "Mystery") +
                                    FloatOpText("init", "Assign", {"w", "value"}))),
              AllOf(HasSubstr("init operation"), HasSubstr("variable 'w'"), HasSubstr("Mystery")));
}

TEST(InitTest, WhatCannotBeImportedMattersOnlyIfItReachesTheVariable) {
  const auto after = [](const std::string& node) {
    return ResultOf(LoadWithInit(node + NodeText("init", "NoOp", {"^odd"})));
  };
  const std::string new_attribute = AttrText("T", "type: DT_FLOAT") + AttrText("new", "i: 1");
  EXPECT_EQ(after(NodeText("odd", "Neg", {"y"}, new_attribute)), "1 2");
  EXPECT_THAT(after(NodeText("odd", "Assign", {"w", "y"}, new_attribute)), HasSubstr("'odd'"));
  EXPECT_EQ(after(NodeText("odd", "Mystery", {"missing"})), "1 2");
  EXPECT_THAT(after(NodeText("odd", "Mystery", {"w", "missing"})), HasSubstr("'missing'"));
}

TEST(InitTest, ACheckOnSomethingElseIsLeftOut) {
  EXPECT_EQ(ResultOf(LoadWithInit(NodeText("is_full", "Mystery") +
                                  NodeText("check", "Assert", {"is_full", "save/file"},
                                           AttrText("T", "list { type: DT_STRING }")) +
                                  FloatOpText("twice", "AddV2", {"y", "y"}) +
                                  FloatOpText("init", "Assign", {"w", "twice", "^check"}))),
            "2 4");
}

TEST(InitTest, WritesInNoOrderAreRefused) {
  const std::string ones = NodeText(
      "ones", "Const", {},
      AttrText("dtype", "type: DT_FLOAT") +
          AttrText("value",
                   "tensor { dtype: DT_FLOAT tensor_shape { dim { size: 2 } } float_val: 1 }"));
  const auto run = [&](const std::vector<std::string>& second_inputs) {
    return ResultOf(LoadWithInit(
        ones + FloatOpText("a", "Assign", {"w", "ones"}) + NodeText("between", "Mystery", {"^a"}) +
        FloatOpText("b", "AssignAdd", second_inputs) + NodeText("init", "NoOp", {"^a", "^b"})));
  };
  EXPECT_EQ(run({"w", "ones", "^between"}), "2 2");
  EXPECT_THAT(run({"w", "ones"}), HasSubstr("nothing orders the two"));
}

TEST(InitTest, RandomNumbersAreDrawnUnlessSeeded) {
  const auto drawing = [](const std::string& seed) {
    return NodeText(
               "shape", "Const", {},
               AttrText("dtype", "type: DT_INT32") +
                   AttrText(
                       "value",
                       "tensor { dtype: DT_INT32 tensor_shape { dim { size: 1 } } int_val: 2 }")) +
           NodeText("draw", "RandomUniform", {"shape"},
                    AttrText("dtype", "type: DT_FLOAT") + AttrText("seed2", "i: " + seed)) +
           FloatOpText("floor", "Floor", {"draw"}) + FloatOpText("init", "Assign", {"w", "floor"});
  };
  std::string notes;
  EXPECT_EQ(ResultOf(LoadWithInit(drawing("0"), Noting(notes))), "0 0");
  EXPECT_THAT(notes, HasSubstr("random numbers"));
  EXPECT_THAT(ResultOf(LoadWithInit(drawing("7"))), HasSubstr("seeded"));
}

}  // namespace
}  // namespace inlet

// Which files a path stands for.

#include "frontend/tensorflow/checkpoint/test_util.h"

namespace inlet {
namespace {

TEST(LocateTest, IsFoundByAnyOfItsNames) {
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

TEST(LocateTest, AStateFileCannotLeadOutOfItsFolder) {
  const fs::path folder = NewFolder();
  WriteV2(folder / "secret", {{"stored", {2}, {1, 2}}});
  WriteFile(folder / "model" / "graph.pbtxt", Graph());
  for (const fs::path& path : {fs::path("../secret"), folder / "secret"}) {
    WriteFile(folder / "model" / "checkpoint", "model_checkpoint_path: '" + path.native() + "'");
    const ModuleOr module = Frontend().Load((folder / "model").native(), Select("", "y"));
    EXPECT_FALSE((*module)->variables().at(0).stored);
  }
}

TEST(LocateTest, SaysWhenTheCheckpointIsNotTheOneNamed) {
  const fs::path folder = NewFolder();
  WriteMetaGraph(folder / "model.meta");
  WriteV2(folder / "model", {{"stored", {2}, {1, 2}}});
  WriteV2(folder / "best" / "model", {{"stored", {2}, {3, 4}}});
  const auto load = [&](const std::string& stated) {
    WriteFile(folder / "checkpoint", "model_checkpoint_path: '" + stated + "'");
    std::string notes;
    const std::string y = ResultOf(Frontend(Noting(notes)).Load(folder.native(), Select("", "y")));
    return y + (notes.empty() ? "" : notes.substr(notes.find("; using")));
  };
  const auto using_file = [&](const char* name) {
    return "; using " + (folder / name).native() + "\n";
  };
  EXPECT_EQ(load("best/model"), "3 4");
  EXPECT_EQ(load("./best//model"), "3 4");
  EXPECT_EQ(load(folder / "best" / "model"), "3 4");
  EXPECT_EQ(load("model"), "1 2");
  EXPECT_EQ(load("/elsewhere/best/model"), "3 4" + using_file("best/model"));
  EXPECT_EQ(load("deleted/model"), "1 2" + using_file("model"));
  EXPECT_EQ(load(""), "1 2" + using_file("model"));
  EXPECT_EQ(load("model-7"), "1 2" + using_file("model"));
}

TEST(LocateTest, AGraphThatIsWrittenOnceTakesTheLatestStep) {
  const fs::path folder = NewFolder();
  WriteV2(folder / "m-5", {{"stored", {2}, {1, 2}}});
  std::string notes;
  EXPECT_EQ(
      ResultOf(Frontend(Noting(notes)).Load(WriteMetaGraph(folder / "m.meta"), Select("", "y"))),
      "1 2");
  EXPECT_THAT(notes, testing::EndsWith("m-5\n"));
}

TEST(LocateTest, FindsASavedModelByFolderFileOrVersion) {
  const fs::path folder = NewFolder();
  fs::copy("testdata/saved_models/module", folder / "9", fs::copy_options::recursive);
  fs::copy("testdata/saved_models/init_of_slice", folder / "10", fs::copy_options::recursive);
  fs::create_directory(folder / "11");
  const auto run = [](const fs::path& model) {
    return ResultOf(Frontend().Load(model.native()), {OneAndTwo()});
  };
  EXPECT_EQ(run(folder / "9"), "3.5 8.25");
  EXPECT_EQ(run(folder / "9" / "saved_model.pb"), "3.5 8.25");
  EXPECT_EQ(run(folder), "3 14");
  fs::remove_all(folder / "9" / "variables");
  EXPECT_THAT(run(folder / "9"), testing::HasSubstr("variables.index"));
}

}  // namespace
}  // namespace inlet

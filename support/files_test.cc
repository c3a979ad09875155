#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "support/input_files.h"
#include "support/mapped_file.h"
#include "support/model_folder.h"
#include "support/npy.h"
#include "support/output_file.h"

namespace inlet {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string Npy(const std::string& dictionary, const std::string& data) {
  return "\x93NUMPY\1\0"s + static_cast<char>(dictionary.size()) + '\0' + dictionary + data;
}

std::string Npy(const std::string& descr, const std::string& order, const std::string& shape,
                const std::string& data) {
  return Npy(
      "{'descr': '" + descr + "', 'fortran_order': " + order + ", 'shape': " + shape + ", }\n",
      data);
}

TEST(Npy, RoundTripsEveryDType) {
  for (int dtype = static_cast<int>(DType::kBool); IsNumeric(static_cast<DType>(dtype)); ++dtype) {
    for (const Shape& shape : {Shape{}, Shape{3}, Shape{0, 2}, Shape{1, 3, 1}}) {
      const std::vector<double> values = {1, 0, 7};
      const Tensor tensor = Tensor::FromDoubles(static_cast<DType>(dtype), shape,
                                                absl::MakeSpan(values).first(*ElementCount(shape)));
      const std::string header = NpyHeader(tensor);
      EXPECT_EQ(header.size() % 64, 0);
      EXPECT_TRUE(ParseNpy(header + std::string(tensor.bytes())).value() == tensor) << header;
    }
  }
}

TEST(Npy, ReadsOtherWriters) {
  EXPECT_THAT(ParseNpy(Npy("|u1", "True", "(2, 1, 3)", "\1\4\2\5\3\6"))->ToInts(),
              ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(ParseNpy(Npy(">i2", "False", "(2L,)", "\1\2\377\376"))->ToInts(),
              ElementsAre(258, -2));
  EXPECT_EQ(ParseNpy(Npy(">c8", "False", "()", "\x3f\x80\0\0\x40\0\0\0"s))->data<float>()[0], 1);
  EXPECT_EQ(ParseNpy(Npy("|b1", "False", "(2,)", "\7\0"s))->bytes(), "\1\0"s);
  const std::string dictionary = R"({"shape":(),"fortran_order":False,"descr":"i1"})";
  EXPECT_EQ(ParseNpy("\x93NUMPY\2\0"s + static_cast<char>(dictionary.size()) + "\0\0\0"s +
                     dictionary + "\5")
                ->IntAt(0),
            5);
}

TEST(Npy, ReadsBytesAndUnicodeAsStrings) {
  EXPECT_TRUE(ParseNpy(Npy("|S2", "True", "(2, 2)", "ab\0c\0\0d\0"s)).value() ==
              Tensor::FromStrings({2, 2}, {"ab", "", "\0c"s, "d"}));
  EXPECT_EQ(ParseNpy(Npy(">U2", "False", "()", "\0\0\0\xe9\0\0\0\0"s))->StringAt(0), "é");
  EXPECT_FALSE(ParseNpy(Npy("<U1", "False", "()", "\0\xd8\0\0"s)).ok());
}

TEST(Npy, ExplainsWhatItCannotRead) {
  const std::pair<std::string, std::string> cases[] = {
      {"PK\3\4", "savez"},
      {"\x93NUMPY\1\0\xff\xff{'descr'"s, "ends in its header"},
      {"\x93NUMPY\4\0\0\0\0\0"s, "version"},
      {Npy("|O", "False", "(1,)", "x"), "Python objects"},
      {Npy("{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': ()}", ""), "plain array"},
      {Npy("<f4", "False", "(2,)", "1234"), "takes 8 bytes, but has 4"},
      {Npy("<f4", "False", "(-1,)", ""), "no tensor can have"},
      {Npy("<f4", "True", "(4294967296, 4294967296)", ""), "no tensor can have"},
      {Npy("<f4", "False", "(x,)", ""), "'x' for a size"},
  };
  for (const auto& [bytes, message] : cases) {
    EXPECT_THAT(ParseNpy(bytes).status().message(), HasSubstr(message));
  }
}

TEST(Npy, DamageGivesAnErrorOrTheSameSize) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string bytes = Npy(">i2", "True", "(2, 3)", "abcdefghijkl");
    bytes[random() % bytes.size()] = static_cast<char>(random());
    const absl::StatusOr<Tensor> tensor = ParseNpy(bytes);
    EXPECT_TRUE(!tensor.ok() || tensor->byte_size() == 12);
  }
}

class OutputFileTest : public testing::Test {
 protected:
  void SetUp() override {
    const fs::path folder = fs::path(testing::TempDir()) /
                            testing::UnitTest::GetInstance()->current_test_info()->name();
    fs::create_directories(folder);
    fs::current_path(folder);
  }

  static absl::Status Put(const std::string& path, std::string_view content,
                          const std::vector<std::string>& models = {}) {
    absl::StatusOr<OutputFile> file = OutputFile::Create(path, models);
    if (!file.ok()) return file.status();
    file->Write(content);
    return file->Commit();
  }
  static std::string Get(const std::string& path) {
    return std::string(MappedFile::Open(path).value()->bytes());
  }
};

TEST_F(OutputFileTest, AppearsWholeOrNotAtAll) {
  const std::string large(1 << 20, 'x');
  ASSERT_TRUE(Put("out", "old").ok());
  OutputFile::Create("out")->Write(large);
  EXPECT_EQ(Get("out"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator("."), {}), 1);

  fs::create_symlink("out", "link");
  OutputFile file = OutputFile::Create("link").value();
  file.Print("a", 1);
  file.Write(large);
  file.Write("z");
  ASSERT_TRUE(file.Commit().ok());
  EXPECT_EQ(Get("out"), "a1" + large + "z");
}

TEST_F(OutputFileTest, ReportsFailures) {
  EXPECT_THAT(Put("/dev/full", "x").message(), HasSubstr("No space left"));
  EXPECT_THAT(Put("missing/out", "x").message(), HasSubstr("cannot write 'missing/out'"));
  EXPECT_THAT(Put(".", "x").message(), HasSubstr("directory"));
}

TEST_F(OutputFileTest, NeverReplacesTheModel) {
  fs::create_directories("saved/variables");
  const std::string shard = "saved/variables/variables.data-00000-of-00001";
  for (const std::string& path : {"graph"s, "saved/saved_model.pb"s, shard, "saved/model.onnx"s}) {
    ASSERT_TRUE(Put(path, "model").ok());
  }
  ASSERT_TRUE(Put("step-5", "model").ok() && Put("step-5.meta", "model").ok());
  fs::create_symlink("graph", "link");
  const std::pair<std::string, std::string> cases[] = {
      {"./graph", "graph"},
      {"link", "graph"},
      {"step-5", "step-5.meta"},
      {"saved/saved_model.pb", "saved/"},
      {shard, "saved"},
      {shard, "saved/saved_model.pb"},
      {shard, "saved/variables/variables"},
  };
  for (const auto& [path, model] : cases) {
    EXPECT_THAT(Put(path, "x", {model}).message(), HasSubstr("will not overwrite")) << model;
    EXPECT_EQ(Get(path), "model");
  }
  EXPECT_TRUE(Put("saved/model.onnx", "x", {"saved"}).ok());
}

TEST_F(OutputFileTest, NeverReplacesWhatAPartOfTheModelLinksTo) {
  for (const char* folder : {"blobs", "snapshot/variables", "snapshot/assets"}) {
    fs::create_directories(folder);
  }
  for (const char* path : {"blobs/1", "blobs/2", "blobs/3"}) ASSERT_TRUE(Put(path, "model").ok());
  fs::create_symlink("../../blobs/1", "snapshot/variables/variables.data-00000-of-00001");
  fs::create_symlink("../../blobs/2", "snapshot/assets/words");
  for (const char* path : {"blobs/1", "blobs/2"}) {
    EXPECT_THAT(Put(path, "x", {"snapshot"}).message(), HasSubstr("will not overwrite"));
  }
  EXPECT_TRUE(Put("blobs/3", "x", {"snapshot"}).ok());
}

TEST_F(OutputFileTest, NeverReplacesAFileThatWasReadUnderAnyName) {
  ASSERT_TRUE(Put("blob", "model").ok());
  fs::create_symlink("blob", "link");
  fs::create_symlink("blob", "out.weights");
  fs::create_hard_link("blob", "twin");
  {
    const InputFiles outer;
    {
      const InputFiles inner;
      Get("link");
    }
    EXPECT_THAT(outer.Paths(), ElementsAre("link"));
    for (const char* path : {"blob", "link", "./twin"}) {
      EXPECT_THAT(Put(path, "x").message(), HasSubstr("which this command reads")) << path;
    }
    EXPECT_FALSE(OutputFile::Create("out")->AddSideFile(".weights").ok());
  }
  EXPECT_TRUE(Put("blob", "x").ok());
}

TEST_F(OutputFileTest, WritesThroughNoPlantedLink) {
  fs::create_directory("model");
  ASSERT_TRUE(Put("victim", "mine").ok());
  fs::create_symlink("../victim", "model/planted.onnx");
  EXPECT_THAT(Put("model/planted.onnx", "x", {"model/graph.pb"}).message(),
              HasSubstr("leads out of the model's folder"));

  fs::create_symlink("victim", "out.link");
  fs::create_symlink("absent", "out.dangling");
  fs::create_hard_link("victim", "out.hard");
  ASSERT_EQ(mkfifo("out.pipe", 0600), 0);
  const std::string suffixes[] = {".link", ".dangling", ".hard", ".pipe"};
  OutputFile file = OutputFile::Create("out").value();
  for (const std::string& suffix : suffixes) file.AddSideFile(suffix).value()->Write(suffix);
  ASSERT_TRUE(file.Commit().ok());
  for (const std::string& suffix : suffixes) EXPECT_EQ(Get("out" + suffix), suffix);
  EXPECT_EQ(Get("victim"), "mine");
  EXPECT_FALSE(fs::exists("absent"));
}

TEST_F(OutputFileTest, SideFilesLieBesideTheRealFile) {
  fs::create_directory("store");
  ASSERT_TRUE(Put("store/real", "old").ok());
  fs::create_symlink("store/real", "link");
  OutputFile file = OutputFile::Create("link").value();
  EXPECT_EQ(file.AddSideFile(".data").value()->name(), "real.data");
  ASSERT_TRUE(file.Commit().ok());
  EXPECT_TRUE(fs::exists("store/real.data"));
  EXPECT_THAT(OutputFile::Create("/dev/null")->AddSideFile(".data").status().message(),
              HasSubstr("ordinary file"));
}

TEST_F(OutputFileTest, ADescriptorKeepsItsContentAndPosition) {
  const int log = creat("log", 0600);
  fs::create_symlink(absl::StrCat("/proc/self/fd/", log), "stdout");
  ASSERT_EQ(write(log, "a", 1), 1);
  ASSERT_TRUE(Put(absl::StrCat("/dev/fd/", log), "b").ok());
  ASSERT_TRUE(Put("stdout", "c").ok());
  ASSERT_EQ(write(log, "d", 1), 1);
  close(log);
  EXPECT_EQ(Get("log"), "abcd");
}

TEST_F(OutputFileTest, AFailedSideFileKeepsTheOldMainFile) {
  ASSERT_TRUE(Put("out", "old").ok());
  OutputFile file = OutputFile::Create("out").value();
  EXPECT_THAT(file.AddSideFile(std::string(300, 'x')).status().message(), HasSubstr("too long"));
  ASSERT_TRUE(file.AddSideFile(".data").ok());
  fs::create_directory("out.data");
  EXPECT_THAT(file.Commit().message(), HasSubstr("cannot write 'out.data'"));
  EXPECT_EQ(Get("out"), "old");
}

TEST_F(OutputFileTest, CommitsAtOnceLeaveAMatchingPair) {
  const auto commit = [](const std::string& content) {
    OutputFile file = OutputFile::Create("out").value();
    file.Write(content);
    file.AddSideFile(".data").value()->Write(content);
    EXPECT_TRUE(file.Commit().ok());
  };
  for (int trial = 0; trial < 200; ++trial) {
    std::thread other(commit, "a");
    commit("b");
    other.join();
    ASSERT_EQ(Get("out"), Get("out.data"));
  }
}

TEST_F(OutputFileTest, DoesNotAppearIfAnInputChangedInPlace) {
  ASSERT_TRUE(Put("renamed over", "old").ok() && Put("overwritten", "old").ok());
  ASSERT_TRUE(Put("next", "new").ok());
  fs::last_write_time("overwritten", fs::file_time_type::clock::now() - std::chrono::hours(1));
  const InputFiles inputs;
  const auto replaced = MappedFile::Open("renamed over").value();
  Get("overwritten");
  fs::rename("next", "renamed over");
  EXPECT_TRUE(Put("first", replaced->bytes()).ok());
  EXPECT_THAT(replaced->Reopen().status().message(), HasSubstr("changed while"));

  std::ofstream("overwritten") << "new";
  EXPECT_THAT(Put("second", "x").message(), HasSubstr("'overwritten' changed while"));
  EXPECT_FALSE(fs::exists("second"));
}

TEST_F(OutputFileTest, ACopiedInputOutlivesItsContent) {
  ASSERT_TRUE(Put("model", "weights").ok());
  const InputFiles outer(/*copy=*/true);
  const InputFiles inner;
  const auto file = MappedFile::Open("model").value();
  fs::resize_file("model", 0);
  EXPECT_EQ(file->bytes(), "weights");
}

using ModelFolderTest = OutputFileTest;

TEST_F(ModelFolderTest, OpensOnlyFilesOfTheModel) {
  for (const char* folder : {"model/assets", "model2", "blobs", "snapshot/assets"}) {
    fs::create_directories(folder);
  }
  for (const char* path :
       {"secret", "model/main", "model/assets/words", "model2/words", "blobs/1", "blobs/2"}) {
    ASSERT_TRUE(Put(path, "x").ok());
  }
  const std::pair<const char*, const char*> links[] = {
      {"alias", "model"},
      {"model/inside", "assets/words"},
      {"model/outside", "../secret"},
      {"model/up", ".."},
      {"model/loop", "loop"},
      {"snapshot/main", "../blobs/1"},
      {"snapshot/assets/words", "../../blobs/2"},
      {"snapshot/outside", "../secret"},
  };
  for (const auto& [link, target] : links) fs::create_symlink(target, link);

  for (const char* path : {"model/assets/words", "model/inside", "alias/assets/words"}) {
    EXPECT_TRUE(OpenModelFile("model/main", path).ok()) << path;
    EXPECT_TRUE(OpenModelFile("alias/main", path).ok()) << path;
  }
  EXPECT_TRUE(OpenModelFile("snapshot/main", "snapshot/assets/words").ok());
  EXPECT_FALSE(OpenModelFile("snapshot/main", "snapshot/outside").ok());
  for (const char* path : {"model/outside", "model/../secret", "model/up/secret", "model2/words"}) {
    EXPECT_THAT(OpenModelFile("model/main", path).status().message(), HasSubstr("will not read"));
  }
  EXPECT_THAT(OpenModelFile("model/main", "model/loop").status().message(), HasSubstr("loop"));
  EXPECT_TRUE(absl::IsNotFound(OpenModelFile("model/main", "model/missing").status()));
}

}  // namespace
}  // namespace inlet

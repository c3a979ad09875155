#include <filesystem>
#include <fstream>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/evaluator.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "ops/core/ops.h"
#include "support/mapped_file.h"

namespace inlet {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string Get(const fs::path& path) {
  return std::string(MappedFile::Open(path).value()->bytes());
}

std::string Stored(std::string_view name) { return Get(fs::path("testdata/text_form") / name); }

absl::StatusOr<std::unique_ptr<Module>> Read(const fs::path& path) {
  return ParseModuleFile(path, {&core::CoreDialect()});
}

std::string Refusal(const fs::path& path) { return std::string(Read(path).status().message()); }

class SideFile : public testing::Test {
 protected:
  fs::path Put(std::string_view name, std::string_view content) {
    fs::create_directories((folder_ / name).parent_path());
    std::ofstream(folder_ / name) << content;
    return folder_ / name;
  }
  fs::path Link(std::string_view name, std::string_view target) {
    fs::create_directories((folder_ / name).parent_path());
    fs::remove(folder_ / name);
    fs::create_symlink(target, folder_ / name);
    return folder_ / name;
  }

  const fs::path folder_ =
      fs::path(testing::TempDir()) / testing::UnitTest::GetInstance()->current_test_info()->name();
  const std::string old_weights_ = Stored("version1.inlet.weights");
  const std::string weights_ = Stored("version2.inlet.weights");
};

TEST_F(SideFile, EveryVersionOpensAndIsWrittenAsTheLatest) {
  for (const char* name : {"version1.inlet", "version2.inlet"}) {
    const auto module = Read(fs::path("testdata/text_form") / name);
    ASSERT_TRUE(module.ok()) << module.status();
    const auto results = Evaluator(**module).Run({Tensor::FromInts(DType::kInt32, {2}, {3, 64})});
    ASSERT_TRUE(results.ok()) << results.status();
    EXPECT_THAT((*results)[0].ToInts(), ElementsAre(9, 4096));
    EXPECT_THAT((*results)[1].ToInts(), ElementsAre(-3, -64));

    std::string weights;
    EXPECT_EQ(ToText(**module, {.side_file = [&](std::string_view bytes) { weights += bytes; },
                                .side_file_name = "version2.inlet.weights"}),
              Stored("version2.inlet"));
    EXPECT_EQ(weights, weights_);
    EXPECT_THAT(ToText(**module), HasSubstr("float32[65] {...}"));
  }
}

TEST_F(SideFile, OtherWeightsAreRefused) {
  const fs::path text = Put("model", Stored("version2.inlet"));
  EXPECT_TRUE(absl::IsNotFound(Read(text).status()));
  std::vector<std::string> others = {"", weights_.substr(1), weights_ + '\0'};
  for (size_t i = 0; i < weights_.size(); i += 7) others.emplace_back(weights_)[i] ^= 1;
  for (const std::string& other : others) {
    Put("version2.inlet.weights", other);
    EXPECT_THAT(Refusal(text), HasSubstr("fails its checksum"));
  }
  EXPECT_TRUE(
      ParseModule(Get(text), {&core::CoreDialect()}, {.folder = folder_, .verify_checksum = false})
          .ok());

  const fs::path old = Put("old", Stored("version1.inlet"));
  Put("version1.inlet.weights", old_weights_.substr(1));
  EXPECT_THAT(Refusal(old), HasSubstr("outside the side file"));
  Put("version1.inlet.weights", weights_);
  EXPECT_THAT(Refusal(old), HasSubstr("another export has replaced it"));
}

TEST_F(SideFile, OnlyAChecksumVouchesForAFileElsewhere) {
  Put("secret.weights", weights_);
  Link("model/version1.inlet.weights", "../secret.weights");
  Link("model/version2.inlet.weights", "../secret.weights");
  EXPECT_THAT(Refusal(Put("model/old", Stored("version1.inlet"))), HasSubstr("will not read"));
  EXPECT_EQ(Refusal(Put("model/new", Stored("version2.inlet"))), "");
  EXPECT_FALSE(ParseModule(Stored("version2.inlet"), {&core::CoreDialect()},
                           {.folder = folder_ / "model", .verify_checksum = false})
                   .ok());
}

TEST_F(SideFile, ASiblingMustBeNamedLikeWeights) {
  Put("secret", old_weights_);
  Link("version1.inlet.weights", "secret");
  Put("old", Stored("version1.inlet"));
  EXPECT_THAT(Refusal(folder_ / "old"), HasSubstr("must end in .weights"));
  EXPECT_THAT(Refusal(Link("link", "old")), HasSubstr("must end in .weights"));

  const std::pair<std::string, std::string> cases[] = {
      {"inlet 1 core weights \"secret\"", "must end in .weights"},
      {"inlet 1 core weights \"../a.weights\"", "plain file name"},
      {"inlet 2 core weights \"secret\"", "size and checksum"},
      {"inlet 2 core weights \"secret\" size 1 crc32c 123456789", "size and checksum"},
      {"inlet 3 core", "reads versions 1 to 2"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(Refusal(Put("model", text)), HasSubstr(message));
  }
  EXPECT_THAT(ParseModule(Stored("version2.inlet"), {}).status().message(),
              HasSubstr("must be read from its path"));
}

TEST_F(SideFile, FollowsATextThatIsALink) {
  Put("blobs/1", Stored("version1.inlet"));
  Put("blobs/2", old_weights_);
  Link("snapshot/version1.inlet.weights", "../blobs/2");
  EXPECT_EQ(Refusal(Link("snapshot/model", "../blobs/1")), "");

  Put("beside/version1.inlet.weights", old_weights_);
  EXPECT_EQ(Refusal(Link("beside/model", "../blobs/1")), "");

  Put("blobs/version1.inlet.weights", old_weights_);
  EXPECT_EQ(Refusal(Link("alone/model", "../blobs/1")), "");
}

}  // namespace
}  // namespace inlet

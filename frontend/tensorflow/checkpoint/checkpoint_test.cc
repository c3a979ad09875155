// Slices, checksums and damage, in both formats.

#include <numeric>

#include "absl/strings/str_replace.h"
#include "frontend/tensorflow/checkpoint/test_util.h"

namespace inlet {
namespace {

using std::string_literals::operator""s;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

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

TEST(CheckpointTest, RefusesSlicesThatOverlapByAsMuchAsTheyLeaveOut) {
  const fs::path folder = NewFolder();
  WriteV2(folder / "v2", {{"stored", {2, 3}, {1, 4}, "extent {} extent { length: 1 }"},
                          {"stored", {2, 3}, {1, 2, 4, 5}, "extent {} extent { length: 2 }"}});
  EXPECT_THAT(Y(WriteFile(folder / "g", Graph({2, 3})), folder / "v2"), HasSubstr("overlap"));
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
  EXPECT_THAT(Y(meta), HasSubstr("m.index is damaged"));
  WriteFile(folder / "m.index", pointer);
  EXPECT_THAT(Y(meta), ContainsRegex("m.index.*LFS"));
  WriteFile(folder / "m.index", std::string(40, '\xff') + "\x57\xfb\x80\x8b\x24\x75\x47\xdb");
  EXPECT_THAT(Y(meta), HasSubstr("m.index is not a TensorFlow checkpoint"));
}

}  // namespace
}  // namespace inlet

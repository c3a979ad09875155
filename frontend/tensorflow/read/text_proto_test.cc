#include "frontend/tensorflow/read/text_proto.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proto/saved_model.pb.h"

namespace inlet {
namespace {

using testing::HasSubstr;

std::string Parse(const std::string& graph) {
  proto::MetaGraphDef meta;
  const absl::StatusOr<std::string> remark =
      ParseTextProto("graph_def { " + graph + " }", "m", meta);
  return remark.ok() ? "ok " + *remark : std::string(remark.status().message());
}

TEST(TextProtoTest, RefusesANearMissOfAKnownField) {
  EXPECT_THAT(Parse("node { inputs: 'x' }"),
              testing::ContainsRegex("^m:1:.*inputs.*did you mean 'input'"));
  EXPECT_THAT(Parse("future: 1 nodes { }"), HasSubstr("did you mean 'node'"));
  EXPECT_THAT(Parse("node { attr { value { tensor { float_vals: 5 } } } }"),
              HasSubstr("did you mean 'float_val'"));
}

TEST(TextProtoTest, RefusesAnyUnknownFieldInAnAttribute) {
  for (const std::string value : {"numbers: 5", "list { numbers: 5 }", "tensor { numbers: 5 }",
                                  "shape { dim { numbers: 5 } }"}) {
    EXPECT_THAT(Parse("node { attr { value { " + value + " } } }"),
                testing::ContainsRegex("^m:1:.*numbers"));
  }
}

TEST(TextProtoTest, SkipsOtherFields) {
  EXPECT_THAT(Parse("node { name: 'x' future { a: 1 } }"),
              testing::ContainsRegex("^ok .*future.*ignored"));
  EXPECT_EQ(Parse("node { experimental_debug_info { original_node_names: 'x' } }"), "ok ");
  EXPECT_EQ(Parse("} object_graph_def { nodes { user_object { identifier: 'x' } }"), "ok ");
}

}  // namespace
}  // namespace inlet

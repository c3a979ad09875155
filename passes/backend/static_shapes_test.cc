#include "passes/backend/static_shapes.h"

#include "gmock/gmock.h"
#include "ops/composite/suppression.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(RequireStatic, NamesCausesAndNotConsequences) {
  EXPECT_EQ(RequireStatic(*ParseCore("input %x: float16[2]\noutput %x")), absl::OkStatus());
  const absl::Status status = RequireStatic(*ParseCore(R"(
      input "image" %x: float32[batch, 3]
      input "mask" %mask: bool[3]
      %y = concat(%x, %x, axis=0) from "twice"
      %z = non_zero(%mask) from "where"
      output %y
      output %z)"));
  EXPECT_THAT(status.message(), AllOf(HasSubstr("input 'image' is float32[batch, 3]"),
                                      HasSubstr("node 'where'"), Not(HasSubstr("twice"))));
}

TEST(RequireStatic, AcceptsSuppressionWithPaddedResults) {
  for (const bool combined : {false, true}) {
    Module module(Level::kCore);
    core::Builder b(module);
    const Value boxes =
        module.AddInput("boxes", Type(DType::kFloat32, combined ? Dims{1, 8, 1, 4} : Dims{8, 4}));
    const Value scores =
        module.AddInput("scores", Type(DType::kFloat32, combined ? Dims{1, 8, 3} : Dims{8}));
    const Value most = b.Scalar(3, DType::kInt64), half = b.Scalar(0.5, DType::kFloat32);
    const Values results =
        combined
            ? composite::Apply(b, composite::kCombinedNms, {boxes, scores, most, most, half, half})
            : composite::Apply(b, composite::kPaddedNms, {boxes, scores, most, half, half});
    ASSERT_EQ(b.status(), absl::OkStatus());
    module.SetOutputs({"y"}, {results[0]});
    EXPECT_EQ(RequireStatic(module), absl::OkStatus());
  }
}

}  // namespace
}  // namespace inlet

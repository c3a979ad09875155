#include "passes/backend/static_shapes.h"

#include "gmock/gmock.h"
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

}  // namespace
}  // namespace inlet

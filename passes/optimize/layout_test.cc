#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "passes/optimize/test_models.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

using ::testing::ElementsAre;

void Check(const std::string& pass, std::initializer_list<RewriteCase> cases) {
  CheckPass(pass, cases);
  // If every filter counts as large, transposing it is left to the next pass.
  for (const RewriteCase& test : cases) {
    CheckRewrite(test, {.passes = {{pass, "fold-weights"}}}, {.max_folded_bytes = 64});
  }
}

TEST(Layout, TransposesMoveUntilTheyCancel) {
  Check("layout-nchw",
        {
            {"element-wise, pad, concat and slice",
             AfterConv(absl::StrCat(R"(
               %a = mul(%conv, %c)
               %b = concat(%a, %conv, axis=3)
               %low = const int64[4] {0, 1, 2, 0}
               %p = pad(%b, %low, %low, mode="reflect")
               %start = const int64[2] {1, 2}
               %stop = const int64[2] {4, 4}
               %step = const int64[2] {1, 1}
               %s = slice(%p, %start, %stop, %step, axes=[1, 3]))",
                                    Conv("%y", "%s, %w"))),
             "transpose conv mul concat pad slice conv transpose", "OIHW"},
            {"pool, resize and mean", AfterConv(absl::StrCat("%p = pool(%conv, ", kWindow, R"(,
                   kind="max", size=[3, 3])
               %sizes = const int64[2] {5, 7}
               %r = resize(%p, %sizes, layout="NHWC", method="linear", coordinates="half_pixel")
               %s = softmax(%r, axis=3)
               %y = reduce(%s, kind="mean", axes=[1, 2], keep_dims=false))")),
             "transpose conv pool resize softmax reduce"},
            {"a reduction that leaves a transpose",
             AfterConv(R"(%y = reduce(%conv, kind="sum", axes=[1], keep_dims=false))"),
             "transpose conv reduce transpose"},
            {"arg_reduce and shape", AfterConv(R"(
               %wide = concat(%conv, %conv, axis=3)
               %y = arg_reduce(%wide, kind="max", axis=3)
               %s = shape(%wide)
               output %s)"),
             "transpose conv concat arg_reduce shape gather"},
            {"batch norm", AfterConv(BatchNorm("{0.5, 1.0, 2.0, 0.0}")),
             "transpose conv batch_norm transpose", "axis=1"},
            {"a widening broadcast",
             AfterConv("%k = const float32[2, 1, 1, 1, 4] ~\n%y = mul(%conv, %k)"),
             "transpose conv transpose mul"},
            {"one dimension",
             absl::StrCat(R"(
               input %x: float32[n, 1, t, 2]
               %w = const float32[3, 3, 2, 2] ~)",
                          Conv("%a", "%x, %w"), R"(
               %b = squeeze(%a, axes=[1])
               %c = relu(%b)
               %d = expand_dims(%c, axes=[1]))",
                          Conv("%y", "%d, %w"), "output %y"),
             "transpose conv squeeze relu expand_dims conv transpose"},
        });
}

TEST(Layout, ToChannelsLast) {
  Check("layout-nhwc", {{"conv", R"(
      input %x: float32[n, 2, 4, 5]
      %w = const float32[4, 1, 3, 2] ~
      %conv = conv(%x, %w, layout="NCHW", filter_layout="OIHW", groups=2, strides=[1, 2],
                   dilations=[1, 1], same=true)
      %y = relu(%conv)
      output %y)",
                         "transpose conv relu transpose", "HWIO"}});
}

TEST(Layout, ANodeKeepsOnlyItsOwnOrigin) {
  std::string text = "input %x0: float32[1, 4, 4, 2]\n%w = const float32[3, 3, 2, 2] ~";
  for (int i = 1; i <= 10; ++i) {
    absl::StrAppend(&text, Conv(absl::StrCat("%c", i), absl::StrCat("%x", i - 1, ", %w")));
    absl::StrAppend(&text, "%x", i, " = add(%c", i, ", %x", i - 1, ") from \"add", i, "\"");
  }
  const auto module = ParseCore(text + "\noutput %x10");
  ASSERT_EQ(RunPass(*module, "layout-nchw"), absl::OkStatus());
  const Node& last_add = *module->outputs()[0].node()->operand(0).node();
  EXPECT_THAT(last_add.origin().Names(), ElementsAre("add10"));
}

TEST(DelaySqueezes, JoinsConvolutionsOfOneDimension) {
  const std::string model = absl::StrCat(R"(
      input %x: float32[n, 5, 2]
      %w = const float32[3, 3, 2, 2] ~
      %c = const float32[5, 1] ~
      %wide = expand_dims(%x, axes=[1]))",
                                         Conv("%first", "%wide, %w"), R"(
      %narrow = squeeze(%first, axes=[1])
      %r = relu(%narrow)
      %m = mul(%c, %r)
      %again = expand_dims(%m, axes=[1]))",
                                         Conv("%y", "%again, %w"), "output %y");
  CheckPass("delay-squeezes", {{"relu and mul", model, "expand_dims conv relu mul conv"}});
}

}  // namespace
}  // namespace inlet

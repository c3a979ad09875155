#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "passes/optimize/test_models.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

using ::testing::HasSubstr;

void Check(std::initializer_list<RewriteCase> cases) {
  CheckPass("fuse-scales", cases);
  // If every filter counts as large, scaling it is left to the next pass.
  for (const RewriteCase& test : cases) {
    CheckRewrite(test, {.passes = {{"fuse-scales", "fold-weights"}}}, {.max_folded_bytes = 64});
  }
}

TEST(FuseScales, IntoTheLayerBefore) {
  Check({
      {"batch norm", AfterConv(BatchNorm("{0.5, 1.0, 2.0, 0.0}")), "conv"},
      {"not an infinite one", AfterConv(BatchNorm("{0.5, 1.0, 2.0, -0.25}")), "conv batch_norm"},
      {"arithmetic", AfterConv(R"(
               %a = sub(%c, %conv)
               %b = mul(%c, %a)
               %two = const float32[] {2.0}
               %d = div(%b, %two)
               %y = sub(%d, %c))"),
       "conv"},
      {"not a reciprocal", AfterConv("%y = div(%c, %conv)"), "conv div"},
      {"not NaN", AfterConv("%k = const float32[] {nan}\n%y = mul(%conv, %k)"), "conv mul"},
      {"not by row", AfterConv("%k = const float32[4, 1] ~\n%y = mul(%conv, %k)"), "conv mul"},
      {"not an output", AfterConv("%y = mul(%conv, %c)\noutput %conv"), "conv mul"},
      {"a shared filter",
       AfterConv(absl::StrCat("%t = tanh(%x)", Conv("%other", "%t, %w"),
                              "%y = mul(%conv, %c)\noutput %other")),
       "tanh conv conv"},
      {"conv_transpose",
       absl::StrCat(R"(
               input %x: float32[n, 4, 4, 2]
               %w = const float32[3, 3, 4, 2] ~
               %sizes = const int64[2] {4, 4}
               %up = conv_transpose(%x, %w, %sizes, filter_layout="HWIO", groups=1, )",
                    kWindow, R"()
               %c = const float32[4] ~
               %a = add(%up, %c)
               %y = mul(%a, %c)
               output %y)"),
       "conv_transpose"},
      {"matmul", R"(
               input %x: float32[n, 6]
               %w = const float32[4, 6] ~
               %c = const float32[4] ~
               %p = matmul(%x, %w, transpose_a=false, transpose_b=true)
               %e = expand_dims(%p, axes=[0])
               %a = add(%e, %c)
               %b = mul(%a, %c)
               %y = sub(%b, %c)
               output %y)",
       "matmul expand_dims add"},
  });
}

TEST(FuseScales, LeavesSharedWeightsAndSaysWhy) {
  const std::string text = R"(
      input %x: float32[n, 40]
      %w = const float32[40, 40] ~
      %c = const float32[40] ~
      %p = matmul(%x, %w, transpose_a=false, transpose_b=false)
      %a = mul(%p, %c) from "first"
      %q = matmul(%a, %w, transpose_a=false, transpose_b=false)
      %y = mul(%q, %c)
      output %y)";
  std::string log;
  CheckRewrite({"shared", text, "matmul mul matmul mul"},
               {.passes = {{"fuse-scales"}}, .log = [&](std::string_view line) { log += line; }});
  EXPECT_THAT(
      log, HasSubstr("declined to rewrite node 'first' (mul): the weights before it are shared"));
}

TEST(FuseScales, PastAnActivationIntoTheLayerAfter) {
  const auto model = [](std::string_view offset, std::string_view layer) {
    return AfterConv(absl::StrCat("%r = tanh(%conv)\n%m = mul(%r, %c)\n%k = const float32[4] ",
                                  offset, "\n%a = sub(%k, %m)\n", layer));
  };
  constexpr std::string_view kDense = R"(%v = const float32[3, 4] ~
      %b = const float32[3] ~
      %p = matmul(%a, %v, transpose_a=false, transpose_b=true)
      %y = add(%p, %b))";
  const std::string padded = "%v = const float32[3, 3, 4, 2] ~" + Conv("%y", "%a, %v");
  CheckPass("fuse-scales",
            {
                {"dense", model("~", kDense), "conv tanh matmul add"},
                {"not a large offset", model("{500.0}", kDense), "conv tanh mul sub matmul add"},
                {"without padding", model("~", R"(%v = const float32[4, 4, 2, 2] ~
           %y = conv(%a, %v, %c, layout="NHWC", filter_layout="OIHW", groups=1, strides=[1, 1],
                     dilations=[1, 1], pad_low=[0, 0], pad_high=[0, 0]))"),
                 "conv tanh conv"},
                {"not an offset before padding", model("~", padded), "conv tanh mul sub conv"},
                {"a scale before padding", model("{0.0}", padded), "conv tanh conv"},
            });
}

}  // namespace
}  // namespace inlet

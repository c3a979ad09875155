#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "passes/optimize/test_models.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

// `rest` after %w, which is too large to be copied lightly, and the numbers %a and %b.
std::string WithWeight(std::string_view rest) {
  return absl::StrCat(R"(
      %w = const float32[40, 60] ~
      %a = const float32[60] ~
      %b = const float32[60] ~
      )",
                      rest);
}

TEST(FoldWeights, NeverStoresAWeightSeveralTimes) {
  const std::string twice = WithWeight("%y = mul(%w, %a)\n%z = mul(%w, %b)\noutput %y\noutput %z");
  CheckPass("simplify", {{"scaled twice", twice, "mul mul"}});
  CheckPass(
      "fold-weights",
      {
          {"scaled once", WithWeight("%y = mul(%w, %a)\noutput %y"), ""},
          {"squared", WithWeight("%y = mul(%w, %w)\noutput %y"), ""},
          {"scaled twice", twice, "mul mul"},
          {"also used as it is",
           WithWeight("%y = transpose(%w, permutation=[1, 0])\noutput %y\noutput %w"), "transpose"},
          {"cut into halves", WithWeight(R"(
         %start = const int64[1] {0}
         %middle = const int64[1] {20}
         %end = const int64[1] {40}
         %step = const int64[1] {1}
         %y = slice(%w, %start, %middle, %step, axes=[0])
         %z = slice(%w, %middle, %end, %step, axes=[0])
         output %y
         output %z)"),
           ""},
      });
}

TEST(FoldWeights, ScalesAndTransposesAFilterOfSeveralTiles) {
  CheckRewrite({"tiles",
                absl::StrCat("input %x: float32[1, 2, 2, 9]\n%w = const float32[3, 3, 9, 70] ~",
                             Conv("%conv", "%x, %w"), R"(%c = const float32[70] ~
                    %a = mul(%conv, %c)
                    %b = mul(%a, %c)
                    %s = sigmoid(%b)
                    %y = mul(%b, %s)
                    output %y)"),
                "transpose conv silu transpose"},
               {.optimize = true, .layout = Layout::kNchw}, {.max_folded_bytes = 1024});
}

}  // namespace
}  // namespace inlet

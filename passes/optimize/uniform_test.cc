#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "passes/optimize/test_models.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

// %same holds `number` in the shape of %x.
std::string Beside(std::string_view number, std::string_view rest) {
  return absl::StrCat("input %x: float32[n, 4, 4, 2]\n%shape = shape(%x)\n%k = const float32[] ",
                      number, "\n%same = broadcast(%k, %shape)\n", rest, "\noutput %y");
}

TEST(FoldUniformTensors, ZerosAndOnes) {
  const auto convolved = [](std::string_view filter) {
    return Beside("{0.0}", absl::StrCat("%b = const float32[2] ~\n%w = const float32[3, 3, 2, 2] ",
                                        filter, Conv("%c", "%same, %w, %b"), "%y = mul(%x, %c)"));
  };
  CheckPass("fold-uniform",
            {
                {"a sum with zeros", Beside("{0.0}", "%y = add(%same, %x)"), ""},
                {"zeros minus x", Beside("{0.0}", "%y = sub(%same, %x)"), "shape broadcast sub"},
                {"a mean with equal weights", Beside("{1.0}", R"(
                     %count = reduce(%same, kind="sum", axes=[1, 2], keep_dims=true)
                     %total = reduce(%x, kind="sum", axes=[1, 2], keep_dims=true)
                     %y = div(%total, %count))"),
                 "reduce", "mean"},
                {"zeros of both signs", R"(
                     input %x: float32[2]
                     %zeros = const float32[2] {0.0, -0.0}
                     %infinities = div(%x, %zeros)
                     %y = add(%infinities, %zeros)
                     output %y)",
                 "div add"},
                {"an infinite filter", convolved("{inf}"), "shape broadcast conv mul"},
                {"a convolution of zeros", convolved("~"), "shape broadcast mul"},
            });
}

}  // namespace
}  // namespace inlet

#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

std::string Moments(std::string_view axes, std::string_view rest) {
  const std::string mean = absl::StrCat(", kind=\"mean\", keep_dims=true, axes=", axes, ")");
  return absl::StrCat(R"(
      input %x: float32[n, 3, 4]
      %gamma = const float32[4] ~
      %beta = const float32[4] ~
      %epsilon = const float32[] {0.125}
      %mean = reduce(%x)",
                      mean, R"(
      %centred = sub(%x, %mean)
      %square = mul(%centred, %centred)
      %variance = reduce(%square)",
                      mean, R"(
      %spread = add(%variance, %epsilon))",
                      rest, "\noutput %y");
}

TEST(RecognizeLayerNorm, InEachSpelling) {
  const std::string_view centred = R"(
      %deviation = sqrt(%spread)
      %normal = div(%centred, %deviation)
      %scaled = mul(%normal, %gamma)
      %y = add(%scaled, %beta))";
  CheckPass(
      "recognize-layer-norm",
      {
          {"centred", Moments("[2]", centred), "layer_norm", "axis=2, epsilon=0.125"},
          {"two axes", Moments("[1, 2]", centred), "layer_norm", "axis=1"},
          {"not the last", Moments("[1]", centred), "reduce sub mul reduce add sqrt div mul add"},
          {"expanded", Moments("[2]", R"(
               %root = rsqrt(%spread)
               %inverse = mul(%root, %gamma)
               %a = mul(%x, %inverse)
               %b = mul(%mean, %inverse)
               %c = sub(%beta, %b)
               %y = add(%a, %c))"),
           "layer_norm"},
          {"as a batch norm in training", R"(
               input %x: float32[n, 4]
               %in = expand_dims(%x, axes=[0, 3])
               %m = reduce(%in, kind="mean", keep_dims=false, axes=[0, 2, 3])
               %mean = expand_dims(%m, axes=[1, 2])
               %centred = sub(%in, %mean)
               %square = mul(%centred, %centred)
               %variance = reduce(%square, kind="mean", keep_dims=false, axes=[0, 2, 3])
               %epsilon = const float32[] {0.125}
               %spread = add(%variance, %epsilon)
               %root = rsqrt(%spread)
               %inverse = expand_dims(%root, axes=[0, 2, 3])
               %normal = mul(%centred, %inverse)
               %out = squeeze(%normal, axes=[0, 3])
               %gamma = const float32[4] ~
               %y = mul(%out, %gamma)
               output %y)",
           "layer_norm"},
      });
}

}  // namespace
}  // namespace inlet

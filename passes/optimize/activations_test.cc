#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

std::string Gelu(std::string_view gate) {
  return absl::StrCat(R"(
      input %x: float32[n, 4]
      %half = const float32[] {0.5}
      %one = const float32[] {1.0}
      )",
                      gate, R"(
      %cdf = mul(%half, %gate)
      %y = mul(%x, %cdf)
      output %y)");
}

TEST(RecognizeActivations, GeluAndSilu) {
  const auto erf = [](std::string_view divisor) {
    return Gelu(absl::StrCat("%k = const float32[] ", divisor,
                             "\n%q = div(%x, %k)\n%e = erf(%q)\n%gate = add(%one, %e)"));
  };
  CheckPass(
      "recognize-activations",
      {
          {"erf", erf("{1.4142135}"), "gelu", "approximate=false"},
          {"another constant", erf("{1.41}"), "div erf add mul mul"},
          {"erfc", Gelu(R"(
               %k = const float32[] {0.70710677}
               %n = neg(%x)
               %q = mul(%n, %k)
               %gate = erfc(%q))"),
           "gelu"},
          {"tanh", Gelu(R"(
               %three = const float32[] {3.0}
               %k = const float32[] {0.044715}
               %l = const float32[] {0.7978846}
               %cube = pow(%x, %three)
               %a = mul(%k, %cube)
               %b = add(%x, %a)
               %c = mul(%l, %b)
               %t = tanh(%c)
               %gate = add(%one, %t))"),
           "gelu", "approximate=true"},
          {"silu", "input %x: float32[n]\n%s = sigmoid(%x)\n%y = mul(%s, %x)\noutput %y", "silu"},
          {"the gate of another value",
           "input %x: float32[n]\ninput %z: float32[n]\n%s = sigmoid(%z)\n%y = mul(%s, "
           "%x)\noutput %y",
           "sigmoid mul"},
      });
}

}  // namespace
}  // namespace inlet

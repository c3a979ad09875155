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

std::string OfX(std::string_view rest) {
  return absl::StrCat(R"(
      input %x: float32[n, 4]
      %zero = const float32[] {0.0}
      %half = const float32[] {0.5}
      %one = const float32[] {1.0}
      %three = const float32[] {3.0}
      %six = const float32[] {6.0}
      %slopes = const float32[4] ~
      )",
                      rest, "\noutput %y");
}

TEST(RecognizeActivations, HardSigmoidAndHardSwish) {
  const auto relu6 = [](std::string_view offset, std::string_view rest) {
    return OfX(absl::StrCat("%a = add(%x, ", offset, ")\n%c = clamp(%a, %zero, %six)\n", rest));
  };
  CheckPass(
      "recognize-activations",
      {
          {"Keras 3", relu6("%three", "%y = div(%c, %six)"), "hard_sigmoid", "alpha=0.166"},
          {"Keras 2", OfX(R"(%fifth = const float32[] {0.2}
           %m = mul(%x, %fifth)
           %a = add(%m, %half)
           %y = clamp(%a, %zero, %one))"),
           "hard_sigmoid", "alpha=0.2"},
          {"divided first", relu6("%three", "%g = div(%c, %six)\n%y = mul(%x, %g)"), "hard_swish"},
          {"divided last", relu6("%three", "%m = mul(%c, %x)\n%y = div(%m, %six)"), "hard_swish"},
          {"another offset", relu6("%one", "%y = div(%c, %six)"), "add clamp div"},
          {"another divisor", relu6("%three", "%y = div(%c, %three)"), "add clamp div"},
          {"another slope",
           OfX("%a = add(%x, %half)\n%g = clamp(%a, %zero, %one)\n%y = mul(%x, %g)"),
           "hard_sigmoid mul"},
      });
}

TEST(RecognizeActivations, Prelu) {
  const auto sum = [](std::string_view negative, std::string_view slopes) {
    return OfX(absl::StrCat("%p = relu(%x)\n", negative, "\n%m = mul(", slopes,
                            ", %n)\n%y = add(%p, %m)"));
  };
  CheckPass(
      "recognize-activations",
      {
          {"Keras", sum("%minus = neg(%x)\n%n = relu(%minus)", "%slopes"), "prelu"},
          {"min", sum("%n = min(%zero, %x)", "%slopes"), "prelu"},
          {"one slope", sum("%minus = neg(%x)\n%n = relu(%minus)", "%half"), "leaky_relu",
           "alpha=-0.5"},
          {"another bend", sum("%n = min(%one, %x)", "%slopes"), "relu min mul add"},
          {"chosen", OfX("%l = lt(%x, %zero)\n%m = mul(%x, %slopes)\n%y = select(%l, %m, %x)"),
           "prelu"},
          {"a formula for a slope",
           OfX("%l = lt(%x, %zero)\n%e = exp(%x)\n%m = mul(%x, %e)\n%y = select(%l, %m, %x)"),
           "lt exp mul select"},
          {"chosen the other way",
           OfX("%l = lt(%zero, %x)\n%m = mul(%x, %slopes)\n%y = select(%l, %m, %x)"),
           "lt mul select"},
      });
}

}  // namespace
}  // namespace inlet

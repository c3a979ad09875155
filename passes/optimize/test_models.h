#ifndef INLET_PASSES_OPTIMIZE_TEST_MODELS_H_
#define INLET_PASSES_OPTIMIZE_TEST_MODELS_H_

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"

// Pieces of text that the tests of several passes share.
namespace inlet {

inline constexpr std::string_view kWindow =
    R"(layout="NHWC", strides=[1, 1], dilations=[1, 1], pad_low=[1, 1], pad_high=[1, 1])";

inline std::string Conv(std::string_view result, std::string_view operands) {
  return absl::StrCat("\n", result, " = conv(", operands, ", ", kWindow,
                      ", filter_layout=\"HWIO\", groups=1)\n");
}

// `rest` after %conv, which is float32[n, 4, 4, 4], and %c, which has a number for each channel.
inline std::string AfterConv(std::string_view rest) {
  return absl::StrCat("input %x: float32[n, 4, 4, 2]\n%w = const float32[3, 3, 2, 4] ~\n",
                      "%c = const float32[4] ~", Conv("%conv", "%x, %w"), rest, "\noutput %y");
}

inline std::string BatchNorm(std::string_view variance) {
  return absl::StrCat("%v = const float32[4] ", variance, R"(
      %m = const float32[4] ~
      %y = composite(%conv, %c, %c, %m, %v, name="batch_norm", axis=3,
                     epsilon=0.25) body(%in, %scale, %offset, %mean, %variance) {
        %epsilon = const float32[] {0.25}
        %sum = add(%variance, %epsilon)
        %inverse = rsqrt(%sum)
        %factor = mul(%inverse, %scale)
        %centred = sub(%in, %mean)
        %scaled = mul(%centred, %factor)
        %out = add(%scaled, %offset)
        yield %out
      })");
}

}  // namespace inlet

#endif  // INLET_PASSES_OPTIMIZE_TEST_MODELS_H_

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

// %root is the root of the mean square of `of`, or its inverse.
std::string Root(std::string_view of, std::string_view axes, std::string_view root) {
  return absl::StrCat("\n%squares = mul(", of, ", ", of,
                      ")\n%m = reduce(%squares, kind=\"mean\", keep_dims=true, axes=", axes,
                      ")\n%e = const float32[] {0.001}\n%sum = add(%m, %e)\n%root = ", root,
                      "(%sum)\n");
}

TEST(RecognizeRmsNorm, OverTheLastAxes) {
  const auto model = [](std::string_view axes, std::string_view root, std::string_view rest) {
    return absl::StrCat("input %x: float32[n, 3, 4]\n%scale = const float32[4] ~",
                        Root("%x", axes, root), rest, "\noutput %y");
  };
  CheckPass("recognize-rms-norm",
            {
                {"scaled", model("[2]", "rsqrt", "%u = mul(%x, %root)\n%y = mul(%scale, %u)"),
                 "rms_norm", "axis=2"},
                {"divided", model("[1, 2]", "sqrt", "%y = div(%x, %root)"), "rms_norm", "axis=1"},
                {"a middle axis", model("[1]", "rsqrt", "%y = mul(%x, %root)"),
                 "mul reduce add rsqrt mul"},
                {"times the root", model("[2]", "sqrt", "%y = mul(%x, %root)"),
                 "mul reduce add sqrt mul"},
                {"a scale for each row", model("[2]", "rsqrt", R"(%u = mul(%x, %root)
                     %rows = const float32[3, 1] ~
                     %y = mul(%u, %rows))"),
                 "rms_norm mul"},
            });
}

TEST(RecognizeGroupNorm, BetweenReshapes) {
  const auto model = [](std::string_view axes, std::string_view rest) {
    return absl::StrCat(R"(
        input %x: float32[n, 5, 6]
        %split = const int64[4] {-1, 5, 2, 3}
        %joined = const int64[3] {-1, 5, 6}
        %g = reshape(%x, %split)
        %mean = reduce(%g, kind="mean", keep_dims=true, axes=)",
                        axes, ")\n%centred = sub(%g, %mean)", Root("%centred", axes, "rsqrt"), rest,
                        "\noutput %y");
  };
  constexpr std::string_view kExpanded = R"(
      %gamma = const float32[1, 1, 2, 3] ~
      %beta = const float32[2, 3] ~
      %inverse = mul(%root, %gamma)
      %a = mul(%g, %inverse)
      %minus = neg(%mean)
      %b = mul(%minus, %inverse)
      %c = add(%b, %beta)
      %d = add(%a, %c)
      %y = reshape(%d, %joined))";
  CheckPass("recognize-group-norm",
            {
                {"as Keras has it", model("[1, 3]", kExpanded), "group_norm", "groups=2"},
                {"scaled afterwards", model("[1, 3]", R"(
                     %a = mul(%centred, %root)
                     %b = reshape(%a, %joined)
                     %gamma = const float32[6] ~
                     %c = mul(%b, %gamma)
                     %y = add(%c, %gamma))"),
                 "group_norm", "axis=2"},
                {"interleaved groups", model("[1, 2]", kExpanded),
                 "reshape reduce sub mul reduce add rsqrt mul mul neg mul add add reshape"},
            });
}

}  // namespace
}  // namespace inlet

#include "gmock/gmock.h"
#include "ir/text/printer.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

TEST(Simplify, FoldsAndForwards) {
  CheckPass("simplify",
            {
                {"constants", R"(
         input %x: float32[2]
         %a = const float32[2] {1.0, 2.0}
         %b = mul(%a, %a)
         %y = add(%x, %b)
         output %y)",
                 "add", "{1.0, 4.0}"},
                {"a failing node stays", R"(
         input %c: bool[]
         %zero = const int32[] {0}
         %y = if(%c) then {
           %q = div(%zero, %zero)
           yield %q
         } else {
           yield %zero
         }
         output %y)",
                 "if{div}{}"},
                {"neutral elements", R"(
         input %x: int32[n]
         %zero = const int32[] {0}
         %one = const int32[1] {1}
         %a = add(%zero, %x)
         %b = mul(%a, %one)
         %c = neg(%b)
         %y = neg(%c)
         output %y)",
                 ""},
                {"not if they widen, come first in a sub, or change the sign of zero", R"(
         input %x: float32[3]
         %ones = const float32[2, 3] {1.0}
         %zero = const float32[] {0.0}
         %a = mul(%x, %ones)
         %b = add(%x, %zero)
         %c = mul(%x, %zero)
         %d = sub(%zero, %x)
         output %a
         output %b
         output %c
         output %d)",
                 "mul add mul sub"},
                {"casts cancel only through a wider dtype", R"(
         input %x: float32[3]
         %wide = cast(%x, dtype=float64)
         %a = cast(%wide, dtype=float32)
         %narrow = cast(%a, dtype=float16)
         %y = cast(%narrow, dtype=float32)
         output %y)",
                 "cast cast", "float16"},
                {"select", R"(
         input %x: float32[3]
         input %z: float32[]
         %true = const bool[] {true}
         %a = select(%true, %x, %z)
         %widened = select(%true, %z, %a)
         assert(%true, message="never")
         output %widened)",
                 "select"},
            });
}

TEST(Simplify, GivesThisText) {
  const auto module = ParseCore(R"(
      input %x: float32[n]
      %a = neg(%x) from "a"
      %b = neg(%a) from "b"
      %y = exp(%b) from "y"
      output "y" %y)");
  ASSERT_EQ(RunPass(*module, "simplify"), absl::OkStatus());
  EXPECT_THAT(ToText(*module), testing::EndsWith(R"(
%0 = exp(%x) : float32[n] from "y"

output "y" %0
)"));
}

TEST(Simplify, Clamps) {
  const auto model = [](const std::string& rest) {
    return R"(
        input %x: float32[n, 8]
        %zero = const float32[] {0.0}
        %one = const float32[] {1.0}
        %nan = const float32[] {nan}
        )" +
           rest + "\noutput %y";
  };
  CheckPass("simplify",
            {
                {"a capped relu", model("%r = relu(%x)\n%m = min(%r, %one)\n%y = max(%zero, %m)"),
                 "clamp"},
                {"bounds that cross", model("%m = max(%x, %one)\n%y = min(%m, %zero)"), "clamp"},
                {"twice", model("%r = relu(%x)\n%y = max(%r, %zero)"), "relu"},
                {"NaN", model("%r = relu(%x)\n%y = min(%r, %nan)"), "relu min"},
                {"shared", model("%r = relu(%x)\n%y = min(%r, %one)\noutput %r"), "relu min"},
            });
}

}  // namespace
}  // namespace inlet

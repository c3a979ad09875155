#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

TEST(MergeDuplicates, Nodes) {
  CheckPass("merge-duplicates", {
                                    {"in either order, with both origins", R"(
         input %x: float32[n]
         input %z: float32[n]
         %a = add(%x, %z) from "first"
         %b = add(%z, %x) from "second"
         %c = sub(%a, %z)
         %d = sub(%z, %b)
         %y = mul(%c, %d)
         output %y)",
                                     "add sub sub mul", R"("first", "second")"},
                                    {"not across branches", R"(
         input %x: float32[n]
         input %c: bool[]
         %a = exp(%x)
         %y = if(%c) then {
           %b = exp(%x)
           %t = tanh(%b)
           yield %t
         } else {
           %u = tanh(%a)
           yield %u
         }
         %v = tanh(%a)
         output %y
         output %v)",
                                     "exp if{tanh}{tanh} tanh"},
                                    {"not random numbers", R"(
         %shape = const int64[1] {4}
         %a = random(%shape, dtype=float32, distribution="uniform")
         %b = random(%shape, dtype=float32, distribution="uniform")
         %y = sub(%a, %b)
         output %y)",
                                     "random random sub"},
                                    {"sizes that depend on data", R"(
         input %x: bool[5]
         %a = non_zero(%x)
         %b = non_zero(%x)
         %size = shape(%a)
         %y = reshape(%b, %size)
         output %y)",
                                     "non_zero shape reshape"},
                                    {"equal content", R"(
         input %x: float32[n, m]
         %e = exp(%x)
         %a = shape(%x)
         %b = shape(%e)
         output %a
         output %b)",
                                     "shape"},
                                });
}

std::string TwoComposites(std::string_view second_factor, std::string_view second_operator) {
  const auto composite = [](std::string_view n, std::string_view factor, std::string_view op) {
    return absl::Substitute(R"(
        %y$0 = composite(%x, name="mine") body(%a$0) {
          %k$0 = const float32[] {$1}
          %b$0 = $2(%a$0, %k$0)
          yield %b$0
        })",
                            n, factor, op);
  };
  return absl::StrCat("input %x: float32[n]", composite("1", "2.0", "mul"),
                      composite("2", second_factor, second_operator), "\noutput %y1\noutput %y2");
}

TEST(MergeDuplicates, CompositesOnlyWithTheSameBody) {
  CheckPass("merge-duplicates", {
                                    {"the same", TwoComposites("2.0", "mul"), "mine"},
                                    {"another constant", TwoComposites("3.0", "mul"), "mine mine"},
                                    {"another operator", TwoComposites("2.0", "add"), "mine mine"},
                                });
}

}  // namespace
}  // namespace inlet

#include "gmock/gmock.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

TEST(RemoveDeadValues, NodesResultsAndCarriedValues) {
  CheckPass("remove-dead-values",
            {
                {"a chain", "input %x: float32[2]\n%a = exp(%x)\n%b = sin(%a)\noutput %x", ""},
                {"a result of an if, but not its assert", R"(
         input %x: float32[n]
         input %c: bool[]
         %dead = if(%c) then {
           %e = exp(%x)
           assert(%c, message="checked")
           yield %e
         } else {
           yield %x
         }
         output %x)",
                 "if{assert}{}"},
                {"values that only feed each other", R"(
         input %x: float32[]
         %ten = const float32[] {10.0}
         %y, %u, %v = while(%x, %x, %x) condition(%a, %b, %c) {
           %more = lt(%a, %ten)
           yield %more
         } body(%p, %q, %r) {
           %next = exp(%p)
           %s = sin(%r)
           yield %next, %s, %q
         }
         output %y)",
                 "while{lt}{exp}", "while(%x)"},
            });
}

TEST(RemoveDeadValues, DropsUnreadVariablesButNoInputs) {
  const auto module = ParseCore(R"(
      input %unused: float32[]
      variable "dead" float32[] (stored=float32[] {1.0}) as %dead: float32[]
      variable "fed" float32[] () as %fed: float32[]
      variable "read" float32[] (stored=float32[] {2.0}) as %read: float32[]
      %e = add(%dead, %fed)
      output %read)");
  ASSERT_EQ(RunPass(*module, "remove-dead-values"), absl::OkStatus());
  EXPECT_EQ(module->inputs().size(), 1);
  ASSERT_EQ(module->variables().size(), 2);
  EXPECT_FALSE(module->variables()[0].argument);
  EXPECT_EQ(module->variables()[1].argument, module->main().argument(1));
}

}  // namespace
}  // namespace inlet

#include "passes/rewrite/order.h"

#include <string>

#include "gtest/gtest.h"
#include "passes/rewrite/rewriter.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

std::string Ordered(std::string_view text) {
  const auto module = ParseCore(text);
  OrderLoweredNodes(*module);
  return Outline(module->main());
}

TEST(Order, FollowsTheOperandsAndPutsEffectsFirstAndUnusedNodesLast) {
  EXPECT_EQ(Ordered(R"(
      input %x: float32[]
      %unused = cos(%x)
      %right = log(%x)
      %left = exp(%x)
      %y = sub(%left, %right)
      %fine = eq(%x, %x)
      assert(%fine, message="NaN")
      output %y)"),
            "eq assert exp log sub cos");
}

TEST(Order, KeepsTheOrderOfTheModel) {
  EXPECT_EQ(Ordered(R"(
      input %x: float32[]
      %right = log(%x) from "a"
      %left = exp(%x) from "b"
      %y = sub(%left, %right) from "c"
      output %y)"),
            "log exp sub");
}

TEST(Order, IsTheSameWhicheverOperandARewriteBuildsFirst) {
  constexpr Pattern kPatterns[] = {{&core::kSin, [](Node& node, Rewriter& r) {
                                      const Value right = r.Log(node.operand(0));
                                      return r.Sub(r.Exp(node.operand(0)), right);
                                    }}};
  const auto module = ParseCore("input %x: float32[]\n%y = sin(%x)\noutput %y");
  EXPECT_TRUE(ApplyPatterns(*module, kPatterns));
  EXPECT_EQ(Outline(module->main()), "exp log sub");
}

}  // namespace
}  // namespace inlet

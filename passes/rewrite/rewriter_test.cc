#include "passes/rewrite/rewriter.h"

#include <string>

#include "gmock/gmock.h"
#include "ir/text/printer.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr std::string_view kExp = R"(
    input %x: float32[2]
    %y = exp(%x) from "e"
    output %y)";

Value ExpToSin(Node& node, Rewriter& r) { return r.Apply1(core::kSin, node.operands()); }
Value SinToExp(Node& node, Rewriter& r) { return r.Apply1(core::kExp, node.operands()); }

TEST(Rewriter, ATableOfFunctionsIsAConstant) {
  constexpr Pattern kPatterns[] = {{&core::kExp, ExpToSin}};
  const auto module = ParseCore(kExp);
  EXPECT_TRUE(ApplyPatterns(*module, kPatterns));
  EXPECT_THAT(ToText(*module), HasSubstr(R"(sin(%x) : float32[2] from "e")"));
  EXPECT_FALSE(ApplyPatterns(*module, kPatterns));
}

TEST(Rewriter, APatternHoldsStateAndReplacesSeveralResults) {
  const auto module = ParseCore(R"(
      input %x: float32[2]
      %a, %b = composite(%x, name="both") body(%in) {
        %n = neg(%in)
        yield %in, %n
      }
      output %a
      output %b)");
  int count = 0;
  const auto split = [&](Node& node, Rewriter& r) {
    if (r.Replace(node, {node.operand(0), r.Neg(node.operand(0))})) ++count;
    return Value();
  };
  EXPECT_TRUE(Rewriter(*module).Run({{&core::kComposite, split}}).value_or(false));
  EXPECT_EQ(count, 1);
  EXPECT_EQ(Outline(module->main()), "neg");
  EXPECT_EQ(module->outputs()[0], module->inputs()[0]);
}

TEST(Rewriter, SaysWhyItDeclinesAndLeavesNothingBehind) {
  constexpr Pattern kPatterns[] = {
      {&core::kExp, [](Node&, Rewriter& r) { return r.Decline("not today"); }},
      {&core::kExp, [](Node& n, Rewriter& r) { return r.Cast(n.operand(0), DType::kInt8); }},
      {&core::kExp, [](Node& n, Rewriter& r) { return r.Reshape(n.operand(0), {3}); }},
  };
  const auto module = ParseCore(kExp);
  const std::string before = ToText(*module);
  std::string log;
  Rewriter rewriter(*module, {.log = [&](std::string_view line) { log += line; }});
  EXPECT_FALSE(rewriter.Run(kPatterns).value_or(true));
  EXPECT_EQ(ToText(*module), before);
  EXPECT_THAT(log,
              AllOf(HasSubstr("node 'e' (exp): not today"),
                    HasSubstr("int8[2] cannot replace float32[2]"), HasSubstr("cannot reshape")));
}

TEST(Rewriter, ReportsPatternsThatUndoEachOtherAndAnExhaustedLimit) {
  constexpr Pattern kPatterns[] = {{&core::kExp, ExpToSin}, {&core::kSin, SinToExp}};
  EXPECT_EQ(Rewriter(*ParseCore(kExp)).Run(kPatterns).status().code(), absl::StatusCode::kAborted);
  EXPECT_EQ(Rewriter(*ParseCore(kExp, {.max_nodes = 8})).Run(kPatterns).status().code(),
            absl::StatusCode::kResourceExhausted);
}

}  // namespace
}  // namespace inlet

// The services that work on whole modules: the evaluator, the verifier and symbols.

#include "ir/evaluator.h"

#include <memory>
#include <string>

#include "absl/log/check.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/kernel_context.h"
#include "ir/status.h"
#include "ir/symbols.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "ir/verifier.h"
#include "ops/core/ops.h"

namespace inlet {
namespace {

using testing::HasSubstr;

// Adds 1 in place, so it fails unless it alone has its operand.
constinit const OpDef kBump = {
    .dialect = "test",
    .name = "bump",
    .operands = "x",
    .infer = [](TypeContext& c) { return c.Result(c.operand(0).WithoutContent()); },
    .evaluate =
        [](KernelContext& k) {
          Tensor x = k.TakeOperand(0);
          INLET_REQUIRE(x.is_exclusive(), "its operand is shared");
          ++x.mutable_data<int32_t>()[0];
          k.SetResult(0, std::move(x));
          return absl::OkStatus();
        },
};

class TestDialect : public Dialect {
 public:
  std::string_view name() const override { return "test"; }
  const OpDef* Find(std::string_view op) const override { return &kBump; }
  std::vector<const OpDef*> Operators() const override { return {&kBump}; }
};

std::unique_ptr<Module> Parse(const std::string& text, const Limits& limits = {}) {
  const TestDialect test;
  auto module = ParseModule("inlet 1 core\n" + text, {&core::CoreDialect(), &test}, {limits});
  CHECK_OK(module);
  return *std::move(module);
}

Tensor Int(int64_t value) { return Tensor::FromInts(DType::kInt32, {}, {value}); }
Tensor Zeros(Shape shape) { return *Tensor::Allocate(DType::kInt32, std::move(shape)); }

// The first result, or the error.
std::string Outcome(const absl::StatusOr<std::vector<Tensor>>& results) {
  return results.ok() ? ToText(Attribute(results->front()))
                      : std::string(results.status().message());
}

// Three trips of `body`, which makes %next<n> of %x<n>, starting from `initial`.
std::string Loop(int n, const std::string& initial, const std::string& body) {
  std::string text = "%last$, %done$ = while(" + initial +
                     R"(, %zero) condition(%x$, %i$: int32[]) {
      %more = lt(%i$, %three)
      yield %more
    } body(%x$, %i$: int32[]) {
      )" + body + R"(
      %j$ = add(%i$, %one)
      yield %next$, %j$
    }
  )";
  std::ranges::replace(text, '$', static_cast<char>('0' + n));
  return text;
}

const char kNumbers[] = R"(
  %zero = const int32[] {0}
  %one = const int32[] {1}
  %three = const int32[] {3}
)";

TEST(Evaluator, GivesAValueAwayAtItsLastUse) {
  const std::string branch = R"(
    %first = lt(%i$, %one)
    %next$ = if(%first) then { yield %x$ } else { %y = test.bump(%x$) yield %y })";
  const std::pair<std::string, std::string> cases[] = {
      {"%last0 = test.bump(%x)", "int32[] {11}"},
      {"%y = test.bump(%x) %last0 = add(%x, %y)", "shared"},
      {Loop(0, "%x", "%next0 = test.bump(%x0)"), "int32[] {13}"},
      {Loop(0, "%x", branch), "int32[] {12}"},
      {Loop(0, "%x", Loop(1, "%x0", branch) + "%next0 = test.bump(%last1)"), "int32[] {19}"},
      {Loop(0, "%zero", "%next0 = add(%x0, %x)"), "int32[] {30}"},
      {Loop(0, "%zero", "%next0 = test.bump(%x)"), "shared"},
      {Loop(0, "%zero", "%next0 = add(%x0, %x)") + "%y = test.bump(%x)", "int32[] {30}"},
      {Loop(0, "%x", "%c = const int32[] {5} %next0 = test.bump(%c)"), "shared"},
  };
  for (const auto& [body, expected] : cases) {
    const auto module = Parse(absl::StrCat("input %x: int32[]", kNumbers, body, "\noutput %last0"));
    std::vector<Tensor> inputs;
    inputs.push_back(Int(10));
    EXPECT_THAT(Outcome(Evaluator(*module).Run(std::move(inputs))), HasSubstr(expected)) << body;
  }
}

TEST(Evaluator, ChecksFeeds) {
  const auto module = Parse(R"(input %x: int32[n, 2] input %y: int32[n] output %y)");
  const std::pair<std::vector<Tensor>, std::string> cases[] = {
      {{Zeros({1, 2}), Zeros({1})}, "int32[1] {0}"},
      {{Zeros({1, 2})}, "the model takes 2 inputs (x, y), but is given 1"},
      {{Zeros({1, 3}), Zeros({1})}, "input 'x' must be int32[n, 2], but is int32[1, 3]"},
      {{Zeros({1, 2}), Zeros({4})},
       "input 'y' must be int32[n], but is int32[4]: n is 1 in input 'x'"},
  };
  for (const auto& [inputs, expected] : cases)
    EXPECT_EQ(Outcome(Evaluator(*module).Run(inputs)), expected);
}

TEST(Evaluator, CarriesStateThroughCallsThatSucceed) {
  const auto module = Parse(R"(
    input %x: int32[]
    variable "total" int32[] as %total
    %next = div(%total, %x) from "divide"
    output %total
    assign "total" %next)");
  Evaluator evaluator(*module);
  EXPECT_THAT(Outcome(evaluator.Run({Int(2)})), HasSubstr("'total' (int32[]) has no stored value"));
  EXPECT_FALSE(evaluator.SetVariable("total", Zeros({2})).ok());
  EXPECT_TRUE(absl::IsNotFound(evaluator.SetVariable("other", Int(1))));
  ASSERT_TRUE(evaluator.SetVariable("total", Int(8)).ok());
  EXPECT_EQ(Outcome(evaluator.Run({Int(2)})), "int32[] {8}");
  EXPECT_THAT(Outcome(evaluator.Run({Int(0)})), HasSubstr("node 'divide' (div): "));
  EXPECT_EQ(Outcome(evaluator.Run({Int(2)})), "int32[] {4}");
}

TEST(Evaluator, ExpandsRepeatedValuesWithinTheLimit) {
  const std::string text = "%c = const int32[3] {7} output %c";
  EXPECT_EQ(Outcome(Evaluator(*Parse(text)).Run({})), "int32[3] {7, 7, 7}");
  EXPECT_THAT(Outcome(Evaluator(*Parse(text, {.max_allocated_bytes = 11})).Run({})),
              HasSubstr("12 bytes, past the limit of 11"));
}

TEST(Evaluator, FoldsANodeWithinTheLimits) {
  const auto fold = [](const std::string& addend, const Limits& limits) {
    const auto module = Parse(absl::StrCat("input %x: int32[]", kNumbers,
                                           Loop(0, "%one", "%next0 = add(%x0, " + addend + ")")),
                              limits);
    return Outcome(EvaluateConstantNode(*module->main().last()));
  };
  EXPECT_EQ(fold("%three", {}), "int32[] {10}");
  EXPECT_THAT(fold("%x", {}), HasSubstr("not a constant"));
  EXPECT_THAT(fold("%three", {.max_folded_trips = 2}), HasSubstr("2 loop trips"));
  EXPECT_THAT(fold("%three", {.max_total_folded_bytes = 500}), HasSubstr("500 bytes"));
}

TEST(Verifier, FindsBrokenGraphs) {
  using Damage = void (*)(Module&, Node& branch, Node& last);
  const std::pair<Damage, std::string> cases[] = {
      {[](Module& m, Node& branch, Node& last) { last.MoveTo(m.main(), &branch); },
       "node 'last' (neg): operand 0 is not defined before its use"},
      {[](Module&, Node& branch, Node& last) { last.set_operand(0, branch.region(0).result(0)); },
       "operand 0 is not defined"},
      {[](Module&, Node&, Node& last) { last.set_attrs({{"axis", 1}}); }, "no attribute 'axis'"},
      {[](Module&, Node&, Node& last) { last.result().set_type({DType::kInt32, {3}}); },
       "result 0 is stated as int32[3], but is int32[2]"},
      {[](Module&, Node&, Node& last) { last.result().set_type(Type(DType::kResource)); },
       "level core can be of type resource"},
      {[](Module& m, Node&, Node&) { m.main().AddArgument(Type(DType::kBool)); }, "is no input"},
  };
  for (const auto& [damage, expected] : cases) {
    const auto module = Parse(R"(
      input %c: bool[] input %x: int32[2]
      %y = if(%c) then { %inner = neg(%x) yield %inner } else { yield %x }
      %z = neg(%y) from "last")");
    damage(*module, *module->main().first(), *module->main().last());
    EXPECT_THAT(Verify(*module).message(), HasSubstr(expected));
  }
}

TEST(Evaluator, StopsEvenAnEmptyLoopWhenInterrupted) {
  const auto module = Parse(R"(
    input %more: bool[]
    %last = while(%more) condition(%a) { yield %a } body(%b) { yield %b }
    output %last)");
  Evaluator evaluator(*module);
  int checks = 0;
  evaluator.SetInterruptCheck(
      [&] { return ++checks == 10 ? absl::CancelledError("stop") : absl::OkStatus(); });
  EXPECT_TRUE(absl::IsCancelled(evaluator.Run({Tensor::FromInts(DType::kBool, {}, {1})}).status()));
  EXPECT_EQ(Outcome(evaluator.Run({Tensor::FromInts(DType::kBool, {}, {0})})), "bool[] {false}");
}

TEST(Symbols, EachHasOneDefinitionInScope) {
  const auto module = Parse(R"(
    input %x: int32[*]
    input %c: bool[]
    %a = neg(%x) : int32[k + 1, k, lost + 1]
    %b = neg(%x) : int32[lost + 1]
    %y = if(%c) then { %t = neg(%x) : int32[m] yield %t } else { %e = neg(%x) : int32[m, 2 * m] yield %e })");
  const std::string text = ToText(*module);
  for (const char* type : {"[k + 1, k, s0]", "[s0]", "[m]", "[s1, 2 * s1]"}) {
    EXPECT_THAT(text, HasSubstr(type));
  }
  const std::vector<Dim> used = UsedSymbols(*module);
  ASSERT_EQ(ToString(used), "[k, s0, m, s1]");
  EXPECT_EQ(module->Definition(used[1]).value, module->main().first()->result());
  EXPECT_EQ(module->Definition(used[1]).axis, 2);
}

TEST(Symbols, ListsTheEqualitiesThatInferenceAssumed) {
  const auto module =
      Parse("input %x: int32[a, 2] input %y: int32[b, 3] %z = concat(%x, %y, axis=1)");
  const std::vector<Assumption> assumed = AssumedEqualities(*module);
  ASSERT_EQ(assumed.size(), 1);
  EXPECT_EQ(ToString({assumed[0].left, assumed[0].right}), "[a, b]");
}

}  // namespace
}  // namespace inlet

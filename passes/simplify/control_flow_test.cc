#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

using ::testing::HasSubstr;

// These patterns leave unused results and carried values to the next pass.
void Check(std::initializer_list<RewriteCase> cases) {
  for (const RewriteCase& test : cases) {
    CheckRewrite(test, {.passes = {{"simplify", "remove-dead-values", "simplify"}}},
                 {.max_folded_trips = 20});
  }
}

TEST(Simplify, Branches) {
  Check({
      {"a constant condition", R"(
         input %x: float32[n]
         %c = const bool[] {false}
         %a = if(%c) then {
           %e = concat(%x, %x, axis=0)
           yield %e
         } else {
           %t = tanh(%x)
           yield %t
         }
         %y = exp(%a)
         output %y)",
       "tanh exp", "exp(%0) : float32[n]"},
      {"dead and common results go, an assert stays", R"(
         input %x: float32[n]
         input %c: bool[]
         %dead, %y = if(%c) then {
           %e = exp(%x)
           assert(%c, message="checked")
           yield %e, %x
         } else {
           yield %x, %x
         }
         output %y)",
       "if{assert}{}"},
      {"adjacent", R"(
         input %x: float32[n]
         input %c: bool[]
         %a = if(%c) then {
           %e = exp(%x)
           yield %e
         } else {
           yield %x
         }
         %between = sin(%x)
         %b = if(%c) then {
           yield %a
         } else {
           %s = add(%a, %between)
           yield %s
         }
         %user = neg(%b)
         %y = if(%c) then {
           yield %user
         } else {
           yield %a
         }
         output %y)",
       "sin if{exp}{add} neg if{}{}"},
  });
}

// A loop of `limit` trips, which carries a counter and two more values.
std::string Loop(std::string_view before, std::string_view body) {
  return absl::StrCat(before, R"(
     %zero = const int32[] {0}
     %count, %y, %other = while(%zero, %x, %x) condition(%i, %a, %b) {
       %bound = abs(%limit)
       %more = lt(%i, %bound)
       yield %more
     } body(%j, %p, %q) {
       %one = const int32[] {1}
       %next = add(%j, %one)
       )",
                      body, "\n}\noutput %y");
}

TEST(Simplify, Loops) {
  const std::string inputs = "input %x: float32[2]\ninput %limit: int32[]";
  const std::string constant = "%x = const float32[2] ~\n%limit = const int32[] ";
  const std::string both = "%s = add(%p, %q)\n%t = tanh(%q)\nyield %next, %s, %t";
  Check({
      {"a dead value", Loop(inputs, "%s = sin(%p)\n%t = add(%q, %p)\nyield %next, %s, %t"),
       "abs while{lt}{add sin}"},
      {"one that only another needs", Loop(inputs, both), "abs while{lt}{add add tanh}"},
      {"an invariant", Loop(inputs, "%s = mul(%p, %q)\nyield %next, %s, %q"),
       "abs while{lt}{add mul}", ", %x) : float32[2]"},
      {"a swap is no invariant", Loop(inputs, "%s = sin(%p)\nyield %next, %q, %s"),
       "abs while{lt}{add sin}"},
      {"constants", Loop(constant + "{5}", both), ""},
      {"too many trips", Loop(constant + "{21}", both), "while{lt}{add add tanh}"},
      {"no trips", R"(
         input %x: float32[2]
         %y = while(%x) condition(%a) {
           %never = const bool[] {false}
           yield %never
         } body(%b) {
           %e = exp(%b)
           yield %e
         }
         output %y)",
       ""},
  });
}

// The size of %v is known only once the first `if` is gone, and `%bad` then does not fit.
std::string Revealed(std::string_view rest) {
  return absl::StrCat(R"(
      input %x: float32[3]
      input %c: bool[]
      %four = const float32[4] ~
      %true = const bool[] {true}
      %v = if(%true) then {
        yield %x
      } else {
        yield %four
      }
      )",
                      rest, "\noutput %y");
}

TEST(Simplify, ARegionThatTurnsOutToMisfitBecomesAnAssert) {
  Check({
      {"a branch", Revealed(R"(
         %y = if(%c) then {
           %bad = add(%v, %four) from "bad"
           yield %bad
         } else {
           %e = exp(%v)
           yield %e
         })"),
       "not assert exp", "node 'bad'"},
      {"a body", Revealed(R"(
         %start = const float32[] {1.0}
         %y = while(%start) condition(%a) {
           yield %c
         } body(%b) {
           %bad = add(%v, %four) from "bad"
           %sum = reduce(%bad, kind="sum", axes=[0], keep_dims=false)
           yield %sum
         })"),
       "not assert", "node 'bad'"},
  });
  EXPECT_THAT(
      RunPass(*ParseCore(Revealed("%y = add(%v, %four) from \"bad\"")), "simplify").message(),
      HasSubstr("node 'bad'"));
}

}  // namespace
}  // namespace inlet

#include "passes/pipeline.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "ir/text/printer.h"
#include "passes/rewrite/rewriter.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

TEST(Pipeline, LogsAndRunsNoPassTwiceOnOneGraph) {
  const auto module = ParseCore("input %x: float32[2]\n%dead = exp(%x)\noutput %x");
  std::string log;
  std::string timed;
  const PipelineOptions options = {
      .log = [&](std::string_view text) { log += text; },
      .report_time = [&](std::string_view pass, auto) { absl::StrAppend(&timed, pass, " "); }};
  const std::string before = ToText(*module);
  ASSERT_EQ(RunPipeline(*module, options), absl::OkStatus());
  EXPECT_THAT(log, HasSubstr(absl::StrCat("# before remove-dead-values\n", before,
                                          "# after remove-dead-values\n", ToText(*module))));
  EXPECT_EQ(timed, "remove-dead-values merge-duplicates simplify define-symbols verify ");
}

constexpr std::string_view kWasteful = R"(
    input %x: float32[2]
    %a = exp(%x)
    %b = exp(%x)
    %c = neg(%b)
    %d = neg(%c)
    %y = add(%a, %d)
    output %y)";

TEST(Pipeline, RunsOnlyTheChosenPasses) {
  CheckRewrite({"none", std::string(kWasteful), "exp exp neg neg add"},
               {.passes = std::vector<std::string>()});
  CheckPass("simplify", {{"one", std::string(kWasteful), "exp exp add"}});
  EXPECT_THAT(RunPass(*ParseCore(kWasteful), "simplfy").message(),
              AllOf(HasSubstr("no pass 'simplfy'"), HasSubstr("simplify")));
}

TEST(Pipeline, NamesThePassThatFails) {
  const auto run = [](const Pass& pass) {
    return std::string(
        RunPasses(*ParseCore(kWasteful), {pass}, {.verify_each_pass = true}).message());
  };
  EXPECT_EQ(run({"mine", [](Rewriter&) { return absl::NotFoundError("no table"); }}),
            "in the pass mine: no table");
  EXPECT_EQ(run({"restless", [](Rewriter&) { return absl::AbortedError("still changing"); }}),
            "in the pass restless: still changing");
  const auto rewire = [](Rewriter& r) {
    r.module().main().last()->set_operand(0, r.module().inputs()[0]);
    return false;
  };
  EXPECT_EQ(run({"liar", rewire}),
            "after the pass liar: it changed the graph, but reported no change");
  const auto corrupt = [](Rewriter& r) {
    r.module().outputs()[0].set_type(Type::Scalar(DType::kBool));
    return true;
  };
  EXPECT_THAT(run({"vandal", corrupt}), HasSubstr("after the pass vandal"));
}

// Each link needs a round of its own: its sines are duplicates only once the link before it is
// gone, and `simplify` sees that both branches agree only once they are merged.
TEST(Pipeline, NotesAGraphThatDoesNotSettleAndKeepsItRight) {
  std::string text = "input %c0: float32[2]\ninput %p: bool[]\n%d0 = sin(%c0)";
  constexpr int kLength = 40;
  for (int i = 1; i <= kLength; ++i) {
    absl::SubstituteAndAppend(&text, R"(
        %a$0 = sin(%c$1)
        %c$0 = if(%p) then {
          yield %a$0
        } else {
          yield %d$1
        }
        %d$0 = sin(%d$1))",
                              i, i - 1);
  }
  absl::StrAppend(&text, "\noutput %c", kLength);
  std::string notes;
  const auto module = ParseCore(text);
  ASSERT_EQ(RunPipeline(*module, {.note = [&](std::string_view note) { notes += note; }}),
            absl::OkStatus());
  EXPECT_THAT(notes, HasSubstr("did not settle"));
  ExpectSameResults(*module, *ParseCore(text));
}

}  // namespace
}  // namespace inlet

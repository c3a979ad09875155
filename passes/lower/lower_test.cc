#include "passes/lower/lower.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "ir/evaluator.h"
#include "ir/text/parser.h"
#include "ops/tf/registry.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

struct Lowered {
  absl::Status status;
  std::unique_ptr<Module> module;
  std::string notes;

  std::string outline() const { return status.ok() ? Outline(module->main()) : status.ToString(); }
};

// `text` is at level tf, without its first line.
Lowered Lower(std::string_view text) {
  const auto tf = ParseModule(absl::StrCat("inlet 1 tf\n", text, "\n"), {&tf::TfDialect()});
  if (!tf.ok()) return {tf.status()};
  Lowered lowered;
  auto core = LowerToCore(**tf, {.note = [&](std::string_view note) { lowered.notes += note; }});
  if (!core.ok()) return {core.status()};
  lowered.module = *std::move(core);
  lowered.status = RunPasses(*lowered.module, {});  // Only verifies.
  return lowered;
}

// What the module gives for this selector and x = [1, 2, 3]: the sum of the result, or the error.
std::string Sum(const Lowered& lowered, int selector) {
  if (!lowered.status.ok()) return lowered.status.ToString();
  const auto results = Evaluator(*lowered.module)
                           .Run({Tensor::FromInts(DType::kInt32, {}, {selector}),
                                 Tensor::FromDoubles(DType::kFloat32, {3}, {1, 2, 3})});
  if (!results.ok()) return std::string(results.status().message());
  double sum = 0;
  for (int64_t i = 0; i < (*results)[0].size(); ++i) sum += (*results)[0].DoubleAt(i);
  return absl::StrCat(sum);
}

std::string WithInputs(std::string_view nodes) {
  return absl::StrCat(R"(
      input %k: int32[]
      input %x: float32[3]
      %pair = tf.Const(dtype=float32, value=float32[2] {1.0, 2.0}) : float32[2]
      %zero = tf.Const(dtype=int32, value=int32[] {0}) : int32[]
      %one = tf.Const(dtype=int32, value=int32[] {1}) : int32[]
      )",
                      nodes, "\noutput %y");
}

// A region's body, whose value is named `name`.
std::string Fits(std::string_view name) {
  return absl::Substitute("{\n%$0 = tf.Neg(%x, T=float32) : float32[3]\nyield %$0\n}", name);
}
std::string Misfits(std::string_view name) {
  return absl::Substitute(
      "{\n%$0 = tf.AddV2(%x, %pair, T=float32) : float32[3] from \"$0\"\nyield %$0\n}", name);
}
std::string If(std::string_view on_true, std::string_view on_false, std::string_view on = "%k") {
  return WithInputs(
      absl::StrCat("%y = tf.IfRegion(", on, ") : float32[3] then ", on_true, " else ", on_false));
}

TEST(LowerBranches, BothFit) {
  const Lowered lowered = Lower(If(Fits("a"), "{\nyield %x\n}"));
  EXPECT_EQ(lowered.outline(), "ne if{neg}{}");
  EXPECT_EQ(Sum(lowered, 5), "-6");
  EXPECT_EQ(Sum(lowered, 0), "6");
  EXPECT_EQ(lowered.notes, "");
}

TEST(LowerBranches, AMisfitFailsOnlyTheRunsThatReachIt) {
  const Lowered first = Lower(If(Misfits("bad"), Fits("a")));
  EXPECT_EQ(first.outline(), "ne not assert neg");
  EXPECT_EQ(Sum(first, 0), "-6");
  EXPECT_THAT(Sum(first, 1), HasSubstr("node 'bad' (tf.AddV2)"));
  EXPECT_THAT(first.notes, HasSubstr("node 'bad'"));

  const Lowered second = Lower(If(Fits("a"), Misfits("bad")));
  EXPECT_EQ(Sum(second, 1), "-6");
  EXPECT_THAT(Sum(second, 0), HasSubstr("node 'bad'"));
}

TEST(LowerBranches, AMisfitThatNoRunAvoidsIsRefused) {
  EXPECT_THAT(Lower(If(Misfits("a"), Misfits("b"))).status.message(),
              AllOf(HasSubstr("node 'a'"), HasSubstr("node 'b'")));
  EXPECT_THAT(Lower(If(Misfits("a"), Fits("b"), "%one")).status.message(), HasSubstr("node 'a'"));
}

TEST(LowerBranches, AnUnsupportedOperatorIsStillRefused) {
  const std::string_view unknown = "{\n%u = tf.Unknown(%x, _op=\"Odd\") : float32[3]\nyield %u\n}";
  EXPECT_EQ(Lower(If(unknown, Fits("a"))).status.code(), absl::StatusCode::kUnimplemented);
}

TEST(LowerBranches, CasesThatMisfit) {
  const Lowered lowered = Lower(WithInputs(
      absl::StrCat("%y = tf.CaseRegion(%k) : float32[3] region ", Misfits("a"), " region ",
                   Misfits("b"), " region ", Fits("c"), " region ", Misfits("d"))));
  EXPECT_EQ(Sum(lowered, 2), "-6");
  for (const int index : {0, 1, 3, -1}) EXPECT_THAT(Sum(lowered, index), HasSubstr("tf.AddV2"));
}

// `limit` trips of `step`, which makes %next from %v.
std::string Loop(std::string_view step, std::string_view limit = "%k") {
  return WithInputs(absl::Substitute(R"(
      %n, %y = tf.WhileRegion(%zero, %x) : int32[], float32[*] condition(%i: int32[], %u: float32[*]) {
        %more = tf.Less(%i, $1, T=int32) : bool[]
        yield %more
      } body(%j: int32[], %v: float32[*]) {
        %count = tf.AddV2(%j, %one, T=int32) : int32[]
        $0
        yield %count, %next
      })",
                                     step, limit));
}

TEST(LowerLoop, LearnsWhichSizesVary) {
  const Lowered same = Lower(Loop("%next = tf.AddV2(%v, %x, T=float32) : float32[*]"));
  ASSERT_EQ(Sum(same, 2), "18");
  EXPECT_EQ(same.module->outputs()[0].dim(0), 3);
  const Lowered grows =
      Lower(Loop("%next = tf.ConcatV2(%v, %pair, %zero, N=2, T=float32, Tidx=int32) : float32[*]"));
  ASSERT_EQ(Sum(grows, 2), "12");
  EXPECT_FALSE(grows.module->outputs()[0].dim(0).is_static());
}

TEST(LowerLoop, ABodyThatMisfitsNeedsZeroTrips) {
  const std::string_view step = R"(%next = tf.AddV2(%x, %pair, T=float32) : float32[*] from "bad")";
  const Lowered lowered = Lower(Loop(step));
  EXPECT_EQ(Sum(lowered, 0), "6");
  EXPECT_THAT(Sum(lowered, 1), HasSubstr("node 'bad'"));
  EXPECT_EQ(Sum(Lower(Loop(step, "%zero")), 1), "6");
  EXPECT_THAT(Lower(Loop(step, "%one")).status.message(), HasSubstr("node 'bad'"));
}

// The first value grows, and each of the others takes over the one before it.
std::string Relay(int length, bool of_lists = false) {
  const auto list = [&](std::string_view pattern, int count) {
    std::string text;
    for (int i = 0; i < count; ++i)
      absl::StrAppend(&text, ", ", absl::StrReplaceAll(pattern, {{"#", absl::StrCat(i)}}));
    return text;
  };
  const std::string type = of_lists ? "variant[*]" : "float32[*]";
  const std::string_view grow = of_lists
                                    ? "tf.TensorListPushBack(%v0, %x, element_dtype=float32)"
                                    : "tf.ConcatV2(%v0, %pair, %zero, N=2, T=float32, Tidx=int32)";
  const std::string_view read =
      of_lists ? "tf.TensorListStack(%last, %shape, element_dtype=float32, num_elements=-1)"
               : "tf.Identity(%last, T=float32)";
  return WithInputs(absl::Substitute(
      R"(
      %shape = tf.Const(dtype=int32, value=int32[1] {3}) : int32[1]
      %empty = tf.EmptyTensorList(%shape, %k, element_dtype=float32, shape_type=int32) : variant[*]
      %n$0, %last = tf.WhileRegion(%zero$1) : int32[]$2 condition(%i: int32[]$3) {
        %more = tf.Less(%i, %k, T=int32) : bool[]
        yield %more
      } body(%j: int32[]$4) {
        %count = tf.AddV2(%j, %one, T=int32) : int32[]
        %grown = $6 : $7
        yield %count, %grown$5
      }
      %y = $8 : float32[*])",
      list("%r#", length - 1), list(of_lists ? "%empty" : "%x", length), list(type, length),
      list("%u#: " + type, length), list("%v#: " + type, length), list("%v#", length - 1), grow,
      type, read));
}

TEST(LowerLoop, AGrowingSizePassesAlongManyValuesInFewAttempts) {
  const Lowered shorter = Lower(Relay(50));
  ASSERT_EQ(Sum(shorter, 49), "6");
  EXPECT_EQ(Sum(shorter, 52), "15");
  // Every attempt uses up the ids of its nodes.
  const Lowered longer = Lower(Relay(200));
  ASSERT_EQ(longer.status, absl::OkStatus());
  EXPECT_EQ(longer.module->node_id_limit(), shorter.module->node_id_limit());
}

TEST(LowerLoop, AGrowingListPassesAlongManyValuesInFewAttempts) {
  const Lowered shorter = Lower(Relay(50, true));
  ASSERT_EQ(Sum(shorter, 49), "0");
  EXPECT_EQ(Sum(shorter, 52), "18");
  const Lowered longer = Lower(Relay(200, true));
  ASSERT_EQ(longer.status, absl::OkStatus());
  EXPECT_LE(longer.module->node_id_limit(), 5 * shorter.module->node_id_limit());
}

TEST(Lower, FoldsOnlyAFewCopiesOfASharedWeight) {
  std::string text =
      absl::StrCat("%w = tf.Const(dtype=int32, value=int32[2000] {",
                   absl::StrJoin(std::vector<int>(1999, 7), ", "), ", 8}) : int32[2000]");
  std::string outputs;
  for (int i = 2; i < 12; ++i) {
    absl::SubstituteAndAppend(&text, R"(
        %s$0 = tf.Const(dtype=int32, value=int32[] {$0}) : int32[]
        %y$0 = tf.Mul(%w, %s$0, T=int32) : int32[2000])",
                              i);
    absl::StrAppend(&outputs, "\noutput %y", i);
  }
  EXPECT_EQ(Lower(text + outputs).outline(), "mul mul mul mul mul mul");
}

}  // namespace
}  // namespace inlet

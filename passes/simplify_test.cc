#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "ir/text/printer.h"
#include "passes/pipeline.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

using ::testing::HasSubstr;

void Check(std::initializer_list<RewriteCase> cases) {
  for (const RewriteCase& test : cases) CheckRewrite(test);
}

TEST(Simplify, FoldsAndForwards) {
  Check({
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

TEST(Simplify, MergesDuplicates) {
  Check({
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
       "non_zero"},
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

TEST(Simplify, Shapes) {
  Check({
      {"views", R"(
         input %x: float32[n, 6]
         %s = const int64[3] {-1, 2, 3}
         %a = reshape(%x, %s)
         %b = expand_dims(%a, axes=[1])
         %t = const int64[2] {-1, 6}
         %y = reshape(%b, %t)
         output %y)",
       ""},
      {"a solved target", R"(
         input %x: float32[n, 2, 3]
         %shape = shape(%x)
         %first = const int64[1] {0}
         %n = gather(%shape, %first, axis=0, batch_dims=0)
         %six = const int64[1] {6}
         %target = concat(%n, %six, axis=0)
         %y = reshape(%x, %target)
         output %y)",
       "reshape", "{-1, 6}"},
      {"no -1 beside a size that may be 0", R"(
         input %x: float32[n, m, 2]
         input %z: float32[m, n, 2]
         %target = shape(%z)
         %y = reshape(%x, %target)
         output %y)",
       "shape reshape"},
      {"shapes that hold", R"(
         input %x: float32[n, m]
         %shape = shape(%x)
         %a = broadcast(%x, %shape)
         %b = ensure_shape(%a, %shape)
         %two = const int64[2] {-1, 4}
         %y = ensure_shape(%b, %two)
         output %y)",
       "ensure_shape"},
      {"a reversal is no whole slice", R"(
         input %x: float32[4]
         %zero = const int64[1] {0}
         %one = const int64[1] {1}
         %back = const int64[1] {-1}
         %end = const int64[1] {9}
         %start = const int64[1] {-9}
         %a = slice(%x, %zero, %end, %one, axes=[0])
         %b = slice(%a, %back, %start, %back, axes=[0])
         %empty = const float32[0] {}
         %y = concat(%empty, %b, axis=0)
         output %y)",
       "slice"},
      {"transposes", R"(
         input %x: float32[2, 3, 4]
         %a = transpose(%x, permutation=[1, 2, 0])
         %b = transpose(%a, permutation=[0, 2, 1])
         %y = transpose(%a, permutation=[2, 0, 1])
         output %b
         output %y)",
       "transpose", "[1, 0, 2]"},
      {"a transpose of ones", R"(
         input %x: float32[n, 1, 1, 4]
         %y = transpose(%x, permutation=[0, 3, 1, 2])
         output %y)",
       "reshape"},
      {"matmul flags", R"(
         input %x: float32[2, 3, 4]
         input %z: float32[3, 2, 4]
         %a = transpose(%x, permutation=[0, 2, 1])
         %b = transpose(%z, permutation=[1, 0, 2])
         %y = matmul(%a, %b, transpose_a=true, transpose_b=true)
         output %y)",
       "transpose matmul", "transpose_a=false"},
  });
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
      {"too many trips", Loop(constant + "{10001}", both), "while{lt}{add add tanh}"},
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

std::string Conv(std::string_view feature, std::string_view filter = "3, 3, 2, 4") {
  return absl::StrCat("\n%w = const float32[", filter, "] ~\n%conv = conv(", feature, R"(, %w,
      layout="NHWC", filter_layout="HWIO", groups=1, strides=[1, 1], dilations=[1, 1],
      pad_low=[0, 0], pad_high=[0, 0]) from "conv"
      )");
}

TEST(Simplify, Convolutions) {
  const auto biased = [](std::string_view shape, std::string_view more = "") {
    return absl::StrCat("input %x: float32[n, 6, 6, 2]", Conv("%x"), "%b = const float32[", shape,
                        "] ~\n%y = add(%b, %conv) from \"bias\"\noutput %y\n", more);
  };
  const auto padded = [](std::string_view low, std::string_view element) {
    return absl::StrCat("input %x: float32[n, h, 5, 2]\n%low = const int64[4] ", low,
                        "\n%high = const int64[4] {0, 2, 0, 0}\n%e = const float32[] ", element,
                        "\n%p = pad(%x, %low, %high, %e, mode=\"constant\")", Conv("%p"),
                        "output %conv");
  };
  Check({
      {"bias", biased("4"), "conv", R"(from "conv", "bias")"},
      {"bias of full rank", biased("1, 1, 1, 4"), "conv"},
      {"along another axis", biased("4, 1"), "conv add"},
      {"widening", biased("1, 1, 1, 1, 4"), "conv add"},
      {"the convolution is an output", biased("4", "output %conv"), "conv add"},
      {"bias of one dimension",
       absl::StrCat("input %x: float32[n, 1, 6, 2]\ninput %b: float32[4]", Conv("%x", "1, 3, 2, 4"),
                    "%s = squeeze(%conv, axes=[1])\n%y = add(%s, %b)\noutput %y"),
       "conv squeeze"},
      {"padding", padded("{0, 1, 2, 0}", "{0.0}"), "conv", "pad_low=[1, 2], pad_high=[2, 0]"},
      {"padding of one dimension",
       absl::StrCat(R"(
         input %x: float32[n, t, 2]
         %low = const int64[3] {0, 2, 0}
         %zero = const float32[] {0.0}
         %p = pad(%x, %low, %low, %zero, mode="constant")
         %e = expand_dims(%p, axes=[1]))",
                    Conv("%e", "1, 3, 2, 4"), "output %conv"),
       "expand_dims conv", "pad_low=[0, 2]"},
      {"not with ones", padded("{0, 1, 2, 0}", "{1.0}"), "pad conv"},
      {"not of the batch", padded("{1, 1, 2, 0}", "{0.0}"), "pad conv"},
  });
}

// Along axis 1 of [1, 5, 2], in blocks of 2, around a convolution of one dimension.
std::string Dilated(std::string_view crops) {
  return absl::StrCat(R"(
     input %x: float32[1, 5, 2]
     %paddings = const int64[1, 2] {2, 3}
     %blocks = composite(%x, %paddings, name="space_to_batch", block_shape=[2]) body(%in, %unused) {
       %low = const int64[3] {0, 2, 0}
       %high = const int64[3] {0, 3, 0}
       %zero = const float32[] {0.0}
       %padded = pad(%in, %low, %high, %zero, mode="constant")
       %shape = const int64[3] {5, 2, 2}
       %split = reshape(%padded, %shape)
       %out = transpose(%split, permutation=[1, 0, 2])
       yield %out
     }
     %wide = expand_dims(%blocks, axes=[1]))",
                      Conv("%wide", "1, 3, 2, 4"), R"(%narrow = squeeze(%conv, axes=[1])
     %crops = const int64[1, 2] )",
                      crops, R"(
     %y = composite(%narrow, %crops, name="batch_to_space", block_shape=[2]) body(%rows, %cuts) {
       %mixed = transpose(%rows, permutation=[1, 0, 2])
       %target = const int64[3] {1, 6, 4}
       %joined = reshape(%mixed, %target)
       %first = const int64[] {0}
       %last = const int64[] {1}
       %start = gather(%cuts, %first, axis=1, batch_dims=0)
       %cut = gather(%cuts, %last, axis=1, batch_dims=0)
       %stop = neg(%cut)
       %step = const int64[1] {1}
       %cropped = slice(%joined, %start, %stop, %step, axes=[1])
       yield %cropped
     }
     output %y)");
}

TEST(Simplify, DilatedConvolution) {
  Check({
      {"fused", Dilated("{0, 1}"), "expand_dims conv squeeze", "dilations=[1, 2]"},
      {"cropped past the padding", Dilated("{3, 1}"),
       "space_to_batch expand_dims conv squeeze batch_to_space"},
  });
}

TEST(Simplify, DropsUnreadVariablesButNoInputs) {
  const auto module = ParseCore(R"(
      input %unused: float32[]
      variable "dead" float32[] (stored=float32[] {1.0}) as %dead: float32[]
      variable "fed" float32[] () as %fed: float32[]
      variable "read" float32[] (stored=float32[] {2.0}) as %read: float32[]
      %e = add(%dead, %fed)
      output %read)");
  ASSERT_EQ(RunPipeline(*module), absl::OkStatus());
  EXPECT_EQ(module->inputs().size(), 1);
  ASSERT_EQ(module->variables().size(), 2);
  EXPECT_FALSE(module->variables()[0].argument);
  EXPECT_EQ(module->variables()[1].argument, module->main().argument(1));
}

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

}  // namespace
}  // namespace inlet

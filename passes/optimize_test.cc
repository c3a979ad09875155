#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "passes/pipeline.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

// The second time, every filter counts as large.
void Check(const PipelineOptions& options, std::initializer_list<RewriteCase> cases) {
  for (const RewriteCase& test : cases) {
    CheckRewrite(test, options);
    CheckRewrite(test, options, {.max_folded_bytes = 64});
  }
}

constexpr std::string_view kWindow =
    R"(layout="NHWC", strides=[1, 1], dilations=[1, 1], pad_low=[1, 1], pad_high=[1, 1])";

std::string Conv(std::string_view result, std::string_view operands) {
  return absl::StrCat("\n", result, " = conv(", operands, ", ", kWindow,
                      ", filter_layout=\"HWIO\", groups=1)\n");
}

// `rest` after %conv, which is float32[n, 4, 4, 4], and %c, which has a number for each channel.
std::string AfterConv(std::string_view rest) {
  return absl::StrCat("input %x: float32[n, 4, 4, 2]\n%w = const float32[3, 3, 2, 4] ~\n",
                      "%c = const float32[4] ~", Conv("%conv", "%x, %w"), rest, "\noutput %y");
}

std::string BatchNorm(std::string_view variance) {
  return absl::StrCat("%v = const float32[4] ", variance, R"(
      %m = const float32[4] ~
      %y = composite(%conv, %c, %c, %m, %v, name="batch_norm", axis=3,
                     epsilon=0.25) body(%in, %scale, %offset, %mean, %variance) {
        %epsilon = const float32[] {0.25}
        %sum = add(%variance, %epsilon)
        %inverse = rsqrt(%sum)
        %factor = mul(%inverse, %scale)
        %centred = sub(%in, %mean)
        %scaled = mul(%centred, %factor)
        %out = add(%scaled, %offset)
        yield %out
      })");
}

TEST(Optimize, FusesScales) {
  Check(
      {.optimize = true},
      {
          {"batch norm", AfterConv(BatchNorm("{0.5, 1.0, 2.0, 0.0}")), "conv"},
          {"not an infinite one", AfterConv(BatchNorm("{0.5, 1.0, 2.0, -0.25}")),
           "conv batch_norm"},
          {"arithmetic", AfterConv(R"(
               %a = sub(%c, %conv)
               %b = mul(%c, %a)
               %two = const float32[] {2.0}
               %d = div(%b, %two)
               %y = sub(%d, %c))"),
           "conv"},
          {"not a reciprocal", AfterConv("%y = div(%c, %conv)"), "conv div"},
          {"not NaN", AfterConv("%k = const float32[] {nan}\n%y = mul(%conv, %k)"), "conv mul"},
          {"not by row", AfterConv("%k = const float32[4, 1] ~\n%y = mul(%conv, %k)"), "conv mul"},
          {"not an output", AfterConv("%y = mul(%conv, %c)\noutput %conv"), "conv mul"},
          {"a shared filter",
           AfterConv(absl::StrCat("%t = tanh(%x)", Conv("%other", "%t, %w"),
                                  "%y = mul(%conv, %c)\noutput %other")),
           "tanh conv conv"},
          {"conv_transpose",
           absl::StrCat(R"(
               input %x: float32[n, 4, 4, 2]
               %w = const float32[3, 3, 4, 2] ~
               %sizes = const int64[2] {4, 4}
               %up = conv_transpose(%x, %w, %sizes, filter_layout="HWIO", groups=1, )",
                        kWindow, R"()
               %c = const float32[4] ~
               %a = add(%up, %c)
               %y = mul(%a, %c)
               output %y)"),
           "conv_transpose"},
          {"matmul", R"(
               input %x: float32[n, 6]
               %w = const float32[4, 6] ~
               %c = const float32[4] ~
               %p = matmul(%x, %w, transpose_a=false, transpose_b=true)
               %e = expand_dims(%p, axes=[0])
               %a = add(%e, %c)
               %b = mul(%a, %c)
               %y = sub(%b, %c)
               output %y)",
           "matmul expand_dims add"},
      });
}

std::string Gelu(std::string_view gate) {
  return absl::StrCat(R"(
      input %x: float32[n, 4]
      %half = const float32[] {0.5}
      %one = const float32[] {1.0}
      )",
                      gate, R"(
      %cdf = mul(%half, %gate)
      %y = mul(%x, %cdf)
      output %y)");
}

TEST(Optimize, RecognizesActivations) {
  const auto erf = [](std::string_view divisor) {
    return Gelu(absl::StrCat("%k = const float32[] ", divisor,
                             "\n%q = div(%x, %k)\n%e = erf(%q)\n%gate = add(%one, %e)"));
  };
  Check({.optimize = true},
        {
            {"erf", erf("{1.4142135}"), "gelu", "approximate=false"},
            {"another constant", erf("{1.41}"), "div erf add mul mul"},
            {"erfc", Gelu(R"(
               %k = const float32[] {0.70710677}
               %n = neg(%x)
               %q = mul(%n, %k)
               %gate = erfc(%q))"),
             "gelu"},
            {"tanh", Gelu(R"(
               %three = const float32[] {3.0}
               %k = const float32[] {0.044715}
               %l = const float32[] {0.7978846}
               %cube = pow(%x, %three)
               %a = mul(%k, %cube)
               %b = add(%x, %a)
               %c = mul(%l, %b)
               %t = tanh(%c)
               %gate = add(%one, %t))"),
             "gelu", "approximate=true"},
            {"silu", "input %x: float32[n]\n%s = sigmoid(%x)\n%y = mul(%s, %x)\noutput %y", "silu"},
            {"the gate of another value",
             "input %x: float32[n]\ninput %z: float32[n]\n%s = sigmoid(%z)\n%y = mul(%s, "
             "%x)\noutput %y",
             "sigmoid mul"},
        });
}

std::string Moments(std::string_view axes, std::string_view rest) {
  const std::string mean = absl::StrCat(", kind=\"mean\", keep_dims=true, axes=", axes, ")");
  return absl::StrCat(R"(
      input %x: float32[n, 3, 4]
      %gamma = const float32[4] ~
      %beta = const float32[4] ~
      %epsilon = const float32[] {0.125}
      %mean = reduce(%x)",
                      mean, R"(
      %centred = sub(%x, %mean)
      %square = mul(%centred, %centred)
      %variance = reduce(%square)",
                      mean, R"(
      %spread = add(%variance, %epsilon))",
                      rest, "\noutput %y");
}

TEST(Optimize, RecognizesLayerNorm) {
  const std::string_view centred = R"(
      %deviation = sqrt(%spread)
      %normal = div(%centred, %deviation)
      %scaled = mul(%normal, %gamma)
      %y = add(%scaled, %beta))";
  Check({.optimize = true},
        {
            {"centred", Moments("[2]", centred), "layer_norm", "axis=2, epsilon=0.125"},
            {"two axes", Moments("[1, 2]", centred), "layer_norm", "axis=1"},
            {"not the last", Moments("[1]", centred), "reduce sub mul reduce add sqrt div mul add"},
            {"expanded", Moments("[2]", R"(
               %root = rsqrt(%spread)
               %inverse = mul(%root, %gamma)
               %a = mul(%x, %inverse)
               %b = mul(%mean, %inverse)
               %c = sub(%beta, %b)
               %y = add(%a, %c))"),
             "layer_norm"},
            {"as a batch norm in training", R"(
               input %x: float32[n, 4]
               %in = expand_dims(%x, axes=[0, 3])
               %m = reduce(%in, kind="mean", keep_dims=false, axes=[0, 2, 3])
               %mean = expand_dims(%m, axes=[1, 2])
               %centred = sub(%in, %mean)
               %square = mul(%centred, %centred)
               %variance = reduce(%square, kind="mean", keep_dims=false, axes=[0, 2, 3])
               %epsilon = const float32[] {0.125}
               %spread = add(%variance, %epsilon)
               %root = rsqrt(%spread)
               %inverse = expand_dims(%root, axes=[0, 2, 3])
               %normal = mul(%centred, %inverse)
               %out = squeeze(%normal, axes=[0, 3])
               %gamma = const float32[4] ~
               %y = mul(%out, %gamma)
               output %y)",
             "layer_norm"},
        });
}

TEST(Layout, TransposesMoveUntilTheyCancel) {
  Check({.layout = Layout::kNchw},
        {
            {"element-wise, pad, concat and slice",
             AfterConv(absl::StrCat(R"(
               %a = mul(%conv, %c)
               %b = concat(%a, %conv, axis=3)
               %low = const int64[4] {0, 1, 2, 0}
               %p = pad(%b, %low, %low, mode="reflect")
               %start = const int64[2] {1, 2}
               %stop = const int64[2] {4, 4}
               %step = const int64[2] {1, 1}
               %s = slice(%p, %start, %stop, %step, axes=[1, 3]))",
                                    Conv("%y", "%s, %w"))),
             "transpose conv mul concat pad slice conv transpose", "OIHW"},
            {"pool, resize and mean", AfterConv(absl::StrCat("%p = pool(%conv, ", kWindow, R"(,
                   kind="max", size=[3, 3])
               %sizes = const int64[2] {5, 7}
               %r = resize(%p, %sizes, layout="NHWC", method="linear", coordinates="half_pixel")
               %s = softmax(%r, axis=3)
               %y = reduce(%s, kind="mean", axes=[1, 2], keep_dims=false))")),
             "transpose conv pool resize softmax reduce"},
            {"a reduction that leaves a transpose",
             AfterConv(R"(%y = reduce(%conv, kind="sum", axes=[1], keep_dims=false))"),
             "transpose conv reduce transpose"},
            {"arg_reduce and shape", AfterConv(R"(
               %wide = concat(%conv, %conv, axis=3)
               %y = arg_reduce(%wide, kind="max", axis=3)
               %s = shape(%wide)
               output %s)"),
             "transpose conv concat arg_reduce shape gather"},
            {"batch norm", AfterConv(BatchNorm("{0.5, 1.0, 2.0, 0.0}")),
             "transpose conv batch_norm transpose", "axis=1"},
            {"a widening broadcast",
             AfterConv("%k = const float32[2, 1, 1, 1, 4] ~\n%y = mul(%conv, %k)"),
             "transpose conv transpose mul"},
            {"one dimension",
             absl::StrCat(R"(
               input %x: float32[n, 1, t, 2]
               %w = const float32[3, 3, 2, 2] ~)",
                          Conv("%a", "%x, %w"), R"(
               %b = squeeze(%a, axes=[1])
               %c = relu(%b)
               %d = expand_dims(%c, axes=[1]))",
                          Conv("%y", "%d, %w"), "output %y"),
             "transpose conv squeeze relu expand_dims conv transpose"},
        });
}

TEST(Layout, ToChannelsLast) {
  Check({.layout = Layout::kNhwc}, {{"conv", R"(
      input %x: float32[n, 2, 4, 5]
      %w = const float32[4, 1, 3, 2] ~
      %conv = conv(%x, %w, layout="NCHW", filter_layout="OIHW", groups=2, strides=[1, 2],
                   dilations=[1, 1], same=true)
      %y = relu(%conv)
      output %y)",
                                     "transpose conv relu transpose", "HWIO"}});
}

TEST(Layout, ScalesAndTransposesAFilterOfSeveralTiles) {
  CheckRewrite({"tiles",
                absl::StrCat("input %x: float32[1, 2, 2, 9]\n%w = const float32[3, 3, 9, 70] ~",
                             Conv("%conv", "%x, %w"), R"(%c = const float32[70] ~
                    %a = mul(%conv, %c)
                    %b = mul(%a, %c)
                    %s = sigmoid(%b)
                    %y = mul(%b, %s)
                    output %y)"),
                "transpose conv silu transpose"},
               {.optimize = true, .layout = Layout::kNchw}, {.max_folded_bytes = 1024});
}

}  // namespace
}  // namespace inlet

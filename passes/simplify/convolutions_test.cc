#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "ir/text/printer.h"
#include "ops/composite/composites.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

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
  CheckPass(
      "simplify",
      {
          {"bias", biased("4"), "conv", R"(from "conv", "bias")"},
          {"bias of full rank", biased("1, 1, 1, 4"), "conv"},
          {"along another axis", biased("4, 1"), "conv add"},
          {"widening", biased("1, 1, 1, 1, 4"), "conv add"},
          {"the convolution is an output", biased("4", "output %conv"), "conv add"},
          {"bias of one dimension",
           absl::StrCat("input %x: float32[n, 1, 6, 2]\ninput %b: float32[4]",
                        Conv("%x", "1, 3, 2, 4"),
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
std::string Dilated(const Ints& crops) {
  Module module(Level::kCore);
  core::Builder b(module);
  const auto blocks = [&](const composite::CompositeDef& definition, Value x, const Ints& margins) {
    return composite::Apply1(b, definition,
                             {x, b.Const(Tensor::FromInts(DType::kInt64, {1, 2}, margins))},
                             {{"block_shape", Ints{2}}});
  };
  const Value x = module.AddInput("x", Type(DType::kFloat32, {1, 5, 2}));
  const Value filter = module.AddInput("filter", Type(DType::kFloat32, {1, 3, 2, 4}));
  const Value wide = b.ExpandDims(blocks(composite::kSpaceToBatch, x, {2, 3}), {1});
  const Value narrow = b.Squeeze(b.Conv(wide, filter, {.strides = {1, 1}}), {1});
  module.SetOutputs({"y"}, {blocks(composite::kBatchToSpace, narrow, crops)});
  const std::string text = ToText(module);
  return text.substr(text.find('\n'));
}

TEST(Simplify, DilatedConvolution) {
  CheckPass("simplify",
            {
                {"fused", Dilated({0, 1}), "expand_dims conv squeeze", "dilations=[1, 2]"},
                {"cropped past the padding", Dilated({3, 1}),
                 "space_to_batch expand_dims conv squeeze batch_to_space"},
            });
}

}  // namespace
}  // namespace inlet

#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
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
  CheckPass("simplify",
            {
                {"fused", Dilated("{0, 1}"), "expand_dims conv squeeze", "dilations=[1, 2]"},
                {"cropped past the padding", Dilated("{3, 1}"),
                 "space_to_batch expand_dims conv squeeze batch_to_space"},
            });
}

}  // namespace
}  // namespace inlet

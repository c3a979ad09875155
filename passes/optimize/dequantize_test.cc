#include <memory>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "passes/optimize/test_models.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

// A layer as quantization-aware training leaves it, and then a scale.
std::string QuantizedConv() {
  return absl::StrCat(R"(
      input %x: float32[n, 4, 4, 2]
      %s = const float32[] {0.0625}
      %z = const float32[] {0.0}
      %q = quantize(%x, %s, %z, dtype=int8, low=-128, high=127, rounding="half_even")
      %d = dequantize(%q, %s, %z)
      %trained = const float32[3, 3, 2, 4] ~
      %scales = const float32[4] {0.125, 0.25, 0.0625, 0.03125}
      %levels = quantize(%trained, %scales, %z, dtype=int8, low=-127, high=127, rounding="half_up")
      %w = dequantize(%levels, %scales, %z))",
                      Conv("%c", "%d, %w"), "%y = mul(%c, %scales)\noutput %y");
}

TEST(Quantization, SurvivesThePasses) {
  CheckRewrite({"optimized", QuantizedConv(), "quantize dequantize dequantize conv mul",
                "const int8[3, 3, 2, 4]"},
               {.optimize = true});
  CheckRewrite({"channels first", QuantizedConv(),
                "quantize transpose dequantize dequantize conv mul transpose",
                "const float32[4, 1, 1, 1] {0.125, 0.25, 0.0625, 0.03125}"},
               {.optimize = true, .layout = Layout::kNchw});
}

TEST(Quantization, WeightsOfAnySizeBecomeIntegers) {
  CheckRewrite({"large", QuantizedConv(), "quantize dequantize dequantize conv mul"}, {},
               {.max_folded_bytes = 32});
}

TEST(Quantization, ScalesFollowAReshape) {
  const auto reshaped = [](std::string_view sizes) {
    return absl::StrCat(R"(
        input %x: float32[]
        %levels = const int8[3, 4] {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}
        %scales = const float32[4] {1.0, 2.0, 3.0, 5.0}
        %z = const float32[] {1.0}
        %w = dequantize(%levels, %scales, %z)
        %sizes = const int64[2] )",
                        sizes, "\n%r = reshape(%w, %sizes)\n%y = mul(%r, %x)\noutput %y");
  };
  CheckPass("simplify", {{"joined", reshaped("{1, 12}"), "dequantize mul"},
                         {"split", reshaped("{6, 2}"), "dequantize reshape mul"}});
}

TEST(Quantization, IsRemovedOnRequest) {
  CheckPass("dequantize-weights", {{"weights", R"(
      %s = const float32[] {0.0625}
      %z = const float32[] {0.0}
      %stored = const int8[2] {-3, 5}
      %y = dequantize(%stored, %s, %z)
      output %y)",
                                    "", "{-0.1875, 0.3125}"}});
  const std::unique_ptr<Module> module = ParseCore(R"(
      input %x: float32[n]
      %s = const float32[] {0.5}
      %z = const float32[] {1.0}
      %q = quantize(%x, %s, %z, dtype=uint8, low=0, high=3, rounding="half_even")
      %y = dequantize(%q, %s, %z)
      output %y)");
  ASSERT_EQ(RunPipeline(*module, {.dequantize = true}), absl::OkStatus());
  ASSERT_EQ(Outline(module->main()), "clamp");
  const Node& clamp = *module->outputs()[0].node();
  EXPECT_EQ(clamp.operand(1).constant()->DoubleAt(0), -0.5);
  EXPECT_EQ(clamp.operand(2).constant()->DoubleAt(0), 1);
}

}  // namespace
}  // namespace inlet

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

// `scores` defines %scores.
std::string Attention(std::string_view scores, std::string_view axis = "2") {
  return absl::StrCat(R"(
      input %q: float32[2, n, 4]
      input %k: float32[2, m, 4]
      input %v: float32[2, m, 3]
      input %bias: float32[n, m]
      %two = const float32[] {2.0}
      %low = const float32[] {-30.0}
      )",
                      scores, "\n%p = softmax(%scores, axis=", axis, R"()
      %y = matmul(%p, %v, transpose_a=false, transpose_b=false)
      output %y)");
}

TEST(RecognizeAttention, ScalesAndMasks) {
  const std::string product = "%qk = matmul(%q, %k, transpose_a=false, transpose_b=true)\n";
  CheckPass(
      "recognize-attention",
      {
          {"scaled after", Attention(product + "%scores = div(%qk, %two)"), "attention",
           "scale=0.5"},
          {"scaled before, and transposed", Attention(R"(
               %scaled = mul(%two, %q)
               %kq = matmul(%k, %scaled, transpose_a=false, transpose_b=true)
               %scores = transpose(%kq, permutation=[0, 2, 1]))"),
           "attention", "scale=2.0"},
          {"added mask", Attention(product + "%scores = add(%bias, %qk)"), "attention",
           "scale=1.0"},
          {"bool mask",
           Attention(product + "%hidden = lt(%bias, %two)\n%scores = select(%hidden, %low, %qk)"),
           "lt not attention", "masked_score=-30.0"},
          {"a mask in the scores' shape", Attention(product + R"(
               %sizes = shape(%qk)
               %mask = broadcast(%bias, %sizes)
               %scores = add(%qk, %mask))"),
           "shape gather shape gather concat broadcast attention"},
          {"scaled mask", Attention(product + "%sum = add(%qk, %bias)\n%scores = mul(%sum, %two)"),
           "matmul add mul softmax matmul"},
          {"a scale that grows halves",
           absl::StrReplaceAll(Attention(product + "%scores = mul(%qk, %two)"),
                               {{"float32", "float16"}}),
           "matmul mul softmax matmul"},
          {"another axis", Attention(product + "%scores = div(%qk, %two)", "1"),
           "matmul div softmax matmul"},
          {"weights that are needed",
           Attention(product + "%scores = div(%qk, %two)") + "\noutput %p",
           "matmul div softmax matmul"},
      });
}

}  // namespace
}  // namespace inlet

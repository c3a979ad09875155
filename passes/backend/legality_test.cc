#include "passes/backend/legality.h"

#include <string>

#include "gmock/gmock.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr std::string_view kNested = R"(
    input "x" %x: float16[2]
    %y = composite(%x, name="outer") body(%a) {
      %b = composite(%a, name="inner") body(%c) {
        %d = exp(%c) from "first"
        %e = exp(%d) from "second"
        yield %e
      }
      %f = neg(%b)
      yield %f
    }
    output %y)";

TEST(Legalize, ExpandsACompositeThatIsNotWhatItsNameSays) {
  const auto module = ParseCore(R"(
      input %x: float32[2]
      %y = composite(%x, name="elu") body(%a) {
        %b = neg(%a)
        yield %b
      }
      output %y)");
  EXPECT_EQ(Legalize(*module, {.operators = {"neg"}, .composites = {"elu"}}), absl::OkStatus());
  EXPECT_EQ(Outline(module->main()), "neg");
}

TEST(Legalize, ExpandsOnlyWhatTheTargetLacks) {
  const auto module = ParseCore(kNested);
  EXPECT_EQ(Legalize(*module, {.composites = {"outer"}}), absl::OkStatus());
  EXPECT_EQ(Legalize(*module, {.operators = {"neg"}, .composites = {"inner"}}), absl::OkStatus());
  EXPECT_EQ(Outline(module->main()), "inner neg");
}

TEST(Legalize, ReportsEverythingByOrigin) {
  const absl::Status status =
      Legalize(*ParseCore(kNested), {.operators = {"neg"}, .dtypes = {DType::kFloat32}});
  EXPECT_EQ(status.code(), absl::StatusCode::kUnimplemented);
  EXPECT_THAT(status.message(), AllOf(HasSubstr("operator exp: node 'first' (exp) and 1 more"),
                                      HasSubstr("dtype float16: input 'x'")));
}

constinit const OpDef kEdgeRelu = {.dialect = "edge", .name = "relu"};

TEST(Legalize, TellsDialectsApart) {
  Module module(Level::kCore);
  const Value x = module.AddInput("x", Type(DType::kFloat32, {2}));
  module.SetOutputs(
      {"y"}, module.AddNode(module.main(), nullptr, kEdgeRelu, {x}, {}, {x.type()})->results());
  EXPECT_THAT(Legalize(module, {.operators = {"relu"}}).message(), HasSubstr("operator edge.relu"));
  EXPECT_EQ(Legalize(module, {.operators = {"edge.relu"}}), absl::OkStatus());
}

TEST(Legalize, RefusesAMisspeltName) {
  EXPECT_THAT(Legalize(*ParseCore(kNested), {.composites = {"outer", "layernorm"}}).message(),
              HasSubstr("did you mean 'layer_norm'?"));
  EXPECT_EQ(Legalize(*ParseCore(kNested), {.composites = {"outer", "my.elu"}}), absl::OkStatus());
  EXPECT_THAT(Legalize(*ParseCore(kNested), {.operators = {"neg", "exp", "matmull"}}).message(),
              HasSubstr("did you mean 'matmul'?"));
}

TEST(Legalize, KeepsQuantizationOnlyForATargetThatHasIt) {
  constexpr std::string_view kText = R"(
      input %x: float32[n, 2]
      %s = const float32[] {0.25}
      %z = const float32[] {1.0}
      %q = quantize(%x, %s, %z, dtype=int8, low=-128, high=127, rounding="half_even")
      %d = dequantize(%q, %s, %z)
      %levels = const int8[2] {-3, 5}
      %w = dequantize(%levels, %s, %z)
      %y = mul(%d, %w)
      output %y)";
  const auto kept = ParseCore(kText), floats = ParseCore(kText);
  ASSERT_EQ(Legalize(*kept, {.operators = {"quantize", "dequantize", "mul"}}), absl::OkStatus());
  EXPECT_EQ(Outline(kept->main()), "quantize dequantize dequantize mul");
  ASSERT_EQ(Legalize(*floats, {.operators = {"div", "round", "add", "lt", "min", "select", "cast",
                                             "sub", "mul"}}),
            absl::OkStatus());
  EXPECT_NE(floats->outputs()[0].node()->operand(1).constant(), nullptr);
  ExpectSameResults(*floats, *kept);
}

}  // namespace
}  // namespace inlet

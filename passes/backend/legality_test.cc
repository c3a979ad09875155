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

}  // namespace
}  // namespace inlet

#include "passes/inference/type_inference.h"

#include "gmock/gmock.h"
#include "ops/core/ops.h"
#include "passes/test_util.h"

namespace inlet {
namespace {

using ::testing::HasSubstr;

constinit const OpDef kTwice = {
    .dialect = "outside", .name = "twice", .operands = "x", .results = "y"};

class OutsideRule : public TypeRule {
 public:
  bool Recognizes(const OpDef& op) const override { return op.dialect == "outside"; }
  absl::StatusOr<Types> Infer(const Node& node) const override {
    return Types{Type(node.operand(0).dtype(), {2 * node.operand(0).dim(0)})};
  }
};

TEST(TypeInference, KeepsEveryDTypeThroughAnOutsideDialect) {
  for (int i = static_cast<int>(DType::kBool); i <= static_cast<int>(DType::kComplex128); ++i) {
    const auto dtype = static_cast<DType>(i);
    Module module(Level::kCore);
    const Dim n = module.context().symbols().Named("n");
    const Value x = module.AddInput("x", Type(dtype, {n}));
    const Value twice = module.AddNode(module.main(), nullptr, kTwice, {x}, {}, {Type()})->result();
    const Node* joined =
        module.AddNode(module.main(), nullptr, core::kConcat, {twice, x}, {{"axis", 0}}, {Type()});

    TypeInference inference;
    EXPECT_THAT(inference.Run(module).message(), HasSubstr("'outside'"));
    const OutsideRule rule;
    inference.AddRule(rule);
    ASSERT_EQ(inference.Run(module), absl::OkStatus());
    EXPECT_EQ(joined->result().type(), Type(dtype, {3 * n}));

    twice.set_type(Type::Scalar(dtype));
    EXPECT_THAT(inference.Run(module).message(), HasSubstr("is stated as"));
  }
}

TEST(TypeInference, TypesAnOutsideDialectThroughThePasses) {
  const auto module = ParseCore(R"(
      input %x: float32[3]
      %true = const bool[] {true}
      %other = const float32[4] ~
      %y = if(%true) then {
        yield %x
      } else {
        yield %other
      }
      output %y)");
  const Node* twice =
      module->AddNode(module->main(), nullptr, kTwice, module->outputs(), {}, {Type()});
  module->SetOutputs({"twice"}, twice->results());
  const OutsideRule rule;
  TypeInference inference;
  inference.AddRule(rule);
  ASSERT_EQ(inference.Run(*module), absl::OkStatus());
  EXPECT_FALSE(twice->result().dim(0).is_static());
  ASSERT_EQ(RunPipeline(*module, {.types = &inference, .verify_each_pass = true}),
            absl::OkStatus());
  EXPECT_EQ(twice->result().type(), Type(DType::kFloat32, {6}));
}

}  // namespace
}  // namespace inlet

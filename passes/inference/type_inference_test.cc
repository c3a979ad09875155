#include "passes/inference/type_inference.h"

#include "gmock/gmock.h"
#include "ir/text/parser.h"
#include "ops/core/ops.h"
#include "ops/tf/registry.h"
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

TEST(TypeInference, GivesTfNodesTheShapesOfTheirLowerings) {
  const auto module = ParseModule(R"(inlet 1 tf
      input %x: float32[n, 3]
      %axis = tf.Const(dtype=int32, value=int32[] {0})
      %y = tf.ConcatV2(%x, %x, %axis, N=2, T=float32, Tidx=int32)
      output %y)",
                                  {&tf::TfDialect()});
  ASSERT_EQ(module.status(), absl::OkStatus());
  const Value y = (*module)->outputs()[0];
  EXPECT_EQ(y.type().ToString(), "float32[*]");
  ASSERT_EQ(TypeInference().Run(**module), absl::OkStatus());
  EXPECT_EQ(y.type().ToString(), "float32[2 * n, 3]");
}

}  // namespace
}  // namespace inlet

#include "ir/view.h"

#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/builder.h"
#include "ir/evaluator.h"
#include "ir/verifier.h"
#include "ops/core/builder.h"
#include "ops/core/custom_op.h"

namespace inlet {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

INLET_ENUM(Direction, (kLeft, "left"), (kRight, "right"));

extern const OpDef kRotate;
struct Rotate : View {
  INLET_VIEW(Rotate, kRotate, operand(x), optional_operand(fill), attribute(axis, int64_t),
             attribute(direction, Direction), optional_attribute(steps, Ints));
};

constinit const OpDef kRotate = {
    .dialect = "edge",
    .name = "rotate",
    .operands = Rotate::kOperands,
    .results = "result",
    .attributes = Rotate::kAttributes,
    .infer = [](TypeContext& c) { return c.Result(c.operand(0)); },
};

// It has neither a view nor a type rule.
constinit const OpDef kHalve = {
    .dialect = "edge",
    .name = "halve",
    .operands = "x",
    .results = "first, second",
    .attributes = "axis: int, sizes?: list(int)",
};

const core::CustomOp kScaled("Scaled", [](TypeContext& c) {
  INLET_REQUIRE(c.attr("scale").f() > 0, "scale must be positive");
  return c.Result(c.operand(0));
});

class ViewTest : public ::testing::Test {
 protected:
  std::string Error() { return std::string(b.TakeStatus().message()); }
  Value Rotated() { return b.Apply1(kRotate, {x}, {{"axis", 1}, {"direction", "right"}}); }

  Module module{Level::kCore};
  core::Builder b{module};
  Value x = module.AddInput("x", Type(DType::kFloat32, {1, 4, 4, 2}));
};

TEST_F(ViewTest, DeclaresTheSchema) {
  EXPECT_EQ(kRotate.operands, "x, fill?");
  EXPECT_EQ(core::kConcat.operands, "values...");
  EXPECT_EQ(kRotate.attributes.ToString(), "axis: int, direction: string, steps?: list(int)");
  EXPECT_THAT(kRotate.attributes.List()[1].choices, ElementsAre("left", "right"));
  const AttributeDef sizes = kHalve.attributes.List()[1];
  EXPECT_EQ(sizes.name, "sizes");
  EXPECT_EQ(sizes.kind, Attribute::Kind::kInts);
  EXPECT_TRUE(sizes.optional);
}

TEST_F(ViewTest, ReadsOperandsAndAttributes) {
  const Value y = Rotated();
  const auto rotate = y.DefinedBy<Rotate>();
  ASSERT_TRUE(rotate);
  EXPECT_EQ(rotate->x(), x);
  EXPECT_FALSE(rotate->fill());
  EXPECT_EQ(rotate->result(), y);
  EXPECT_EQ(rotate->axis(), 1);
  EXPECT_EQ(rotate->direction(), Direction::kRight);
  EXPECT_TRUE(rotate->steps().empty());
  EXPECT_TRUE(y.node()->attr("steps").ints().empty());
  EXPECT_FALSE(y.node()->As<core::Conv>());
  EXPECT_FALSE(x.DefinedBy<Rotate>());
  EXPECT_FALSE(Value().DefinedBy<Rotate>());
}

TEST_F(ViewTest, ReadsCore) {
  const Value filter = module.AddInput("filter", Type(DType::kFloat32, {2, 2, 2, 3}));
  const auto conv = b.Conv(x, filter, {.strides = {2, 1}}).DefinedBy<core::Conv>();
  ASSERT_TRUE(conv);
  EXPECT_EQ(conv->filter(), filter);
  EXPECT_THAT(conv->strides(), ElementsAre(2, 1));
  EXPECT_EQ(conv->window().channel_axis(), 3);
  EXPECT_THAT(core::Concat(*b.Concat({x, x}, 0).node()).values(), ElementsAre(x, x));
  EXPECT_EQ(core::Reduce(*b.Reduce("mean", x, {1}).node()).kind(), core::ReduceKind::kMean);
  EXPECT_EQ(b.Reduce(core::ReduceKind::kProd, x, {1}).node()->attr("kind").s(), "prod");
}

TEST_F(ViewTest, BadAttributesAreErrors) {
  b.Apply1(kRotate, {x}, {{"axes", 1}, {"direction", "left"}});
  EXPECT_EQ(Error(), "edge.rotate: lacks the attribute 'axis'");
  b.Apply1(kRotate, {x}, {{"axis", 1.0}, {"direction", "left"}});
  EXPECT_THAT(Error(), HasSubstr("'axis' must be of kind int, not float"));
  const Attributes upwards = {{"axis", 1}, {"direction", "up"}};
  b.Apply1(kRotate, {x}, upwards);
  EXPECT_THAT(Error(), HasSubstr("'direction' must be one of left, right, not 'up'"));
  Rotated().node()->set_attrs(upwards);
  EXPECT_THAT(Verify(module).message(), HasSubstr("must be one of left, right, not 'up'"));
  const Tensor one = Tensor::FromInts(DType::kInt32, {1}, {1});
  EXPECT_THAT(EvaluateOp(core::kReduce, {one}, {}, Limits()).status().message(),
              HasSubstr("lacks the attribute 'kind'"));
}

// Nothing declares a call's attributes, so a file decides what its type rule finds.
TEST_F(ViewTest, AMisreadInACustomOperatorIsAnError) {
  b.Call("Scaled", {x}, {{"scale", 2}}, {});
  EXPECT_EQ(Error(), "an attribute of kind int is read as float");
  b.Call("Scaled", {x}, {}, {});
  EXPECT_EQ(Error(), "there is no attribute 'scale' among (callee)");
  EXPECT_EQ(b.Call("Scaled", {x}, {{"scale", 2.0}}, {}).size(), 1);
}

TEST_F(ViewTest, AnOperatorNeedsNoTypeRule) {
  const Values halves = b.Apply(kHalve, {x}, {{"axis", 3}});
  ASSERT_EQ(halves.size(), 2) << b.status();
  EXPECT_EQ(halves[0].type(), Type());
  halves[1].set_type(Type(DType::kFloat32, {1, 4, 4, 1}));
  EXPECT_EQ(Verify(module), absl::OkStatus());
}

TEST_F(ViewTest, AnyOtherMisreadEndsTheProgram) {
  const Node& node = *Rotated().node();
  EXPECT_DEATH(node.attr("axes"), "no attribute 'axes' among .axis, direction.");
  EXPECT_DEATH(node.attr("axis").ints(), "of kind int is read as list.int.");
  EXPECT_DEATH(core::Conv{node}, "view of another operator");
  EXPECT_DEATH(Rotate(node.attrs()).x(), "has no node");
  const Tensor splat = *Tensor::Splat(Tensor::FromInts(DType::kInt32, {}, {1}), {4});
  EXPECT_DEATH(splat.data<int32_t>(), "call Dense");
  EXPECT_TRUE(Attribute(Ints()).strings().empty());
}

}  // namespace
}  // namespace inlet

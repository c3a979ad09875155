// The registry and the parser of signatures.

#include "ops/tf/registry.h"

#include <thread>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ops/tf/lowering.h"
#include "ops/tf/structure.h"

namespace inlet::tf {
namespace {

using Kind = Attribute::Kind;

INLET_TF_OP(Early, "(x: T) -> (y: T)") { return op.input("x"); }

TEST(RegistryTest, FindsAnOperatorThatIsRegisteredAfterTheFirstLookup) {
  const Operator* early = FindOperator("Early");
  ASSERT_NE(early, nullptr);
  EXPECT_EQ(FindOperator("Late"), nullptr);
  std::thread loader([&] {
    for (int i = 0; i < 1000; ++i) EXPECT_EQ(FindOperator("Early"), early);
  });
  INLET_TF_OP_WITH(Late, "(x: T) -> (y: T)", LowerEarly);
  const Operator* late = FindOperator("Late");
  loader.join();
  ASSERT_NE(late, nullptr);
  EXPECT_EQ(TfDialect().Find("Late"), late);
  EXPECT_THAT(AllOperators(), testing::IsSupersetOf({early, late}));
}

TEST(RegistryTest, OnlyARegisteredDefinitionIsAnOperator) {
  const Operator* early = FindOperator("Early");
  const OpDef copy = static_cast<const OpDef&>(*early);
  EXPECT_EQ(AsOperator(*early), early);
  EXPECT_EQ(AsOperator(copy), nullptr);
  EXPECT_EQ(AsOperator(kUnknown), nullptr);
}

TEST(SignatureTest, ParsesEachKindOfOperand) {
  const auto signature = OpSignature::Parse(
      "(values: N * T, axis: int32, cell: ref T, rest: U) -> (y: T) {U: list(type)} # No NaN. ");
  ASSERT_TRUE(signature.ok()) << signature.status();
  const std::vector<Argument>& inputs = signature->inputs();
  ASSERT_EQ(inputs.size(), 4);
  EXPECT_EQ(inputs[0].count_attribute, "N");
  EXPECT_EQ(inputs[0].type_attribute, "T");
  EXPECT_EQ(inputs[1].dtype, DType::kInt32);
  EXPECT_TRUE(inputs[2].is_ref);
  EXPECT_TRUE(inputs[3].is_type_list);
  EXPECT_EQ(signature->outputs().at(0).name, "y");
  EXPECT_EQ(signature->limit(), "No NaN.");
  const AttributeSpec& count = signature->attributes().at(signature->FindAttribute("N"));
  EXPECT_EQ(count.kind, Kind::kInt);
  EXPECT_TRUE(count.is_implied);
  const OperandRange axis = signature->FindInput("axis", {{"N", int64_t{3}}});
  EXPECT_EQ(axis.begin, 3);
  EXPECT_EQ(axis.size, 1);
}

TEST(SignatureTest, ParsesEachKindOfDefault) {
  const auto signature = OpSignature::Parse(
      "() -> () {~b: bool = true, i: int = -1, f: float = 0.1, s: string = 'a, b', t: type = int8, "
      "any: shape = ?, ints: list(int) = [1, 2], none: list(string) = [], body: func}");
  ASSERT_TRUE(signature.ok()) << signature.status();
  const std::vector<AttributeSpec>& specs = signature->attributes();
  ASSERT_EQ(specs.size(), 9);
  EXPECT_TRUE(specs[0].is_implied);
  EXPECT_FALSE(specs[1].is_implied);
  const Attribute defaults[] = {
      true,         int64_t{-1},    double{0.1F}, std::string("a, b"),
      DType::kInt8, PartialShape(), Ints{1, 2},   std::vector<std::string>()};
  for (size_t i = 0; i < std::size(defaults); ++i) {
    EXPECT_TRUE(specs[i].default_value == defaults[i]) << specs[i].name;
  }
  EXPECT_EQ(specs[8].kind, Kind::kString);
  EXPECT_FALSE(specs[8].default_value.has_value());
}

TEST(SignatureTest, RefusesMalformedText) {
  for (const char* text : {"", "(x: T)", "(x T) -> ()", "(x: T,) -> ()", "(x: N *) -> ()",
                           "() -> () extra", "() -> () {a: integer}", "() -> () {a: int = one}",
                           "() -> () {a: string = 'open}", "() -> () {a: type = float33}",
                           "() -> () {a: list(int) = [1}", "() -> () {a: tensor = 1}"}) {
    EXPECT_THAT(OpSignature::Parse(text).status().message(), testing::HasSubstr("malformed"))
        << text;
  }
}

}  // namespace
}  // namespace inlet::tf

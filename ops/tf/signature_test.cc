#include "ops/tf/signature.h"

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace inlet::tf {
namespace {

using enum DType;
using testing::ElementsAre;
using testing::HasSubstr;

OpSignature Concat() {
  return *OpSignature::Parse(
      "(values: N * T, axis: Tidx) -> (output: T, sizes: N * int64) "
      "{Tidx: type = int32, mode: string}");
}

Attributes Completed(Attributes attributes) {
  Concat().Complete(attributes, {kFloat16, kFloat16, kInt32});
  return attributes;
}

TEST(OpSignature, ParsesEachKindOfOperand) {
  const auto signature = OpSignature::Parse(
      "(values: N * T, axis: int32, cell: ref T, rest: U) -> (y: T) {U: list(type)} # No NaN. ");
  ASSERT_TRUE(signature.ok()) << signature.status();
  const std::vector<Argument>& inputs = signature->inputs();
  ASSERT_EQ(inputs.size(), 4);
  EXPECT_EQ(inputs[0].count_attribute, "N");
  EXPECT_EQ(inputs[0].type_attribute, "T");
  EXPECT_EQ(inputs[1].dtype, kInt32);
  EXPECT_TRUE(inputs[2].is_ref);
  EXPECT_TRUE(inputs[3].is_type_list);
  EXPECT_EQ(signature->outputs().at(0).name, "y");
  EXPECT_EQ(signature->limit(), "No NaN.");
  const AttributeSpec& count = signature->attributes().at(signature->FindAttribute("N"));
  EXPECT_EQ(count.kind, Attribute::Kind::kInt);
  EXPECT_TRUE(count.is_implied);
  const OperandRange axis = signature->FindInput("axis", {{"N", int64_t{3}}});
  EXPECT_EQ(axis.begin, 3);
  EXPECT_EQ(axis.size, 1);
}

TEST(OpSignature, ParsesEachKindOfDefault) {
  const auto signature = OpSignature::Parse(
      "() -> () {~b: bool = true, i: int = -1, f: float = 0.1, s: string = 'a, b', t: type = int8, "
      "any: shape = ?, ints: list(int) = [1, 2], none: list(string) = [], body: func}");
  ASSERT_TRUE(signature.ok()) << signature.status();
  const std::vector<AttributeSpec>& specs = signature->attributes();
  ASSERT_EQ(specs.size(), 9);
  EXPECT_TRUE(specs[0].is_implied);
  EXPECT_FALSE(specs[1].is_implied);
  const Attribute defaults[] = {true,  int64_t{-1},    double{0.1F}, std::string("a, b"),
                                kInt8, PartialShape(), Ints{1, 2},   std::vector<std::string>()};
  for (size_t i = 0; i < std::size(defaults); ++i) {
    EXPECT_TRUE(specs[i].default_value == defaults[i]) << specs[i].name;
  }
  EXPECT_EQ(specs[8].kind, Attribute::Kind::kString);
  EXPECT_FALSE(specs[8].default_value.has_value());
}

TEST(OpSignature, RefusesMalformedText) {
  for (const char* text : {"", "(x: T)", "(x T) -> ()", "(x: T,) -> ()", "(x: N *) -> ()",
                           "() -> () extra", "() -> () {a: integer}", "() -> () {a: int = one}",
                           "() -> () {a: string = 'open}", "() -> () {a: type = float33}",
                           "() -> () {a: list(int) = [1}", "() -> () {a: tensor = 1}"}) {
    EXPECT_THAT(OpSignature::Parse(text).status().message(), HasSubstr("malformed")) << text;
  }
}

TEST(OpSignature, CompletesAttributesFromDefaultsAndOperands) {
  EXPECT_EQ(Completed({{"N", 2}}), Attributes({{"N", 2}, {"Tidx", kInt32}, {"T", kFloat16}}));
  EXPECT_EQ(Completed({{"N", 2}, {"T", kBool}})["T"].dtype(), kBool);
}

TEST(OpSignature, SpreadsListsOverOperandsAndResults) {
  const Attributes attributes = Completed({{"N", 2}});
  EXPECT_THAT(*Concat().InputDTypes(attributes), ElementsAre(kFloat16, kFloat16, kInt32));
  EXPECT_THAT(*Concat().OutputDTypes(attributes), ElementsAre(kFloat16, kInt64, kInt64));
  EXPECT_EQ(Concat().FindInput("values", attributes).size, 2);
  EXPECT_EQ(Concat().FindInput("axis", attributes).begin, 2);
  EXPECT_EQ(Concat().FindInput("absent", attributes).size, 0);
}

TEST(OpSignature, RefusesAListOfImpossibleLength) {
  for (const int length : {-1, kMaxListLength + 1}) {
    const auto dtypes = Concat().OutputDTypes(Completed({{"N", length}}));
    EXPECT_THAT(dtypes.status().message(), HasSubstr("attribute 'N' is"));
  }
}

TEST(OpSignature, ChecksAttributes) {
  const auto fault = [](const Attributes& attributes) {
    return std::string(Concat().CheckAttributes(Completed(attributes)).message());
  };
  EXPECT_EQ(fault({{"N", 2}, {"mode", "a"}, {"_annotation", 1}}), "");
  EXPECT_THAT(fault({{"N", 2}}), HasSubstr("'mode' is missing"));
  EXPECT_THAT(fault({{"N", 2}, {"mode", 1}}), HasSubstr("'mode' must be string, but is int"));
  EXPECT_THAT(fault({{"N", 2}, {"mode", "a"}, {"fast", true}}), HasSubstr("'fast' is not one"));
}

TEST(OpSignature, ChecksOperands) {
  const auto fault = [](const std::vector<DType>& operands) {
    return std::string(Concat().CheckOperands(Completed({{"N", 2}}), operands).message());
  };
  EXPECT_EQ(fault({kFloat16, kUnknown, kInt32}), "");
  EXPECT_THAT(fault({kFloat16, kInt32}), HasSubstr("takes 3 inputs, but has 2"));
  EXPECT_THAT(fault({kFloat16, kFloat16, kInt64}), HasSubstr("'axis' must be int32, but is int64"));
}

}  // namespace
}  // namespace inlet::tf

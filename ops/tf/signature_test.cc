#include "ops/tf/signature.h"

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

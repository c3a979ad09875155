#include "support/compare.h"

#include <cmath>
#include <random>

#include "gtest/gtest.h"

namespace inlet {
namespace {

Tensor Floats(const std::vector<double>& values, DType dtype = DType::kFloat32) {
  return Tensor::FromDoubles(dtype, {std::ssize(values)}, values);
}

bool Matches(const std::vector<double>& result, const std::vector<double>& expected) {
  return Compare(Floats(result), Floats(expected), 1e-3).matches;
}

TEST(Compare, WantsEqualTypesIntegersAndSpecialValues) {
  EXPECT_TRUE(Matches({NAN, INFINITY, 1.0005}, {NAN, INFINITY, 1}));
  EXPECT_TRUE(Matches({}, {}));
  EXPECT_FALSE(Matches({NAN}, {1}));
  EXPECT_FALSE(Matches({1}, {NAN}));
  EXPECT_FALSE(Matches({1}, {INFINITY}));
  EXPECT_FALSE(Matches({1, 1}, {1}));
  EXPECT_FALSE(Compare(Floats({1}), Floats({1}, DType::kFloat64), 1).matches);
  EXPECT_FALSE(Compare(Tensor::FromInts(DType::kInt64, {}, {INT64_MAX}),
                       Tensor::FromInts(DType::kInt64, {}, {INT64_MAX - 1}), 1)
                   .matches);
}

TEST(Compare, OutliersHideNothing) {
  EXPECT_EQ(Compare(Floats({-1e9, 900, -5000}), Floats({-1e9, 0.1, 0.9}), 1e-3).text,
            "largest difference 5000.9; 2 of 3 too far, first 900 for 0.1 at [1]");
  EXPECT_FALSE(Matches({-3e38, 1.01}, {-3e38, 1}));
  EXPECT_FALSE(Matches({-1e9, 0.01}, {-1e9, 0}));
  EXPECT_FALSE(Matches({1e9, 1e12, 1e15, 0.11}, {1e9, 1e12, 1e15, 0.1}));

  // Masks that were added to nearly all scores, once or twice.
  for (const double mask : {-1e4, -1e9}) {
    std::vector<double> expected = {0.1, 0.9};
    for (int i = 0; i < 1000; ++i) expected.push_back(mask * (1 + i % 2) + std::sin(i));
    std::vector<double> result = expected;
    result[0] = 0.11;
    EXPECT_FALSE(Matches(result, expected)) << mask;
  }
}

TEST(Compare, SmallValuesAreHeldToTheirOwnScale) {
  EXPECT_FALSE(Matches({1e-6, 3e-6}, {1e-6, 2e-6}));
  EXPECT_FALSE(Matches({1e-6}, {0}));
}

TEST(Compare, AcceptsRoundingNearZero) {
  EXPECT_TRUE(Matches({1, 3e-8, -6e-8, 1}, {1, -1e-8, 0, 1}));
  EXPECT_TRUE(Matches({300, -200, 3e-5}, {300, -200, 0}));

  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  for (const double scale : {1e-8, 1.0, 1e4, 1e12}) {
    std::vector<double> expected(10'000), result;
    for (size_t i = 100; i < expected.size(); ++i) expected[i] = scale * normal(random);
    for (const double value : expected) result.push_back(value + scale * 1e-6 * normal(random));
    EXPECT_TRUE(Matches(result, expected)) << scale;
  }
}

}  // namespace
}  // namespace inlet

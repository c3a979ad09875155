#include "ir/dim.h"

#include <array>
#include <random>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"

namespace inlet {

void PrintTo(Dim dim, std::ostream* out) { *out << dim.ToString(); }

namespace {

class DimTest : public testing::Test {
 protected:
  SymbolTable symbols;
  const Dim a = symbols.Named("a");
  const Dim b = symbols.Named("b");
  const Dim c = symbols.Named("c");
};

TEST_F(DimTest, ReachesANormalForm) {
  const Dim padding = Mod(3 - Mod(a, 3), 3);
  const std::pair<Dim, std::string_view> cases[] = {
      {FloorDiv(-7, 2), "-4"},
      {Mod(7, -3), "-2"},
      {CeilDiv(7, -2), "-3"},
      {(a + b) * (a - b), "a * a - b * b"},
      {c * 2 * b + 1 - a, "2 * b * c - a + 1"},
      {FloorDiv(a * b * 8, b * 8), "a"},
      {FloorDiv(a * (b - 2) * (c - 2) * 8, (b - 2) * (c - 2) * 16), "a // 2"},
      {FloorDiv(a * b * 6, b * c * 4), "(3 * a) // (2 * c)"},
      {FloorDiv(2 * a + 1, 2), "a"},
      {FloorDiv(a + 2, 2), "a // 2 + 1"},
      {FloorDiv(2 * a - 2, 2) + 1, "a"},
      {FloorDiv(a - 1, 2) + 1, "(a + 1) // 2"},
      {CeilDiv(CeilDiv(a, 2), 2), "(a + 3) // 4"},
      {-FloorDiv(-a, 2), "(a + 1) // 2"},
      {-FloorDiv(a, 2), "-(a // 2)"},
      {Mod(4 * a + b + 7, 2), "(b + 1) % 2"},
      {Mod(a * b, b), "0"},
      {Mod(Mod(a, 6), 3), "a % 3"},
      {Mod(Mod(a, 2), 5), "a % 2"},
      {FloorDiv(a, 4) * 4 + Mod(a, 4), "a"},
      {FloorDiv(a + padding, 3), "(a + 2) // 3"},
      {FloorDiv(a + padding, 3) * 3 - padding, "a"},
      {Min(a, a + 1), "a"},
      {Max(a, 0), "a"},
      {Max(Max(c, 2), Max(a, 3)), "max(a, c, 3)"},
      {Min(a, Max(a, b)), "a"},
      {Max(a - Min(a, 1), 0), "a - min(a, 1)"},
      {Broadcast(a, 1), "a"},
      {Broadcast(a, 3), "3"},
      {Broadcast(Broadcast(b, a), a), "max(a, b) * min(a, b, 1)"},
      {FloorDiv(c, Broadcast(a, b)), "c // (max(a, b) * min(a, b, 1))"},
      {Broadcast(2, 3), "?"},
      {FloorDiv(a, 0), "?"},
      {Dim::Unknown() - Dim(), "?"},
      {Dim(Dim::kLargest) + 1, "?"},
      {a * Dim::kLargest * 2, "?"},
  };
  for (const auto& [dim, text] : cases) EXPECT_EQ(dim.ToString(), text);
}

TEST_F(DimTest, ProvesOrder) {
  EXPECT_TRUE(ProvablyAtMost(Min(a, b), a));
  EXPECT_TRUE(ProvablyAtMost(Max(a - 1, 0), a));
  EXPECT_TRUE(ProvablyAtMost(CeilDiv(a, 2), a));
  EXPECT_TRUE(ProvablyAtMost(FloorDiv(a, b), a));
  EXPECT_TRUE(ProvablyLess(Mod(a, b), b));
  EXPECT_TRUE(ProvablyDifferent(2 * a, 2 * b + 1));
  EXPECT_EQ(Mod(a, 3).UpperBound(), 2);
  EXPECT_FALSE(ProvablyAtMost(a, Broadcast(a, b)));
  EXPECT_FALSE(ProvablyDifferent(a, 2 * a));
  EXPECT_EQ((a - b).LowerBound(), std::nullopt);
}

TEST_F(DimTest, GivesUpOnLargeExpressions) {
  Dim power = a + b + c;
  Dim nested = a;
  for (int i = 0; i < 100; ++i) {
    power = power * power;
    nested = Broadcast(nested + 1, b);
  }
  EXPECT_TRUE(power.is_unknown());
  EXPECT_TRUE(nested.is_unknown());
}

TEST_F(DimTest, FreshNamesAreDistinctIdentifiers) {
  symbols.Named("s1");
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"", "s0"},    {"", "s2"},      {"a", "a_2"},           {"a", "a_3"},
      {"in", "in_"}, {"max", "max_"}, {"1/x:\xc3", "_1_x__"},
  };
  for (const auto& [hint, name] : cases) EXPECT_EQ(symbols.Fresh(hint).symbol_name(), name);
}

// An expression, and its value at each of some points: unknown where a run would fail.
constexpr int kPoints = 12;
struct Sample {
  Dim dim;
  std::array<Dim, kPoints> values;
};

Dim Apply(size_t operation, Dim x, Dim y) {
  constexpr Dim (*kOperations[])(Dim, Dim) = {operator+, operator-, operator*, FloorDiv, CeilDiv,
                                              Mod,       Min,       Max,       Broadcast};
  const bool no_size = (x.is_static() && x.value() < 0) || (y.is_static() && y.value() < 0);
  const auto apply = kOperations[operation % std::size(kOperations)];
  return apply == Broadcast && no_size ? Dim::Unknown() : apply(x, y);
}

void ExpectSoundProofs(const Sample& x, const Sample& y) {
  const bool at_most = ProvablyAtMost(x.dim, y.dim);
  const bool different = ProvablyDifferent(x.dim, y.dim);
  for (int p = 0; p < kPoints; ++p) {
    if (x.values[p].is_unknown() || y.values[p].is_unknown()) continue;
    const int64_t value = x.values[p].value();
    EXPECT_TRUE(value >= x.dim.LowerBound().value_or(value) &&
                value <= x.dim.UpperBound().value_or(value) &&
                (!at_most || value <= y.values[p].value()) &&
                (!different || value != y.values[p].value()))
        << absl::StrCat(x.dim, " is ", value, " and ", y.dim, " is ", y.values[p]);
  }
}

TEST(DimProperty, AgreesWithDirectEvaluation) {
  std::mt19937 random(1);
  int compared = 0;
  for (int round = 0; round < 1000 && !HasFailure(); ++round) {
    SymbolTable symbols;
    std::vector<Sample> pool(6);
    for (int i = 0; i < 3; ++i) {
      pool[i].dim = symbols.Fresh();
      for (Dim& value : pool[i].values) value = random() % (random() % 2 == 0 ? 3 : 30);
      pool[3 + i].dim = static_cast<int64_t>(random() % 9) - 2;
      pool[3 + i].values.fill(pool[3 + i].dim);
    }
    for (int step = 0; step < 20; ++step) {
      const Sample& x = pool[pool.size() - 1 - random() % 6];
      const Sample& y = pool[random() % (random() % 2 == 0 ? 6 : pool.size())];
      const size_t operation = random();
      Sample made = {Apply(operation, x.dim, y.dim)};
      if (made.dim.is_unknown()) continue;
      for (int p = 0; p < kPoints; ++p) {
        if (x.values[p].is_unknown() || y.values[p].is_unknown()) continue;
        made.values[p] = Apply(operation, x.values[p], y.values[p]);
        if (made.values[p].is_unknown() || std::abs(made.values[p].value()) > 1'000'000) {
          made.values[p] = Dim::Unknown();
          continue;
        }
        const Dim value = made.dim.Substitute([&](Dim s) { return pool[s.symbol_id()].values[p]; });
        EXPECT_EQ(value, made.values[p]) << absl::StrCat(made.dim, " of ", x.dim, " and ", y.dim);
        ++compared;
      }
      ExpectSoundProofs(made, x);
      ExpectSoundProofs(y, made);
      pool.push_back(made);
    }
  }
  EXPECT_GT(compared, 100'000);
}

}  // namespace
}  // namespace inlet

// Bounds on dimensions, proofs of their order, and the operations that those simplify.

#include <algorithm>

#include "ir/internal/dim_expression.h"

namespace inlet {
namespace {

using Kind = Dim::Kind;
using Wide = __int128;

constexpr int64_t kInfinite = Interval::kInfinite;

// Rounds outwards. A bound that overflows towards the other stays finite, and never meets it.
Interval Enclose(Wide low, Wide high) {
  return {static_cast<int64_t>(std::clamp<Wide>(low, -kInfinite, Dim::kLargest)),
          static_cast<int64_t>(std::clamp<Wide>(high, -Dim::kLargest, kInfinite))};
}

Interval QuotientBounds(Interval a, Interval b) {
  if (b.low < 0) return {};
  const int64_t least = std::max<int64_t>(b.low, 1);
  const int64_t most = std::max(b.high, least);
  Interval bounds;
  if (a.low >= 0) bounds.low = a.low / most;
  if (a.low < 0 && a.low > -kInfinite) bounds.low = FloorDiv(a.low, least).value();
  if (a.high < kInfinite) bounds.high = a.high < 0 ? -1 : a.high / least;
  return bounds;
}

Interval CombineBounds(Kind kind, Interval a, Interval b) {
  switch (kind) {
    case Kind::kSum:
      return Enclose(std::min(a.low, b.low) == -kInfinite ? -kInfinite : Wide{a.low} + b.low,
                     std::max(a.high, b.high) == kInfinite ? kInfinite : Wide{a.high} + b.high);
    case Kind::kProduct: {
      const auto [low, high] = std::minmax(
          {Wide{a.low} * b.low, Wide{a.low} * b.high, Wide{a.high} * b.low, Wide{a.high} * b.high});
      return Enclose(low, high);
    }
    case Kind::kFloorDiv:
      return QuotientBounds(a, b);
    case Kind::kMod:
      if (b.low < 0) return {};
      return {0, std::min(a.low >= 0 ? a.high : kInfinite,
                          b.high == kInfinite ? kInfinite : std::max<int64_t>(b.high - 1, 0))};
    case Kind::kMin:
      return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Kind::kMax:
      return {std::max(a.low, b.low), std::max(a.high, b.high)};
    default:
      return {std::max<int64_t>(std::min(a.low, b.low), 0), std::max<int64_t>({a.high, b.high, 0})};
  }
}

// Proves by cases what bounds alone cannot, and gives up after a fixed number of steps.
class Prover {
 public:
  bool AtMost(Dim a, Dim b) {
    if (a.is_unknown() || b.is_unknown()) return false;
    if (a == b || BoundsOf(a).high <= BoundsOf(b).low) return true;
    if (BoundsOf(a).low > BoundsOf(b).high) return false;
    return steps_ > 0 && NonNegative(b - a);
  }

 private:
  bool NonNegative(Dim dim) {
    if (BoundsOf(dim).low >= 0) return true;
    if (dim.is_unknown() || BoundsOf(dim).high < 0 || --steps_ < 0) return false;
    return std::ranges::any_of(TermsOf(dim), [&](const DimTerm& term) {
      return steps_ >= 0 && !term.atom().operands().empty() &&
             NonNegative(term.coefficient, term.atom(), dim - term.ToDim());
    });
  }

  // Proves it of `scale * atom + rest` by putting a bound in the place of `atom`.
  bool NonNegative(int64_t scale, Dim atom, Dim rest) {
    const auto holds_with = [&](Dim bound) {
      return steps_ >= 0 && NonNegative(bound * scale + rest);
    };
    const absl::Span<const Dim> operands = atom.operands();
    if (atom.kind() == Kind::kBroadcast) return std::ranges::all_of(operands, holds_with);
    if (atom.kind() == Kind::kMin || atom.kind() == Kind::kMax) {
      return (atom.kind() == Kind::kMin) == (scale > 0) ? std::ranges::all_of(operands, holds_with)
                                                        : std::ranges::any_of(operands, holds_with);
    }
    const Dim x = operands[0];
    const Dim k = operands[1];
    if (atom.kind() == Kind::kFloorDiv && k.is_static()) {
      // k * (x // k) lies in [x - k + 1, x], and a multiple of k above -k is not negative.
      return NonNegative((scale > 0 ? x - (k - 1) : x) * scale + rest * k + (k - 1));
    }
    if (scale > 0 || BoundsOf(k).low < 0) return false;
    return (atom.kind() == Kind::kMod && holds_with(k - 1)) ||
           (BoundsOf(x).low >= 0 && holds_with(x));
  }

  int steps_ = 48;
};

Dims Flattened(Kind kind, Dim dim) {
  return dim.kind() == kind ? Dims(dim.operands().begin(), dim.operands().end()) : Dims{dim};
}

Dim InternSet(Kind kind, Dims operands) {
  std::ranges::sort(operands, DimBefore);
  operands.erase(std::unique(operands.begin(), operands.end()), operands.end());
  return operands.size() == 1 ? operands[0] : InternDim(kind, std::move(operands));
}

Dim Extreme(Kind kind, Dim a, Dim b) {
  if (a.is_unknown() || b.is_unknown()) return Dim::Unknown();
  Prover prover;
  const auto beats = [&](Dim x, Dim y) {
    return kind == Kind::kMin ? prover.AtMost(x, y) : prover.AtMost(y, x);
  };
  if (beats(a, b)) return a;
  if (beats(b, a)) return b;
  if (a.kind() != kind && b.kind() != kind) return InternSet(kind, {a, b});
  prover = {};
  Dims kept = Flattened(kind, a);
  for (const Dim added : Flattened(kind, b)) {
    if (std::ranges::any_of(kept, [&](Dim old) { return beats(old, added); })) continue;
    kept.erase(std::remove_if(kept.begin(), kept.end(), [&](Dim old) { return beats(added, old); }),
               kept.end());
    kept.push_back(added);
  }
  return InternSet(kind, std::move(kept));
}

}  // namespace

Interval BoundsOf(Dim dim) {
  if (dim.is_static()) return {dim.value(), dim.value()};
  return dim.is_unknown() ? Interval() : dim.expression()->bounds;
}

Interval BoundsOf(Kind kind, absl::Span<const Dim> operands) {
  Interval bounds = BoundsOf(operands[0]);
  for (const Dim operand : operands.subspan(1)) {
    bounds = CombineBounds(kind, bounds, BoundsOf(operand));
  }
  return bounds;
}

std::optional<int64_t> Dim::LowerBound() const {
  const int64_t low = BoundsOf(*this).low;
  return low > -kInfinite ? std::optional(low) : std::nullopt;
}

std::optional<int64_t> Dim::UpperBound() const {
  const int64_t high = BoundsOf(*this).high;
  return high < kInfinite ? std::optional(high) : std::nullopt;
}

bool ProvablyAtMost(Dim a, Dim b) { return Prover().AtMost(a, b); }

bool ProvablyLess(Dim a, Dim b) {
  return BoundsOf(a).high < BoundsOf(b).low || (a != b && ProvablyAtMost(a, b - 1));
}

bool ProvablyDifferent(Dim a, Dim b) {
  if (a == b || a.is_unknown() || b.is_unknown()) return false;
  if (ProvablyLess(a, b) || ProvablyLess(b, a)) return true;
  // 2 * a is never 2 * b + 1.
  const Dim difference = a - b;
  if (difference.kind() != Kind::kSum) return false;
  const DimTerms terms = TermsOf(difference);
  return terms.back().coefficient % CommonCoefficient(terms) != 0;
}

Dim Min(Dim a, Dim b) { return Extreme(Kind::kMin, a, b); }
Dim Max(Dim a, Dim b) { return Extreme(Kind::kMax, a, b); }

Dim Broadcast(Dim a, Dim b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  if (a.is_static() && b.is_static()) return Dim::Unknown();
  // A size that is not 1 is the result, whatever the other is.
  if (a.is_static() || b.is_static()) return a.is_static() ? a : b;
  if (a.is_unknown() || b.is_unknown()) return Dim::Unknown();
  Dims operands = Flattened(Kind::kBroadcast, a);
  for (const Dim operand : Flattened(Kind::kBroadcast, b)) operands.push_back(operand);
  return InternSet(Kind::kBroadcast, std::move(operands));
}

}  // namespace inlet

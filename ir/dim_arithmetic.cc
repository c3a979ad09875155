// Sums, products, quotients and remainders of dimensions, as polynomials in a normal form.

#include <algorithm>
#include <iterator>
#include <numeric>

#include "ir/internal/dim_expression.h"

namespace inlet {
namespace {

using Kind = Dim::Kind;

int64_t FloorQuotient(int64_t a, int64_t b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }
int64_t FloorRemainder(int64_t a, int64_t b) { return a - b * FloorQuotient(a, b); }

// Multiplying both terms by a third keeps this order, which long division relies on.
bool TermBefore(const DimTerm& a, const DimTerm& b) {
  if (a.factors.size() != b.factors.size()) return a.factors.size() > b.factors.size();
  return std::ranges::lexicographical_compare(a.factors, b.factors, DimBefore);
}

DimTerm TermOf(Dim dim) {
  if (dim.is_static()) return {dim.value(), {}};
  if (dim.kind() != Kind::kProduct) return {1, {dim}};
  const absl::Span<const Dim> all = dim.operands();
  if (!all[0].is_static()) return {1, Dims(all.begin(), all.end())};
  return {all[0].value(), Dims(all.begin() + 1, all.end())};
}

Dims Without(const Dims& factors, const Dims& removed) {
  Dims rest;
  std::ranges::set_difference(factors, removed, std::back_inserter(rest), DimBefore);
  return rest;
}

Dim PlainSum(Dim a, Dim b) {
  if (a.is_unknown() || b.is_unknown()) return Dim::Unknown();
  DimTerms terms = TermsOf(a);
  for (DimTerm& term : TermsOf(b)) terms.push_back(std::move(term));
  return SumOf(std::move(terms));
}

// Writes each `x % k` as `x - k * (x // k)` where that makes enough cancel to shorten `sum`.
Dim CancelRemainders(Dim sum) {
  if (sum.kind() != Kind::kSum) return sum;
  for (const DimTerm& term : TermsOf(sum)) {
    const Dim atom = term.atom();
    if (atom.kind() != Kind::kMod) continue;
    const Dim zero = PlainSum(atom.expression()->unfolded, -atom);
    const Dim other = PlainSum(sum, zero * term.coefficient);
    if (!other.is_unknown() && other.size() < sum.size()) sum = other;
  }
  return sum;
}

// Unfolds each `x % m` whose multiples of m are multiples of `divisor` too.
Dim UnfoldRemainders(Dim sum, int64_t divisor) {
  Dim unfolded = 0;
  for (const DimTerm& term : TermsOf(sum)) {
    const Dim atom = term.atom();
    const Dim step = atom.kind() == Kind::kMod ? atom.operands()[1] * term.coefficient : Dim();
    const bool divides = step.is_static() && step.value() % divisor == 0;
    unfolded =
        PlainSum(unfolded, divides ? atom.expression()->unfolded * term.coefficient : term.ToDim());
  }
  return unfolded.is_unknown() ? sum : unfolded;
}

// `dividend` is `divisor * whole + rest`, and the constant in `rest` lies in [0, divisor).
struct Division {
  Dim whole;
  Dim rest;
};

Division SplitMultiples(Dim dividend, int64_t divisor) {
  DimTerms whole;
  DimTerms rest;
  for (const DimTerm& term : TermsOf(dividend)) {
    if (term.factors.empty() || term.coefficient % divisor == 0) {
      whole.push_back({FloorQuotient(term.coefficient, divisor), term.factors});
      rest.push_back({FloorRemainder(term.coefficient, divisor), term.factors});
    } else {
      rest.push_back(term);
    }
  }
  return {SumOf(std::move(whole)), SumOf(std::move(rest))};
}

Division Divide(Dim dividend, int64_t divisor) {
  const Division plain = SplitMultiples(dividend, divisor);
  if (plain.rest.expression() == nullptr) return plain;
  const Division unfolded = SplitMultiples(UnfoldRemainders(plain.rest, divisor), divisor);
  if (unfolded.rest.is_unknown() || unfolded.rest.size() >= plain.rest.size()) return plain;
  return {plain.whole + unfolded.whole, unfolded.rest};
}

// Rounds only the constant: `by` divides every other term.
Dim DivideTerms(DimTerms terms, const DimTerm& by) {
  for (DimTerm& term : terms) {
    term = {FloorQuotient(term.coefficient, by.coefficient), Without(term.factors, by.factors)};
  }
  return SumOf(std::move(terms));
}

// `rest // divisor`, for the rest of a Division.
Dim QuotientOfRest(Dim rest, int64_t divisor) {
  if (rest.expression() == nullptr) return FloorDiv(rest, divisor);
  const DimTerms terms = TermsOf(rest);
  if (terms[0].coefficient < 0) {
    const Division mirrored = SplitMultiples(PlainSum(divisor - 1, -rest), divisor);
    if (mirrored.rest.expression() != nullptr && TermsOf(mirrored.rest)[0].coefficient > 0) {
      return -(mirrored.whole + QuotientOfRest(mirrored.rest, divisor));
    }
  }
  if (const int64_t common = std::gcd(CommonCoefficient(terms), divisor); common > 1) {
    return FloorDiv(DivideTerms(terms, {common, {}}), divisor / common);
  }
  // (x // m + c) // k is (x + c * m) // (m * k).
  if (const Dim inner = terms[0].ToDim(); inner.kind() == Kind::kFloorDiv) {
    const Dim m = inner.operands()[1];
    const Dim c = rest - inner;
    if (m.is_static() && c.is_static()) return FloorDiv(inner.operands()[0] + c * m, m * divisor);
  }
  return InternDim(Kind::kFloorDiv, {rest, divisor});
}

// Long division; unknown if it leaves a remainder.
Dim ExactQuotient(Dim dividend, Dim divisor) {
  if (divisor.is_unknown()) return Dim::Unknown();
  const DimTerm lead = TermsOf(divisor)[0];
  DimTerms quotient;
  while (dividend != 0) {
    if (dividend.is_unknown() || quotient.size() > kMaxDimLeaves) return Dim::Unknown();
    const DimTerm top = TermsOf(dividend)[0];
    if (top.coefficient % lead.coefficient != 0 ||
        !std::ranges::includes(top.factors, lead.factors, DimBefore)) {
      return Dim::Unknown();
    }
    quotient.push_back({top.coefficient / lead.coefficient, Without(top.factors, lead.factors)});
    dividend = PlainSum(dividend, -(quotient.back().ToDim() * divisor));
  }
  return SumOf(std::move(quotient));
}

// The largest term that divides all of `terms`, and `common`.
DimTerm CommonTerm(const DimTerms& terms, DimTerm common) {
  for (const DimTerm& term : terms) {
    common = {std::gcd(common.coefficient, term.coefficient),
              Without(common.factors, Without(common.factors, term.factors))};
  }
  return common;
}

// Cancelling is sound because a run in which the divisor is zero fails.
Dim SymbolicQuotient(Dim a, Dim b) {
  const DimTerms above = TermsOf(a);
  const DimTerms below = TermsOf(b);
  const DimTerm scale = CommonTerm(below, {0, {}});
  if (const Dim exact = ExactQuotient(a, DivideTerms(below, scale)); !exact.is_unknown()) {
    return FloorDiv(exact, scale.coefficient);
  }
  const DimTerm common = CommonTerm(above, CommonTerm(below, below[0]));
  a = DivideTerms(above, common);
  b = DivideTerms(below, common);
  return b.is_static() ? FloorDiv(a, b) : InternDim(Kind::kFloorDiv, {a, b});
}

}  // namespace

Dim DimTerm::ToDim() const {
  if (factors.empty() || coefficient == 0) return coefficient;
  if (coefficient == 1 && factors.size() == 1) return factors[0];
  Dims operands = factors;
  if (coefficient != 1) operands.insert(operands.begin(), coefficient);
  return InternDim(Kind::kProduct, std::move(operands));
}

DimTerms TermsOf(Dim dim) {
  DimTerms terms;
  if (dim.kind() == Kind::kSum) {
    for (const Dim operand : dim.operands()) terms.push_back(TermOf(operand));
  } else if (dim != 0) {
    terms.push_back(TermOf(dim));
  }
  return terms;
}

Dim SumOf(DimTerms terms) {
  std::ranges::stable_sort(terms, TermBefore);
  Dims operands;
  for (auto term = terms.begin(); term != terms.end();) {
    DimTerm& first = *term;
    Dim coefficient = 0;
    for (; term != terms.end() && term->factors == first.factors; ++term) {
      coefficient = coefficient + term->coefficient;
    }
    if (coefficient.is_unknown()) return Dim::Unknown();
    first.coefficient = coefficient.value();
    if (coefficient != 0) operands.push_back(first.ToDim());
  }
  if (operands.size() < 2) return operands.empty() ? 0 : operands[0];
  return InternDim(Kind::kSum, std::move(operands));
}

int64_t CommonCoefficient(const DimTerms& terms) {
  int64_t common = 0;
  for (const DimTerm& term : terms) {
    if (!term.factors.empty()) common = std::gcd(common, term.coefficient);
  }
  return common;
}

Dim operator+(Dim a, Dim b) {
  if (a.is_static() && b.is_static()) return a.value() + b.value();
  if (a == 0 || b == 0) return a == 0 ? b : a;
  return CancelRemainders(PlainSum(a, b));
}

Dim operator-(Dim a, Dim b) { return ProvablyEqual(a, b) ? 0 : a + -b; }
Dim operator-(Dim a) { return a * -1; }

Dim operator*(Dim a, Dim b) {
  if (a.is_static() && b.is_static()) {
    int64_t product = 0;
    return __builtin_mul_overflow(a.value(), b.value(), &product) ? Dim::Unknown() : product;
  }
  if (a.is_unknown() || b.is_unknown()) return Dim::Unknown();
  if (a == 1 || b == 1) return a == 1 ? b : a;
  const DimTerms left = TermsOf(a);
  const DimTerms right = TermsOf(b);
  if (left.size() * right.size() > kMaxDimLeaves) return Dim::Unknown();
  DimTerms terms;
  for (const DimTerm& x : left) {
    for (const DimTerm& y : right) {
      const Dim coefficient = Dim(x.coefficient) * y.coefficient;
      if (coefficient.is_unknown()) return Dim::Unknown();
      terms.push_back({coefficient.value(), {}});
      std::ranges::merge(x.factors, y.factors, std::back_inserter(terms.back().factors), DimBefore);
    }
  }
  return SumOf(std::move(terms));
}

Dim Product(absl::Span<const Dim> dims) {
  if (std::ranges::count(dims, 0) > 0) return 0;
  return std::accumulate(dims.begin(), dims.end(), Dim(1), std::multiplies());
}

Dim FloorDiv(Dim a, Dim b) {
  if (a.is_unknown() || b.is_unknown() || b == 0) return Dim::Unknown();
  if (!b.is_static()) return SymbolicQuotient(a, b);
  if (a.is_static()) return FloorQuotient(a.value(), b.value());
  if (b == 1) return a;
  if (b.value() < 0) return FloorDiv(-a, -b);
  const Division division = Divide(a, b.value());
  return division.whole + QuotientOfRest(division.rest, b.value());
}

Dim CeilDiv(Dim a, Dim b) {
  // The second form is right for any sign, but the first reads better.
  return BoundsOf(b).low >= 0 ? FloorDiv(a + (b - 1), b) : -FloorDiv(-a, b);
}

Dim Mod(Dim a, Dim b) {
  if (a.is_unknown() || b.is_unknown() || b == 0) return Dim::Unknown();
  if (!b.is_static()) return ExactQuotient(a, b).is_unknown() ? InternDim(Kind::kMod, {a, b}) : 0;
  if (a.is_static()) return FloorRemainder(a.value(), b.value());
  if (b.value() < 0) return -Mod(-a, -b);
  const Dim rest = Divide(a, b.value()).rest;
  const Dim unfolded = PlainSum(rest, -b * FloorDiv(rest, b));
  if (unfolded.is_static() || unfolded == rest) return unfolded;
  const Dim remainder = InternDim(Kind::kMod, {rest, b});
  if (remainder.kind() == Kind::kMod) remainder.expression()->unfolded = unfolded;
  return remainder;
}

}  // namespace inlet

#ifndef INLET_IR_INTERNAL_DIM_EXPRESSION_H_
#define INLET_IR_INTERNAL_DIM_EXPRESSION_H_

// What the files that implement Dim share. Users need only ir/dim.h.

#include <compare>
#include <cstdint>
#include <string>

#include "absl/types/span.h"
#include "ir/dim.h"

namespace inlet {

// A larger expression is unknown, which bounds the time of every operation.
inline constexpr int kMaxDimLeaves = 256;

// Inclusive bounds.
struct Interval {
  static constexpr int64_t kInfinite = Dim::kLargest + 1;
  int64_t low = -kInfinite;
  int64_t high = kInfinite;
};

struct DimExpression {
  SymbolTable::Impl* table;
  Dim::Kind kind;
  Dims operands;
  int leaves = 1;
  int python_leaves = 1;  // Python's form of a broadcast has each operand twice.
  Interval bounds;
  // For `x % k` with an integer k, the same as `x - k * (x // k)`.
  mutable Dim unfolded;
  int symbol_id = -1;
  std::string symbol_name;
};

// The expression with exactly these operands, of which at least one is symbolic.
Dim InternDim(Dim::Kind kind, Dims operands);

// The order of operands in the normal form. It depends only on the text, so it survives printing.
std::strong_ordering CompareDims(Dim a, Dim b);
inline bool DimBefore(Dim a, Dim b) { return CompareDims(a, b) < 0; }

Interval BoundsOf(Dim dim);
Interval BoundsOf(Dim::Kind kind, absl::Span<const Dim> operands);

// One summand. Its factors are sorted, and none is an integer, a sum or a product.
struct DimTerm {
  int64_t coefficient;
  Dims factors;

  // The factor, if there is just one; otherwise unknown.
  Dim atom() const { return factors.size() == 1 ? factors[0] : Dim::Unknown(); }
  Dim ToDim() const;
};
using DimTerms = absl::InlinedVector<DimTerm, 4>;

// Highest degree first, so a constant comes last. Zero has none. `dim` must be known.
DimTerms TermsOf(Dim dim);
Dim SumOf(DimTerms terms);

// The greatest common divisor of the coefficients, leaving out the constant.
int64_t CommonCoefficient(const DimTerms& terms);

// Like Dim::ToString, but `broadcast(a, b)` is kept as such.
std::string ToExactString(Dim dim);

}  // namespace inlet

#endif  // INLET_IR_INTERNAL_DIM_EXPRESSION_H_

#ifndef INLET_PASSES_OPTIMIZE_FORMULA_H_
#define INLET_PASSES_OPTIMIZE_FORMULA_H_

#include <optional>

#include "absl/container/inlined_vector.h"
#include "ir/graph.h"
#include "ops/core/builder.h"

// Float arithmetic as sums of products, so that a pattern need not care how a formula was
// bracketed. Both look only through values that nothing else uses.
namespace inlet {

struct Term {
  double coefficient = 1;  // The product of the scalar constants.
  Values factors;

  // Whether the coefficient is `expected` as far as `dtype` can tell, or nearly.
  bool Has(double expected, DType dtype) const;
  // Given one of exactly two factors, the other; else null.
  Value Beside(Value factor) const;
  // The only factor's node, if it applies `op`.
  const Node* Only(const OpDef& op) const;
};
using Terms = absl::InlinedVector<Term, 4>;

// Through mul, neg, and div by a scalar constant.
Term AsProduct(Value value);
// Through add and sub.
Terms AsSum(Value value);

// A constant with one element.
std::optional<double> ScalarValue(Value value);

// The x of x * x or pow(x, 2); else null.
Value SquareRoot(Value square);

// A normalization's scale or bias, with the sizes of the axes of `x` from `first` to before `end`.
// A null `parameter` stands for `otherwise`. The result is null if it varies along another axis, or
// would widen `x`.
Value ParameterOf(core::Builder& b, Value parameter, double otherwise, Value x, int first, int end);

}  // namespace inlet

#endif  // INLET_PASSES_OPTIMIZE_FORMULA_H_

#ifndef INLET_PASSES_OPTIMIZE_FORMULA_H_
#define INLET_PASSES_OPTIMIZE_FORMULA_H_

#include <optional>

#include "absl/container/inlined_vector.h"
#include "ir/graph.h"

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

}  // namespace inlet

#endif  // INLET_PASSES_OPTIMIZE_FORMULA_H_

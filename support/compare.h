#ifndef INLET_SUPPORT_COMPARE_H_
#define INLET_SUPPORT_COMPARE_H_

#include <string>

#include "ir/tensor.h"

namespace inlet {

struct Comparison {
  bool matches;
  std::string text;  // The largest difference and the first wrong element, or the expected type.
};

// Dtypes, shapes and integers must be equal, and NaN matches NaN. A float may be off by `tolerance`
// times the sum of its expected size and a base, which leaves room for rounding near zero. The base
// is the lower quartile of the distinct expected sizes, or 1 if that is more, but never more than a
// tenth of the largest. So a few huge values, or one that repeats as in a mask, raise it to 1 at
// most.
Comparison Compare(const Tensor& result, const Tensor& expected, double tolerance);

}  // namespace inlet

#endif  // INLET_SUPPORT_COMPARE_H_

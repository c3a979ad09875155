#ifndef INLET_TOOLS_CLI_COMPARE_H_
#define INLET_TOOLS_CLI_COMPARE_H_

#include <string>

#include "ir/tensor.h"

namespace inlet::cli {

struct Comparison {
  bool matches;
  std::string text;  // The largest difference, or how the types differ.
};

// Integers must be equal. A float may be off by `tolerance` times the sum of its expected size and
// a tenth of the largest expected; a 16-bit float by ten times that. NaN matches NaN.
Comparison Compare(const Tensor& result, const Tensor& expected, double tolerance);

}  // namespace inlet::cli

#endif  // INLET_TOOLS_CLI_COMPARE_H_

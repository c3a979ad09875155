#ifndef INLET_PASSES_LOWER_UNSUPPORTED_H_
#define INLET_PASSES_LOWER_UNSUPPORTED_H_

#include <string>
#include <string_view>

#include "absl/types/span.h"
#include "ir/hint.h"

namespace inlet {

struct UnsupportedUse {
  std::string_view op;
  std::string node;
};

// The report of every format: each operator with a count and an example, and the ways around them.
// `cut` lists the inputs to suggest and `above` the outputs, if there are any.
Diagnostic DescribeUnsupported(absl::Span<const UnsupportedUse> uses, const std::string& cut,
                               const std::string& above = "");

}  // namespace inlet

#endif  // INLET_PASSES_LOWER_UNSUPPORTED_H_

#ifndef INLET_OPS_CORE_KNOWN_SIZES_H_
#define INLET_OPS_CORE_KNOWN_SIZES_H_

#include <optional>

#include "ir/dim.h"
#include "ops/core/builder.h"

namespace inlet::core {

// What the types say of the elements of `sizes`, without building it. Null if its length is unknown
// or great.
std::optional<Dims> KnownSizes(const Sizes& sizes);

}  // namespace inlet::core

#endif  // INLET_OPS_CORE_KNOWN_SIZES_H_

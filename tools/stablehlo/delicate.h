#ifndef INLET_TOOLS_STABLEHLO_DELICATE_H_
#define INLET_TOOLS_STABLEHLO_DELICATE_H_

#include "absl/container/flat_hash_set.h"
#include "ir/module.h"

namespace inlet::stablehlo {

// The floats whose last bit counts, because it decides a rounding or a comparison. XLA computes
// 41 / 41 as 41 * (1 / 41), which is just less than 1. That is harmless unless a `floor` follows.
absl::flat_hash_set<Value> FindDelicateValues(const Module& module);

}  // namespace inlet::stablehlo

#endif  // INLET_TOOLS_STABLEHLO_DELICATE_H_

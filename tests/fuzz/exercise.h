#ifndef INLET_TESTS_FUZZ_EXERCISE_H_
#define INLET_TESTS_FUZZ_EXERCISE_H_

#include <cstdint>

#include "ir/module.h"

namespace inlet {

// Small, so that inputs stay quick and reach the refusals.
inline constexpr Limits kFuzzLimits = {.max_nodes = 5000,
                                       .max_depth = 12,
                                       .max_folded_bytes = 1 << 10,
                                       .max_total_folded_bytes = 1 << 20,
                                       .max_folded_trips = 50,
                                       .max_allocated_bytes = 1 << 12,
                                       .max_trips = 200};

// Prints a module and runs it on seeded inputs. Aborts if a result is not of its stated dtype.
void Exercise(const Module& module, uint64_t seed);

}  // namespace inlet

#endif  // INLET_TESTS_FUZZ_EXERCISE_H_

#ifndef INLET_TESTS_FUZZ_JSON_MUTATOR_H_
#define INLET_TESTS_FUZZ_JSON_MUTATOR_H_

#include <random>

#include "ops/keras/json.h"

namespace inlet {

// Changes, drops or repeats one value in `root`. It leaves alone what only training reads, such as
// initializers, which is most of a saved architecture.
void MutateJson(keras::Json& root, std::mt19937& random);

}  // namespace inlet

#endif  // INLET_TESTS_FUZZ_JSON_MUTATOR_H_

#ifndef INLET_PASSES_BACKEND_LOOPS_H_
#define INLET_PASSES_BACKEND_LOOPS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/graph.h"
#include "ops/core/builder.h"

namespace inlet {

// A carried integer scalar to which each trip adds a positive constant.
struct Counter {
  int index = 0;  // Among the loop's operands, its regions' arguments and its results.
  Value start;
  int64_t step = 1;
};
// `argument` belongs to either region of the `while`.
std::optional<Counter> AsCounter(const Node& loop, Value argument);
// Whether `index` is the number of the trip, from 0.
bool CountsTrips(const Node& loop, Value index);

// `counter < limit`, where the limit is a scalar from outside the loop or a constant.
struct LoopBound {
  Counter counter;
  Value limit;
};

// A `while` that runs as long as all of its bounds hold, and depends on nothing else.
struct CountedLoop {
  std::vector<LoopBound> bounds;
  Dim trips;  // Unknown if it depends on data: BuildTripCount then still computes it.
};
std::optional<CountedLoop> AsCountedLoop(const Node& loop);

// The number of trips as an int64 scalar, never negative. `builder` stands before the loop.
Value BuildTripCount(core::Builder& builder, const CountedLoop& loop);

// A carried buffer of which trip number t writes row t, and that the loop does not read.
struct StackedResult {
  int index = 0;
  const Node* put = nullptr;  // In the body; its operand 2 is the row.
};
std::vector<StackedResult> StackedResults(const Node& loop);

}  // namespace inlet

#endif  // INLET_PASSES_BACKEND_LOOPS_H_

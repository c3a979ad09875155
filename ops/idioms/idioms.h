#ifndef INLET_OPS_IDIOMS_IDIOMS_H_
#define INLET_OPS_IDIOMS_IDIOMS_H_

#include <cstdint>
#include <initializer_list>
#include <limits>

#include "ops/core/builder.h"

// Short formulas that composites and the lowerings of every format share. Like the builder's, they
// are safe after an error.
namespace inlet::idioms {

// Dimensions.

// Those of the axes from `first` up to `end`, as far as there are any.
Dims DimsOf(Value x, int first, int end = std::numeric_limits<int>::max());
Dims DimsAt(Value x, const Ints& axes);
Dims Joined(std::initializer_list<Dims> parts);
// What is known of the one element of an integer or bool tensor.
Dim ContentOf(Value x);
// [first, ..., end - 1].
Ints Sequence(int64_t first, int64_t end);
// The axes of a tensor of `rank` that are not among `axes`, in ascending order.
Ints OtherAxes(const Ints& axes, int rank);

// Tensors.

// 0, 1, ..., count - 1 in `dtype`, as a vector and as a matrix of one column.
Value Ramp(core::Builder& b, core::Operand count, DType dtype = DType::kInt64);
Value RampColumn(core::Builder& b, core::Operand count, DType dtype = DType::kInt64);
// Makes a vector broadcast along `axis` of a tensor of `rank`.
Value AlongAxis(core::Builder& b, Value vector, int axis, int rank);
Value Flatten(core::Builder& b, Value x);
// Adds axes of size 1 at the end, up to `rank`.
Value AppendAxes(core::Builder& b, Value x, int rank);

// The values that `step(i, values)` leaves after running for i = 0, 1, ..., count - 1.
Values Repeat(core::Builder& b, Value count, absl::Span<const Value> initial,
              absl::FunctionRef<Values(Value, absl::Span<const Value>)> step);

// Floats.

// C's round(): halves go away from zero.
Value RoundHalfAway(core::Builder& b, Value x);
// x * y + z of float32, rounded once.
Value MultiplyAdd(core::Builder& b, Value x, Value y, core::Operand z);
// The dtype in which to compute a long formula: float32 in place of a half.
DType WorkingDType(DType dtype);

}  // namespace inlet::idioms

#endif  // INLET_OPS_IDIOMS_IDIOMS_H_

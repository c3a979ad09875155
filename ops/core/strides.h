#ifndef INLET_OPS_CORE_STRIDES_H_
#define INLET_OPS_CORE_STRIDES_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "ir/tensor.h"

// Index arithmetic for kernels. Strides and offsets count elements.
namespace inlet::core {

using IntSpan = absl::Span<const int64_t>;

// The product of the sizes of axes [begin, end).
int64_t CountBetween(IntSpan shape, int64_t begin, int64_t end);

// A shape seen as [outer, size, inner] around one axis.
struct AroundAxis {
  AroundAxis(IntSpan shape, int64_t axis);

  int64_t outer, size, inner;
};

Shape RowMajorStrides(IntSpan shape);

// For each axis of `result`, the stride of a tensor of `shape` that is broadcast to it.
Shape BroadcastStrides(IntSpan shape, IntSpan result);

int64_t Offset(IntSpan index, IntSpan strides);

// Steps to the next index in row-major order; false, and all zeros, after the last.
bool NextIndex(Shape& index, IntSpan shape);

// Consecutive elements of a shape, and where each of some strided views has them.
struct Run {
  int64_t position = 0;  // In row-major order.
  int64_t length = 0;
  Shape offsets;  // One for each view, like `steps`.
  Shape steps;
};

// Covers `shape` in order with runs that are as long as the views' `strides` allow.
void ForEachRun(IntSpan shape, absl::Span<const Shape> strides,
                absl::FunctionRef<void(const Run&)> visit);

// Copies a block of `shape` between two strided views.
void CopyStrided(IntSpan shape, DType dtype, const char* from, const Shape& from_strides, char* to,
                 const Shape& to_strides);

}  // namespace inlet::core

#endif  // INLET_OPS_CORE_STRIDES_H_

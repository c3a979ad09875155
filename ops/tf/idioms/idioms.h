#ifndef INLET_OPS_TF_IDIOMS_IDIOMS_H_
#define INLET_OPS_TF_IDIOMS_IDIOMS_H_

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string_view>

#include "ops/core/builder.h"

// Short formulas that many lowerings share. Like the builder's, they are safe after an error.
namespace inlet::tf {

using core::Operand;
using core::Sizes;

// Dimensions.

// Those of the axes from `first` up to `end`, as far as there are any.
Dims DimsOf(Value x, int first, int end = std::numeric_limits<int>::max());
Dims Joined(std::initializer_list<Dims> parts);
// What is known of the one element of an integer or bool tensor.
Dim ContentOf(Value x);
// [first, ..., end - 1].
Ints Sequence(int64_t first, int64_t end);

// Shapes that an operator implies. Each is checked at run time unless it is already known.

Value EnsureSize(core::Builder& b, Value x, int axis, Operand size);
Value EnsureShapeOf(core::Builder& b, Value x, Value model);
Value EnsureStatedShape(core::Builder& b, Value x, const PartialShape& shape);
Values EnsureSameRank(core::Builder& b, Values values);
Values EnsureSameShape(core::Builder& b, Values values);
// Gives `x` an axis for each row of `per_axis`, if its rank is unknown.
Value EnsureAxisPerRow(core::Builder& b, Value x, Value per_axis);

// Conditions that TensorFlow checks. One that is sure to fail is an error on import.

// Every element of `condition` must hold.
void Check(core::Builder& b, Value condition, std::string_view message);
void CheckNotNegative(core::Builder& b, Value x, std::string_view what);

// Integer operands. The results are int64.

Value AsInt64(core::Builder& b, Value x);
// The one element of `x`, as a scalar.
Value AsIndex(core::Builder& b, Value x);
// Always `count` scalars.
Values AsIndices(core::Builder& b, Value vector, int count);
// The size of an axis of `x`, whose rank may be unknown.
Operand SizeOf(core::Builder& b, Value x, int axis);
// A select between scalars that adds no node for a constant condition.
Value Choose(core::Builder& b, Value condition, Operand on_true, Operand on_false);
// A scalar index, of which a negative one counts back from `size`.
Value FromEnd(core::Builder& b, Value index, Operand size);
// For each of `rank` axes, whether `axes` names it.
Value AxisMask(core::Builder& b, Value axes, int rank);
// Where a bool vector holds.
Value Positions(core::Builder& b, Value mask);
// The largest index plus one; 0 if there is none.
Value IndexLimit(core::Builder& b, Value indices);
// How many elements one step along each axis of a row-major `shape` skips.
Value Strides(core::Builder& b, Value shape);

// Tensors.

// 0, 1, ..., count - 1 in `dtype`, as a vector and as a matrix of one column.
Value Ramp(core::Builder& b, Operand count, DType dtype = DType::kInt64);
Value RampColumn(core::Builder& b, Operand count, DType dtype = DType::kInt64);
// Makes a vector broadcast along `axis` of a tensor of `rank`.
Value AlongAxis(core::Builder& b, Value vector, int axis, int rank);
Value Flatten(core::Builder& b, Value x);
// Adds axes of size 1 at the end, up to `rank`.
Value AppendAxes(core::Builder& b, Value x, int rank);
// ScatterNd with indices into axis 0 alone.
Value ScatterRows(core::Builder& b, Value x, Value rows, Value updates,
                  Choice<core::Combine> combine);
// ScatterNd as TensorFlow's scatters have it, whose "min" and "max" pass over an update of NaN.
Value ScatterUpdates(core::Builder& b, Value x, Value indices, Value updates,
                     Choice<core::Combine> combine);
// Of the last two axes, which have one size.
Value MainDiagonal(core::Builder& b, Value x);
// A real `x` is returned as it is.
Value Conjugate(core::Builder& b, Value x);

// The values that `step(i, values)` leaves after running for i = 0, 1, ..., count - 1.
Values Repeat(core::Builder& b, Value count, absl::Span<const Value> initial,
              absl::FunctionRef<Values(Value, absl::Span<const Value>)> step);

// Floats.

// C's round(): halves go away from zero.
Value RoundHalfAway(core::Builder& b, Value x);
int FractionBits(DType dtype);
double LargestFinite(DType dtype);
// As the signed integer of the same width.
Value BitsOf(core::Builder& b, Value x);
Value IsFinite(core::Builder& b, Value x);
// The dtype in which to compute a long formula: float32 in place of a half.
DType WorkingDType(DType dtype);

// Lets a lowering for a fixed axis serve when the axis or the rank is known only at run time: it
// then works on axis 1 of the tensor folded to [before, size, after].
class AxisView {
 public:
  AxisView(core::Builder& b, Value x, Value axis);

  Value tensor() const { return tensor_; }
  int axis() const { return axis_; }
  // Unfolds a result, in which any number of axes may stand in the place of axis().
  Value Restore(Value result) const;

 private:
  core::Builder& b_;
  Value tensor_;
  int axis_ = 1;
  int rank_;
  Value before_, after_;  // Parts of the shape; null if nothing was folded.
};

}  // namespace inlet::tf

#endif  // INLET_OPS_TF_IDIOMS_IDIOMS_H_

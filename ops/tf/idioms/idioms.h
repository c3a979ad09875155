#ifndef INLET_OPS_TF_IDIOMS_IDIOMS_H_
#define INLET_OPS_TF_IDIOMS_IDIOMS_H_

#include <cstdint>
#include <string_view>

#include "ops/core/builder.h"
#include "ops/idioms/idioms.h"

// Short formulas that many lowerings share. Like the builder's, they are safe after an error.
namespace inlet::tf {

using core::Operand;
using core::Sizes;

// Those of ops/idioms/idioms.h, which owe nothing to TensorFlow.
using idioms::AlongAxis, idioms::AppendAxes, idioms::ContentOf, idioms::DimsAt, idioms::DimsOf,
    idioms::Flatten, idioms::Joined, idioms::OtherAxes, idioms::Ramp, idioms::RampColumn,
    idioms::Repeat, idioms::RoundHalfAway, idioms::Sequence, idioms::WorkingDType;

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

// As a condition: a scalar that is not zero or "", or any other tensor that is not empty.
Value IsTrue(core::Builder& b, Value x);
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

// Floats.

double LargestFinite(DType dtype);
// As the signed integer of the same width.
Value BitsOf(core::Builder& b, Value x);
Value IsFinite(core::Builder& b, Value x);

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

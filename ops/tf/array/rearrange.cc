#include <cstdint>

#include "absl/algorithm/container.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// Operators that keep every element, under another shape or in another order.

INLET_TF_OP(Reshape, "(tensor: T, shape: Tshape) -> (output: T) {Tshape: type = int32}") {
  const Value shape = op.input("shape");
  op.Require(shape.rank() <= 1, "shape must be a vector, not ", shape.type());
  return op.Reshape(op.input("tensor"), Flatten(op, shape));
}

INLET_TF_OP(ExpandDims, "(input: T, dim: Tdim) -> (output: T) {Tdim: type = int32}") {
  const Value x = op.input("input");
  if (const Dim axis = ContentOf(op.input("dim")); axis.is_static() && x.rank() >= 0) {
    return op.ExpandDims(x, {axis.value()});
  }
  const Value shape = op.ShapeOf(x);
  const Dim rank = shape.dim(0) + 1;
  const Value axis = FromEnd(op, AsIndex(op, op.input("dim")), rank);
  Check(op, op.And(op.Ge(axis, 0), op.Lt(axis, rank)), "dim is out of range");
  const Value sizes =
      op.Vector({op.SliceAxis(shape, 0, 0, axis), 1, op.SliceAxis(shape, 0, axis, core::kToEnd)});
  return op.Reshape(x, op.EnsureShape(sizes, {rank}));
}

INLET_TF_OP(Squeeze, "(input: T) -> (output: T) {squeeze_dims: list(int) = []}") {
  const Value x = op.input("input");
  const Ints& named = op.attr("squeeze_dims").ints();
  if (!named.empty()) return op.Squeeze(x, named);
  const auto is_decided = [](Dim size) { return size == 1 || ProvablyDifferent(size, 1); };
  if (x.rank() < 0 || !absl::c_all_of(x.dims(), is_decided)) {
    const Value shape = op.ShapeOf(x);
    return op.Reshape(x, op.Gather(shape, Positions(op, op.Ne(shape, 1))));
  }
  Ints axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.dim(axis) == 1) axes.push_back(axis);
  }
  return op.Squeeze(x, axes);
}

Value Permute(Lowering& op, Value x) {
  const Value order = op.input("perm", 1);
  x = EnsureAxisPerRow(op, x, order);
  if (order.constant() != nullptr) return op.Transpose(x, op.ConstantInts(order, "perm"));
  const int rank = op.Rank(x);
  Check(op, AxisMask(op, order, rank), "perm must be a permutation");
  const Value shape = op.ShapeOf(x), strides = Strides(op, shape);
  Value source = op.Scalar(0, DType::kInt64);
  for (Value entry : AsIndices(op, order, rank)) {
    const Value axis = FromEnd(op, entry, rank);
    source = op.Add(op.ExpandDims(source, {-1}),
                    op.Mul(op.Iota(op.Gather(shape, axis)), op.Gather(strides, axis)));
  }
  return op.Gather(Flatten(op, x), source);
}
INLET_TF_OP(Transpose, "(x: T, perm: Tperm) -> (y: T) {Tperm: type = int32}") {
  return Permute(op, op.input("x"));
}
INLET_TF_OP(ConjugateTranspose, "(x: T, perm: Tperm) -> (y: T) {Tperm: type = int32}") {
  return Permute(op, Conjugate(op, op.input("x")));
}

// `flipped` has a bool for each axis.
Value Flip(Lowering& op, Value x, Value flipped) {
  const Ints all = Sequence(0, op.Rank(x));
  flipped = op.EnsureShape(flipped, {all.size()});
  if (flipped.constant() != nullptr) {
    return op.Reverse(x, op.ConstantInts(Positions(op, flipped), "the axes"));
  }
  const Value steps = op.Select(flipped, -1, 1);
  const Value result = op.Slice(x, all, op.Min(steps, 0), op.Mul(steps, core::kToEnd), steps);
  return EnsureShapeOf(op, result, x);
}

INLET_TF_OP(Reverse, "(tensor: T, dims: bool) -> (output: T)") {
  const Value flipped = op.input("dims", 1);
  return Flip(op, EnsureAxisPerRow(op, op.input("tensor"), flipped), flipped);
}

INLET_TF_OP(ReverseV2, "(tensor: T, axis: Tidx) -> (output: T) {Tidx: type = int32}") {
  const Value x = op.input("tensor");
  return Flip(op, x, AxisMask(op, op.input("axis"), op.Rank(x)));
}

INLET_TF_OP(ReverseSequence,
            "(input: T, seq_lengths: Tlen) -> (output: T) "
            "{seq_dim: int, batch_dim: int = 0, Tlen: type = int64}") {
  const Value input = op.input("input");
  const int rank = op.Rank(input);
  const int batch = op.Axis(op.attr("batch_dim").i(), rank);
  const int time = op.Axis(op.attr("seq_dim").i(), rank);
  op.Require(batch != time, "batch_dim and seq_dim must differ");
  const Value x = op.MoveAxis(input, batch, 0);
  const int axis = time < batch ? time + 1 : time;
  const Value lengths = op.ExpandDims(AsInt64(op, op.input("seq_lengths", 1)), {1});
  const Value step = op.Iota(x.dim(axis));
  const Value source = op.Select(op.Lt(step, lengths), op.Sub(op.Sub(lengths, 1), step), step);
  return op.MoveAxis(op.Gather(x, source, axis, /*batch_dims=*/1), 0, batch);
}

INLET_TF_OP(Roll, "(input: T, shift: Tshift, axis: Taxis) -> (output: T)") {
  Value x = op.input("input");
  const Values lists =
      EnsureSameShape(op, {Flatten(op, op.input("shift")), Flatten(op, op.input("axis"))});
  // TensorFlow keeps only the low 32 bits of a shift.
  const Values shifts = op.Elements(AsInt64(op, op.Cast(lists[0], DType::kInt32)));
  const Values axes = op.Elements(lists[1]);
  for (size_t i = 0; op.ok() && i < axes.size(); ++i) {
    const AxisView view(op, x, axes[i]);
    const Value whole = view.tensor();
    const Value cut = op.Mod(op.Neg(shifts[i]), Max(whole.dim(view.axis()), 1));
    const Value rolled = op.Concat({op.SliceAxis(whole, view.axis(), cut, core::kToEnd),
                                    op.SliceAxis(whole, view.axis(), 0, cut)},
                                   view.axis());
    x = EnsureShapeOf(op, view.Restore(rolled), x);
  }
  return x;
}

}  // namespace
}  // namespace inlet::tf

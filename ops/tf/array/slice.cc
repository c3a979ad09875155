#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "ops/tf/handle.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"
#include "ops/tf/store.h"

namespace inlet::tf {
namespace {

// Slices of several axes, gathered for one core slice.
struct Ranges {
  void Add(int axis, Operand start, Operand stop, Operand step = 1) {
    axes.push_back(axis);
    starts.parts.push_back(start);
    stops.parts.push_back(stop);
    steps.parts.push_back(step);
  }
  Value Of(Lowering& op, Value x) const {
    return axes.empty() ? x : op.Slice(x, axes, starts, stops, steps);
  }

  Ints axes;
  Sizes starts, stops, steps;
};

// A size of -1 takes the rest. Core's slice clamps, so the sizes are checked afterwards.
INLET_TF_OP(Slice, "(input: T, begin: Index, size: Index) -> (output: T)") {
  const Value begin = op.input("begin", 1), size = op.input("size", 1);
  const Value x = EnsureAxisPerRow(op, EnsureAxisPerRow(op, op.input("input"), begin), size);
  const int rank = op.Rank(x);
  const Values starts = AsIndices(op, begin, rank), sizes = AsIndices(op, size, rank);
  CheckNotNegative(op, begin, "begin");
  Ranges ranges;
  for (int axis = 0; axis < rank; ++axis) {
    const Dim first = ContentOf(starts[axis]), count = ContentOf(sizes[axis]);
    op.Require(!ProvablyLess(x.dim(axis), first + Max(count, 0)), "the slice of axis ", axis,
               " ends beyond its size, ", x.dim(axis));
    if (first == 0 && (count == -1 || ProvablyEqual(count, x.dim(axis)))) continue;
    ranges.Add(axis, starts[axis],
               Choose(op, op.Lt(sizes[axis], 0), core::kToEnd, op.Add(starts[axis], sizes[axis])));
  }
  return op.EnsureShape(ranges.Of(op, x), size);
}

// The entries of a Python subscript, such as x[1, ..., None, ::2].
struct Subscript {
  enum class Kind : uint8_t { kRange, kIndex, kNewAxis, kEllipsis };
  Kind kind;
  Value begin, end, stride;  // A bound that was left out is null.
};

std::vector<Subscript> ReadSubscripts(Lowering& op) {
  const Value begin = op.input("begin", 1), end = op.input("end", 1);
  const Value strides = op.input("strides", 1);
  Dim length = begin.dim(0);
  if (!length.is_static()) length = end.dim(0).is_static() ? end.dim(0) : strides.dim(0);
  if (!op.Require(length.is_static() && length.value() < 64,
                  "begin, end and strides must have a known length below 64")) {
    return {};
  }
  const int count = static_cast<int>(length.value());
  const Values begins = AsIndices(op, begin, count), ends = AsIndices(op, end, count);
  const Values steps = AsIndices(op, strides, count);
  const int64_t no_begin = op.attr("begin_mask").i(), no_end = op.attr("end_mask").i();
  const int64_t ellipsis = op.attr("ellipsis_mask").i(), new_axis = op.attr("new_axis_mask").i();
  const int64_t index = op.attr("shrink_axis_mask").i();
  op.Require(ellipsis >= 0 && (ellipsis & (ellipsis - 1)) == 0, "there may be only one ellipsis");
  std::vector<Subscript> subscripts;
  for (int i = 0; i < count; ++i) {
    const auto in = [&](int64_t mask) { return ((mask >> i) & 1) != 0; };
    if (in(ellipsis) || in(new_axis)) {
      subscripts.push_back({in(ellipsis) ? Subscript::Kind::kEllipsis : Subscript::Kind::kNewAxis});
    } else if (in(index)) {
      op.Require(!ProvablyAtMost(ContentOf(steps[i]), 0), "an index must have a positive stride");
      subscripts.push_back({Subscript::Kind::kIndex, begins[i]});
    } else {
      subscripts.push_back({Subscript::Kind::kRange, in(no_begin) ? Value() : begins[i],
                            in(no_end) ? Value() : ends[i], steps[i]});
    }
  }
  return subscripts;
}

void AddRange(Lowering& op, Ranges& ranges, int axis, const Subscript& range) {
  if ((!range.begin || ContentOf(range.begin) == 0) && !range.end && ContentOf(range.stride) == 1) {
    return;
  }
  const Value forward = op.Gt(range.stride, 0);
  ranges.Add(axis, range.begin ? range.begin : Choose(op, forward, 0, -1),
             range.end ? range.end : Choose(op, forward, core::kToEnd, -core::kToEnd),
             range.stride);
}

Value Subscripted(Lowering& op, Value x) {
  using enum Subscript::Kind;
  const std::vector<Subscript> subscripts = ReadSubscripts(op);
  const int used = static_cast<int>(absl::c_count_if(
      subscripts, [](const Subscript& s) { return s.kind == kRange || s.kind == kIndex; }));
  if (!op.Require(x.rank() < 0 || x.rank() >= used, "too many indices for ", x.type())) return {};
  const Value whole = x;
  Ranges ranges;
  Ints new_axes;
  int axis = 0;  // Of x, from which each index drops one at once.
  for (const Subscript& subscript : subscripts) {
    switch (subscript.kind) {
      case kRange:
        AddRange(op, ranges, axis++, subscript);
        break;
      case kIndex:
        x = op.Gather(x, FromEnd(op, subscript.begin, SizeOf(op, x, axis)), axis);
        break;
      case kNewAxis:
        new_axes.push_back(axis + static_cast<int64_t>(new_axes.size()));
        break;
      case kEllipsis:
        if (&subscript != &subscripts.back()) axis += op.Rank(whole) - used;
        break;
    }
  }
  return op.ExpandDims(ranges.Of(op, x), new_axes);
}

INLET_TF_OP(StridedSlice,
            "(input: T, begin: Index, end: Index, strides: Index) -> (output: T) "
            "{begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, "
            "new_axis_mask: int = 0, shrink_axis_mask: int = 0}") {
  return Subscripted(op, op.input("input"));
}

// The subscripts, applied to the elements' own positions, tell where `value` goes.
Value AssignSubscripted(Lowering& op, Value x, Value value) {
  const Value flat = Flatten(op, x), shape = op.ShapeOf(x);
  const Value places = Subscripted(op, op.Reshape(op.Iota(flat.dim(0)), shape));
  const Value updates = op.Broadcast(value, op.ShapeOf(places));
  return op.Reshape(ScatterRows(op, flat, places, updates, "replace"), shape);
}

INLET_TF_OP(TensorStridedSliceUpdate,
            "(input: T, begin: Index, end: Index, strides: Index, value: T) -> (output: T) "
            "{begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, "
            "new_axis_mask: int = 0, shrink_axis_mask: int = 0}") {
  return AssignSubscripted(op, op.input("input"), op.input("value"));
}

Results AssignToSlice(Lowering& op) {
  const Object& variable = op.object("ref");
  Cell* cell = variable.handle != nullptr ? variable.handle->cell : nullptr;
  if (!op.Require(cell != nullptr && cell->kind != Cell::kArray,
                  "its first input is not a variable"))
    return {};
  const Value old = op.store().Read(*cell, &op.node()).value;
  const Value updated = AssignSubscripted(op, old, op.input("value"));
  if (op.ok()) op.store().Write(*cell, updated, &op.node());
  return variable;
}

INLET_TF_OP_WITH(StridedSliceAssign,
                 "(ref: ref T, begin: Index, end: Index, strides: Index, value: T) -> "
                 "(output_ref: ref T) {begin_mask: int = 0, end_mask: int = 0, "
                 "ellipsis_mask: int = 0, new_axis_mask: int = 0, shrink_axis_mask: int = 0}",
                 AssignToSlice);
INLET_TF_OP_WITH(ResourceStridedSliceAssign,
                 "(ref: resource, begin: Index, end: Index, strides: Index, value: T) -> () "
                 "{begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, "
                 "new_axis_mask: int = 0, shrink_axis_mask: int = 0}",
                 AssignToSlice);

INLET_TF_OP(StridedSliceGrad,
            "(shape: Index, begin: Index, end: Index, strides: Index, dy: T) -> (output: T) "
            "{begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, "
            "new_axis_mask: int = 0, shrink_axis_mask: int = 0}") {
  return AssignSubscripted(op, op.Full(op.input("shape", 1), 0, op.result_dtype()), op.input("dy"));
}

// The slices of `x` along the view's axis, one for each result.
Values Unstack(Lowering& op, const AxisView& view, Value x) {
  x = EnsureSize(op, x, view.axis(), op.result_count());
  Values parts(op.result_count());
  for (int i = 0; i < op.result_count() && op.ok(); ++i) {
    if (op.wants_result(i)) parts[i] = view.Restore(op.Gather(x, i, view.axis()));
  }
  return parts;
}

INLET_TF_OP(Unpack, "(value: T) -> (output: num * T) {axis: int = 0}") {
  const AxisView view(op, op.input("value"), op.Scalar(op.attr("axis").i(), DType::kInt64));
  return Unstack(op, view, view.tensor());
}

INLET_TF_OP(Split, "(split_dim: int32, value: T) -> (output: num_split * T)") {
  const AxisView view(op, op.input("value"), op.input("split_dim"));
  const Value x = view.tensor();
  const int axis = view.axis(), count = op.result_count();
  if (count > Lowering::kFewResults) {
    const Dims parts = {count, FloorDiv(x.dim(axis), count)};
    return Unstack(op, view,
                   op.Reshape(x, Joined({DimsOf(x, 0, axis), parts, DimsOf(x, axis + 1)})));
  }
  Values parts = op.Split(x, axis, count);
  for (Value& part : parts) part = view.Restore(part);
  return parts;
}

// One size may be -1, for what the others leave.
INLET_TF_OP(SplitV,
            "(value: T, size_splits: Tlen, split_dim: int32) -> (output: num_split * T) "
            "{Tlen: type = int64}") {
  const AxisView view(op, op.input("value"), op.input("split_dim"));
  const int axis = view.axis();
  const Value x = view.tensor();
  const Value splits = op.EnsureShape(AsInt64(op, op.input("size_splits")), {op.result_count()});
  const Value rest = op.Sub(x.dim(axis) - 1, op.ReduceAll("sum", splits));
  Values parts(op.result_count());
  Value start = op.Scalar(0, DType::kInt64);
  const auto take = [&](int i, Value size) {
    const Value stop = op.Add(start, size);
    parts[i] = view.Restore(EnsureSize(op, op.SliceAxis(x, axis, start, stop), axis, size));
    start = stop;
  };
  if (op.result_count() > Lowering::kFewResults) {
    const Value sizes = op.Select(op.Eq(splits, -1), rest, splits);
    const Value starts = op.Cumulate("sum", sizes, 0, /*exclusive=*/true);
    for (int i = 0; i < op.result_count() && op.ok(); ++i) {
      if (!op.wants_result(i)) continue;
      start = op.Gather(starts, i);
      take(i, op.Gather(sizes, i));
    }
    start = op.ReduceAll("sum", sizes);
  } else {
    for (int i = 0; const Value given : AsIndices(op, splits, op.result_count())) {
      take(i++, Choose(op, op.Eq(given, -1), rest, given));
    }
  }
  if (ContentOf(start) != x.dim(axis)) {
    Check(op, op.Eq(start, x.dim(axis)), "size_splits must add up to the size of the axis");
  }
  return parts;
}

}  // namespace
}  // namespace inlet::tf

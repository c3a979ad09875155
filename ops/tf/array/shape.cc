#include <cstdint>
#include <string>

#include "absl/algorithm/container.h"
#include "ops/tf/handle.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// Operators that ask for a shape or compute with shapes.

// A list is a scalar, which holds the elements.
Value ShapeOf(Lowering& op, const Object& x) {
  if (Is(x, Handle::kBundle) && x.handle->bundle.is_vector)
    return op.Vector({x.handle->bundle.length});
  return HoldsLists(x) ? op.Vector({}) : op.ShapeOf(op.Read(x));
}

INLET_TF_OP(Shape, "(input: T) -> (output: out_type) {out_type: type = int32}") {
  return op.Cast(ShapeOf(op, op.object("input")), op.result_dtype());
}

INLET_TF_OP(ShapeN, "(input: N * T) -> (output: N * out_type) {out_type: type = int32}") {
  Values shapes;
  for (const Object& x : op.objects()) shapes.push_back(op.Cast(ShapeOf(op, x), op.result_dtype()));
  return shapes;
}

INLET_TF_OP(Size, "(input: T) -> (output: out_type) {out_type: type = int32}") {
  return op.Cast(op.ReduceAll("prod", ShapeOf(op, op.object("input"))), op.result_dtype());
}

INLET_TF_OP(Rank, "(input: T) -> (output: int32)") {
  return op.Scalar(ShapeOf(op, op.object("input")).dim(0), DType::kInt32);
}

// The shapes s0 and s1, with ones before the shorter.
Values AlignedShapes(Lowering& op) {
  Values shapes = {op.input("s0", 1), op.input("s1", 1)};
  const Dim rank = Max(shapes[0].dim(0), shapes[1].dim(0));
  for (Value& shape : shapes) {
    const Value ones = op.Full({rank - shape.dim(0)}, 1, shape.dtype());
    shape = op.EnsureShape(op.Concat({ones, shape}, 0), {rank});
  }
  const Value stretches = op.Or(op.Eq(shapes[0], 1), op.Eq(shapes[1], 1));
  Check(op, op.Or(stretches, op.Eq(shapes[0], shapes[1])), "the shapes do not broadcast");
  return shapes;
}

INLET_TF_OP(BroadcastArgs, "(s0: T, s1: T) -> (r0: T) {T: type = int32}") {
  const Values shapes = AlignedShapes(op);
  return op.Select(op.Eq(shapes[0], 1), shapes[1], shapes[0]);
}

// The axes of size 1, or none if the shapes are the same.
INLET_TF_OP(BroadcastGradientArgs, "(s0: T, s1: T) -> (r0: T, r1: T) {T: type = int32}") {
  Values results = AlignedShapes(op);
  const Value differ = op.Or(op.ReduceAll("any", op.Ne(results[0], results[1])),
                             op.Ne(op.input("s0", 1).dim(0), op.input("s1", 1).dim(0)));
  for (Value& result : results) {
    result = op.Cast(Positions(op, op.And(op.Eq(result, 1), differ)), op.result_dtype());
  }
  return results;
}

INLET_TF_OP(ConcatOffset,
            "(concat_dim: int32, shape: N * shape_type) -> (offset: N * shape_type) "
            "{shape_type: type = int32}") {
  Values offsets;
  Value next, on_axis;
  for (Value shape : EnsureSameShape(op, op.inputs("shape"))) {
    if (!next) {
      const Dim rank = op.EnsureRank(shape, 1).dim(0);
      on_axis = op.Eq(op.Iota(rank), FromEnd(op, AsIndex(op, op.input("concat_dim")), rank));
      Check(op, op.ReduceAll("any", on_axis), "concat_dim is out of range");
      next = op.FullLike(shape, 0);
    }
    offsets.push_back(next);
    next = op.Add(next, op.Select(on_axis, shape, 0));
  }
  return offsets;
}

INLET_TF_OP(InvertPermutation, "(x: T) -> (y: T) {T: type = int32}") {
  const Value x = op.input("x", 1);
  const Value places = op.Cast(op.Iota(x.dim(0)), x.dtype());
  const Value inverse = ScatterRows(op, op.FullLike(x, -1), x, places, "replace");
  Check(op, op.Ge(inverse, 0), "x must be a permutation");
  return inverse;
}

INLET_TF_OP(UnravelIndex, "(indices: Tidx, dims: Tidx) -> (output: Tidx) {Tidx: type = int32}") {
  const Value indices = AsInt64(op, op.input("indices")), shape = AsInt64(op, op.input("dims", 1));
  Check(op, op.And(op.Ge(indices, 0), op.Lt(indices, op.ReduceAll("prod", shape))),
        "an index is out of range");
  const int rank = op.Rank(indices) + 1;
  const Value steps = op.Div(indices, AppendAxes(op, Strides(op, shape), rank));
  return op.Cast(op.Rem(steps, AppendAxes(op, shape, rank)), op.result_dtype());
}

// For each axis of the format `from`, its place in the format `to`.
Ints FormatPlaces(Lowering& op, const std::string& from, const std::string& to) {
  Ints places;
  if (!op.Require((from.size() == 4 || from.size() == 5) && absl::c_is_permutation(from, to),
                  Quoted(from), " and ", Quoted(to), " are not two orders of 4 or 5 axes")) {
    return places;
  }
  for (char axis : from) places.push_back(static_cast<int64_t>(to.find(axis)));
  return places;
}

INLET_TF_OP(DataFormatDimMap,
            "(x: T) -> (y: T) "
            "{T: type = int32, src_format: string = 'NHWC', dst_format: string = 'NCHW'}") {
  const Ints places = FormatPlaces(op, op.attr("src_format").s(), op.attr("dst_format").s());
  const Value x = op.input("x");
  return op.Gather(op.Cast(op.Vector(places), x.dtype()), op.Mod(x, places.size()));
}

// The operand may leave out the batch and the channels.
INLET_TF_OP(DataFormatVecPermute,
            "(x: T) -> (y: T) "
            "{T: type = int32, src_format: string = 'NHWC', dst_format: string = 'NCHW'}") {
  const Value x = op.input("x");
  const std::string& source = op.attr("src_format").s();
  const Ints places = FormatPlaces(op, op.attr("dst_format").s(), source);
  if (x.dim(0) != static_cast<int64_t>(places.size()) - 2) {
    return op.Gather(EnsureSize(op, x, 0, places.size()), op.Vector(places));
  }
  const auto is_spatial = [](char axis) { return axis != 'N' && axis != 'C'; };
  Ints spatial;
  for (int64_t place : places) {
    if (!is_spatial(source[place])) continue;
    spatial.push_back(absl::c_count_if(source.substr(0, place), is_spatial));
  }
  return op.Gather(x, op.Vector(spatial));
}

}  // namespace
}  // namespace inlet::tf

#include <string_view>

#include "ops/composite/composites.h"
#include "ops/tf/handle.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// Operators that make a tensor from a few numbers.

INLET_TF_OP(Fill, "(dims: index_type, value: T) -> (output: T) {index_type: type = int32}") {
  return op.Broadcast(op.Reshape(op.input("value"), {}), Flatten(op, op.input("dims")));
}

INLET_TF_OP(Empty, "(shape: int32) -> (output: dtype) {~init: bool = false}") {
  return op.Full(op.input("shape", 1), 0, op.result_dtype());
}

INLET_TF_OP(ZerosLike, "(x: T) -> (y: T)") {
  const Object& x = op.object("x");
  if (Is(x, Handle::kList)) return MakeObject(ListBuilder(op).ZerosLike(x.handle->list));
  return op.FullLike(op.input("x"), 0);
}

INLET_TF_OP(OnesLike, "(x: T) -> (y: T)") { return op.FullLike(op.input("x"), 1); }

// A range that runs the wrong way has a negative length, which iota refuses.
Value RangeLength(Lowering& op, Value start, Value limit, Value delta) {
  const Value span = ContentOf(start) == 0 ? limit : op.Sub(limit, start);
  if (IsFloat(span.dtype())) return op.Cast(op.Ceil(op.Div(span, delta)), DType::kInt64);
  if (ContentOf(delta) == 1) return span;
  const bool may_overflow = op.result_dtype() == DType::kInt64 &&
                            (ContentOf(limit) - ContentOf(start) + ContentOf(delta)).is_unknown();
  if (!may_overflow) return op.FloorDiv(op.Add(span, op.Sub(delta, op.Sign(delta))), delta);
  // Each end is whole steps and a rest. There is one step more if the limit has the larger rest.
  const Value has_more = op.Gt(op.Abs(op.Mod(limit, delta)), op.Abs(op.Mod(start, delta)));
  return op.Add(op.Sub(op.FloorDiv(limit, delta), op.FloorDiv(start, delta)),
                op.Cast(has_more, DType::kInt64));
}

INLET_TF_OP(Range,
            "(start: Tidx, limit: Tidx, delta: Tidx) -> (output: Tidx) {Tidx: type = int32}") {
  const DType dtype = op.result_dtype();
  const auto scalar = [&](std::string_view name) {
    return op.Cast(op.Reshape(op.input(name), {}), IsInteger(dtype) ? DType::kInt64 : dtype);
  };
  const Value start = scalar("start"), delta = scalar("delta");
  if (ContentOf(delta) != 1) Check(op, op.Ne(delta, 0), "delta must not be 0");
  Value range = op.Cast(op.Iota(RangeLength(op, start, scalar("limit"), delta)), start.dtype());
  if (ContentOf(delta) != 1) range = op.Mul(range, delta);
  if (ContentOf(start) != 0) range = op.Add(range, start);
  return op.Cast(range, dtype);
}

INLET_TF_OP(LinSpace, "(start: T, stop: T, num: Tidx) -> (output: T) {Tidx: type = int32}") {
  const Value start = op.input("start", 0), stop = op.input("stop", 0);
  const Value count = AsIndex(op, op.input("num"));
  const Value index = op.Iota(count), last = op.Max(op.Sub(count, 1), 1);
  const Value step = op.Div(op.Sub(stop, start), op.Cast(last, start.dtype()));
  const Value points = op.Add(start, op.Mul(op.Cast(index, start.dtype()), step));
  return op.Select(op.Eq(index, last), stop, points);
}

INLET_TF_OP(OneHot,
            "(indices: TI, depth: int32, on_value: T, off_value: T) -> (output: T) "
            "{axis: int = -1, TI: type = int64}") {
  const Value indices = op.input("indices");
  const int rank = op.Rank(indices) + 1;
  const int axis = op.Axis(op.attr("axis").i(), rank);
  const Values operands = {AsInt64(op, indices), AsIndex(op, op.input("depth")),
                           op.input("on_value", 0), op.input("off_value", 0)};
  return composite::Apply1(op, composite::kOneHot, operands, {{"axis", axis}});
}

}  // namespace
}  // namespace inlet::tf

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// Operators that read or write at indices.

INLET_TF_OP(Gather,
            "(params: Tparams, indices: Tindices) -> (output: Tparams) "
            "{~validate_indices: bool = true}") {
  return op.Gather(op.input("params"), op.input("indices"));
}

INLET_TF_OP(GatherV2,
            "(params: Tparams, indices: Tindices, axis: Taxis) -> (output: Tparams) "
            "{batch_dims: int = 0}") {
  const Value x = op.input("params");
  const Value indices = op.input("indices");
  const int64_t batch_dims = op.attr("batch_dims").i();
  if (batch_dims != 0) return op.Gather(x, indices, op.constant_int("axis"), batch_dims);
  const AxisView view(op, x, op.input("axis"));
  return view.Restore(op.Gather(view.tensor(), indices, view.axis()));
}

bool IgnoresBadIndices(Lowering& op) {
  return op.choice("bad_indices_policy", {"", "DEFAULT", "ERROR", "IGNORE"}) == "IGNORE";
}

// For each tuple of `indices`, whether it lies within `x`.
Value InRange(Lowering& op, Value x, Value indices) {
  const Value sizes = op.SliceAxis(op.ShapeOf(x), 0, 0, indices.dim(-1));
  return op.Reduce("all", op.And(op.Ge(indices, 0), op.Lt(AsInt64(op, indices), sizes)), {-1});
}

INLET_TF_OP(GatherNd,
            "(params: Tparams, indices: Tindices) -> (output: Tparams) "
            "{bad_indices_policy: string = ''}") {
  const Value x = op.input("params");
  const Value indices = op.input("indices");
  if (!IgnoresBadIndices(op)) return op.GatherNd(x, indices);
  const Value good = InRange(op, x, indices);
  const Value found = op.GatherNd(x, op.Select(op.ExpandDims(good, {-1}), indices, 0));
  return op.Select(AppendAxes(op, good, op.Rank(found)), found, 0);
}

Value Scatter(Lowering& op, Value x, Value updates, Choice<core::Combine> combine) {
  Value indices = op.input("indices");

  if (!indices.dim(-1).is_static() &&
      std::min({x.rank(), indices.rank() - 1, updates.rank()}) >= 0) {
    // Back ends need the length of a tuple, which the ranks imply.
    indices = EnsureSize(op, indices, -1, x.rank() - (updates.rank() - (indices.rank() - 1)));
  }
  if (IgnoresBadIndices(op)) {
    const Value good = op.NonZero(InRange(op, x, indices));
    indices = op.GatherNd(indices, good);
    updates = op.GatherNd(updates, good);
  }
  if (x.dtype() != DType::kBool || combine == core::Combine::kReplace) {
    return ScatterUpdates(op, x, indices, updates, combine);
  }
  const Value numbers =
      op.ScatterNd(op.Cast(x, DType::kInt32), indices, op.Cast(updates, DType::kInt32), combine);
  return op.Ne(numbers, 0);
}

Value ScatterInto(Lowering& op, Choice<core::Combine> combine) {
  return Scatter(op, op.input(0), op.input("updates"), combine);
}

constexpr std::string_view kTensorScatter =
    "(tensor: T, indices: Tindices, updates: T) -> (output: T) {bad_indices_policy: string = ''}";

INLET_TF_OP(TensorScatterUpdate, kTensorScatter) { return ScatterInto(op, "replace"); }
INLET_TF_OP(TensorScatterAdd, kTensorScatter) { return ScatterInto(op, "add"); }
INLET_TF_OP(TensorScatterMin, kTensorScatter) { return ScatterInto(op, "min"); }
INLET_TF_OP(TensorScatterMax, kTensorScatter) { return ScatterInto(op, "max"); }
INLET_TF_OP_WITH(ScatterNdNonAliasingAdd,
                 "(input: T, indices: Tindices, updates: T) -> (output: T) "
                 "{bad_indices_policy: string = ''}",
                 LowerTensorScatterAdd);

INLET_TF_OP(TensorScatterSub, kTensorScatter) {
  return Scatter(op, op.input("tensor"), op.Sub(0, op.input("updates")), "add");
}

INLET_TF_OP(ScatterNd,
            "(indices: Tindices, updates: T, shape: Tindices) -> (output: T) "
            "{bad_indices_policy: string = ''}") {
  const Value zeros = op.Full(op.input("shape", 1), 0, op.result_dtype());
  return Scatter(op, zeros, op.input("updates"), "add");
}

// These indices wrap around.
Value UpdateRows(Lowering& op, Value updates, Choice<core::Combine> combine) {
  const Value x = op.input("x");
  const Value rows = op.Mod(AsInt64(op, op.input("i", 1)), op.Max(SizeOf(op, x, 0), 1));
  return ScatterRows(op, x, rows, updates, combine);
}
INLET_TF_OP(InplaceUpdate, "(x: T, i: int32, v: T) -> (y: T)") {
  return UpdateRows(op, op.input("v"), "replace");
}
INLET_TF_OP(InplaceAdd, "(x: T, i: int32, v: T) -> (y: T)") {
  return UpdateRows(op, op.input("v"), "add");
}
INLET_TF_OP(InplaceSub, "(x: T, i: int32, v: T) -> (y: T)") {
  return UpdateRows(op, op.Sub(0, op.input("v")), "add");
}

// `data` with one axis in place of those that it shares with `indices`.
Value RowsFor(Lowering& op, Value data, Value indices) {
  const int leading = op.Rank(indices);
  op.Require(op.Rank(data) >= leading, data.type(), " has fewer axes than its indices");
  const Dims row = DimsOf(data, leading);
  data = op.EnsureShape(data, Joined({indices.dims(), Dims(row.size(), -1)}));
  return op.Reshape(data, Joined({{indices.type().ElementCount()}, row}));
}

INLET_TF_OP(DynamicPartition, "(data: T, partitions: int32) -> (outputs: num_partitions * T)") {
  const Value rows = RowsFor(op, op.input("data"), op.input("partitions"));
  const Value partitions = Flatten(op, op.input("partitions"));
  Check(op, op.And(op.Ge(partitions, 0), op.Lt(partitions, op.result_count())),
        "a partition is out of range");
  Values parts(op.result_count());
  for (int i = 0; i < op.result_count() && op.ok(); ++i) {
    if (op.wants_result(i)) parts[i] = op.Gather(rows, Positions(op, op.Eq(partitions, i)));
  }
  return parts;
}

INLET_TF_OP(DynamicStitch, "(indices: N * int32, data: N * T) -> (merged: T)") {
  Values indices = op.inputs("indices"), data = op.inputs("data");
  for (size_t i = 0; op.ok() && i < indices.size(); ++i) {
    data[i] = RowsFor(op, data[i], indices[i]);
    indices[i] = Flatten(op, indices[i]);
  }
  const Value places = op.Concat(indices, 0), rows = op.Concat(data, 0);
  const Value zeros =
      op.Full({IndexLimit(op, places), op.Vector(DimsOf(rows, 1))}, 0, rows.dtype());
  return ScatterRows(op, zeros, places, rows, "replace");
}
INLET_TF_OP_WITH(ParallelDynamicStitch, "(indices: N * int32, data: N * T) -> (merged: T)",
                 LowerDynamicStitch);

// Operators that find indices.

INLET_TF_OP(Where, "(input: T) -> (index: int64) {T: type = bool}") {
  const Value x = op.input("input");
  return op.NonZero(x.dtype() == DType::kBool ? x : op.Ne(x, 0));
}

INLET_TF_OP(ListDiff, "(x: T, y: T) -> (out: T, idx: out_idx) {out_idx: type = int32}") {
  const Value x = op.input("x", 1);
  const Value differs = op.Ne(op.ExpandDims(x, {1}), op.input("y", 1));
  const Value kept = Positions(op, op.Reduce("all", differs, {1}));
  return {op.Gather(x, kept), op.Cast(kept, op.result_dtype(1))};
}

// Slices along `axis` are told apart by the first slice that each equals.
core::Builder::Distinct DistinctSlices(Lowering& op, Value x, int64_t axis) {
  const Value moved = op.MoveAxis(x, axis, 0);
  const Value rows = op.Reshape(moved, {moved.dim(0), Product(DimsOf(moved, 1))});
  const Value equal = op.Reduce("all", op.Eq(op.ExpandDims(rows, {1}), rows), {2});
  const Value index = op.Iota(rows.dim(0)), own = op.ExpandDims(index, {1});
  core::Builder::Distinct distinct = op.Unique(op.Reduce("min", op.Select(equal, index, own), {1}));
  distinct.values = op.Gather(x, distinct.values, axis);
  return distinct;
}

INLET_TF_OP(Unique, "(x: T) -> (y: T, idx: out_idx) {out_idx: type = int32}") {
  const Value x = op.input("x");
  const bool has_axis = op.has_input("axis") && op.input("axis").dim(0) != 0 && x.rank() != 1;
  const auto [values, indices, counts] =
      has_axis ? DistinctSlices(op, x, op.constant_int("axis")) : op.Unique(op.EnsureRank(x, 1));
  Values results = {values, op.Cast(indices, op.result_dtype(1))};
  if (op.result_count() == 3) results.push_back(op.Cast(counts, op.result_dtype(2)));
  return results;
}
INLET_TF_OP_WITH(UniqueV2,
                 "(x: T, axis: Taxis) -> (y: T, idx: out_idx) "
                 "{Taxis: type = int64, out_idx: type = int32}",
                 LowerUnique);
INLET_TF_OP_WITH(UniqueWithCounts,
                 "(x: T) -> (y: T, idx: out_idx, count: out_idx) {out_idx: type = int32}",
                 LowerUnique);
INLET_TF_OP_WITH(UniqueWithCountsV2,
                 "(x: T, axis: Taxis) -> (y: T, idx: out_idx, count: out_idx) "
                 "{Taxis: type = int64, out_idx: type = int32}",
                 LowerUnique);

}  // namespace
}  // namespace inlet::tf

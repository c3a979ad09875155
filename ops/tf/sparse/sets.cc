// Sparse tensors whose last axis holds the items of a set or of a sequence.

#include "ops/host/numeric.h"
#include "ops/tf/sparse/components.h"

namespace inlet::tf {
namespace {

Value AllButLast(Lowering& op, Value x) { return op.SliceAxis(x, -1, 0, -1); }

// Integers that compare as the values do.
Value KeysOf(Lowering& op, Value values) {
  if (values.dtype() == DType::kString) return op.Apply1(host::kSortKeys, {values});
  return IsInteger(values.dtype()) ? op.Cast(values, DType::kInt64) : op.Unique(values).indices;
}

// The entries that have the same value in the same set form a group.
Groups GroupMembers(Lowering& op, Value sets, Value values) {
  return GroupRows(op, op.Concat({sets, op.ExpandDims(KeysOf(op, values), {1})}, 1));
}

// TensorFlow takes each run of entries for a set or a sequence of its own.
Sparse ReadRuns(Lowering& op, int first = 0) {
  const Sparse x = ReadSparse(op, first);
  CheckInOrder(op, AllButLast(op, x.indices));
  return x;
}

Sparse ReadSets(Lowering& op, std::string_view name, int first) {
  if (!op.has_input(name)) return ReadRuns(op, first);
  const Value dense = op.input(name), shape = op.ShapeOf(dense);
  return CheckedSparse(op, op.NonZero(op.Full(shape, true, DType::kBool)), Flatten(op, dense),
                       shape);
}

Results CombineSets(Lowering& op) {
  const Sparse a = ReadSets(op, "set1", 0), b = ReadSets(op, "set2", op.has_input("set1") ? 1 : 3);
  const Value outer = AllButLast(op, a.shape);
  Check(op, op.Eq(outer, AllButLast(op, EnsureShapeOf(op, b.shape, a.shape))),
        "the two shapes may differ only in their last size");
  const Value sets = AllButLast(op, op.Concat({a.indices, b.indices}, 0));
  const Value values = op.Concat({a.values, b.values}, 0);
  const Groups members = GroupMembers(op, sets, values);
  const Value in_a = op.Lt(members.firsts, a.values.dim(0));
  const Value in_b = op.Ge(MaxGroups(op, members, op.Iota(values.dim(0))), a.values.dim(0));
  const std::string_view kind = op.choice("set_operation", {"a-b", "b-a", "intersection", "union"});
  const Value is_kept = kind == "union"          ? op.Or(in_a, in_b)
                        : kind == "intersection" ? op.And(in_a, in_b)
                                                 : op.Not(kind == "a-b" ? in_b : in_a);
  const Value kept = op.Gather(members.firsts, Positions(op, is_kept));
  const Value kept_sets = op.Gather(sets, kept);
  const Groups rows = GroupRows(op, kept_sets);
  const Value places = op.Sub(op.Iota(kept.dim(0)), op.Gather(rows.firsts, rows.ids));
  return {op.Concat({kept_sets, op.ExpandDims(places, {1})}, 1), op.Gather(values, kept),
          op.Vector({outer, Longest(op, op.Add(places, 1))})};
}

#define INLET_SET_RESULTS                                               \
  " -> (result_indices: int64, result_values: T, result_shape: int64) " \
  "{set_operation: string, ~validate_indices: bool = true} # The sets must be in order."
INLET_TF_OP_WITH(DenseToDenseSetOperation, "(set1: T, set2: T)" INLET_SET_RESULTS, CombineSets);
INLET_TF_OP_WITH(
    DenseToSparseSetOperation,
    "(set1: T, set2_indices: int64, set2_values: T, set2_shape: int64)" INLET_SET_RESULTS,
    CombineSets);
INLET_TF_OP_WITH(SparseToSparseSetOperation,
                 "(set1_indices: int64, set1_values: T, set1_shape: int64, set2_indices: int64, "
                 "set2_values: T, set2_shape: int64)" INLET_SET_RESULTS,
                 CombineSets);

INLET_TF_OP(SetSize,
            "(set_indices: int64, set_values: T, set_shape: int64) -> (size: int32) "
            "{~validate_indices: bool = true} # The sets must be in order.") {
  const Sparse x = ReadRuns(op);
  const Value sets = AllButLast(op, x.indices), firsts = GroupMembers(op, sets, x.values).firsts;
  return op.ScatterNd(op.Full(AllButLast(op, x.shape), 0, DType::kInt32), op.Gather(sets, firsts),
                      op.Full({firsts.dim(0)}, 1, DType::kInt32), "add");
}

INLET_TF_OP(EditDistance,
            "(hypothesis_indices: int64, hypothesis_values: T, hypothesis_shape: int64, "
            "truth_indices: int64, truth_values: T, truth_shape: int64) -> (output: float32) "
            "{normalize: bool = true} # The indices must be in order.") {
  const Sparse a = ReadRuns(op), b = ReadRuns(op, 3);
  const Value shape = AllButLast(op, op.Max(a.shape, EnsureShapeOf(op, b.shape, a.shape)));
  const Value pairs = AllButLast(op, op.Concat({a.indices, b.indices}, 0));
  const Groups groups = GroupRows(op, pairs);
  const Value is_truth = op.Cast(op.Ge(op.Iota(pairs.dim(0)), a.values.dim(0)), DType::kInt64);
  const Value truth_lengths = SumGroups(op, groups, is_truth);
  const Value items =
      op.Gather(KeysOf(op, op.Concat({a.values, b.values}, 0)), AscendingOrder(op, groups.ids));
  Value distances =
      op.Cast(op.Apply1(host::kEditDistance,
                        {items, SumGroups(op, groups, op.Sub(1, is_truth)), truth_lengths}),
              DType::kFloat32);
  if (op.attr("normalize").b())
    distances = op.Div(distances, op.Cast(truth_lengths, DType::kFloat32));
  return op.ScatterNd(op.Full(shape, 0, DType::kFloat32), op.Gather(pairs, groups.firsts),
                      distances, "replace");
}

}  // namespace
}  // namespace inlet::tf

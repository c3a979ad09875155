// Operators that combine the entries of sparse tensors.

#include "ops/tf/sparse/components.h"

namespace inlet::tf {
namespace {

// Two sparse operands, with zeros where only the other has an entry.
struct Union {
  Value indices, a, b, is_shared, shape;
};

// The largest of a vector up to each place. Each trip doubles how far back it has looked.
Value RunningMax(Lowering& op, Value x) {
  const Values last = op.While(
      {x, op.Scalar(1, DType::kInt64)},
      [&](absl::Span<const Value> state) { return op.Lt(state[1], x.dim(0)); },
      [&](absl::Span<const Value> state) {
        const Value earlier = op.Max(op.Sub(op.Iota(x.dim(0)), state[1]), 0);
        return Values{op.Max(state[0], op.Gather(state[0], earlier)), op.Mul(state[1], 2)};
      });
  return op.ok() ? EnsureShapeOf(op, last[0], x) : Value();
}

// TensorFlow merges two lists of indices as if both were sorted. An entry that is not above all
// those before it thus stays behind the highest of them: 3 1 5 and 1 3 4 give 1 3 1 4 5, where only
// the threes are joined. So entries group by that highest one, and by how far they are behind it.
Groups Merge(Lowering& op, Value all, Dim first_count) {
  const Value ids = GroupRows(op, all).ids, places = op.Iota(all.dim(0));
  const Value lift = op.Mul(op.Cast(op.Ge(places, first_count), DType::kInt64), all.dim(0));
  const Value highest = RunningMax(op, op.Add(ids, lift)), row = op.ExpandDims(highest, {0});
  const Value behind = op.Sub(places, op.Squeeze(op.SearchSorted(row, row, /*right=*/false), {0}));
  const Groups groups = GroupRows(op, op.Stack({op.Sub(highest, lift), behind}, 1));
  Check(op, op.Eq(ids, op.Gather(op.Gather(ids, groups.firsts), groups.ids)),
        "the indices of one operand must be in order, as tf.sparse.reorder leaves them");
  return groups;
}

Union ReadUnion(Lowering& op) {
  const Sparse a = ReadSparse(op), b = ReadSparse(op, 3);
  Check(op, op.Eq(a.shape, EnsureShapeOf(op, b.shape, a.shape)), "the two shapes must be equal");
  const Value all = op.Concat({a.indices, b.indices}, 0);
  const Groups groups = Merge(op, all, a.indices.dim(0));
  return {op.Gather(all, groups.firsts),
          SumGroups(op, groups, op.Pad(a.values, {0}, {b.values.dim(0)})),
          SumGroups(op, groups, op.Pad(b.values, {a.values.dim(0)}, {0})),
          op.Gt(LengthsOfRowIds(op, groups.ids, groups.firsts.dim(0)), 1), a.shape};
}

// The threshold spares an entry that only one side has.
INLET_TF_OP(SparseAdd,
            "(a_indices: int64, a_values: T, a_shape: int64, b_indices: int64, b_values: T, "
            "b_shape: int64, thresh: Treal) -> (sum_indices: int64, sum_values: T, sum_shape: "
            "int64) # One operand's indices are in order.") {
  const Union both = ReadUnion(op);
  const Value sums = op.Add(both.a, both.b);
  const Value is_large = op.Ge(op.Abs(sums), op.input("thresh", 0));
  const Value kept = Positions(op, op.Or(op.Not(both.is_shared), is_large));
  return {op.Gather(both.indices, kept), op.Gather(sums, kept), both.shape};
}

INLET_TF_OP(
    SparseSparseMaximum,
    "(a_indices: int64, a_values: T, a_shape: int64, b_indices: int64, b_values: T, b_shape: "
    "int64) -> (output_indices: int64, output_values: T) # One operand's indices are in order.") {
  const Union both = ReadUnion(op);
  return {both.indices, op.Max(both.a, both.b)};
}

INLET_TF_OP(
    SparseSparseMinimum,
    "(a_indices: int64, a_values: T, a_shape: int64, b_indices: int64, b_values: T, b_shape: "
    "int64) -> (output_indices: int64, output_values: T) # One operand's indices are in order.") {
  const Union both = ReadUnion(op);
  return {both.indices, op.Min(both.a, both.b)};
}

// For each of the rows `wanted`, the value of the same row among `indices`, or 0.
Value ValuesAt(Lowering& op, Value indices, Value values, Value wanted) {
  const Groups groups = GroupRows(op, op.Concat({wanted, indices}, 0));
  const Value is_given = op.Cast(op.Ge(op.Iota(groups.ids.dim(0)), wanted.dim(0)), DType::kInt64);
  Check(op, op.Le(SumGroups(op, groups, is_given), 1), "an index must not repeat");
  const Value sums = SumGroups(op, groups, op.Pad(values, {wanted.dim(0)}, {0}));
  return op.Gather(sums, op.Gather(groups.ids, op.Iota(wanted.dim(0))));
}

INLET_TF_OP(SparseAddGrad,
            "(backprop_val_grad: T, a_indices: int64, b_indices: int64, sum_indices: int64) -> "
            "(a_val_grad: T, b_val_grad: T)") {
  const Value indices = op.input("sum_indices", 2), gradient = op.input("backprop_val_grad", 1);
  CheckInOrder(op, indices);
  return {ValuesAt(op, indices, gradient, op.input("a_indices", 2)),
          ValuesAt(op, indices, gradient, op.input("b_indices", 2))};
}

INLET_TF_OP(SparseSliceGrad,
            "(backprop_val_grad: T, input_indices: int64, input_start: int64, output_indices: "
            "int64) -> (val_grad: T)") {
  return ValuesAt(op, op.Add(op.input("output_indices", 2), op.input("input_start", 1)),
                  op.input("backprop_val_grad", 1), op.input("input_indices", 2));
}

// The results are in the order of the sorted indices.
INLET_TF_OP(SparseSoftmax, "(sp_indices: int64, sp_values: T, sp_shape: int64) -> (output: T)") {
  const Sparse x = ReadSparse(op);
  const Groups rows = GroupRows(op, op.SliceAxis(x.indices, 1, 0, -1));
  const Value powers = op.Exp(op.Sub(x.values, op.Gather(MaxGroups(op, rows, x.values), rows.ids)));
  return op.Gather(op.Div(powers, op.Gather(SumGroups(op, rows, powers), rows.ids)),
                   RowOrder(op, x.indices));
}

// The operand with its reduced axes shrunk to size 1, so that indices repeat.
struct Collapsed {
  Sparse x;
  Value kept_axes;
};

Collapsed Collapse(Lowering& op) {
  const Sparse x = ReadSparse(op);
  const Dim rank = x.shape.dim(0);
  if (!rank.is_static() || rank.value() > op.module().limits().max_rank) {
    return {.kept_axes = op.Unsupported("a sparse tensor of unknown rank")};
  }
  const Value reduced = AxisMask(op, op.input("reduction_axes"), static_cast<int>(rank.value()));
  return {{op.Select(reduced, 0, x.indices), x.values, op.Select(reduced, 1, x.shape)},
          op.attr("keep_dims").b() ? op.Iota(rank) : Positions(op, op.Not(reduced))};
}

// The dense input may be far too large to make, so this scatters straight into the result.
template <core::Combine kCombine>
Results ReduceToDense(Lowering& op) {
  const auto [x, axes] = Collapse(op);
  Value start = op.Full(x.shape, 0, op.result_dtype());
  // The zeros that are not stored take no part in a maximum.
  if (kCombine == core::Combine::kMax) start = op.ScatterNd(start, x.indices, x.values, "replace");
  return op.Reshape(op.ScatterNd(start, x.indices, x.values, kCombine), op.Gather(x.shape, axes));
}
INLET_TF_OP_WITH(SparseReduceSum,
                 "(input_indices: int64, input_values: T, input_shape: int64, reduction_axes: "
                 "int32) -> (output: T) {keep_dims: bool = false}",
                 ReduceToDense<core::Combine::kAdd>);
INLET_TF_OP_WITH(SparseReduceMax,
                 "(input_indices: int64, input_values: T, input_shape: int64, reduction_axes: "
                 "int32) -> (output: T) {keep_dims: bool = false}",
                 ReduceToDense<core::Combine::kMax>);

template <Value (*reduce)(core::Builder&, const Groups&, Value)>
Results ReduceToSparse(Lowering& op) {
  const auto [x, axes] = Collapse(op);
  const Groups groups = GroupRows(op, x.indices);
  return {op.Gather(op.Gather(x.indices, groups.firsts), axes, 1), reduce(op, groups, x.values),
          op.Gather(x.shape, axes)};
}
INLET_TF_OP_WITH(
    SparseReduceSumSparse,
    "(input_indices: int64, input_values: T, input_shape: int64, reduction_axes: int32) -> "
    "(output_indices: int64, output_values: T, output_shape: int64) {keep_dims: bool = false}",
    ReduceToSparse<SumGroups>);
INLET_TF_OP_WITH(
    SparseReduceMaxSparse,
    "(input_indices: int64, input_values: T, input_shape: int64, reduction_axes: int32) -> "
    "(output_indices: int64, output_values: T, output_shape: int64) {keep_dims: bool = false}",
    ReduceToSparse<MaxGroups>);

// Counts the `values` of each row. `rows` is [n, 1] and `row_count` [1], or for a single row
// [n, 0] and [0].
Results CountValues(Lowering& op, Value rows, Value row_count) {
  const Value values = Flatten(op, AsInt64(op, op.input("values")));
  CheckNotNegative(op, values, "a value");
  const int64_t least = op.attr("minlength").i(), limit = op.attr("maxlength").i();
  const Value kept = limit < 0 ? op.Iota(values.dim(0)) : Positions(op, op.Lt(values, limit));
  const Value pairs = op.Gather(op.Concat({rows, op.ExpandDims(values, {1})}, 1), kept);
  const Groups groups = GroupRows(op, pairs);
  // No weights mean ones.
  const Value weights = op.Pad(Flatten(op, op.input("weights")), {0}, {values.dim(0)}, 1);
  const Value sums = SumGroups(op, groups, op.Gather(weights, kept));
  const Operand width = limit < 0 ? Operand(op.Max(op.Add(Longest(op, values), 1), least)) : limit;
  return {op.Gather(pairs, groups.firsts),
          op.attr("binary_output").b() ? op.FullLike(sums, 1) : sums,
          op.Vector({row_count, width})};
}

INLET_TF_OP(
    DenseCountSparseOutput,
    "(values: T, weights: output_type) -> (output_indices: int64, output_values: output_type, "
    "output_dense_shape: int64) {minlength: int = -1, maxlength: int = -1, binary_output: bool}") {
  const Value values = op.input("values");
  op.Require(op.Rank(values) == 1 || values.rank() == 2, "values must be a vector or a matrix");
  const Value indices = op.NonZero(op.Full(values.dims(), true, DType::kBool));
  return CountValues(op, op.SliceAxis(indices, 1, 0, -1),
                     op.SliceAxis(op.ShapeOf(values), 0, 0, -1));
}

INLET_TF_OP(SparseCountSparseOutput,
            "(indices: int64, values: T, dense_shape: int64, weights: output_type) -> "
            "(output_indices: int64, output_values: output_type, output_dense_shape: int64) "
            "{minlength: int = -1, maxlength: int = -1, binary_output: bool}") {
  const Sparse x = ReadSparse(op);
  const Value columns = op.Min(x.shape.dim(0) - 1, 1);
  return CountValues(op, op.SliceAxis(x.indices, 1, 0, columns),
                     op.SliceAxis(x.shape, 0, 0, columns));
}

INLET_TF_OP(RaggedCountSparseOutput,
            "(splits: int64, values: T, weights: output_type) -> (output_indices: int64, "
            "output_values: output_type, output_dense_shape: int64) {minlength: int = -1, "
            "maxlength: int = -1, binary_output: bool}") {
  const Value splits = op.input("splits", 1);
  const Value rows = host::PlacesOf(op, splits, op.input("values", 1).dim(0)).rows;
  return CountValues(op, op.ExpandDims(rows, {1}), op.Vector({splits.dim(0) - 1}));
}

}  // namespace
}  // namespace inlet::tf

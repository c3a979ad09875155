#include "ops/tf/sparse/components.h"

namespace inlet::tf {
namespace {

Value RowMajorPlaces(Lowering& op, Value indices, Value shape) {
  return op.Reduce("sum", op.Mul(indices, Strides(op, shape)), {1});
}

// Indices may also be a scalar or a vector into one axis, and one value may serve for all.
INLET_TF_OP(SparseToDense,
            "(sparse_indices: Tindices, output_shape: Tindices, sparse_values: T, "
            "default_value: T) -> (dense: T) {~validate_indices: bool = true} "
            "# The order of the indices is not validated.") {
  const Value shape = op.input("output_shape", 1);
  Value indices = op.input("sparse_indices");
  if (op.Rank(indices) < 2) indices = op.Reshape(indices, {-1, 1});
  indices = op.EnsureShape(indices, {-1, shape.dim(0)});
  return op.ScatterNd(op.Broadcast(op.input("default_value", 0), shape), indices,
                      op.Broadcast(op.input("sparse_values"), {indices.dim(0)}), "replace");
}

INLET_TF_OP(SparseTensorDenseAdd,
            "(a_indices: Tindices, a_values: T, a_shape: Tindices, b: T) -> (output: T)") {
  const Sparse a = ReadSparse(op);
  return op.ScatterNd(op.EnsureShape(op.input("b"), a.shape), a.indices, a.values, "add");
}

INLET_TF_OP(SparseTensorDenseMatMul,
            "(a_indices: Tindices, a_values: T, a_shape: int64, b: T) -> (product: T) "
            "{Tindices: type = int64, adjoint_a: bool = false, adjoint_b: bool = false}") {
  const Sparse a = ReadSparse(op);
  const Values sizes = AsIndices(op, a.shape, 2);
  const int outer = op.attr("adjoint_a").b() ? 1 : 0, inner = 1 - outer;
  Value b = op.input("b", 2);
  if (op.attr("adjoint_b").b()) b = Conjugate(op, op.Transpose(b, {1, 0}));
  const Value rows = op.Gather(EnsureSize(op, b, 0, sizes[inner]), op.Gather(a.indices, inner, 1));
  const Value scales = op.ExpandDims(outer == 1 ? Conjugate(op, a.values) : a.values, {1});
  return ScatterRows(op, op.Full({sizes[outer], b.dim(1)}, 0, b.dtype()),
                     op.Gather(a.indices, outer, 1), op.Mul(scales, rows), "add");
}

// The dense operand broadcasts to a shape that may be far too large to make.
Value WithDense(Lowering& op, const OpDef& binary) {
  const Sparse x = ReadSparse(op);
  const Value dense = op.input("dense"), sizes = op.ShapeOf(dense);
  const Dim missing = x.shape.dim(0) - sizes.dim(0);
  CheckNotNegative(op, op.Materialize(missing), "the number of axes that dense lacks");
  const Value shape = op.Pad(sizes, {missing}, {0}, 1), repeats = op.Eq(shape, 1);
  Check(op, op.Or(repeats, op.Eq(shape, x.shape)), "dense must broadcast to sp_shape");
  Check(op, op.And(op.Ge(x.indices, 0), op.Lt(x.indices, x.shape)), "an index is out of range");
  const Value places = RowMajorPlaces(op, op.Select(repeats, 0, x.indices), shape);
  return op.Binary(binary, x.values, op.Gather(Flatten(op, dense), places));
}
INLET_TF_OP(SparseDenseCwiseAdd,
            "(sp_indices: int64, sp_values: T, sp_shape: int64, dense: T) -> (output: T)") {
  return WithDense(op, core::kAdd);
}
INLET_TF_OP(SparseDenseCwiseMul,
            "(sp_indices: int64, sp_values: T, sp_shape: int64, dense: T) -> (output: T)") {
  return WithDense(op, core::kMul);
}
INLET_TF_OP(SparseDenseCwiseDiv,
            "(sp_indices: int64, sp_values: T, sp_shape: int64, dense: T) -> (output: T)") {
  return WithDense(op, core::kDiv);
}

INLET_TF_OP(SparseReorder,
            "(input_indices: int64, input_values: T, input_shape: int64) "
            "-> (output_indices: int64, output_values: T)") {
  const Sparse x = ReadSparse(op);
  const Value order = RowOrder(op, x.indices);
  return {op.Gather(x.indices, order), op.Gather(x.values, order)};
}

INLET_TF_OP(SparseReshape,
            "(input_indices: int64, input_shape: int64, new_shape: int64) "
            "-> (output_indices: int64, output_shape: int64)") {
  const Value old_shape = op.input("input_shape", 1), wanted = op.input("new_shape", 1);
  const Value size = op.ReduceAll("prod", old_shape);
  const Value rest = op.Div(size, op.Max(op.ReduceAll("prod", op.Abs(wanted)), 1));
  const Value shape = op.Select(op.Eq(wanted, -1), rest, wanted);
  Check(op, op.Eq(op.ReduceAll("prod", shape), size), "new_shape must keep the number of elements");
  const Value places =
      op.ExpandDims(RowMajorPlaces(op, op.input("input_indices", 2), old_shape), {1});
  return {op.Rem(op.Div(places, op.Max(Strides(op, shape), 1)), op.Max(shape, 1)), shape};
}

// The entries in a box, with indices that count from its corner.
Sparse Cut(Lowering& op, const Sparse& x, Value start, Value size) {
  const Value shifted = op.Sub(x.indices, start);
  const Value kept =
      Positions(op, op.Reduce("all", op.And(op.Ge(shifted, 0), op.Lt(shifted, size)), {1}));
  return {op.Gather(shifted, kept), op.Gather(x.values, kept),
          op.Max(op.Min(op.Sub(x.shape, start), size), 0)};
}

INLET_TF_OP(SparseSlice,
            "(indices: int64, values: T, shape: int64, start: int64, size: int64) -> "
            "(output_indices: int64, output_values: T, output_shape: int64)") {
  const Sparse x = ReadSparse(op);
  const auto [indices, values, shape] =
      Cut(op, x, op.EnsureShape(op.input("start"), {x.shape.dim(0)}),
          op.EnsureShape(op.input("size"), {x.shape.dim(0)}));
  return {indices, values, shape};
}

// For each axis of `shape`, whether it is `axis`.
Value IsAxis(Lowering& op, Value shape, Value axis) {
  const Value mask = op.Eq(op.Iota(shape.dim(0)), FromEnd(op, axis, shape.dim(0)));
  Check(op, op.ReduceAll("any", mask), "the axis is out of range");
  return mask;
}

// The first pieces are one longer, if the size does not divide.
INLET_TF_OP(SparseSplit,
            "(split_dim: int64, indices: int64, values: T, shape: int64) -> (output_indices: "
            "num_split * int64, output_values: num_split * T, output_shape: num_split * int64)") {
  const Sparse x = ReadSparse(op, 1);
  const int count = op.result_count() / 3;
  const Value is_split = IsAxis(op, x.shape, AsIndex(op, op.input("split_dim")));
  const Value least = op.Div(x.shape, count), longer = op.Rem(x.shape, count);
  Values results(op.result_count());
  for (int i = 0; i < count && op.ok(); ++i) {
    const Value start = op.Select(is_split, op.Add(op.Mul(least, i), op.Min(longer, i)), 0);
    const Value size = op.Add(least, op.Cast(op.Gt(longer, i), DType::kInt64));
    const Sparse piece = Cut(op, x, start, op.Select(is_split, size, x.shape));
    results[i] = piece.indices;
    results[count + i] = piece.values;
    results[2 * count + i] = piece.shape;
  }
  return results;
}

INLET_TF_OP(SparseConcat,
            "(indices: N * int64, values: N * T, shapes: N * int64) -> (output_indices: int64, "
            "output_values: T, output_shape: int64) {concat_dim: int}") {
  Values indices = op.inputs("indices");
  const Values values = op.inputs("values"), shapes = op.inputs("shapes");
  if (!op.Require(!indices.empty(), "has nothing to join")) return {};
  const Value first = CheckedSparse(op, indices[0], values[0], shapes[0]).shape;
  const Value is_joined = IsAxis(op, first, op.Scalar(op.attr("concat_dim").i(), DType::kInt64));
  Value offset = op.FullLike(first, 0);
  for (size_t i = 0; i < indices.size(); ++i) {
    const Sparse x = CheckedSparse(op, indices[i], values[i], EnsureShapeOf(op, shapes[i], first));
    Check(op, op.Or(is_joined, op.Eq(x.shape, first)), "the shapes differ along another axis");
    indices[i] = op.Add(x.indices, offset);
    offset = op.Add(offset, op.Select(is_joined, x.shape, 0));
  }
  const Value all = op.Concat(indices, 0), order = RowOrder(op, all);
  return {op.Gather(all, order), op.Gather(op.Concat(values, 0), order),
          op.Select(is_joined, offset, first)};
}

// `indices` is a matrix whose first column has each entry's row.
Values FillEmptyRows(Lowering& op, Value indices, Value values, Value row_count) {
  const Value rows = op.Gather(indices, 0, 1);
  const Value empty = ScatterRows(op, op.Full({row_count}, true, DType::kBool), rows,
                                  op.Full({rows.dim(0)}, false, DType::kBool), "replace");
  const Value added = op.Select(op.Eq(op.Iota(indices.dim(1)), 0), op.NonZero(empty), 0);
  const Value all = op.Concat({indices, added}, 0);
  const Value defaults = op.Broadcast(op.input("default_value", 0), {added.dim(0)});
  const Value order = AscendingOrder(op, op.Gather(all, 0, 1));
  return {op.Gather(all, order), op.Gather(op.Concat({values, defaults}, 0), order), empty,
          op.Gather(InverseOrder(op, order), op.Iota(rows.dim(0)))};
}

INLET_TF_OP(SparseFillEmptyRows,
            "(indices: int64, values: T, dense_shape: int64, default_value: T) -> (output_indices: "
            "int64, output_values: T, empty_row_indicator: bool, reverse_index_map: int64)") {
  const Sparse x = ReadSparse(op);
  return FillEmptyRows(op, x.indices, x.values, op.Gather(x.shape, 0));
}

INLET_TF_OP(
    RaggedFillEmptyRows,
    "(value_rowids: int64, values: T, nrows: int64, default_value: T) -> (output_value_rowids: "
    "int64, output_values: T, empty_row_indicator: bool, reverse_index_map: int64)") {
  const Value values = op.input("values", 1);
  const Value rows = op.EnsureShape(op.input("value_rowids"), {values.dim(0)});
  Values results = FillEmptyRows(op, op.ExpandDims(rows, {1}), values, op.input("nrows", 0));
  results[0] = op.Squeeze(results[0], {1});
  return results;
}

Results FillEmptyRowsGradient(Lowering& op) {
  const Value places = op.input("reverse_index_map", 1), gradient = op.input("grad_values", 1);
  const Value of_defaults =
      ScatterRows(op, gradient, places, op.Full({places.dim(0)}, 0, gradient.dtype()), "replace");
  return {op.Gather(gradient, places), op.ReduceAll("sum", of_defaults)};
}
INLET_TF_OP_WITH(SparseFillEmptyRowsGrad,
                 "(reverse_index_map: int64, grad_values: T) -> (d_values: T, d_default_value: T)",
                 FillEmptyRowsGradient);
INLET_TF_OP_WITH(RaggedFillEmptyRowsGrad,
                 "(reverse_index_map: int64, grad_values: T) -> (d_values: T, d_default_value: T)",
                 FillEmptyRowsGradient);

}  // namespace
}  // namespace inlet::tf

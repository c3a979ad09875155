#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// A sparse tensor is three operands in a row: indices [n, rank], values [n] and a shape [rank].

struct Sparse {
  Value indices, values, shape;
};

Sparse ReadSparse(Lowering& op) {
  const Value indices = AsInt64(op, op.EnsureRank(op.input(0), 2));
  const Value shape = op.EnsureShape(AsInt64(op, op.input(2)), {indices.dim(1)});
  const Value values = op.EnsureShape(op.input(1), {indices.dim(0)});
  return {op.EnsureShape(indices, {values.dim(0), shape.dim(0)}), values, shape};
}

Value RowMajorPlaces(Lowering& op, Value indices, Value shape) {
  return op.Reduce("sum", op.Mul(indices, Strides(op, shape)), {1});
}

// Equal keys keep their order.
Value AscendingOrder(Lowering& op, Value keys) {
  return op.TopK(op.Neg(keys), keys.dim(0)).indices;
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

Value WithDense(Lowering& op, const OpDef& binary) {
  const Sparse x = ReadSparse(op);
  return op.Binary(binary, x.values,
                   op.GatherNd(op.Broadcast(op.input("dense"), x.shape), x.indices));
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

// The dense input may be far too large to make, so this scatters straight into the result.
INLET_TF_OP(SparseReduceSum,
            "(input_indices: int64, input_values: T, input_shape: int64, "
            "reduction_axes: int32) -> (output: T) {keep_dims: bool = false}") {
  const Sparse x = ReadSparse(op);
  const Dim rank = x.shape.dim(0);
  if (!rank.is_static() || rank.value() > op.module().limits().max_rank) {
    return op.Unsupported("a sparse tensor of unknown rank");
  }
  const Value reduced = AxisMask(op, op.input("reduction_axes"), static_cast<int>(rank.value()));
  const Value zeros = op.Full(op.Select(reduced, 1, x.shape), 0, x.values.dtype());
  const Value sums = op.ScatterNd(zeros, op.Select(reduced, 0, x.indices), x.values, "add");
  if (op.attr("keep_dims").b()) return sums;
  return op.Reshape(sums, op.Gather(x.shape, Positions(op, op.Not(reduced))));
}

INLET_TF_OP(SparseReorder,
            "(input_indices: int64, input_values: T, input_shape: int64) "
            "-> (output_indices: int64, output_values: T)") {
  const Sparse x = ReadSparse(op);
  // One stable sort for each axis, from the last: a place in the dense tensor may not fit 64 bits.
  const auto sort_by = [&](Value order, Operand axis) {
    return op.Gather(order, AscendingOrder(op, op.Gather(op.Gather(x.indices, axis, 1), order)));
  };
  const Dim rank = x.shape.dim(0);
  Value order = op.Iota(x.indices.dim(0));
  if (rank.is_static() && rank.value() <= op.module().limits().max_rank) {
    for (int64_t axis = rank.value() - 1; axis >= 0; --axis) order = sort_by(order, axis);
  } else {
    order = Repeat(op, op.Materialize(rank), {order}, [&](Value i, absl::Span<const Value> state) {
      return Values{sort_by(state[0], op.Sub(rank - 1, i))};
    })[0];
  }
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

INLET_TF_OP(SparseSlice,
            "(indices: int64, values: T, shape: int64, start: int64, size: int64) "
            "-> (output_indices: int64, output_values: T, output_shape: int64)") {
  const Sparse x = ReadSparse(op);
  const Value start = op.EnsureShape(op.input("start"), {x.shape.dim(0)});
  const Value size = op.EnsureShape(op.input("size"), {x.shape.dim(0)});
  const Value shifted = op.Sub(x.indices, start);
  const Value kept =
      Positions(op, op.Reduce("all", op.And(op.Ge(shifted, 0), op.Lt(shifted, size)), {1}));
  return {op.Gather(shifted, kept), op.Gather(x.values, kept),
          op.Max(op.Min(op.Sub(x.shape, start), size), 0)};
}

INLET_TF_OP(SparseFillEmptyRows,
            "(indices: int64, values: T, dense_shape: int64, default_value: T) "
            "-> (output_indices: int64, output_values: T, empty_row_indicator: bool, "
            "reverse_index_map: int64)") {
  const Sparse x = ReadSparse(op);
  const Value rows = op.Gather(x.indices, 0, 1);
  const Value empty = ScatterRows(op, op.Full({op.Gather(x.shape, 0)}, true, DType::kBool), rows,
                                  op.Full({rows.dim(0)}, false, DType::kBool), "replace");
  const Value added = op.Select(op.Eq(op.Iota(x.shape.dim(0)), 0), op.NonZero(empty), 0);
  const Value indices = op.Concat({x.indices, added}, 0);
  const Value defaults = op.Broadcast(op.input("default_value", 0), {added.dim(0)});
  const Value order = AscendingOrder(op, op.Gather(indices, 0, 1));
  const Value places = ScatterRows(op, order, order, op.Iota(order.dim(0)), "replace");
  return {op.Gather(indices, order), op.Gather(op.Concat({x.values, defaults}, 0), order), empty,
          op.Gather(places, op.Iota(rows.dim(0)))};
}

}  // namespace
}  // namespace inlet::tf

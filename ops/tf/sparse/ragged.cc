// A ragged tensor is its values and, for each ragged axis, the splits of that axis into rows.

#include <string>
#include <vector>

#include "ops/tf/sparse/components.h"

namespace inlet::tf {
namespace {

Values ReadSplits(Lowering& op, std::string_view name) {
  Values all = op.inputs(name);
  op.Require(!all.empty(), "has no row splits");
  for (Value& splits : all) splits = AsInt64(op, op.EnsureRank(splits, 1));
  return all;
}

Value EvenSplits(Lowering& op, Dim rows, Dim length) { return op.Mul(op.Iota(rows + 1), length); }

INLET_TF_OP(RaggedRange,
            "(starts: T, limits: T, deltas: T) -> (rt_nested_splits: Tsplits, rt_dense_values: T) "
            "{T: type = int32, Tsplits: type = int64}") {
  const DType dtype = op.result_dtype(1), wide = IsFloat(dtype) ? dtype : DType::kInt64;
  Value starts = op.Cast(op.input("starts"), wide), deltas = op.Cast(op.input("deltas"), wide);
  Check(op, op.Ne(deltas, 0), "a delta must not be 0");
  const Value spans = op.Sub(op.Cast(op.input("limits"), wide), starts);
  const Value steps =
      IsFloat(dtype) ? op.Ceil(op.Div(spans, deltas)) : op.Neg(op.FloorDiv(op.Neg(spans), deltas));
  op.Require(steps.rank() <= 1, "starts, limits and deltas must be scalars or vectors");
  const Value lengths = Flatten(op, op.Max(op.Cast(steps, DType::kInt64), 0));
  const Value splits = host::SplitsOfLengths(op, lengths);
  const host::Places items = host::PlacesOf(op, splits, op.ReduceAll("sum", lengths));
  for (Value* each : {&starts, &deltas}) {
    if (each->rank() != 0) *each = op.Gather(op.Broadcast(*each, {lengths.dim(0)}), items.rows);
  }
  return {op.Cast(splits, op.result_dtype()),
          op.Cast(op.Add(starts, op.Mul(op.Cast(items.columns, wide), deltas)), dtype)};
}

INLET_TF_OP(RaggedGather,
            "(params_nested_splits: PARAMS_RAGGED_RANK * Tsplits, params_dense_values: Tvalues, "
            "indices: Tindices) -> (output_nested_splits: OUTPUT_RAGGED_RANK * Tsplits, "
            "output_dense_values: Tvalues) {Tsplits: type = int64}") {
  const Value indices = op.input("indices");
  Values results;
  for (int axis = 1; axis < op.Rank(indices); ++axis) {
    results.push_back(EvenSplits(op, Product(DimsOf(indices, 0, axis)), indices.dim(axis)));
  }
  Value chosen = Flatten(op, indices);
  for (const Value splits : ReadSplits(op, "params_nested_splits")) {
    const Value lengths = op.Gather(host::RowLengths(op, splits), chosen);
    results.push_back(host::SplitsOfLengths(op, lengths));
    const host::Places items = host::PlacesOf(op, results.back(), op.ReduceAll("sum", lengths));
    chosen = op.Add(op.Gather(op.Gather(splits, chosen), items.rows), items.columns);
  }
  for (Value& splits : results) splits = op.Cast(splits, op.result_dtype());
  results.push_back(op.Gather(op.input("params_dense_values"), chosen));
  return results;
}

INLET_TF_OP(RaggedTensorToSparse,
            "(rt_nested_splits: RAGGED_RANK * Tsplits, rt_dense_values: T) -> (sparse_indices: "
            "int64, sparse_values: T, sparse_dense_shape: int64) {Tsplits: type = int64}") {
  const Values nested = ReadSplits(op, "rt_nested_splits");
  const Value values = op.input("rt_dense_values");
  if (!op.Require(op.Rank(values) > 0, "the values must not be a scalar") || !op.ok()) return {};
  Value indices = RampColumn(op, nested[0].dim(0) - 1);
  Sizes shape = {indices.dim(0)};
  const auto add_axis = [&](Value splits, Dim count, Operand size) {
    const host::Places items = host::PlacesOf(op, splits, count);
    indices = op.Concat({op.Gather(indices, items.rows), op.ExpandDims(items.columns, {1})}, 1);
    shape.parts.push_back(size);
  };
  for (size_t i = 0; i < nested.size(); ++i) {
    add_axis(nested[i], i + 1 < nested.size() ? nested[i + 1].dim(0) - 1 : values.dim(0),
             host::LongestRow(op, nested[i]));
  }
  for (const Dim size : DimsOf(values, 1)) {
    add_axis(EvenSplits(op, indices.dim(0), size), indices.dim(0) * size, size);
  }
  return {indices, Flatten(op, values), op.Vector(shape)};
}

// The lengths of the rows along each ragged axis, from splits or from row ids.
Values ReadPartitions(Lowering& op) {
  const Values tensors = op.inputs("row_partition_tensors");
  const std::vector<std::string>& kinds = op.attr("row_partition_types").strings();
  if (!op.Require(kinds.size() == tensors.size(), "needs a type for each row partition")) return {};
  Values lengths;
  Value row_count;
  for (size_t i = 0; i < kinds.size(); ++i) {
    const Value tensor = AsInt64(op, tensors[i]);
    if (kinds[i] == "FIRST_DIM_SIZE" && i == 0) {
      row_count = AsIndex(op, tensor);
    } else if (kinds[i] == "ROW_SPLITS") {
      lengths.push_back(host::RowLengths(op, op.EnsureRank(tensor, 1)));
      row_count = op.ReduceAll("sum", lengths.back());
    } else if (kinds[i] == "VALUE_ROWIDS" && i > 0) {
      const Value ids = op.EnsureRank(tensor, 1);
      lengths.push_back(LengthsOfRowIds(op, ids, row_count));
      row_count = op.Materialize(ids.dim(0));
    } else {
      op.Unsupported(absl::StrCat("the row partition ", Quoted(kinds[i]), " in this place"));
    }
  }
  op.Require(!lengths.empty(), "has no row partition");
  return lengths;
}

// Axis by axis, this finds which item each place of the result shows. Padding shows an item that is
// added after the last: an empty row, and in the end the default value.
INLET_TF_OP(
    RaggedTensorToTensor,
    "(shape: Tshape, values: T, default_value: T, row_partition_tensors: num_row_partition_tensors "
    "* Tindex) -> (result: T) {row_partition_types: list(string)}") {
  const Values lengths = ReadPartitions(op);
  const Value values = op.input("values"), shape = op.input("shape");
  if (!op.Require(op.Rank(values) > 0, "the values must not be a scalar") || !op.ok()) return {};
  const int ragged_rank = static_cast<int>(lengths.size()), rank = ragged_rank + values.rank();
  const Values wanted =
      AsIndices(op, op.Rank(shape) == 0 ? op.Vector(Ints(rank, -1)) : shape, rank);
  const auto range = [&](int axis, Operand natural) {
    return op.Iota(Choose(op, op.Lt(wanted[axis], 0), natural, wanted[axis]));
  };
  Value shown = op.Min(range(0, lengths[0].dim(0)), lengths[0].dim(0));
  for (int i = 0; i < ragged_rank; ++i) {
    const Value row = op.ExpandDims(shown, {-1}), place = range(i + 1, Longest(op, lengths[i]));
    shown = op.Select(op.Lt(place, op.Gather(op.Pad(lengths[i], {0}, {1}), row)),
                      op.Add(op.Gather(host::SplitsOfLengths(op, lengths[i]), row), place),
                      (i + 1 < ragged_rank ? lengths[i + 1] : values).dim(0));
  }
  const Value padding = op.Broadcast(op.input("default_value"), Joined({{1}, DimsOf(values, 1)}));
  Sizes stated = Ints(ragged_rank + 1, -1);
  stated.parts.insert(stated.parts.end(), wanted.begin() + ragged_rank + 1, wanted.end());
  return op.EnsureShape(op.Gather(op.Concat({values, padding}, 0), shown), stated);
}

}  // namespace
}  // namespace inlet::tf

#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

Value Bound(Lowering& op, bool right) {
  const Value places = op.SearchSorted(op.input("sorted_inputs", 2), op.input("values", 2), right);
  return op.Cast(places, op.result_dtype());
}
INLET_TF_OP(LowerBound,
            "(sorted_inputs: T, values: T) -> (output: out_type) {out_type: type = int32}") {
  return Bound(op, /*right=*/false);
}
INLET_TF_OP(UpperBound,
            "(sorted_inputs: T, values: T) -> (output: out_type) {out_type: type = int32}") {
  return Bound(op, /*right=*/true);
}

INLET_TF_OP(Bucketize, "(input: T) -> (output: int32) {boundaries: list(float)}") {
  const Value x = op.input("input");
  const std::vector<double>& boundaries = op.attr("boundaries").floats();
  op.Require(absl::c_is_sorted(boundaries), "boundaries must be sorted");
  const DType dtype = x.dtype() == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
  const Value sorted = op.Const(
      Tensor::FromDoubles(dtype, {1, static_cast<int64_t>(boundaries.size())}, boundaries));
  const Value buckets = op.SearchSorted(sorted, op.Reshape(op.Cast(x, dtype), {1, -1}), true);
  return op.Reshape(op.Cast(buckets, DType::kInt32), op.ShapeOf(x));
}

// A weight for each of `count` values: ones if none are given.
Value Weights(Lowering& op, Dim count) {
  const Value weights = Flatten(op, op.input("weights"));
  const Dim given = weights.dim(0);
  if (given == 0) return op.Full({count}, 1, weights.dtype());
  if (given == count) return weights;
  Check(op, op.Or(op.Eq(given, 0), op.Eq(given, count)), "weights must be empty or one per value");
  return op.EnsureShape(op.Pad(weights, {0}, {count - given}, 1), {count});
}

// [row_count, size]. `rows` broadcasts against `values`, of which large ones go to a spare bin.
Value CountByRow(Lowering& op, Value values, Value rows, Operand row_count) {
  const Value size = AsIndex(op, op.input("size"));
  CheckNotNegative(op, size, "size");
  const Value bins = Flatten(op, op.Min(AsInt64(op, values), size));
  const Value places = op.Stack({Flatten(op, op.Broadcast(rows, op.ShapeOf(values))), bins}, 1);
  const DType dtype = op.result_dtype();
  const Value zeros = op.Full({row_count, op.Add(size, 1)}, 0, dtype);
  const Value counts =
      op.has_attr("binary_output") && op.attr("binary_output").b()
          ? op.ScatterNd(zeros, places, op.Full({bins.dim(0)}, 1, dtype), "replace")
          : op.ScatterNd(zeros, places, Weights(op, bins.dim(0)), "add");
  return op.SliceAxis(counts, 1, 0, -1);
}

Value CountAll(Lowering& op, Value values) {
  return op.Squeeze(CountByRow(op, values, op.Scalar(0, DType::kInt64), 1), {0});
}

INLET_TF_OP(Bincount, "(arr: int32, size: int32, weights: T) -> (bins: T)") {
  return CountAll(op, op.input("arr"));
}

INLET_TF_OP(DenseBincount,
            "(input: Tidx, size: Tidx, weights: T) -> (output: T) "
            "{binary_output: bool = false}") {
  const Value x = op.input("input");
  if (op.Rank(x) < 2) return CountAll(op, x);
  return CountByRow(op, op.EnsureRank(x, 2), op.ExpandDims(op.Iota(x.dim(0)), {1}), x.dim(0));
}

INLET_TF_OP(SparseBincount,
            "(indices: int64, values: Tidx, dense_shape: int64, size: Tidx, weights: T) "
            "-> (output: T) {binary_output: bool = false}") {
  const Value values = op.input("values", 1), shape = op.input("dense_shape", 1);
  if (!shape.dim(0).is_static()) return op.Unsupported("a sparse tensor of unknown rank");
  if (shape.dim(0) == 1) return CountAll(op, values);
  return CountByRow(op, values, op.Gather(op.input("indices", 2), 0, 1), op.Gather(shape, 0));
}

INLET_TF_OP(RaggedBincount,
            "(splits: int64, values: Tidx, size: Tidx, weights: T) -> (output: T) "
            "{binary_output: bool = false}") {
  const Value values = Flatten(op, op.input("values")), splits = op.input("splits", 1);
  const Value ends = op.ExpandDims(op.SliceAxis(splits, 0, 1, core::kToEnd), {0});
  const Value rows = op.SearchSorted(ends, op.ExpandDims(op.Iota(values.dim(0)), {0}), true);
  return CountByRow(op, values, op.Squeeze(rows, {0}), ends.dim(1));
}

INLET_TF_OP(HistogramFixedWidth,
            "(values: T, value_range: T, nbins: int32) -> (out: dtype) {dtype: type = int32}") {
  const Value values = Flatten(op, op.input("values")), count = AsIndex(op, op.input("nbins"));
  const Value range = op.EnsureShape(op.input("value_range"), {2});
  const Value low = op.Gather(range, 0), high = op.Gather(range, 1);
  Check(op, op.Lt(low, high), "value_range must be increasing");
  // The range may be wider than the largest number of its own dtype.
  const auto exact = [&](Value x) { return op.Cast(x, DType::kFloat64); };
  const Value width = op.Sub(op.Div(exact(high), exact(count)), op.Div(exact(low), exact(count)));
  const Value place = op.Div(op.Sub(exact(op.Max(values, low)), exact(low)), width);
  const Value bins = op.Cast(op.Min(place, exact(op.Sub(count, 1))), DType::kInt64);
  const DType dtype = op.result_dtype();
  return ScatterRows(op, op.Full({count}, 0, dtype), bins, op.Full({bins.dim(0)}, 1, dtype), "add");
}

}  // namespace
}  // namespace inlet::tf

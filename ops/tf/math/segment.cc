#include <cmath>
#include <string_view>

#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// What a reduction of nothing gives. For the extremes TensorFlow stops short of infinity.
Value Neutral(Lowering& op, Choice<core::Combine> combine, DType dtype) {
  if (combine == core::Combine::kAdd || combine == core::Combine::kMul)
    return op.Scalar(combine == core::Combine::kAdd ? 0 : 1, dtype);
  if (!IsFloat(dtype)) return combine == core::Combine::kMax ? op.Lowest(dtype) : op.Highest(dtype);
  const double largest = LargestFinite(dtype);
  return op.Scalar(combine == core::Combine::kMax ? -largest : largest, dtype);
}

// TensorFlow's running extreme starts afresh after a NaN, so that one counts only as the last.
Value FromLastNan(Lowering& op, Value data, Value ids, Value count, Value row, Value neutral) {
  const Value order = op.Reshape(op.Iota(ids.type().ElementCount()), op.ShapeOf(ids));
  const auto last_in_segment = [&](Value places, const Sizes& shape) {
    return op.Gather(ScatterRows(op, op.Full(shape, -1, DType::kInt64), ids, places, "max"), ids);
  };
  const Value is_last =
      AppendAxes(op, op.Eq(order, last_in_segment(order, {count})), op.Rank(data));
  const Value place = AppendAxes(op, order, data.rank());
  const Value last_nan = last_in_segment(op.Select(op.Eq(data, data), -1, place), {count, row});
  return op.Select(op.Or(op.Gt(place, last_nan), is_last), data, neutral);
}

Value CombineSegments(Lowering& op, Choice<core::Combine> combine, Value data, Value ids,
                      Value count, Value initial) {
  const Value row = op.SliceAxis(op.ShapeOf(data), 0, op.Rank(ids), core::kToEnd);
  if (IsFloat(data.dtype()) && (combine == core::Combine::kMin || combine == core::Combine::kMax)) {
    data = FromLastNan(op, data, ids, count, row, initial);
  }
  return ScatterRows(op, op.Broadcast(initial, {count, row}), ids, data, combine);
}

// Makes `ids` a vector, and `data` a matrix with a row for each id. Gives the shape that a row had,
// or null if both ranks are known and nothing was changed.
Value FlattenIfRankIsUnknown(Lowering& op, Value& data, Value& ids) {
  if (data.rank() >= 0 && ids.rank() >= 0) return {};
  const Value row_shape = op.SliceAxis(op.ShapeOf(data), 0, op.ShapeOf(ids).dim(0), core::kToEnd);
  ids = Flatten(op, ids);
  data = op.Reshape(data, {ids.dim(0), op.ReduceAll("prod", row_shape)});
  return row_shape;
}

// Rows with a negative id go to a spare segment at the front.
Value UnsortedSegments(Lowering& op, Choice<core::Combine> combine) {
  Value data = op.input("data");
  const Value count = AsIndex(op, op.input("num_segments"));
  Value ids = op.Add(op.Max(AsInt64(op, op.input("segment_ids")), -1), 1);
  CheckNotNegative(op, count, "num_segments");
  const Value row_shape = FlattenIfRankIsUnknown(op, data, ids);
  const Value all =
      CombineSegments(op, combine, data, ids, op.Add(count, 1), Neutral(op, combine, data.dtype()));
  const Value result = op.SliceAxis(all, 0, 1, core::kToEnd);
  return row_shape ? op.Reshape(result, {count, row_shape}) : result;
}

constexpr std::string_view kCountedSegments =
    "(data: T, segment_ids: Tindices, num_segments: Tnumsegments) -> (output: T) "
    "{Tnumsegments: type = int32}";

INLET_TF_OP(UnsortedSegmentSum, kCountedSegments) { return UnsortedSegments(op, "add"); }
INLET_TF_OP(UnsortedSegmentProd, kCountedSegments) { return UnsortedSegments(op, "mul"); }
INLET_TF_OP(UnsortedSegmentMax, kCountedSegments) { return UnsortedSegments(op, "max"); }
INLET_TF_OP(UnsortedSegmentMin, kCountedSegments) { return UnsortedSegments(op, "min"); }
INLET_TF_OP_WITH(SegmentSumV2, kCountedSegments, LowerUnsortedSegmentSum);
INLET_TF_OP_WITH(SegmentProdV2, kCountedSegments, LowerUnsortedSegmentProd);
INLET_TF_OP_WITH(SegmentMaxV2, kCountedSegments, LowerUnsortedSegmentMax);
INLET_TF_OP_WITH(SegmentMinV2, kCountedSegments, LowerUnsortedSegmentMin);

// The operands of a reduction over sorted ids, which may first pick rows by "indices".
class SortedSegments {
 public:
  explicit SortedSegments(Lowering& op)
      : op_(op), data_(op.input("data")), ids_(op.input("segment_ids", 1)) {
    if (op.has_input("indices")) data_ = op.Gather(data_, op.input("indices", 1));
    row_shape_ = FlattenIfRankIsUnknown(op, data_, ids_);
    count_ =
        op.has_input("num_segments") ? AsIndex(op, op.input("num_segments")) : IndexLimit(op, ids_);
    const Value previous = op.Gather(ids_, op.Max(op.Sub(op.Iota(ids_.dim(0)), 1), 0));
    Check(op, op.Le(previous, ids_), "segment_ids must be sorted");
  }

  Value Combine(Choice<core::Combine> combine) const {
    const Value data = op_.Cast(data_, WorkingDType(data_.dtype()));
    return Finish(
        CombineSegments(op_, combine, data, ids_, count_, Neutral(op_, combine, data.dtype())));
  }

  // An empty segment gives 0.
  Value Extreme(Choice<core::Combine> kind) const {
    const Value initial =
        kind == core::Combine::kMax ? op_.Lowest(data_.dtype()) : op_.Highest(data_.dtype());
    const Value extremes = CombineSegments(op_, kind, data_, ids_, count_, initial);
    return Finish(op_.Select(op_.Eq(Lengths(extremes), 0), 0, extremes));
  }

  Value Mean(bool by_root) const {
    const DType dtype = WorkingDType(data_.dtype());
    const Value sums =
        CombineSegments(op_, "add", op_.Cast(data_, dtype), ids_, count_, op_.Scalar(0, dtype));
    const Value lengths = op_.Cast(op_.Max(Lengths(sums), 1), dtype);
    return Finish(op_.Div(sums, by_root ? op_.Sqrt(lengths) : lengths));
  }

 private:
  Value Finish(Value result) const {
    if (row_shape_) result = op_.Reshape(result, {result.dim(0), row_shape_});
    return op_.Cast(result, data_.dtype());
  }

  // Shaped to broadcast against `result`.
  Value Lengths(Value result) const {
    const Value zeros = op_.Full({result.dim(0)}, 0, ids_.dtype());
    return AppendAxes(op_, ScatterRows(op_, zeros, ids_, op_.FullLike(ids_, 1), "add"),
                      op_.Rank(result));
  }

  Lowering& op_;
  Value data_, ids_, count_;
  Value row_shape_;  // Null unless data of unknown rank was flattened to a matrix.
};

constexpr std::string_view kSegments = "(data: T, segment_ids: Tindices) -> (output: T)";

INLET_TF_OP(SegmentSum, kSegments) { return SortedSegments(op).Combine("add"); }
INLET_TF_OP(SegmentProd, kSegments) { return SortedSegments(op).Combine("mul"); }
INLET_TF_OP(SegmentMax, kSegments) { return SortedSegments(op).Extreme("max"); }
INLET_TF_OP(SegmentMin, kSegments) { return SortedSegments(op).Extreme("min"); }
INLET_TF_OP(SegmentMean, kSegments) { return SortedSegments(op).Mean(/*by_root=*/false); }

constexpr std::string_view kSparseSegments =
    "(data: T, indices: Tidx, segment_ids: Tsegmentids) -> (output: T) "
    "{Tidx: type = int32, Tsegmentids: type = int32, ~sparse_gradient: bool = false}";
constexpr std::string_view kCountedSparseSegments =
    "(data: T, indices: Tidx, segment_ids: Tsegmentids, num_segments: Tnumsegments) -> (output: T) "
    "{Tidx: type = int32, Tnumsegments: type = int32, Tsegmentids: type = int32, "
    "~sparse_gradient: bool = false}";

INLET_TF_OP_WITH(SparseSegmentSum, kSparseSegments, LowerSegmentSum);
INLET_TF_OP_WITH(SparseSegmentMean, kSparseSegments, LowerSegmentMean);
INLET_TF_OP(SparseSegmentSqrtN, kSparseSegments) {
  return SortedSegments(op).Mean(/*by_root=*/true);
}
INLET_TF_OP_WITH(SparseSegmentSumWithNumSegments, kCountedSparseSegments, LowerSegmentSum);
INLET_TF_OP_WITH(SparseSegmentMeanWithNumSegments, kCountedSparseSegments, LowerSegmentMean);
INLET_TF_OP_WITH(SparseSegmentSqrtNWithNumSegments, kCountedSparseSegments,
                 LowerSparseSegmentSqrtN);

// Each row that was picked gets the gradient of its segment, over a power of that segment's length.
// The second version of the operators gives only those rows, and their indices in ascending order.
Results SparseSegmentGradient(Lowering& op, double power) {
  const Value gradient = op.input("grad"), ids = op.input("segment_ids", 1);
  Value rows = op.Gather(gradient, ids);
  if (power != 0) {
    const Value lengths = ScatterRows(op, op.Full({gradient.dim(0)}, 0, ids.dtype()), ids,
                                      op.FullLike(ids, 1), "add");
    const Value divisors = op.Pow(op.Cast(op.Gather(lengths, ids), rows.dtype()), power);
    rows = op.Div(rows, AppendAxes(op, divisors, op.Rank(rows)));
  }
  const auto sum_into = [&](Operand count, Value places) {
    const Value zeros =
        op.Full({count, op.SliceAxis(op.ShapeOf(rows), 0, 1, core::kToEnd)}, 0, rows.dtype());
    return ScatterRows(op, zeros, places, rows, "add");
  };
  const Value indices = AsInt64(op, op.input("indices", 1)), count = AsIndex(op, op.input(3));
  if (op.result_count() == 1) return sum_into(count, indices);
  Check(op, op.And(op.Ge(indices, 0), op.Lt(indices, count)), "an index is out of range");
  const auto picked = op.Unique(indices);
  const auto sorted = op.TopK(op.Neg(picked.values), picked.values.dim(0));
  return {op.Gather(sum_into(picked.values.dim(0), picked.indices), sorted.indices),
          op.Cast(op.Neg(sorted.values), op.result_dtype(1))};
}

constexpr std::string_view kSparseSegmentGradient =
    "(grad: T, indices: Tidx, segment_ids: Tsegmentids, output_dim0: int32) -> (output: T) {Tidx: "
    "type = int32, Tsegmentids: type = int32}";
constexpr std::string_view kSparseSegmentGradientV2 =
    "(grad: T, indices: Tidx, segment_ids: Tsegmentids, dense_output_dim0: int32) -> (output: T, "
    "sorted_unique_indices: Tidx) {Tidx: type = int32, Tsegmentids: type = int32}";

INLET_TF_OP(SparseSegmentSumGrad, kSparseSegmentGradient) { return SparseSegmentGradient(op, 0); }
INLET_TF_OP(SparseSegmentMeanGrad, kSparseSegmentGradient) { return SparseSegmentGradient(op, 1); }
INLET_TF_OP(SparseSegmentSqrtNGrad, kSparseSegmentGradient) {
  return SparseSegmentGradient(op, 0.5);
}
INLET_TF_OP_WITH(SparseSegmentSumGradV2, kSparseSegmentGradientV2, LowerSparseSegmentSumGrad);
INLET_TF_OP_WITH(SparseSegmentMeanGradV2, kSparseSegmentGradientV2, LowerSparseSegmentMeanGrad);
INLET_TF_OP_WITH(SparseSegmentSqrtNGradV2, kSparseSegmentGradientV2, LowerSparseSegmentSqrtNGrad);

}  // namespace
}  // namespace inlet::tf

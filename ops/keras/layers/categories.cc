// Preprocessing that turns numbers into categories, and categories into vectors.

#include <algorithm>
#include <cmath>
#include <vector>

#include "ops/keras/idioms.h"

namespace inlet::keras {

std::string_view OutputMode(Lowering& op) {
  const std::string_view mode = op.choice(
      "output_mode", {"int", "one_hot", "multi_hot", "count", "tf_idf", "binary", "tf-idf"});
  return mode == "binary" ? "multi_hot" : mode == "tf-idf" ? "tf_idf" : mode;
}

Value EncodeIds(Lowering& op, Value ids, int64_t depth, DType dtype, Value weights) {
  const std::string_view mode = OutputMode(op);
  if (mode == "int") return op.Cast(ids, dtype);
  if (op.Rank(ids) == 0) ids = op.ExpandDims(ids, {0});
  const int rank = ids.rank();
  if (mode == "one_hot" && ids.dim(-1) == 1 && (rank > 1 || !op.is_keras3())) {
    ids = op.Squeeze(ids, {-1});
  }
  Value hot = OneHot(op, ids, depth, -1, op.Scalar(1, dtype), op.Scalar(0, dtype));
  if (mode == "one_hot") return hot;
  if (weights) hot = op.Mul(hot, op.ExpandDims(op.Cast(weights, dtype), {-1}));
  const Value counts = op.Reduce("sum", hot, {rank > 1 ? 1 : 0});
  return mode == "multi_hot" ? op.Min(counts, 1) : counts;
}

namespace {

Value Encode(Lowering& op, Value ids, int64_t depth, Value weights = {}) {
  if (OutputMode(op) == "tf_idf") return op.Unsupported("the output_mode tf_idf");
  const bool is_int32 = op.is_keras3() && OutputMode(op) == "int";
  return EncodeIds(op, ids, depth, is_int32 ? DType::kInt32 : op.layer().ComputeDType(), weights);
}

INLET_KERAS_LAYER("CategoryEncoding",
                  "(inputs, count_weights = null) {num_tokens|max_tokens, output_mode = "
                  "'multi_hot', sparse = false}") {
  const Value ids = op.Cast(op.raw_input().value, DType::kInt64);
  const int64_t depth = op.positive("num_tokens");
  if (!op.is_keras3()) {
    op.Assert(op.ReduceAll("all", op.And(op.Ge(ids, 0), op.Lt(ids, depth))),
              "an input of CategoryEncoding is negative, or not below num_tokens");
  }
  return Encode(op, ids, depth, op.tensor("count_weights").value);
}

// Keras 2 keeps what it adapted to as [values, weights], and takes quantiles of that on loading.
Value AdaptedBoundaries(Lowering& op) {
  const Value summary = op.weight("summary", {2, Dim::Unknown()}, DType::kFloat32);
  if (!op.Require(summary.constant() != nullptr && summary.dim(1) != 0,
                  "it has no boundaries that are constant")) {
    return {};
  }
  const int64_t size = summary.dim(1).value(), bins = op.positive("num_bins");
  const double step = 1.0 / static_cast<double>(bins);
  if (static_cast<double>(size) * step < 1) return op.SliceAxis(op.Gather(summary, 0), 0, 0, -1);
  const Tensor& table = *summary.constant();
  std::vector<float> shares(size);
  float total = 0;
  for (int64_t i = 0; i < size; ++i) {
    shares[i] = total += static_cast<float>(table.DoubleAt(size + i));
  }
  for (float& share : shares) share /= total;
  std::vector<double> boundaries;
  int64_t above = 0;
  for (int64_t i = 0; i + 1 < static_cast<int64_t>(std::ceil(1 / step)); ++i) {
    const double share = step + static_cast<double>(i) * step;
    while (above + 1 < size && shares[above] <= share) ++above;
    const int64_t below = std::max<int64_t>(above - 1, 0);
    const double part = above == 0 ? 0 : (share - shares[below]) / (shares[above] - shares[below]);
    boundaries.push_back(
        std::lerp(table.DoubleAt(below), table.DoubleAt(above), std::min(part, 1.0)));
  }
  return op.Const(Tensor::FromDoubles(DType::kFloat32, {std::ssize(boundaries)}, boundaries));
}

INLET_KERAS_LAYER("Discretization",
                  "(inputs) {bin_boundaries = null, ~num_bins, ~epsilon, output_mode = 'int', "
                  "sparse = false} [const summary if bin_boundaries=null]") {
  const Value x = AsFloats(op, op.raw_input().value);
  const Value given = op.tensor("bin_boundaries", DType::kFloat32).value;
  const Value boundaries =
      op.Cast(op.EnsureRank(given ? given : AdaptedBoundaries(op), 1), x.dtype());
  if (!op.Require(boundaries.dim(0).is_static(), "the number of its boundaries must be known")) {
    return {};
  }
  const Value above = op.Not(op.Lt(op.ExpandDims(x, {-1}), boundaries));
  const Value bins = op.Reduce("sum", op.Cast(above, DType::kInt64), {-1});
  return Encode(op, bins, boundaries.dim(0).value() + 1);
}

}  // namespace
}  // namespace inlet::keras

#include <algorithm>
#include <numeric>
#include <utility>

#include "ops/core/builder.h"

namespace inlet::core {
namespace {

// Applies `softmax` or `log_softmax`, for which the last axis does not need a known rank.
Value Normalize(Builder& b, const OpDef& op, Value x, int64_t axis) {
  if (x.rank() >= 0 || axis != -1) return b.Apply1(op, {x}, {{"axis", b.Axis(axis, b.Rank(x))}});
  const Value shape = b.ShapeOf(x);
  const Value rows = b.Reduce("prod", b.SliceAxis(shape, 0, 0, -1), {0});
  const Value columns = b.Reshape(b.SliceAxis(shape, 0, -1, kToEnd), {1});
  return b.Reshape(b.Apply1(op, {b.Reshape(x, {rows, columns})}, {{"axis", 1}}), shape);
}

}  // namespace

Value Builder::Reduce(Choice<ReduceKind> kind, Value x, const Ints& axes, bool keep_dims) {
  if (axes.empty()) return x;
  const int rank = Rank(x);
  Ints sorted;
  for (const int64_t axis : axes) sorted.push_back(Axis(axis, rank));
  std::ranges::sort(sorted);
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  return Apply1(
      kReduce, {x},
      {{"kind", Spelling(kind.value)}, {"axes", std::move(sorted)}, {"keep_dims", keep_dims}});
}

Value Builder::ReduceAll(Choice<ReduceKind> kind, Value x) {
  if (x.rank() < 0) return Reduce(kind, Reshape(x, {-1}), {0});
  Ints axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  return Reduce(kind, x, axes);
}

Value Builder::ArgReduce(Choice<ArgReduceKind> kind, Value x, int64_t axis) {
  return Apply1(kArgReduce, {x}, {{"kind", Spelling(kind.value)}, {"axis", Axis(axis, Rank(x))}});
}

Value Builder::Cumulate(Choice<CumulateKind> kind, Value x, int64_t axis, bool exclusive,
                        bool reverse) {
  return Apply1(kCumulate, {x},
                {{"kind", Spelling(kind.value)},
                 {"axis", Axis(axis, Rank(x))},
                 {"exclusive", exclusive},
                 {"reverse", reverse}});
}

Value Builder::Softmax(Value x, int64_t axis) { return Normalize(*this, kSoftmax, x, axis); }

Value Builder::LogSoftmax(Value x, int64_t axis) { return Normalize(*this, kLogSoftmax, x, axis); }

Builder::Ranking Builder::TopK(Value x, Operand k) {
  Rank(x);
  const Values results = Apply(kTopK, {x, Scalar(k, DType::kInt64)});
  return ok() ? Ranking{results[0], results[1]} : Ranking();
}

Builder::Distinct Builder::Unique(Value x) {
  const Values results = Apply(kUnique, {EnsureRank(x, 1)});
  if (!ok()) return {};
  // The type rule cannot say that its two unknown sizes are the same.
  return {results[0], results[1], EnsureShape(results[2], {results[0].dim(0)})};
}

Value Builder::SearchSorted(Value sorted, Value values, bool right) {
  return Apply1(kSearchSorted, {EnsureRank(sorted, 2), EnsureRank(values, 2)}, {{"right", right}});
}

}  // namespace inlet::core

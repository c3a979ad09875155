#include "ops/tf/idioms/idioms.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "ops/composite/composites.h"

namespace inlet::tf {
namespace {

bool ProvablyNotNegative(Value x) {
  const Dims* content = x.type().content();
  return content != nullptr &&
         absl::c_all_of(*content, [](Dim element) { return ProvablyAtMost(0, element); });
}

}  // namespace

Value EnsureSize(core::Builder& b, Value x, int axis, Operand size) {
  const int rank = b.Rank(x);
  axis = b.Axis(axis, rank);
  if (!b.ok()) return {};
  std::vector<Operand> shape(rank, -1);
  shape[axis] = size;
  return b.EnsureShape(x, std::move(shape));
}

Value EnsureShapeOf(core::Builder& b, Value x, Value model) {
  if (model.rank() < 0 || (x.rank() >= 0 && x.dims() == model.dims())) return x;
  return b.EnsureShape(x, b.ShapeOf(model));
}

Value EnsureStatedShape(core::Builder& b, Value x, const PartialShape& shape) {
  return shape ? b.EnsureShape(x, *shape) : x;
}

Values EnsureSameRank(core::Builder& b, Values values) {
  int rank = -1;
  for (Value value : values) rank = std::max(rank, value.rank());
  if (rank < 0) return values;
  for (Value& value : values) {
    if (value.rank() < 0) value = b.EnsureRank(value, rank);
  }
  return values;
}

Values EnsureSameShape(core::Builder& b, Values values) {
  if (values.empty()) return values;
  for (Value value : values) values[0] = EnsureShapeOf(b, values[0], value);
  for (Value& value : values) value = EnsureShapeOf(b, value, values[0]);
  return values;
}

Value EnsureAxisPerRow(core::Builder& b, Value x, Value per_axis) {
  const Dim rows = per_axis.dim(0);
  if (x.rank() >= 0 || !rows.is_static()) return x;
  if (!b.Require(rows.value() <= b.module().limits().max_rank, "too many axes: ", rows)) return {};
  return b.EnsureRank(x, static_cast<int>(rows.value()));
}

void Check(core::Builder& b, Value condition, std::string_view message) {
  const Value holds = b.ReduceAll("all", condition);
  const bool always_runs = &b.region() == &b.module().main();
  if (b.Require(!always_runs || ContentOf(holds) != 0, message)) b.Assert(holds, message);
}

void CheckNotNegative(core::Builder& b, Value x, std::string_view what) {
  if (!ProvablyNotNegative(x)) Check(b, b.Ge(x, 0), absl::StrCat(what, " must not be negative"));
}

Value AsInt64(core::Builder& b, Value x) {
  b.Require(IsInteger(x.dtype()), "an index or size must be an integer, not ", x.dtype());
  return b.Cast(x, DType::kInt64);
}

Value AsIndex(core::Builder& b, Value x) { return b.Reshape(AsInt64(b, x), {}); }

Values AsIndices(core::Builder& b, Value vector, int count) {
  Values indices = b.Elements(b.EnsureShape(AsInt64(b, vector), {count}));
  indices.resize(count);
  return indices;
}

Operand SizeOf(core::Builder& b, Value x, int axis) {
  return x.rank() > axis ? Operand(x.dim(axis)) : Operand(b.Gather(b.ShapeOf(x), axis));
}

Value Choose(core::Builder& b, Value condition, Operand on_true, Operand on_false) {
  const Dim known = ContentOf(condition);
  if (known.is_static()) return b.Scalar(known == 0 ? on_false : on_true, DType::kInt64);
  return b.Select(condition, on_true, on_false);
}

Value FromEnd(core::Builder& b, Value index, Operand size) {
  if (ProvablyNotNegative(index)) return index;
  return Choose(b, b.Lt(index, 0), b.Add(index, size), index);
}

Value AxisMask(core::Builder& b, Value axes, int rank) {
  const Value column = b.Reshape(AsInt64(b, axes), {-1, 1});
  Check(b, b.And(b.Ge(column, -rank), b.Lt(column, rank)), "an axis is out of range");
  return b.Reduce("any", b.Eq(b.Mod(column, std::max(rank, 1)), b.Iota(rank)), {0});
}

Value Positions(core::Builder& b, Value mask) { return b.Squeeze(b.NonZero(mask), {1}); }

Value IndexLimit(core::Builder& b, Value indices) {
  return b.Add(b.Max(b.ReduceAll("max", AsInt64(b, indices)), -1), 1);
}

Value Strides(core::Builder& b, Value shape) {
  return b.Cumulate("prod", AsInt64(b, shape), 0, /*exclusive=*/true, /*reverse=*/true);
}

Value IsTrue(core::Builder& b, Value x) {
  if (x.rank() > 0) return b.Gt(x.type().ElementCount(), 0);
  const Value is_set = x.dtype() == DType::kBool ? x : b.Ne(x, 0);
  if (x.rank() == 0) return is_set;
  const Value shape = b.ShapeOf(x);
  return b.Select(b.Eq(shape.dim(0), 0), b.ReduceAll("any", is_set),
                  b.Gt(b.ReduceAll("prod", shape), 0));
}

Value ScatterRows(core::Builder& b, Value x, Value rows, Value updates,
                  Choice<core::Combine> combine) {
  return b.ScatterNd(x, b.ExpandDims(rows, {-1}), updates, combine);
}

Value ScatterUpdates(core::Builder& b, Value x, Value indices, Value updates,
                     Choice<core::Combine> combine) {
  if (const DType dtype = updates.dtype();
      IsFloat(dtype) && (combine == core::Combine::kMin || combine == core::Combine::kMax)) {
    const Value neutral = combine == core::Combine::kMax ? b.Lowest(dtype) : b.Highest(dtype);
    updates = b.Select(b.Eq(updates, updates), updates, neutral);
  }
  return b.ScatterNd(x, indices, updates, combine);
}

Value MainDiagonal(core::Builder& b, Value x) {
  const int rank = b.Rank(x);
  const Dim n = x.dim(-1);
  const Value flat = b.Reshape(x, Joined({DimsOf(x, 0, rank - 2), {n * n}}));
  return b.Gather(flat, b.Mul(b.Iota(n), n + 1), -1);
}

Value Conjugate(core::Builder& b, Value x) {
  return IsComplex(x.dtype()) ? b.Complex(b.Real(x), b.Neg(b.Imag(x))) : x;
}

double LargestFinite(DType dtype) {
  if (!IsFloat(dtype)) return 0;  // As that of a value which failed to build.
  const int fraction = FractionBits(dtype);
  const int exponent = (1 << (8 * ByteSize(dtype) - fraction - 2)) - 1;
  return std::ldexp(2 - std::ldexp(1, -fraction), exponent);
}

Value BitsOf(core::Builder& b, Value x) {
  if (ByteSize(x.dtype()) == 2) return b.Bitcast(x, DType::kInt16);
  return b.Bitcast(x, ByteSize(x.dtype()) == 4 ? DType::kInt32 : DType::kInt64);
}

Value IsFinite(core::Builder& b, Value x) {
  return composite::Apply1(b, composite::kIsFinite, {x});
}

AxisView::AxisView(core::Builder& b, Value x, Value axis) : b_(b), tensor_(x), rank_(x.rank()) {
  if (const Dim known = ContentOf(axis); known.is_static() && rank_ >= 0) {
    axis_ = b.Axis(known.value(), rank_);
    return;
  }
  const Value shape = b.ShapeOf(x);
  const Value position = FromEnd(b, AsIndex(b, axis), shape.dim(0));
  before_ = b.SliceAxis(shape, 0, 0, position);
  after_ = b.SliceAxis(shape, 0, b.Add(position, 1), core::kToEnd);
  tensor_ = b.Reshape(
      x, {b.ReduceAll("prod", before_), b.Gather(shape, position), b.ReduceAll("prod", after_)});
}

Value AxisView::Restore(Value result) const {
  if (!before_) return result;
  const Value shape = b_.Vector({before_, b_.SliceAxis(b_.ShapeOf(result), 0, 1, -1), after_});
  if (rank_ < 0 || result.rank() < 0) return b_.Reshape(result, shape);
  return b_.Reshape(result, b_.EnsureShape(shape, {rank_ + result.rank() - 3}));
}

}  // namespace inlet::tf

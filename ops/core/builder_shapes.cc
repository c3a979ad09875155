// Shapes, data movement and indexing.

#include <algorithm>
#include <numeric>
#include <utility>

#include "ops/core/builder.h"
#include "ops/core/known_sizes.h"
#include "ops/core/rules.h"

namespace inlet::core {
namespace {

// Only an axis that counts from the end needs the rank.
int64_t AxisOf(Builder& b, Value x, int64_t axis) {
  return x.rank() < 0 && axis >= 0 ? axis : b.Axis(axis, b.Rank(x));
}

Ints AxesOf(Builder& b, Value x, Ints axes) {
  for (int64_t& axis : axes) axis = AxisOf(b, x, axis);
  return axes;
}

// Whether `shape` is that of `x`, apart from at most `wildcards` entries of -1.
bool HasShape(Value x, const std::optional<Dims>& shape, int64_t wildcards) {
  return shape && x.rank() >= 0 && std::ranges::count(*shape, -1) <= wildcards &&
         std::ranges::equal(*shape, x.dims(), [](Dim a, Dim b) { return a == -1 || a == b; });
}

bool IsAll(const Sizes& sizes, int64_t length, Dim entry) {
  const std::optional<Dims> known = KnownSizes(sizes);
  return known && std::ssize(*known) == length && std::ranges::count(*known, entry) == length;
}

// `x` with a known rank, for which `sizes` has an entry for each axis.
Value RankedBy(Builder& b, Value x, const Sizes& sizes) {
  if (x.rank() >= 0) return x;
  const std::optional<Dims> known = KnownSizes(sizes);
  return b.EnsureRank(x, known ? static_cast<int>(known->size()) : b.Rank(x));
}

// The constant that `x` broadcasts to, if it is one element that repeats.
std::optional<Tensor> BroadcastSplat(Value x, const std::optional<Dims>& dims) {
  const Tensor* constant = x.constant();
  if (constant == nullptr || !dims || (constant->size() != 1 && !constant->is_splat())) return {};
  const std::optional<Shape> shape = Type(x.dtype(), *dims).StaticShape();
  if (!shape || BroadcastDims(x.dims(), *dims).value_or(x.dims()) != *dims) return {};
  Tensor element = *Tensor::Allocate(x.dtype(), {});
  CopyElements(x.dtype(), constant->bytes().data(), 1, element.mutable_bytes());
  absl::StatusOr<Tensor> splat = Tensor::Splat(element, *shape);
  return splat.ok() ? std::optional(*std::move(splat)) : std::nullopt;
}

bool TakesAll(Value x, const Ints& axes, const Sizes& starts, const Sizes& stops,
              const Sizes& steps) {
  const std::optional<Dims> ends = KnownSizes(stops);
  return ends && IsAll(starts, std::ssize(axes), 0) && IsAll(steps, std::ssize(axes), 1) &&
         std::ranges::equal(axes, *ends, [&](int64_t axis, Dim end) {
           return ProvablyAtMost(kToEnd, end) || ProvablyAtMost(x.dim(axis), end);
         });
}

Value Indices(Builder& b, const Operand& indices) {
  const auto* value = std::get_if<Value>(&indices.held);
  if (value != nullptr && (value->dtype() == DType::kInt32 || !IsInteger(value->dtype()))) {
    return *value;
  }
  return b.Scalar(indices, DType::kInt64);
}

}  // namespace

Value Builder::ShapeOf(Value x) {
  return x.type().StaticShape() ? Vector(x.dims()) : Apply1(kShape, {x});
}

Value Builder::EnsureShape(Value x, const Sizes& shape) {
  if (HasShape(x, KnownSizes(shape), x.rank())) return x;
  return Apply1(kEnsureShape, {x, Vector(shape)});
}

Value Builder::EnsureRank(Value x, int rank) {
  if (!Require(rank >= 0 && rank <= kHighestRank, "no tensor has rank ", rank) ||
      !Require(x.rank() < 0 || x.rank() == rank, "needs a tensor of rank ", rank, ", not ",
               x.type())) {
    return {};
  }
  return x.rank() == rank ? x : EnsureShape(x, Ints(rank, -1));
}

Value Builder::Reshape(Value x, const Sizes& shape) {
  return HasShape(x, KnownSizes(shape), 1) ? x : Apply1(kReshape, {x, Vector(shape)});
}

Value Builder::Squeeze(Value x, const Ints& axes) {
  if (axes.empty()) return x;
  Ints sorted = AxesOf(*this, x, axes);
  std::ranges::sort(sorted);
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  return Apply1(kSqueeze, {x}, {{"axes", std::move(sorted)}});
}

Value Builder::ExpandDims(Value x, const Ints& axes) {
  if (axes.empty()) return x;
  if (x.rank() < 0 && axes == Ints{-1}) return Reshape(x, {ShapeOf(x), 1});
  Ints sorted = axes;
  for (int64_t& axis : sorted) {
    if (axis < 0) axis = Axis(axis, Rank(x) + static_cast<int>(axes.size()));
  }
  std::ranges::sort(sorted);
  return Apply1(kExpandDims, {x}, {{"axes", std::move(sorted)}});
}

Value Builder::Bitcast(Value x, DType dtype) {
  return x && x.dtype() == dtype ? x : Apply1(kBitcast, {x}, {{"dtype", dtype}});
}

Value Builder::Transpose(Value x, const Ints& permutation) {
  const int rank = static_cast<int>(permutation.size());
  x = EnsureRank(x, rank);
  Ints axes = AxesOf(*this, x, permutation);
  if (std::ranges::adjacent_find(axes, std::greater_equal()) == axes.end()) return x;
  return Apply1(kTranspose, {x}, {{"permutation", std::move(axes)}});
}

Value Builder::MoveAxis(Value x, int64_t from, int64_t to) {
  const int rank = Rank(x);
  from = Axis(from, rank);
  to = Axis(to, rank);
  if (!ok()) return {};
  Ints permutation(rank);
  std::iota(permutation.begin(), permutation.end(), 0);
  permutation.erase(permutation.begin() + from);
  permutation.insert(permutation.begin() + to, from);
  return Transpose(x, permutation);
}

Value Builder::Broadcast(Value x, const Sizes& shape) {
  const std::optional<Dims> known = KnownSizes(shape);
  if (HasShape(x, known, 0)) return x;
  if (std::optional<Tensor> splat = BroadcastSplat(x, known)) return Const(*std::move(splat));
  return Apply1(kBroadcast, {x, Vector(shape)});
}

Value Builder::Concat(absl::Span<const Value> values, int64_t axis) {
  if (!Require(!values.empty(), "needs at least one tensor to concatenate")) return {};
  axis = AxisOf(*this, std::ranges::max(values, {}, &Value::rank), axis);
  return values.size() == 1 ? values[0] : Apply1(kConcat, values, {{"axis", axis}});
}

Value Builder::Stack(absl::Span<const Value> values, int64_t axis) {
  if (!Require(!values.empty(), "needs at least one tensor to stack")) return {};
  if (axis < 0) axis = Axis(axis, Rank(std::ranges::max(values, {}, &Value::rank)) + 1);
  Values rows;
  for (const Value value : values) rows.push_back(ExpandDims(value, {axis}));
  return Concat(rows, axis);
}

Value Builder::Slice(Value x, const Ints& axes, const Sizes& starts, const Sizes& stops,
                     const Sizes& steps) {
  const Sizes all_steps = steps.parts.empty() ? Sizes(Ints(axes.size(), 1)) : steps;
  Ints own_axes = AxesOf(*this, x, axes);
  if (TakesAll(x, own_axes, starts, stops, all_steps)) return x;
  return Apply1(kSlice, {x, Vector(starts), Vector(stops), Vector(all_steps)},
                {{"axes", std::move(own_axes)}});
}

Value Builder::SliceAxis(Value x, int64_t axis, Operand start, Operand stop, Operand step) {
  return Slice(x, {axis}, {start}, {stop}, {step});
}

Value Builder::Reverse(Value x, const Ints& axes) {
  const Ints minus_ones(axes.size(), -1);
  return Slice(x, axes, minus_ones, Ints(axes.size(), -kToEnd), minus_ones);
}

Values Builder::Split(Value x, int64_t axis, int64_t parts) {
  const bool possible = parts > 0 && parts <= module().limits().max_nodes;
  Require(possible, "cannot split into ", parts, " parts");
  Values pieces(possible ? parts : 0);
  axis = Axis(axis, Rank(x));
  const Dim size = x.dim(axis);
  if (!ok() || !Require(!ProvablyDifferent(inlet::Mod(size, parts), 0), "cannot split axis ", axis,
                        " of ", x.type(), " into ", parts, " equal parts")) {
    return pieces;
  }
  Value length;
  if (!size.is_static() && parts > 1) length = FloorDiv(Gather(ShapeOf(x), Vector({axis})), parts);
  const auto edge = [&](int64_t i) -> Operand {
    if (!length) return size.is_static() ? size.value() / parts * i : kToEnd;
    return i == 1 ? length : Mul(length, i);
  };
  if (inlet::Mod(size, parts) != 0) {
    std::vector<Operand> shape(x.rank(), -1);
    shape[axis] = edge(parts);
    x = EnsureShape(x, shape);
  }
  Operand start = 0;
  for (int64_t i = 0; i < parts && ok(); ++i) {
    const Operand stop = edge(i + 1);
    pieces[i] = SliceAxis(x, axis, start, stop);
    start = stop;
  }
  return pieces;
}

Value Builder::Pad(Value x, const Sizes& low, const Sizes& high, Operand element) {
  x = RankedBy(*this, x, low);
  if (IsAll(low, x.rank(), 0) && IsAll(high, x.rank(), 0)) return x;
  return Apply1(kPad, {x, Vector(low), Vector(high), Scalar(element, x.dtype())},
                {{"mode", Spelling(PadMode::kConstant)}});
}

Value Builder::MirrorPad(Value x, const Sizes& low, const Sizes& high, Choice<PadMode> mode) {
  x = RankedBy(*this, x, low);
  if (IsAll(low, x.rank(), 0) && IsAll(high, x.rank(), 0)) return x;
  return Apply1(kPad, {x, Vector(low), Vector(high)}, {{"mode", Spelling(mode.value)}});
}

Value Builder::Tile(Value x, const Sizes& multiples) {
  x = RankedBy(*this, x, multiples);
  return IsAll(multiples, x.rank(), 1) ? x : Apply1(kTile, {x, Vector(multiples)});
}

Value Builder::Iota(Operand size) { return Apply1(kIota, {Scalar(size, DType::kInt64)}); }

Value Builder::Gather(Value x, Operand indices, int64_t axis, int64_t batch_dims) {
  const Value positions = Indices(*this, indices);
  if (batch_dims < 0) batch_dims += Rank(positions);
  return Apply1(kGather, {x, positions},
                {{"axis", AxisOf(*this, x, axis)}, {"batch_dims", batch_dims}});
}

Value Builder::GatherNd(Value x, Value indices) {
  return Apply1(kGatherNd, {x, Indices(*this, indices)});
}

Value Builder::ScatterNd(Value x, Value indices, Value updates, Choice<Combine> combine) {
  return Apply1(kScatterNd, {x, Indices(*this, indices), updates},
                {{"combine", Spelling(combine.value)}});
}

Value Builder::Put(Value buffer, Value index, Value element, bool grow) {
  if (index.dtype() != DType::kInt32) index = Cast(index, DType::kInt64);
  return Apply1(kPut, {buffer, index, element}, {{"grow", grow}});
}

Value Builder::NonZero(Value x) { return Apply1(kNonZero, {x}); }

}  // namespace inlet::core

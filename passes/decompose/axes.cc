// Operators that work along axes, as reductions, gathers and loops.

#include <vector>

#include "ops/host/ops.h"
#include "passes/decompose/families.h"

namespace inlet::decompose {
namespace {

using State = absl::Span<const Value>;

Value Mean(Builder& b, core::Reduce mean) {
  Value x = Precise(b, mean.x());
  Value count = b.Reduce("prod", b.Gather(b.ShapeOf(x), b.Vector(mean.axes())), {0});
  if (IsInteger(x.dtype())) {
    x = b.Cast(x, IsSigned(x.dtype()) ? DType::kInt64 : DType::kUInt64);
    count = b.Max(count, 1);
  }
  return b.Div(b.Reduce("sum", x, mean.axes(), mean.keep_dims()), b.Cast(count, x.dtype()));
}

Value Softmax(Builder& b, Value logits, int64_t axis, bool logarithm) {
  const Value x = Precise(b, logits);
  const Value shifted = b.Sub(x, b.Reduce("max", x, {axis}, true));
  const Value powers = b.Exp(shifted);
  const Value sum = b.Reduce("sum", powers, {axis}, true);
  return logarithm ? b.Sub(shifted, b.Log(sum)) : b.Div(powers, sum);
}

// The least index at which the extreme stands.
Value ArgReduce(Builder& b, core::ArgReduce node) {
  const bool largest = node.kind() == core::ArgReduceKind::kMax;
  const int axis = static_cast<int>(node.axis());
  Value x = node.x().dtype() == DType::kBool ? b.Cast(node.x(), DType::kUInt8) : node.x();
  if (IsFloat(x.dtype())) {
    x = b.Select(b.Eq(x, x), x, largest ? b.Lowest(x.dtype()) : b.Highest(x.dtype()));
  }
  const Value extreme =
      b.Reduce(largest ? core::ReduceKind::kMax : core::ReduceKind::kMin, x, {axis}, true);
  const Value size = SizeOf(b, x, axis);
  const Value indices = idioms::AlongAxis(b, b.Iota(size), axis, b.Rank(x));
  return b.Reduce("min", b.Select(b.Eq(x, extreme), indices, size), {axis});
}

// A loop with a trip for each element of the axis.
Value Cumulate(Builder& b, core::Cumulate node) {
  const bool sum = node.kind() == core::CumulateKind::kSum;
  const auto in_order = [&](Value x) { return node.reverse() ? b.Reverse(x, {0}) : x; };
  const Value rows = in_order(b.MoveAxis(Precise(b, node.x()), node.axis(), 0));
  const Value count = SizeOf(b, rows, 0);
  const Value start =
      b.Full(b.SliceAxis(b.ShapeOf(rows), 0, 1, core::kToEnd), sum ? 0 : 1, rows.dtype());
  const auto step = [&](Value i, State state) -> Values {
    const Value before = state[0], buffer = state[1];
    const Value after = b.Binary(sum ? core::kAdd : core::kMul, before, b.Gather(rows, i));
    return {after, b.Put(buffer, i, node.exclusive() ? before : after, false)};
  };
  const Value filled = idioms::Repeat(b, count, {start, b.FullLike(rows, 0)}, step)[1];
  return b.MoveAxis(in_order(filled), 0, node.axis());
}

// A binary search for all values at once.
Value SearchSorted(Builder& b, core::SearchSorted node) {
  const Value size = SizeOf(b, node.sorted(), 1);
  const Value shape = b.ShapeOf(node.values());
  return b.While(
      {b.Full(shape, 0, DType::kInt64), b.Broadcast(size, shape)},
      [&](State bounds) { return b.ReduceAll("any", b.Lt(bounds[0], bounds[1])); },
      [&](State bounds) -> Values {
        const Value low = bounds[0], high = bounds[1];
        const Value middle = b.Div(b.Add(low, high), 2);
        const Value probe = b.Gather(node.sorted(), b.Min(middle, b.Sub(size, 1)), 1, 1);
        const Value is_before =
            node.right() ? b.Not(b.Lt(node.values(), probe)) : b.Lt(probe, node.values());
        const Value go_right = b.And(is_before, b.Lt(low, high));
        return {b.Select(go_right, b.Add(middle, 1), low), b.Select(go_right, high, middle)};
      })[0];
}

// A search among the sorted keys. `top_k` keeps equal keys in order, so its reverse puts the last
// of them first, where the search finds it.
Value Lookup(Builder& b, host::Lookup lookup) {
  const Tensor* keys = lookup.keys().constant();
  if (keys == nullptr || !IsInteger(keys->dtype()) || !IsNumeric(lookup.values().dtype()))
    return {};
  const Value x = lookup.x(), shape = b.ShapeOf(x);
  if (keys->size() == 0) return b.Broadcast(lookup.fallback(), shape);
  const auto ranking = b.TopK(lookup.keys(), keys->size());
  const Value sorted = b.Reverse(ranking.values, {0});
  const Value values = b.Gather(lookup.values(), b.Reverse(ranking.indices, {0}));
  const Value smaller =
      b.SearchSorted(b.ExpandDims(sorted, {0}), b.Reshape(x, {1, -1}), /*right=*/false);
  const Value place = b.Reshape(b.Min(smaller, keys->size() - 1), shape);
  return b.Select(b.Eq(b.Gather(sorted, place), x), b.Gather(values, place), lookup.fallback());
}

// A place before the start is mirrored to `-place`, and one after the end back from there. The
// mode "symmetric" repeats the outermost element, which moves both mirrors out by one.
Value MirrorPad(Builder& b, core::Pad pad) {
  const int repeat = pad.mode() == core::PadMode::kSymmetric ? 1 : 0;
  Value x = pad.x();
  for (int axis = 0; axis < b.Rank(pad.x()); ++axis) {
    if (pad.node().result().dim(axis) == pad.x().dim(axis)) continue;
    const Value size = SizeOf(b, pad.x(), axis);
    const Value low = b.Gather(pad.low(), axis);
    const Value place = b.Sub(b.Iota(b.Add(b.Add(low, size), b.Gather(pad.high(), axis))), low);
    const Value from_start = b.Sub(-repeat, place);
    const Value from_end = b.Sub(b.Add(b.Mul(size, 2), repeat - 2), place);
    x = b.Gather(x, b.Min(b.Max(place, from_start), from_end), axis);
  }
  return x;
}

// Each axis gets a new one before it, for the copies.
Value Tile(Builder& b, core::Tile tile) {
  Ints new_axes;
  std::vector<core::Operand> copies, sizes;
  for (int axis = 0; axis < b.Rank(tile.x()); ++axis) {
    const Value multiple = b.Gather(tile.multiples(), axis), size = SizeOf(b, tile.x(), axis);
    new_axes.push_back(int64_t{2} * axis);
    copies.insert(copies.end(), {multiple, size});
    sizes.emplace_back(b.Mul(multiple, size));
  }
  return b.Reshape(b.Broadcast(b.ExpandDims(tile.x(), new_axes), copies), sizes);
}

// The same scatter into the rows of a matrix, by a column of indices.
Value ScatterIntoRows(Builder& b, core::ScatterNd node) {
  const Dim depth = node.indices().dim(-1);
  if (node.x().rank() == 2 && node.indices().rank() == 2 && depth == 1) return {};
  b.Require(depth.is_static(), "needs the last size of its indices; state the inputs' shapes");
  const Value shape = b.ShapeOf(node.x());
  const Value grid = b.SliceAxis(shape, 0, 0, depth);
  const Value height = b.Reduce("prod", grid, {0});
  const Value width = b.Reduce("prod", b.SliceAxis(shape, 0, depth, core::kToEnd), {0});
  // Looking the rows up, where arithmetic would do, checks each coordinate against its axis.
  const Value rows =
      b.Reshape(b.GatherNd(b.Reshape(b.Iota(height), grid), node.indices()), {-1, 1});
  const Value matrix = b.EnsureRank(b.Reshape(node.x(), {height, width}), 2);
  const Value updates = b.Reshape(node.updates(), {SizeOf(b, rows, 0), width});
  return b.Reshape(b.ScatterNd(matrix, rows, updates, node.combine()), shape);
}

}  // namespace

Value OfAxes(Builder& b, const Node& node) {
  if (const auto plain = node.As<core::Softmax>()) {
    return Softmax(b, plain->x(), plain->axis(), /*logarithm=*/false);
  }
  if (const auto log = node.As<core::LogSoftmax>()) {
    return Softmax(b, log->x(), log->axis(), /*logarithm=*/true);
  }
  if (const auto arg = node.As<core::ArgReduce>()) return ArgReduce(b, *arg);
  if (const auto cumulate = node.As<core::Cumulate>()) return Cumulate(b, *cumulate);
  if (const auto search = node.As<core::SearchSorted>()) return SearchSorted(b, *search);
  if (const auto lookup = node.As<host::Lookup>()) return Lookup(b, *lookup);
  if (const auto scatter = node.As<core::ScatterNd>()) return ScatterIntoRows(b, *scatter);
  if (const auto tile = node.As<core::Tile>()) return Tile(b, *tile);
  const auto reduce = node.As<core::Reduce>();
  if (reduce && reduce->kind() == core::ReduceKind::kMean) return Mean(b, *reduce);
  const auto pad = node.As<core::Pad>();
  return pad && pad->mode() != core::PadMode::kConstant ? MirrorPad(b, *pad) : Value();
}

}  // namespace inlet::decompose

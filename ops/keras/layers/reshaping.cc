#include <algorithm>

#include "ops/keras/idioms.h"

namespace inlet::keras {
namespace {

INLET_KERAS_LAYER("Reshape", "(inputs) {target_shape}") {
  const Value x = op.input().value;
  Dims shape;
  Dim known = 1;
  for (const Json& size : op.option("target_shape").items) {
    // TF.js writes null for the size that is left open, and Keras takes any negative number.
    shape.push_back(size.is_null() ? -1 : std::max<int64_t>(op.ToInteger(size, "a size"), -1));
    if (shape.back() != -1) known = known * shape.back();
  }
  // The open size must not depend on the batch, which may be empty.
  const auto open = std::ranges::find(shape, Dim(-1));
  if (open != shape.end() && x.rank() >= 0 && known != 0) {
    *open = FloorDiv(Product(DimsOf(x, 1)), known);
  }
  core::Sizes sizes = shape;
  sizes.parts.insert(sizes.parts.begin(), op.Gather(op.ShapeOf(x), 0));
  return op.Reshape(x, sizes);
}

INLET_KERAS_LAYER("Flatten", "(inputs) {data_format = 'channels_last'}") {
  Value x = op.input().value;
  if (op.channels_first() && op.Rank(x) > 1) x = op.MoveAxis(x, 1, -1);
  if (x.rank() < 0) return op.Reshape(x, {op.Gather(op.ShapeOf(x), 0), -1});
  return op.Reshape(x, {x.dim(0), Product(DimsOf(x, 1))});
}

INLET_KERAS_LAYER("Permute", "(inputs) {dims}") {
  Ints order = op.integers("dims");
  order.insert(order.begin(), 0);
  return op.Transpose(op.input().value, order);
}

INLET_KERAS_LAYER("RepeatVector", "(inputs) {n}") {
  const Value x = op.EnsureRank(op.input().value, 2);
  return op.Broadcast(op.ExpandDims(x, {1}), {x.dim(0), op.positive("n"), x.dim(1)});
}

// The amounts before and after each axis, the batch and the channels included.
struct Margins {
  Ints low, high;
};

Margins ReadMargins(Lowering& op, std::string_view name) {
  const int rank = SpatialRank(op), first = op.channels_first() ? 2 : 1;
  const Json& given = op.option(name);
  Margins margins = {Ints(rank + 2), Ints(rank + 2)};
  for (int i = 0; i < rank; ++i) {
    const Json& pair = given.is_list() && (rank > 1 || given.at(0).is_list()) ? given.at(i) : given;
    margins.low[first + i] = op.ToInteger(pair.is_list() ? pair.at(0) : pair, name);
    margins.high[first + i] = op.ToInteger(pair.is_list() ? pair.at(1) : pair, name);
    op.Require(margins.low[first + i] >= 0 && margins.high[first + i] >= 0, name, " is negative");
  }
  return margins;
}

INLET_KERAS_LAYER("ZeroPadding1D ZeroPadding2D ZeroPadding3D",
                  "(inputs) {padding = 1, data_format = 'channels_last'}") {
  const Margins margins = ReadMargins(op, "padding");
  return op.Pad(op.EnsureRank(op.input().value, SpatialRank(op) + 2), margins.low, margins.high);
}

INLET_KERAS_LAYER("Cropping1D Cropping2D Cropping3D",
                  "(inputs) {cropping, data_format = 'channels_last'}") {
  const Margins margins = ReadMargins(op, "cropping");
  Ints axes, starts, stops;
  for (int axis = 0; axis < std::ssize(margins.low); ++axis) {
    if (margins.low[axis] == 0 && margins.high[axis] == 0) continue;
    axes.push_back(axis);
    starts.push_back(margins.low[axis]);
    stops.push_back(margins.high[axis] == 0 ? core::kToEnd : -margins.high[axis]);
  }
  const Value x = op.EnsureRank(op.input().value, SpatialRank(op) + 2);
  return axes.empty() ? x : op.Slice(x, axes, starts, stops);
}

INLET_KERAS_LAYER("UpSampling1D UpSampling3D",
                  "(inputs) {size = 2, data_format = 'channels_last'}") {
  const int rank = SpatialRank(op), first = op.channels_first() ? 2 : 1;
  const Ints counts = op.sizes("size", rank);
  Value x = op.EnsureRank(op.input().value, rank + 2);
  for (int i = 0; i < rank; ++i) x = RepeatElements(op, x, first + i, counts[i]);
  return x;
}

}  // namespace
}  // namespace inlet::keras

#include <cmath>

#include "ops/tf/idioms/idioms.h"
#include "ops/tf/nn/layers.h"

// Pools, and the operators that look at each window's elements one by one.
namespace inlet::tf {
namespace {

Ints WindowSize(Lowering& op, const Ints& ksize, const core::Window& window) {
  return SpatialEntries(op, ksize, "ksize", window.channels_first, window.spatial_rank());
}

// Only a window of nothing but -inf needs more than the `pool`, and a rectifier leaves none.
bool MayHoldMinusInfinity(Value x) {
  if (!IsFloat(x.dtype())) return false;
  if (const auto clamp = x.DefinedBy<core::Clamp>()) {
    const auto is_finite = [](const Tensor* bound) {
      return bound != nullptr && bound->size() == 1 && std::isfinite(bound->DoubleAt(0));
    };
    return !is_finite(clamp->low().constant()) || !is_finite(clamp->high().constant());
  }
  return x.DefinedBy(core::kRelu) == nullptr;
}

// For the kernels of TensorFlow that, unlike MaxPool's, give -inf for a window of nothing else.
Value MaxPoolToInfinity(Lowering& op, Value x, const Ints& size, const core::Window& window) {
  const Value largest = op.Pool("max", x, size, window);
  if (!MayHoldMinusInfinity(x)) return largest;
  const Value floor = op.Lowest(x.dtype());
  const Value any_above = op.Pool("max", op.Cast(op.Gt(x, floor), x.dtype()), size, window);
  return op.Select(op.Eq(any_above, 0), floor, largest);
}

Value Pool(Lowering& op, Choice<core::PoolKind> kind, int spatial_rank, const Ints& ksize,
           const Ints& strides) {
  const core::Window window = WindowOf(op, spatial_rank, strides);
  const Ints size = WindowSize(op, ksize, window);
  const Value x = op.input(0);
  if (kind == core::PoolKind::kMax && spatial_rank == 3)
    return MaxPoolToInfinity(op, x, size, window);
  const Value y = op.Pool(kind, x, size, window);
  const bool needs_floor =
      kind == core::PoolKind::kMax && MayHoldMinusInfinity(x) && ByteSize(x.dtype()) == 2;
  return needs_floor ? op.Max(y, -LargestFinite(x.dtype())) : y;
}

Value Pool(Lowering& op, Choice<core::PoolKind> kind, int spatial_rank) {
  return Pool(op, kind, spatial_rank, op.attr("ksize").ints(), op.attr("strides").ints());
}

// A window may instead cover runs of channels that do not overlap.
Value MaxPool(Lowering& op, const Ints& ksize, const Ints& strides) {
  if (ksize.size() != 4 || ksize[3] <= 1 || ChannelsFirst(op, 2)) {
    return Pool(op, "max", 2, ksize, strides);
  }
  op.choice("padding", {"VALID", "SAME"});
  op.Require(ksize == Ints{1, 1, 1, ksize[3]} && strides == ksize,
             "a pool over channels must have the same ksize and strides, [1, 1, 1, n]");
  const Value x = op.input("input", 4);
  const Dim runs = FloorDiv(x.dim(3), ksize[3]);
  return op.Reduce("max", op.Reshape(x, {x.dim(0), x.dim(1), x.dim(2), runs, ksize[3]}), {4});
}

INLET_TF_OP(AvgPool,
            "(value: T) -> (output: T) {ksize: list(int), strides: list(int), padding: string, "
            "data_format: string = 'NHWC'}") {
  return Pool(op, "avg", 2);
}

INLET_TF_OP(AvgPool3D,
            "(input: T) -> (output: T) {ksize: list(int), strides: list(int), padding: string, "
            "data_format: string = 'NDHWC'}") {
  return Pool(op, "avg", 3);
}

INLET_TF_OP(MaxPool3D,
            "(input: T) -> (output: T) {ksize: list(int), strides: list(int), padding: string, "
            "data_format: string = 'NDHWC'}") {
  return Pool(op, "max", 3);
}

INLET_TF_OP(
    MaxPool,
    "(input: T) -> (output: T) {T: type = float32, ksize: list(int), strides: list(int), padding: "
    "string, explicit_paddings: list(int) = [], data_format: string = 'NHWC'} # Not NCHW_VECT_C.") {
  return MaxPool(op, op.attr("ksize").ints(), op.attr("strides").ints());
}

INLET_TF_OP(
    MaxPoolV2,
    "(input: T, ksize: int32, strides: int32) -> (output: T) {T: type = float32, padding: string, "
    "data_format: string = 'NHWC'} # ksize and strides are constants. Not NCHW_VECT_C.") {
  return MaxPool(op, op.constant_ints("ksize"), op.constant_ints("strides"));
}

template <int SpatialRank>
Results ExtractPatches(Lowering& op) {
  const Value x = op.EnsureRank(op.input(0), SpatialRank + 2);
  const core::Window window = WindowOf(op, SpatialRank);
  const Ints size = WindowSize(op, op.attr("ksizes").ints(), window);
  const Dims taps(size.begin(), size.end());
  const Patches patches = PatchesOf(op, x, window, taps);
  const Dims dims =
      Joined({DimsOf(patches.elements, 0, SpatialRank + 1), {Product(taps) * x.dim(-1)}});
  return op.Reshape(window.same ? op.Select(patches.inside, patches.elements, 0) : patches.elements,
                    dims);
}

INLET_TF_OP_WITH(ExtractImagePatches,
                 "(images: T) -> (patches: T) {ksizes: list(int), strides: list(int), rates: "
                 "list(int), padding: string}",
                 ExtractPatches<2>);
INLET_TF_OP_WITH(
    ExtractVolumePatches,
    "(input: T) -> (patches: T) {ksizes: list(int), strides: list(int), padding: string}",
    ExtractPatches<3>);

INLET_TF_OP(Dilation2D,
            "(input: T, filter: T) -> (output: T) {strides: list(int), rates: list(int), padding: "
            "string}") {
  const Value filter = op.input("filter", 3);
  const Value x = EnsureSize(op, op.input("input", 4), 3, filter.dim(2));
  const Patches patches = PatchesOf(op, x, WindowOf(op, 2), {filter.dim(0), filter.dim(1)});
  const Value sums = op.Add(patches.elements, filter);
  return op.Reduce("max", op.Select(patches.inside, sums, op.Lowest(x.dtype())), {3, 4});
}

INLET_TF_OP(MaxPoolWithArgmax,
            "(input: T) -> (output: T, argmax: Targmax) {ksize: list(int), strides: list(int), "
            "Targmax: type = int64, padding: string, include_batch_in_index: bool = false}") {
  const Value x = op.input("input", 4);
  const core::Window window = WindowOf(op, 2);
  const Ints size = WindowSize(op, op.attr("ksize").ints(), window);
  const Value y = MaxPoolToInfinity(op, x, size, window);
  const Patches patches = PatchesOf(op, x, window, {size[0], size[1]});
  const Dim batch = x.dim(0), channels = x.dim(3);
  const Dim positions = y.dim(1) * y.dim(2), taps = Dim(size[0]) * size[1];
  const Value tap =
      op.ArgReduce("max", op.Reshape(patches.elements, {batch, positions, taps, channels}), 2);
  Value place = op.Gather(op.Reshape(patches.places, {positions * taps}),
                          op.Add(tap, op.Mul(RampColumn(op, positions), taps)));
  if (op.attr("include_batch_in_index").b()) {
    place = op.Add(place, op.Mul(AlongAxis(op, op.Iota(batch), 0, 3), x.dim(1) * x.dim(2)));
  }
  const Value index = op.Add(op.Mul(place, channels), op.Iota(channels));
  return {y, op.Cast(op.Reshape(index, y.dims()), op.result_dtype(1))};
}

}  // namespace
}  // namespace inlet::tf

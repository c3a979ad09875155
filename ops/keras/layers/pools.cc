#include "ops/keras/idioms.h"

namespace inlet::keras {
namespace {

bool IsMax(const Lowering& op) { return op.variant() == "max"; }

Results Pool(Lowering& op) {
  const int rank = SpatialRank(op);
  const Ints size = op.sizes("pool_size", rank);
  const core::Window window = {
      .channels_first = op.channels_first(),
      .strides = op.option("strides").is_null() ? size : op.sizes("strides", rank),
      .same = op.choice("padding", {"valid", "same"}) == "same"};
  return op.Pool(IsMax(op) ? core::PoolKind::kMax : core::PoolKind::kAverage,
                 op.EnsureRank(op.input().value, rank + 2), size, window);
}

Results GlobalPool(Lowering& op) {
  const int rank = SpatialRank(op), first = op.channels_first() ? 2 : 1;
  const Masked input = op.input();
  const Value x = op.EnsureRank(input.value, rank + 2);
  const Ints axes = Sequence(first, first + rank);
  const bool keep = op.flag("keepdims");
  if (IsMax(op)) return op.Reduce("max", x, axes, keep);
  if (rank > 1 || !input.mask) return op.Reduce("mean", x, axes, keep);
  const Value mask = op.ExpandDims(input.mask, {3 - first}), counts = op.Cast(mask, x.dtype());
  const Value kept = op.is_keras3() ? op.Select(mask, x, 0) : op.Mul(x, counts);
  return op.Div(op.Reduce("sum", kept, axes, keep), op.Reduce("sum", counts, axes, keep));
}

// Output i of m covers the inputs from floor(i * n / m) up to ceil((i + 1) * n / m), of n.
Results AdaptivePool(Lowering& op) {
  const int rank = SpatialRank(op), first = op.channels_first() ? 2 : 1;
  const Ints sizes = op.sizes("output_size", rank);
  Value x = op.EnsureRank(op.float_input().value, rank + 2);
  for (int axis = first; axis < first + rank; ++axis) {
    const Dim n = x.dim(axis);
    const int64_t m = sizes[axis - first];
    const Value scaled = op.Mul(RampColumn(op, m), n);
    const Value end = op.Div(op.Add(scaled, n + (m - 1)), m);
    const Value places = op.Add(op.Div(scaled, m), Ramp(op, CeilDiv(n, m) + 1));
    // A place past the end repeats the last one, which cannot change a maximum.
    const Value windows = op.Gather(x, op.Min(places, op.Sub(end, 1)), axis);
    if (IsMax(op)) {
      x = op.Reduce("max", windows, {axis + 1});
      continue;
    }
    const Value inside = idioms::AppendAxes(op, op.Lt(places, end), rank + 3 - axis);
    x = op.Div(op.Reduce("sum", op.Select(inside, windows, 0), {axis + 1}),
               op.Reduce("sum", op.Cast(inside, x.dtype()), {1}));
  }
  return x;
}

constexpr std::string_view kPool =
    "(inputs) {pool_size = 2, strides = null, padding = 'valid', data_format = 'channels_last'}";
constexpr std::string_view kGlobal = "(inputs) {data_format = 'channels_last', keepdims = false}";
constexpr std::string_view kAdaptive = "(inputs) {output_size, data_format = 'channels_last'}";

const Registration kPools[] = {
    {"MaxPooling1D MaxPooling2D MaxPooling3D", kPool, Pool, "max"},
    {"AveragePooling1D AveragePooling2D AveragePooling3D", kPool, Pool},
    {"GlobalMaxPooling1D GlobalMaxPooling2D GlobalMaxPooling3D", kGlobal, GlobalPool, "max"},
    {"GlobalAveragePooling1D GlobalAveragePooling2D GlobalAveragePooling3D", kGlobal, GlobalPool},
    {"AdaptiveMaxPooling1D AdaptiveMaxPooling2D AdaptiveMaxPooling3D", kAdaptive, AdaptivePool,
     "max"},
    {"AdaptiveAveragePooling1D AdaptiveAveragePooling2D AdaptiveAveragePooling3D", kAdaptive,
     AdaptivePool},
};

}  // namespace
}  // namespace inlet::keras

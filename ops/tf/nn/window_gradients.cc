// The gradients of pools, and those of convolutions with respect to their filters.

#include "ops/tf/idioms/idioms.h"
#include "ops/tf/nn/layers.h"

namespace inlet::tf {
namespace {

// The windows over a feature, with one axis for their positions and one for their taps.
class Windows {
 public:
  Windows(Lowering& op, Value feature, const core::Window& window, const Dims& taps)
      : op_(op), channels_first_(window.channels_first), rank_(window.spatial_rank()) {
    feature_ = ChannelsLast(op.EnsureRank(feature, rank_ + 2));
    const Patches patches = PatchesOf(op, feature_, window, taps);
    positions_ = DimsOf(patches.elements, 1, rank_ + 1);
    const Dim count = Product(positions_), size = Product(taps);
    elements_ = op.Reshape(patches.elements, {batch(), count, size, channels()});
    places_ = op.Reshape(patches.places, {count, size});
    inside_ = op.Reshape(patches.inside, {count, size, 1});
  }

  Dim batch() const { return feature_.dim(0); }
  Dim channels() const { return feature_.dim(-1); }
  Value elements() const { return elements_; }  // [batch, positions, taps, channels].
  Value inside() const { return inside_; }      // [positions, taps, 1].

  // A tensor with the layout of the operator's result, as [batch, positions, 1, channels].
  Value PerWindow(Value x, Dim depth) const {
    x = op_.EnsureShape(ChannelsLast(x), Joined({{batch()}, positions_, {depth}}));
    return op_.Reshape(x, {batch(), places_.dim(0), 1, depth});
  }
  Value PerWindow(Value x) const { return PerWindow(x, channels()); }
  // The reverse, for a tensor without the axis of taps.
  Value AsResult(Value x) const {
    return Restore(op_.Reshape(x, Joined({{batch()}, positions_, {channels()}})));
  }

  // Adds what each tap holds to the element of the feature that it sees.
  Value Spread(Value per_tap) const {
    const Value zeros = op_.Full({Product(DimsOf(feature_, 1, rank_ + 1)), batch(), channels()}, 0,
                                 per_tap.dtype());
    const Value updates = op_.MoveAxis(op_.Select(inside_, per_tap, 0), 0, 2);
    const Value sums = ScatterRows(op_, zeros, places_, updates, "add");
    return Restore(op_.Reshape(op_.MoveAxis(sums, 1, 0), feature_.dims()));
  }

  // Whether each tap is the first of its window with the largest of `scores`.
  Value IsLargest(Value scores) const {
    const Value best =
        op_.ArgReduce("max", op_.Select(inside_, scores, op_.Lowest(scores.dtype())), 2);
    return op_.Eq(op_.ExpandDims(best, {2}), RampColumn(op_, places_.dim(1)));
  }

 private:
  Value ChannelsLast(Value x) const { return channels_first_ ? op_.MoveAxis(x, 1, -1) : x; }
  Value Restore(Value x) const { return channels_first_ ? op_.MoveAxis(x, -1, 1) : x; }

  Lowering& op_;
  bool channels_first_;
  int rank_;
  Dims positions_;
  Value feature_, elements_, places_, inside_;
};

Windows PoolWindows(Lowering& op, Value feature, int rank) {
  const auto list = [&](std::string_view name) {
    return op.has_input(name) ? op.constant_ints(name) : op.attr(name).ints();
  };
  const core::Window window = WindowOf(op, rank, list("strides"));
  const Ints size = SpatialEntries(op, list("ksize"), "ksize", window.channels_first, rank);
  return {op, feature, window, Dims(size.begin(), size.end())};
}

template <int kRank>
Results AveragePoolGradient(Lowering& op) {
  const Value shape = op.EnsureShape(op.input("orig_input_shape"), {kRank + 2});
  const Windows windows = PoolWindows(op, op.Full(shape, 0, op.result_dtype()), kRank);
  const Value counts =
      op.Reduce("sum", op.Cast(windows.inside(), op.result_dtype()), {1}, /*keep_dims=*/true);
  return windows.Spread(op.Div(windows.PerWindow(op.input("grad")), counts));
}
INLET_TF_OP_WITH(AvgPoolGrad,
                 "(orig_input_shape: int32, grad: T) -> (output: T) {ksize: list(int), strides: "
                 "list(int), padding: string, data_format: string = 'NHWC'}",
                 AveragePoolGradient<2>);
INLET_TF_OP_WITH(AvgPool3DGrad,
                 "(orig_input_shape: int32, grad: T) -> (output: T) {ksize: list(int), strides: "
                 "list(int), padding: string, data_format: string = 'NDHWC'}",
                 AveragePoolGradient<3>);

INLET_TF_OP(MaxPoolGrad,
            "(orig_input: T, orig_output: T, grad: T) -> (output: T) {ksize: list(int), strides: "
            "list(int), padding: string, explicit_paddings: list(int) = [], data_format: string = "
            "'NHWC', T: type = float32}") {
  const Windows windows = PoolWindows(op, op.input("orig_input"), 2);
  return windows.Spread(
      op.Select(windows.IsLargest(windows.elements()), windows.PerWindow(op.input("grad")), 0));
}
INLET_TF_OP_WITH(MaxPoolGradV2,
                 "(orig_input: T, orig_output: T, grad: T, ksize: int32, strides: int32) -> "
                 "(output: T) {padding: string, data_format: string = 'NHWC', T: type = float32} # "
                 "ksize and strides are constants.",
                 LowerMaxPoolGrad);

// In three dimensions, all elements that are about as large as the largest get its gradient.
INLET_TF_OP(MaxPool3DGrad,
            "(orig_input: TInput, orig_output: TInput, grad: T) -> (output: T) {ksize: list(int), "
            "strides: list(int), padding: string, data_format: string = 'NDHWC', T: type = "
            "float32, TInput: type = float32}") {
  const Windows windows = PoolWindows(op, op.input("orig_input"), 3);
  const Value gap = op.Abs(op.Sub(windows.elements(), windows.PerWindow(op.input("orig_output"))));
  return windows.Spread(op.Select(op.Lt(gap, 1e-5), windows.PerWindow(op.input("grad")), 0));
}

// For each window, `grad` at the place of its largest element.
template <int kRank>
Results MaxPoolSecondGradient(Lowering& op) {
  const Value x = op.input("orig_input", kRank + 2);
  const Windows windows = PoolWindows(op, x, kRank);
  const Value seen = PoolWindows(op, EnsureShapeOf(op, op.input("grad"), x), kRank).elements();
  return windows.AsResult(
      op.Reduce("sum", op.Select(windows.IsLargest(windows.elements()), seen, 0), {2}));
}
INLET_TF_OP_WITH(MaxPoolGradGrad,
                 "(orig_input: T, orig_output: T, grad: T) -> (output: T) {ksize: list(int), "
                 "strides: list(int), padding: string, data_format: string = 'NHWC'}",
                 MaxPoolSecondGradient<2>);
INLET_TF_OP_WITH(
    MaxPoolGradGradV2,
    "(orig_input: T, orig_output: T, grad: T, ksize: int32, strides: int32) -> (output: T) "
    "{padding: string, data_format: string = 'NHWC'} # ksize and strides are constants.",
    MaxPoolSecondGradient<2>);
INLET_TF_OP_WITH(MaxPool3DGradGrad,
                 "(orig_input: T, orig_output: T, grad: T) -> (output: T) {ksize: list(int), "
                 "strides: list(int), padding: string, data_format: string = 'NDHWC'}",
                 MaxPoolSecondGradient<3>);

INLET_TF_OP(MaxPoolGradWithArgmax,
            "(input: T, grad: T, argmax: Targmax) -> (output: T) {~ksize: list(int), ~strides: "
            "list(int), ~padding: string, include_batch_in_index: bool = false}") {
  const Value x = op.input("input", 4), gradient = op.input("grad", 4);
  Value places = EnsureShapeOf(op, AsInt64(op, op.input("argmax")), gradient);
  if (!op.attr("include_batch_in_index").b()) {
    places = op.Add(places, AlongAxis(op, op.Mul(op.Iota(x.dim(0)), Product(DimsOf(x, 1))), 0, 4));
  }
  const Value zeros = op.Full({Product(x.dims())}, 0, x.dtype());
  return op.Reshape(ScatterRows(op, zeros, places, gradient, "add"), x.dims());
}

INLET_TF_OP(Dilation2DBackpropInput,
            "(input: T, filter: T, out_backprop: T) -> (in_backprop: T) {strides: list(int), "
            "rates: list(int), padding: string}") {
  const Value filter = op.input("filter", 3);
  const Windows windows(op, EnsureSize(op, op.input("input", 4), 3, filter.dim(2)), WindowOf(op, 2),
                        DimsOf(filter, 0, 2));
  const Value sums = op.Add(windows.elements(),
                            op.Reshape(filter, {filter.dim(0) * filter.dim(1), filter.dim(2)}));
  return windows.Spread(
      op.Select(windows.IsLargest(sums), windows.PerWindow(op.input("out_backprop")), 0));
}

// For each group, the product of what the taps saw with the gradient, over all windows.
template <int kRank, bool kDepthwise = false>
Results FilterGradient(Lowering& op) {
  const Value shape = op.has_input("filter") ? op.ShapeOf(op.input("filter")) : op.input(1);
  const Dims filter = op.Full(op.EnsureShape(shape, {kRank + 2}), 0, op.result_dtype()).dims();
  if (!op.ok()) return {};
  const Dims taps(filter.begin(), filter.begin() + kRank);
  const Windows windows(op, op.input("input"), WindowOf(op, kRank), taps);
  const Dim inputs = kDepthwise ? 1 : filter[kRank];
  const Dim groups = kDepthwise ? filter[kRank] : FloorDiv(windows.channels(), inputs);
  const Dim outputs = kDepthwise ? filter[kRank + 1] : FloorDiv(filter[kRank + 1], groups);
  const Value gradient = windows.PerWindow(op.input("out_backprop"), groups * outputs);
  const Dim count = gradient.dim(0) * gradient.dim(1), size = Product(taps);
  const Value seen =
      op.Reshape(op.Select(windows.inside(), windows.elements(), 0), {count, size, groups, inputs});
  const Value products =
      op.MatMul(op.Reshape(op.Transpose(seen, {2, 1, 3, 0}), {groups, size * inputs, count}),
                op.MoveAxis(op.Reshape(gradient, {count, groups, outputs}), 1, 0));
  return op.Reshape(op.MoveAxis(products, 0, 1), filter);
}

INLET_TF_OP_WITH(
    Conv2DBackpropFilter,
    "(input: T, filter_sizes: int32, out_backprop: T) -> (output: T) {strides: list(int), "
    "~use_cudnn_on_gpu: bool = true, padding: string, explicit_paddings: list(int) = [], "
    "data_format: string = 'NHWC', dilations: list(int) = [1, 1, 1, 1]}",
    FilterGradient<2>);
INLET_TF_OP_WITH(Conv2DBackpropFilterV2,
                 "(input: T, filter: T, out_backprop: T) -> (output: T) {strides: list(int), "
                 "~use_cudnn_on_gpu: bool = true, padding: string, explicit_paddings: list(int) = "
                 "[], data_format: string = 'NHWC', dilations: list(int) = [1, 1, 1, 1]}",
                 FilterGradient<2>);
INLET_TF_OP_WITH(Conv3DBackpropFilter,
                 "(input: T, filter: T, out_backprop: T) -> (output: T) {strides: list(int), "
                 "padding: string, dilations: list(int) = [1, 1, 1, 1, 1]}",
                 FilterGradient<3>);
INLET_TF_OP_WITH(
    Conv3DBackpropFilterV2,
    "(input: T, filter_sizes: int32, out_backprop: T) -> (output: T) {strides: list(int), padding: "
    "string, data_format: string = 'NDHWC', dilations: list(int) = [1, 1, 1, 1, 1]}",
    FilterGradient<3>);
INLET_TF_OP_WITH(DepthwiseConv2dNativeBackpropFilter,
                 "(input: T, filter_sizes: int32, out_backprop: T) -> (output: T) {strides: "
                 "list(int), padding: string, explicit_paddings: list(int) = [], data_format: "
                 "string = 'NHWC', dilations: list(int) = [1, 1, 1, 1]}",
                 FilterGradient<2, /*kDepthwise=*/true>);

}  // namespace
}  // namespace inlet::tf

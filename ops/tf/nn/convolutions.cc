#include "ops/tf/idioms/idioms.h"
#include "ops/tf/nn/layers.h"

namespace inlet::tf {
namespace {

// A filter with fewer input channels than the feature implies groups. Where either number is
// unknown there is one group, which the run checks.
int64_t ImpliedGroups(Dim channels, Value filter) {
  const Dim groups = FloorDiv(channels, filter.dim(-2));
  return groups.is_static() && groups.value() > 1 ? groups.value() : 1;
}

struct GroupedFilter {
  Value filter;
  int64_t groups = 1;
};

// The input `filter`, [height, width, channels, multiplier], as one with a group for each channel.
GroupedFilter DepthwiseFilter(Lowering& op, Dim feature_channels) {
  const Value filter = op.input("filter", 4);
  const Dim channels = filter.dim(2).is_static() ? filter.dim(2) : feature_channels;
  if (!channels.is_static()) return {op.Unsupported("an unknown number of depthwise channels")};
  return {op.Reshape(filter, {filter.dim(0), filter.dim(1), 1, channels * filter.dim(3)}),
          channels.value()};
}

}  // namespace

Value Convolve(Lowering& op, Value feature, int spatial_rank) {
  const core::Window window = WindowOf(op, spatial_rank);
  const Value filter = op.input("filter", spatial_rank + 2);
  return op.Conv(feature, filter, window,
                 ImpliedGroups(feature.dim(window.channel_axis()), filter));
}

Value ConvolveDepthwise(Lowering& op, Value feature) {
  const core::Window window = WindowOf(op, 2);
  const auto [filter, groups] = DepthwiseFilter(op, feature.dim(window.channel_axis()));
  return op.Conv(feature, filter, window, groups);
}

namespace {

INLET_TF_OP(Conv2D,
            "(input: T, filter: T) -> (output: T) {strides: list(int), ~use_cudnn_on_gpu: bool = "
            "true, padding: string, explicit_paddings: list(int) = [], data_format: string = "
            "'NHWC', dilations: list(int) = [1, 1, 1, 1]}") {
  return Convolve(op, op.input("input"), 2);
}

INLET_TF_OP(Conv3D,
            "(input: T, filter: T) -> (output: T) {strides: list(int), padding: string, "
            "data_format: string = 'NDHWC', dilations: list(int) = [1, 1, 1, 1, 1]}") {
  return Convolve(op, op.input("input"), 3);
}

INLET_TF_OP(
    DepthwiseConv2dNative,
    "(input: T, filter: T) -> (output: T) {strides: list(int), padding: string, explicit_paddings: "
    "list(int) = [], data_format: string = 'NHWC', dilations: list(int) = [1, 1, 1, 1]}") {
  return ConvolveDepthwise(op, op.input("input"));
}

INLET_TF_OP(Conv,
            "(input: T, filter: T) -> (output: T) {strides: list(int), padding: string, "
            "explicit_paddings: list(int) = [], data_format: string = 'CHANNELS_LAST', dilations: "
            "list(int) = [], batch_dims: int = 1, groups: int = 1}") {
  const int spatial_rank = op.Rank(op.input("filter")) - 2;
  const int64_t batch_rank = op.attr("batch_dims").i();
  if (!op.Require(spatial_rank >= 1 && spatial_rank <= 3, "filter must have rank 3, 4 or 5") ||
      !op.Require(batch_rank >= 0 && batch_rank <= op.module().limits().max_rank,
                  "batch_dims cannot be ", batch_rank)) {
    return {};
  }
  const int first = static_cast<int>(batch_rank);
  const Value x = op.input("input", first + spatial_rank + 1);
  const Dims batch = DimsOf(x, 0, first);
  const Value y =
      Convolve(op, op.Reshape(x, Joined({{Product(batch)}, DimsOf(x, first)})), spatial_rank);
  const int64_t groups = op.attr("groups").i();
  const Dim channels = x.dim(ChannelsFirst(op, spatial_rank) ? batch_rank : -1);
  op.Require(groups == 1 || groups == ImpliedGroups(channels, op.input("filter")), "groups is ",
             groups, ", which does not fit the channels of the input and the filter");
  return op.Reshape(y, Joined({batch, DimsOf(y, 1)}));
}

// The first operand has the result's shape, or is that shape, or is only its spatial sizes.
template <int SpatialRank, bool Depthwise = false>
Results ConvolveBackwards(Lowering& op) {
  const core::Window window = WindowOf(op, SpatialRank);
  const Value shape = op.has_input("input_sizes") ? op.input("input_sizes", 1)
                                                  : op.ShapeOf(op.input("input", SpatialRank + 2));
  const Value gradient = op.input("out_backprop");
  const Value filter = op.input("filter", SpatialRank + 2);
  if (op.name() == "Conv2DBackpropInput" && shape.dim(0) == SpatialRank) {
    return op.ConvTranspose(gradient, filter, shape, window);
  }
  const Value full = op.EnsureShape(shape, {SpatialRank + 2});
  const Dims* known = full.type().content();
  const Dim channels = known != nullptr ? (*known)[window.channel_axis()] : Dim::Unknown();
  const GroupedFilter grouped = Depthwise ? DepthwiseFilter(op, channels)
                                          : GroupedFilter{filter, ImpliedGroups(channels, filter)};
  const Value sizes =
      op.SliceAxis(full, 0, window.spatial_axis(0), window.spatial_axis(SpatialRank));
  return op.EnsureShape(op.ConvTranspose(gradient, grouped.filter, sizes, window, grouped.groups),
                        full);
}

INLET_TF_OP_WITH(
    Conv2DBackpropInput,
    "(input_sizes: int32, filter: T, out_backprop: T) -> (output: T) {strides: list(int), "
    "~use_cudnn_on_gpu: bool = true, padding: string, explicit_paddings: list(int) = [], "
    "data_format: string = 'NHWC', dilations: list(int) = [1, 1, 1, 1]}",
    ConvolveBackwards<2>);
INLET_TF_OP_WITH(Conv2DBackpropInputV2,
                 "(input: T, filter: T, out_backprop: T) -> (output: T) {strides: list(int), "
                 "~use_cudnn_on_gpu: bool = true, padding: string, explicit_paddings: list(int) = "
                 "[], data_format: string = 'NHWC', dilations: list(int) = [1, 1, 1, 1]}",
                 ConvolveBackwards<2>);
INLET_TF_OP_WITH(Conv3DBackpropInput,
                 "(input: T, filter: T, out_backprop: T) -> (output: T) {strides: list(int), "
                 "padding: string, dilations: list(int) = [1, 1, 1, 1, 1]}",
                 ConvolveBackwards<3>);
INLET_TF_OP_WITH(Conv3DBackpropInputV2,
                 "(input_sizes: Tshape, filter: T, out_backprop: T) -> (output: T) {strides: "
                 "list(int), padding: string, data_format: string = 'NDHWC', dilations: list(int) "
                 "= [1, 1, 1, 1, 1], Tshape: type = int32}",
                 ConvolveBackwards<3>);
INLET_TF_OP_WITH(DepthwiseConv2dNativeBackpropInput,
                 "(input_sizes: int32, filter: T, out_backprop: T) -> (output: T) {strides: "
                 "list(int), padding: string, explicit_paddings: list(int) = [], data_format: "
                 "string = 'NHWC', dilations: list(int) = [1, 1, 1, 1]}",
                 ConvolveBackwards<2, /*Depthwise=*/true>);

}  // namespace
}  // namespace inlet::tf

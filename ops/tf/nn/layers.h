#ifndef INLET_OPS_TF_NN_LAYERS_H_
#define INLET_OPS_TF_NN_LAYERS_H_

#include <string_view>

#include "ops/tf/lowering.h"

// The parts of this family's operators that its fused operators are made of too.
namespace inlet::tf {

// Whether the attribute data_format, if there is one, has the channels right after the batch.
bool ChannelsFirst(Lowering& op, int spatial_rank);

// The entries for the spatial axes, of a list `what` that must be 1 for the batch and the channels.
Ints SpatialEntries(Lowering& op, const Ints& list, std::string_view what, bool channels_first,
                    int spatial_rank);

// The window that `strides` and the node's layout, dilations or rates, and padding describe.
core::Window WindowOf(Lowering& op, int spatial_rank, const Ints& strides);
core::Window WindowOf(Lowering& op, int spatial_rank);

// What a window sees at each position of a feature whose channels are last. A tap in the padding
// sees the nearest element.
struct Patches {
  Value elements;  // [batch, positions..., taps..., channels].
  Value places;    // [positions..., taps...]: their indices among the flattened spatial axes.
  Value inside;    // [positions..., taps..., 1]: false in the padding.
};
Patches PatchesOf(Lowering& op, Value x, const core::Window& window, const Dims& taps);

// With the node's window and its input `filter`.
Value Convolve(Lowering& op, Value feature, int spatial_rank);
Value ConvolveDepthwise(Lowering& op, Value feature);

Value AddBias(Lowering& op, Value x, Value bias, bool channels_first);
// `parameters` are the scale, offset, mean and variance.
Value BatchNorm(Lowering& op, Value x, absl::Span<const Value> parameters, int axis,
                double epsilon);
// Applies the operator `name`, such as "Relu6". Only LeakyRelu has an `alpha`.
Value Activate(Lowering& op, std::string_view name, Value x, double alpha = 0);

}  // namespace inlet::tf

#endif  // INLET_OPS_TF_NN_LAYERS_H_

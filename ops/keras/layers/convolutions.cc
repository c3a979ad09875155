#include <algorithm>

#include "ops/keras/idioms.h"

namespace inlet::keras {
namespace {

using core::Window;

Dims KernelShape(Lowering& op, int rank, Dim inputs, Dim outputs) {
  const Ints taps = op.sizes("kernel_size", rank);
  return Joined({Dims(taps.begin(), taps.end()), {inputs, outputs}});
}

// Calls `convolve` with an input that has one batch axis, and applies the activation.
Value Convolution(Lowering& op, absl::FunctionRef<Value(Value, const Window&)> convolve) {
  const Window window = ReadConvolutionWindow(op, SpatialRank(op));
  const Value y = WithOneBatchAxis(op, op.float_input().value, window.spatial_rank() + 2,
                                   [&](Value x) { return convolve(x, window); });
  return ApplyActivation(op, y);
}

// `convolve` takes the bias, or null.
Value WithBias(Lowering& op, Dim outputs, absl::FunctionRef<Value(Value)> convolve) {
  const Value bias = op.weight("bias", {outputs});
  if (!bias || !op.is_keras3() || !op.channels_first()) return convolve(bias);
  return AddAsKerasDoes(op, convolve({}), AlongAxis(op, bias, 1, SpatialRank(op) + 2));
}

INLET_KERAS_LAYER("Conv1D Conv2D Conv3D",
                  "(inputs) {filters, kernel_size, strides = 1, padding = 'valid', data_format = "
                  "'channels_last', dilation_rate = 1, groups = 1, activation = 'linear', "
                  "~use_bias = true, ~rank, ~lora_rank, ~lora_alpha} [kernel, bias if use_bias]") {
  return Convolution(op, [&](Value x, const Window& window) {
    const int64_t filters = op.positive("filters"), groups = op.positive("groups");
    const Dim inputs = FloorDiv(x.dim(window.channel_axis()), groups);
    const Value kernel = op.weight("kernel", KernelShape(op, SpatialRank(op), inputs, filters));
    return WithBias(op, filters,
                    [&](Value bias) { return op.Conv(x, kernel, window, groups, bias); });
  });
}

Value ConvolveDepthwise(Lowering& op, Value x, const Window& window, bool with_bias) {
  const int rank = window.spatial_rank();
  const int64_t multiplier = op.positive("depth_multiplier");
  const Value kernel = op.weight("depthwise_kernel",
                                 KernelShape(op, rank, x.dim(window.channel_axis()), multiplier));
  if (!op.ok()) return {};
  const Dim channels = kernel.dim(rank), outputs = channels * multiplier;
  const Value filter = op.Reshape(kernel, KernelShape(op, rank, 1, outputs));
  const auto convolve = [&](Value bias) {
    return op.Conv(x, filter, window, channels.value(), bias);
  };
  return with_bias ? WithBias(op, outputs, convolve) : convolve({});
}

INLET_KERAS_LAYER("DepthwiseConv1D DepthwiseConv2D",
                  "(inputs) {kernel_size, strides = 1, padding = 'valid', depth_multiplier = 1, "
                  "data_format = 'channels_last', dilation_rate = 1, ~groups, ~filters, activation "
                  "= 'linear', ~use_bias = true} [depthwise_kernel|kernel, bias if use_bias]") {
  return Convolution(
      op, [&](Value x, const Window& window) { return ConvolveDepthwise(op, x, window, true); });
}

INLET_KERAS_LAYER("SeparableConv1D SeparableConv2D",
                  "(inputs) {filters, kernel_size, strides = 1, padding = 'valid', "
                  "depth_multiplier = 1, data_format = 'channels_last', dilation_rate = 1, "
                  "~groups, ~rank, activation = 'linear', ~use_bias = true} [depthwise_kernel, "
                  "pointwise_kernel, bias if use_bias]") {
  return Convolution(op, [&](Value x, const Window& window) {
    const int rank = window.spatial_rank();
    const int64_t filters = op.positive("filters");
    x = ConvolveDepthwise(op, x, window, false);
    const Value kernel = op.weight(
        "pointwise_kernel", Joined({Dims(rank, 1), {x.dim(window.channel_axis()), filters}}));
    const Window point = {.channels_first = window.channels_first, .strides = Ints(rank, 1)};
    return WithBias(op, filters, [&](Value bias) { return op.Conv(x, kernel, point, 1, bias); });
  });
}

INLET_KERAS_LAYER("Conv1DTranspose Conv2DTranspose Conv3DTranspose",
                  "(inputs) {filters, kernel_size, strides = 1, padding = 'valid', output_padding "
                  "= null, data_format = 'channels_last', dilation_rate = 1, groups = 1, "
                  "activation = 'linear', ~use_bias = true} [kernel, bias if use_bias]") {
  return Convolution(op, [&](Value x, const Window& window) {
    const int rank = window.spatial_rank();
    const int64_t filters = op.positive("filters");
    const Dims shape = KernelShape(op, rank, filters, x.dim(window.channel_axis()));
    Ints extra = op.integers("output_padding");
    if (extra.size() == 1) extra = Ints(rank, extra[0]);
    if (!op.Require(extra.empty() || std::ssize(extra) == rank, "output_padding does not fit") ||
        !op.Require(window.pad_low.empty(), "its padding cannot be causal")) {
      return Value();
    }
    Dims sizes;
    for (int i = 0; i < rank; ++i) {
      const Dim extent = window.Extent(i, shape[i]), stride = window.strides[i];
      const Dim last = (x.dim(window.spatial_axis(i)) - 1) * stride;
      if (extra.empty()) {
        sizes.push_back(last + (window.same ? stride : Max(extent, stride)));
      } else {
        sizes.push_back(last + (window.same ? Mod(extent, 2) : extent) + extra[i]);
      }
    }
    const Value kernel = op.weight("kernel", shape);
    return WithBias(op, filters, [&](Value bias) {
      return op.ConvTranspose(x, kernel, sizes, window, 1, bias);
    });
  });
}

// Where each output's window reads along one axis: int64 [outputs, taps]. With the padding "same",
// a window is centred on its position, so some places lie outside.
Value WindowPlaces(Lowering& op, const Window& window, int i, Dim outputs, int64_t taps) {
  const Value starts = op.Mul(RampColumn(op, outputs), window.strides[i]);
  return op.Add(op.Sub(starts, window.same ? taps / 2 : 0), Ramp(op, taps));
}

// Implementation 1 stores a matrix for each position: [positions, patch, filters].
Value MultiplyPatches(Lowering& op, Value x, const Window& window, const Dims& outputs,
                      const Ints& taps, int64_t filters) {
  op.Require(!window.same, "implementation 1 takes only the padding 'valid'");
  const int rank = window.spatial_rank();
  Value patches = x;
  for (int i = rank - 1; i >= 0; --i) {
    patches = op.Gather(patches, WindowPlaces(op, window, i, outputs[i], taps[i]),
                        window.spatial_axis(i));
  }
  // The positions go first, then the batch, and the rest keeps its order.
  Ints order;
  for (int i = 0; i < rank; ++i) order.push_back(window.spatial_axis(0) + 2 * i);
  for (int axis = 0; axis < 2 * rank + 2; ++axis) {
    if (std::ranges::count(order, axis) == 0) order.push_back(axis);
  }
  patches = op.Transpose(patches, order);
  const Dim positions = Product(outputs), size = Product(DimsOf(patches, rank + 1));
  const Value y = op.MatMul(op.Reshape(patches, {positions, x.dim(0), size}),
                            op.weight("kernel", {positions, size, filters}));
  const Value result = op.Reshape(op.MoveAxis(y, 1, 0), Joined({{x.dim(0)}, outputs, {filters}}));
  return op.MoveAxis(result, -1, window.channel_axis());
}

// Implementation 2 stores a weight for each pair of an input and an output, connected or not.
Value MultiplyMasked(Lowering& op, Value x, const Window& window, const Dims& outputs,
                     const Ints& taps, int64_t filters) {
  const int rank = window.spatial_rank();
  const Dims from = DimsOf(x, 1);
  const Dims to =
      window.channels_first ? Joined({{filters}, outputs}) : Joined({outputs, {filters}});
  Value kernel = op.weight("kernel", Joined({from, to}));
  for (int i = 0; i < rank; ++i) {
    const int axis = window.spatial_axis(i) - 1;
    const Value first = op.Gather(WindowPlaces(op, window, i, outputs[i], taps[i]), 0, 1);
    const Value tap = op.Sub(AlongAxis(op, Ramp(op, x.dim(axis + 1)), axis, 2 * rank + 2),
                             AlongAxis(op, first, rank + 1 + axis, 2 * rank + 2));
    kernel = op.Select(op.And(op.Ge(tap, 0), op.Lt(tap, taps[i])), kernel, 0);
  }
  const Value y = op.MatMul(op.Reshape(x, {x.dim(0), Product(from)}),
                            op.Reshape(kernel, {Product(from), Product(to)}));
  return op.Reshape(y, Joined({{x.dim(0)}, to}));
}

INLET_KERAS_LAYER("LocallyConnected1D LocallyConnected2D",
                  "(inputs) {filters, kernel_size, strides = 1, padding = 'valid', data_format = "
                  "'channels_last', activation = 'linear', ~use_bias = true, implementation = 1} "
                  "[kernel, bias if use_bias] # Implementations 1 and 2.") {
  return Convolution(op, [&](Value x, const Window& window) {
    const int rank = window.spatial_rank();
    const int64_t filters = op.positive("filters"), implementation = op.integer("implementation");
    const Ints taps = op.sizes("kernel_size", rank);
    if (implementation != 1 && implementation != 2) op.Unsupported("this implementation");
    if (!op.ok()) return Value();
    Dims outputs;
    for (int i = 0; i < rank; ++i) {
      outputs.push_back(window.ResultSize(i, x.dim(window.spatial_axis(i)), taps[i]));
    }
    const Value y = (implementation == 1 ? MultiplyPatches : MultiplyMasked)(op, x, window, outputs,
                                                                             taps, filters);
    // Keras reshapes the bias for channels_first, and does not transpose it.
    const Value bias = op.weight("bias", Joined({outputs, {filters}}));
    return bias ? op.Add(y, op.Reshape(bias, DimsOf(y, 1))) : y;
  });
}

}  // namespace
}  // namespace inlet::keras

"""Activations, convolutions, pools, normalizations and recurrent cells."""

import numpy as np
import tensorflow as tf
from cases import (
    INF,
    NAN,
    Attributes,
    apply,
    case,
    const,
    each,
    fed,
    graph,
    long,
    noise,
    op,
    typed,
    weights,
)

each("Relu Relu6 Elu Selu Softplus Softsign LeakyRelu", [-30, -1.5, 0, 0.5, 7, 100])
case("Relu6.int", [-3, 4, 9])
case("LeakyRelu.steep", [-2, 3, NAN], alpha=1.5)
case("Softmax", [[1000, 999, -INF], [0, 1, 2]])
case("LogSoftmax", noise(2, 3, dtype=np.float64))
case("SoftmaxCrossEntropyWithLogits", noise(2, 3), [[0.2, 0.3, 0.5]])
case("SparseSoftmaxCrossEntropyWithLogits", noise(2, 3), [2, 0])
case("L2Loss", noise(2, 3))
case("TopK", [[1.0, 3, 3, 2]], k=2, like=lambda x: op.TopKV2(x, 2))
case("TopKV2", [[1, 3, 3, 2], [5, 5, 5, 6]], fed(3))
# The placeholder keeps TensorFlow from seeing the fault while it builds the graph.
graph(
    "TopKV2.too_many",
    lambda x, k: op.TopKV2(x, op.PlaceholderWithDefault(k, shape=[])),
    noise(3),
    fed(4),
    fails="top 4 of 3",
)
scores = [[1, 2, 2], [3, 2, 1], [1, NAN, 5], [1, 2, 3]]
case("InTopK", scores, [2, 1, 2, 3], k=1)
case("InTopKV2", scores, [0, 1, 2, -1], fed(2))
case("NthElement", noise(2, 5), fed(1))
case("NthElement.reverse", [[-2, 0, 5, 1, 4], [9, 5, -1, 2, 5]], const(1), reverse=True)
case("BiasAdd", noise(1, 2, 3), noise(2), data_format="NCHW")
case("BiasAddV1", noise(2, 3), noise(3))

ONES = [1, 1, 1, 1]
SAME: Attributes = {"padding": "SAME", "strides": ONES}
VALID: Attributes = {"padding": "VALID", "strides": ONES}
HALVED: Attributes = {"padding": "SAME", "strides": [1, 2, 2, 1]}
HALVED_3D: Attributes = {"padding": "SAME", "strides": [1, 2, 1, 2, 1]}
DEEP: Attributes = {"padding": "VALID", "strides": [1, 2, 1, 1, 1]}


def nhwc(x: tf.Tensor) -> tf.Tensor:
    return tf.transpose(x, [0, 2, 3, 1])


def nchw(x: tf.Tensor) -> tf.Tensor:
    return tf.transpose(x, [0, 3, 1, 2])


case("Conv2D", noise(1, 4, 5, 2), noise(2, 3, 2, 2), **HALVED)
case(
    "Conv2D.dilated",
    *(noise(1, 4, 4, 1), weights(2, 2, 1, 2)),
    strides=ONES,
    dilations=[1, 2, 3, 1],
    padding="EXPLICIT",
    explicit_paddings=[0, 0, 1, 0, 0, 2, 0, 0],
)
case("Conv2D.grouped", weights(1, 2, 3, 4), weights(2, 2, 2, 4), **VALID)
case(
    "Conv2D.nchw",
    *(noise(1, 2, 3, 4), weights(2, 2, 2, 3)),
    data_format="NCHW",
    strides=[1, 1, 1, 2],
    padding="EXPLICIT",
    explicit_paddings=[0, 0, 0, 0, 1, 0, 0, 1],
    like=lambda x, w: nchw(tf.nn.conv2d(nhwc(x), w, [1, 2], [[0, 0], [1, 0], [0, 1], [0, 0]])),
)
case("Conv3D", noise(1, 3, 2, 3, 1), weights(2, 2, 2, 1, 2), **HALVED_3D)
case(
    "Conv",
    noise(2, 1, 3, 3, 1),
    weights(2, 2, 1, 2),
    batch_dims=2,
    padding="SAME",
    strides=[1, 1, 2, 1],
)
case("DepthwiseConv2dNative", noise(1, 3, 3, 2), weights(2, 2, 2, 2), **HALVED)
case("Conv2DBackpropInput", fed([1, 4, 3, 1]), weights(3, 3, 1, 2), noise(1, 2, 2, 2), **HALVED)
case(
    "Conv2DBackpropInput.spatial_sizes",
    const([3, 4]),
    weights(2, 2, 1, 2),
    noise(1, 2, 2, 2),
    **HALVED,
)
case(
    "Conv2DBackpropInputV2",
    *(noise(1, 4, 3, 1), weights(3, 3, 1, 2), noise(1, 2, 2, 2)),
    like=lambda x, w, y: op.Conv2DBackpropInput(tf.shape(x), w, y, **HALVED),
    **HALVED,
)
case(
    "Conv3DBackpropInputV2",
    const([1, 3, 2, 3, 1]),
    weights(2, 1, 2, 1, 2),
    noise(1, 1, 2, 2, 2),
    **DEEP,
)
case(
    "Conv3DBackpropInput",
    noise(1, 3, 2, 3, 1),
    weights(2, 1, 2, 1, 2),
    noise(1, 1, 2, 2, 2),
    **DEEP,
)
case(
    "DepthwiseConv2dNativeBackpropInput",
    const([1, 3, 3, 2]),
    weights(2, 2, 2, 2),
    noise(1, 2, 2, 4),
    **HALVED,
)
case(
    "Dilation2D",
    noise(1, 3, 4, 2),
    weights(2, 2, 2),
    padding="SAME",
    rates=[1, 2, 1, 1],
    strides=[1, 1, 2, 1],
)
case(
    "ExtractImagePatches",
    noise(1, 3, 3, 1, low=1, high=10, dtype=np.int32),
    ksizes=[1, 2, 2, 1],
    rates=[1, 1, 2, 1],
    padding="SAME",
    strides=[1, 2, 1, 1],
)
case(
    "ExtractVolumePatches",
    noise(1, 2, 2, 3, 1),
    ksizes=[1, 2, 1, 2, 1],
    padding="VALID",
    strides=[1] * 5,
)
pads = const([[0, 0], [1, 0], [1, 1], [0, 0]])
case("FusedPadConv2D", noise(1, 2, 3, 1), pads, weights(2, 2, 1, 1), mode="REFLECT", **VALID)
case(
    "FusedResizeAndPadConv2D",
    *(noise(1, 2, 2, 1), fed([3, 4]), pads, weights(2, 2, 1, 1)),
    mode="SYMMETRIC",
    resize_align_corners=True,
    **HALVED,
)

# All values are negative, so padding with zeros would show.
case("MaxPool", noise(1, 3, 4, 2, high=-0.01), ksize=[1, 2, 3, 1], **HALVED)
case(
    "MaxPool.channels", noise(1, 1, 2, 4), ksize=[1, 1, 1, 2], padding="VALID", strides=[1, 1, 1, 2]
)
pairs: Attributes = {"ksize": [1, 1, 2, 1], "padding": "VALID", "strides": [1, 1, 2, 1]}
case("MaxPool.infinity", [[[[-INF], [1], [INF], [2]]]], **pairs)
case("MaxPool.half", typed(np.float16, [[[[-INF], [1], [-3], [-2]]]]), **pairs)
bytes_ = noise(1, 3, 4, 1, low=-9, high=9, dtype=np.int8)
case("MaxPoolV2", bytes_, const([1, 2, 3, 1]), const([1, 2, 2, 1]), padding="SAME")
case("AvgPool", noise(1, 3, 4, 2), ksize=[1, 2, 3, 1], **HALVED)
case(
    "AvgPool.nchw",
    noise(1, 2, 3, 4),
    data_format="NCHW",
    ksize=[1, 1, 2, 3],
    padding="SAME",
    strides=[1, 1, 2, 2],
    like=lambda x: nchw(op.AvgPool(nhwc(x), ksize=[1, 2, 3, 1], **HALVED)),
)
each("MaxPool3D AvgPool3D", noise(1, 3, 2, 3, 1), ksize=[1, 2, 2, 2, 1], **HALVED_3D)
# Zeros and ones, so that most windows have ties.
ties = noise(2, 3, 3, 2, low=0, high=2, dtype=np.uint8)
case("MaxPoolWithArgmax", ties, include_batch_in_index=True, ksize=[1, 2, 3, 1], **HALVED)


def statistics(channels: int) -> tuple[object, ...]:
    """A scale, an offset, a mean and a variance."""
    return (
        weights(channels),
        weights(channels),
        weights(channels),
        fed(noise(channels, low=0.2, high=1)),
    )


case("FusedBatchNorm", noise(2, 1, 2, 2), *statistics(2))
graph(
    "FusedBatchNormV2",
    lambda *inputs: op.FusedBatchNormV2(*inputs, epsilon=0.1, is_training=False)[:3],
    *(noise(1, 2, 2, 2, dtype=np.float16), *statistics(2)),
)
graph(
    "FusedBatchNormV3",
    lambda *inputs: op.FusedBatchNormV3(*inputs, data_format="NCDHW", exponential_avg_factor=0.25)[
        :5
    ],
    *(noise(1, 2, 2, 1, 2), *statistics(2)),
)
graph(
    "FusedBatchNormEx",
    lambda *inputs: op._FusedBatchNormEx(*inputs, activation_mode="Relu", is_training=False)[0],
    *(noise(1, 1, 2, 4), *statistics(4), (noise(1, 1, 2, 4),)),
    like=lambda *inputs: tf.nn.relu(
        op.FusedBatchNormV3(*inputs[:5], is_training=False)[0] + inputs[5][0]
    ),
)
scale, offset, mean, variance = statistics(2)
case(
    "BatchNormWithGlobalNormalization",
    *(noise(1, 1, 2, 2), mean, variance, offset, scale),
    scale_after_normalization=True,
    variance_epsilon=0.5,
)
case("LRN", noise(1, 1, 2, 4), alpha=0.5, beta=0.75, bias=2, depth_radius=1)

# The operators that TensorFlow's optimizer leaves in a graph.
graph(
    "FusedConv2D",
    lambda x, w, args: op._FusedConv2D(
        x,
        w,
        args,
        [],
        fused_ops=["FusedBatchNorm", "LeakyRelu"],
        num_args=4,
        epsilon=0.1,
        leakyrelu_alpha=0.3,
        **SAME,
    ),
    *(noise(1, 2, 3, 1), weights(2, 2, 1, 2), statistics(2)),
)
dense = noise(2, 3), weights(2, 3), (weights(2),)
graph(
    "FusedMatMul",
    lambda *inputs: op._FusedMatMul(*inputs, fused_ops=["BiasAdd", "Elu"], transpose_b=True),
    *dense,
)
for gelu in ["GeluExact", "GeluApproximate"]:
    graph(
        f"FusedMatMul.{gelu}",
        lambda *inputs, gelu=gelu: op._FusedMatMul(
            *inputs, fused_ops=["BiasAdd", gelu], transpose_b=True
        ),
        *dense,
        like=lambda x, w, b, gelu=gelu: tf.nn.gelu(x @ tf.transpose(w) + b[0], gelu != "GeluExact"),
    )
graph(
    "FusedDepthwiseConv2dNative",
    lambda *inputs: op._FusedDepthwiseConv2dNative(*inputs, fused_ops=["BiasAdd", "Relu6"], **SAME),
    *(noise(1, 2, 2, 2), weights(2, 2, 2, 1), (weights(2),)),
    like=lambda x, w, b: tf.nn.relu6(op.DepthwiseConv2dNative(x, w, **SAME) + b[0]),
)

# Two states, the matrix, three peepholes and the bias.
cell = noise(1, 2), noise(1, 2), weights(3, 8), weights(2), weights(2), weights(2), weights(8)
case("LSTMBlockCell", noise(1, 1), *cell, cell_clip=0.5, use_peephole=True)
# Past the length, only the two states are defined.
graph("BlockLSTM", lambda *inputs: op.BlockLSTM(*inputs)[1::5], fed(long(2)), noise(3, 1, 1), *cell)
case("BlockLSTMV2", fed(long(2)), noise(2, 1, 1), *cell, use_peephole=True)
case("GRUBlockCell", noise(2, 1), noise(2, 2), weights(3, 4), weights(3, 2), weights(4), weights(2))

graph(
    "UnaryOpsComposition",
    lambda x: apply(
        "_UnaryOpsComposition", x, op_names=["Elu", "Abs", "Neg", "Exp", "Square", "Inv", "Tanh"]
    ),
    noise(5),
)
case(
    "ApproxTopK",
    noise(4, 2),
    k=2,
    reduction_dimension=0,
    is_max_k=False,
    like=lambda x: tf.function(lambda: tf.math.approx_min_k(x, 2, 0), jit_compile=True)(),
)

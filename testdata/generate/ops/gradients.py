"""Gradients, as a model that differentiates itself holds them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from cases import (
    NAN,
    Attributes,
    case,
    const,
    each,
    fed,
    graph,
    iota,
    long,
    noise,
    op,
    typed,
    version_1,
)


def gradient(name: str, function: Callable[..., Any], *operands: Any, v1: bool = False) -> None:
    """The gradient of a sum of sines, which gives each element a weight of its own."""

    def build(*xs: Any) -> Any:
        found = tf.gradients(tf.sin(function(*xs)), [x for x in xs if x.dtype.is_floating])
        return [tf.convert_to_tensor(each) for each in found]

    graph(name, version_1(build) if v1 else build, *operands)


AROUND_KINKS = [-99.0, -1, 0, 0.5, 6, 7]
each("ReluGrad Relu6Grad EluGrad SeluGrad SoftplusGrad SoftsignGrad", noise(6), AROUND_KINKS)
case("LeakyReluGrad", noise(6), AROUND_KINKS, alpha=0.3)
case("BiasAddGrad", noise(2, 3, 2))
case("BiasAddGrad.channels_first", noise(2, 3, 2), data_format="NCHW")
case("LRNGrad", *[noise(1, 1, 2, 5)] * 3, depth_radius=1, bias=1.5, alpha=0.3, beta=0.75)
case("MirrorPadGrad", noise(6, 5), const([[1, 2], [2, 0]]), mode="REFLECT")
case("MirrorPadGrad.symmetric", noise(2, 7), fed([[0, 0], [3, 1]]), mode="SYMMETRIC")

STATISTICS = (noise(2), noise(2), noise(2, low=0.5))
case("FusedBatchNormGrad", *[noise(2, 1, 2, 2)] * 2, *STATISTICS, is_training=False, epsilon=0.1)
case("FusedBatchNormGradV2", *[noise(2, 2, 1, 3)] * 2, *STATISTICS, data_format="NCHW")
gradient(
    "FusedBatchNormGradV3",
    lambda *xs: tf.compat.v1.nn.fused_batch_norm(*xs)[0],
    fed(noise(2, 2, 1, 2)),
    noise(2),
    noise(2),
)

SAME: Attributes = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 1, 1], "padding": "SAME"}
CUBES: Attributes = {"ksize": [1, 2, 2, 2, 1], "strides": [1, 1, 2, 1, 1], "padding": "SAME"}
# Few distinct values, so that windows have ties.
IMAGE = typed(np.float32, iota(2, 4, 3, 2) * 7 % 3)
VOLUME = IMAGE.reshape(1, 2, 3, 4, 2)
case("AvgPoolGrad", fed([2, 4, 3, 2]), noise(2, 2, 3, 2), **SAME)
case("AvgPool3DGrad", const([1, 2, 3, 2, 1]), noise(1, 2, 2, 2, 1), **CUBES)


def max_pool(name: str, gradient: Any, *operands: Any, **attributes: Any) -> None:
    """The operator takes the pool's operand and result, and then those."""
    x, pool, window = (VOLUME, op.MaxPool3D, CUBES) if "3D" in name else (IMAGE, op.MaxPool, SAME)
    build = getattr(op, name)
    graph(
        name,
        lambda x, *rest: build(x, pool(x, **window), *rest, **attributes),
        x,
        gradient,
        *operands,
    )


SIZES = (const(SAME["ksize"]), const(SAME["strides"]))
max_pool("MaxPoolGrad", noise(2, 2, 3, 2), **SAME)
max_pool("MaxPoolGradV2", noise(2, 2, 3, 2), *SIZES, padding="SAME")
max_pool("MaxPool3DGrad", noise(1, 2, 2, 4, 2), **CUBES)
max_pool("MaxPoolGradGrad", noise(*IMAGE.shape), **SAME)
max_pool("MaxPoolGradGradV2", noise(*IMAGE.shape), *SIZES, padding="SAME")
max_pool("MaxPool3DGradGrad", noise(*VOLUME.shape), **CUBES)
gradient("MaxPoolGradWithArgmax", lambda x: op.MaxPoolWithArgmax(x, **SAME)[0], fed(IMAGE))

STRIDED: Attributes = {"strides": [1, 2, 2, 1], "padding": "SAME"}
X, DY = noise(2, 3, 4, 2), noise(2, 2, 2, 4)
case("Conv2DBackpropFilter", X, const([3, 2, 2, 4]), DY, **STRIDED)
case(
    "Conv2DBackpropFilter.explicit",
    X,
    fed([2, 3, 2, 4]),
    DY,
    strides=[1, 2, 2, 1],
    padding="EXPLICIT",
    explicit_paddings=[0, 0, 1, 0, 0, 2, 0, 0],
)
case(
    "Conv2DBackpropFilterV2",
    X,
    noise(3, 2, 2, 4),
    DY,
    **STRIDED,
    like=lambda x, w, dy: op.Conv2DBackpropFilter(x, w.shape, dy, **STRIDED),
)
case("DepthwiseConv2dNativeBackpropFilter", X, const([3, 2, 2, 2]), DY, **STRIDED)
FLAT: Attributes = {"strides": [1] * 5, "padding": "VALID"}
case(
    "Conv3DBackpropFilter", noise(1, 2, 3, 2, 2), noise(2, 2, 1, 2, 1), noise(1, 1, 2, 2, 1), **FLAT
)
case(
    "Conv3DBackpropFilterV2",
    noise(1, 2, 3, 2, 1),
    const([1, 2, 2, 1, 2]),
    noise(1, 2, 2, 1, 2),
    **FLAT,
)

case("ResizeNearestNeighborGrad.nan", typed(np.float32, [[[[1], [NAN], [2], [3]]]]), fed([1, 2]))
for mode in ["align_corners", "half_pixel_centers", ""]:
    flags: Attributes = {mode: True} if mode else {}
    case(f"ResizeNearestNeighborGrad.{mode or 'plain'}", noise(1, 7, 2, 1), fed([3, 5]), **flags)
    for method in ["Bilinear", "Bicubic"]:
        case(f"Resize{method}Grad.{mode or 'plain'}", noise(1, 5, 2, 1), noise(1, 3, 4, 1), **flags)

each(
    "SparseSegmentSumGrad SparseSegmentMeanGrad SparseSegmentSqrtNGrad",
    noise(3, 2),
    long([1, 3, 1]),
    [0, 0, 2],
    fed(4),
)


def either(p: Any, x: Any) -> Any:
    """The branches keep values of different ranks for their gradients."""
    return tf.cond(p, lambda: tf.sin(x * x) * x, lambda: x * tf.exp(tf.reduce_mean(x)))


def scan(x: Any) -> Any:
    return tf.scan(lambda state, step: tf.tanh(state * step), x)


def reread(x: Any) -> Any:
    """The gradients of one element add up, and one that is never read gets zeros."""
    array = tf.TensorArray(x.dtype, 3, clear_after_read=False).unstack(x)
    return array.read(0) * array.read(2) + array.gather([0, 2])


def branching_loop(x: Any) -> Any:
    return tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, either(i > 0, y)), [0, x])[1]


gradient("cond.taken", either, True, noise(2))
gradient("cond.not_taken", either, False, noise(2))
gradient("cond_in_loop", branching_loop, noise(2, low=-1, high=1))
gradient("scan_with_stacks", scan, noise(3, 2), v1=True)
gradient("map_with_stacks", lambda x: tf.map_fn(tf.nn.softmax, x), noise(3, 2), v1=True)
gradient("array_read_twice", reread, fed(noise(3, 2)), v1=True)


def closed_stack(x: Any) -> Any:
    stack = op.StackV2(1, elem_type=x.dtype)
    with tf.control_dependencies([op.StackPushV2(stack, x)]):
        top = op.StackPopV2(stack, elem_type=x.dtype)
    with tf.control_dependencies([top]), tf.control_dependencies([op.StackCloseV2(stack)]):
        return tf.identity(top)


graph("StackCloseV2", closed_stack, noise(2))
graph(
    "FakeParam",
    lambda x: x + tf.zeros_like(op.FakeParam(dtype=x.dtype, shape=[2])),
    noise(2),
    like=lambda x: x,
)

STEPS = [[-7.0, -1.3, 0], [0.5, 2.2, 9]]
case("FakeQuantWithMinMaxArgsGradient", noise(2, 3), STEPS, min=-1.25, max=2, num_bits=3)
case("FakeQuantWithMinMaxVarsGradient", noise(2, 3), STEPS, fed(-1.1), fed(3.0), narrow_range=True)
case("FakeQuantWithMinMaxVarsPerChannelGradient", noise(2, 3), STEPS, [-2.0, 0, 1], [1.0, 0, 4])
case("QuantizeAndDequantizeV4Grad", noise(2, 3), STEPS, fed(-1.3), fed(2.0))
case("QuantizeAndDequantizeV4Grad.rows", noise(2, 3), STEPS, [-2.0, 0], [1.0, 4], axis=0)
each(
    "SparseSegmentSumGradV2 SparseSegmentMeanGradV2 SparseSegmentSqrtNGradV2",
    noise(2, 2),
    [4, 1, 4, 2],
    [0, 0, 1, 1],
    6,
)
gradient(
    "ScaleAndTranslateGrad",
    lambda x: tf.image.resize(x, [2, 6], "lanczos3", antialias=True),
    noise(1, 5, 4, 1),
)
gradient(
    "Dilation2DBackpropInput",
    lambda x: op.Dilation2D(
        x,
        iota(2, 2, 2, dtype=np.float32) / 9,
        strides=[1, 2, 1, 1],
        rates=[1, 1, 2, 1],
        padding="SAME",
    ),
    noise(1, 3, 4, 2),
)
gradient("SelfAdjointEigV2.gradient", lambda x: tf.linalg.eigvalsh(x), fed(noise(3, 3)))
gradient("Svd.gradient", lambda x: tf.linalg.svd(x, compute_uv=False), fed(noise(3, 2)))
graph(
    "ResizeNearestNeighborGrad.long",
    lambda x: op.ResizeNearestNeighborGrad(x, [150_000, 1])[:, ::50_000],
    noise(1, 3, 1, 1),
)

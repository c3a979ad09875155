"""Operations on the outputs of layers: keras.ops in Keras 3, and TensorFlow's in Keras 2."""

from typing import Any

import numpy as np
import tensorflow as tf
from keras_cases.kit import Kit, case


def functions(module: Any, names: str) -> list[Any]:
    return [getattr(module, name) for name in names.split()]


@case(two="")
def operations(k: Kit, L: Any) -> Any:
    ops, x, y = k.keras.ops, k.x(2, low=0.2, high=0.9), k.x(2)
    unary = """abs negative sign square round stop_gradient arccos arcsin arcsinh arctan arctanh ceil
        cos cosh erf exp expm1 floor isfinite isinf isnan log log1p log2 reciprocal rsqrt sin sinh
        sqrt tan tanh logical_not ones_like zeros_like ravel"""
    activations = """celu elu gelu glu hard_shrink hard_sigmoid hard_silu hard_tanh leaky_relu
        log_sigmoid log_softmax relu relu6 selu sigmoid silu soft_shrink softmax softplus softsign
        sparse_plus sparse_sigmoid sparsemax squareplus tanh_shrink normalize"""
    binary = """add subtract multiply power maximum minimum mod floor_divide equal not_equal greater
        greater_equal less less_equal divide divide_no_nan logical_and logical_or logical_xor
        arctan2"""
    along = "all any max mean min prod sum std var logsumexp argmax argmin cumprod cumsum norm flip"
    cube, ids = k.x(2, 2, 4), k.x(2, low=0, high=3, dtype="int32")
    return [
        [function(x) for function in functions(ops, unary)],
        [function(y) for function in functions(ops, activations)],
        [function(x, y) for function in functions(ops, binary)],
        [function(y, axis=1) for function in functions(ops, along)],
        [
            ops.arccosh(x + 1),
            k.keras.activations.relu(y, 0.1, 1.0),
            ops.clip(y, -1, 0.5),
            ops.top_k(y, 1),
        ],
        [ops.where(y > 0, y, 2), ops.cast(y, "int32"), ids / 2, ids * 0.5, ids + x, ops.sum(y > 0)],
        [
            x * np.array([1, 2], np.float32),
            ops.matmul(y, np.array([1, 2], np.float32)),
            ops.argmax(cube),
        ],
        [ops.einsum("bi,bj->bij", x, y), cube[:, -1, None, ::-1, 1:3], ops.reshape(x, [-1])],
        [ops.squeeze(ops.expand_dims(x, 1)), ops.transpose(x), ops.swapaxes(x, 0, 1)],
        [ops.moveaxis(cube, 1, 3), ops.concatenate([x, y], 1), ops.stack([x, y], -1)],
        [ops.unstack(x, axis=1), ops.split(cube, [1], -1), ops.pad(x, [[0, 0], [1, 0]], "reflect")],
        [ops.tile(x, [2]), ops.repeat(x, 2, 1), ops.broadcast_to(x, [2, 2, 2]), ops.roll(y, 1, 1)],
        [ops.take(x, [-1], 1), ops.one_hot(ids, 3), ops.image.resize(cube, (1, 2))],
        [ops.depth_to_space(cube, 2), ops.space_to_depth(cube, 2)],
        [ops.dot(x, cube), ops.dot(x, np.array([1, 2], np.float32)), ops.tensordot(x, y)],
        [ops.tensordot(cube, x, [[2], [1]]), ops.image.rgb_to_grayscale(cube[..., 1:])],
    ]


@case(three="")
def functions_of_tensorflow(k: Kit, L: Any) -> Any:
    x, y, cube = k.x(2, low=0.2, high=0.9), k.x(2), k.x(2, 2, 4, free=1)
    unary = """abs negative sign square round acos asin asinh atan atanh ceil cos cosh erf exp expm1
        floor is_finite is_inf is_nan log log1p reciprocal rsqrt sin sinh sqrt tan tanh sigmoid
        log_sigmoid softplus l2_normalize"""
    activations = "elu gelu leaky_relu log_softmax relu relu6 selu silu softmax softsign"
    binary = """add subtract multiply pow maximum minimum floormod floordiv squared_difference equal
        not_equal greater greater_equal less less_equal divide divide_no_nan atan2"""
    along = """reduce_max reduce_mean reduce_min reduce_prod reduce_sum reduce_std reduce_variance
        reduce_logsumexp argmax argmin cumprod cumsum"""
    size, ids = tf.shape(cube), k.x(2, low=0, high=3, dtype="int32")
    return [
        [function(x) for function in functions(tf.math, unary)],
        [function(y) for function in functions(tf.nn, activations)],
        [function(x, y) for function in functions(tf.math, binary)],
        [function(y, axis=1) for function in functions(tf.math, along)],
        [2 - x, x + y, x // y, ids / 2, ~(y > 0), (y > 0) ^ (x > 0.5), tf.identity(x)],
        [tf.add_n([x, y]), tf.nn.bias_add(x, [1.0, 2.0]), tf.norm(y, axis=1), tf.zeros_like(y)],
        [tf.reshape(cube, [size[0], size[1] * 2, 4]), tf.image.resize(cube, size[1:3] * 2)],
        [cube[..., size[1] - 1, None], tf.slice(cube, [0, 1, 0, 1], [-1, 1, 1, 2])],
        [tf.split(cube, [1, -1], 3), tf.unstack(x, axis=1), tf.concat([x, y], 1), tf.stack([x, y])],
        [tf.pad(x, [[0, 0], [1, 0]], constant_values=3), tf.tile(x, [1, 2]), tf.reverse(y, [1])],
        [tf.gather(x, [1], axis=1), tf.one_hot(ids, 3, 2.0, axis=1), tf.repeat(x, 2, 1)],
        [tf.clip_by_value(y, 0, 1), tf.where(y > 0, x, y), tf.matmul(x, y, transpose_b=True)],
        [tf.squeeze(tf.expand_dims(x, 1), 1), tf.transpose(x), tf.nn.depth_to_space(cube, 2)],
        [tf.range(size[1]), tf.range(1, size[3], 0.5), tf.fill([size[0], 1], 2.5)],
        [tf.zeros([size[0], 2]), tf.ones(size[:2], tf.int32), tf.tensordot(cube, x, [1, -1])],
        [tf.image.grayscale_to_rgb(tf.image.rgb_to_grayscale(cube[..., 1:]))],
    ]


@case(three="")
def operator_layers(k: Kit, L: Any) -> Any:
    """What TensorFlow 2.0 to 2.3 made of an operator on a layer's output."""
    from tf_keras.src.engine.base_layer import TensorFlowOpLayer

    def layer(op: str, constants: dict[int, Any], **attributes: Any) -> Any:
        inputs = [f"in{i}" for i in range(len(constants) + 1)]
        node = {"name": op, "op": op, "input": inputs, "attr": attributes}
        return TensorFlowOpLayer(node, op, constants)

    x, floats = k.x(3), {"type": "DT_FLOAT"}
    mean = layer("Mean", {1: np.array([1], np.int32)}, T=floats, keep_dims={"b": True})
    return [layer("Sub", {0: np.float32(2)}, T=floats)([x]), mean([x])]

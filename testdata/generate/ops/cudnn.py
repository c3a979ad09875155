"""The cuDNN layers. TensorFlow cannot run them on a CPU, so the results come from their formulas."""

import functools
from typing import Any

import numpy as np
import tensorflow as tf
from cases import apply, case, const, fed, graph, noise, typed, weights

GATES = {"lstm": 4, "gru": 3, "rnn_tanh": 1, "rnn_relu": 1}


def step(mode: str, of_x: list[Any], of_h: list[Any], h: Any, c: Any) -> tuple[Any, Any]:
    sums = [a + b for a, b in zip(of_x, of_h, strict=True)]
    if mode == "lstm":
        c = tf.sigmoid(sums[1]) * c + tf.sigmoid(sums[0]) * tf.tanh(sums[2])
        return tf.sigmoid(sums[3]) * tf.tanh(c), c
    if mode == "gru":
        reset, update = tf.sigmoid(sums[0]), tf.sigmoid(sums[1])
        return (1 - update) * tf.tanh(of_x[2] + reset * of_h[2]) + update * h, c
    return (tf.tanh if mode == "rnn_tanh" else tf.nn.relu)(sums[0]), c


def layers(mode: str, directions: int, x: Any, h0: Any, c0: Any, params: Any, *lengths: Any) -> Any:
    rows, _, units = h0.shape
    gates = GATES[mode]
    widths = [x.shape[2] if row < directions else directions * units for row in range(rows)]
    sizes = [gates * units * width for inputs in widths for width in (inputs, units)]
    pieces = tf.split(params, sizes + [gates * units] * (2 * rows))

    def dense(value: Any, index: int) -> list[Any]:
        matrix = tf.reshape(pieces[index], [gates * units, -1])
        sums = tf.matmul(value, matrix, transpose_b=True) + pieces[2 * rows + index]
        return list(tf.split(sums, gates, 1))

    final_h, final_c, sequences = [], [], []
    for row in range(rows):
        h, c, outputs = h0[row], c0[row], {}
        for t in range(x.shape[0])[:: -1 if row % directions else 1]:
            next_h, next_c = step(mode, dense(x[t], 2 * row), dense(h, 2 * row + 1), h, c)
            runs = (t < lengths[0])[:, None] if lengths else True
            h, c = tf.where(runs, next_h, h), tf.where(runs, next_c, c)
            outputs[t] = tf.where(runs, next_h, 0.0)
        final_h.append(h)
        final_c.append(c)
        sequences.append(tf.stack([outputs[t] for t in sorted(outputs)]))
        if len(sequences) == directions:
            x, sequences = tf.concat(sequences, 2), []
    return [x, tf.stack(final_h), tf.stack(final_c)][: 3 if mode == "lstm" else 2]


def stack(name: str, mode: str, directions: int, rows: int, size: int, *lengths: Any) -> None:
    def build(*operands: Any) -> Any:
        direction = "bidirectional" if directions == 2 else "unidirectional"
        results = apply(name.split(".")[0], *operands, rnn_mode=mode, direction=direction)
        return results[: 3 if mode == "lstm" else 2]

    states = weights(rows, 2, 2), weights(rows, 2, 2)
    like = functools.partial(layers, mode, directions)
    graph(name, build, noise(3, 2, 1), *states, weights(size), *lengths, like=like)


stack("CudnnRNN", "lstm", 1, 1, 40)
stack("CudnnRNN.relu", "rnn_relu", 1, 2, 22)
stack("CudnnRNNV2", "rnn_tanh", 2, 4, 52)
stack("CudnnRNNV3", "gru", 2, 2, 60, typed(np.int32, [3, 1]))
stack("CudnnRNNV3.two_layers", "lstm", 1, 2, 88, typed(np.int32, [2, 3]))


def swapped(value: Any) -> Any:
    return tf.transpose(value, [1, 0, 2])


graph(
    "CudnnRNNV3.batch_major",
    lambda *operands: apply("CudnnRNNV3", *operands, rnn_mode="gru", time_major=False)[:2],
    noise(2, 3, 1),
    weights(2, 1, 2),
    weights(2, 1, 2),
    weights(30),
    const(typed(np.int32, [3, 3])),
    like=lambda x, h, c, *rest: [
        swapped(y) for y in layers("gru", 1, swapped(x), swapped(h), swapped(c), *rest)
    ],
)
graph(
    "CudnnRNN.dropout",
    lambda *operands: apply("CudnnRNN", *operands, rnn_mode="rnn_relu", dropout=0.5)[:2],
    noise(3, 2, 1),
    weights(2, 2, 2),
    weights(2, 2, 2),
    weights(22),
    like=functools.partial(layers, "rnn_relu", 1),
    refused="dropout between layers",
)

counts = const(1), const(2), const(1)
case(
    "CudnnRNNParamsSize",
    *counts,
    T=tf.float32,
    S=tf.int32,
    like=lambda *_: tf.constant([40]),
)
for operator in ("CudnnRNNCanonicalToParams", "CudnnRNNCanonicalToParamsV2"):
    case(
        operator,
        *counts,
        (fed(noise(2, 1)), fed(noise(2, 2))),
        (fed(noise(2)), fed(noise(2))),
        rnn_mode="rnn_tanh",
        like=lambda *operands: tf.concat(
            [tf.reshape(piece, [-1]) for piece in tf.nest.flatten(operands[3:])], 0
        ),
    )


def canonical(*operands: Any) -> Any:
    """Of two layers of a plain cell."""
    shapes = [[2, 1], [2, 2], [2, 2], [2, 2], [2], [2], [2], [2]]
    pieces = tf.split(operands[3], [int(np.prod(shape)) for shape in shapes])
    return [tf.reshape(piece, shape) for piece, shape in zip(pieces, shapes, strict=True)]


packed = (const(2), const(2), const(1), weights(22))
case("CudnnRNNParamsToCanonical", *packed, num_params=4, rnn_mode="rnn_tanh", like=canonical)
case(
    "CudnnRNNParamsToCanonicalV2",
    *packed,
    num_params_weights=4,
    num_params_biases=4,
    rnn_mode="rnn_tanh",
    like=canonical,
)

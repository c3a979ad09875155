"""Stateless generators bit for bit, and stateful ones by their distributions."""

import numpy as np
import tensorflow as tf
from cases import INF, after, case, const, fed, graph, iota, long, op, typed


def moments(samples: tf.Tensor, steps: float) -> list[tf.Tensor]:
    """The mean and the mean square in whole 1/steps, which is coarse enough to be certain."""
    x = tf.cast(samples, tf.float32)
    return [
        tf.cast(tf.round(tf.reduce_mean(power, 0) * steps), tf.int32) for power in (x, tf.square(x))
    ]


many = fed([20000])
graph("RandomUniform", lambda n: moments(op.RandomUniform(n, dtype=tf.float32), 12), many)
graph(
    "RandomStandardNormal", lambda n: moments(op.RandomStandardNormal(n, dtype=tf.float32), 8), many
)
graph("TruncatedNormal", lambda n: moments(op.TruncatedNormal(n, dtype=tf.float32), 9), many)
graph("RandomUniformInt", lambda n: moments(op.RandomUniformInt(n, -1, 3), 4), many)
graph(
    "Multinomial",
    lambda logits: moments(op.Multinomial(logits, 20000)[0], 4),
    [[1, -INF, 2.0986123]],
)
graph("RandomShuffle", lambda x: op.TopKV2(op.RandomShuffle(x), 5)[0], iota(5))

seed = fed([7, -3])
# A key, a counter that is about to carry, and Philox.
state = fed(typed(np.uint64, [2**63 + 5])), fed(typed(np.uint64, [2**32 - 1, 9])), const(1)
case("StatelessRandomGetKeyCounter", seed)
case("StatelessRandomGetAlg")
case("StatelessRandomUniform", fed([2, 3]), seed)
case("StatelessRandomUniformV2", const([3]), *state, dtype=tf.float64)
case("StatelessRandomNormal", const([3]), seed, dtype=tf.float64)
case("StatelessRandomNormalV2", const([5]), *state)
case("StatelessRandomUniformInt", const([5]), seed, const(-5), const(100))
case("StatelessRandomUniformIntV2", const([3]), *state, const(long(-5)), const(long(2**40)))
case("StatelessRandomGetKeyCounterAlg", seed)
case("StatelessRandomUniformFullInt", const([5]), seed, dtype=tf.int32)
case("StatelessRandomUniformFullIntV2", const([3]), *state, dtype=tf.int64)
case("StatelessMultinomial", [[1, -INF, 2, 0], [0, 0, 1, 0]], fed(5), seed)


def skipped(start: tf.Tensor) -> list[tf.Tensor]:
    """The state before and after, with a carry between the counter's words."""
    variable = op.VarHandleOp(dtype=tf.int64, shape=[3], shared_name="generator")
    delta = tf.constant(2, tf.uint64)
    old = after(
        op.AssignVariableOp(variable, start), do=lambda: op.RngReadAndSkip(variable, 1, delta)
    )
    return [old, after(old, do=lambda: op.ReadVariableOp(variable, dtype=tf.int64))]


graph("RngReadAndSkip", skipped, fed(long([-300, 4, 9])))

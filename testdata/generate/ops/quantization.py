"""Fake and real quantization."""

from typing import Any

import numpy as np
import tensorflow as tf
from cases import apply, case, const, fed, graph, op, typed

x = [[-7, -1.3, 0], [0.5, 2.2, 9]]
case("FakeQuantWithMinMaxArgs", x, num_bits=4)
# -0.2 lies halfway between two levels, and may go either way.
case("FakeQuantWithMinMaxArgs.beside_tie", [-0.20001, -0.19999], min=-2, max=0)
case("FakeQuantWithMinMaxArgs.twelve_bits", x, min=-1.3, max=2, num_bits=12, narrow_range=True)
case("FakeQuantWithMinMaxArgs.positive_range", x, min=0.5, max=2.1)
case("FakeQuantWithMinMaxVars", x, fed(-1.1), fed(3.0), narrow_range=True)
case("FakeQuantWithMinMaxVarsPerChannel", x, [-2.0, 0, 1], [1.0, 0, 4], num_bits=3)
case("QuantizeAndDequantize", x, input_min=-2, input_max=3, num_bits=4, range_given=True)
case("QuantizeAndDequantizeV2", x, const(0.0), const(0.0), num_bits=3)
case("QuantizeAndDequantizeV3", x, [-2.0, 0], [1.0, 4], fed(4), axis=0)
case(
    "QuantizeAndDequantizeV4",
    *(x, fed(0.0), fed(7.0)),
    num_bits=3,
    range_given=True,
    round_mode="HALF_UP",
    signed_input=False,
)
case("QuantizeV2.near_ties", [-0.2, -0.6, -1, -1.4], const(-2.0), const(0.0), T=tf.qint8)
for mode, dtype, plain in [
    ("MIN_COMBINED", tf.qint8, np.int8),
    ("MIN_FIRST", tf.quint8, np.uint8),
    ("SCALED", tf.qint16, np.int16),
]:
    case(f"QuantizeV2.{mode.lower()}", x, fed(-2.0), fed(3.0), T=dtype, mode=mode)
    graph(
        f"Dequantize.{mode.lower()}",
        lambda q, *range_, mode=mode, dtype=dtype: op.Dequantize(
            tf.bitcast(q, dtype), *range_, mode=mode
        ),
        *(typed(plain, [0, 1, 100, 127]), fed(-2.1), fed(3.0)),
    )


def with_axis_beyond_the_rank(definition: Any) -> None:
    next(node for node in definition.node if "axis" in node.attr).attr["axis"].i = 5


graph(
    "QuantizeAndDequantizeV2.bad_axis",
    lambda x: apply("QuantizeAndDequantizeV2", x, 0.0, 0.0),
    x,
    rewrite=with_axis_beyond_the_rank,
    refused="axis",
)

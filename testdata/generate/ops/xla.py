"""XLA's own operators, which run only where they are compiled."""

from typing import Any

import numpy as np
import tensorflow as tf
from cases import INF, apply, case, const, fed, graph, iota, noise, typed
from tensorflow.compiler.xla import xla_data_pb2


def compiled(name: str, *operands: Any, **attributes: Any) -> None:
    def like(*xs: Any) -> Any:
        return tf.function(lambda: apply(name.split(".")[0], *xs, **attributes), jit_compile=True)()

    case(name, *operands, like=like, **attributes)


def numbers(kind: str, **fields: Any) -> Any:
    return getattr(xla_data_pb2, f"{kind}DimensionNumbers")(**fields).SerializeToString()


def constants(*values: Any) -> list[Any]:
    return [const(value) for value in values]


compiled("XlaDynamicSlice", iota(3, 4, 2), fed([-1, 3, 0]), const([2, 2, 2]))
compiled("XlaDynamicUpdateSlice", iota(2, 4, 3), -iota(2, 2, 1), fed([5, 3, 1]))
compiled("XlaPad", iota(3, 2), -1, *constants([-1, 2], [1, -1], [1, 2]))
compiled("XlaEinsum", noise(2, 3), noise(3, 2), equation="ab,bc->ca")
compiled("XlaSharding", noise(2))

DOT = numbers(
    "Dot",
    lhs_batch_dimensions=[1],
    rhs_batch_dimensions=[2],
    lhs_contracting_dimensions=[2, 0],
    rhs_contracting_dimensions=[0, 3],
)
compiled("XlaDot", noise(2, 2, 3, 2), noise(3, 1, 2, 2), dimension_numbers=DOT, precision_config="")
compiled(
    "XlaDotV2",
    typed(np.int8, [100, 100]),
    typed(np.int8, [2, 3]),
    dimension_numbers=numbers(
        "Dot", lhs_contracting_dimensions=[0], rhs_contracting_dimensions=[0]
    ),
    precision_config="",
    preferred_element_type=tf.int32,
)


def layout(feature: str, kernel: str, output: str) -> Any:
    def space(axes: str) -> list[int]:
        return [axes.index(letter) for letter in "HW" if letter in axes]

    return numbers(
        "Convolution",
        input_batch_dimension=feature.index("N"),
        input_feature_dimension=feature.index("C"),
        input_spatial_dimensions=space(feature),
        kernel_input_feature_dimension=kernel.index("I"),
        kernel_output_feature_dimension=kernel.index("O"),
        kernel_spatial_dimensions=space(kernel),
        output_batch_dimension=output.index("N"),
        output_feature_dimension=output.index("C"),
        output_spatial_dimensions=space(output),
    )


compiled(
    "XlaConv",
    noise(1, 3, 2),
    noise(2, 2, 1),
    *constants([1], [[2, -1]], [2], [1], 1),
    dimension_numbers=layout("NWC", "WIO", "NWC"),
    precision_config="",
)
compiled(
    "XlaConvV2",
    noise(1, 2, 4, 4),
    noise(2, 1, 2, 2),
    *constants([2, 1], [[1, 0], [0, 1]], [1, 1], [1, 2], 2),
    dimension_numbers=layout("NCHW", "OIHW", "WNCH"),
    precision_config="",
    preferred_element_type=tf.float32,
)


def gather(name: str, x: Any, starts: Any, sizes: list[int], **fields: Any) -> None:
    axes = numbers("Gather", **fields)
    compiled(
        f"XlaGather.{name}",
        x,
        starts,
        const(sizes),
        dimension_numbers=axes,
        indices_are_sorted=False,
    )


gather(
    "rows",
    iota(3, 2),
    [[2, 0], [9, -1]],
    [1, 2],
    offset_dims=[2],
    collapsed_slice_dims=[0],
    start_index_map=[0],
    index_vector_dim=2,
)
gather(
    "windows",
    iota(3, 2, 4),
    [[1, 3], [0, 2]],
    [2, 1, 2],
    offset_dims=[0, 2],
    collapsed_slice_dims=[1],
    start_index_map=[2, 0],
    index_vector_dim=0,
)

case(
    "XlaCallModule",
    (noise(2),),
    version=9,
    module="",
    Sout=[[2]],
    Tout=[tf.float32],
    like=lambda xs: xs,
    refused="a compiled StableHLO program",
)


def combining(name: str, key: str, function: Any, *operands: Any, **attributes: Any) -> None:
    """A case whose attribute `key` is a function of two scalars."""
    refused = attributes.pop("refused", "")

    def build(*xs: Any) -> Any:
        scalar = tf.TensorSpec([], xs[0].dtype)
        traced = tf.function(function).get_concrete_function(scalar, scalar)
        return apply(name.split(".")[0], *xs, **attributes, **{key: traced})

    def like(*xs: Any) -> Any:
        return tf.function(lambda: build(*xs), jit_compile=True)()

    graph(name, build, *operands, like=like, refused=refused)


def window(name: str, function: Any, x: Any, start: Any, *lists: Any) -> None:
    combining(f"XlaReduceWindow.{name}", "computation", function, x, start, *constants(*lists))


ONES = [1, 1]
window(
    "max",
    lambda a, b: tf.maximum(a, b),
    noise(4, 5),
    -INF,
    [2, 3],
    [1, 2],
    ONES,
    ONES,
    [[0, 0], ONES],
)
window("sum", lambda a, b: b + a, iota(3, 4), 0, [2, 2], [2, 1], [2, 1], [1, 2], [[1, 0], [-1, 2]])
window("too_large", lambda a, b: a * b, noise(2, 2), 1.0, [1, 5], ONES, ONES, ONES, [[0, 0]] * 2)
combining(
    "XlaReduce", "reducer", lambda a, b: tf.minimum(a, b), iota(2, 3), 2, dimensions_to_reduce=[0]
)
combining(
    "XlaReduce.square",
    "reducer",
    lambda a, b: a * a,
    iota(2),
    2,
    dimensions_to_reduce=[0],
    refused="a function other than",
)


def scatter(name: str, function: Any, *operands: Any, **fields: Any) -> None:
    attributes = {"dimension_numbers": numbers("Scatter", **fields), "indices_are_sorted": False}
    combining(f"XlaScatter.{name}", "update_computation", function, *operands, **attributes)


scatter(
    "rows",
    lambda a, b: a + b,
    iota(3, 2),
    [2, 9, 2, -1],
    iota(4, 2),
    update_window_dims=[1],
    inserted_window_dims=[0],
    scatter_dims_to_operand_dims=[0],
    index_vector_dim=1,
)
scatter(
    "windows",
    lambda a, b: b,
    iota(3, 2, 4),
    [[1, 3], [1, 0]],
    -iota(2, 2, 2),
    update_window_dims=[0, 2],
    inserted_window_dims=[1],
    scatter_dims_to_operand_dims=[2, 0],
    index_vector_dim=0,
)

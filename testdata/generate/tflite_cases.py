"""Writes testdata/tflite: cases for TensorFlow Lite's operators, with what its interpreter gives.

tflite_cases.py [--check]

A file has two signatures for each case. NAME is the case, and "NAME.data" gives constants: the
inputs, the outputs and, if a second call gives other outputs, those. The cases of custom.tflite and
refused.tflite have no data, and the latter are named after their error.
small.tflite is a converted model.
"""

import argparse
import dataclasses
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from flatbuffers import flexbuffers
from tflite_files import File, Graph, Tensor, const, table

FOLDER = Path(__file__).resolve().parent.parent / "tflite"
RELU, RELU1, RELU6, TANH = 1, 2, 3, 4
SAME, VALID = 0, 1
SMALL_WEIGHTS = [(3, 3, 3, 4), (16, 5), (4,)]
F, I32 = "float32", "int32"
Build = Callable[[Graph], list[int]]

rng = np.random.default_rng(0)
families: dict[str, dict[str, Build]] = {}


def family(name: str) -> None:
    families[name] = {}


def graph_case(build: Build, name: str = "") -> None:
    cases, name = [*families.values()][-1], name or build.__name__
    earlier = sum(key.split("#")[0] == name for key in cases)
    cases[f"{name}#{earlier}" if earlier else name] = build


def case(op: str, *operands: Any, out: Any = F, options: Any = None, name: str = "") -> None:
    """One operator. as_tensor says what the operands and `out`, or the items of that list, mean."""
    results = out if isinstance(out, list) else [out]
    graph_case(lambda g: g.op(op, [g.add(x) for x in operands], results, options), name or op)


def opts(kind: str, act: int = 0, **fields: Any) -> Any:
    return table(kind + "Options", **fields | ({"fusedActivationFunction": act} if act else {}))


def x(*shape: int, low: float = -2, high: float = 2) -> Any:
    return np.asarray(rng.uniform(low, high, shape), F)


def w(*shape: int) -> Tensor:
    return const(x(*shape, low=-0.8, high=0.8))


def ints(*values: Any, dtype: str = I32) -> Any:
    return np.array(values, dtype)


def flags(*shape: int) -> Any:
    return x(*shape) > 0


def state(*shape: int) -> Tensor:
    return Tensor(F, np.zeros(shape, F), "state")


def q(*shape: int, dtype: str = "int8", scale: Any = 0.02, zero: int = 0, **more: Any) -> Tensor:
    """Quantized: fed if it has a shape, and else a result."""
    low, high = {"uint8": (0, 256), "int8": (-127, 128)}.get(dtype, (-3000, 3000))
    value = rng.integers(low, high, shape).astype(dtype) if shape else None
    return Tensor(dtype, value, scale=scale, zero_point=zero, **more)


# fmt: off
family("math")
for op in """ABS CEIL COS ELU EXP FLOOR HARD_SWISH LOGISTIC LOG_SOFTMAX NEG RELU RELU6 RELU_0_TO_1
          RELU_N1_TO_1 SIGN SIN SQUARE TANH ZEROS_LIKE""".split():
    case(op, x(2, 4, low=-7, high=7))
for op in ["LOG", "RSQRT", "SQRT"]:
    case(op, x(4, low=0.1))
for op in ["COMPLEX_ABS", "IMAG", "REAL"]:
    case(op, (x(3) + 1j * x(3)).astype("complex64"))
for op in "ADD DIV MUL SUB".split():
    case(op, x(2, 3), x(3))
    case(op, x(2, 1), x(3), options=opts(op.title(), RELU1))
    case(op, ints(7, -7, 30), ints(2, 2, 3), out=I32, options=opts(op.title(), RELU6))
for op in "FLOOR_DIV FLOOR_MOD MAXIMUM MINIMUM SQUARED_DIFFERENCE".split():
    case(op, x(2, 3), x(3))
    case(op, ints(7, -7, 7), ints(2, 2, -2), out=I32)
for op in "EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL NOT_EQUAL".split():
    case(op, ints(1, 2, 3), [2], out="bool")
for op in ["LOGICAL_AND", "LOGICAL_OR"]:
    case(op, flags(6), flags(6), out="bool")
for op in "MEAN REDUCE_MAX REDUCE_MIN REDUCE_PROD SUM".split():
    case(op, x(2, 3, 2), [2, 0, -1], options=opts("Reducer", keepDims=op == "MEAN"))
for op in ["REDUCE_ALL", "REDUCE_ANY"]:
    case(op, flags(5, 2), 1, out="bool", options=opts("Reducer"))
for op in "MAX MIN PROD SUM".split():
    case("UNSORTED_SEGMENT_" + op, x(4, 2), ints(1, -1, 0, 1), [2])
case("ADD", x(3), x(3), options=opts("Sub", RELU), name="options of another operator")
case("ADD_N", x(3), x(3), x(3))
case("ARG_MAX", x(3, 4), [-1], out="int64", options=opts("ArgMax", outputType=4))
case("ARG_MIN", x(3, 4), 0, out=I32, options=opts("ArgMin", outputType=2))
case("ATAN2", x(4), x(4))
case("BITCAST", x(2), out="uint8")
case("BITWISE_XOR", ints(5, -3), ints(6, 9), out=I32)
case("BUCKETIZE", x(6), out=I32, options=opts("Bucketize", boundaries=[-1.0, 0.0, 1.0]))
case("CAST", x(5), out=I32)
case("CUMSUM", x(2, 3), -1, options=opts("Cumsum", exclusive=True, reverse=True))
case("DEQUANTIZE", const(x(4).astype("float16")))
case("FAKE_QUANT", x(6), options=opts("FakeQuant", min=-1.0, max=1.5, numBits=4))
case("GELU", x(5))
case("GELU", x(5), options=opts("Gelu", approximate=True))
case("LEAKY_RELU", x(5), options=opts("LeakyRelu", alpha=0.3))
case("LOGICAL_NOT", flags(3), out="bool")
case("MEAN", ints(-1, -2, -2), [0], out=I32, options=opts("Reducer"))
case("POW", x(3, low=0.1), x(3))
case("PRELU", x(1, 2, 2, 3), w(1, 1, 3))
case("RFFT2D", x(3, 5), [4, 4], out="complex64")
case("RIGHT_SHIFT", ints(64, -64), ints(2, 3), out=I32)
case("ROUND", ints(0.5, 1.5, -2.5, 0.7, dtype=F))
case("SEGMENT_SUM", x(4, 2), ints(0, 0, 1, 2))
case("SELECT", flags(3), x(3, 2), x(3, 2))
case("SELECT", flags(1, 1), x(1), x(1), out=Tensor(F, np.zeros(1), "result"))
case("SELECT_V2", flags(2), x(3, 1), x(3, 2))
case("SUM", x(), [0], options=opts("Reducer"))
case("TOPK_V2", x(2, 5), 3, out=[F, I32])
case("UNIQUE", ints(3, 1, 3, 2), out=[I32, I32], options=opts("Unique"))
case("AudioSpectrogram", x(16, 1),
     options=flexbuffers.Dumps({"window_size": 8, "stride": 4, "magnitude_squared": True}))
case("Mfcc", x(1, 2, 65, low=0.1), [16000], options=flexbuffers.Dumps({
    "upper_frequency_limit": 4000.5, "lower_frequency_limit": 20,
    "filterbank_channel_count": 8, "dct_coefficient_count": 4}))
case("REDUCE_MAX", x(0, 2), [0], options=opts("Reducer"), name="greatest of none")
case("REDUCE_MIN", x(0, 2), [0], options=opts("Reducer"), name="least of none")


@graph_case
def softplus(g: Graph) -> list[int]:
    power = g.op("EXP", [g.add(ints(1, 100, dtype=F))], [F])
    return g.op("LOG", g.op("ADD", [*power, g.add(1.0)], [F], opts("Add")), [F])


family("random")
case("MULTINOMIAL", x(2, 3), 4, out="int64", options=opts("Random", seed=1, seed2=2))
for op in ["RANDOM_STANDARD_NORMAL", "RANDOM_UNIFORM"]:
    case(op, [2, 3], options=opts("Random", seed=1, seed2=2))

family("arrays")
case("BATCH_TO_SPACE_ND", x(4, 2, 1), [2], [[1, 0]])
case("BROADCAST_ARGS", ints(2, 1), ints(4, 1, 3), out=I32)
case("BROADCAST_TO", x(2, 1), [2, 2, 3])
case("CONCATENATION", x(2, 1), x(2, 2), options=opts("Concatenation", axis=-1))
case("DEPTH_TO_SPACE", x(1, 1, 2, 8), options=opts("DepthToSpace", blockSize=2))
case("DILATE", x(2, 3), [2, 3], 9.0)
case("DYNAMIC_UPDATE_SLICE", x(3, 4), x(2, 2), ints(-1, 3))
case("EMBEDDING_LOOKUP", ints(2, 0), w(3, 2))
case("EXPAND_DIMS", x(2, 3), [-1])
case("FILL", ints(2, 3), 1.5)
case("GATHER", x(2, 3, 2), ints([2, 0], [1, 1]), options=opts("Gather", axis=-2, batchDims=-1))
case("GATHER", ints(b"a", b"", b"bc", dtype="S"), ints(2, 1, dtype="int16"), out="string")
case("GATHER_ND", x(3, 2, 2), ints([2, 1], [0, 0]))
case("MATRIX_DIAG", x(2, 2))
case("MATRIX_SET_DIAG", x(2, 3), x(2))
case("MIRROR_PAD", x(2, 3), [[1, 0], [2, 1]], options=opts("MirrorPad", mode=0))
case("MIRROR_PAD", x(2, 3), [[1, 0], [2, 1]], options=opts("MirrorPad", mode=1))
case("ONE_HOT", ints(0, 2, 5), 3, 2.0, -1.0, options=opts("OneHot", axis=0))
case("PACK", x(2), x(2), options=opts("Pack", valuesCount=2, axis=-1))
case("PAD", x(2, 2), const(ints([1, 0], [0, 2], dtype="int64")))
case("PADV2", x(2, 2), [[1, 0], [0, 2]], [3.0])
case("RANGE", 7, 1, -2, out=I32)
case("RANK", x(1, 2), out=I32)
case("RESHAPE", x(2, 3), [-1, 2])
case("RESHAPE", x(2, 3), options=opts("Reshape", newShape=[3, -1]))
case("RESHAPE", x(2, 3), [[6, 1]], options=opts("Reshape", newShape=[3, 2]))
case("RESHAPE", x(1), options=opts("Reshape", newShape=[0]))
case("RESHAPE", ints(1, 2, dtype=F), Tensor(I32), options=opts("Reshape", newShape=[2, 1]))
case("REVERSE_SEQUENCE", x(3, 2), ints(2, 3), options=opts("ReverseSequence", batchDim=1))
case("REVERSE_V2", x(2, 3), [-1])
case("SCATTER_ND", ints([1], [1], [3]), x(3), [4])
case("SHAPE", x(1, 2), out="int64", options=opts("Shape", outType=4))
case("SLICE", x(3, 4), [1, 1], [-1, 2])
case("SPACE_TO_BATCH_ND", x(1, 3, 2, 1), [2, 2], [[1, 0], [0, 0]])
case("SPACE_TO_DEPTH", x(1, 2, 4, 2), options=opts("SpaceToDepth", blockSize=2))
case("SPARSE_TO_DENSE", ints([0, 1], [1, 2]), [2, 3], x(2), 7.0)
case("SPLIT", [-1], x(2, 4), out=[F, F], options=opts("Split", numSplits=2))
case("SPLIT_V", x(5), [1, -1], [0], out=[F, F], options=opts("SplitV", numSplits=2))
case("SQUEEZE", x(1, 2, 1), options=opts("Squeeze", squeezeDims=[-1]))
case("SQUEEZE", x(1, 2, 1))
case("STRIDED_SLICE", x(3, 4, 2), [1, 0], [2, -5], [1, -2],
     options=opts("StridedSlice", shrinkAxisMask=1, beginMask=2))
case("STRIDED_SLICE", x(2, 3), [0, 0, 1], [0, 0, 0], [1, 1, 1],
     options=opts("StridedSlice", newAxisMask=1, ellipsisMask=2, endMask=4))
case("STRIDED_SLICE", x(4, 5), [1, -3], [2, 2], [1, 1], options=opts("StridedSlice", offset=True))
case("STRIDED_SLICE", ints([1, 2], [3, 4], dtype=F), [1, 1], [2, 2], [1, 1],
     options=opts("StridedSlice", shrinkAxisMask=1, beginMask=1))
case("TILE", x(2, 1), [2, 3])
case("TRANSPOSE", x(2, 3, 2), [-1, 0, 1])
case("UNPACK", x(3, 2), out=[F, F], options=opts("Unpack", num=2, axis=-1))
case("WHERE", ints([0, 2], [3, 0]), out="int64")


@graph_case
def reshape_to_a_shape_of_unstated_rank(g: Graph) -> list[int]:
    shape = g.op("SHAPE", [g.add(ints([1], [2]))], [I32], opts("Shape", outType=2))
    return g.op("RESHAPE", [g.add(ints(3, 4, dtype=F)), *shape], [F])


def sparse(block: int) -> Tensor:
    """A matrix [4, 8] whose rows list their blocks of columns."""
    segments, indices = [0, 1, 1, 3, 4], [1, 0, 1, 0]
    levels = [table("DimensionMetadata", denseSize=4), table(
        "DimensionMetadata", format=1, arraySegmentsType=3, arrayIndicesType=2,
        arraySegments=table("Uint8Vector", values=segments),
        arrayIndices=table("Uint16Vector", values=indices))]
    levels += [table("DimensionMetadata", denseSize=block)] * (block > 1)
    sparsity = table("SparsityParameters", traversalOrder=list(range(len(levels))),
                     blockMap=[1] * (block > 1), dimMetadata=levels)
    return dataclasses.replace(w(4, 8), sparsity=sparsity, data=x(4 * block).tobytes())


case("DENSIFY", sparse(1))
case("DENSIFY", sparse(4))

family("layers")
STRIDES = {"strideH": 2, "strideW": 1}
for padding in [SAME, VALID]:
    window = {"padding": padding, **STRIDES}
    case("CONV_2D", x(1, 5, 6, 2), w(3, 2, 3, 2), w(3),
         options=opts("Conv2D", RELU, dilationWFactor=2, **window))
    case("DEPTHWISE_CONV_2D", x(1, 5, 4, 2), w(1, 2, 3, 4), w(4),
         options=opts("DepthwiseConv2D", RELU1, depthMultiplier=7, dilationHFactor=2, **window))
    case("CONV_3D", x(1, 4, 3, 3, 2), w(2, 1, 2, 2, 2), w(2),
         options=opts("Conv3D", strideD=1, dilationDFactor=2, **window))
    size = [1, 5 + padding * 2, 2 + padding]
    case("TRANSPOSE_CONV", [*size, 3], w(3, 3, 2, 2), x(1, 3, 2, 2), w(3),
         options=opts("TransposeConv", RELU, **window))
    case("CONV_3D_TRANSPOSE", [1, 2, *size[1:], 1], w(1, 3, 2, 1, 2), x(1, 2, 3, 2, 2), w(1),
         options=opts("Conv3D", strideD=1, **window))
    for op in ["AVERAGE_POOL_2D", "L2_POOL_2D", "MAX_POOL_2D"]:
        case(op, x(1, 4, 3, 2),
             options=opts("Pool2D", RELU1, filterHeight=3, filterWidth=2, **window))
case("CONV_2D", x(1, 3, 2, 4), w(4, 1, 1, 2), w(4), options=opts("Conv2D", **STRIDES))
case("CONV_2D", x(1, 3, 3, 1), x(2, 2, 2, 1), w(2), options=opts("Conv2D", **STRIDES))
case("BATCH_MATMUL", x(2, 3, 2), w(4, 3), options=opts("BatchMatMul", adjX=True, adjY=True))
case("FULLY_CONNECTED", x(2, 2, 3), w(2, 4), None, options=opts("FullyConnected", RELU))
case("FULLY_CONNECTED", x(2, 2, 3), w(2, 3), w(2), options=opts("FullyConnected", keepNumDims=True))
case("FULLY_CONNECTED", x(3), w(2, 3), w(2), options=opts("FullyConnected", keepNumDims=True))
case("L2_NORMALIZATION", x(2, 3) * ints([1], [1e-7], dtype=F))
case("LOCAL_RESPONSE_NORMALIZATION", x(1, 1, 2, 5),
     options=opts("LocalResponseNormalization", radius=1, bias=2.0, alpha=0.5, beta=0.75))
case("SOFTMAX", x(2, 3), options=opts("Softmax", beta=0.5))
for mode in [{}, {"alignCorners": True}, {"halfPixelCenters": True}]:
    case("RESIZE_BILINEAR", x(1, 2, 5, 1), [5, 3], options=opts("ResizeBilinear", **mode))
    case("RESIZE_NEAREST_NEIGHBOR", x(1, 2, 5, 1), [5, 3],
         options=opts("ResizeNearestNeighbor", **mode))

# The second box overlaps the first by exactly a half.
BOXES = ints([0, 0, 2, 2], [0, 0, 2, 1], [0, 1.5, 2, 4], [5, 5, 6, 6], [2, 4, 0, 1], dtype=F)
SCORES = ints(0.9, 0.8, 0.7, 0.1, 0.65, dtype=F)
case("NON_MAX_SUPPRESSION_V4", BOXES, SCORES, 4, 0.5, 0.2, out=[I32, I32])
case("NON_MAX_SUPPRESSION_V4", BOXES, SCORES, 4, np.float32(0.5), 0.2, out=[I32, I32])
case("NON_MAX_SUPPRESSION_V5", BOXES, SCORES, 4, 0.5, 0.2, 0.3, out=[I32, F, I32])
case("NON_MAX_SUPPRESSION_V5", BOXES, SCORES, 5, 1.0, 0.2, 0.3, out=[I32, F, I32])
for regular, per_box in [(False, 1), (False, 2), (True, 1)]:
    case("TFLite_Detection_PostProcess", x(1, 8, 6), x(1, 8, 3 + per_box % 2, low=0, high=1),
         const(x(8, 4, low=0.2, high=0.9)), out=[F] * 4, options=flexbuffers.Dumps({
             "max_detections": 3, "max_classes_per_detection": per_box, "detections_per_class": 2,
             "use_regular_nms": regular, "nms_score_threshold": 0.0, "nms_iou_threshold": 0.4,
             "num_classes": 3, "y_scale": 10.0, "x_scale": 8, "h_scale": 5.0, "w_scale": 4.0}))

family("recurrent")


def gates(*shape: int, coupled: bool = False, count: int = 4) -> list[Any]:
    return [None if coupled and i == 0 else w(*shape) for i in range(count)]


def lstm(coupled: bool = False, peepholes: bool = False, outputs: int = 3) -> list[Any]:
    """The weights of 3 units on 2 inputs. Another number of outputs needs a projection."""
    return [*gates(3, 2, coupled=coupled), *gates(3, outputs, coupled=coupled),
            *(gates(3, coupled=coupled, count=3) if peepholes else [None] * 3),
            *gates(3, coupled=coupled),
            *([w(outputs, 3), w(outputs)] if outputs != 3 else [None] * 2)]


def rnn(inputs: int = 2) -> list[Any]:
    return [w(3, inputs), w(3, 3), w(3), state(2, 3)]


SEQUENCE_LSTM = "UnidirectionalSequenceLSTM"
case("LSTM", x(2, 2), *lstm(), state(2, 3), state(2, 3), options=opts("LSTM", TANH))
case("LSTM", x(2, 2), *lstm(True, True, 2), state(2, 2), state(2, 3), *gates(3, coupled=True),
     options=opts("LSTM", TANH, projClip=0.4))
case("UNIDIRECTIONAL_SEQUENCE_LSTM", x(2, 4, 2), *lstm(True, True), state(2, 3), state(2, 3),
     options=opts(SEQUENCE_LSTM, RELU, cellClip=0.3))
case("UNIDIRECTIONAL_SEQUENCE_LSTM", x(4, 2, 2), *lstm(False, True, 4), state(2, 4), state(2, 3),
     *gates(3), options=opts(SEQUENCE_LSTM, TANH, timeMajor=True, cellClip=0.5))
case("RNN", x(2, 2), *rnn(), options=opts("RNN", RELU6))
case("UNIDIRECTIONAL_SEQUENCE_RNN", x(2, 4, 2), *rnn(), options=opts("SequenceRNN", TANH))
# The interpreter's LSTM writes past its state if it merges the outputs of a batch that comes first.
for merged, weighted in [(True, False), (False, False), (False, True)]:
    auxiliary = None if merged else x(2, 2, 2)
    case("BIDIRECTIONAL_SEQUENCE_RNN", x(2, 2, 2), *rnn(), *rnn(), auxiliary,
         *[w(3, 2) if weighted else None for _ in range(2)], out=[F] * (2 - merged),
         options=opts("BidirectionalSequenceRNN", TANH,
                      mergeOutputs=merged, timeMajor=not weighted))
    case("BIDIRECTIONAL_SEQUENCE_LSTM", x(2, 2, 2), *lstm(), *lstm(), *[state(2, 3)] * 4, auxiliary,
         *[w(3, 2) if weighted else None for _ in range(8)], out=[F] * (2 - merged),
         options=opts("BidirectionalSequenceLSTM", TANH, mergeOutputs=merged, timeMajor=merged))
case("SVDF", x(2, 3), w(4, 3), w(4, 3), w(2), state(2, 12), options=opts("SVDF", RELU, rank=2))

family("quantized")
CHANNELS = np.array([0.002, 0.004, 0.001, 0.003])
for dtype, zero, scale in [("int8", -9, 0.02), ("uint8", 120, 0.02), ("int16", 0, 0.001)]:
    own: dict[str, Any] = {"dtype": dtype, "zero": zero, "scale": scale}
    wider: Any = own | {"scale": scale * 2}
    scales = 0.003 if dtype == "uint8" else CHANNELS
    weights: Any = own | {"scale": scales} if dtype == "uint8" else {"scale": scales}
    bias = const(q(4, dtype="int64" if dtype == "int16" else I32, scale=scale * scales))
    case("CONV_2D", q(1, 3, 3, 2, **own), const(q(4, 2, 2, 2, **weights)), bias, out=q(**own),
         options=opts("Conv2D", RELU1, **STRIDES))
    case("DEPTHWISE_CONV_2D", q(1, 3, 3, 2, **own), const(q(1, 2, 2, 4, axis=3, **weights)), bias,
         out=q(**own), options=opts("DepthwiseConv2D", depthMultiplier=2, **STRIDES))
    case("FULLY_CONNECTED", q(2, 5, **own), const(q(4, 5, **weights)), bias, out=q(**own),
         options=opts("FullyConnected", RELU))
    case("ADD", q(6, **own), q(6, **wider), out=q(**wider),
         options=opts("Add", potScaleInt16=False))
    case("PAD", q(2, **own), [[1, 1]], out=q(**own))
    case("RESHAPE", q(4, **own), [2, 2], out=q(**wider))
    case("QUANTIZE", x(6, low=-4, high=4), out=q(**own))
    case("QUANTIZE", q(6, **own), out=q(scale=0.03, zero=5))
    case("DEQUANTIZE", q(4, **own))
    case("CAST", q(4, **own))
case("CONV_2D", q(1, 2, 2, 2), const(q(4, 1, 1, 2, scale=CHANNELS)),
     const(q(4, dtype=I32, scale=[1.0] * 4)), out=q(), options=opts("Conv2D", **STRIDES),
     name="bias with a wrong scale")
case("CONCATENATION", q(3, dtype="uint8", zero=7), q(2, dtype="uint8", scale=0.01),
     out=q(dtype="uint8", scale=0.03), options=opts("Concatenation"))
case("LESS", q(8, zero=30), q(8, scale=0.01), out="bool")
case("EMBEDDING_LOOKUP", ints(2, 0), const(q(3, 4, dtype="uint8")), name="weights called unsigned")
case("DEQUANTIZE", Tensor("int4", np.zeros(5), "const", 0.5, data=bytes([0x7F, 0x18, 0x03])))
case("DEQUANTIZE", const(q(2, 4, scale=CHANNELS, axis=1)))

MEMORY = dataclasses.replace(state(1, 6), dtype="int16", scale=0.0002)
case("SVDF", q(1, 3), const(q(2, 3, scale=0.005)), const(q(2, 3, dtype="int16", scale=0.0002)),
     const(q(2, dtype=I32, scale=4e-8)), MEMORY, out=q(), options=opts("SVDF", RELU, rank=1))
case("TRANSPOSE_CONV", [1, 4, 2, 4], const(q(4, 2, 1, 2, scale=CHANNELS)), q(1, 2, 2, 2, zero=3),
     const(q(4, dtype=I32, scale=0.02 * CHANNELS)), out=q(),
     options=opts("TransposeConv", **STRIDES))
case("QUANTIZE", q(4, dtype="int16"), out=q(dtype=I32, scale=0.001))
case("MEAN", q(2, 3, zero=5), [1], out=q(scale=0.01, zero=-3), options=opts("Reducer"))
case("PRELU", q(6, zero=5), const(q(6, scale=0.004, zero=9)), out=q(zero=-3))
case("PADV2", q(2, zero=5), [[1, 0]], const(q(1, zero=5)), out=q(zero=5))
case("SPLIT", 0, q(4, zero=5), out=[q(zero=5)] * 2, options=opts("Split", numSplits=2))
case("TOPK_V2", q(5, zero=5), 2, out=[q(zero=5), I32])
case("SELECT_V2", flags(4), q(4, zero=5), q(4, zero=5), out=q(zero=5))
case("GATHER", q(4, dtype="int16"), ints(3, 0, dtype="int16"), out=q(dtype="int16"))
case("ARG_MAX", q(2, 4, zero=5), 1, out=I32, options=opts("ArgMax", outputType=2))
for name, state_scale, bias_scale in [("saturated state", 2e-5, 4e-9), ("scaled bias", 2e-4, 1.0)]:
    case("SVDF", q(1, 3), const(q(2, 3, scale=0.005 if bias_scale == 1 else 0.1)),
         const(q(2, 3, dtype="int16", scale=0.0002)), const(q(2, dtype=I32, scale=bias_scale)),
         dataclasses.replace(MEMORY, scale=state_scale), out=q(),
         options=opts("SVDF", RELU, rank=1), name="SVDF with a " + name)
case("MAX_POOL_2D", q(1, 2, 1, 6, dtype="uint8", zero=100),
     out=q(dtype="uint8", scale=0.04, zero=120), name="activation in the result's scale",
     options=opts("Pool2D", RELU1, filterHeight=1, filterWidth=1, **STRIDES))
case("PAD", q(2, zero=50), [[1, 1]], out=q(zero=7), name="padding in the result's scale")
case("SELECT", flags(6), q(6, zero=9), q(6, scale=0.05), out=q(scale=0.03))
case("RESIZE_BILINEAR", ints(0, 255, 90, 7, dtype="uint8").reshape(1, 2, 2, 1), [3, 3], out="uint8",
     options=opts("ResizeBilinear"), name="resized integers without a scale")

family("control")


def function(g: Graph, arguments: list[Any], build: Callable[..., list[int]]) -> int:
    inner = Graph(g.file)
    return inner.finish(build(inner, *[inner.add(argument) for argument in arguments]))


def variable(g: Graph) -> int:
    options = opts("VarHandle", container="", sharedName="total")
    return g.op("VAR_HANDLE", [], ["resource"], options)[0]


def add_to_variable(g: Graph, amount: int) -> list[int]:
    total = g.op("ADD", [*g.op("READ_VARIABLE", [handle := variable(g)], [F]), amount], [F])
    return g.op("ASSIGN_VARIABLE", [handle, *total], [])


PAIR, ZERO = x(2), np.int32(0)


@graph_case
def branches(g: Graph) -> list[int]:
    sides = [function(g, [PAIR], lambda f, v, op=op: f.op(op, [v], [F])) for op in ["NEG", "EXP"]]
    options = opts("If", thenSubgraphIndex=sides[0], elseSubgraphIndex=sides[1])
    conditions = [g.add(ints(flag, dtype="bool")) for flag in [0, 1]]
    return [g.op("IF", [condition, g.add(PAIR)], [F], options)[0] for condition in conditions]


@graph_case
def variable_in_a_loop(g: Graph) -> list[int]:
    first = function(g, [], lambda f: f.op(
        "ASSIGN_VARIABLE", [variable(f), *f.op("NEG", [f.add([1.0, 2.0])], [F])], []))
    g.op("CALL_ONCE", [], [], opts("CallOnce", initSubgraphIndex=first))
    test = function(g, [ZERO, PAIR], lambda f, i, _: f.op("LESS", [i, f.add(3)], ["bool"]))
    body = function(g, [ZERO, PAIR], lambda f, i, v: [
        *f.op("ADD", [i, f.add(1)], [I32]), *add_to_variable(f, v), *f.op("SIN", [v], [F])])
    options = opts("While", condSubgraphIndex=test, bodySubgraphIndex=body)
    last = g.op("WHILE", [g.add(ZERO), g.add(PAIR)], [I32, F], options)
    return last + g.op("READ_VARIABLE", [variable(g)], [F])


@graph_case
def decomposition(g: Graph) -> list[int]:
    body = function(g, [PAIR], lambda f, v: f.op("MUL", [v, v], [F]))
    options = opts("StableHLOComposite", name="square", decompositionSubgraphIndex=body,
                   compositeAttributes=list(flexbuffers.Dumps({})))
    return g.op("STABLEHLO_COMPOSITE", [g.add(PAIR)], [F], options)


@graph_case
def hash_table(g: Graph) -> list[int]:
    def words(f: Graph) -> int:
        handle = Tensor("resource", np.zeros(1), "result")
        options = opts("Hashtable", tableId=7, keyDtype=5, valueDtype=4)
        return f.op("HASHTABLE", [], [handle], options)[0]

    first = function(g, [], lambda f: f.op("HASHTABLE_IMPORT", [
        words(f), f.add([b"to", b"be", b"to"]), f.add(const(ints(4, 5, 6, dtype="int64")))], []))
    g.op("CALL_ONCE", [], [], opts("CallOnce", initSubgraphIndex=first))
    sought = [g.add(ints(b"be", b"or", b"to", dtype="S")), g.add(const(ints(-1, dtype="int64")))]
    found = g.op("HASHTABLE_FIND", [words(g), *sought], ["int64"])
    return found + g.op("HASHTABLE_SIZE", [words(g)], ["int64"])


def flex(op: str, **attributes: Any) -> bytes:
    node = tf.compat.v1.NodeDef(op=op, attr={
        key: tf.compat.v1.AttrValue(type=tf.as_dtype(value).as_datatype_enum)
        for key, value in attributes.items()})
    builder = flexbuffers.Builder()
    with builder.Vector():
        builder.String(op)
        builder.String(node.SerializeToString(deterministic=True).decode("ascii"))
    return bytes(builder.Finish())


@graph_case
def flex_list(g: Graph) -> list[int]:
    shape, kinds = g.add([2]), {"element_dtype": F}
    matrix = g.add(ints([1, 2], [3, 4], dtype=F))
    rows = g.op("FlexTensorListFromTensor", [matrix, shape], ["variant"],
                flex("TensorListFromTensor", shape_type=I32, **kinds))
    row = g.op("FlexTensorListGetItem", [*rows, g.add(1), shape], [F],
               flex("TensorListGetItem", **kinds))
    return g.op("FlexErf", row, [F], flex("Erf", T=F))


@graph_case
def stated_size(g: Graph) -> list[int]:
    return g.op("FILL", [g.add(ints(3)), g.add(2.0)], [Tensor(F, np.zeros(3), "sure")])


@graph_case
def repeated_outputs(g: Graph) -> list[int]:
    given = g.add(PAIR)
    return [given, *g.op("NEG", [given], [F]) * 2]


family("custom")
case("Scale", x(2), options=flexbuffers.Dumps({"factor": 3}))

family("refused")
case("Blur", x(2), options=flexbuffers.Dumps({"radius": 2}), name="Blur: 1 node")
case("edgetpu-custom-op", x(2), options=b"code", name="compiled for an Edge TPU")
case("ADD", x(2), x(2), options=opts("Add", TANH), name="the fused activation TANH")
case("LSTM", x(1, 2), x(1, 3), w(12, 5), w(12), x(1, 3), out=[F] * 4,
     options=opts("LSTM", TANH, kernelType=1), name="the BASIC kernel is not supported")
case("ADD", x(2), None, name="lacks its operand 'y'")
case("ADD", x(2), Tensor(F), name="it has no data")
case("ABS", x(2), out=I32, name="result 0 is float32, but the model expects int32")
case("DEQUANTIZE", ints(1, dtype="int8"), name="its operand has no scale")
case("DEQUANTIZE", q(2, 3, scale=CHANNELS), name="has 4 scales, which do not fit")
case("FULLY_CONNECTED", x(1, 2), w(2, 2), options=opts("FullyConnected", weightsFormat=1),
     name="shuffling the weights")
case("MIRROR_PAD", x(2), [[1, 1]], options=opts("MirrorPad", mode=9), name="unknown value 9")
graph_case(lambda g: g.op("STABLEHLO_COMPOSITE", [], [F], opts(
    "StableHLOComposite", decompositionSubgraphIndex=g.index)), "inside each other")
# fmt: on


def interpret(build: Build) -> list[Any]:
    """The inputs, the outputs, and those of a second call if they differ."""
    graph = Graph(File())
    outputs = build(graph)
    graph.finish(outputs)
    kernels = tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = tf.lite.Interpreter(
        model_content=graph.file.pack(), experimental_op_resolver_type=kernels
    )
    interpreter.allocate_tensors()
    calls = []
    for _ in range(2):
        for index, value in zip(graph.table.inputs, graph.feeds, strict=True):
            interpreter.set_tensor(index, value)
        interpreter.invoke()
        results = [np.asarray(interpreter.get_tensor(index)) for index in outputs]
        calls.append([r.astype("S") if r.dtype == object else r for r in results])
    return graph.feeds + calls[0] + ([] if all(map(np.array_equal, *calls)) else calls[1])


def recorded(name: str, cases: dict[str, Build]) -> bytes:
    file = File()
    for key, build in cases.items():
        graph = Graph(file)
        graph.finish(build(graph), key)
        if name in ("custom", "refused"):
            continue
        try:
            values = interpret(build)
        except (RuntimeError, ValueError) as error:
            sys.exit(f"{name}: {key}: {error}")
        data = Graph(file)
        data.finish([data.add(const(value)) for value in values], key + ".data")
    return file.pack()


def converted() -> bytes:
    """A convolution and a dense layer in int8, with any batch size."""
    own = np.random.default_rng(1)  # The manual shows this model, so new cases must not change it.
    filters, matrix, bias = (own.uniform(-1, 1, shape).astype(F) for shape in SMALL_WEIGHTS)

    @tf.function(input_signature=[tf.TensorSpec([None, 4, 4, 3], name="image")])
    def model(image: Any) -> Any:
        features = tf.nn.relu(tf.nn.conv2d(image, filters, 2, "SAME") + bias, name="features")
        return {"scores": tf.reshape(features, [-1, 16]) @ matrix}

    owner = tf.Module()
    owner.model = model
    converter = tf.lite.TFLiteConverter.from_concrete_functions(
        [model.get_concrete_function()], owner
    )
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: [
        [np.linspace(-1, 1, 96, dtype=F).reshape(2, 4, 4, 3)]
    ]
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a file is out of date")
    check = parser.parse_args().check
    files = {name: recorded(name, cases) for name, cases in families.items()}
    FOLDER.mkdir(exist_ok=True)
    for name, data in (files | {"small": converted()}).items():
        path = FOLDER / f"{name}.tflite"
        if not check:
            path.write_bytes(data)
        elif path.read_bytes() != data:
            sys.exit(f"{path} is out of date")


if __name__ == "__main__":
    main()

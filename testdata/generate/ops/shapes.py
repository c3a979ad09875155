"""Operators that read, make or rearrange shapes."""

import numpy as np
import tensorflow as tf
from cases import INF, case, const, each, empty, fed, graph, iota, noise, op

case("Shape", empty(2, 0, 3), out_type=tf.int64)
case("ShapeN", (noise(2), noise()))
case("Size", noise(2, 3))
case("Rank", noise(1, 1))
case("BroadcastArgs", [2, 1, 0], [3, 1])
case("BroadcastGradientArgs", [2, 1, 1], [3, 1])
case("BroadcastGradientArgs.same", fed([2, 1]), fed([2, 1]))
case("ConcatOffset", const(-1), (fed([2, 2]), fed([2, 3]), fed([2, 1])))
case("InvertPermutation", [2, 0, 1])
case("UnravelIndex", [5, 22], fed([4, 3, 2]))
case("DataFormatDimMap", [0, 1, -1])
case("DataFormatVecPermute", fed(iota(4)))
case("DataFormatVecPermute.spatial", fed(iota(2, 2)), dst_format="NCWH")

each(
    "StopGradient PreventGradient Snapshot GuaranteeConst DebugGradientIdentity DebugIdentityV2 DeepCopy",
    noise(2),
)
case("DebugIdentity", noise(2), tensor_name="x:0")
case("EnsureShape", noise(2, 1), shape=[None, 1])
case("CheckNumerics", noise(2), message="loss")
case("CheckNumericsV2", [1, INF], message="loss", fails="loss")

case("Fill", fed([2, 1]), 1.5)
case("Empty", fed([2]), dtype=tf.int32, init=True)
case("ZerosLike", [True])
case("OnesLike", noise(1, 2))
case("Range", fed(7), fed(-2), fed(-3))
case("Range.float", fed(0.5), const(2.0), const(0.4))
case("LinSpace", 1.0, -2.0, fed(4))
case("LinSpace.one", 1.0, const(3.0), const(1))
case("OneHot", [[0, -1], [3, 2]], fed(3), const(5.0), const(-1.0), axis=1)

case("Reshape", iota(2, 3), fed([-1, 2]))
case("ExpandDims", iota(2, 1), const(-1))
case("ExpandDims.fed", iota(2, 3), fed(-2))
case("Squeeze", iota(1, 2, 1), squeeze_dims=[-1])
case("Squeeze.all", iota(1, 2, 1))
case("Transpose", iota(2, 1, 3), const([2, 0, 1]))
case("Transpose.fed", iota(2, 2, 3), fed([2, 0, 1]))
case("ConjugateTranspose", noise(1, 2, dtype=np.complex64), const([1, 0]))
case("Reverse", iota(2, 3), fed([False, True]))
case("ReverseV2", iota(2, 3), const([-1, 0]))
case("ReverseSequence", iota(3, 2), [2, 3], batch_dim=1, seq_dim=0)
case("Roll", iota(2, 3), fed([-4, 1]), const([-1, 0]))
case("Concat", fed(1), (noise(2, 1), noise(2, 2)))
case("ConcatV2", (noise(1, 2), empty(0, 2), noise(2, 2)), const(-2))
case("ParallelConcat", (noise(1, 2), noise(1, 2)), shape=[2, 2])
case("Pack", (noise(2), noise(2)), axis=-1)
case("Tile", iota(1, 2), fed([2, 2]))
case("BroadcastTo", iota(2, 1), fed([1, 2, 2]))
case("Pad", iota(1, 2), fed([[1, 0], [0, 2]]))
case("PadV2", iota(2), const([[1, 2]]), 7)
case("MirrorPad", iota(3), const([[2, 1]]), mode="REFLECT")

case("SpaceToBatchND", iota(2, 3, 1), const([2]), fed([[1, 0]]))
case("BatchToSpaceND", iota(6, 1, 2), const([3, 2]), fed([[0, 1], [1, 0]]))
case("SpaceToBatch", iota(1, 2, 3, 1), const([[0, 0], [0, 1]]), block_size=2)
case("BatchToSpace", iota(4, 1, 2, 1), const([[0, 0], [1, 0]]), block_size=2)
case("SpaceToDepth", iota(1, 2, 4, 2), block_size=2)
case("DepthToSpace", iota(1, 1, 2, 8), block_size=2)
for name, image, move in [
    ("SpaceToDepth", iota(1, 2, 2, 4), tf.nn.space_to_depth),
    ("DepthToSpace", iota(1, 8, 1, 2), tf.nn.depth_to_space),
]:
    case(
        f"{name}.NCHW",
        image,
        block_size=2,
        data_format="NCHW",
        like=lambda x, move=move: tf.transpose(
            move(tf.transpose(x, [0, 2, 3, 1]), 2), [0, 3, 1, 2]
        ),
    )

# With so many results, only those that are read are lowered.
MANY = 1100
graph(
    "Split.many",
    lambda n: op.Split(1, tf.reshape(tf.range(n), [2, -1]), num_split=MANY)[1::500],
    4 * MANY,
)
graph(
    "SplitV.many",
    lambda n: op.SplitV(
        tf.range(n), tf.pad([2, -1], [[0, MANY - 2]], constant_values=1), 0, num_split=MANY
    )[1::500],
    MANY + 3,
)
graph("Unpack.many", lambda n: op.Unpack(tf.range(n), num=MANY)[1::500], MANY)

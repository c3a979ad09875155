"""TensorLists and TensorArrays."""

import functools
from typing import Any

import tensorflow as tf
from cases import after, apply, const, graph, long, noise, op

FLOATS = {"element_dtype": tf.float32}
ANY_SHAPE = -1


def pushed(*items: tf.Tensor) -> tf.Tensor:
    return functools.reduce(
        op.TensorListPushBack, items, op.EmptyTensorList(ANY_SHAPE, -1, **FLOATS)
    )


def reserved(size: Any, *writes: tuple[Any, tf.Tensor]) -> tf.Tensor:
    items = op.TensorListReserve(ANY_SHAPE, size, **FLOATS)
    for index, item in writes:
        items = op.TensorListSetItem(items, index, item)
    return items


def rows(x: tf.Tensor) -> tf.Tensor:
    return op.TensorListFromTensor(x, ANY_SHAPE)


def pop(items: tf.Tensor) -> Any:
    return op.TensorListPopBack(items, ANY_SHAPE, **FLOATS)


def get(items: tf.Tensor, index: Any) -> tf.Tensor:
    return op.TensorListGetItem(items, index, ANY_SHAPE, **FLOATS)


def gather(items: tf.Tensor, indices: Any) -> tf.Tensor:
    return op.TensorListGather(items, indices, ANY_SHAPE, **FLOATS)


def stack(items: tf.Tensor) -> tf.Tensor:
    return op.TensorListStack(items, ANY_SHAPE, **FLOATS)


def concat(items: tf.Tensor) -> Any:
    return op.TensorListConcatV2(items, ANY_SHAPE, long([]), **FLOATS)


def joined(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    return op.TensorListConcatLists(a, b, **FLOATS)


def ragged(items: list[tf.Tensor], index: tf.Tensor) -> list[Any]:
    rest, last = pop(pushed(*items))
    return [last, get(rest, index), op.TensorListLength(rest), concat(rest)]


graph("TensorListPushBack.ragged", ragged, (noise(2, 2), noise(3, 2), noise(1, 2)), 0)
graph(
    "TensorListStack.ragged",
    lambda a, b: stack(reserved(2, (0, a), (1, b))),
    *(noise(1), noise(2)),
    fails="differ in shape",
)
graph(
    "TensorListStack.unwritten", lambda a, b: stack(reserved(2, (0, a), (0, b))), noise(3), noise(2)
)
graph("TensorListStack.largest_is_gone", lambda *x: stack(pop(pushed(*x))[0]), noise(2), noise(3))
graph("TensorListSetItem.gaps", lambda n, i, x: stack(reserved(n, (i, x))), 3, 1, noise(2))
graph(
    "TensorListSetItem.grows",
    lambda x, i, item: stack(
        op.TensorListSetItem(rows(x), i, item, resize_if_index_out_of_bounds=True)
    ),
    *(noise(3, 2), 4, noise(2)),
)
graph(
    "TensorListResize",
    lambda x, sizes: [stack(op.TensorListResize(rows(x), size)) for size in sizes],
    *(noise(3, 2), (2, 4)),
)
graph("TensorListGather", lambda x, i: gather(rows(x), i), noise(3, 2), [2, 0])
graph(
    "TensorListGather.smaller_ones",
    lambda *x: gather(pushed(*x), [2, 0]),
    noise(1),
    noise(2),
    noise(1),
)
graph(
    "TensorListGather.narrowed_range",
    lambda x: gather(rows(x), tf.cast(tf.cast(tf.range(tf.shape(x)[0]), tf.bool), tf.int32)),
    noise(3),
)
graph(
    "TensorListScatter",
    lambda x, i: stack(op.TensorListScatter(x, i, ANY_SHAPE)),
    noise(2, 2),
    [2, 0],
)
graph(
    "TensorListScatterV2",
    lambda x, i: stack(op.TensorListScatterV2(x, i, ANY_SHAPE, 4)),
    noise(2, 2),
    [2, 0],
)
graph(
    "TensorListScatterIntoExistingList",
    lambda x, y, i: stack(op.TensorListScatterIntoExistingList(rows(x), y, i)),
    *(noise(3, 2), noise(1, 2), [1]),
)
graph("TensorListConcat", lambda x: op.TensorListConcat(rows(x), **FLOATS), noise(3, 2))
graph(
    "TensorListConcatV2.largest_is_gone",
    lambda *x: concat(pop(pushed(*x))[0])[0],
    *(noise(2, 1), noise(1, 1), noise(1, 2)),
)
graph(
    "TensorListSplit",
    lambda x, n: get(op.TensorListSplit(x, [-1, 2], n), 1),
    noise(4, 2),
    long([1, 3]),
)


def new_array(version: int, size: int, **attributes: Any) -> tf.Tensor:
    results = apply(
        f"TensorArrayV{version}", size, dtype=tf.float32, clear_after_read=False, **attributes
    )
    return results[0] if version == 3 else results


def written(
    version: int, indices: Any, items: Any, index: Any, item: Any, asked: Any
) -> list[tf.Tensor]:
    array = new_array(version, 1, dynamic_size=True)
    flow = apply(f"TensorArrayScatterV{version}", array, indices, items, 0.0)
    flow = apply(f"TensorArrayWriteV{version}", array, index, item, flow)
    results = [
        apply(f"TensorArraySizeV{version}", array, flow),
        apply(f"TensorArrayReadV{version}", array, index + 1, flow, dtype=tf.float32),
        apply(f"TensorArrayGatherV{version}", array, asked, flow, dtype=tf.float32),
    ]
    closed = after(*results, do=lambda: apply(f"TensorArrayCloseV{version}", array))
    return after(closed, do=lambda: tf.identity_n(results))


def split(version: int, x: tf.Tensor, lengths: tf.Tensor, index: tf.Tensor) -> list[Any]:
    array = new_array(version, 2)
    flow = apply(f"TensorArraySplitV{version}", array, x, lengths, 0.0)
    item = apply(f"TensorArrayReadV{version}", array, index, flow, dtype=tf.float32)
    return [item, apply(f"TensorArrayConcatV{version}", array, flow, dtype=tf.float32)]


for version in [2, 3]:
    graph(
        f"TensorArrayV{version}",
        functools.partial(written, version),
        [2, 0],
        noise(2, 2),
        1,
        noise(2),
        [1, 0],
    )
    graph(
        f"TensorArraySplitV{version}",
        functools.partial(split, version),
        noise(3, 2),
        long([2, 1]),
        const(1),
    )


def added(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    return op.AddN([a, b])


graph("AddN.lists", lambda *x: stack(op.AddN([rows(each) for each in x])), *[noise(3, 2)] * 3)
graph(
    "AddN.ragged_lists",
    lambda a, b, c: concat(added(reserved(2, (0, a), (1, b)), reserved(2, (0, c)))),
    *(noise(1, 2), noise(3, 2), noise(1, 2)),
)
graph("AddN.unwritten_list", lambda x: stack(added(reserved(3), rows(x))), noise(3, 2))
graph(
    "AddN.lists_of_two_shapes",
    lambda a, b: stack(added(rows(a), rows(b))),
    *(noise(2, 1), noise(2, 2)),
    fails="different shapes",
)
graph("ZerosLike.list", lambda *x: concat(op.ZerosLike(pushed(*x))), noise(1, 2), noise(3, 2))
graph(
    "StopGradient.list",
    lambda x: stack(op.EnsureShape(op.StopGradient(rows(x)), shape=[])),
    noise(2, 2),
)
graph(
    "TensorListElementShape",
    lambda x: [
        op.TensorListElementShape(items, shape_type=tf.int64)
        for items in (
            pop(rows(x))[0],
            op.TensorListFromTensor(x, [-1, 2]),
            op.TensorListSplit(x, [-1, -1, 2], long([1, 2])),
            op.TensorListScatter(x, [0, 1, 2], [-1, -1]),
            op.TensorListResize(op.TensorListReserve([4], 1, **FLOATS), 2),
        )
    ],
    noise(3, 1, 2),
)
graph(
    "TensorListConcatLists",
    lambda a, b: stack(joined(joined(reserved(1), rows(a)), joined(rows(b), reserved(2)))),
    *(noise(2, 2), noise(3, 2)),
)
graph(
    "TensorListConcatLists.ragged",
    lambda a, b: concat(joined(rows(a), rows(b))),
    *(noise(2, 1, 2), noise(1, 3, 2)),
)
graph("Shape.list", lambda x: [op.Shape(rows(x)), op.Size(rows(x)), op.Rank(rows(x))], noise(2))
graph(
    "TensorListConcat.empty",
    lambda n: op.TensorListConcat(reserved(n), element_shape=[None, 3], **FLOATS),
    0,
)
graph(
    "TensorListConcatV2.leading_dims",
    lambda x, n: op.TensorListConcatV2(reserved(3, (1, x)), ANY_SHAPE, n, **FLOATS),
    *(noise(1, 2), long([2, 5, 3])),
)
graph(
    "TensorListConcatV2.only_leading_dims",
    lambda n: op.TensorListConcatV2(reserved(2), [3, 2], n, **FLOATS),
    long([2, 1]),
)
graph(
    "TensorListConcatV2.gap",
    lambda a, b: concat(reserved(3, (0, a), (2, b))),
    *(noise(2, 2), noise(2, 2)),
)
graph(
    "TensorArrayConcatV3.empty",
    lambda: op.TensorArrayConcatV3(
        new_array(3, 0), 0.0, dtype=tf.float32, element_shape_except0=[3]
    )[0],
)

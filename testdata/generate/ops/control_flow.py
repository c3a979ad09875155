"""Branches, loops and calls, as TensorFlow 2 and TensorFlow 1 write them."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf
from cases import after, const, empty, fed, graph, noise, op, version_1


def checked(x: tf.Tensor) -> tf.Tensor:
    """An Assert makes the function around it stateful."""
    return after(op.Assert(True, [x]), do=lambda: x + x)


def branch(p: tf.Tensor, x: tf.Tensor, double: Callable[..., Any] = lambda x: x + x) -> tf.Tensor:
    return tf.cond(p, lambda: double(x), lambda: -x)


def choice(i: tf.Tensor, x: tf.Tensor, double: Callable[..., Any] = lambda x: x + x) -> tf.Tensor:
    return tf.switch_case(i, [lambda: double(x), lambda: x * x, lambda: -x])


def growing(x: tf.Tensor, double: Callable[..., Any] = lambda x: x + x) -> tf.Tensor:
    return tf.while_loop(
        lambda y: tf.size(y) < 3,
        lambda y: [tf.concat([y, double(x)], 0)],
        [x],
        [tf.TensorShape([None])],
    )


graph("StatelessIf", branch, False, noise(2))
graph("If", lambda p, x: branch(p, x, checked), True, noise(2))
graph("StatelessCase", choice, -3, noise(2))
graph("Case", lambda i, x: choice(i, x, checked), 0, noise(2))
graph("StatelessWhile", growing, noise(1))
graph("While", lambda x: growing(x, checked), noise(1))
graph("PartitionedCall", lambda x: tf.function(tf.negative)(x), noise(2))
graph("StatefulPartitionedCall", lambda x: tf.function(checked, autograph=False)(x), noise(2))
graph("Switch", version_1(branch), False, noise(2))
graph("Enter", version_1(growing), noise(1))


def merge_of_three(x: tf.Tensor, p: tf.Tensor, q: tf.Tensor) -> Any:
    first, rest = op.Switch(x, p)
    second, third = op.Switch(rest, q)
    return op.Merge([-first, third * 2, second + 1])


def switch_of_three(x: tf.Tensor, i: tf.Tensor) -> Any:
    first, second, third = op._SwitchN(x, i, num_outs=3)
    return op.Merge([-first, tf.square(second), third + third])


graph("Merge.of_three", merge_of_three, noise(2), True, False)
graph("Switch.without_merge", lambda x, p: -op.Switch(x, p)[1], noise(2), True)
graph("SwitchN", switch_of_three, 3.0, 1)
graph("SwitchN.out_of_range", switch_of_three, 3.0, -2)


def variable(value: tf.Tensor) -> tf.Tensor:
    return op.Assign(op.VariableV2(dtype=value.dtype, shape=value.shape), value)


def reference_branch(x: tf.Tensor, p: tf.Tensor, step: tf.Tensor) -> tf.Tensor:
    kept, changed = op.RefSwitch(variable(x), p)
    return op.RefMerge([kept, op.AssignAdd(changed, step)])[0] * 1


def reference_loop(x: tf.Tensor) -> tf.Tensor:
    """Adds to a variable until its sum is 9. A constant enters the loop by a control edge."""
    entered = op.RefEnter(variable(x), frame_name="loop")
    current = op.RefMerge([entered, entered])[0]
    more = after(current, do=lambda: tf.reduce_sum(current, [0]) < 9.0)
    done, going = op.RefSwitch(current, op.LoopCond(more))
    step = after(op.Identity(going), do=lambda: tf.constant([2.0, 1.0]))
    current.op._update_input(1, op.RefNextIteration(op.AssignAdd(going, step)))
    return -op.RefExit(done)


def assigned_result(x: tf.Tensor, p: tf.Tensor) -> tf.Tensor:
    v = variable(x * 3)
    return tf.cond(p, lambda: op.AssignAdd(v, x), lambda: -x)


def assigned_predicate(start: tf.Tensor) -> tf.Tensor:
    flag = variable(~start)

    def clear_and_ask() -> tf.Tensor:
        cleared = op.Assign(flag, False)
        now = after(cleared, do=lambda: tf.identity(flag))
        return tf.cond(now, lambda: tf.constant(1.0), lambda: tf.constant(2.0))

    return tf.cond(tf.identity(flag), clear_and_ask, lambda: tf.constant(3.0))


def push_of_negative_size(x: tf.Tensor) -> tf.Tensor:
    """The size is negative only where the branch that uses it is not taken."""
    size, items = tf.shape(x)[0] - 3, op.EmptyTensorList(-1, -1, element_dtype=tf.float32)
    longer = tf.cond(
        size > 0, lambda: op.TensorListPushBack(items, tf.fill([size], 1.0)), lambda: items
    )
    return op.TensorListLength(longer)


graph("RefSwitch", reference_branch, noise(2), True, noise(2))
graph("RefEnter", reference_loop, noise(2))
graph("AssignAdd.result_of_branch", version_1(assigned_result), const([1.0, 2.0]), fed(True))
graph(
    "Assign.predicate_in_its_branch",
    version_1(assigned_predicate),
    const(False),
    refused="inside a branch on it that assigns it",
)
graph("TensorListPushBack.negative_size_not_taken", version_1(push_of_negative_size), [1.0])

graph("ToBool", lambda *xs: [op.ToBool(x) for x in xs], 0.0, 3, [0, 0], empty(2, 0))


def negated(x: tf.Tensor) -> Any:
    return tf.function(lambda y: -y).get_concrete_function(tf.TensorSpec(None, x.dtype))


def batched(x: tf.Tensor) -> Any:
    limits = {"num_batch_threads": 1, "max_batch_size": 4, "batch_timeout_micros": 1}
    return op.BatchFunction([x], [], f=negated(x), Tout=[x.dtype], **limits)


def as_engine(definition: Any) -> None:
    """This build of TensorFlow lacks TensorRT's operator, so a call is rewritten to one."""
    (node,) = (node for node in definition.node if node.op == "PartitionedCall")
    node.op = "TRTEngineOp"
    for old, new in {"f": "segment_func", "Tin": "InT", "Tout": "OutT"}.items():
        node.attr[new].CopyFrom(node.attr[old])
    for name in ["f", "Tin", "Tout", "config", "config_proto", "executor_type"]:
        node.attr.pop(name, None)
    node.attr["serialized_segment"].s = b"engine"
    node.attr["precision_mode"].s = b"FP32"
    node.attr["workspace_size_bytes"].i = 1024


def as_old_engine(definition: Any) -> None:
    as_engine(definition)
    (node,) = (node for node in definition.node if node.op == "TRTEngineOp")
    node.attr["segment_funcdef_name"].s = node.attr["segment_func"].func.name.encode()
    del node.attr["segment_func"]


graph("TRTEngineOp.old", lambda x: negated(x)(x), noise(2), rewrite=as_old_engine)
graph("BatchFunction", batched, noise(2))
graph("TRTEngineOp", lambda x: negated(x)(x), noise(2), rewrite=as_engine)

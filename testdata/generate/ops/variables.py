"""Variables of both kinds, placeholders, and operators that only have effects."""

from typing import Any

import tensorflow as tf
from cases import after, apply, case, const, fed, graph, noise, op


def reference(value: tf.Tensor, kind: str = "VariableV2") -> tf.Tensor:
    return op.Assign(apply(kind, dtype=value.dtype, shape=value.shape), value)


def on_resource(
    name: str, value: tf.Tensor, *inputs: Any, **attributes: Any
) -> tuple[tf.Tensor, Any]:
    """A resource variable that holds `value`, and the operator `name` applied to it."""
    handle = op.VarHandleOp(dtype=value.dtype, shape=value.shape, shared_name="v")
    return handle, after(
        op.AssignVariableOp(handle, value), do=lambda: apply(name, handle, *inputs, **attributes)
    )


def update(name: str, *operands: Any) -> None:
    """The case of an operator that changes a reference variable."""
    graph(
        name,
        lambda value, *inputs: apply(name, reference(value), *inputs) * 1,
        noise(3, 2),
        *operands,
    )


def resource_update(name: str, *operands: Any) -> None:
    def build(*inputs: Any) -> tf.Tensor:
        handle, changed = on_resource(name, *inputs)
        return after(changed, do=lambda: op.ReadVariableOp(handle, dtype=tf.float32))

    graph(name, build, noise(3, 2), *operands)


def resource_read(name: str, *operands: Any, **attributes: Any) -> None:
    graph(name, lambda *inputs: on_resource(name, *inputs, **attributes)[1], noise(3, 2), *operands)


graph("Variable", lambda x: op.RefIdentity(reference(x, "Variable")) + 1, noise(3, 2))
for kind in ["Add", "Sub"]:
    update(f"Assign{kind}", noise(3, 2))
    resource_update(f"Assign{kind}VariableOp", noise(3, 2))
for kind in ["Update", "Add", "Sub", "Mul", "Div", "Min", "Max"]:
    # Which of two updates of one place wins is not defined.
    row = 0 if kind == "Update" else 2
    changes = noise(2, 2, low=0.5)
    update(f"Scatter{kind}", [2, row], changes)
    resource_update(f"ResourceScatter{kind}", [2, row], 1.5 if kind == "Add" else changes)
    if kind not in ("Mul", "Div"):
        update(f"ScatterNd{kind}", fed([[2, 1], [row, 1]]), noise(2))
        resource_update(f"ResourceScatterNd{kind}", fed([[2, 1], [row, 1]]), noise(2))
update("StridedSliceAssign", const([2]), const([0]), const([-1]), noise(2, 2))
resource_update("ResourceStridedSliceAssign", [0, 1], [3, 2], const([2, 1]), noise(2, 1))
resource_read("ResourceGather", [[1], [0], [1]], batch_dims=1, dtype=tf.float32)
resource_read("ResourceGatherNd", fed([[2, 1], [0, 0]]), dtype=tf.float32)
resource_read("VariableShape")
resource_read("VarIsInitializedOp")
graph("IsVariableInitialized", lambda x: op.IsVariableInitialized(reference(x)), noise(3, 2))
graph(
    "TemporaryVariable",
    lambda x: op.DestroyTemporaryVariable(
        op.Assign(op.TemporaryVariable(dtype=tf.float32, shape=[2], var_name="t"), x), var_name="t"
    ),
    noise(2),
)

case("PlaceholderWithDefault", noise(2), shape=[None])
for kind in ["Placeholder", "PlaceholderV2"]:
    graph(
        f"{kind}.unneeded",
        lambda x, kind=kind: (apply(kind, dtype=tf.float32, shape=[2]), x)[1],
        noise(2),
    )


def asserted(holds: tf.Tensor, x: tf.Tensor) -> tf.Tensor:
    return after(op.Assert(holds, ["too small"]), op.NoOp(), do=lambda: tf.identity(x))


graph(
    "Print",
    lambda x: after(
        op.PrintV2(op.StringFormat([x]), output_stream="log(info)"), do=lambda: op.Print(x, [x])
    ),
    noise(2),
)
graph("Assert", asserted, True, noise(2))
graph("Assert.fails", asserted, False, noise(2), fails="too small")

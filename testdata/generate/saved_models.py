"""Has TensorFlow write the models of testdata/saved_models, load them again, and record results.

saved_models.py [--check]

Every model takes x = [1, 2]. A line of results.txt holds a model's path, the signature to ask for or
"-", and the elements of the first output.
"""

import argparse
import contextlib
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

v1 = tf.compat.v1
FOLDER = Path(__file__).resolve().parent.parent / "saved_models"
X = np.array([1, 2], np.float32)
SCRATCH = Path("scratch")  # The models remember this path.
SPEC = tf.TensorSpec([2], tf.float32)

# By a model's path: what writes it there, and what loads and runs it for each signature.
MODELS: dict[str, tuple[Callable[[str], None], Callable[[str, str], Any], list[str]]] = {}


def weight(name: str = "w", value: Any = (3.0, 4.0), **options: Any) -> Any:
    return v1.Variable(value, name=name, **({"use_resource": True} | options))


def local(value: Any, **options: Any) -> Any:
    return weight("local", value, collections=[v1.GraphKeys.LOCAL_VARIABLES], **options)


def times_x(value: Any) -> tuple[Any, Any]:
    x = v1.placeholder(tf.float32, [2], name="x")
    return x, tf.multiply(x, value, name="y")


# TensorFlow 1 SavedModels. Each function gives the factor of x, and the init operation.


def run_v1_saved_model(path: str, _: str) -> Any:
    with v1.Session(graph=tf.Graph()) as session:
        v1.saved_model.load(session, ["serve"], path)
        return session.run("y:0", {"x:0": X})


def v1_saved_model(build: Callable[[], tuple[Any, Any]]) -> None:
    def write(path: str) -> None:
        with v1.Session(graph=tf.Graph()) as session:
            factor, init = build()
            x, y = times_x(factor)
            session.run(v1.global_variables_initializer())
            signature = v1.saved_model.predict_signature_def({"x": x}, {"y": y})
            builder = v1.saved_model.Builder(path)
            builder.add_meta_graph_and_variables(
                session,
                ["serve"],
                {"serving_default": signature},
                v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS),
                main_op=tf.group(init),
            )
            builder.save()

    MODELS[build.__name__] = (write, run_v1_saved_model, ["-"])


@v1_saved_model
def init_in_order() -> tuple[Any, Any]:
    w = weight(use_resource=False)
    return w, v1.assign_add(v1.assign_sub(w, [1.0, 1.0]), [10.0, 20.0])


@v1_saved_model
def init_of_slice() -> tuple[Any, Any]:
    w = weight()
    return w, w[1:].assign([7.0])


@v1_saved_model
def init_in_branch() -> tuple[Any, Any]:
    w, flag = weight(), weight("flag", 1.0)
    return w, tf.cond(flag > 0, lambda: w.assign_add([5.0, 6.0]), lambda: w.assign([0.0, 0.0]))


@v1_saved_model
def init_in_v1_branch() -> tuple[Any, Any]:
    w, flag = weight(use_resource=False), weight("flag", -1.0)
    v1.disable_control_flow_v2()
    init = tf.cond(flag > 0, lambda: v1.assign(w, [0.0, 0.0]), lambda: v1.assign_add(w, [5.0, 6.0]))
    v1.enable_control_flow_v2()
    return w, init


@v1_saved_model
def init_in_loop() -> tuple[Any, Any]:
    w = weight()

    def step(i: Any) -> list[Any]:
        with tf.control_dependencies([w.assign(w * 2)]):
            return [i + 1]

    return w, tf.while_loop(lambda i: i < 3, step, [0])


@v1_saved_model
def init_of_local_beside_table() -> tuple[Any, Any]:
    doubled = local(weight().read_value() * 2)
    tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [1]), 0)
    return doubled, [doubled.initializer, v1.tables_initializer()]


def vocabulary(lines: str) -> str:
    """A file that is gone by the time that the model is loaded."""
    SCRATCH.mkdir(exist_ok=True)
    path = SCRATCH / "words.txt"
    path.write_bytes(lines.encode())
    return str(path)


def weights_in_file() -> Any:
    file = vocabulary("2.5,a\r\n4,é b\r\n9,late\r\n")
    columns = tf.lookup.TextFileInitializer(file, tf.string, 1, tf.float32, 0, 2, ",")
    return tf.lookup.StaticHashTable(columns, -1.0)


@v1_saved_model
def table_from_asset() -> tuple[Any, Any]:
    return weights_in_file().lookup(tf.constant(["é b", "late"])), v1.tables_initializer()


@v1_saved_model
def init_only_reads_in_branch() -> tuple[Any, Any]:
    w = weight()
    return w, tf.cond(w[0] > 0, lambda: tf.strings.as_string(w), lambda: tf.fill([2], ""))


@v1_saved_model
def init_of_chosen_variable() -> tuple[Any, Any]:
    w, other = weight(), weight("other")
    handle = tf.cond(
        tf.constant(1) > 0, lambda: tf.identity(w.handle), lambda: tf.identity(other.handle)
    )
    return w, tf.raw_ops.AssignVariableOp(resource=handle, value=[8.0, 9.0])


# MetaGraphs with checkpoints. Each function gives the factor of x, and the saver that restores it.


def run_meta_graph(path: str, _: str) -> Any:
    with v1.Session(graph=tf.Graph()) as session:
        v1.train.import_meta_graph(path).restore(session, path.removesuffix(".meta"))
        return session.run("y:0", {"x:0": X})


def meta_graph(build: Callable[[], tuple[Any, Any]]) -> None:
    def write(path: str) -> None:
        with v1.Session(graph=tf.Graph()) as session:
            factor, saver = build()
            times_x(factor)
            session.run(v1.global_variables_initializer())
            prefix = path.removesuffix(".meta")
            stored = {v.op.name: v for v in v1.get_collection("stored")}
            writer = v1.train.Saver(stored or None) if stored or not saver else saver
            writer.save(session, prefix, write_meta_graph=False, write_state=False)
            v1.train.export_meta_graph(path, saver_def=saver and saver.as_saver_def())

    MODELS[f"{build.__name__}/model.meta"] = (write, run_meta_graph, ["-"])


def stored(name: str, value: Any) -> Any:
    """A variable that is written to the checkpoint in place of the saver's own."""
    variable = weight(name, value)
    v1.add_to_collection("stored", variable)
    return variable


def partitioned(version: int) -> tuple[Any, Any]:
    parts = v1.get_variable(
        "w",
        initializer=tf.constant([[3.0, 4.0], [5.0, 6.0]]),
        partitioner=v1.fixed_size_partitioner(2, 1),
    )
    return tf.reduce_sum(parts, 0), v1.train.Saver(write_version=version)


@meta_graph
def checkpoint_v1() -> tuple[Any, Any]:
    return partitioned(v1.train.SaverDef.V1)


@meta_graph
def checkpoint_v2() -> tuple[Any, Any]:
    return partitioned(v1.train.SaverDef.V2)


@meta_graph
def saver_reshapes() -> tuple[Any, Any]:
    w = stored("w", [3.0, 4.0])
    stored("other", [[5.0], [6.0]])
    return w, v1.train.Saver({"other": w}, reshape=True)


@meta_graph
def no_saver_def() -> tuple[Any, Any]:
    w = stored("w", [3.0, 4.0])
    stored("other", [5.0, 6.0])
    v1.train.Saver({"other": w})
    return w, None


@meta_graph
def partitioned_without_saver() -> tuple[Any, Any]:
    return partitioned(v1.train.SaverDef.V2)[0], None


# TensorFlow 2 SavedModels. Each function gives the object to save, and its signatures.


def run_v2_saved_model(path: str, name: str) -> Any:
    model = tf.saved_model.load(path)
    if name == "-" and model.signatures:
        function = model.signatures["serving_default"]
        [(key, spec)] = function.structured_input_signature[1].items()
        return tf.nest.flatten(function(**{key: X.reshape(-1, 2) if spec.shape.rank == 2 else X}))[
            0
        ]
    if name == "-":
        return tf.nest.flatten(model(X, training=False))[0]
    return getattr(model, name)(X)


def v2_saved_model(*functions: str) -> Callable[[Callable[[], tuple[Any, Any]]], None]:
    def register(build: Callable[[], tuple[Any, Any]]) -> None:
        def write(path: str) -> None:
            model, signatures = build()
            tf.saved_model.save(model, path, signatures)
            Path(path, "fingerprint.pb").unlink()

        MODELS[build.__name__] = (write, run_v2_saved_model, ["-", *functions])

    return register


class Scale(tf.Module):
    def __init__(self, factor: list[float]) -> None:
        self.by_name = {"a.b/c": tf.Variable(factor)}  # A checkpoint's keys escape these marks.
        self.offset = tf.constant([0.5, 0.25])

    @tf.function
    def __call__(self, x: Any, gain: float = 1.0, training: bool = False) -> Any:
        return x * self.by_name["a.b/c"] * gain + (100 if training else self.offset)


@v2_saved_model()
def module() -> tuple[Any, Any]:
    model = Scale([3.0, 4.0])
    return model, model.__call__.get_concrete_function(SPEC)


@v2_saved_model("inner", "negate")
def no_signature() -> tuple[Any, Any]:
    model: Any = Scale([3.0, 4.0])
    model.inner = Scale([5.0, 6.0])
    model.inner.__call__.get_concrete_function(SPEC)
    for options in ({"training": True}, {"gain": 2.0}, {}):
        model.__call__.get_concrete_function(SPEC, **options)
    model.negate = tf.function(lambda x: -x, input_signature=[SPEC])
    model.in_mode = tf.function(lambda x, mode: x * len(mode))
    for mode in ("a", "bc"):
        model.in_mode.get_concrete_function(SPEC, mode)
    return model, {}


@v2_saved_model()
def training_tensor() -> tuple[Any, Any]:
    model = tf.Module()
    model.__call__ = tf.function(
        lambda x, training: {"b": x, "a": tf.cond(training, lambda: x * 0, lambda: x * 3)},
        input_signature=[SPEC, tf.TensorSpec([], tf.bool)],
    )
    return model, {}


@v2_saved_model()
def with_table() -> tuple[Any, Any]:
    model: Any = Scale([3.0, 4.0])
    model.__call__.get_concrete_function(SPEC)
    model.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [1.0]), 0.0)
    model.embed = tf.function(
        lambda words: model(tf.identity(model.table.lookup(words), name="found")),
        input_signature=[tf.TensorSpec([2], tf.string)],
    )
    return model, {}


@v2_saved_model()
def saved_tables() -> tuple[Any, Any]:
    """The words of an asset lead to one table of the checkpoint, and that to another."""
    model: Any = tf.Module()
    lines = tf.lookup.TextFileInitializer(
        vocabulary("2\n1\n"), tf.string, -2, tf.int64, -1, value_index_offset=10
    )
    model.words = tf.lookup.StaticHashTable(lines, -1)
    model.dense = tf.lookup.experimental.DenseHashTable(tf.int64, tf.int64, 0, -1, -2, 8)
    model.dense.insert(np.array([10, 11, 12], np.int64), np.array([5, 6, 7], np.int64))
    model.dense.remove(np.array([12], np.int64))
    model.rows = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, [0.5, 0.25])
    model.rows.insert(np.array([6], np.int64), [[3.0, 4.0]])

    def serve(x: Any) -> Any:
        ids = model.dense.lookup(model.words.lookup(tf.as_string(tf.cast(x, tf.int32))))
        return model.rows.lookup(ids) * tf.cast(model.dense.size(), tf.float32)

    return model, tf.function(serve).get_concrete_function(SPEC)


@v2_saved_model()
def keras3() -> tuple[Any, Any]:
    model = keras.Sequential([keras.Input([2]), keras.layers.Dense(2)])
    model.set_weights([np.array([[1.0, 2.0], [3.0, 4.0]]), np.array([10.0, 20.0])])
    return model, None


def strip(path: Path) -> None:
    """Drops the descriptions of operators and the source locations, which are most of the file."""
    for file in path.glob("saved_model.pb"):
        model = saved_model_pb2.SavedModel.FromString(file.read_bytes())
        for meta in model.meta_graphs:
            meta.meta_info_def.ClearField("stripped_op_list")
            meta.graph_def.ClearField("debug_info")
        file.write_bytes(model.SerializeToString(deterministic=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only load the models that are there")
    check = parser.parse_args().check
    if not check:
        shutil.rmtree(FOLDER, ignore_errors=True)
        FOLDER.mkdir()
    lines = []
    with contextlib.chdir(FOLDER):  # A saver keeps the path that it is given.
        for path, (write, run, signatures) in MODELS.items():
            if not check:
                Path(path).parent.mkdir(exist_ok=True)
                write(path)
                strip(Path(path))
                shutil.rmtree(SCRATCH, ignore_errors=True)
            for signature in signatures:
                result = " ".join(f"{value:g}" for value in np.ravel(run(path, signature)))
                lines.append(f"{path} {signature} {result}\n")
    results = FOLDER / "results.txt"
    if not check:
        results.write_text("".join(lines))
    if results.read_text() == "".join(lines):
        return 0
    print(f"{results} is not what TensorFlow gives for the models", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())

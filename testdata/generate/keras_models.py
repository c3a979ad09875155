"""Writes testdata/keras: models that Keras 2 and Keras 3 saved, with what each computed from them.

    testdata/generate/run keras_models.py [CASE...]

A case in keras_cases/ builds one model for each version. NAME.kerasVERSION.json holds its inputs
and the outputs of each call. frontend/keras/models_test.cc runs them.
"""

import json
import os
import sys
import warnings
from pathlib import Path
from typing import Any

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"  # For channels_first on a CPU.
warnings.simplefilter("ignore")

import h5py
import keras
import numpy as np
import tensorflow as tf
import tf_keras
from keras_cases import (  # noqa: F401 They register their cases.
    layers,
    lookups,
    operations,
    structures,
)
from keras_cases.kit import CASES, Case, Kit

FOLDER = Path(__file__).parents[1] / "keras"


def encode(array: Any) -> dict[str, Any]:
    array = np.asarray(array)
    if array.dtype == object:
        texts = [tf.compat.as_text(x) for x in array.flat]
        return {"dtype": "string", "shape": array.shape, "values": texts}
    is_float = array.dtype.kind == "f"
    values = [float(f"{x:.7g}") if is_float else int(x) for x in array.flat]
    return {"dtype": array.dtype.name, "shape": array.shape, "values": values}


def randomize(model: Any, kit: Kit) -> None:
    """Initializers give zeros and ones, which would hide a weight that is misplaced."""
    for weight in model.weights:
        name = getattr(weight, "name", "Variable").removesuffix(":0")  # A table has no name.
        is_adapted = name in ["summary", "mean", "variance", "Variable"]
        if not is_adapted and "float" in str(weight.dtype):
            low = 0.5 if "variance" in weight.name else -1
            weight.assign(kit.array(weight.shape, low, 1).astype(weight.numpy().dtype))


def record(name: str, case: Case, version: int) -> None:
    library = keras if version == 3 else tf_keras
    library.backend.clear_session()
    kit = Kit(library, version)
    model = case.build(kit, library.layers)
    if not isinstance(model, library.Model):
        model = library.Model(kit.inputs, tf.nest.flatten(model))
    randomize(model, kit)
    stem = f"{name}.keras{version}"
    files = [f"{stem}.{suffix}" for suffix in case.containers[version]]
    for file in files:
        if file.endswith(".weights.h5"):
            (FOLDER / f"{stem}.architecture").write_text(model.to_json())
            model.save_weights(FOLDER / file)
        else:
            model.save(FOLDER / file)
    expected: dict[str, Any] = {"files": files, "inputs": [encode(x) for x in kit.feeds]}
    if case.reference is not None:
        model = case.reference(Kit(library, version), FOLDER / files[0])
    feeds = tf.nest.pack_sequence_as(model.input, [tf.constant(x) for x in kit.feeds])
    expected["calls"] = [
        [encode(y) for y in tf.nest.flatten(model(feeds, training=False))]
        for _ in range(case.calls)
    ]
    (FOLDER / f"{stem}.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")


def write_odd_files() -> None:
    """One Dense layer of ones, whose kernel is stored in a way that Keras itself does not use."""
    tf_keras.backend.clear_session()
    model = tf_keras.Sequential([tf_keras.layers.Dense(1, name="d", input_shape=[2])])
    kernel, ones = "model_weights/d/d/kernel:0", np.ones([2, 1], np.float32)
    virtual = h5py.VirtualLayout(ones.shape, ones.dtype)
    virtual[:] = h5py.VirtualSource("other.h5", "kernel", ones.shape)
    ways = {
        "gzip": lambda f: f.create_dataset(kernel, data=ones, compression="gzip", shuffle=True),
        "lzf": lambda f: f.create_dataset(kernel, data=ones, compression="lzf"),
        "link": lambda f: f.__setitem__(kernel, h5py.ExternalLink("other.h5", "kernel")),
        "virtual": lambda f: f.create_virtual_dataset(kernel, virtual),
        "external": lambda f: f.create_dataset(kernel, (2, 1), "f4", external=[("other", 0, 8)]),
        "huge": lambda f: f.create_dataset(kernel, (2**20, 2**12), "f4", chunks=(1, 8)),
    }
    (FOLDER / "odd").mkdir(exist_ok=True)
    for name, store in ways.items():
        model.save(FOLDER / "odd" / f"{name}.h5")
        with h5py.File(FOLDER / "odd" / f"{name}.h5", "r+") as file:
            del file[kernel]
            store(file)


def write_old_files() -> None:
    """What Keras 2.1 wrote. All weights are ones."""
    tf_keras.backend.clear_session()
    sequential, ones = tf_keras.Sequential, {"kernel_initializer": "ones", "use_bias": False}
    inner = [sequential([tf_keras.layers.Dense(2, input_shape=[2], **ones)]) for _ in range(2)]
    sequential(inner).save(FOLDER / "odd" / "unnamed.h5")

    def as_list(layer: Any) -> Any:
        if layer["class_name"] == "Sequential":
            layer["config"] = [as_list(child) for child in layer["config"]["layers"][1:]]
        return {key: layer[key] for key in ["class_name", "config"]}

    with h5py.File(FOLDER / "odd" / "unnamed.h5", "r+") as file:
        file.attrs["model_config"] = json.dumps(as_list(json.loads(file.attrs["model_config"])))
    convolution = tf_keras.layers.Conv1D(1, 2, input_shape=[2, 1], **ones)
    sequential([convolution]).save_weights(FOLDER / "odd" / "theano.h5")
    with h5py.File(FOLDER / "odd" / "theano.h5", "r+") as file:
        file.attrs["backend"] = "theano"


def main() -> None:
    for name, case in CASES.items():
        if name in sys.argv[1:] or len(sys.argv) == 1:
            for version in case.containers:
                record(name, case, version)
    for name, write in [("odd", write_odd_files), ("old", write_old_files)]:
        if name in sys.argv[1:] or len(sys.argv) == 1:
            write()


if __name__ == "__main__":
    main()

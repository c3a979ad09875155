"""Runs the cases of ops/ in TensorFlow, and writes each family with its results to testdata/ops.

operators.py [--check] [FAMILY...]
"""

import argparse
import importlib
import math
import os
import re
import sys
import zlib
from pathlib import Path
from typing import Any

# oneDNN's kernels differ from one processor to the next.
os.environ.update(TF_ENABLE_ONEDNN_OPTS="0", TF_CPP_MIN_LOG_LEVEL="3")

import cases
import numpy as np
import pbtxt
import tensorflow as tf

HERE = Path(__file__).resolve().parent
NUMBER = re.compile(r"(-?\d+\.\d*(?:e[-+]\d+)?|-?\d+e[-+]\d+)")


def add_operands(case: cases.Case) -> list[Any]:
    random = np.random.RandomState(zlib.crc32(case.name.encode()))
    count = 0

    def add(operand: Any) -> Any:
        nonlocal count
        if isinstance(operand, tuple):
            return [add(each) for each in operand]
        if not isinstance(operand, cases.Operand):
            operand = cases.Operand(operand, "in")
        value = operand.value
        if isinstance(value, cases.Noise):
            value = value.draw(random)
        count += 1
        return tf.constant(value, name=f"{operand.role}_{count - 1}")

    return [add(operand) for operand in case.operands]


def run(case: cases.Case, results: list[tf.Tensor]) -> list[np.ndarray]:
    """TensorFlow's values, from its kernels alone: its optimizer would hide some of them."""
    config = tf.compat.v1.ConfigProto()
    config.graph_options.place_pruned_graph = True
    config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    try:
        with tf.compat.v1.Session(config=config) as session:
            values = session.run(results)
    except tf.errors.OpError:
        if case.fails:
            return []
        raise
    if case.fails:
        raise ValueError("TensorFlow does not fail")
    return values


def record(case: cases.Case) -> str:
    """The case's nodes and results, as tests/operator_cases.h describes them."""
    with tf.Graph().as_default() as graph:
        with graph.name_scope(f"{case.name}/"):
            operands = add_operands(case)
            results = tf.nest.flatten(case.build(*operands))
        tf.raw_ops.IdentityN(input=results, name=case.name)
        definition = graph.as_graph_def()
        if case.rewrite:
            case.rewrite(definition)
        text = pbtxt.graph_lines(definition, case.name)
        reference = tf.nest.flatten(case.like(*operands)) if case.like else results
        values = run(case, reference)
    if message := case.fails or case.refused:
        return text + pbtxt.failure_line(f"{case.name}/fails", message)
    for index, (result, value) in enumerate(zip(results, values, strict=True)):
        text += pbtxt.constant_line(f"{case.name}/expected_{index}", result.dtype.base_dtype, value)
    return text


def family_text(family: str) -> str:
    cases.CASES.clear()
    importlib.import_module(f"ops.{family}")
    parts = [
        f"# Written by testdata/generate/run from testdata/generate/ops/{family}.py.\n"
        f"versions {{ producer: {tf.version.GRAPH_DEF_VERSION} }}\n"
    ]
    if len({case.name for case in cases.CASES}) < len(cases.CASES):
        sys.exit(f"{family}: two cases have one name")
    failed = False
    for case in cases.CASES:
        try:
            parts.append(record(case))
        except (tf.errors.OpError, TypeError, ValueError) as error:
            print(
                f"{family}: {case.name}: {str(getattr(error, 'message', error))[-300:]}",
                file=sys.stderr,
            )
            failed = True
    return "" if failed else "\n".join(parts)


def agree(old: str, new: str) -> bool:
    """Whether two texts are the same, but for the last digits of their floats."""
    old_parts, new_parts = NUMBER.split(old), NUMBER.split(new)
    return old_parts[::2] == new_parts[::2] and all(
        math.isclose(float(a), float(b), rel_tol=1e-5, abs_tol=1e-6)
        for a, b in zip(old_parts[1::2], new_parts[1::2], strict=True)
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--check", action="store_true", help="write nothing; fail if a file is stale"
    )
    parser.add_argument(
        "families", nargs="*", default=sorted(p.stem for p in HERE.glob("ops/*.py"))
    )
    arguments = parser.parse_args()
    status = 0
    for family in arguments.families:
        path, text = HERE.parent / "ops" / f"{family}.pbtxt", family_text(family)
        if not text:
            status = 1
        elif path.exists() and agree(path.read_text(), text):
            continue
        elif arguments.check:
            print(f"{path} is not what TensorFlow gives for its cases", file=sys.stderr)
            status = 1
        else:
            path.write_text(text)
    return status


if __name__ == "__main__":
    sys.exit(main())

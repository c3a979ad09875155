"""The package as a whole: its formats, its command, its stubs and its manual."""

import ast
import doctest
import importlib.metadata
import json
import re
import signal
import struct
import subprocess
import zlib
from pathlib import Path
from typing import Any

import inlet
import numpy as np
from fixtures import CONVNET, ENDLESS_LOOP, Case


def recorded(array: dict[str, Any]) -> Any:
    return np.array(array["values"], array["dtype"]).reshape(array["shape"])


class FormatsTest(Case):
    def check(self, path: str, inputs: list[Any], expected: list[Any], signature: str = "") -> None:
        """The model and its text form give TensorFlow's results, and it converts as in the tool."""
        model = inlet.load(path, signature=signature)
        model.export(self.folder / "copy.inlet")
        for each in model, inlet.load(self.folder / "copy.inlet"):
            results = each.run({port.name: x for port, x in zip(each.inputs, inputs, strict=True)})
            for result, wanted in zip(results.values(), expected, strict=True):
                np.testing.assert_allclose(result, wanted, rtol=1e-4, atol=1e-5)
        model.export(self.folder / "ours.onnx")
        ours, tool = self.folder / "ours.onnx", self.folder / "tool.onnx"
        self.command("import", path, f"--signature={signature}", "--emit=onnx", f"--out={tool}")
        self.assertEqual(ours.read_bytes(), tool.read_bytes())

    def test_frozen_graph(self) -> None:
        image, scores = (np.load(f"testdata/convnet/{n}.npy") for n in ("image", "expected/0"))
        self.check(CONVNET, [image], [scores])

    def test_saved_model(self) -> None:
        path = "testdata/saved_models/keras3"
        lines = Path("testdata/saved_models/results.txt").read_text().splitlines()
        (results,) = (line.split()[2:] for line in lines if line.startswith("keras3 "))
        self.check(path, [[[1, 2]]], [[[float(result) for result in results]]])

    def test_keras(self) -> None:
        case = json.loads(Path("testdata/keras/nested.keras3.json").read_text())
        inputs, expected = ([*map(recorded, side)] for side in (case["inputs"], case["calls"][0]))
        for suffix in "keras", "h5":
            self.check(f"testdata/keras/nested.keras3.{suffix}", inputs, expected)

    def test_tensorflow_lite(self) -> None:
        path, case = "testdata/tflite/layers.tflite", "CONV_2D"
        *inputs, expected = inlet.load(path, signature=f"{case}.data").run().values()
        self.check(path, inputs, [expected], case)

    def test_quantization(self) -> None:
        path = "testdata/tflite/small.tflite"
        model, plain = inlet.load(path), inlet.load(path, dequantize=True)
        stated = json.loads(self.command("import", path, "--emit=json"))
        for port, wanted in zip(
            model.inputs + model.outputs, stated["inputs"] + stated["outputs"], strict=True
        ):
            self.assertEqual(port.quantization, (wanted["scale"], wanted["zero_point"]))
        self.assertIsNone(inlet.load(CONVNET).inputs[0].quantization)
        text = self.command("import", path, "--emit=text", "--dequantize")
        self.assertEqual(str(plain), text)
        self.assertNotEqual(str(model), text)


class PackageTest(Case):
    def test_examples_of_the_manual(self) -> None:
        page = re.sub(r"(?m)^```$", "", Path("docs/python.md").read_text())
        examples = doctest.DocTestParser().get_doctest(page, {}, "python.md", "docs/python.md", 0)
        failed, tried = doctest.DocTestRunner().run(examples)
        self.assertEqual(failed, 0)
        self.assertGreater(tried, 0)

    def test_has_one_version(self) -> None:
        self.assertEqual(inlet.__version__, importlib.metadata.version("inlet"))
        self.assertEqual(self.command("--version"), f"inlet {inlet.__version__}\n")

    def test_each_flag_is_a_keyword(self) -> None:
        flags = re.findall(r"--([a-z-]+)", self.command("import", "--help"))
        keywords = {*inlet.LoadOptions.__annotations__, *inlet.ExportOptions.__annotations__}
        self.assertEqual({flag.replace("-", "_") for flag in flags} - {"emit", "out"}, keywords)

    def test_stubs_list_what_the_extension_has(self) -> None:
        def public(thing: object) -> set[str]:
            return {name for name in vars(thing) if not name.startswith("_")}

        def defined(body: list[ast.stmt]) -> set[str]:
            return {item.name for item in body if isinstance(item, ast.FunctionDef | ast.ClassDef)}

        stubs = ast.parse(Path(inlet.__file__).with_name("_native.pyi").read_text()).body
        self.assertEqual(defined(stubs) | {"version"}, public(inlet._native))
        for item in stubs:
            if isinstance(item, ast.ClassDef):
                self.assertEqual(defined(item.body), public(getattr(inlet._native, item.name)))

    def test_command_reports_as_the_tool_does(self) -> None:
        for words, status in (["import", "missing"], 1), (["--wrong"], 2):
            ended = subprocess.run(["inlet", *words], capture_output=True, text=True)
            self.assertEqual(ended.returncode, status)
            self.assertRegex(ended.stderr, "^error: ")

    def test_command_dies_of_ctrl_c(self) -> None:
        words = ["inlet", "run", str(self.write(ENDLESS_LOOP))]

        def as_in_a_terminal() -> None:
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        with subprocess.Popen(words, stderr=subprocess.PIPE, preexec_fn=as_in_a_terminal) as tool:
            assert tool.stderr is not None
            try:
                self.assertIn(b"using random values", tool.stderr.readline())
                tool.send_signal(signal.SIGINT)
                self.assertEqual(tool.wait(timeout=60), -signal.SIGINT)
            finally:
                tool.kill()

    def test_command_does_not_wait_for_numpy(self) -> None:
        program = "import sys, inlet.__main__; print('numpy' in sys.modules)"
        self.assertEqual(self.output_of(program), "False")

    def test_holds_the_libraries_for_text_and_pictures(self) -> None:
        def chunk(data: bytes) -> bytes:
            return (len(data) - 4).to_bytes(4) + data + zlib.crc32(data).to_bytes(4)

        header = b"IHDR" + struct.pack(">IIBBBBB", 2, 1, 8, 0, 0, 0, 0)  # Two grey pixels.
        chunks = header, b"IDAT" + zlib.compress(bytes([0, 7, 9])), b"IEND"
        png = b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))
        model = self.parse("""
            input %word: string[]
            input %file: string[]
            %upper = host.change_case(%word, upper=true, unicode=true)
            %image = host.decode_image(%file, channels=1, dtype=uint8, ratio=1, accurate=true,
                                       smooth=true)
            output %upper
            output %image
        """)
        upper, image = model.run({"word": "grüße", "file": png}).values()
        self.assertEqual((upper.item().decode(), image.tolist()), ("GRÜSSE", [[[7], [9]]]))

    def test_lives_beside_the_systems_cxx_library(self) -> None:
        program = """
            import ctypes
            ctypes.CDLL("libstdc++.so.6", ctypes.RTLD_GLOBAL)
            import inlet
            print(len(inlet.load("testdata/keras/nested.keras3.keras").run(seed=1)))
        """
        self.assertEqual(self.output_of(program), "1")

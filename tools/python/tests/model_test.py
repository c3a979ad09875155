"""Options, errors, runs and exports."""

import contextlib
import json
import os
import pickle
import shutil
from pathlib import Path
from typing import Any

import inlet
import numpy as np
from fixtures import CONVNET, Case

UNKNOWN_OPERATOR = """
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
           attr { key: "shape" value { shape { dim { size: 2 } } } } }
    node { name: "odd" op: "Odd" input: "x" }
    node { name: "y" op: "Neg" input: "odd" attr { key: "T" value { type: DT_FLOAT } } }
"""


class LoadTest(Case):
    def test_keywords_mean_what_flags_do(self) -> None:
        cases: list[tuple[inlet.LoadOptions, list[str]]] = [
            ({"inputs": {"image": ["n", None, "?", -1]}}, ["--inputs=image[n,?,?,?]"]),
            ({"inputs": "pool", "outputs": ["flatten"]}, ["--inputs=pool", "--outputs=flatten"]),
            (
                {"inputs": {"flatten": inlet.TensorSpec((2, 8), np.float32)}},
                ["--inputs=flatten[2,8]=float32"],
            ),
            ({"set": {"conv/bias": np.array([1.5, -np.inf])}}, ["--set=conv/bias=[1.5,-inf]"]),
            ({"optimize": True, "layout": "nchw"}, ["--optimize", "--layout=nchw"]),
            ({"level": "tf", "signature": None}, ["--level=tf"]),
            ({"passes": []}, ["--passes="]),
        ]
        for options, flags in cases:
            with self.subTest(flags):
                text = self.command("import", CONVNET, "--emit=text", *flags)
                self.assertEqual(str(inlet.load(CONVNET, **options)), text)

    def test_refuses_wrong_options_in_pythons_words(self) -> None:
        cases: list[tuple[Any, type[Exception], str]] = [
            ({"optimise": True}, TypeError, "did you mean 'optimize'"),
            ({"layout": "--x"}, ValueError, "expected layout='nchw' or 'nhwc', not '--x'"),
            ({"level": "tf", "optimize": True}, inlet.InvalidError, "leave out level='tf'"),
            ({"inputs": {"image": "abc"}}, TypeError, "list of sizes"),
            ({"inputs": {"image": ["1,4"]}}, ValueError, "a size is"),
            ({"inputs": {"image": [-2]}}, inlet.InvalidError, "'image'.*'-2' is not a size"),
            ({"inputs": {"image": inlet.TensorSpec(None, "int32,x")}}, ValueError, "dtype"),
            ({"set": {"conv/bias": ["a"]}}, TypeError, "flat list of numbers"),
            ({"set": ["conv/bias"]}, TypeError, "set takes a dict"),
            ({"outputs": [0]}, TypeError, "a name in outputs must be a str, not 0"),
            ({"inputs": {b"image": None}}, TypeError, "a name in inputs must be a str"),
            ({"tags": ["a,b"]}, ValueError, "comma"),
            ({"checkpoint": "a\0b"}, ValueError, "null"),
            ({"max_nodes": 2}, inlet.LimitError, "nodes"),
        ]
        for options, kind, message in cases:
            with self.subTest(options), self.assertRaisesRegex(kind, message):
                inlet.load(CONVNET, **options)

    def test_a_missing_file_is_pythons_error_too(self) -> None:
        with self.assertRaisesRegex(FileNotFoundError, "'--missing'") as caught:
            inlet.load("--missing")
        copy = pickle.loads(pickle.dumps(caught.exception))
        self.assertEqual((str(copy), copy.hints), (str(caught.exception), {}))

    def test_a_hint_can_be_pasted(self) -> None:
        path = self.folder / "odd.pbtxt"
        path.write_text(UNKNOWN_OPERATOR)
        with self.assertRaises(inlet.UnsupportedError) as caught:
            inlet.load(path)
        cut = caught.exception.hints["inputs"]
        self.assertIn(f"inputs={cut!r}", str(caught.exception))
        self.assertIn("keep_unsupported=True", str(caught.exception))
        self.assertEqual([port.name for port in inlet.load(path, inputs=cut).inputs], ["odd:0"])
        self.assertEqual(len(inlet.load(path, **inlet.inspect(path)["load_options"]).outputs), 1)

    def test_logs(self) -> None:
        with self.assertLogs("inlet", "DEBUG") as logs:
            inlet.load(CONVNET, timings=True, verbose=True)
        self.assertEqual({log.levelname for log in logs.records}, {"WARNING", "INFO", "DEBUG"})
        (note,) = (log.getMessage() for log in logs.records if log.levelname == "WARNING")
        self.assertIn("outputs=", note)

    def test_names_and_paths_need_not_be_utf8(self) -> None:
        path = self.folder / os.fsdecode(b"\xff.inlet")
        self.write(r'input "a,[\xfe" %x: int32[] output "\xfd" %x').rename(path)
        model = inlet.load(path)
        self.assertEqual(model.run({model.inputs[0].name: 3}), {"\udcfd": 3})


class RunTest(Case):
    def identity(self, dtype: str, value: Any) -> Any:
        return self.parse(f'input %x: {dtype}[*] output "y" %x').run({"x": value})["y"]

    def test_takes_any_dtype_and_layout(self) -> None:
        names = ["bool", "int8", "uint16", "int32", "uint64", "float16", "float64", "complex64"]
        for name in names:
            x = np.arange(6).reshape(2, 3).astype(name)
            for value in x, x.T, x[:, ::-2], x[0, 1], x[:0], x.astype(x.dtype.newbyteorder(">")):
                result = self.identity(name, value)
                np.testing.assert_array_equal(result, np.asarray(value, name), strict=True)

    def test_bfloat16_is_two_plain_bytes(self) -> None:
        model = self.parse('input %x: bfloat16[1] %y = neg(%x) output "y" %y')
        one = np.array([0x3F80], "uint16").view("V2")
        self.assertEqual(model.run({"x": one})["y"].view("uint16"), [0xBF80])

    def test_rounds_a_feed_to_bfloat16(self) -> None:
        values = [-1, 1 + 2**-8, 1 + 3 * 2**-8, 3.4e38, np.nan]
        halves = self.identity("bfloat16", values).view("uint16")
        self.assertEqual(halves.tolist(), [0xBF80, 0x3F80, 0x3F82, 0x7F80, 0x7FC0])
        self.assertEqual(self.identity("bfloat16", 2).shape, ())

    def test_strings(self) -> None:
        for value, expected in [
            (["é", b"\xff\0"], [b"\xc3\xa9", b"\xff\0"]),
            (np.array([["a"], ["bc"]]), [[b"a"], [b"bc"]]),
            (np.array([b"a"]), [b"a"]),
            ("", b""),
            ([[]], [[]]),
        ]:
            self.assertEqual(self.identity("string", value).tolist(), expected)

    def test_converts_a_feed_only_if_its_values_allow(self) -> None:
        self.assertEqual(self.identity("float32", [1, 0.1]).tolist(), [1, np.float32(0.1)])
        self.assertEqual(self.identity("uint8", [0, 255]).tolist(), [0, 255])
        for dtype, value in [
            ("uint8", [256]),
            ("uint8", [-1]),
            ("int32", [1.5]),
            ("bool", [2]),
            ("float32", [1j]),
            ("float32", ["1"]),
            ("float32", [None]),
            ("string", [1]),
            ("int64", np.datetime64("2020")),
        ]:
            with self.subTest(dtype=dtype, value=value), self.assertRaises(inlet.InvalidError):
                self.identity(dtype, value)

    def test_takes_integers_of_any_size_and_boxed_numbers(self) -> None:
        hashes = [2**64 - 1, 1]
        self.assertEqual(self.identity("uint64", hashes).tolist(), hashes)
        self.assertEqual(self.identity("float64", [10**30, 1]).tolist(), [1e30, 1])
        self.assertEqual(self.identity("float32", np.array([1.5, 2], object)).tolist(), [1.5, 2])
        self.assertEqual(self.identity("int8", np.array([[3]], object)).tolist(), [[3]])
        for dtype, value in ("int64", 2**70), ("uint64", -1):
            with self.assertRaisesRegex(inlet.InvalidError, f"{dtype} cannot hold {value}"):
                self.identity(dtype, [value])
        with self.assertRaisesRegex(inlet.InvalidError, "but is float64"):
            self.identity("uint64", [1.5])

    def test_explains_wrong_feeds(self) -> None:
        model = inlet.load(CONVNET)
        cases: list[tuple[Any, str]] = [
            ({}, "no value for 'image:0'.*seed=N"),
            ({"imagee": 0}, "'image'"),
            ({"something else": 0}, "keep_variables=True"),
            ({"image": np.zeros([1, 5, 4, 1])}, r"but is float32\[1, 5, 4, 1\]"),
            (np.zeros(2), "takes a dict"),
        ]
        for feeds, message in cases:
            with self.assertRaisesRegex((ValueError, TypeError), message):
                model.run(feeds)

    def test_state_lasts_until_a_reset_and_results_do_not_alias_it(self) -> None:
        model = self.parse("""
            variable "calls" int32[] (stored=int32[] {0}) as %calls: int32[]
            %one = const int32[] {1}
            %next = add(%calls, %one)
            output "next" %next
            output "one" %one
            assign "calls" %next
        """)
        for call in 1, 2:
            results = model.run()
            self.assertEqual(results, {"next": call, "one": 1})
            for array in results.values():
                array[...] = 100
        self.assertEqual(model.run({"calls": 7})["next"], 8)
        model.reset()
        self.assertEqual(model.run()["next"], 1)

    def test_a_results_name_may_be_short(self) -> None:
        results = inlet.load(CONVNET).run(seed=1)
        self.assertEqual(list(results), ["scores:0"])
        self.assertIs(results.get("scores"), results["scores:0"])
        self.assertNotIn("image", results)
        with self.assertRaisesRegex(KeyError, "not one of the outputs.*scores:0"):
            results["image"]
        self.assertEqual((results.pop("scores").shape, results), ((1, 3), {}))

    def test_no_result_hides_another(self) -> None:
        model = self.parse('input %x: int32[] %y = neg(%x) output "a" %x output "a" %y')
        with self.assertRaisesRegex(inlet.InvalidError, "two outputs are named 'a'"):
            model.run({"x": 1})
        self.assertEqual(len(inlet.load(CONVNET, outputs=["pool", "pool:0"]).run(seed=1)), 1)

    def test_a_seed_gives_the_tools_results(self) -> None:
        self.command("run", CONVNET, "--seed=5", f"--out={self.folder}")
        scores = inlet.load(CONVNET).run(seed=5)["scores"]
        np.testing.assert_array_equal(scores, np.load(self.folder / "0.npy"))


class ExportTest(Case):
    def test_writes_what_the_tool_does(self) -> None:
        model = inlet.load(CONVNET)
        before = str(model)
        cases: list[tuple[str, Any, list[str]]] = [
            ("a.onnx", {"opset": 13}, ["--emit=onnx", "--opset=13"]),
            ("a.ONNX", {"rename_inputs": "x"}, ["--emit=onnx", "--rename-inputs=x"]),
            ("a.json", {}, ["--emit=json"]),
            ("a.dot", {}, ["--emit=dot"]),
            ("a", {"format": "summary"}, []),
        ]
        for name, options, flags in cases:
            model.export(self.folder / name, **options)
            self.command("import", CONVNET, f"--out={self.folder}/tool", *flags)
            self.assertEqual((self.folder / name).read_bytes(), (self.folder / "tool").read_bytes())
        self.assertEqual(str(model), before)

    def test_stablehlo_goes_by_how_the_model_was_loaded(self) -> None:
        path, ours = "testdata/saved_models/keras3", self.folder / "a.mlir"
        with self.assertRaises(inlet.Error) as caught:
            inlet.load(path).export(ours)
        inputs = caught.exception.hints["inputs"]
        self.assertEqual(inputs, {"inputs": [1, 2]})
        for keep in False, True:
            inlet.load(path, inputs=inputs, keep_variables=keep).export(ours)
            flags = "--inputs=inputs[1,2]", f"--keep-variables={keep}", "--emit=stablehlo"
            self.assertEqual(ours.read_text(), self.command("import", path, *flags))

    def test_a_refusal_leaves_no_file(self) -> None:
        model = inlet.load(CONVNET)
        cases: list[tuple[str, Any, str]] = [
            ("a.bin", {}, "pass format="),
            ("a.json", {"opset": 17}, "need format='onnx'"),
            ("a.onnx", {"opset": 99}, "expected opset=13..21"),
            ("a.onnx", {"rename_inputs": ["a", "b"]}, "input"),
        ]
        for name, options, message in cases:
            with self.assertRaisesRegex(inlet.InvalidError, message):
                model.export(self.folder / name, **options)
        by_old_name: Any = {"image": "x"}
        with self.assertRaisesRegex(TypeError, "rename_inputs takes a list"):
            model.export(self.folder / "a.onnx", rename_inputs=by_old_name)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_never_replaces_a_file_of_the_model(self) -> None:
        for file in Path("testdata/text_form").glob("version2.*"):
            shutil.copy(file, self.folder)
        with contextlib.chdir(self.folder):
            model = inlet.load("version2.inlet")
        for file in self.folder.iterdir():
            with self.assertRaisesRegex(inlet.InvalidError, "will not overwrite"):
                model.export(file, "json")
        model.export(self.folder / "other.json")
        self.assertEqual(json.loads((self.folder / "other.json").read_text())["level"], "core")

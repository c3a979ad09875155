"""Walking and legalizing a graph."""

import inlet
import numpy as np
from fixtures import CONVNET, Case

BRANCH = """
    input "x" %x: float32[n, 2]
    input "c" %c: bool[]
    variable "sum" float32[] (stored=float32[] {4.0}) as %sum: float32[]
    %y = if(%c) then {
      %twice = concat(%x, %x, axis=0) from "twice"
      yield %twice
    } else {
      %small = sigmoid(%x) from "small"
      yield %small
    }
    %less = neg(%sum)
    output "y" %y
    assign "sum" %less
"""


class WalkTest(Case):
    def test_regions(self) -> None:
        model = self.parse(BRANCH)
        x, c = model.inputs
        self.assertEqual([node.op for node in model.nodes], ["if", "neg"])
        branch, concat, sigmoid, _ = model.walk()
        then, otherwise = branch.regions
        self.assertEqual((branch.operands, branch.results), ([c], list(model.outputs)))
        self.assertEqual((then.arguments, then.nodes, then.results), ([], [concat], concat.results))
        self.assertEqual(otherwise.walk(), [sigmoid])
        self.assertEqual((concat.attrs, concat.origin), ({"axis": 0}, ["twice"]))
        self.assertEqual((concat.results[0].shape, concat.results[0].node), (("2 * n", 2), concat))
        self.assertCountEqual(x.users, [concat, concat, sigmoid])
        self.assertEqual((c.dtype, c.shape, c.node, c.index), ("bool", (), None, 1))
        self.assertEqual(set(concat.operands), {x})
        self.assertEqual(model.symbols["n"], (x, 0))
        self.assertNotEqual(x, concat)

    def test_variables(self) -> None:
        model = self.parse(BRANCH)
        (variable,) = model.variables
        self.assertEqual((variable.name, variable.shape, variable.stored), ("sum", (), 4))
        self.assertEqual(variable.argument, model.main.arguments[-1])
        self.assertEqual(variable.assigned, model.main.results[-1])

    def test_what_the_file_says_of_a_variable(self) -> None:
        model = inlet.load("testdata/variables.pbtxt")
        (found,) = (variable for variable in model.variables if variable.name == "reference")
        stated = found.container, found.shared_name, found.placement, found.format, found.stored
        self.assertEqual(stated, ("box", "shared", "host", "4D", None))

    def test_finds_a_tensor_of_the_file(self) -> None:
        model = inlet.load(CONVNET)
        (pool,) = (node for node in model.nodes if node.op == "pool")
        self.assertEqual(model.find("pool:0"), pool.results[0])
        self.assertIsNone(model.find("nothing"))

    def test_level_tf(self) -> None:
        model = inlet.load(CONVNET, level="tf")
        (conv,) = (node for node in model.nodes if node.op == "tf.Conv2D")
        self.assertEqual((conv.attrs["T"], conv.attrs["padding"]), ("float32", "SAME"))
        self.assertEqual(conv.operand("filter"), conv.operands[1])
        self.assertIsNone(conv.operand("nothing"))
        with self.assertRaisesRegex(inlet.InvalidError, "level core"):
            model.legalize([])

    def test_weights_are_views_that_stay_read_only(self) -> None:
        for mmap in False, True:
            model = inlet.load("testdata/text_form/version2.inlet", mmap=mmap)
            first, second = model.nodes[0].results[0].constant, model.nodes[0].attrs["value"]
            assert first is not None
            np.testing.assert_array_equal(first, model.run({"index": range(65)})["square"])
            self.assertTrue(np.shares_memory(first, second))
            with self.assertRaises(ValueError):
                first.flags.writeable = True

    def test_a_repeated_value_takes_no_memory(self) -> None:
        for dtype, text, value in ("float32", "2.0", 2), ("string", '"a"', b"a"):
            model = self.parse(f"%c = const {dtype}[1000000, 1000000] {{{text}}} output %c")
            weights = model.outputs[0].constant
            assert weights is not None
            self.assertEqual((weights.shape, weights[-1, -1]), ((10**6, 10**6), value))


class LegalizeTest(Case):
    def test_decomposes_a_copy(self) -> None:
        model = self.parse(BRANCH)
        operators = {op["name"] for op in inlet.operators(level="core")} - {"sigmoid"}
        with self.assertRaisesRegex(inlet.UnsupportedError, "operator sigmoid: node 'small'"):
            model.legalize(operators)
        legal = model.legalize(operators, decompose=lambda node: node.op not in operators)
        self.assertIn("exp", [node.op for node in legal.walk()])
        self.assertIn("sigmoid", [node.op for node in model.walk()])
        result = legal.run({"x": [[0, 1]], "c": False})["y"]
        np.testing.assert_allclose(result, [[0.5, 1 / (1 + np.exp(-1))]], rtol=1e-6)

    def test_keeps_only_listed_composites(self) -> None:
        model = inlet.load("testdata/stored/composites.v1.inlet")
        operators = [op["name"] for op in inlet.operators(level="core")]
        for composites in [], ["gelu"]:
            nodes = model.legalize(operators, composites=composites).nodes
            kept = {node.attrs["name"] for node in nodes if node.op == "composite"}
            self.assertEqual(kept, set(composites))

    def test_suggests_the_numeric_part(self) -> None:
        path = self.write("""
            input "words" %words: string[n]
            %lengths = host.length(%words, unit="byte") from "lengths"
            %x = cast(%lengths, dtype=float32) from "x"
            %w = const float32[1, 2] {1.0, 2.0}
            %shape = const int64[2] {-1, 1}
            %column = reshape(%x, %shape) from "column"
            %y = matmul(%column, %w, transpose_a=false, transpose_b=false) from "y"
            output "y" %y
        """)
        operators = [op["name"] for op in inlet.operators(level="core")]
        with self.assertRaisesRegex(inlet.UnsupportedError, "part='numeric'") as caught:
            inlet.load(path).legalize(operators)
        network = inlet.load(path, **caught.exception.hints).legalize(operators)
        border = inlet.load(path, part="host").run({"words": ["abc"]})
        self.assertEqual(network.run(border)["y"].tolist(), [[3, 6]])

    def test_checks_dtypes(self) -> None:
        model = self.parse("input %x: float64[] output %x")
        model.legalize([], dtypes=[np.float64])
        model.legalize([], dtypes="float64")
        with self.assertRaisesRegex(inlet.UnsupportedError, "dtype float64"):
            model.legalize([], dtypes=["float32"])
        with self.assertRaisesRegex(inlet.InvalidError, "'real' is not a dtype"):
            model.legalize([], dtypes=["real"])

    def test_a_callback_may_raise_but_not_keep_its_node_or_use_the_model(self) -> None:
        model = self.parse(BRANCH)
        kept: list[inlet.Value] = []

        def decompose(node: inlet.Node) -> None:
            kept.extend(node.results)
            model.reset()

        with self.assertRaisesRegex(RuntimeError, "a callback cannot use the model"):
            model.legalize([], decompose=decompose)
        with self.assertRaisesRegex(RuntimeError, "only during that call"):
            _ = kept[0].shape
        self.assertEqual(len(model.run(seed=1)), 1)

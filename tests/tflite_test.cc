// The cases of testdata/tflite, which testdata/generate/tflite_cases.py describes.

#include <fstream>
#include <iterator>
#include <random>
#include <set>

#include "frontend/test_util.h"
#include "frontend/tflite/model.h"
#include "ops/composite/sequences.h"
#include "ops/tflite/lowering.h"
#include "support/compare.h"
#include "tests/onnxruntime.h"
#include "tools/onnx/export.h"

namespace inlet {
namespace {

using testing::HasSubstr;
using Tensors = std::vector<Tensor>;

constexpr const char* kFamilies[] = {"arrays",    "control", "layers",   "math",
                                     "quantized", "random",  "recurrent"};

std::string PathOf(std::string_view name) {
  return absl::StrCat("testdata/tflite/", name, ".tflite");
}

std::string BytesOf(std::string_view name) {
  std::ifstream file(PathOf(name), std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<std::string> CasesOf(std::string_view family) {
  std::vector<std::string> keys;
  const absl::StatusOr<Inspection> report = Inspect(PathOf(family));
  for (const Inspection::Signature& signature : report->signatures) {
    if (!signature.key.ends_with(".data")) keys.push_back(signature.key);
  }
  return keys;
}

int Count(const Module& module, const OpDef& op) {
  int count = 0;
  module.main().Walk([&](const Node& node) { count += node.Is(op) ? 1 : 0; });
  return count;
}

class TfliteCases : public testing::TestWithParam<const char*> {
 protected:
  // Calls `run` with each case's module and inputs, and what it must give on one or two calls.
  static void ForEachCase(
      const LoadOptions& options,
      absl::FunctionRef<void(const Module&, const Tensors&, const Tensors&)> run) {
    for (const std::string& key : CasesOf(GetParam())) {
      SCOPED_TRACE(key);
      const ModuleOr module = Frontend(options).Load(PathOf(GetParam()), {.key = key});
      const ModuleOr data = Frontend().Load(PathOf(GetParam()), {.key = key + ".data"});
      EXPECT_TRUE(module.ok() && data.ok()) << module.status() << data.status();
      if (!module.ok() || !data.ok()) continue;
      const Tensors values = Evaluator(**data).Run({}).value();
      const auto expected = values.begin() + std::ssize((*module)->inputs());
      run(**module, {values.begin(), expected}, {expected, values.end()});
    }
  }

  // Integer kernels round in their own ways, and random ones draw other numbers.
  static void ExpectSame(const Tensor& result, const Tensor& expected) {
    const std::string_view family = GetParam();
    ASSERT_EQ(Type::Of(result).ToString(), Type::Of(expected).ToString());
    if (family == "quantized" && IsInteger(expected.dtype())) {
      for (int64_t i = 0; i < expected.size(); ++i) {
        EXPECT_NEAR(result.DoubleAt(i), expected.DoubleAt(i), 1) << "element " << i;
      }
    } else if (family != "random") {
      const Comparison comparison = Compare(result, expected, 1e-4);
      EXPECT_TRUE(comparison.matches) << comparison.text;
    }
  }
};

TEST_P(TfliteCases, GiveTheInterpretersResults) {
  ForEachCase({}, [](const Module& module, const Tensors& inputs, const Tensors& expected) {
    Evaluator evaluator(module);
    for (size_t next = 0; next < expected.size();) {
      const absl::StatusOr<Tensors> results = evaluator.Run(inputs);
      ASSERT_TRUE(results.ok()) << results.status();
      for (const Tensor& result : *results) ExpectSame(result, expected.at(next++));
    }
  });
}

TEST_P(TfliteCases, GiveThemInOnnxRuntime) {
  const LoadOptions options = {.optimize = true, .layout = Layout::kNchw};
  ForEachCase(options, [](const Module& module, const Tensors& inputs, const Tensors& expected) {
    // This test's way to onnxruntime passes only real numbers and bools.
    const auto is_plain = [](const Tensor& t) {
      return IsNumeric(t.dtype()) && !IsComplex(t.dtype());
    };
    if (!std::ranges::all_of(inputs, is_plain) || !std::ranges::all_of(expected, is_plain)) return;
    MemorySink sink;
    ASSERT_EQ(onnx::OnnxExporter().Export(module, sink), absl::OkStatus());
    const absl::StatusOr<Tensors> results = RunInOnnxRuntime(sink.bytes(), inputs);
    ASSERT_TRUE(results.ok()) << results.status();
    for (size_t i = 0; i < module.outputs().size(); ++i) ExpectSame(results->at(i), expected[i]);
  });
}

INSTANTIATE_TEST_SUITE_P(, TfliteCases, testing::ValuesIn(kFamilies),
                         [](const auto& info) { return std::string(info.param); });

TEST(Tflite, HasACaseForEveryOperator) {
  std::set<std::string> used;
  for (const char* family : kFamilies) {
    const std::string bytes = BytesOf(family);
    const tflite::Model model = tflite::ReadModel(bytes, nullptr, {}).value();
    for (const tflite::OperatorCode& code : model.codes) used.insert(code.name);
  }
  for (const tflite::Operator& op : tflite::AllOperators()) {
    EXPECT_TRUE(used.contains(std::string(op.name)) || op.name == "Scale") << op.name;
    EXPECT_EQ(op.options.empty(), tflite::OptionNames(op.options).empty()) << op.name;
  }
}

TEST(Tflite, RefusesWithTheCause) {
  for (const std::string& cause : CasesOf("refused")) {
    EXPECT_THAT(InterfaceOf(Frontend().Load(PathOf("refused"), {.key = cause})), HasSubstr(cause));
  }
  EXPECT_THAT(InterfaceOf(Frontend().Load(PathOf("small"), {.key = "train"})),
              HasSubstr("no signature 'train'; the file has 'serving_default'"));
  EXPECT_THAT(InterfaceOf(Frontend().LoadBytes(BytesOf("small").substr(0, 900))),
              HasSubstr("damaged or truncated"));
}

TEST(Tflite, KeepsACustomOperatorAsACall) {
  const ModuleOr module =
      Frontend({.keep_unsupported = true}).Load(PathOf("refused"), {.key = "Blur: 1 node"});
  ASSERT_TRUE(module.ok()) << module.status();
  const auto call = (*module)->outputs()[0].DefinedBy<core::Call>();
  ASSERT_TRUE(call.has_value());
  EXPECT_EQ(call->callee(), "Blur");
  EXPECT_EQ(call->node().attr("radius").i(), 2);
}

INLET_TFLITE_CUSTOM_OP(Scale, "(x)") { return {op.Mul(op.input("x"), op.number("factor"))}; }

TEST(Tflite, LowersARegisteredCustomOperator) {
  EXPECT_EQ(
      ResultOf(Frontend().Load(PathOf("custom")), {Tensor::FromInts(DType::kFloat32, {2}, {1, 2})}),
      "3 6");
}

TEST(Tflite, KeepsTheQuantizationUnlessAsked) {
  const ModuleOr kept = Frontend({.optimize = true, .layout = Layout::kNchw}).Load(PathOf("small"));
  EXPECT_EQ(InterfaceOf(kept), "image int8[image_0, 4, 4, 3] -> scores int8[image_0, 5]");
  ASSERT_TRUE(kept.ok());
  (*kept)->main().Walk([](const Node& node) {
    if (!node.Is(core::kConv) && !node.Is(core::kMatMul)) return;
    const auto weights = node.operand(1).DefinedBy<core::Dequantize>();
    ASSERT_TRUE(weights.has_value());
    EXPECT_TRUE(weights->x().constant() != nullptr && weights->x().dtype() == DType::kInt8);
  });
  // Only the interface is left.
  const ModuleOr floats = Frontend({.dequantize = true}).Load(PathOf("small"));
  ASSERT_TRUE(floats.ok()) << floats.status();
  EXPECT_EQ(Count(**floats, core::kDequantize), 1);
  EXPECT_EQ(Count(**floats, core::kQuantize), 1);
}

TEST(Tflite, CutsAndPins) {
  const auto load = [](const ModelSignature& request) {
    return Frontend().Load(PathOf("small"), request);
  };
  EXPECT_EQ(InterfaceOf(load(Select("image[2,4,4,3]", "Reshape"))),
            "image int8[2, 4, 4, 3] -> Reshape int8[2, 16]");
  EXPECT_EQ(InterfaceOf(load(Select("Reshape[7,16]", "scores[7,5]"))),
            "Reshape int8[7, 16] -> scores int8[7, 5]");
  EXPECT_EQ(ResultOf(Frontend().Load(PathOf("custom"), {.pinned = {{"tensor_0", "[2, 3]"}}})),
            "6 9");
}

TEST(Tflite, KnowsWhatTheFileStates) {
  EXPECT_THAT(InterfaceOf(Frontend().Load(PathOf("control"), {.key = "stated_size"})),
              testing::EndsWith("float32[3]"));
  const ModuleOr module = Frontend().Load(PathOf("small"));
  ASSERT_TRUE(module.ok()) << module.status();
  EXPECT_EQ((*module)->FindTensor("Reshape").type().ToString(), "int8[image_0, 16]");
  EXPECT_EQ((*module)->FindTensor("PartitionedCall:0"), (*module)->outputs()[0]);
}

TEST(Tflite, MakesALayerOfASequenceLstm) {
  const ModuleOr module =
      Frontend().Load(PathOf("recurrent"), {.key = "UNIDIRECTIONAL_SEQUENCE_LSTM"});
  ASSERT_TRUE(module.ok()) << module.status();
  int layers = 0;
  for (const Node& node : (*module)->main()) layers += composite::RecurrenceOf(node) ? 1 : 0;
  EXPECT_EQ(layers, 1);
  EXPECT_EQ((*module)->variables().size(), 2);
}

TEST(Tflite, SurvivesDamage) {
  std::mt19937 random(1);
  const LoadOptions options = {.limits = {.max_nodes = 5000, .max_allocated_bytes = 1 << 16}};
  for (const char* name : {"small", "control"}) {
    const std::string whole = BytesOf(name);
    const std::vector<std::string> keys = CasesOf(name);
    for (int trial = 0; trial < 200; ++trial) {
      std::string bytes = whole;
      bytes[random() % bytes.size()] = static_cast<char>(trial % 2 == 0 ? random() : random() % 4);
      const ModuleOr module =
          Frontend(options).LoadBytes(bytes, {.key = keys[trial % keys.size()]});
      EXPECT_FALSE(absl::IsInternal(module.status())) << module.status();
    }
  }
}

}  // namespace
}  // namespace inlet

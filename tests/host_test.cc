// Models with work for a host: their parts, their files, their state and their limits.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/escaping.h"
#include "frontend/frontend.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/evaluator.h"
#include "ir/text/printer.h"
#include "ops/host/ops.h"
#include "passes/backend/legality.h"
#include "support/compare.h"
#include "support/sink.h"
#include "tests/onnxruntime.h"
#include "tests/operator_cases.h"
#include "tools/onnx/export.h"

namespace inlet {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

const OperatorCase& CaseNamed(std::string_view name) {
  const std::vector<const OperatorCase*> cases = OperatorCases();
  const auto found = std::ranges::find(cases, name, &OperatorCase::name);
  CHECK(found != cases.end()) << name;
  return **found;
}

absl::StatusOr<std::unique_ptr<Module>> Load(const OperatorCase& test, const LoadOptions& options) {
  return Frontend(options).Load(test.graph, test.Interface(Feeding::kOpenInputs));
}

TEST(PartTest, HostPartAndNumericPartInTurnGiveTensorFlowsResult) {
  const OperatorCase& test = CaseNamed("classifier");
  const auto host = Load(test, {.verify_each_pass = true, .part = Part::kHost});
  const auto numeric = Load(test, {.verify_each_pass = true, .part = Part::kNumeric});
  ASSERT_TRUE(host.ok() && numeric.ok()) << host.status() << numeric.status();
  EXPECT_EQ((*host)->output_names(), (*numeric)->input_names());
  ASSERT_EQ((*numeric)->input_names().at(0), "size");
  EXPECT_EQ((*numeric)->inputs()[0].type().ToString(), "float32[d0_0, 2]");
  // The scores, and the number of the label in place of the label.
  ASSERT_EQ((*numeric)->outputs().size(), 2);

  const auto border = Evaluator(**host).Run(test.Inputs(Feeding::kOpenInputs));
  ASSERT_TRUE(border.ok()) << border.status();
  MemorySink sink;
  ASSERT_EQ(onnx::OnnxExporter().Export(**numeric, sink), absl::OkStatus());
  for (const auto& results :
       {Evaluator(**numeric).Run(*border), RunInOnnxRuntime(sink.bytes(), *border)}) {
    ASSERT_TRUE(results.ok()) << results.status();
    const auto [matches, text] = Compare(results->at(0), test.expected[0].value, 1e-5);
    EXPECT_TRUE(matches) << text;
    for (int64_t row = 0; row < results->at(1).size(); ++row) {
      EXPECT_EQ(results->at(1).IntAt(row) == 0 ? "no" : "yes",
                test.expected[1].value.StringAt(row));
    }
  }
}

TEST(PartTest, ALoopCollectsNumbersInPlaceOfTheirLabels) {
  const auto module = Frontend({.verify_each_pass = true, .part = Part::kNumeric}).LoadBytes(R"(
      inlet 2 core
      input %x: float32[1, 2]
      %w = const(value=float32[2, 2] {0.0, 1.0, 1.0, 0.0})
      %keys = const(value=int64[2] {0, 1})
      %labels = const(value=string[2] {"a", "b"})
      %none = const(value=string[] {""})
      %blank = const(value=string[3, 1] {""})
      %zero = const(value=int32[] {0})
      %one = const(value=int32[] {1})
      %three = const(value=int32[] {3})
      %count, %last, %text = while(%zero, %x, %blank) condition(%i, %s, %t) {
        %more = lt(%i, %three)
        yield %more
      } body(%j, %state, %made) {
        %next = matmul(%state, %w, transpose_a=false, transpose_b=false)
        %id = arg_reduce(%next, kind="max", axis=1)
        %label = host.lookup(%id, %keys, %labels, %none)
        %longer = put(%made, %j, %label, grow=false)
        %k = add(%j, %one)
        yield %k, %next, %longer
      }
      output "text" %text)");
  ASSERT_TRUE(module.ok()) << module.status();
  const Tensor x = Tensor::FromDoubles(DType::kFloat32, {1, 2}, {1, 0});
  EXPECT_THAT(Evaluator(**module).Run({x})->at(0).ToInts(), ElementsAre(1, 0, 1));
}

TEST(PartTest, BackEndsSuggestTheNumericPart) {
  const auto module = Load(CaseNamed("classifier"), {});
  const Hint hint{Option::kPart, "numeric"};
  MemorySink sink;
  EXPECT_THAT(Diagnostic::Of(onnx::OnnxExporter().Export(**module, sink)).hints(), Contains(hint));
  EXPECT_THAT(Diagnostic::Of(Legalize(**module, {.operators = {"add"}})).hints(), Contains(hint));
}

TEST(PartTest, AModelOfHostWorkAloneHasNoNumericPart) {
  EXPECT_THAT(Load(CaseNamed("StringStrip"), {.part = Part::kNumeric}).status().message(),
              HasSubstr("computes nothing without a host"));
}

TEST(HostTest, TheTextFormKeepsEveryByte) {
  for (const char* name : {"classifier", "StaticRegexReplace", "ParseExampleV2", "DecodeCSV"}) {
    const OperatorCase& test = CaseNamed(name);
    for (const Level level : {Level::kTf, Level::kCore}) {
      const auto again = Frontend().LoadBytes(ToText(**Load(test, {.level = level})));
      ASSERT_TRUE(again.ok()) << again.status();
      test.ExpectResults(*Evaluator(**again).Run(test.Inputs(Feeding::kOpenInputs)));
    }
  }
}

TEST(HostTest, AMutableTableIsState) {
  const auto module = Load(CaseNamed("MutableHashTableOfTensorsV2"), {});
  std::vector<std::string> state;
  for (const Variable& variable : (*module)->variables()) {
    if (variable.argument && variable.result >= 0) state.push_back(variable.type.ToString());
  }
  EXPECT_THAT(state, ElementsAre("string[?]", "int64[?, 2]"));
}

TEST(HostTest, DecodedSizesCountAgainstTheLimit) {
  for (const char* name : {"DecodeJpeg", "DecodePng.wide", "DecodeWav", "StaticRegexReplace",
                           "StringSplit.bytes", "ParseExampleV2", "Add.strings_portable"}) {
    const OperatorCase& test = CaseNamed(name);
    const auto module = Load(test, {.limits = {.max_allocated_bytes = 20}});
    const absl::Status status =
        module.ok() ? Evaluator(**module).Run(test.Inputs(Feeding::kOpenInputs)).status()
                    : module.status();
    EXPECT_THAT(status.message(), HasSubstr("past the limit of 20")) << name;
  }
}

TEST(HostTest, DamagedBytesAreDecodedOrRefusedByTheirNode) {
  std::mt19937 random(1);
  for (const char* name :
       {"DecodeJpeg", "DecodeImage.png_float", "DecodeBmp", "DecodeWav", "DecodeCSV",
        "ParseExampleV2", "ParseSequenceExampleV2", "ParseTensor"}) {
    const OperatorCase& test = CaseNamed(name);
    const auto module = Load(test, {.limits = {.max_allocated_bytes = 1 << 20}});
    Evaluator evaluator(**module);
    int refusals = 0;
    for (int trial = 0; trial < 100; ++trial) {
      std::vector<Tensor> inputs = test.Inputs(Feeding::kOpenInputs);
      std::vector<std::string> strings;
      for (const String& text : inputs[0].data<String>()) strings.emplace_back(text.view());
      strings[0][random() % strings[0].size()] = static_cast<char>(random());
      if (trial % 4 == 0) strings[0].resize(random() % strings[0].size());
      inputs[0] = Tensor::FromStrings(inputs[0].shape(), strings);
      const absl::Status status = evaluator.Run(inputs).status();
      if (status.ok()) continue;
      ++refusals;
      EXPECT_THAT(status.message(), HasSubstr(name));
    }
    EXPECT_GT(refusals, 0) << name;
  }
}

TEST(HostTest, AnAssetMustLieInTheModelsFolder) {
  const fs::path folder = fs::path(testing::TempDir()) / "assets";
  const fs::path model = folder / "model", asset = model / "assets" / "words.txt";
  fs::create_directories(folder);
  fs::copy("testdata/saved_models/table_from_asset", model, fs::copy_options::recursive);
  std::vector<std::string> read;
  const Frontend frontend(
      {.files_read = [&](const std::vector<std::string>& paths) { read = paths; }});
  ASSERT_EQ(frontend.Load(model.native()).status(), absl::OkStatus());
  EXPECT_THAT(read, Contains(testing::EndsWith("words.txt")));

  fs::rename(asset, folder / "outside.txt");
  EXPECT_THAT(frontend.Load(model.native()).status().message(), HasSubstr("words.txt"));
  fs::create_symlink(folder / "outside.txt", asset);
  EXPECT_THAT(frontend.Load(model.native()).status().message(), HasSubstr("folder"));
  fs::remove(asset);
  std::ofstream(asset) << "1,a\n\n2,b\n";
  EXPECT_THAT(frontend.Load(model.native()).status().message(),
              HasSubstr("line 2 of 'assets/words.txt' is empty"));
}

// A SavedModel of TensorFlow 1 in text, which gives the words of its vocabulary. `any` lists that.
std::vector<std::string> VocabularyOf(std::string_view content, std::string_view any) {
  const fs::path folder = fs::path(testing::TempDir()) / "text_model";
  fs::create_directories(folder / "assets");
  std::ofstream(folder / "assets" / "w") << content;
  std::ofstream(folder / "saved_model.pbtxt") << R"(meta_graphs {
      graph_def {
        node { name: 'path' op: 'Const' attr { key: 'dtype' value { type: DT_STRING } }
               attr { key: 'value' value { tensor { dtype: DT_STRING string_val: 'stale' } } } }
        node { name: 'table' op: 'HashTableV2' attr { key: 'key_dtype' value { type: DT_STRING } }
               attr { key: 'value_dtype' value { type: DT_INT64 } } }
        node { name: 'fill' op: 'InitializeTableFromTextFileV2' input: ['table', 'path']
               attr { key: 'key_index' value { i: -2 } } attr { key: 'value_index' value { i: -1 } } }
        node { name: 'words' op: 'LookupTableExportV2' input: 'table'
               attr { key: 'Tkeys' value { type: DT_STRING } }
               attr { key: 'Tvalues' value { type: DT_INT64 } } } }
      collection_def { key: 'legacy_init_op' value { node_list { value: 'fill' } } }
      collection_def { key: 'saved_model_assets' value { any_list { value { )"
                                              << any << " } } } } }";
  const auto module = Frontend().Load(folder.native(), {.outputs = {{"words"}}});
  if (!module.ok()) return {std::string(module.status().message())};
  const Tensor words = Evaluator(**module).Run({})->at(0);
  std::vector<std::string> strings;
  for (int64_t i = 0; i < words.size(); ++i) strings.emplace_back(words.StringAt(i));
  return strings;
}

constexpr std::string_view kBinaryAsset =
    R"(type_url: 'type.googleapis.com/tensorflow.AssetFileDef' value: '\n\010\n\006path:0' '\022\001w')";

TEST(HostTest, ASavedModelInTextFindsItsAssets) {
  EXPECT_THAT(VocabularyOf("a\nb\n", kBinaryAsset), ElementsAre("a", "b"));
  EXPECT_THAT(VocabularyOf("a\nb\n", R"([type.googleapis.com/tensorflow.AssetFileDef] {
                                          tensor_info { name: 'path:0' } filename: 'w' })"),
              ElementsAre("a", "b"));
}

TEST(HostTest, AVocabularyHasTensorFlowsLines) {
  for (const char* content : {"a\r\nb\r\n", "a\nb", "a\nb\r", "a\nb\n\r"}) {
    EXPECT_THAT(VocabularyOf(content, kBinaryAsset), ElementsAre("a", "b"));
  }
  EXPECT_THAT(VocabularyOf("a\rb\r", kBinaryAsset), ElementsAre("a\rb"));
  EXPECT_THAT(VocabularyOf("a\nb\n\n", kBinaryAsset), ElementsAre(HasSubstr("line 3 of")));
}

TEST(HostTest, ALosslessJpegIsNotShrunk) {
  std::string file;
  ASSERT_TRUE(absl::HexStringToBytes(
      "ffd8ffc3000b080008000801011100ffc400160001010100000000000000000000000000010407"
      "ffda0008010100010000c01555a1555a1555a1555a1555a1555a1555a1555fffd9",
      &file));
  const auto pixels = EvaluateOp(host::kDecodeImage, {Tensor::FromStrings({}, {file})},
                                 {{"channels", 1},
                                  {"dtype", DType::kUInt8},
                                  {"ratio", 8},
                                  {"accurate", false},
                                  {"smooth", true}},
                                 {});
  ASSERT_TRUE(pixels.ok()) << pixels.status();
  EXPECT_THAT(pixels->at(0).shape(), ElementsAre(8, 8, 1));
  EXPECT_EQ(pixels->at(0).IntAt(63), 64);
}

}  // namespace
}  // namespace inlet

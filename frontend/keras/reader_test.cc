#include <sys/resource.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "frontend/frontend.h"
#include "frontend/keras/bytes.h"
#include "frontend/keras/parse_json.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/evaluator.h"
#include "ir/text/printer.h"
#include "ops/keras/lowering.h"

namespace inlet::keras {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using ModuleOr = absl::StatusOr<std::unique_ptr<Module>>;

std::string PathOf(std::string_view name) { return absl::StrCat("testdata/keras/", name); }
std::string BytesOf(std::string_view name) {
  return std::string(Bytes::Open(PathOf(name))->view());
}
std::string ErrorOf(const ModuleOr& module) { return std::string(module.status().message()); }

// As Keras 2.0 wrote one: a bare list, whose first layer states the input [batch, 2].
std::string Sequential(const std::vector<std::string>& layers) {
  return absl::StrCat(
      R"({"class_name": "Sequential", "keras_version": "2.0.8", "config": [
          {"class_name": "Dropout", "config": {"name": "first", "rate": 0.5,
           "batch_input_shape": [null, 2], "dtype": "float32"}}, )",
      absl::StrJoin(layers, ", "), "]}");
}

std::string LayerOf(std::string_view type, std::string_view name, std::string_view options = "") {
  return absl::StrCat(R"({"class_name": ")", type, R"(", "config": {"name": ")", name, "\"",
                      options.empty() ? "" : ", ", options, "}}");
}

// The first output for the input [[-10, 20]], or the error.
std::string ResultOf(const ModuleOr& module) {
  if (!module.ok()) return ErrorOf(module);
  const auto results =
      Evaluator(**module).Run({Tensor::FromInts(DType::kFloat32, {1, 2}, {-10, 20})});
  return results.ok() ? absl::StrJoin(results->at(0).ToInts(), " ") : results.status().ToString();
}

INLET_KERAS_CUSTOM_LAYER("Scaled", "(inputs) {factor = 1} [kernel, bias]") {
  const Value x = op.input().value;
  const Value product = op.MatMul(x, op.weight("kernel", {x.dim(-1), 1}));
  return op.Mul(op.Add(product, op.weight("bias", {1})), op.number("factor"));
}

INLET_KERAS_CUSTOM_LAYER("Lambda:negate", "(inputs) {unread = 0, ...}") {
  return op.Neg(op.input().value);
}

TEST(KerasReader, ReadsTheSpellingsOfOldFiles) {
  const std::string leaky =
      LayerOf("LeakyReLU", "a", R"("alpha": {"type": "ndarray", "value": 0.5})");
  const std::string capped = LayerOf("ReLU", "NaN", R"("max_value": Infinity)");
  EXPECT_EQ(ResultOf(Frontend().LoadBytes("\xef\xbb\xbf" + Sequential({leaky}))), "-5 20");
  EXPECT_EQ(ResultOf(Frontend().LoadBytes(Sequential({capped}), {.outputs = {{"NaN"}}})), "0 20");
}

TEST(KerasReader, NamesAndCutsNestedLayers) {
  const std::string path = PathOf("nested.keras2.h5");
  const ModuleOr whole = Frontend().Load(path);
  ASSERT_TRUE(whole.ok()) << whole.status();
  EXPECT_THAT((*whole)->input_names(), ElementsAre("in0"));
  EXPECT_THAT((*whole)->output_names(), ElementsAre("head"));
  const ModuleOr part = Frontend().Load(path, {.inputs = {{"base/a"}}, .outputs = {{"base@1/b"}}});
  ASSERT_TRUE(part.ok()) << part.status();
  EXPECT_THAT((*part)->input_names(), ElementsAre("base/a"));
  EXPECT_EQ((*part)->inputs()[0].dim(1), 2);
  EXPECT_THAT(ErrorOf(Frontend().Load(path, {.outputs = {{"a"}}})), HasSubstr("'base@1/a'"));
}

TEST(KerasReader, ACutKeepsItsMask) {
  ModelSignature cut = {.inputs = {{"embedding"}}, .outputs = {{"gru"}}};
  const std::string path = PathOf("recurrent.keras2.keras");
  EXPECT_THAT(Frontend().Load(path, cut).value()->input_names(), ElementsAre("embedding", "in1"));
  cut.inputs.push_back({"embedding/mask"});
  EXPECT_THAT(Frontend().Load(path, cut).value()->input_names(),
              ElementsAre("embedding", "embedding/mask"));
}

TEST(KerasReader, ReportsAllThatIsUnknownWithACutThatWorks) {
  const std::string model = Sequential(
      {LayerOf("Lambda", "code", R"("function": "4wEAAAAA")"), LayerOf("Attention", "mine"),
       LayerOf("ELU", "newer", R"("beta": 2)"),
       LayerOf("TextVectorization", "words", R"("split": null, "standardize": {"config": "mine"})"),
       LayerOf("Activation", "odd", R"("activation": "wiggle")"), LayerOf("ReLU", "last")});
  EXPECT_THAT(ErrorOf(Frontend().LoadBytes(model)),
              AllOf(HasSubstr("Lambda:code"), HasSubstr("Attention without the option 'use_scale'"),
                    HasSubstr("ELU with the option 'beta'"),
                    HasSubstr("TextVectorization with a custom function"),
                    HasSubstr("the activation 'wiggle'"), HasSubstr("inputs='odd'")));
  EXPECT_EQ(ResultOf(Frontend().LoadBytes(model, {.inputs = {{"odd"}}})), "0 20");
}

TEST(KerasReader, SuggestsACutWithTheRankThatTheRestNeeds) {
  const std::string model = Sequential({LayerOf("Lambda", "code"), LayerOf("Softmax", "a"),
                                        LayerOf("Permute", "b", R"("dims": [2, 1])")});
  EXPECT_THAT(ErrorOf(Frontend().LoadBytes(model)), HasSubstr("inputs='code[?,?,?]'"));
}

TEST(KerasReader, SuggestsOutputsIfAnUnknownLayerIsLast) {
  const std::string model = Sequential({LayerOf("ReLU", "relu"), LayerOf("Lambda", "code")});
  EXPECT_THAT(ErrorOf(Frontend().LoadBytes(model)), HasSubstr("outputs='relu'"));
}

TEST(KerasReader, ReadsNestedModelsThatHaveNoNames) {
  EXPECT_EQ(ResultOf(Frontend().Load(PathOf("odd/unnamed.h5"))), "20 20");
}

TEST(KerasReader, RefusesAConvolutionWhoseWeightsAreTheanos) {
  const std::string model =
      Sequential({LayerOf("Reshape", "r", R"("target_shape": [2, 1])"),
                  LayerOf("Conv1D", "c", R"("filters": 1, "kernel_size": 2, "use_bias": false)")});
  EXPECT_THAT(ErrorOf(Frontend().LoadBytes(model, {.checkpoint = PathOf("odd/theano.h5")})),
              HasSubstr("Theano"));
}

TEST(KerasReader, RefusesAVocabularyThatIsLostOrDamaged) {
  const auto result = [](std::string_view options) {
    return ResultOf(Frontend().LoadBytes(Sequential({LayerOf("IntegerLookup", "ids", options)})));
  };
  EXPECT_EQ(result(R"("vocabulary": [5, 20])"), "0 2");
  EXPECT_THAT(result(R"("vocabulary": null)"), HasSubstr("not in the file"));
  EXPECT_THAT(result(R"("vocabulary": "words.txt")"), HasSubstr("not in the file"));
  EXPECT_THAT(result(R"("vocabulary": [5, 5])"), HasSubstr("repeats '5'"));
  EXPECT_THAT(result(R"("vocabulary": [20], "num_oov_indices": 0)"),
              HasSubstr("not in the vocabulary"));
}

TEST(KerasReader, TakesALoweringForACustomLayer) {
  const ModelSignature weights = {.checkpoint = PathOf("odd/gzip.h5")};
  const std::string scaled = Sequential({LayerOf("Scaled", "any", R"("factor": 3)")});
  EXPECT_EQ(ResultOf(Frontend().LoadBytes(scaled, weights)), "30");
  EXPECT_EQ(ResultOf(Frontend().LoadBytes(Sequential({LayerOf("Lambda", "negate")}))), "10 -20");
  EXPECT_THAT(
      ErrorOf(Frontend().LoadBytes(Sequential({LayerOf("Lambda", "negate", R"("unread": 1)")}))),
      HasSubstr("'negate': unread=1 is not supported"));
}

TEST(KerasReader, KeepsAnUnknownLayerAsACallWithItsWeights) {
  const ModuleOr module = Frontend({.keep_unsupported = true})
                              .LoadBytes(Sequential({LayerOf("Mine", "d", R"("depth": 7)")}),
                                         {.checkpoint = PathOf("odd/gzip.h5")});
  ASSERT_TRUE(module.ok()) << module.status();
  const Node& call = *(*module)->outputs()[0].node();
  EXPECT_EQ(call.attr("callee").s(), "Mine");
  EXPECT_THAT(call.attr("config").s(), HasSubstr(R"("depth": 7)"));
  EXPECT_THAT(call.attr("weights").strings(), ElementsAre("d/kernel", "d/bias"));
}

TEST(KerasReader, SaysWhatAFileLacks) {
  EXPECT_THAT(ErrorOf(Frontend().Load(PathOf("nested.keras3.weights.h5"))), HasSubstr("to_json()"));
  EXPECT_THAT(ErrorOf(Frontend().Load(PathOf("nested.keras3.architecture"))),
              HasSubstr("no weights"));
  const std::string wider = Sequential({LayerOf("Dense", "d", R"("units": 7)")});
  EXPECT_THAT(ErrorOf(Frontend().LoadBytes(wider, {.checkpoint = PathOf("odd/gzip.h5")})),
              HasSubstr("[2, 1], but the architecture needs [2, 7]"));
  EXPECT_THAT(ErrorOf(Frontend().LoadBytes(absl::StrReplaceAll(wider, {{"2.0.8", "1.2.2"}}))),
              HasSubstr("Keras 1.2.2"));
  EXPECT_THAT(ErrorOf(Frontend().LoadBytes(LayerOf("MyModel", "m"))), HasSubstr("model.export()"));
}

TEST(KerasReader, ReadsNothingButTheFileItself) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(ResultOf(Frontend().Load(PathOf("odd/gzip.h5"))), "10");
  for (const char* name : {"odd/link.h5", "odd/virtual.h5", "odd/external.h5"}) {
    EXPECT_THAT(ErrorOf(Frontend().Load(PathOf(name))), HasSubstr("reads no other file")) << name;
  }
  EXPECT_THAT(ErrorOf(Frontend().Load(PathOf("odd/lzf.h5"))), HasSubstr("filter"));
  EXPECT_TRUE(absl::IsResourceExhausted(Frontend().Load(PathOf("odd/huge.h5")).status()));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(KerasReader, RefusesAHeapOfStringsThatNeverEnds) {
  const std::string empty_free_space(16, '\0');
  const std::string size_that_wraps =
      std::string("\1\0\0\0\0\0\0\0\xf0", 9) + std::string(7, '\xff');
  for (const std::string& object : {empty_free_space, size_that_wraps}) {
    std::string bytes = BytesOf("nested.keras3.h5");
    bytes.replace(bytes.find("GCOL") + 16, object.size(), object);
    EXPECT_THAT(ErrorOf(Frontend().LoadBytes(bytes)), HasSubstr("damaged"));
  }
}

TEST(KerasReader, AllocatesNoMoreForAStringThanTheFileHolds) {
  std::string bytes = BytesOf("nested.keras3.h5");
  // An attribute's string is its length, the place of its heap, and its index there.
  const uint64_t heap = bytes.find("GCOL");
  const std::string_view place(reinterpret_cast<const char*>(&heap), sizeof(heap));
  for (size_t at = bytes.find(place); at != bytes.npos; at = bytes.find(place, at + 1)) {
    bytes.replace(at - 4, 4, "\xff\xff\xff\xf0");
  }
  EXPECT_THAT(ErrorOf(Frontend().LoadBytes(bytes)), HasSubstr("damaged"));
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  EXPECT_LT(usage.ru_maxrss, 3 << 20) << "KiB";
}

TEST(KerasReader, NoticesDamage) {
  for (const char* name : {"nested.keras3.h5", "nested.keras3.keras"}) {
    const std::string bytes = BytesOf(name);
    EXPECT_TRUE(Frontend().LoadBytes(bytes).ok());
    EXPECT_THAT(ErrorOf(Frontend().LoadBytes(bytes.substr(0, bytes.size() / 2))),
                HasSubstr("cut short"));
  }
  std::string archive = BytesOf("nested.keras3.keras");
  archive[archive.size() - 1000] ^= 1;
  EXPECT_THAT(ErrorOf(Frontend().LoadBytes(archive)), HasSubstr("checksum"));
}

TEST(KerasReader, LimitsNesting) {
  EXPECT_TRUE(absl::IsResourceExhausted(ParseJson(std::string(100'000, '[')).status()));
  // Each model calls the one inside it twice.
  std::string layer = R"("class_name": "ReLU", "config": {})";
  for (int i = 0; i < 40; ++i) {
    layer = absl::StrCat(R"("class_name": "Model", "config": {"layers": [
        {"class_name": "InputLayer", "name": "x", "config": {}},
        {"name": "f", "inbound_nodes": [[["x", 0, 0]], [["f", 0, 0]]], )",
                         layer, R"(}],
        "input_layers": [["x", 0, 0]], "output_layers": [["f", 1, 0]]})");
  }
  const Frontend frontend({.limits = {.max_nodes = 4000}});
  EXPECT_TRUE(absl::IsResourceExhausted(frontend.LoadBytes("{" + layer + "}").status()));
}

TEST(KerasReader, LimitsWhatSharedLayersStandFor) {
  // Each stack holds the one before it, `uses` times.
  const auto error = [](int stacks, int uses) {
    std::vector<std::string> layers, cells;
    for (int id = 0; id < stacks; ++id) {
      const std::string start =
          absl::StrCat(R"({"class_name": "StackedRNNCells", "shared_object_id": )", id);
      layers.push_back(
          absl::StrCat(start, R"(, "config": {"cells": [)", absl::StrJoin(cells, ", "), "]}}"));
      cells.assign(uses, start + "}");
    }
    return ErrorOf(Frontend().LoadBytes(Sequential(layers)));
  };
  EXPECT_THAT(error(200, 1), HasSubstr("nested past the limit"));
  EXPECT_THAT(error(60, 2), HasSubstr("calls are past the limit"));
}

TEST(KerasReader, LimitsTheCopiesOfALongName) {
  constexpr char kModel[] = R"({"class_name": "Model", "config": {"layers": [
      {"class_name": "InputLayer", "name": "x", "config": {}},
      {"class_name": "ReLU", "name": "LONG", "config": {}, "inbound_nodes": [[["x", 0, 0]]]}],
      "input_layers": [["x", 0, 0]], "output_layers": [["LONG", 0, 5000]]}})";
  const std::string model = absl::StrReplaceAll(kModel, {{"LONG", std::string(10'000, 'y')}});
  EXPECT_THAT(ErrorOf(Frontend({.limits = {.max_nodes = 40'000}}).LoadBytes(model)),
              HasSubstr("calls are past the limit"));
}

TEST(KerasReader, LimitsWhatWrappersCopy) {
  std::string layer =
      LayerOf("Mine", "m", absl::StrCat(R"("text": ")", std::string(1 << 20, 'x'), "\""));
  for (int i = 0; i < 4; ++i) {
    layer =
        LayerOf("Bidirectional", "b", R"("layer": )" + LayerOf("RNN", "r", R"("cell": )" + layer));
  }
  const Frontend frontend({.limits = {.max_nodes = 40'000}});
  EXPECT_THAT(ErrorOf(frontend.LoadBytes(Sequential({layer}))), HasSubstr("past the limit"));
}

TEST(KerasReader, GivesTheNumericPartOfARecurrentModelOfText) {
  const ModuleOr module = Frontend({.part = Part::kNumeric}).Load(PathOf("sentiment.keras3.keras"));
  ASSERT_TRUE(module.ok()) << module.status();
  EXPECT_THAT(ToText(**module), AllOf(HasSubstr("\"gru\""), testing::Not(HasSubstr("string"))));
}

TEST(KerasReader, BuildsCompositesForSequences) {
  EXPECT_THAT(ToText(*Frontend().Load(PathOf("stateful.keras3.keras")).value()),
              AllOf(HasSubstr("\"lstm\""), HasSubstr("\"gru\"")));
  EXPECT_THAT(ToText(*Frontend().Load(PathOf("attention.keras3.keras")).value()),
              HasSubstr("\"attention\""));
}

}  // namespace
}  // namespace inlet::keras

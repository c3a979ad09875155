// Tags, signatures and saved functions.

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "frontend/inspect.h"
#include "frontend/tensorflow/checkpoint/test_util.h"

namespace inlet {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::string SignatureText(std::string_view key) {
  return absl::StrCat("signature_def { key: '", key, R"(' value {
    inputs { key: 'scale' value { name: 'b:0' } }
    inputs { key: 'data' value { name: 'a:0' tensor_shape { dim { size: 2 } } } }
    outputs { key: 'scaled' value { name: 'z:0' } }
    outputs { key: 'biased' value { name: 'y:0' } } } })");
}

// y = a + b and z = a * b, beside a graph for training.
std::string WriteModel(const std::string& signatures = SignatureText("serving_default"),
                       const std::string& tags = "tags: 'serve'",
                       const std::string& b = SourceText("b", "Placeholder", {1})) {
  const fs::path folder = NewFolder();
  WriteFile(
      folder / "saved_model.pbtxt",
      absl::StrCat("meta_graphs { meta_info_def { tags: ['train', 'gpu'] } graph_def { node { op: "
                   "'NoOp' } } }",
                   "meta_graphs { meta_info_def { ", tags, " } ", signatures, " graph_def { ",
                   SourceText("a", "Placeholder", {-1}), b, FloatOpText("y", "AddV2", {"a", "b"}),
                   FloatOpText("z", "Mul", {"a", "b"}), "} }"));
  return folder;
}

std::string Load(const std::string& model, const ModelSignature& signature = {}) {
  return InterfaceOf(Frontend().Load(model, signature));
}

constexpr char kWhole[] =
    "data float32[2], scale float32[1] -> biased float32[2], scaled float32[2]";

TEST(SignatureTest, KeysNameTheInterface) {
  const std::string model = WriteModel();
  EXPECT_EQ(Load(model), kWhole);
  EXPECT_EQ(Load(model, Select("scale", "scaled")),
            "scale float32[1], data float32[2] -> scaled float32[2]");
  EXPECT_EQ(Load(model, Select("", "a")), "data float32[2] -> a:0 float32[2]");
  EXPECT_EQ(Load(model, {.outputs = {{"scaled"}}, .pinned = {{"scale", "2"}}}),
            "data float32[2] -> scaled float32[2]");
  EXPECT_THAT(Load(model, Select("data[3]", "")), HasSubstr("'data' has shape [2]"));
  EXPECT_THAT(Load(model, Select("", "baised")), HasSubstr("did you mean 'biased'"));
  EXPECT_THAT(Load(model, {.key = "serving_defualt"}), HasSubstr("did you mean 'serving_default'"));
  EXPECT_THAT(Load(model, {.tags = {"gpu"}}), HasSubstr("'train,gpu', 'serve'"));
  EXPECT_THAT(Load(model, {.tags = {"gpu", "train"}}), HasSubstr("has no signature"));
}

TEST(SignatureTest, SeveralNeedAChoice) {
  const std::string model = WriteModel(SignatureText("two") + SignatureText("one"));
  EXPECT_THAT(Load(model), HasSubstr("from 'one', 'two'"));
  EXPECT_EQ(Load(model, {.key = "two"}), kWhole);
  EXPECT_TRUE(Frontend().Load(model, Select("", "z")).ok());
  const Inspection report = *Inspect(model);
  EXPECT_EQ(report.signatures.at(0).inputs.at(0).key, "data");
  EXPECT_THAT(report.import_options, ElementsAre(Hint{Option::kSignature, "one"}));
}

TEST(SignatureTest, InspectionFindsTheCheckpointAndFunctions) {
  const Inspection report = *Inspect("testdata/saved_models/module");
  EXPECT_THAT(report.checkpoint, testing::EndsWith("variables/variables"));
  EXPECT_EQ(report.function_count, 5);
}

TEST(SignatureTest, AHubModuleHasNoTagsAndADefaultSignature) {
  const std::string model = WriteModel(SignatureText("default") + "signature_def { key: 'a' }", "");
  EXPECT_EQ(Load(model), kWhole);
  EXPECT_EQ(Load(model, {.tags = {""}}), kWhole);
  const std::string both = WriteModel(
      "} meta_graphs { graph_def { node { op: 'NoOp' } } } "
      "meta_graphs { meta_info_def { tags: 'x' }",
      "tags: 'serve'");
  EXPECT_THAT(Load(both, {.tags = {""}}), HasSubstr("has no signature"));
  EXPECT_THAT(Load(both), HasSubstr("the graph is empty"));
}

TEST(SignatureTest, AnInputWithADefaultIsOneOnlyIfListed) {
  const std::string dtype = AttrText("dtype", "type: DT_FLOAT");
  const std::string model =
      WriteModel(SignatureText("serving_default"), "tags: 'serve'",
                 NodeText("three", "Const", {},
                          dtype + AttrText("value", "tensor { dtype: DT_FLOAT float_val: 3 }")) +
                     NodeText("b", "PlaceholderWithDefault", {"three"},
                              dtype + AttrText("shape", "shape {}")));
  EXPECT_EQ(ResultOf(Frontend().Load(model), {OneAndTwo()}), "4 5");
  EXPECT_THAT(Load(model, Select("scale", "")), StartsWith("scale float32[], data float32[2] ->"));
}

TEST(SignatureTest, SparseAndRaggedEntriesBecomeTheirComponents) {
  const auto integers = [](std::string_view name) {
    return absl::StrReplaceAll(SourceText(name, "Placeholder", {1}), {{"DT_FLOAT", "DT_INT64"}});
  };
  const std::string model = WriteModel(
      R"(signature_def { key: 'serving_default' value {
      inputs { key: 'x' value { dtype: DT_FLOAT coo_sparse {
        values_tensor_name: 'b:0' indices_tensor_name: 'i:0' dense_shape_tensor_name: 's:0' } } }
      outputs { key: 'r' value { composite_tensor {
        type_spec { type_spec_class: RAGGED_TENSOR_SPEC }
        components { name: 'b:0' } components { name: 'i:0' } } } } } })",
      "tags: 'serve'", SourceText("b", "Placeholder", {1}) + integers("i") + integers("s"));
  EXPECT_EQ(Load(model),
            "x/indices int64[1], x/values float32[1], x/dense_shape int64[1] -> "
            "r/0 float32[1], r/1 int64[1]");
  EXPECT_EQ(Load(model, Select("x", "r")), Load(model));
}

TEST(SavedFunctionTest, ItsArgumentsAndResultsNameTheInterface) {
  EXPECT_EQ(Load("testdata/saved_models/no_signature"), "x float32[2] -> output_0 float32[2]");
  EXPECT_EQ(Load("testdata/saved_models/training_tensor"),
            "x float32[2] -> a float32[2], b float32[2]");
}

TEST(SavedFunctionTest, UsesTheTableThatLoadingFills) {
  EXPECT_EQ(ResultOf(Frontend().Load("testdata/saved_models/with_table", {.key = "embed"}),
                     {Tensor::FromStrings({2}, {"a", "b"})}),
            "3.5 0.25");
}

TEST(SavedFunctionTest, CanBeCutBelowItsTable) {
  ModelSignature below = Select("found[2]", "");
  below.key = "embed";
  EXPECT_EQ(ResultOf(Frontend().Load("testdata/saved_models/with_table", below), {OneAndTwo()}),
            "3.5 8.25");
}

TEST(SavedFunctionTest, InspectionShowsItAsASignature) {
  const Inspection report = *Inspect("testdata/saved_models/no_signature");
  EXPECT_EQ(report.signatures.at(0).key, "__call__");
  EXPECT_EQ(report.signatures.at(0).inputs.at(0).key, "x");
}

TEST(SavedFunctionTest, ErrorsListWhatCanBeChosen) {
  const std::string model = "testdata/saved_models/no_signature";
  EXPECT_THAT(Load(model, {.key = "nothing"}), AllOf(HasSubstr("'inner'"), HasSubstr("'negate'")));
  const std::string ambiguous = Load(model, {.key = "in_mode"});
  ASSERT_THAT(ambiguous, HasSubstr("several of its traces"));
  const std::vector<std::string> pieces = absl::StrSplit(ambiguous, '\'');
  const std::string& last_trace = pieces.at(pieces.size() - 2);
  EXPECT_EQ(ResultOf(Frontend().Load(model, {.key = last_trace}), {OneAndTwo()}), "2 4");
}

}  // namespace
}  // namespace inlet

#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "frontend/frontend.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/evaluator.h"

namespace inlet {
namespace {

using testing::HasSubstr;
using Files = std::map<std::string, std::string>;

template <typename T>
std::string BytesOf(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// Each output with its name, for the input [[1, -2]]; or the error.
std::string Results(const Files& files) {
  static int count = 0;
  const std::filesystem::path folder = absl::StrCat(testing::TempDir(), "/", count++, "/model");
  std::filesystem::create_directories(folder);
  for (const auto& [name, bytes] : files) std::ofstream(folder / name, std::ios::binary) << bytes;
  const auto module = Frontend().Load(folder.string());
  if (!module.ok()) return std::string(module.status().message());
  const auto results =
      Evaluator(**module).Run({Tensor::FromInts(DType::kFloat32, {1, 2}, {1, -2})});
  if (!results.ok()) return results.status().ToString();
  std::string text;
  for (size_t i = 0; i < results->size(); ++i) {
    absl::StrAppend(&text, (*module)->output_names()[i], "=",
                    absl::StrJoin((*results)[i].ToInts(), ","), ";");
  }
  return text;
}

// The bias comes first and is quantized, and the kernel straddles the shards.
Files LayersModel() {
  const std::string bytes = BytesOf<uint8_t>({10}) + BytesOf<int32_t>({7}) + BytesOf<float>({3, 4});
  return {{"model.json", R"({
    "modelTopology": {"class_name": "Sequential", "keras_version": "tfjs-layers 4.22.0", "config": [
      {"class_name": "Dense", "config": {"name": "a/b", "units": 1, "use_bias": null,
                                         "batch_input_shape": [null, 2]}}]},
    "weightsManifest": [{"paths": ["./one", "two.bin"], "weights": [
      {"name": "model/a/b/bias", "shape": [1], "dtype": "float32",
       "quantization": {"dtype": "uint8", "scale": 2, "min": 80}},
      {"name": "iter", "shape": [], "dtype": "int32", "group": "optimizer"},
      {"name": "model/a/b/kernel", "shape": [2, 1], "dtype": "float32"}]}]})"},
          {"one", bytes.substr(0, 7)},
          {"two.bin", bytes.substr(7)}};
}

// "Qmlhc0FkZA==" is BiasAdd, and "UHJlbHU=" is Prelu.
Files GraphModel() {
  return {{"model.json", R"({
    "signature": {"inputs": {"in": {"name": "x:0"}},
                  "outputs": {"z": {"name": "y:0"}, "count": {"name": "n:0"}}},
    "modelTopology": {"versions": {}, "node": [
      {"name": "x", "op": "Placeholder", "attr": {"dtype": {"type": "DT_FLOAT"},
       "shape": {"shape": {"dim": [{"size": "-1"}, {"size": "2"}]}}}},
      {"name": "w", "op": "Const", "attr": {"dtype": {"type": 1}, "value": {"tensor": {"dtype": 1}}}},
      {"name": "b", "op": "Const", "attr": {"dtype": {"type": 1}, "value": {"tensor": {"dtype": 1}}}},
      {"name": "n", "op": "Const", "attr": {"dtype": {"type": "DT_INT64"},
                                            "value": {"tensor": {"dtype": "DT_INT64"}}}},
      {"name": "y", "op": "_FusedMatMul", "input": ["x", "w", "b", "b"], "attr": {"T": {"type": 1},
       "fused_ops": {"list": {"s": ["Qmlhc0FkZA==", "UHJlbHU="]}}}}]},
    "weightsManifest": [{"paths": ["shard"], "weights": [
      {"name": "w", "shape": [2, 2], "dtype": "float32"},
      {"name": "b", "shape": [1, 2], "dtype": "float32"},
      {"name": "n", "shape": [], "dtype": "int32"}]}]})"},
          {"shard", BytesOf<float>({1, 0, 0, 4, 2, 3}) + BytesOf<int32_t>({-9})}};
}

Files Edited(Files files, std::string_view from, std::string_view to) {
  absl::StrReplaceAll({{from, to}}, &files["model.json"]);
  return files;
}

TEST(Tfjs, ReadsALayersModel) { EXPECT_EQ(Results(LayersModel()), "a/b=95;"); }

TEST(Tfjs, ReadsAnInputShapeThatWasEditedByHand) {
  const std::string input =
      R"("config": [{"class_name": "InputLayer", "config": {"batchInputShape": [null, 2]}},)";
  EXPECT_EQ(Results(Edited(LayersModel(), R"("config": [)", input)), "a/b=95;");
}

TEST(Tfjs, ReadsAGraphModelInTheOrderOfItsSignature) {
  EXPECT_EQ(Results(GraphModel()), "z=3,-15;count=-9;");
}

TEST(Tfjs, RefusesAWeightThatIsNotListed) {
  EXPECT_THAT(Results(Edited(LayersModel(), "b/kernel", "c/kernel")), HasSubstr("its kernel"));
  EXPECT_THAT(Results(Edited(GraphModel(), R"("w", "shape")", R"("v", "shape")")),
              HasSubstr("lists no weight 'w'"));
}

TEST(Tfjs, RefusesNumbersThatPassForStrings) {
  EXPECT_THAT(Results(Edited(GraphModel(), "DT_INT64", "DT_STRING")), HasSubstr("does not fit"));
  EXPECT_THAT(Results(Edited(LayersModel(), "uint8", "string")), HasSubstr("dtype is unknown"));
}

TEST(Tfjs, RefusesShardsOfTheWrongSize) {
  Files files = LayersModel();
  files["one"] += 'x';
  EXPECT_THAT(Results(files), HasSubstr("1 bytes more"));
  files["one"].resize(3);
  EXPECT_THAT(Results(files), HasSubstr("4 bytes too few"));
}

TEST(Tfjs, ReadsNoShardOutsideTheFolder) {
  Files files = Edited(GraphModel(), R"(["shard"])", R"(["../shard"])");
  files["../shard"] = files["shard"];
  EXPECT_THAT(Results(files), HasSubstr("will not read"));
}

}  // namespace
}  // namespace inlet

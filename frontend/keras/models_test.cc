// The models that testdata/generate/keras_models.py saved must compute what Keras did.

#include <algorithm>
#include <filesystem>
#include <random>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "frontend/frontend.h"
#include "frontend/keras/archive.h"
#include "frontend/keras/parse_json.h"
#include "gtest/gtest.h"
#include "ir/evaluator.h"
#include "ops/keras/registry.h"
#include "support/compare.h"
#include "tests/fuzz/json_mutator.h"

namespace inlet::keras {
namespace {

namespace fs = std::filesystem;

const char kFolder[] = "testdata/keras";

struct Recording {
  std::string model;
  ModelSignature signature;
  Json values;
};

std::vector<Recording> AllRecordings() {
  std::vector<Recording> recordings;
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(kFolder), {})) {
    if (path.extension() != ".json") continue;
    const Json values = ParseJson(Bytes::Open(path)->view()).value();
    for (const Json& file : values["files"].items) {
      Recording& recording =
          recordings.emplace_back(path.parent_path() / file.text, ModelSignature(), values);
      if (!file.text.ends_with(".weights.h5")) continue;
      recording.signature.checkpoint = recording.model;
      recording.model = fs::path(path).replace_extension(".architecture");
    }
  }
  return recordings;
}

Tensor TensorOf(const Json& array) {
  Shape shape;
  for (const Json& size : array["shape"].items) shape.push_back(size.integer);
  if (array["dtype"].text == "string") {
    std::vector<std::string> texts;
    for (const Json& value : array["values"].items) texts.push_back(value.text);
    return Tensor::FromStrings(shape, texts);
  }
  std::vector<double> values;
  for (const Json& value : array["values"].items) values.push_back(value.number);
  return Tensor::FromDoubles(*ParseDType(array["dtype"].text), shape, values);
}

void ExpectKerasResults(const Recording& recording, const LoadOptions& options) {
  SCOPED_TRACE(recording.model);
  const auto module = Frontend(options).Load(recording.model, recording.signature);
  ASSERT_TRUE(module.ok()) << module.status();
  std::vector<Tensor> inputs;
  for (const Json& input : recording.values["inputs"].items) inputs.push_back(TensorOf(input));
  Evaluator evaluator(**module);
  for (const Json& expected : recording.values["calls"].items) {
    const auto results = evaluator.Run(inputs);
    ASSERT_TRUE(results.ok()) << results.status();
    ASSERT_EQ(results->size(), expected.items.size());
    for (size_t i = 0; i < results->size(); ++i) {
      const Comparison comparison = Compare((*results)[i], TensorOf(expected.items[i]), 1e-4);
      EXPECT_TRUE(comparison.matches) << (*module)->output_names()[i] << ": " << comparison.text;
    }
  }
}

TEST(KerasModels, ComputeWhatKerasDid) {
  const std::vector<Recording> recordings = AllRecordings();
  ASSERT_GT(recordings.size(), 40);
  for (const Recording& recording : recordings) ExpectKerasResults(recording, {});
}

TEST(KerasModels, ComputeTheSameWithTheirWeightsAsParametersOnSeveralThreads) {
  std::vector<std::jthread> threads;
  for (const Recording& recording : AllRecordings()) {
    if (recording.model.find("nested") == std::string::npos) continue;
    threads.emplace_back(ExpectKerasResults, recording, LoadOptions{.keep_variables = true});
  }
  EXPECT_EQ(threads.size(), 6);
}

TEST(KerasModels, HaveEveryLayer) {
  std::set<std::string, std::less<>> used;
  for (const Recording& recording : AllRecordings()) {
    const auto report = Inspect(recording.model, recording.signature);
    ASSERT_TRUE(report.ok()) << report.status();
    for (const Inspection::Operator& op : report->operators) used.insert(op.name);
  }
  for (const LayerDef* def : AllLayers()) {
    if (def->registration->owner == Registration::Owner::kUser) continue;
    EXPECT_TRUE(std::ranges::any_of(def->names, [&](auto name) { return used.contains(name); }))
        << def->registration->names << " has no case in testdata/generate/keras_cases";
  }
}

TEST(KerasModels, AreImportedOrRefusedWhenMutated) {
  std::mt19937 random(testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle));
  int imported = 0, refused = 0;
  for (const Recording& recording : AllRecordings()) {
    if (!recording.model.ends_with(".keras")) continue;
    const auto config = ReadMember(*Bytes::Open(recording.model), "config.json", true, {});
    const Json original = ParseJson((*config)->view()).value();
    for (int i = 0; i < 6; ++i) {
      Json mutant = original;
      MutateJson(mutant, random);
      const auto module =
          Frontend({.limits = {.max_nodes = 20'000}, .keep_unsupported = i % 2 == 0})
              .LoadBytes(mutant.ToString(), {.checkpoint = recording.model});
      EXPECT_FALSE(absl::IsInternal(module.status())) << recording.model << module.status();
      ++(module.ok() ? imported : refused);
    }
  }
  EXPECT_GT(imported, 10);
  EXPECT_GT(refused, 10);
}

}  // namespace
}  // namespace inlet::keras

#include "passes/test_util.h"

#include <cmath>
#include <limits>
#include <random>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "ir/evaluator.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "ops/core/ops.h"
#include "support/compare.h"

namespace inlet {
namespace {

std::string WithSeededTensors(std::string text) {
  std::mt19937 random(1);
  for (size_t mark = text.find('~'); mark != std::string::npos; mark = text.find('~')) {
    const size_t open = text.rfind('[', mark) + 1;
    size_t count = 1;
    for (const std::string_view word :
         absl::StrSplit(std::string_view(text).substr(open, text.find(']', open) - open), ',')) {
      size_t size = 0;
      CHECK(absl::SimpleAtoi(word, &size));
      count *= size;
    }
    std::vector<double> numbers(count);
    for (double& number : numbers) number = static_cast<double>(random() % 64) / 32 - 0.99;
    text.replace(mark, 1, absl::StrCat("{", absl::StrJoin(numbers, ", "), "}"));
  }
  return text;
}

constexpr int kEmptySeed = 0;
constexpr int kNanSeed = 1;
constexpr int kInfinitySeed = 2;

std::vector<Tensor> SeededInputs(const Module& module, int seed) {
  std::mt19937 random(seed);
  std::vector<Tensor> inputs;
  for (const Value input : module.inputs()) {
    Shape shape;
    int64_t count = 1;
    for (const Dim dim : input.dims()) {
      shape.push_back(dim.is_static()      ? dim.value()
                      : seed == kEmptySeed ? 0
                                           : seed + dim.symbol_id());
      count *= shape.back();
    }
    std::vector<double> numbers(count);
    for (double& number : numbers) {
      number = input.dtype() == DType::kBool ? seed % 2
               : IsFloat(input.dtype())      ? static_cast<double>(random() % 400) / 100 - 2
                                             : static_cast<double>(random() % 5);
    }
    if (IsFloat(input.dtype()) && count > 0 && (seed == kNanSeed || seed == kInfinitySeed)) {
      numbers[0] = seed == kNanSeed ? std::nan("") : std::numeric_limits<double>::infinity();
    }
    inputs.push_back(Tensor::FromDoubles(input.dtype(), shape, numbers));
  }
  return inputs;
}

}  // namespace

void ExpectSameResults(const Module& actual, const Module& expected) {
  int compared = 0;
  for (int seed = 0; seed < 7; ++seed) {
    SCOPED_TRACE(absl::StrCat("seed ", seed));
    const auto want = Evaluator(expected).Run(SeededInputs(expected, seed));
    if (!want.ok()) continue;
    const auto got = Evaluator(actual).Run(SeededInputs(expected, seed));
    ASSERT_TRUE(got.ok()) << got.status();
    ASSERT_EQ(got->size(), want->size());
    for (size_t i = 0; i < want->size(); ++i) {
      const Comparison comparison = Compare((*got)[i], (*want)[i], 1e-4);
      ASSERT_TRUE(comparison.matches) << "result " << i << ": " << comparison.text;
    }
    ++compared;
  }
  EXPECT_GT(compared, 0);
}

std::unique_ptr<Module> ParseCore(std::string_view text, const Limits& limits) {
  auto module = ParseModule(WithSeededTensors(absl::StrCat("inlet 1 core\n", text, "\n")),
                            {&core::CoreDialect()}, {.limits = limits});
  EXPECT_TRUE(module.ok()) << module.status();
  return module.ok() ? *std::move(module) : std::make_unique<Module>(Level::kCore);
}

std::string Outline(const Region& region) {
  std::vector<std::string> words;
  for (const Node& node : region) {
    if (node.Is(core::kComposite)) {
      words.push_back(core::Composite(node).name());
    } else if (!node.Is(kConst)) {
      words.emplace_back(node.op().name);
      for (const Region* inner : node.regions()) {
        absl::StrAppend(&words.back(), "{", Outline(*inner), "}");
      }
    }
  }
  return absl::StrJoin(words, " ");
}

void CheckRewrite(const RewriteCase& test, PipelineOptions options, const Limits& limits) {
  SCOPED_TRACE(test.name);
  const std::unique_ptr<Module> module = ParseCore(test.text, limits);
  if (module->outputs().empty()) return;
  options.verify_each_pass = true;
  ASSERT_EQ(RunPipeline(*module, options), absl::OkStatus());
  const std::string text = ToText(*module);
  EXPECT_EQ(Outline(module->main()), test.outline) << text;
  EXPECT_THAT(text, testing::HasSubstr(std::string(test.mentions)));
  ExpectSameResults(*module, *ParseCore(test.text));
}

void CheckPass(std::string_view pass, std::initializer_list<RewriteCase> cases) {
  for (const RewriteCase& test : cases) CheckRewrite(test, {.passes = {{std::string(pass)}}});
}

absl::Status RunPass(Module& module, std::string_view pass) {
  return RunPipeline(module, {.passes = {{std::string(pass)}}, .verify_each_pass = true});
}

}  // namespace inlet

// Exports recurrent layers with seeded options, and compares onnxruntime with the evaluator.

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/evaluator.h"
#include "ir/text/printer.h"
#include "ops/composite/sequences.h"
#include "support/compare.h"
#include "support/sink.h"
#include "tests/onnxruntime.h"
#include "tools/onnx/export.h"

namespace inlet {
namespace {

using composite::Activation;

constexpr int64_t kInputs = 3, kUnits = 2;

// A module that is one layer, and inputs for it.
class Example {
 public:
  // With `picks_batch`, the size of the batch depends on data.
  Example(int seed, int64_t steps, int64_t batch, bool picks_batch = false)
      : random_(seed), steps_(steps), batch_(batch) {
    if (picks_batch) {
      picked_ =
          b_.Iota(Input(DType::kInt64, {}, static_cast<double>(batch), static_cast<double>(batch)));
    }
    constexpr const composite::CompositeDef* kDefinitions[] = {&composite::kRnn, &composite::kGru,
                                                               &composite::kLstm};
    const int64_t columns = kUnits * (seed % 3 == 0 ? 1 : seed % 3 + 2);
    layer_.definition = kDefinitions[seed % 3];
    layer_.x = Input(DType::kFloat32, {steps_symbol_, batch_symbol_, kInputs}, -2, 2);
    layer_.input_weights = Parameter({kInputs, columns});
    layer_.state_weights = Parameter({kUnits, columns});
    if (OneIn(2)) layer_.bias = Parameter({columns});
    if (OneIn(2)) layer_.initial_h = State();
    if (layer_.definition == &composite::kGru) ChooseGruOptions(columns);
    if (layer_.definition == &composite::kLstm) ChooseLstmOptions();
    if (OneIn(2)) layer_.activation = AnyActivation();
    ChooseSteps();
    const Values results = ApplyRecurrence(b_, layer_);
    EXPECT_EQ(b_.status(), absl::OkStatus());
    std::vector<std::string> names = {"sequence", "h", "c"};
    names.resize(results.size());
    module_.SetOutputs(names, results);
  }

  // Returns whether the export has no loop.
  bool Check() {
    SCOPED_TRACE(ToText(module_));
    MemorySink sink;
    EXPECT_EQ(onnx::OnnxExporter().Export(module_, sink), absl::OkStatus());
    const auto expected = Evaluator(module_).Run(inputs_);
    const auto results = RunInOnnxRuntime(sink.bytes(), inputs_);
    EXPECT_EQ(expected.status(), absl::OkStatus());
    EXPECT_EQ(results.status(), absl::OkStatus());
    for (size_t i = 0; expected.ok() && results.ok() && i < expected->size(); ++i) {
      const Comparison comparison = Compare(results->at(i), expected->at(i), 2e-4);
      EXPECT_TRUE(comparison.matches) << "result " << i << ": " << comparison.text;
    }
    return sink.bytes().find("Loop") == std::string::npos;
  }

 private:
  bool OneIn(int count) { return random_() % count == 0; }
  Activation AnyActivation() {
    return static_cast<Activation>(random_() % Spellings(Activation()).size());
  }

  Tensor Draw(DType dtype, const Dims& dims, double low, double high) {
    Shape shape;
    for (const Dim dim : dims) {
      shape.push_back(dim.is_static() ? dim.value() : dim == steps_symbol_ ? steps_ : batch_);
    }
    std::vector<double> numbers(ElementCount(shape).value_or(0));
    for (double& number : numbers) {
      number = low + (high - low) * static_cast<double>(random_() % 1000) / 1000;
      if (!IsFloat(dtype)) number = std::floor(number);
    }
    return Tensor::FromDoubles(dtype, shape, numbers);
  }

  Value Input(DType dtype, const Dims& dims, double low, double high) {
    inputs_.push_back(Draw(dtype, dims, low, high));
    const Value input = module_.AddInput("in" + std::to_string(inputs_.size()), Type(dtype, dims));
    const auto axis = std::ranges::find(dims, batch_symbol_) - dims.begin();
    return picked_ && axis < input.rank() ? b_.Gather(input, picked_, axis) : input;
  }
  Value State() { return Input(DType::kFloat32, {batch_symbol_, kUnits}, -1, 1); }
  Value Parameter(const Dims& dims) {
    return OneIn(5) ? Input(DType::kFloat32, dims, -1, 1)
                    : b_.Const(Draw(DType::kFloat32, dims, -1, 1));
  }

  void ChooseGruOptions(int64_t columns) {
    layer_.reset_after = OneIn(2);
    if (OneIn(2)) layer_.state_bias = Parameter({columns});
    if (OneIn(2)) layer_.gate_activation = AnyActivation();
  }

  void ChooseLstmOptions() {
    if (OneIn(2)) layer_.initial_c = State();
    if (OneIn(2)) layer_.peepholes = Parameter({3, kUnits});
    if (OneIn(8)) layer_.cell_clip = 0.4;
    if (OneIn(2)) layer_.gate_activation = AnyActivation();
    if (OneIn(2)) layer_.output_activation = AnyActivation();
  }

  void ChooseSteps() {
    composite::Steps& steps = layer_.steps;
    steps.reverse = OneIn(2);
    if (OneIn(3)) {
      steps.mask = Input(DType::kInt32, {batch_symbol_}, -1, static_cast<double>(steps_ + 2));
    } else if (OneIn(2)) {
      steps.mask = Input(DType::kBool, {steps_symbol_, batch_symbol_}, 0, 2);
    }
    if (OneIn(steps.mask.dtype() == DType::kBool ? 2 : 8)) {
      steps.masked_output = composite::MaskedOutput::kPrevious;
    }
  }

  std::mt19937 random_;
  int64_t steps_, batch_;
  Module module_{Level::kCore};
  Dim steps_symbol_ = module_.context().symbols().Named("steps");
  Dim batch_symbol_ = module_.context().symbols().Named("batch");
  core::Builder b_{module_};
  Value picked_;  // The members of the batch.
  composite::Recurrence layer_;
  std::vector<Tensor> inputs_;
};

TEST(RecurrentLayers, GiveTheSameInOnnxRuntime) {
  constexpr int kSeeds = 150;
  int without_loop = 0;
  for (int seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
    without_loop += Example(seed, 4, 5).Check() ? 1 : 0;
  }
  EXPECT_GT(without_loop, kSeeds * 2 / 3);
}

TEST(RecurrentLayers, MayHaveNoSteps) {
  for (int seed = 0; seed < 60 && !HasFailure(); ++seed) Example(seed, 0, 2).Check();
}

TEST(RecurrentLayers, MayPickAnEmptyBatch) {
  for (int seed = 0; seed < 36 && !HasFailure(); ++seed) {
    Example(seed, 3, seed % 4 == 0 ? 2 : 0, /*picks_batch=*/true).Check();
  }
}

}  // namespace
}  // namespace inlet

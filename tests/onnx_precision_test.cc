// Programs in which a small fault of onnxruntime, or a gap in an old opset, would change the
// result. Each is compared with the evaluator, element by element.

#include <cmath>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/evaluator.h"
#include "ops/composite/composites.h"
#include "ops/composite/layers.h"
#include "passes/test_util.h"
#include "tests/onnxruntime.h"
#include "tools/onnx/export.h"

namespace inlet {
namespace {

using enum DType;

void ExpectEvaluatorsResult(const Module& module, const std::vector<Tensor>& inputs,
                            int opset = 0) {
  MemorySink sink;
  ASSERT_EQ(onnx::OnnxExporter({.target = {opset}}).Export(module, sink), absl::OkStatus());
  const auto got = RunInOnnxRuntime(sink.bytes(), inputs);
  const auto want = Evaluator(module).Run(inputs);
  ASSERT_TRUE(got.ok() && want.ok()) << got.status() << want.status();
  ASSERT_EQ(got->front().shape(), want->front().shape());
  for (int64_t i = 0; i < want->front().size(); ++i) {
    const double expected = want->front().DoubleAt(i);
    EXPECT_NEAR(got->front().DoubleAt(i), expected, 1e-4 * std::abs(expected)) << "at " << i;
  }
}

// `formula` gets a matrix of one row.
void Check(std::string_view name, DType dtype, const std::vector<double>& row,
           absl::FunctionRef<Value(core::Builder&, Value)> formula) {
  SCOPED_TRACE(name);
  const Tensor x = Tensor::FromDoubles(dtype, {1, std::ssize(row)}, row);
  Module module(Level::kCore);
  core::Builder b(module);
  const Value y = formula(b, module.AddInput("x", Type::Of(x).WithoutContent()));
  ASSERT_EQ(b.status(), absl::OkStatus());
  module.SetOutputs({"y"}, {y});
  ExpectEvaluatorsResult(module, {x});
}

Value LayerNorm(core::Builder& b, Value x, double epsilon) {
  return composite::Apply1(b, composite::kLayerNorm,
                           {x, b.Full({x.dim(1)}, 1, x.dtype()), b.Full({x.dim(1)}, 0, x.dtype())},
                           {{"axis", 1}, {"epsilon", epsilon}});
}

TEST(OnnxPrecisionTest, NormalizesValuesFarFromZero) {
  for (const double mean : {100.0, 1e4}) {
    const std::vector<double> row = {mean - 0.125, mean + 0.25, mean - 0.5, mean + 0.375};
    Check("layer_norm", kFloat32, row,
          [](core::Builder& b, Value x) { return LayerNorm(b, x, 1e-6); });
    Check("after a transpose", kFloat32, row, [](core::Builder& b, Value x) {
      return LayerNorm(b, b.Transpose(b.Reshape(x, {2, 2}), {1, 0}), 1e-6);
    });
    Check("as onnxruntime recognizes it", kFloat32, row, [](core::Builder& b, Value x) {
      const Value centred = b.Sub(x, b.Reduce("mean", x, {1}, true));
      const Value variance = b.Reduce("mean", b.Pow(centred, 2), {1}, true);
      const Value twos = b.Const(Tensor::FromDoubles(kFloat32, {4}, {2, 2, 2, 3}));
      return b.Add(b.Mul(b.Div(centred, b.Sqrt(b.Add(variance, 1e-6))), twos), twos);
    });
    Check("batch_norm", kFloat32, row, [&](core::Builder& b, Value x) {
      const auto all = [&](double number) { return b.Full({4}, number, kFloat32); };
      return composite::Apply1(b, composite::kBatchNorm, {x, all(1), all(0), all(mean), all(0.3)},
                               {{"axis", 1}, {"epsilon", 1e-3}});
    });
  }
  Check("tiny epsilon", kFloat64, {1e-30, 3e-30},
        [](core::Builder& b, Value x) { return LayerNorm(b, x, 1e-60); });
}

TEST(OnnxPrecisionTest, KeepsTinyActivationsWhereTheyMatter) {
  const std::vector<double> row = {-30, -20, -12, -1e-6, 3};
  Check("sigmoid", kFloat32, row, [](core::Builder& b, Value x) { return b.Sigmoid(x); });
  Check("log", kFloat32, row,
        [](core::Builder& b, Value x) { return b.Log(b.Add(b.Sigmoid(x), 1e-12)); });
  Check("log of a mixture", kFloat32, {-30, -20}, [](core::Builder& b, Value x) {
    return b.Log(b.MatMul(b.Sigmoid(x), b.Full({2, 1}, 0.5, kFloat32)));
  });
  Check("rank", kFloat32, {-30, -20, -25},
        [](core::Builder& b, Value x) { return b.ArgReduce("max", b.Sigmoid(x), 1); });
  Check("through a branch", kFloat32, row, [](core::Builder& b, Value x) {
    const Value negative = b.Lt(b.ReduceAll("sum", x), 0);
    return b.Log(
        b.If(negative, [&] { return Values{b.Sigmoid(x)}; }, [&] { return Values{x}; })[0]);
  });
  for (const auto* activation :
       {&composite::kSoftplus, &composite::kElu, &composite::kSelu, &composite::kSilu}) {
    Check(activation->name, kFloat32, row, [&](core::Builder& b, Value x) {
      return b.Div(1, composite::Apply1(b, *activation, {x}));
    });
  }
}

TEST(OnnxPrecisionTest, KeepsRoundingsThatDecide) {
  Check("integer reciprocal", kInt32, {-1, 1, 2, -7},
        [](core::Builder& b, Value x) { return b.Mul(b.Div(1, x), b.Add(x, 14)); });
  Check("a factor near 1", kFloat64, {3, 5},
        [](core::Builder& b, Value x) { return b.Sub(b.Mul(x, 1 + 1e-9), x); });
  for (const auto* test : {&composite::kIsInf, &composite::kIsFinite}) {
    Check(test->name, kFloat16, {300, 200},
          [&](core::Builder& b, Value x) { return composite::Apply1(b, *test, {b.Square(x)}); });
  }
  Check("float16 before a step", kFloat16, {1023, 1022},
        [](core::Builder& b, Value x) { return b.Floor(b.Add(x, 1.875)); });
}

TEST(OnnxPrecisionTest, ComputesLayersInEveryOpset) {
  const Tensor x =
      Tensor::FromDoubles(kFloat32, {1, 4, 2}, {-4, -2.5, -1, 0.5, 1000, 1001, 1003, 1002});
  for (const auto* layer : {&composite::kHardSigmoid, &composite::kHardSwish, &composite::kPrelu,
                            &composite::kRmsNorm, &composite::kGroupNorm}) {
    SCOPED_TRACE(layer->name);
    Module module(Level::kCore);
    core::Builder b(module);
    Values operands = {module.AddInput("x", Type::Of(x))};
    const Value two = b.Const(Tensor::FromDoubles(kFloat32, {2}, {0.5, -3}));
    const Value four = b.Const(Tensor::FromDoubles(kFloat32, {4}, {1, 2, 3, 5}));
    Attributes attributes;
    if (layer == &composite::kHardSigmoid) attributes = {{"alpha", 0.25}};
    if (layer == &composite::kRmsNorm) attributes = {{"axis", 2}, {"epsilon", 0.01}};
    if (layer == &composite::kRmsNorm || layer == &composite::kPrelu) operands.push_back(two);
    if (layer == &composite::kGroupNorm) {
      attributes = {{"axis", 1}, {"groups", 2}, {"epsilon", 0.01}};
      operands.insert(operands.end(), {four, four});
    }
    module.SetOutputs({"y"}, {composite::Apply1(b, *layer, operands, attributes)});
    for (const int opset : {13, 14, 21}) ExpectEvaluatorsResult(module, {x}, opset);
  }
}

TEST(OnnxPrecisionTest, ReshapesEmptyTensorsInEveryOpset) {
  const std::unique_ptr<Module> module = ParseCore(R"(input %x: float32[a, b]
      input %shape: int64[3]
      %y = reshape(%x, %shape)
      output %y)");
  for (const int opset : {13, 14}) {
    const auto check = [&](const Tensor& x, const Ints& shape) {
      ExpectEvaluatorsResult(*module, {x, Tensor::FromInts(kInt64, {3}, shape)}, opset);
    };
    check(Tensor::FromInts(kFloat32, {0, 5}, {}), {2, 0, 0});
    check(Tensor::FromInts(kFloat32, {2, 2}, {1, 2, 3, 4}), {1, -1, 2});
  }
}

TEST(OnnxPrecisionTest, GivesAnOutputOfUnknownRankAsATensor) {
  ExpectEvaluatorsResult(
      *ParseCore(R"(input %x: float32[2]
      input %shape: int64[rank]
      %y = reshape(%x, %shape)
      output %y)"),
      {Tensor::FromInts(kFloat32, {2}, {1, 2}), Tensor::FromInts(kInt64, {2}, {2, 1})});
}

}  // namespace
}  // namespace inlet

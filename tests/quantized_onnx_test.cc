// Exports quantized layers, and compares onnxruntime's results with the evaluator's. Scales are
// chosen so that floats and integer kernels compute the same levels.

#include <random>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/evaluator.h"
#include "ops/composite/layers.h"
#include "passes/pipeline.h"
#include "tests/onnxruntime.h"
#include "tools/onnx/export.h"

namespace inlet {
namespace {

using enum DType;
using Numbers = std::vector<double>;

constexpr int kChannels = 8;
constexpr double kInputScale = 1.0 / 32;
constexpr double kOutputScale = 0.3719;

Tensor Noise(DType dtype, const Shape& shape, int low, int high, double step = 1) {
  std::mt19937 random(shape.size());
  Numbers numbers(ElementCount(shape).value_or(0));
  for (double& x : numbers) x = (low + static_cast<int>(random() % (high - low + 1))) * step;
  return Tensor::FromDoubles(dtype, shape, numbers);
}

// first, first + step, and so on.
Numbers PerChannel(double first, double step) {
  Numbers numbers(kChannels);
  for (int i = 0; i < kChannels; ++i) numbers[i] = first + i * step;
  return numbers;
}

class Model : public core::Builder {
 public:
  using core::Builder::Builder;

  Value Floats(const Numbers& numbers) {
    const Shape shape = numbers.size() == 1 ? Shape() : Shape{std::ssize(numbers)};
    return Const(Tensor::FromDoubles(kFloat32, shape, numbers));
  }
  Value Pair(Value x, const Numbers& scale, DType dtype = kInt8, int low = -128, int high = 127) {
    const Value zero = Floats({low + 128.0});
    return Dequantize(Quantize(x, Floats(scale), zero, dtype, low, high, "half_even"),
                      Floats(scale), zero);
  }
  Value Weights(const Shape& shape, const Numbers& scale, const Numbers& zero = {0}) {
    return Dequantize(Const(Noise(kInt8, shape, -127, 127)), Floats(scale), Floats(zero));
  }
  Value Bias(const Numbers& scale) {
    return Dequantize(Const(Noise(kInt32, {kChannels}, -9999, 9999)), Floats(scale), Floats({0}));
  }
  Value Convolve(Value x, Value filter, Value bias = {}) {
    return Pair(Conv(Pair(x, {kInputScale}), filter, {.strides = {1, 1}}, 1, bias), {kOutputScale});
  }
};

// `formula` gets an image whose values are multiples of a quarter of kInputScale.
void Check(std::string_view name, absl::FunctionRef<Value(Model&, Value)> formula,
           std::string_view has = "DequantizeLinear", int opset = 0) {
  SCOPED_TRACE(name);
  const Tensor x = Noise(kFloat32, {2, 9, 9, kChannels}, -520, 520, kInputScale / 4);
  Module module(Level::kCore);
  Model m(module);
  const Value y = formula(m, module.AddInput("x", Type::Of(x)));
  ASSERT_EQ(m.status(), absl::OkStatus());
  module.SetOutputs({"y"}, {y});
  const auto want = Evaluator(module).Run({x});
  ASSERT_EQ(RunPipeline(module, {.optimize = true, .layout = Layout::kNchw}), absl::OkStatus());
  MemorySink sink;
  ASSERT_EQ(onnx::OnnxExporter({.target = {opset}}).Export(module, sink), absl::OkStatus());
  EXPECT_NE(sink.bytes().find(has), std::string::npos);
  const auto got = RunInOnnxRuntime(sink.bytes(), {x});
  ASSERT_TRUE(got.ok() && want.ok()) << got.status() << want.status();
  ASSERT_EQ(got->front().shape(), want->front().shape());
  for (int64_t i = 0; i < want->front().size(); ++i) {
    ASSERT_NEAR(got->front().DoubleAt(i), want->front().DoubleAt(i), 1e-5) << "at " << i;
  }
}

TEST(QuantizedOnnxTest, Pairs) {
  Check("int8", [](Model& m, Value x) { return m.Pair(x, {kInputScale}); });
  Check("four bits", [](Model& m, Value x) { return m.Pair(x, {0.25}, kInt8, -128, -113); });
  Check("narrow, for each channel",
        [](Model& m, Value x) { return m.Pair(x, PerChannel(0.0113, 0.0071), kUInt8, 1, 255); });
  const auto wide = [](Model& m, Value x) { return m.Pair(x, {1.0 / 64}, kUInt16, 0, 65535); };
  Check("16 bits", wide, "QuantizeLinear", 21);
  Check("16 bits in an old opset", wide, "Round", 13);
  Check("two in a row", [](Model& m, Value x) { return m.Pair(m.Pair(x, {0.0413}), {0.0171}); });
  Check("a sum of channels with scales of their own", [](Model& m, Value x) {
    const Value sum = m.Add(m.Pair(x, PerChannel(0.0113, 0.0071)), m.Pair(x, {kInputScale}));
    return m.Pair(sum, {kOutputScale});
  });
  Check(
      "levels that are seen keep their rounding",
      [](Model& m, Value x) {
        return m.Quantize(x, m.Floats({kInputScale}), m.Floats({0}), kInt8, -128, 127, "half_away");
      },
      "Floor");
}

TEST(QuantizedOnnxTest, OperatorsWithInexactKernels) {
  Check("softmax",
        [](Model& m, Value x) { return m.Pair(m.Softmax(m.Pair(x, {kInputScale})), {0.0011}); });
  Check("resize", [](Model& m, Value x) {
    const Value larger = m.Resize(m.Pair(x, {kInputScale}), {27, 27}, "linear", "asymmetric");
    return m.Pair(larger, {kInputScale});
  });
}

TEST(QuantizedOnnxTest, Convolutions) {
  const Shape filter = {3, 3, kChannels, kChannels};
  const Numbers scales = PerChannel(1.0 / 128, 1.0 / 1024);
  const Numbers products = PerChannel(kInputScale / 128, kInputScale / 1024);
  Check("for each channel", [&](Model& m, Value x) {
    return m.Convolve(x, m.Weights(filter, scales), m.Bias(products));
  });
  Check("zero points that differ", [&](Model& m, Value x) {
    return m.Convolve(x, m.Weights(filter, scales, PerChannel(-3, 1)), m.Bias(products));
  });
  Check("a bias of another scale", [&](Model& m, Value x) {
    return m.Convolve(x, m.Weights(filter, {1.0 / 128}), m.Bias({1.0 / 1024}));
  });
  Check("a float bias", [&](Model& m, Value x) {
    return m.Convolve(x, m.Weights(filter, {0.25}), m.Floats(PerChannel(1.0 / 512, 1.0 / 256)));
  });
  Check("a float filter", [&](Model& m, Value x) {
    return m.Convolve(x, m.Const(Noise(kFloat32, filter, -1000, 1000, 1.0 / 1024)));
  });
}

TEST(QuantizedOnnxTest, MatrixProducts) {
  for (const bool transposed : {false, true}) {
    Check(transposed ? "scales along the sum" : "scales along the result", [&](Model& m, Value x) {
      const Value weights = m.Weights({kChannels, kChannels}, PerChannel(1.0 / 128, 1.0 / 1024));
      return m.Pair(m.MatMul(m.Pair(x, {kInputScale}), weights, false, transposed), {kOutputScale});
    });
  }
  for (const DType left : {kInt8, kUInt8}) {
    for (const DType right : {kInt8, kUInt8}) {
      Check(
          "integers",
          [&](Model& m, Value x) {
            const Value a = m.Cast(m.Cast(m.Mul(x, 128), kInt32), left);
            const int low = right == kInt8 ? -128 : 0;
            const Value b = m.Const(Noise(right, {kChannels, 20}, low, low + 255));
            return composite::Apply1(m, composite::kIntegerMatMul, {a, b});
          },
          "MatMulInteger");
    }
  }
}

}  // namespace
}  // namespace inlet

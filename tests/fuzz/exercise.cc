#include "tests/fuzz/exercise.h"

#include <random>
#include <vector>

#include "absl/log/check.h"
#include "ir/evaluator.h"
#include "ir/text/printer.h"
#include "tools/onnx/export.h"
#include "tools/stablehlo/export.h"

namespace inlet {

void Exercise(const Module& module, uint64_t seed) {
  ToText(module);
  if (module.level() != Level::kCore) return;
  std::mt19937_64 random(seed);
  const onnx::Target target = {
      .opset = onnx::kOldestOpset +
               static_cast<int>(seed % (onnx::kNewestOpset - onnx::kOldestOpset + 1)),
      .runtime = seed % 4 == 0 ? onnx::Runtime::kGeneric : onnx::Runtime::kOnnxRuntime};
  MemorySink sink;
  onnx::OnnxExporter({.target = target}).Export(module, sink).IgnoreError();
  stablehlo::StableHloExporter().Export(module, sink).IgnoreError();
  std::vector<Tensor> inputs;
  for (const Value input : module.inputs()) {
    Shape shape;
    for (const Dim dim : input.dims())
      shape.push_back(dim.is_static() ? dim.value() : random() % 4);
    const std::optional<int64_t> count = ElementCount(shape);
    if (!count || *count > kFuzzLimits.max_allocated_bytes || !IsData(input.dtype())) return;
    Ints values(*count);
    for (int64_t& value : values) value = static_cast<int64_t>(random() % 6) - 1;
    std::vector<std::string> texts;
    for (const int64_t value : values) texts.push_back(value < 0 ? "" : std::to_string(value));
    inputs.push_back(input.dtype() == DType::kString
                         ? Tensor::FromStrings(shape, texts)
                         : Tensor::FromInts(input.dtype(), shape, values));
  }
  const absl::StatusOr<std::vector<Tensor>> results = Evaluator(module).Run(inputs);
  for (size_t i = 0; results.ok() && i < results->size(); ++i) {
    CHECK((*results)[i].dtype() == module.outputs()[i].dtype()) << "output " << i;
  }
}

}  // namespace inlet

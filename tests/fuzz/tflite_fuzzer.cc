// TensorFlow Lite's files. A seed has a signature for each of its cases, and the input picks one.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "absl/log/check.h"
#include "frontend/frontend.h"
#include "frontend/tflite/model.h"
#include "tests/fuzz/exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string bytes(data, data + size);
  const size_t choice = std::hash<std::string>()(bytes);
  const auto model = inlet::tflite::ReadModel(bytes, nullptr, inlet::kFuzzLimits);
  inlet::ModelSignature signature;
  if (model.ok() && !model->signatures.empty()) {
    signature.key = model->signatures[choice / 210 % model->signatures.size()].key;
  }
  const inlet::LoadOptions options = {.limits = inlet::kFuzzLimits,
                                      .keep_variables = choice % 5 == 0,
                                      .keep_unsupported = choice % 2 == 0,
                                      .optimize = choice % 3 == 0,
                                      .dequantize = choice % 7 == 0};
  const auto module = inlet::Frontend(options).LoadBytes(bytes, signature);
  CHECK(!absl::IsInternal(module.status())) << module.status();
  if (module.ok()) inlet::Exercise(**module, choice);
  return 0;
}

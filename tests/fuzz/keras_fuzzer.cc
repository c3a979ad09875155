// Keras's containers and architectures, and TF.js's JSON. Mutations of JSON work on its values. An
// architecture may name, under the key "weights", a file of testdata/keras that holds its weights.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>
#include <string>

#include "absl/log/check.h"
#include "frontend/frontend.h"
#include "frontend/keras/parse_json.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/json_mutator.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  auto json = inlet::keras::ParseJson(std::string(data, data + size));
  if (seed % 16 == 0 || !json.ok()) return LLVMFuzzerMutate(data, size, max_size);
  std::mt19937 random(seed);
  inlet::MutateJson(*json, random);
  const std::string text = json->ToString();
  return text.size() > max_size ? size : text.copy(reinterpret_cast<char*>(data), max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string bytes(data, data + size);
  const size_t choice = std::hash<std::string>()(bytes);
  inlet::ModelSignature signature;
  if (const auto json = inlet::keras::ParseJson(bytes); json.ok()) {
    const std::string& name = (*json)["weights"].text;
    if (!name.empty() && name.find('/') == name.npos)
      signature.checkpoint = "testdata/keras/" + name;
  }
  const inlet::LoadOptions options = {.limits = inlet::kFuzzLimits,
                                      .verify_checksums = false,
                                      .keep_variables = choice % 5 == 0,
                                      .keep_unsupported = choice % 2 == 0,
                                      .optimize = choice % 3 == 0};
  const auto module = inlet::Frontend(options).LoadBytes(bytes, signature);
  CHECK(!absl::IsInternal(module.status())) << module.status();
  if (module.ok()) inlet::Exercise(**module, choice);
  return 0;
}

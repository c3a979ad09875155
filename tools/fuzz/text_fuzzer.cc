// The text form, through the passes and evaluation.

#include <cstddef>
#include <cstdint>
#include <string>

#include "frontend/frontend.h"
#include "tools/fuzz/exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto module = inlet::Frontend({.limits = inlet::kFuzzLimits, .optimize = size % 2 == 0})
                          .LoadBytes(std::string(data, data + size));
  if (module.ok()) inlet::Exercise(**module, size);
  return 0;
}

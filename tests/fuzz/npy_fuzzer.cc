// NumPy files. What is read must survive being written and read again.

#include <cstddef>
#include <cstdint>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "support/npy.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto tensor = inlet::ParseNpy({reinterpret_cast<const char*>(data), size});
  if (!tensor.ok() || tensor->dtype() == inlet::DType::kString) return 0;
  const auto again = inlet::ParseNpy(absl::StrCat(inlet::NpyHeader(*tensor), tensor->bytes()));
  CHECK(again.ok() && *again == *tensor) << again.status();
  return 0;
}

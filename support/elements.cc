#include "support/elements.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "ir/status.h"

namespace inlet {
namespace {

template <typename Part>
std::complex<double> LoadComplex(const Tensor& tensor, int64_t index) {
  Part parts[2];
  std::memcpy(parts, tensor.bytes().data() + (tensor.is_splat() ? 0 : index * sizeof(parts)),
              sizeof(parts));
  return {parts[0], parts[1]};
}

}  // namespace

std::complex<double> ComplexAt(const Tensor& tensor, int64_t index) {
  if (tensor.dtype() == DType::kComplex64) return LoadComplex<float>(tensor, index);
  if (tensor.dtype() == DType::kComplex128) return LoadComplex<double>(tensor, index);
  return tensor.DoubleAt(index);
}

std::string ElementText(const Tensor& tensor, int64_t index) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::kString) {
    constexpr size_t kMostBytes = 40;
    const std::string_view text = tensor.StringAt(index);
    return Quoted(text.substr(0, kMostBytes)) + (text.size() > kMostBytes ? "..." : "");
  }
  if (dtype == DType::kBool) return tensor.IntAt(index) != 0 ? "true" : "false";
  if (IsSigned(dtype)) return absl::StrCat(tensor.IntAt(index));
  if (IsUnsigned(dtype)) return absl::StrCat(static_cast<uint64_t>(tensor.IntAt(index)));
  const std::complex<double> value = ComplexAt(tensor, index);
  if (IsFloat(dtype)) return absl::StrCat(value.real());
  return absl::StrFormat("%g%+gj", value.real(), value.imag());
}

std::string ElementsText(const Tensor& tensor, int64_t limit) {
  if (tensor.rank() == 0 && tensor.size() == 1) return ElementText(tensor, 0);
  std::string text = "[";
  for (int64_t i = 0; i < std::min(limit, tensor.size()); ++i) {
    absl::StrAppend(&text, i == 0 ? "" : ", ", ElementText(tensor, i));
  }
  return text + (tensor.size() > limit ? ", ...]" : "]");
}

}  // namespace inlet

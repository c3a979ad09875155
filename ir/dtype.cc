#include "ir/dtype.h"

#include <iterator>

namespace inlet {
namespace {

struct Description {
  std::string_view name;
  int bytes;
};

// In the order of DType.
constexpr Description kDescriptions[] = {
    {"unknown", 0},     {"bool", 1},     {"int8", 1},     {"int16", 2},   {"int32", 4},
    {"int64", 8},       {"uint8", 1},    {"uint16", 2},   {"uint32", 4},  {"uint64", 8},
    {"float16", 2},     {"bfloat16", 2}, {"float32", 4},  {"float64", 8}, {"complex64", 8},
    {"complex128", 16}, {"string", 0},   {"resource", 0}, {"variant", 0}, {"control", 0},
};
static_assert(std::size(kDescriptions) == static_cast<size_t>(DType::kControl) + 1);

}  // namespace

int ByteSize(DType dtype) { return kDescriptions[static_cast<int>(dtype)].bytes; }

DType RealPart(DType dtype) {
  if (!IsComplex(dtype)) return dtype;
  return dtype == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
}

std::string_view DTypeName(DType dtype) { return kDescriptions[static_cast<int>(dtype)].name; }

std::optional<DType> ParseDType(std::string_view name) {
  for (size_t i = 0; i < std::size(kDescriptions); ++i) {
    if (kDescriptions[i].name == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

}  // namespace inlet

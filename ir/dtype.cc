#include "ir/dtype.h"

#include <algorithm>
#include <iterator>

namespace inlet {

static_assert(std::size(kDTypeTable) == static_cast<size_t>(DType::kControl) + 1);
static_assert(std::ranges::all_of(kDTypeTable, [](const DTypeProperties& row) {
  return &PropertiesOf(row.dtype) == &row;
}));

DType RealPart(DType dtype) {
  if (!IsComplex(dtype)) return dtype;
  return dtype == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
}

std::optional<DType> ParseDType(std::string_view name) {
  for (const DTypeProperties& row : kDTypeTable) {
    if (row.name == name) return row.dtype;
  }
  return std::nullopt;
}

}  // namespace inlet

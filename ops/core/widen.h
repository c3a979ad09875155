#ifndef INLET_OPS_CORE_WIDEN_H_
#define INLET_OPS_CORE_WIDEN_H_

#include <complex>
#include <cstdint>

#include "ops/core/dispatch.h"

namespace inlet::core {

// The widest dtype of the same family, which holds every value exactly. Bools are unsigned.
constexpr DType Widest(DType dtype) {
  if (IsComplex(dtype)) return DType::kComplex128;
  if (IsFloat(dtype)) return DType::kFloat64;
  return IsSigned(dtype) ? DType::kInt64 : DType::kUInt64;
}

// Returns `visit(elements)`, a status, for a span of the elements of `x` in the widest dtype. Sums
// then lose less, and a kernel is compiled four times instead of thirteen.
template <DTypeSet Set, typename Visitor>
absl::Status VisitWidened(const Tensor& x, Visitor visit) {
  INLET_ASSIGN_OR_RETURN(const Tensor wide, Convert(x, Widest(x.dtype())));
  if constexpr ((Set & kComplexes) != 0) {
    if (IsComplex(x.dtype())) return visit(wide.data<std::complex<double>>());
  }
  if (IsFloat(x.dtype())) return visit(wide.data<double>());
  return IsSigned(x.dtype()) ? visit(wide.data<int64_t>()) : visit(wide.data<uint64_t>());
}

}  // namespace inlet::core

#endif  // INLET_OPS_CORE_WIDEN_H_

#ifndef INLET_OPS_CORE_DISPATCH_H_
#define INLET_OPS_CORE_DISPATCH_H_

#include <cmath>
#include <complex>
#include <concepts>
#include <cstdint>
#include <limits>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "ir/kernel_context.h"
#include "ir/status.h"

// From dtypes to C++ types, for kernels. float16 and bfloat16 have none: see InFloat32.
namespace inlet::core {

// A set of dtypes.
using DTypeSet = uint8_t;
inline constexpr DTypeSet kBools = 1, kSignedInts = 2, kUnsignedInts = 4, kFloats = 8,
                          kComplexes = 16, kStrings = 32;
inline constexpr DTypeSet kIntegers = kSignedInts | kUnsignedInts;
inline constexpr DTypeSet kReals = kIntegers | kFloats;
inline constexpr DTypeSet kInexact = kFloats | kComplexes;
inline constexpr DTypeSet kNumbers = kReals | kComplexes;
inline constexpr DTypeSet kNumeric = kBools | kNumbers;

constexpr bool Contains(DTypeSet set, DType dtype) {
  return (set & ((dtype == DType::kBool ? kBools : 0) | (IsSigned(dtype) ? kSignedInts : 0) |
                 (IsUnsigned(dtype) ? kUnsignedInts : 0) | (IsFloat(dtype) ? kFloats : 0) |
                 (IsComplex(dtype) ? kComplexes : 0) | (dtype == DType::kString ? kStrings : 0))) !=
         0;
}

template <typename T>
concept ComplexNumber = std::same_as<T, std::complex<typename T::value_type>>;

// Returns `visit(T{})`, a status, for the C++ type T of `dtype`. Only `Set` is instantiated.
template <DTypeSet Set, typename Visitor>
absl::Status Dispatch(DType dtype, Visitor visit) {
  if constexpr ((Set & kBools) != 0) {
    if (dtype == DType::kBool) return visit(bool{});
  }
  if constexpr ((Set & kSignedInts) != 0) {
    if (dtype == DType::kInt8) return visit(int8_t{});
    if (dtype == DType::kInt16) return visit(int16_t{});
    if (dtype == DType::kInt32) return visit(int32_t{});
    if (dtype == DType::kInt64) return visit(int64_t{});
  }
  if constexpr ((Set & kUnsignedInts) != 0) {
    if (dtype == DType::kUInt8) return visit(uint8_t{});
    if (dtype == DType::kUInt16) return visit(uint16_t{});
    if (dtype == DType::kUInt32) return visit(uint32_t{});
    if (dtype == DType::kUInt64) return visit(uint64_t{});
  }
  if constexpr ((Set & kFloats) != 0) {
    if (dtype == DType::kFloat32) return visit(float{});
    if (dtype == DType::kFloat64) return visit(double{});
  }
  if constexpr ((Set & kComplexes) != 0) {
    if (dtype == DType::kComplex64) return visit(std::complex<float>{});
    if (dtype == DType::kComplex128) return visit(std::complex<double>{});
  }
  if constexpr ((Set & kStrings) != 0) {
    if (dtype == DType::kString) return visit(String());
  }
  return Invalid("cannot compute with ", dtype);
}

// The elements of a dense tensor as `cast` converts them; the tensor itself if it has that dtype.
absl::StatusOr<Tensor> Convert(const Tensor& tensor, DType dtype);

using KernelFunction = absl::Status (*)(KernelContext&);
absl::Status RunInFloat32(KernelFunction kernel, KernelContext& c);

// `.evaluate = InFloat32<Evaluate>`: the kernel sees float32 in place of each 16-bit float operand
// and result, and those results are rounded afterwards.
template <KernelFunction Evaluate>
absl::Status InFloat32(KernelContext& c) {
  return RunInFloat32(Evaluate, c);
}

// Arithmetic in which integers wrap around.
template <typename T>
T WrappingAdd(T a, T b) {
  if constexpr (std::integral<T>) {
    return static_cast<T>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
  } else {
    return a + b;
  }
}

template <typename T>
T WrappingSub(T a, T b) {
  if constexpr (std::integral<T>) {
    return static_cast<T>(static_cast<uint64_t>(a) - static_cast<uint64_t>(b));
  } else {
    return a - b;
  }
}

template <typename T>
T WrappingMul(T a, T b) {
  if constexpr (std::integral<T>) {
    return static_cast<T>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
  } else {
    return a * b;
  }
}

// As a C++ cast, but defined for every float, and a complex number gives its
// real part.
template <typename To, typename From>
To ConvertElement(From x) {
  if constexpr (ComplexNumber<From> && !ComplexNumber<To>) {
    return ConvertElement<To>(x.real());
  } else if constexpr (ComplexNumber<To> && !ComplexNumber<From>) {
    return static_cast<typename To::value_type>(x);
  } else if constexpr (std::floating_point<From> && std::integral<To> && !std::same_as<To, bool>) {
    // As on x86: through a signed integer, whose lowest value stands for all that does not fit.
    using Signed =
        std::conditional_t<sizeof(To) < 4 || std::same_as<To, int32_t>, int32_t, int64_t>;
    constexpr From kEnd = -static_cast<From>(std::numeric_limits<Signed>::min());
    if (std::same_as<To, uint64_t> && x >= kEnd && x < 2 * kEnd) return static_cast<To>(x);
    return static_cast<To>(x >= -kEnd && x < kEnd ? static_cast<Signed>(x)
                                                  : std::numeric_limits<Signed>::min());
  } else {
    return static_cast<To>(x);
  }
}

// NaN if either is.
template <typename T>
T Larger(T a, T b) {
  return a < b || b != b ? b : a;  // NOLINT(misc-redundant-expression)
}

template <typename T>
T Smaller(T a, T b) {
  return b < a || b != b ? b : a;  // NOLINT(misc-redundant-expression)
}

}  // namespace inlet::core

#endif  // INLET_OPS_CORE_DISPATCH_H_

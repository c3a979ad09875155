#ifndef INLET_IR_DTYPE_H_
#define INLET_IR_DTYPE_H_

#include <cstdint>
#include <optional>
#include <string_view>

namespace inlet {

enum class DType : uint8_t {
  kUnknown,
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
  kComplex64,
  kComplex128,
  // No Tensor and no core value has one of these.
  kString,
  kResource,
  kVariant,
  kControl,  // The result of a node that exists only to be waited for.
};

constexpr bool IsSigned(DType t) { return t >= DType::kInt8 && t <= DType::kInt64; }
constexpr bool IsUnsigned(DType t) { return t >= DType::kUInt8 && t <= DType::kUInt64; }
constexpr bool IsInteger(DType t) { return IsSigned(t) || IsUnsigned(t); }
constexpr bool IsFloat(DType t) { return t >= DType::kFloat16 && t <= DType::kFloat64; }
constexpr bool IsComplex(DType t) { return t == DType::kComplex64 || t == DType::kComplex128; }
constexpr bool IsReal(DType t) { return IsInteger(t) || IsFloat(t); }
constexpr bool IsNumber(DType t) { return IsReal(t) || IsComplex(t); }
constexpr bool IsData(DType t) { return t == DType::kBool || IsNumber(t); }

// Bytes of one element; 0 unless IsData.
int ByteSize(DType dtype);

// The dtype of a complex number's parts; any other dtype is returned as it is.
DType RealPart(DType dtype);

// NumPy's name: "float32".
std::string_view DTypeName(DType dtype);
std::optional<DType> ParseDType(std::string_view name);

template <typename Sink>
void AbslStringify(Sink& sink, DType dtype) {
  sink.Append(DTypeName(dtype));
}

}  // namespace inlet

#endif  // INLET_IR_DTYPE_H_

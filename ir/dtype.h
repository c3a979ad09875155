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
  kString,  // Any bytes, of any length.
  // No Tensor and no core value has one of these.
  kResource,
  kVariant,
  kControl,  // The result of a node that exists only to be waited for.
};

enum class DTypeKind : uint8_t { kBool, kSigned, kUnsigned, kFloat, kComplex, kString, kOther };

struct DTypeProperties {
  DType dtype;
  std::string_view name;
  DTypeKind kind;
  int bytes = 0;
  int fraction_bits = 0;
};

// A row for each dtype, at the place of its number.
inline constexpr DTypeProperties kDTypeTable[] = {
    {DType::kUnknown, "unknown", DTypeKind::kOther},
    {DType::kBool, "bool", DTypeKind::kBool, 1},
    {DType::kInt8, "int8", DTypeKind::kSigned, 1},
    {DType::kInt16, "int16", DTypeKind::kSigned, 2},
    {DType::kInt32, "int32", DTypeKind::kSigned, 4},
    {DType::kInt64, "int64", DTypeKind::kSigned, 8},
    {DType::kUInt8, "uint8", DTypeKind::kUnsigned, 1},
    {DType::kUInt16, "uint16", DTypeKind::kUnsigned, 2},
    {DType::kUInt32, "uint32", DTypeKind::kUnsigned, 4},
    {DType::kUInt64, "uint64", DTypeKind::kUnsigned, 8},
    {DType::kFloat16, "float16", DTypeKind::kFloat, 2, 10},
    {DType::kBFloat16, "bfloat16", DTypeKind::kFloat, 2, 7},
    {DType::kFloat32, "float32", DTypeKind::kFloat, 4, 23},
    {DType::kFloat64, "float64", DTypeKind::kFloat, 8, 52},
    {DType::kComplex64, "complex64", DTypeKind::kComplex, 8, 23},
    {DType::kComplex128, "complex128", DTypeKind::kComplex, 16, 52},
    {DType::kString, "string", DTypeKind::kString, 2 * sizeof(void*)},
    {DType::kResource, "resource", DTypeKind::kOther},
    {DType::kVariant, "variant", DTypeKind::kOther},
    {DType::kControl, "control", DTypeKind::kOther},
};

constexpr const DTypeProperties& PropertiesOf(DType t) { return kDTypeTable[static_cast<int>(t)]; }

constexpr bool IsSigned(DType t) { return PropertiesOf(t).kind == DTypeKind::kSigned; }
constexpr bool IsUnsigned(DType t) { return PropertiesOf(t).kind == DTypeKind::kUnsigned; }
constexpr bool IsInteger(DType t) { return IsSigned(t) || IsUnsigned(t); }
constexpr bool IsFloat(DType t) { return PropertiesOf(t).kind == DTypeKind::kFloat; }
constexpr bool IsComplex(DType t) { return PropertiesOf(t).kind == DTypeKind::kComplex; }
constexpr bool IsReal(DType t) { return IsInteger(t) || IsFloat(t); }
constexpr bool IsNumber(DType t) { return IsReal(t) || IsComplex(t); }
// A number or a bool, which is nothing but its bytes.
constexpr bool IsNumeric(DType t) { return IsNumber(t) || t == DType::kBool; }
// What a tensor can hold: those, and strings.
constexpr bool IsData(DType t) { return PropertiesOf(t).kind != DTypeKind::kOther; }

// Bytes of one element, without a string's characters; 0 unless IsData.
constexpr int ByteSize(DType t) { return PropertiesOf(t).bytes; }
// The bits after the point of a float, or of a complex number's parts: 23 for float32.
constexpr int FractionBits(DType t) { return PropertiesOf(t).fraction_bits; }

// The dtype of a complex number's parts; any other dtype is returned as it is.
DType RealPart(DType dtype);

// NumPy's name: "float32".
constexpr std::string_view DTypeName(DType t) { return PropertiesOf(t).name; }
std::optional<DType> ParseDType(std::string_view name);

template <typename Sink>
void AbslStringify(Sink& sink, DType dtype) {
  sink.Append(DTypeName(dtype));
}

}  // namespace inlet

#endif  // INLET_IR_DTYPE_H_

#include "tools/stablehlo/syntax.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "ir/status.h"
#include "ir/text/printer.h"

namespace inlet::stablehlo {
namespace {

std::string ElementTypeText(DType dtype) {
  if (dtype == DType::kBool) return "i1";
  if (dtype == DType::kBFloat16) return "bf16";
  if (IsComplex(dtype)) return absl::StrCat("complex<", ElementTypeText(RealPart(dtype)), ">");
  return absl::StrCat(IsFloat(dtype) ? "f" : IsSigned(dtype) ? "i" : "ui", 8 * ByteSize(dtype));
}

// With enough digits to give the same bits again. MLIR needs the point.
std::string DecimalText(double number, DType dtype) {
  return absl::StrFormat("%.*e", dtype == DType::kFloat64 ? 16 : 8, number);
}

// Empty if the first element has no decimal form.
std::string FirstElementText(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::kBool) return tensor.IntAt(0) != 0 ? "true" : "false";
  if (IsSigned(dtype)) return absl::StrCat(tensor.IntAt(0));
  if (IsUnsigned(dtype)) return absl::StrCat(static_cast<uint64_t>(tensor.IntAt(0)));
  const bool is_finite = IsFloat(dtype) && std::isfinite(tensor.DoubleAt(0));
  return is_finite ? DecimalText(tensor.DoubleAt(0), dtype) : "";
}

// Unlike Abseil's, this has no table, so that the compiler turns it into vector instructions.
std::string_view ToHex(std::string_view bytes, char* digits) {
  const auto digit = [](uint8_t half) {
    return static_cast<char>(half + (half < 10 ? '0' : 'A' - 10));
  };
  char* next = digits;
  for (const char byte : bytes) {
    *next++ = digit(static_cast<uint8_t>(byte) >> 4);
    *next++ = digit(byte & 15);
  }
  return {digits, 2 * bytes.size()};
}

std::string AttributeText(const Attribute& attribute) {
  switch (attribute.kind()) {
    case Attribute::Kind::kBool:
      return attribute.b() ? "true" : "false";
    case Attribute::Kind::kInt:
      return absl::StrCat(attribute.i(), " : i64");
    case Attribute::Kind::kFloat:
      return std::isfinite(attribute.f())
                 ? DecimalText(attribute.f(), DType::kFloat64) + " : f64"
                 : absl::StrFormat("0x%X : f64", std::bit_cast<uint64_t>(attribute.f()));
    case Attribute::Kind::kString:
      return StringText(attribute.s());
    case Attribute::Kind::kInts:
      return ListText(attribute.ints());
    default:
      return StringText(ToText(attribute));
  }
}

}  // namespace

TensorType TypeOf(Value value) { return {value.dtype(), *value.type().StaticShape()}; }

std::string TypeText(const TensorType& type) {
  return absl::StrCat("tensor<", absl::StrJoin(type.shape, "x"), type.shape.empty() ? "" : "x",
                      ElementTypeText(type.dtype), ">");
}

std::string StringText(std::string_view text) {
  return absl::StrCat("\"", absl::StrReplaceAll(Printable(text), {{"\\", "\\\\"}, {"\"", "\\\""}}),
                      "\"");
}

std::string ListText(absl::Span<const int64_t> numbers) {
  return absl::StrCat("[", absl::StrJoin(numbers, ", "), "]");
}

std::string ArrayText(absl::Span<const int64_t> numbers) {
  return absl::StrCat("array<i64", numbers.empty() ? "" : ": ", absl::StrJoin(numbers, ", "), ">");
}

std::string DictionaryText(const Attributes& attributes) {
  std::vector<std::string> entries;
  for (const auto& [name, value] : attributes.entries()) {
    entries.push_back(absl::StrCat(StringText(name), " = ", AttributeText(value)));
  }
  return absl::StrCat("{", absl::StrJoin(entries, ", "), "}");
}

std::string LocationText(Origin origin) {
  std::vector<std::string> names = origin.Names();
  for (std::string& name : names) name = StringText(name);
  if (names.size() > 1) return absl::StrCat("loc(fused[", absl::StrJoin(names, ", "), "])");
  return absl::StrCat("loc(", names.empty() ? "unknown" : names[0], ")");
}

void WriteElements(const Tensor& tensor, Sink& sink) {
  if (tensor.size() == 0) return sink.Write("dense<>");
  if (tensor.size() == 1 || tensor.is_splat()) {
    const std::string element = FirstElementText(tensor);
    if (!element.empty()) return sink.Print("dense<", element, ">");
  }
  // A piece and its digits stay in the processor's cache.
  constexpr size_t kPiece = 128 << 10;
  const std::string_view bytes = tensor.bytes();
  std::string digits(2 * std::min(kPiece, bytes.size()), '0');
  sink.Write("dense<\"0x");
  for (size_t start = 0; start < bytes.size(); start += kPiece) {
    sink.Write(ToHex(bytes.substr(start, kPiece), digits.data()));
  }
  sink.Write("\">");
}

}  // namespace inlet::stablehlo

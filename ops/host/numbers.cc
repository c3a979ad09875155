// Numbers to and from text.

#include "absl/strings/numbers.h"

#include <algorithm>
#include <limits>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "ops/host/kernels.h"

namespace inlet::host {
namespace {

constexpr int64_t kWidest = 1 << 20;

absl::Status InferFormatNumber(TypeContext& c) {
  INLET_RETURN_IF_ERROR(core::CheckDType(c, 0, core::kReals));  // C1
  const FormatNumber format(c.attrs());
  INLET_REQUIRE(
      format.flag().size() <= 1 && format.flag().find_first_not_of(" +-0#") == std::string::npos,
      Excerpt(format.flag()), " is not a flag of printf");  // C2
  INLET_REQUIRE(std::min(format.width(), format.precision()) >= 0 &&
                    std::max(format.width(), format.precision()) <= kWidest,
                "the width and the precision must be from 0 to ", kWidest);  // C3
  return c.Result(c.operand(0).WithDType(DType::kString));
}

absl::Status EvaluateFormatNumber(KernelContext& c) {
  const FormatNumber format(c.attrs());
  const Tensor& x = c.operand(0);
  std::string spec = "%" + format.flag();
  if (format.width() > 0) absl::StrAppend(&spec, format.width());
  if (IsFloat(x.dtype())) {
    absl::StrAppend(&spec, ".", format.precision());
    spec += "feg"[static_cast<int>(format.notation())];
  } else {
    spec += IsSigned(x.dtype()) ? 'd' : 'u';
  }
  const absl::UntypedFormatSpec parsed(spec);
  return MakeStrings(c, [&](int64_t i) -> absl::StatusOr<std::string> {
    std::string text;
    const auto print = [&](auto number) {
      return absl::FormatUntyped(&text, parsed, {absl::FormatArg(number)});
    };
    INLET_REQUIRE(IsFloat(x.dtype())            ? print(x.DoubleAt(i))
                  : x.dtype() == DType::kUInt64 ? print(x.data<uint64_t>()[i])
                                                : print(x.IntAt(i)),
                  "cannot print with ", spec);
    return text;
  });
}

absl::Status InferParseNumber(TypeContext& c) {
  const DType dtype = ParseNumber(c.attrs()).dtype();
  INLET_REQUIRE(IsReal(dtype) && ByteSize(dtype) >= 4, "cannot parse ", dtype);  // C2
  return InferForEachString(c, dtype);                                           // C1
}

absl::Status EvaluateParseNumber(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  const auto parse = [&]<typename T>(bool (*read)(std::string_view, T*)) -> absl::Status {
    for (int64_t i = 0; i < result->size(); ++i) {
      const std::string_view text = c.operand(0).StringAt(i);
      INLET_REQUIRE(read(text, &result->mutable_data<T>()[i]), Excerpt(text), " is no ",
                    result->dtype());
    }
    return absl::OkStatus();
  };
  switch (result->dtype()) {
    case DType::kFloat32:
      return parse(absl::SimpleAtof);
    case DType::kFloat64:
      return parse(absl::SimpleAtod);
    case DType::kInt32:
      return parse(absl::SimpleAtoi<int32_t>);
    case DType::kInt64:
      return parse(absl::SimpleAtoi<int64_t>);
    case DType::kUInt32:
      return parse(absl::SimpleAtoi<uint32_t>);
    default:
      return parse(absl::SimpleAtoi<uint64_t>);
  }
}

std::string ElementText(const Tensor& x, int64_t i) {
  if (x.dtype() == DType::kString) {
    return absl::StrCat("\"", absl::Utf8SafeCEscape(x.StringAt(i)), "\"");
  }
  if (x.dtype() == DType::kUInt64) return absl::StrCat(x.data<uint64_t>()[i]);
  if (!IsFloat(x.dtype())) return absl::StrCat(x.IntAt(i));
  // The short form, if it reads back as the same number.
  const double number = x.DoubleAt(i);
  if (std::isnan(number)) return std::signbit(number) ? "-nan" : "nan";
  const bool is_double = x.dtype() == DType::kFloat64;
  const std::string text = absl::StrFormat("%.*g", is_double ? 15 : 6, number);
  double read = 0;
  const bool is_exact =
      absl::SimpleAtod(text, &read) && (is_double ? read : static_cast<float>(read)) == number;
  return is_exact ? text : absl::StrFormat("%.*g", is_double ? 17 : 9, number);
}

// Appends the part of `x` that has the number `index` among those with `axis` coordinates.
absl::Status AppendSummary(const KernelContext& c, int axis, int64_t index, int64_t edge,
                           std::string& text) {
  const Tensor& x = c.operand(0);
  INLET_RETURN_IF_ERROR(c.CheckBytes(std::ssize(text)));
  if (axis == x.rank()) {
    text += ElementText(x, index);
    return absl::OkStatus();
  }
  const int inner = x.rank() - axis - 1;
  const std::string gap = inner == 0 ? " " : std::string(inner, '\n') + std::string(axis + 1, ' ');
  const int64_t size = x.dim(axis);
  text += '[';
  for (int64_t i = 0; i < size; ++i) {
    if (i == edge && size - edge > edge) {
      absl::StrAppend(&text, gap, "...");
      i = size - edge - 1;
      continue;
    }
    if (i > 0) text += gap;
    INLET_RETURN_IF_ERROR(AppendSummary(c, axis + 1, index * size + i, edge, text));
  }
  text += ']';
  return absl::OkStatus();
}

absl::Status InferSummarize(TypeContext& c) {
  INLET_RETURN_IF_ERROR(core::CheckDType(c, 0, core::kBools | core::kReals | core::kStrings));
  return c.Result(Type::Scalar(DType::kString));
}

absl::Status EvaluateSummarize(KernelContext& c) {
  const int64_t edge = Summarize(c.attrs()).edge();
  std::string text;
  INLET_RETURN_IF_ERROR(AppendSummary(c, 0, 0, edge < 0 ? c.operand(0).size() : edge, text));
  c.SetResult(0, Tensor::FromStrings({}, {std::move(text)}));
  return absl::OkStatus();
}

}  // namespace

constinit const OpDef kFormatNumber = Define<FormatNumber>(
    "format_number", "result", InferFormatNumber, EvaluateFormatNumber,
    R"(Each number as C's `printf` writes it with that `flag` and `width`. Integers are decimal. Floats
also take the `precision`, and the three notations are `%f`, `%e` and `%g`.

(C1) `x` holds integers or floats.
(C2) `flag` is empty, a space, or one of `+-0#`.
(C3) `width` and `precision` are from 0 to 1048576.)");

constinit const OpDef kParseNumber = Define<ParseNumber>(
    "parse_number", "result", InferParseNumber, EvaluateParseNumber,
    R"(The number that each string spells, between any ASCII whitespace. Integers are decimal and must
fit. Floats are read as by C's `strtod`. Any other string is an error.)" INLET_X_HOLDS_STRINGS R"(
(C2) `dtype` is an integer or a float of 32 or 64 bits.)");

constinit const OpDef kSummarize = Define<Summarize>(
    "summarize", "result", InferSummarize, EvaluateSummarize,
    R"(A scalar string that shows `x` as `tf.print` does, such as `[1 2 ... 8 9]`. Each axis shows its
first and last `edge` entries, or all if that is negative.

(C1) `x` holds no complex numbers.)");

}  // namespace inlet::host

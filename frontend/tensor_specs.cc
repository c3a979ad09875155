#include "frontend/tensor_specs.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "ir/status.h"

namespace inlet {
namespace {

absl::StatusOr<Dim> DimOf(const DimSpec& spec, Context& context) {
  if (const std::string* symbol = std::get_if<std::string>(&spec)) {
    INLET_REQUIRE(SymbolTable().Fresh(*symbol).symbol_name() == *symbol, Quoted(*symbol),
                  " cannot name a size, since expressions use that word");
    return context.symbols().Named(*symbol);
  }
  const int64_t size = std::get<int64_t>(spec);
  if (size == kAnySize) return Dim::Unknown();
  INLET_REQUIRE(size >= 0 && size <= Dim::kLargest, "no tensor can have the size ", size);
  return Dim(size);
}

}  // namespace

absl::StatusOr<Type> ApplySpec(const Type& known, const TensorSpec& spec, bool may_override,
                               Context& context) {
  const DType dtype = spec.dtype != DType::kUnknown ? spec.dtype : known.dtype();
  INLET_REQUIRE(known.dtype() == dtype || known.dtype() == DType::kUnknown, "it is ", known.dtype(),
                ", not ", dtype);
  if (!spec.shape) return known.WithDType(dtype);
  const int rank = static_cast<int>(spec.shape->size());
  Dims stated;
  Dims dims;
  for (const DimSpec& size : *spec.shape) {
    INLET_ASSIGN_OR_RETURN(const Dim dim, DimOf(size, context));
    const Dim old = known.rank() == rank ? known.dim(std::ssize(dims)) : Dim::Unknown();
    stated.push_back(dim);
    dims.push_back(dim.is_unknown() || (old.is_static() && !may_override) ? old : dim);
  }
  INLET_REQUIRE(may_override || Compatible(known, Type(dtype, stated)), "the shape ",
                ToString(stated), " contradicts the file's ", ToString(known.dims()));
  return Type(dtype, dims);
}

absl::StatusOr<Tensor> ParseLiteral(std::string_view text, const Type& type) {
  const DType dtype = type.dtype();
  INLET_REQUIRE(IsData(dtype), "a tensor of type ", dtype, " cannot be set");
  if (dtype == DType::kString) {
    INLET_REQUIRE(type.rank() <= 0 || type.StaticShape(), "one string is not of type ", type);
    return Tensor::Splat(Tensor::FromStrings({}, {std::string(text)}),
                         type.StaticShape().value_or(Shape()));
  }
  std::string_view list = absl::StripAsciiWhitespace(text);
  const bool is_list = list.starts_with('[') && list.ends_with(']');
  if (is_list) list = list.substr(1, list.size() - 2);
  Ints ints;
  std::vector<double> doubles;
  for (const std::string_view word : absl::StrSplit(list, ',', absl::SkipWhitespace())) {
    bool flag = false;
    const bool is_valid = dtype == DType::kBool
                              ? absl::SimpleAtob(absl::StripAsciiWhitespace(word), &flag)
                          : IsInteger(dtype) ? absl::SimpleAtoi(word, &ints.emplace_back())
                                             : absl::SimpleAtod(word, &doubles.emplace_back());
    INLET_REQUIRE(is_valid, Quoted(word), " is not a value of type ", dtype);
    if (dtype == DType::kBool) ints.push_back(flag ? 1 : 0);
  }
  const auto count = std::ssize(ints) + std::ssize(doubles);
  INLET_REQUIRE(is_list || count == 1, Quoted(text), " is not a value of type ", dtype);
  const Shape shape = is_list ? Shape{count} : Shape{};
  Tensor tensor = ints.empty() ? Tensor::FromDoubles(dtype, shape, doubles)
                               : Tensor::FromInts(dtype, shape, ints);
  INLET_REQUIRE(ints.empty() || tensor.ToInts() == ints, Quoted(text), " does not fit in ", dtype);
  if (const std::optional<Shape> whole = type.StaticShape()) {
    if (!is_list) return Tensor::Splat(tensor, *whole);
    if (ElementCount(*whole) == count) return tensor.Reshaped(*whole);
  }
  INLET_REQUIRE(Compatible(Type::Of(tensor), type), Quoted(text), " is not of type ", type);
  return tensor;
}

}  // namespace inlet

#include "ir/text/literal_parser.h"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "ir/internal/dim_expression.h"
#include "ir/text/elements.h"

namespace inlet::text {
namespace {

using Kind = Attribute::Kind;

template <typename T, typename Get>
std::vector<T> Collect(const std::vector<Attribute>& items, Get get) {
  std::vector<T> values;
  values.reserve(items.size());
  for (const Attribute& item : items) values.push_back(std::invoke(get, item));
  return values;
}

}  // namespace

Type LiteralParser::ParseType() {
  const DType dtype = ParseDTypeName();
  in_.Expect("[");
  if (in_.Accept("*")) {
    in_.Expect("]");
    return Type(dtype);
  }
  Dims dims;
  in_.List("]", [&] { dims.push_back(ParseSum(0)); });
  return {dtype, std::move(dims)};
}

Dim LiteralParser::ParseSum(int depth) {
  Dim sum = ParseProduct(depth);
  while (true) {
    if (in_.Accept("+")) {
      sum = sum + ParseProduct(depth);
    } else if (in_.Accept("-")) {
      sum = sum - ParseProduct(depth);
    } else {
      return sum;
    }
  }
}

Dim LiteralParser::ParseProduct(int depth) {
  Dim product = ParseFactor(depth);
  while (true) {
    if (in_.Accept("*")) {
      product = product * ParseFactor(depth);
    } else if (in_.Accept("//")) {
      product = FloorDiv(product, ParseFactor(depth));
    } else if (in_.Accept("%")) {
      product = Mod(product, ParseFactor(depth));
    } else {
      return product;
    }
  }
}

Dim LiteralParser::ParseFactor(int depth) {
  const size_t start = in_.position();
  if (!in_.Require(depth < kMaxDimLeaves, start, "this dimension nests too deeply")) return {};
  if (in_.Accept("?")) return Dim::Unknown();
  if (in_.Accept("-")) return -ParseFactor(depth + 1);
  if (in_.Accept("(")) {
    const Dim inner = ParseSum(depth + 1);
    in_.Expect(")");
    return inner;
  }
  const std::string_view word = in_.Word("a dimension");
  if (int64_t value = 0; !IsIdentifier(word)) {
    in_.Require(absl::SimpleAtoi(word, &value) && value <= Dim::kLargest, start, Quoted(word),
                " is no size");
    return value;
  }
  if (in_.Accept("(")) return ParseCall(word, start, depth + 1);
  Dim& symbol = written_symbols_[word];
  if (symbol.is_unknown()) symbol = symbols_.Fresh(word);
  return symbol;
}

Dim LiteralParser::ParseCall(std::string_view function, size_t start, int depth) {
  in_.Require(function == "min" || function == "max" || function == "broadcast", start,
              "a dimension may use min, max and broadcast, but not ", Quoted(function));
  const auto combine = function == "min" ? Min : function == "max" ? Max : Broadcast;
  Dim result = ParseSum(depth);
  while (in_.Accept(",")) result = combine(result, ParseSum(depth));
  in_.Expect(")");
  return result;
}

DType LiteralParser::ParseDTypeName() {
  const std::optional<DType> dtype = ParseDType(in_.PeekWord());
  if (!dtype) in_.FailExpecting("a dtype such as float32");
  in_.Word("a dtype");
  return dtype.value_or(DType::kUnknown);
}

int64_t LiteralParser::ParseInteger() {
  const size_t start = in_.position();
  const std::string_view text = in_.Number();
  int64_t value = 0;
  in_.Require(absl::SimpleAtoi(text, &value), start, Quoted(text), " is no 64-bit integer");
  return value;
}

PartialShape LiteralParser::ParseShape() {
  in_.Expect("[");
  if (in_.Accept("*")) {
    in_.Expect("]");
    return std::nullopt;
  }
  Ints sizes;
  in_.List("]", [&] { sizes.push_back(in_.Accept("?") ? -1 : ParseInteger()); });
  return sizes;
}

Tensor LiteralParser::ParseTensor() {
  const size_t start = in_.position();
  const Type type = ParseType();
  const std::optional<Shape> shape = type.StaticShape();
  if (!in_.Require(IsData(type.dtype()) && shape && ElementCount(*shape), start,
                   "no tensor can have the type ", type)) {
    return {};
  }
  absl::StatusOr<Tensor> tensor =
      in_.Accept("@") ? ParseOffset(type.dtype(), *shape) : ParseElements(type.dtype(), *shape);
  return in_.Check(start, tensor.status()) ? *std::move(tensor) : Tensor();
}

absl::StatusOr<Tensor> LiteralParser::ParseOffset(DType dtype, const Shape& shape) {
  const int64_t offset = ParseInteger();
  INLET_REQUIRE(side_file_ != nullptr, "this tensor is in a side file, but the text names none");
  const std::string_view all = side_file_->bytes();
  const int64_t size = ElementCount(shape).value_or(0) * ByteSize(dtype);
  INLET_REQUIRE(offset >= 0 && offset <= std::ssize(all) - size,
                "this tensor lies outside the side file, which has only ", all.size(), " bytes");
  return Tensor::View(dtype, shape, all.substr(offset, size), side_file_);
}

absl::StatusOr<Tensor> LiteralParser::ParseElements(DType dtype, const Shape& shape) {
  in_.Expect("{");
  INLET_REQUIRE(!in_.Accept("..."),
                "this tensor's elements were left out; export the text to a file to keep them");
  std::string bytes;
  std::vector<std::string> strings;
  const auto read = [&] {
    const size_t start = in_.position();
    const std::string_view text = in_.Number();
    const std::optional<std::string> element = ParseElement(RealPart(dtype), text);
    in_.Require(element.has_value(), start, Quoted(text), " is no ", RealPart(dtype));
    bytes += element.value_or("");
  };
  in_.List("}", [&] {
    if (dtype == DType::kString) return strings.push_back(in_.String());
    if (!IsComplex(dtype)) return read();
    in_.Expect("(");
    read();
    in_.Expect(",");
    read();
    in_.Expect(")");
  });
  INLET_RETURN_IF_ERROR(in_.status());
  const int64_t count = std::ssize(strings) + std::ssize(bytes) / ByteSize(dtype);
  const int64_t expected = ElementCount(shape).value_or(0);
  INLET_REQUIRE(count == expected || count == 1, "this tensor needs ", expected,
                " elements, or one that repeats, but has ", count);
  INLET_ASSIGN_OR_RETURN(Tensor tensor, strings.empty()
                                            ? Tensor::Allocate(dtype, {count})
                                            : Tensor::FromStrings({count}, std::move(strings)));
  std::ranges::copy(bytes, tensor.mutable_bytes());
  return count == expected ? tensor.Reshaped(shape) : Tensor::Splat(tensor, shape);
}

Attribute LiteralParser::ParseAttribute() {
  if (in_.Peek() == '[') return ParseList(std::nullopt);
  const size_t start = in_.position();
  if (!in_.AcceptWord("list")) return ParseSingle();
  in_.Expect("(");
  const std::optional<Kind> kind = ParseKind(in_.Word("a kind"));
  in_.Require(kind.has_value(), start, "a list holds int, float, string, type or shape");
  in_.Expect(")");
  return ParseList(kind);
}

Attribute LiteralParser::ParseSingle() {
  const size_t start = in_.position();
  if (in_.Peek() == '"') return in_.String();
  if (in_.AcceptWord("true")) return true;
  if (in_.AcceptWord("false")) return false;
  if (in_.AcceptWord("none")) return Tensor();
  if (in_.AcceptWord("shape")) return ParseShape();
  if (ParseDType(in_.PeekWord())) {
    const DType dtype = ParseDTypeName();
    if (in_.Peek() != '[') return dtype;
    in_.Rewind(start);
    return ParseTensor();
  }
  const std::string_view text = in_.Number();
  if (text.find_first_not_of("+-0123456789") == std::string_view::npos) {
    in_.Rewind(start);
    return ParseInteger();
  }
  const std::optional<double> value = ParseFloat(text);
  in_.Require(value.has_value(), start, Quoted(text), " is no value; a string needs double quotes");
  return value.value_or(0);
}

Attribute LiteralParser::ParseList(std::optional<Kind> kind) {
  const size_t start = in_.position();
  std::vector<Attribute> items;
  in_.Expect("[");
  in_.List("]", [&] {
    const size_t item_start = in_.position();
    const Kind item = items.emplace_back(ParseSingle()).kind();
    if (!kind) kind = item;
    in_.Require(item == kind, item_start, "this list holds items of kind ", KindName(*kind),
                ", not ", KindName(item));
  });
  if (!in_.ok()) return false;  // The last item may be of another kind.
  // clang-format off
  switch (kind.value_or(Kind::kInt)) {
    case Kind::kInt: return Collect<int64_t>(items, &Attribute::i);
    case Kind::kFloat: return Collect<double>(items, &Attribute::f);
    case Kind::kString: return Collect<std::string>(items, &Attribute::s);
    case Kind::kDType: return Collect<DType>(items, &Attribute::dtype);
    case Kind::kShape: return Collect<PartialShape>(items, &Attribute::shape);
    default: break;
  }
  // clang-format on
  in_.Require(false, start, "a list holds int, float, string, type or shape");
  return false;
}

}  // namespace inlet::text

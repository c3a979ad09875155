#include "frontend/tensorflow/decode.h"

#include <algorithm>
#include <climits>
#include <memory>

#include "absl/strings/cord.h"
#include "absl/strings/str_join.h"
#include "google/protobuf/io/coded_stream.h"
#include "ir/status.h"

namespace inlet {
namespace {

constexpr int kRefOffset = proto::DT_FLOAT_REF - proto::DT_FLOAT;
// Values that a constant only implies cost memory but no bytes of the file.
constexpr int64_t kMaxImpliedBytes = 256 << 20;

absl::StatusOr<Tensor> FromContent(DType dtype, Shape shape, const absl::Cord& content) {
  auto owner = std::make_shared<absl::Cord>(content);
  const std::string_view bytes = owner->Flatten();
  return Tensor::View(dtype, std::move(shape), bytes, std::move(owner));
}

// `values` lists the first elements, each as one `Part` or, if complex, two. The last one repeats.
template <typename Part, typename List>
absl::StatusOr<Tensor> FromList(DType dtype, Shape shape, int64_t count, const List& values,
                                const Limits& limits) {
  const int parts = IsComplex(dtype) ? 2 : 1;
  INLET_REQUIRE(values.size() % parts == 0, "a complex tensor lists an odd number of parts");
  // Like TensorFlow, ignore values past the end.
  const int64_t listed = std::min<int64_t>(values.size() / parts, count);
  const bool splat = listed <= 1 && count > 1;
  const int64_t budget = std::min(limits.max_allocated_bytes, kMaxImpliedBytes);
  INLET_REQUIRE(splat || count - listed <= budget / ByteSize(dtype), "a tensor of shape [",
                absl::StrJoin(shape, ", "), "] lists only ", listed,
                " values, and is too large to fill");
  INLET_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype, splat ? Shape() : shape));
  Part* out = reinterpret_cast<Part*>(tensor.mutable_bytes());
  for (int i = 0; i < listed * parts; ++i) out[i] = static_cast<Part>(values[i]);
  if (splat) return Tensor::Splat(tensor, std::move(shape));
  for (int64_t i = listed * parts; listed > 0 && i < count * parts; ++i) out[i] = out[i - parts];
  return tensor;
}

template <typename Out, typename List, typename Convert>
Attribute Map(const List& list, Convert convert) {
  std::vector<Out> out;
  out.reserve(list.size());
  for (const auto& item : list) out.push_back(convert(item));
  return Attribute(std::move(out));
}

absl::StatusOr<Attribute> DecodeList(const proto::AttrValue::ListValue& list) {
  const auto same = [](const auto& item) { return item; };
  if (!list.s().empty()) return Map<std::string>(list.s(), same);
  if (!list.f().empty()) return Map<double>(list.f(), same);
  if (!list.b().empty()) return Map<int64_t>(list.b(), same);
  if (!list.shape().empty()) return Map<PartialShape>(list.shape(), DecodeShape);
  if (!list.type().empty()) {
    return Map<DType>(list.type(),
                      [](int type) { return DecodeDType(static_cast<proto::DataType>(type)); });
  }
  if (!list.func().empty()) {
    return Map<std::string>(list.func(), [](const proto::NameAttrList& f) { return f.name(); });
  }
  INLET_REQUIRE(list.tensor().empty(), "a list of tensors is not supported");
  return Map<int64_t>(list.i(), same);
}

}  // namespace

absl::StatusOr<Tensor> DecodeStrings(Shape shape, std::string_view bytes, size_t gap) {
  google::protobuf::io::CodedInputStream stream(
      reinterpret_cast<const uint8_t*>(bytes.data()),
      static_cast<int>(std::min<size_t>(bytes.size(), INT_MAX)));
  const int64_t count = ElementCount(shape).value_or(0);
  std::vector<uint64_t> lengths;
  while (std::ssize(lengths) < count) {
    INLET_REQUIRE(stream.ReadVarint64(&lengths.emplace_back()), "its strings are damaged");
  }
  INLET_REQUIRE(stream.CurrentPosition() + gap <= bytes.size(), "its strings are damaged");
  bytes.remove_prefix(stream.CurrentPosition() + gap);
  std::vector<std::string> strings;
  for (const uint64_t length : lengths) {
    INLET_REQUIRE(length <= bytes.size(), "its strings are damaged");
    strings.emplace_back(bytes.substr(0, length));
    bytes.remove_prefix(length);
  }
  INLET_REQUIRE(bytes.empty(), "its strings are damaged");
  return Tensor::FromStrings(std::move(shape), std::move(strings));
}

DType DecodeDType(proto::DataType dtype) {
  switch (dtype > kRefOffset ? dtype - kRefOffset : dtype) {
      // clang-format off
    case proto::DT_BOOL: return DType::kBool;
    case proto::DT_INT8: case proto::DT_QINT8: return DType::kInt8;
    case proto::DT_INT16: case proto::DT_QINT16: return DType::kInt16;
    case proto::DT_INT32: case proto::DT_QINT32: return DType::kInt32;
    case proto::DT_INT64: return DType::kInt64;
    case proto::DT_UINT8: case proto::DT_QUINT8: return DType::kUInt8;
    case proto::DT_UINT16: case proto::DT_QUINT16: return DType::kUInt16;
    case proto::DT_UINT32: return DType::kUInt32;
    case proto::DT_UINT64: return DType::kUInt64;
    case proto::DT_HALF: return DType::kFloat16;
    case proto::DT_BFLOAT16: return DType::kBFloat16;
    case proto::DT_FLOAT: return DType::kFloat32;
    case proto::DT_DOUBLE: return DType::kFloat64;
    case proto::DT_COMPLEX64: return DType::kComplex64;
    case proto::DT_COMPLEX128: return DType::kComplex128;
    case proto::DT_STRING: return DType::kString;
    case proto::DT_RESOURCE: return DType::kResource;
    case proto::DT_VARIANT: return DType::kVariant;
    default: return DType::kUnknown;
      // clang-format on
  }
}

PartialShape DecodeShape(const proto::TensorShapeProto& shape) {
  if (shape.unknown_rank()) return std::nullopt;
  Ints sizes;
  sizes.reserve(shape.dim_size());
  for (const auto& dim : shape.dim()) sizes.push_back(std::max<int64_t>(dim.size(), -1));
  return sizes;
}

std::string ShapeText(const PartialShape& shape) {
  if (!shape) return "[*]";
  const auto append = [](std::string* out, int64_t size) {
    absl::StrAppend(out, size < 0 ? "?" : absl::StrCat(size));
  };
  return absl::StrCat("[", absl::StrJoin(*shape, ", ", append), "]");
}

bool Fits(const PartialShape& declared, absl::Span<const int64_t> shape) {
  const auto agree = [](int64_t a, int64_t b) { return a < 0 || b < 0 || a == b; };
  return !declared || std::ranges::equal(*declared, shape, agree);
}

absl::StatusOr<Tensor> DecodeTensor(const proto::TensorProto& tensor, const Limits& limits) {
  const DType dtype = DecodeDType(tensor.dtype());
  INLET_REQUIRE(IsData(dtype), "a constant of type ",
                proto::DataType_IsValid(tensor.dtype())
                    ? std::string(proto::DataType_Name(tensor.dtype()))
                    : absl::StrCat(static_cast<int>(tensor.dtype())),
                " is not supported");
  INLET_REQUIRE(!tensor.tensor_shape().unknown_rank(), "a tensor has an unknown rank");
  INLET_REQUIRE(tensor.tensor_shape().dim_size() <= limits.max_rank, "a tensor has rank ",
                tensor.tensor_shape().dim_size(), "; the limit is ", limits.max_rank);
  Shape shape;
  for (const auto& dim : tensor.tensor_shape().dim()) shape.push_back(dim.size());
  const std::optional<int64_t> count = ElementCount(shape);
  INLET_REQUIRE(count, "a tensor's shape [", absl::StrJoin(shape, ", "),
                "] is negative or too large");

  if (const absl::Cord& content = tensor.tensor_content(); !content.empty() && *count > 0) {
    if (dtype == DType::kString) return DecodeStrings(std::move(shape), std::string(content), 0);
    const int64_t needed = *count * ByteSize(dtype);
    INLET_REQUIRE(content.size() == needed, "a tensor of type ", dtype, "[",
                  absl::StrJoin(shape, ", "), "] needs ", needed, " bytes, but has ",
                  content.size());
    return FromContent(dtype, std::move(shape), content);
  }
  const auto from = [&]<typename Part>(Part, const auto& values) {
    return FromList<Part>(dtype, std::move(shape), *count, values, limits);
  };
  switch (dtype) {
      // clang-format off
    case DType::kBool: return from(bool{}, tensor.bool_val());
    case DType::kInt8: case DType::kUInt8: return from(uint8_t{}, tensor.int_val());
    case DType::kInt16: case DType::kUInt16: return from(uint16_t{}, tensor.int_val());
    case DType::kInt32: return from(int32_t{}, tensor.int_val());
    case DType::kInt64: return from(int64_t{}, tensor.int64_val());
    case DType::kUInt32: return from(uint32_t{}, tensor.uint32_val());
    case DType::kUInt64: return from(uint64_t{}, tensor.uint64_val());
    case DType::kFloat16: case DType::kBFloat16: return from(uint16_t{}, tensor.half_val());
    case DType::kFloat32: return from(float{}, tensor.float_val());
    case DType::kFloat64: return from(double{}, tensor.double_val());
    case DType::kComplex64: return from(float{}, tensor.scomplex_val());
    case DType::kString: return from(String(), tensor.string_val());
    default: return from(double{}, tensor.dcomplex_val());
      // clang-format on
  }
}

absl::StatusOr<Attribute> DecodeAttribute(const proto::AttrValue& value, const Limits& limits) {
  switch (value.value_case()) {
    case proto::AttrValue::kList:
      return DecodeList(value.list());
    case proto::AttrValue::kS:
      return Attribute(value.s());
    case proto::AttrValue::kI:
      return Attribute(value.i());
    case proto::AttrValue::kF:
      return Attribute(double{value.f()});
    case proto::AttrValue::kB:
      return Attribute(value.b());
    case proto::AttrValue::kType:
      return Attribute(DecodeDType(value.type()));
    case proto::AttrValue::kShape:
      return Attribute(DecodeShape(value.shape()));
    case proto::AttrValue::kFunc:
      return Attribute(value.func().name());
    case proto::AttrValue::kTensor: {
      INLET_ASSIGN_OR_RETURN(Tensor tensor, DecodeTensor(value.tensor(), limits));
      return Attribute(std::move(tensor));
    }
    case proto::AttrValue::kPlaceholder:
      return Invalid("nothing gives a value to ", Quoted(value.placeholder()));
    default:
      return Invalid("it has no value");
  }
}

const proto::AttrValue& FindAttr(const proto::NodeDef& node, std::string_view name) {
  // As in a map, the last of equal keys counts.
  for (int i = node.attr_size() - 1; i >= 0; --i) {
    if (node.attr(i).key() == name) return node.attr(i).value();
  }
  return proto::AttrValue::default_instance();
}

}  // namespace inlet

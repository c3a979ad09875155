#include "tools/onnx/encoding.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/cord.h"
#include "ir/status.h"
#include "tools/onnx/export.h"

namespace inlet::onnx {
namespace {

// Smaller tensors stay in the model, where shape inference can read them.
constexpr size_t kMinExternalBytes = 1024;
// So that a runtime can map each tensor.
constexpr size_t kExternalAlignment = 4096;

int DataTypeNumber(DType dtype) {
  using enum DType;
  constexpr DType kByNumber[] = {kUnknown, kFloat32, kUInt8,     kInt8,       kUInt16,  kInt16,
                                 kInt32,   kInt64,   kString,    kBool,       kFloat16, kFloat64,
                                 kUInt32,  kUInt64,  kComplex64, kComplex128, kBFloat16};
  return static_cast<int>(std::ranges::find(kByNumber, dtype) - std::begin(kByNumber));
}

// Returns the content of the file `location`.
absl::Cord MoveWeightsOut(GraphProto& graph, const std::string& location) {
  const std::string zeros(kExternalAlignment, '\0');
  absl::Cord data;
  for (TensorProto& tensor : *graph.mutable_initializer()) {
    if (tensor.raw_data().size() < kMinExternalBytes) continue;
    data.Append(std::string_view(zeros).substr(0, -data.size() % kExternalAlignment));
    const auto add = [&](const char* key, const absl::AlphaNum& value) {
      StringStringEntryProto& entry = *tensor.add_external_data();
      entry.set_key(key);
      entry.set_value(value.Piece());
    };
    add("location", location);
    add("offset", data.size());
    add("length", tensor.raw_data().size());
    data.Append(tensor.raw_data());
    tensor.clear_raw_data();
    tensor.set_data_location(TensorProto::EXTERNAL);
  }
  return data;
}

void Fill(Sink& file, const absl::Cord& content) {
  for (std::string_view chunk : content.Chunks()) file.Write(chunk);
}

}  // namespace

void Encode(const Tensor& tensor, TensorProto& proto) {
  proto.mutable_dims()->Add(tensor.shape().begin(), tensor.shape().end());
  proto.set_data_type(DataTypeNumber(tensor.dtype()));
  if (tensor.dtype() == DType::kString) {
    for (int64_t i = 0; i < tensor.size(); ++i) proto.add_string_data(tensor.StringAt(i));
    return;
  }
  proto.set_raw_data(absl::MakeCordFromExternal(tensor.bytes(), [owner = tensor] {}));
}

void Encode(const NamedAttribute& attribute, AttributeProto& proto) {
  const Attribute& value = attribute.value;
  proto.set_name(attribute.name);
  switch (value.kind()) {
    case Attribute::Kind::kBool:
      return Encode({attribute.name, value.b() ? 1 : 0}, proto);
    case Attribute::Kind::kDType:
      return Encode({attribute.name, DataTypeNumber(value.dtype())}, proto);
    case Attribute::Kind::kInt:
      proto.set_type(AttributeProto::INT);
      return proto.set_i(value.i());
    case Attribute::Kind::kFloat:
      proto.set_type(AttributeProto::FLOAT);
      return proto.set_f(static_cast<float>(value.f()));
    case Attribute::Kind::kString:
      proto.set_type(AttributeProto::STRING);
      return proto.set_s(value.s());
    case Attribute::Kind::kTensor:
      proto.set_type(AttributeProto::TENSOR);
      return Encode(value.tensor(), *proto.mutable_t());
    case Attribute::Kind::kInts:
      proto.set_type(AttributeProto::INTS);
      return proto.mutable_ints()->Add(value.ints().begin(), value.ints().end());
    case Attribute::Kind::kFloats:
      proto.set_type(AttributeProto::FLOATS);
      for (const double number : value.floats()) proto.add_floats(static_cast<float>(number));
      return;
    case Attribute::Kind::kStrings:
      proto.set_type(AttributeProto::STRINGS);
      return proto.mutable_strings()->Add(value.strings().begin(), value.strings().end());
    default:
      LOG(FATAL) << "a rule made an attribute that ONNX has no kind for: " << attribute.name;
  }
}

void Encode(const std::string& name, const Type& type, ValueInfoProto& proto) {
  proto.set_name(name);
  TypeProto::Tensor& tensor = *proto.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(DataTypeNumber(type.dtype()));
  if (!type.has_rank()) return;
  TensorShapeProto& shape = *tensor.mutable_shape();
  for (Dim dim : type.dims()) {
    if (dim.is_static()) {
      shape.add_dim()->set_dim_value(dim.value());
    } else {
      shape.add_dim()->set_dim_param(dim.symbol_name());
    }
  }
}

absl::Status Write(ModelProto& model, Sink& sink, int64_t max_bytes) {
  const auto fits = [&] { return std::cmp_less_equal(model.ByteSizeLong(), max_bytes); };
  if (!fits()) {
    INLET_ASSIGN_OR_RETURN(Sink * weights, sink.AddSideFile(kDataSuffix));
    Fill(*weights, MoveWeightsOut(*model.mutable_graph(), weights->name()));
  }
  absl::Cord content;
  INLET_REQUIRE(fits() && model.SerializeToString(&content), "even without its weights, the ONNX ",
                "file would exceed ", max_bytes, " bytes; select fewer outputs");
  Fill(sink, content);
  return absl::OkStatus();
}

}  // namespace inlet::onnx

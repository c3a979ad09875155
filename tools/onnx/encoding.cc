#include "tools/onnx/encoding.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/cord.h"
#include "ir/status.h"
#include "support/output_file.h"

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
      TensorProto::Entry& entry = *tensor.add_external_data();
      entry.set_key(key);
      entry.set_value(value.Piece());
    };
    add("location", location);
    add("offset", data.size());
    add("length", tensor.raw_data().size());
    data.Append(tensor.raw_data());
    tensor.clear_raw_data();
    tensor.set_is_external(true);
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
      proto.set_kind(AttributeProto::INT);
      return proto.set_i(value.i());
    case Attribute::Kind::kFloat:
      proto.set_kind(AttributeProto::FLOAT);
      return proto.set_f(static_cast<float>(value.f()));
    case Attribute::Kind::kString:
      proto.set_kind(AttributeProto::STRING);
      return proto.set_s(value.s());
    case Attribute::Kind::kTensor:
      proto.set_kind(AttributeProto::TENSOR);
      return Encode(value.tensor(), *proto.mutable_t());
    default:
      CHECK(value.kind() == Attribute::Kind::kInts);
      proto.set_kind(AttributeProto::INTS);
      proto.mutable_ints()->Add(value.ints().begin(), value.ints().end());
  }
}

void Encode(const std::string& name, const Type& type, ValueProto& proto) {
  proto.set_name(name);
  ValueProto::TensorType& tensor = *proto.mutable_type()->mutable_tensor();
  tensor.set_data_type(DataTypeNumber(type.dtype()));
  if (!type.has_rank()) return;
  ValueProto::Dimensions& shape = *tensor.mutable_shape();
  for (Dim dim : type.dims()) {
    ValueProto::Dimension& dimension = *shape.add_dim();
    if (dim.is_static()) {
      dimension.set_size(dim.value());
    } else if (!dim.is_unknown()) {
      dimension.set_symbol(dim.ToString());
    }
  }
}

absl::Status Write(ModelProto& model, const std::string& path, const ExportOptions& options) {
  const auto fits = [&] {
    return std::cmp_less_equal(model.ByteSizeLong(), options.max_file_bytes);
  };
  INLET_ASSIGN_OR_RETURN(OutputFile file, OutputFile::Create(path, options.models));
  if (!fits()) {
    INLET_ASSIGN_OR_RETURN(Sink * weights, file.AddSideFile(".data"));
    Fill(*weights, MoveWeightsOut(*model.mutable_graph(), weights->name()));
  }
  absl::Cord content;
  INLET_REQUIRE(fits() && model.SerializeToString(&content), "even without its weights, the ONNX ",
                "file would exceed ", options.max_file_bytes, " bytes; select fewer outputs");
  Fill(file, content);
  return file.Commit();
}

}  // namespace inlet::onnx

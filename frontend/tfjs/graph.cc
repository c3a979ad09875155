#include "frontend/tfjs/graph.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/cord.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "frontend/tensorflow/decode.h"
#include "ir/status.h"

namespace inlet::tfjs {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using Nodes = google::protobuf::RepeatedPtrField<proto::NodeDef>;

// Protobuf's own parser of JSON cannot do this: inlet's messages declare maps as lists of entries,
// and strings as bytes.
absl::Status ReadMessage(const Json& object, Message& message);

absl::StatusOr<std::string> ReadBytes(const Json& value, const FieldDescriptor& field) {
  if (field.name() != "s" && field.name() != "tensor_content" && field.name() != "string_val") {
    return value.text;
  }
  std::string bytes;
  for (const Json& code : value.items) bytes += static_cast<char>(code.integer);  // Before TF.js 1.
  INLET_REQUIRE(value.is_list() || absl::Base64Unescape(value.text, &bytes), value.Excerpt(),
                " is not in base64");
  return bytes;
}

absl::Status ReadValue(const Json& value, const FieldDescriptor* field, Message& message) {
  const google::protobuf::Reflection& access = *message.GetReflection();
#define INLET_STORE(Kind, item)                \
  if (field->is_repeated()) {                  \
    access.Add##Kind(&message, field, (item)); \
  } else {                                     \
    access.Set##Kind(&message, field, (item)); \
  }                                            \
  return absl::OkStatus()

  if (field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE) {
    return ReadMessage(value, field->is_repeated() ? *access.AddMessage(&message, field)
                                                   : *access.MutableMessage(&message, field));
  }
  if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    INLET_ASSIGN_OR_RETURN(const std::string bytes, ReadBytes(value, *field));
    INLET_STORE(String, bytes);
  }
  if (field->cpp_type() == FieldDescriptor::CPPTYPE_ENUM) {
    const auto* named = field->enum_type()->FindValueByName(value.text);
    INLET_STORE(EnumValue, named != nullptr ? named->number() : static_cast<int>(value.integer));
  }
  // A number may be in a string, as 64-bit integers and infinities are.
  double number = value.number;
  int64_t integer = value.integer;
  INLET_REQUIRE(value.is_number() || absl::SimpleAtod(value.text, &number), field->name(),
                " should be a number, but is ", value.Excerpt());
  if (field->cpp_type() == FieldDescriptor::CPPTYPE_FLOAT) {
    INLET_STORE(Float, static_cast<float>(number));
  }
  if (field->cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE) {
    INLET_STORE(Double, number);
  }
  INLET_REQUIRE(
      value.is_string() ? absl::SimpleAtoi(value.text, &integer) : value.kind != Json::Kind::kFloat,
      field->name(), " should be an integer, but is ", value.Excerpt());
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      INLET_STORE(Bool, integer != 0);
    case FieldDescriptor::CPPTYPE_INT32:
      INLET_STORE(Int32, static_cast<int32_t>(integer));
    case FieldDescriptor::CPPTYPE_UINT32:
      INLET_STORE(UInt32, static_cast<uint32_t>(integer));
    case FieldDescriptor::CPPTYPE_UINT64:
      INLET_STORE(UInt64, static_cast<uint64_t>(integer));
    default:
      INLET_STORE(Int64, integer);
  }
#undef INLET_STORE
}

absl::Status ReadField(const Json& value, const FieldDescriptor* field, Message& message) {
  if (!field->is_repeated()) return ReadValue(value, field, message);
  for (size_t i = 0; i < value.items.size(); ++i) {
    if (value.is_list()) {
      INLET_RETURN_IF_ERROR(ReadValue(value.items[i], field, message));
      continue;
    }
    Json entry;
    entry.Set("key", Json::String(value.keys[i]));
    entry.Set("value", value.items[i]);
    INLET_RETURN_IF_ERROR(ReadValue(entry, field, message));
  }
  return absl::OkStatus();
}

absl::Status ReadMessage(const Json& object, Message& message) {
  for (size_t i = 0; i < object.keys.size(); ++i) {
    const FieldDescriptor* field =
        message.GetDescriptor()->FindFieldByCamelcaseName(object.keys[i]);
    if (field == nullptr) field = message.GetDescriptor()->FindFieldByName(object.keys[i]);
    if (field == nullptr || object.items[i].is_null()) continue;
    INLET_RETURN_IF_ERROR(ReadField(object.items[i], field, message));
  }
  return absl::OkStatus();
}

// Replaces one node by several, of which the last has its name.
class Expansion {
 public:
  Expansion(const proto::NodeDef& original, Nodes& nodes) : original_(original), nodes_(nodes) {}

  // Returns the new node's name. It has those of the original's attributes that are listed.
  std::string Add(std::string_view op, const std::vector<std::string>& inputs,
                  std::initializer_list<std::string_view> attributes = {"T"}) {
    proto::NodeDef& node = *nodes_.Add();
    node.set_name(absl::StrCat(original_.name(), "/unfused_", count_++));
    node.set_op(op);
    node.mutable_input()->Assign(inputs.begin(), inputs.end());
    for (const proto::AttrEntry& entry : original_.attr()) {
      if (std::ranges::count(attributes, entry.key()) == 0) continue;
      *node.add_attr() = entry;
      if (entry.key() == "leakyrelu_alpha") node.mutable_attr()->rbegin()->set_key("alpha");
    }
    return node.name();
  }

  std::string AddPrelu(const std::string& x, const std::string& alpha) {
    const std::string below = Add("Mul", {Add("Relu", {Add("Neg", {x})}), alpha});
    return Add("Sub", {Add("Relu", {x}), below});
  }

  void Finish() {
    proto::NodeDef& last = *nodes_.rbegin();
    last.set_name(original_.name());
    for (const std::string& input : original_.input()) {
      if (input.starts_with('^')) last.add_input(input);
    }
  }

 private:
  const proto::NodeDef& original_;
  Nodes& nodes_;
  int count_ = 0;
};

// TF.js fuses more than TensorFlow does: a bias of any rank, Prelu, and depthwise convolutions.
absl::Status Unfuse(const proto::NodeDef& node, Nodes& nodes) {
  int taken = 0;
  const auto next = [&] { return taken < node.input_size() ? node.input(taken++) : std::string(); };
  const std::vector<std::string> first = {next(), next()};
  Expansion expansion(node, nodes);
  std::string x;
  if (node.op() == "Prelu") {
    x = expansion.AddPrelu(first[0], first[1]);
  } else if (node.op() == "_FusedMatMul") {
    x = expansion.Add("MatMul", first, {"T", "transpose_a", "transpose_b"});
  } else {
    x = expansion.Add(node.op() == "_FusedConv2D" ? "Conv2D" : "DepthwiseConv2dNative", first,
                      {"T", "strides", "padding", "explicit_paddings", "data_format", "dilations"});
  }
  for (const std::string& step : FindAttr(node, "fused_ops").list().s()) {
    if (step == "BiasAdd" && FindAttr(node, "data_format").s() == "NCHW") {
      x = expansion.Add("BiasAdd", {x, next()}, {"T", "data_format"});
    } else if (step == "BiasAdd" || step == "Add") {
      x = expansion.Add("AddV2", {x, next()});
    } else if (step == "Prelu") {
      x = expansion.AddPrelu(x, next());
    } else {
      x = step == "LeakyRelu" ? expansion.Add(step, {x}, {"T", "leakyrelu_alpha"})
                              : expansion.Add(step, {x});
    }
  }
  expansion.Finish();
  const std::string rest = next();
  INLET_REQUIRE(rest.empty() || rest.starts_with('^'), Quoted(node.name()), " has too many inputs");
  return absl::OkStatus();
}

// TF.js has only 32-bit numbers, so it stores a constant of any other dtype in those.
Tensor Converted(const Tensor& stored, DType dtype) {
  if (stored.dtype() == dtype) return stored;
  if (!IsFloat(stored.dtype())) return Tensor::FromInts(dtype, stored.shape(), stored.ToInts());
  std::vector<double> values(stored.size());
  for (int64_t i = 0; i < stored.size(); ++i) values[i] = stored.DoubleAt(i);
  return Tensor::FromDoubles(dtype, stored.shape(), values);
}

absl::Status FillConstant(const StoredWeight& weight, proto::TensorProto& value) {
  const proto::DataType declared = value.dtype();
  value.Clear();
  value.set_dtype(declared);
  for (const int64_t size : weight.shape) value.mutable_tensor_shape()->add_dim()->set_size(size);
  const bool holds_strings = weight.tensor.dtype() == DType::kUnknown;
  const DType dtype = DecodeDType(declared);
  INLET_REQUIRE(holds_strings ? dtype == DType::kString : IsNumeric(dtype),
                "its weight does not fit its dtype");
  value.mutable_string_val()->Assign(weight.strings.begin(), weight.strings.end());
  if (holds_strings) return absl::OkStatus();
  const Tensor tensor = Converted(weight.tensor, dtype);
  value.set_tensor_content(absl::MakeCordFromExternal(tensor.bytes(), [tensor] {}));
  return absl::OkStatus();
}

absl::Status FillConstants(const StoredWeights& weights, Nodes& nodes) {
  for (proto::NodeDef& node : nodes) {
    if (node.op() != "Const") continue;
    const auto attribute = std::ranges::find(*node.mutable_attr(), "value", &proto::AttrEntry::key);
    INLET_REQUIRE(attribute != node.mutable_attr()->end(), Quoted(node.name()), " has no value");
    proto::TensorProto& value = *attribute->mutable_value()->mutable_tensor();
    if (const auto found = weights.find(node.name()); found != weights.end()) {
      INLET_RETURN_IF_ERROR(WithContext(FillConstant(found->second, value), Quoted(node.name())));
      continue;
    }
    // TensorFlow would read a tensor that has nothing but a dtype and a shape as zeros.
    proto::TensorProto elements = value;
    elements.clear_dtype();
    elements.clear_tensor_shape();
    INLET_REQUIRE(elements.ByteSizeLong() > 0, "the manifest lists no weight ",
                  Quoted(node.name()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadGraph(const Json& topology, proto::GraphDef& graph) {
  INLET_RETURN_IF_ERROR(ReadMessage(topology, graph));
  Nodes nodes;
  for (proto::NodeDef& node : *graph.mutable_node()) {
    const std::string& op = node.op();
    if (op == "Prelu" || op == "_FusedMatMul" || op == "_FusedConv2D" ||
        op == "FusedDepthwiseConv2dNative") {
      INLET_RETURN_IF_ERROR(Unfuse(node, nodes));
    } else {
      nodes.Add(std::move(node));
    }
  }
  graph.mutable_node()->Swap(&nodes);
  // Some converters drop the version, and that of a very old graph would change its meaning.
  constexpr int kFirstModernProducer = 27;
  if (graph.versions().producer() == 0)
    graph.mutable_versions()->set_producer(kFirstModernProducer);
  return absl::OkStatus();
}

absl::Status FillConstants(const StoredWeights& weights, proto::GraphDef& graph) {
  for (proto::FunctionDef& function : *graph.mutable_library()->mutable_function()) {
    INLET_RETURN_IF_ERROR(FillConstants(weights, *function.mutable_node_def()));
  }
  return FillConstants(weights, *graph.mutable_node());
}

}  // namespace inlet::tfjs

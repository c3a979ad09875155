#include "tools/cli/json.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"
#include "ops/tf/registry.h"
#include "tools/cli/display.h"
#include "tools/cli/hints.h"

namespace inlet::cli {
namespace {

using Json = nlohmann::ordered_json;

// Larger tensors are elided.
constexpr int64_t kMostElements = 64;

std::string Dump(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

template <typename Items, typename Convert>
Json Map(const Items& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

// JSON has no words for NaN and the infinities.
Json FloatJson(double value) {
  return std::isfinite(value) ? Json(value) : Json(absl::StrCat(value));
}

Json DTypeJson(DType dtype) { return dtype == DType::kUnknown ? Json() : Json(DTypeName(dtype)); }

Json ShapeJson(const PartialShape& shape) { return shape ? Json(*shape) : Json(); }

Json DimJson(Dim dim) {
  if (dim.is_unknown()) return nullptr;
  return dim.is_static() ? Json(dim.value()) : Json(dim.ToString());
}

Json ElementJson(const Tensor& tensor, int64_t index) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::kBool) return tensor.IntAt(index) != 0;
  if (IsSigned(dtype)) return tensor.IntAt(index);
  if (IsUnsigned(dtype)) return static_cast<uint64_t>(tensor.IntAt(index));
  const std::complex<double> value = ComplexAt(tensor, index);
  if (IsFloat(dtype)) return FloatJson(value.real());
  return Json::array({FloatJson(value.real()), FloatJson(value.imag())});
}

Json TensorJson(const Tensor& tensor) {
  Json json = {{"dtype", DTypeJson(tensor.dtype())},
               {"shape", Ints(tensor.shape().begin(), tensor.shape().end())}};
  if (tensor.size() <= kMostElements) {
    Json& values = json["values"] = Json::array();
    for (int64_t i = 0; i < tensor.size(); ++i) values.push_back(ElementJson(tensor, i));
  } else if (tensor.is_splat()) {
    json["repeated"] = ElementJson(tensor, 0);
  }
  return json;
}

Json AttributeJson(const Attribute& attribute) {
  using enum Attribute::Kind;
  // clang-format off
  switch (attribute.kind()) {
    case kBool: return attribute.b();
    case kInt: return attribute.i();
    case kFloat: return FloatJson(attribute.f());
    case kString: return attribute.s();
    case kDType: return DTypeJson(attribute.dtype());
    case kShape: return attribute.shape() ? ShapeJson(attribute.shape()) : Json("?");
    case kTensor: return TensorJson(attribute.tensor());
    case kInts: return attribute.ints();
    case kFloats: return Map(attribute.floats(), FloatJson);
    case kStrings: return attribute.strings();
    case kDTypes: return Map(attribute.dtypes(), DTypeJson);
    case kShapes: return Map(attribute.shapes(), AttributeJson);
  }
  // clang-format on
  return nullptr;
}

Json WithType(Json json, const Type& type) {
  json["dtype"] = DTypeJson(type.dtype());
  json["shape"] = type.has_rank() ? Map(type.dims(), DimJson) : Json();
  return json;
}

Json VariableJson(const Variable& variable) {
  Json json = WithType({{"name", variable.name}}, variable.type);
  const std::optional<int64_t> bytes = variable.ByteSize();
  json.update({{"bytes", bytes ? Json(*bytes) : Json()},
               {"container", variable.container},
               {"shared_name", variable.shared_name},
               {"placement", variable.placement},
               {"format", variable.format},
               {"stored", variable.stored.has_value()}});
  return json;
}

// Holds one node's JSON at a time, and gives each node a line.
class ModuleWriter {
 public:
  ModuleWriter(const Module& module, OutputFile& out)
      : module_(module), out_(out), numbers_(module.value_id_limit()) {
    int64_t next = 0;
    const auto number = [&](absl::Span<const Value> values) {
      for (const Value value : values) numbers_[value.id()] = next++;
    };
    number(module.main().arguments());
    module.main().Walk([&](const Node& node) {
      number(node.results());
      for (const Region* region : node.regions()) number(region->arguments());
    });
  }

  void Write() {
    Json variables = Json::array();
    for (const Variable& variable : module_.variables()) {
      variables.push_back(VariableJson(variable));
      variables.back()["id"] = variable.argument ? Number(variable.argument) : Json();
      variables.back()["assigned"] =
          variable.result >= 0 ? Number(module_.main().result(variable.result)) : Json();
    }
    out_.Print("{\"level\":", module_.level() == Level::kTf ? "\"tf\"" : "\"core\"",
               ",\n\"inputs\":", Dump(Interface(module_.input_names(), module_.inputs())),
               ",\n\"outputs\":", Dump(Interface(module_.output_names(), module_.outputs())),
               ",\n\"variables\":", Dump(variables), ",\n");
    WriteNodes(module_.main());
    out_.Write("}\n");
  }

 private:
  Json Number(Value value) const { return numbers_[value.id()]; }
  Json Uses(absl::Span<const Value> values) const {
    return Map(values, [&](Value value) { return Number(value); });
  }
  Json Definitions(absl::Span<const Value> values) const {
    return Map(values,
               [&](Value value) { return WithType({{"id", Number(value)}}, value.type()); });
  }

  Json Interface(const std::vector<std::string>& names, absl::Span<const Value> values) const {
    Json list = Json::array();
    for (size_t i = 0; i < names.size(); ++i) {
      list.push_back(WithType({{"name", names[i]}}, values[i].type()));
      list.back()["id"] = Number(values[i]);
    }
    return list;
  }

  void WriteNodes(const Region& region) {
    out_.Write("\"nodes\":[");
    for (const Node& node : region) {
      out_.Write(&node == region.first() ? "\n" : ",\n");
      WriteNode(node);
    }
    out_.Write("]");
  }

  void WriteNode(const Node& node) {
    out_.Print("{\"op\":", Dump(node.op().name), ",\"origin\":", Dump(node.origin().Names()),
               ",\"operands\":", Dump(Uses(node.operands())));
    if (!node.controls().empty()) out_.Print(",\"controls\":", Dump(Uses(node.controls())));
    out_.Write(",\"attrs\":{");
    std::string_view separator;
    for (const auto& [name, value] : node.attrs().entries()) {
      out_.Print(std::exchange(separator, ","), Dump(name), ":", Dump(AttributeJson(value)));
    }
    out_.Print("},\"results\":", Dump(Definitions(node.results())));
    separator = ",\"regions\":[";
    for (const Region* region : node.regions()) {
      out_.Print(std::exchange(separator, ","),
                 "\n{\"arguments\":", Dump(Definitions(region->arguments())), ",");
      WriteNodes(*region);
      out_.Print(",\"results\":", Dump(Uses(region->results())), "}");
    }
    out_.Write(node.regions().empty() ? "}" : "]}");
  }

  const Module& module_;
  OutputFile& out_;
  std::vector<int64_t> numbers_;  // By value id: in order, whatever passes have run.
};

Json TensorInfoJson(const Inspection::TensorInfo& tensor) {
  Json json = {{"name", tensor.name}};
  if (!tensor.key.empty()) json["key"] = tensor.key;
  json["dtype"] = DTypeJson(tensor.dtype);
  json["shape"] = ShapeJson(tensor.shape);
  return json;
}

Json SignatureJson(const Inspection::Signature& signature) {
  return {{"key", signature.key},
          {"tags", signature.tags},
          {"inputs", Map(signature.inputs, TensorInfoJson)},
          {"outputs", Map(signature.outputs, TensorInfoJson)}};
}

Json UsageJson(const Inspection::Operator& op) {
  return {{"name", op.name},
          {"count", op.count},
          {"supported", op.supported},
          {"needed", op.needed},
          {"example", op.example}};
}

Json TfOperatorJson(const tf::Operator& op) {
  const auto name = [](const tf::Argument& argument) { return argument.name; };
  Json attributes = Json::object();
  for (const tf::AttributeSpec& spec : op.signature.attributes()) {
    attributes[spec.name] = spec.default_value ? AttributeJson(*spec.default_value) : Json();
  }
  Json json = {{"name", op.name},
               {"inputs", Map(op.signature.inputs(), name)},
               {"outputs", Map(op.signature.outputs(), name)},
               {"attrs", attributes}};
  if (!op.signature.limit().empty()) json["limit"] = op.signature.limit();
  return json;
}

// An optional attribute that is left out reads as its kind's empty value.
Json EmptyJson(std::string_view kind) {
  if (kind.starts_with("list")) return Json::array();
  if (kind == "bool") return false;
  return kind == "int" || kind == "float" ? Json(0) : Json("");
}

Json CoreOperatorJson(const OpDef& op) {
  Json attributes = Json::object();
  for (const std::string_view entry : absl::StrSplit(op.attributes, ',', absl::SkipWhitespace())) {
    const auto [name, kind] =
        std::pair<std::string_view, std::string_view>(absl::StrSplit(entry, ':'));
    attributes[DeclaredNames(entry).front()] =
        name.ends_with('?') ? EmptyJson(absl::StripAsciiWhitespace(kind)) : Json();
  }
  return {{"name", op.name},
          {"inputs", DeclaredNames(op.operands)},
          {"outputs", DeclaredNames(op.results)},
          {"attrs", attributes},
          {"regions", DeclaredNames(op.regions)}};
}

}  // namespace

void WriteJson(const Module& module, OutputFile& out) { ModuleWriter(module, out).Write(); }

void WriteJson(const Inspection& inspection, const std::string& model, OutputFile& out) {
  const Json json = {{"file", inspection.file},
                     {"container", inspection.container},
                     {"encoding", inspection.is_text ? "text" : "binary"},
                     {"producer", inspection.producer},
                     {"producer_version", inspection.producer_version},
                     {"tensorflow_version",
                      inspection.producer == "TensorFlow" ? inspection.producer_version : ""},
                     {"checkpoint", inspection.checkpoint},
                     {"node_count", inspection.node_count},
                     {"function_count", inspection.function_count},
                     {"constant_bytes", inspection.constant_bytes},
                     {"variable_bytes", inspection.variable_bytes},
                     {"signatures", Map(inspection.signatures, SignatureJson)},
                     {"inputs", Map(inspection.inputs, TensorInfoJson)},
                     {"outputs", Map(inspection.outputs, TensorInfoJson)},
                     {"variables", Map(inspection.variables, TensorInfoJson)},
                     {"operators", Map(inspection.operators, UsageJson)},
                     {"notes", Map(inspection.notes, WithFlags)},
                     {"import_command", SuggestedCommand(model, inspection)}};
  std::string_view separator = "{";
  for (auto entry = json.begin(); entry != json.end(); ++entry) {
    out.Print(std::exchange(separator, ",\n"), Dump(entry.key()), ":", Dump(*entry));
  }
  out.Write("}\n");
}

void WriteJson(const std::vector<const OpDef*>& operators, OutputFile& out) {
  out.Write("[");
  std::string_view separator = "\n";
  for (const OpDef* op : operators) {
    const tf::Operator* tf_operator = tf::AsOperator(*op);
    out.Print(std::exchange(separator, ",\n"),
              Dump(tf_operator != nullptr ? TfOperatorJson(*tf_operator) : CoreOperatorJson(*op)));
  }
  out.Write("\n]\n");
}

}  // namespace inlet::cli

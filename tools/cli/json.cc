#include "tools/cli/json.h"

#include <utility>

#include "ops/tf/registry.h"
#include "tools/cli/hints.h"
#include "tools/json/values.h"

namespace inlet::cli {
namespace {

using json::AttributeJson;
using json::DTypeJson;
using json::Dump;
using json::Json;
using json::Map;
using json::ShapeJson;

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

Json CoreOperatorJson(const OpDef& op) {
  Json attributes = Json::object();
  for (const AttributeDef& declared : op.attributes.List()) {
    attributes[declared.name] =
        declared.optional ? AttributeJson(Attribute::Empty(declared.kind)) : Json();
  }
  return {{"name", op.name},
          {"inputs", DeclaredNames(op.operands)},
          {"outputs", DeclaredNames(op.results)},
          {"attrs", attributes},
          {"regions", DeclaredNames(op.regions)}};
}

// Gives each item a line.
void WriteList(const Json& list, Sink& out) {
  out.Write("[");
  std::string_view separator = "\n";
  for (const Json& item : list) out.Print(std::exchange(separator, ",\n"), Dump(item));
  out.Write("\n]\n");
}

}  // namespace

void WriteJson(const Inspection& inspection, const std::string& model, Sink& out) {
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

void WriteJson(const std::vector<const OpDef*>& operators, Sink& out) {
  const auto describe = [](const OpDef* op) {
    const tf::Operator* tf_operator = tf::AsOperator(*op);
    return tf_operator != nullptr ? TfOperatorJson(*tf_operator) : CoreOperatorJson(*op);
  };
  WriteList(Map(operators, describe), out);
}

void WriteJson(const OperatorList& list, Sink& out) {
  Json entries = Json::array();
  for (const auto& [name, signature, limit] : list.entries) {
    entries.push_back(Json{{"name", name}, {"signature", signature}, {"limit", limit}});
  }
  WriteList(entries, out);
}

}  // namespace inlet::cli

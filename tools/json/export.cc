#include "tools/json/export.h"

#include <utility>

#include "tools/json/values.h"
#include "tools/labels.h"

namespace inlet {
namespace json {
namespace {

Json DimJson(Dim dim) {
  if (dim.is_unknown()) return nullptr;
  return dim.is_static() ? Json(dim.value()) : Json(dim.ToString());
}

Json WithType(Json json, const Type& type) {
  json["dtype"] = DTypeJson(type.dtype());
  json["shape"] = type.has_rank() ? Map(type.dims(), DimJson) : Json();
  return json;
}

// The module's level already says that an operator is TensorFlow's.
std::string OperatorName(const OpDef& op) {
  return op.dialect == "tf" ? std::string(op.name) : op.FullName();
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
  ModuleWriter(const Module& module, Sink& out)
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
      if (const std::optional<Scale> levels = ScaleOf(values[i])) {
        list.back()["scale"] = levels->scale;
        list.back()["zero_point"] = levels->zero_point;
      }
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
    out_.Print("{\"op\":", Dump(OperatorName(node.op())),
               ",\"origin\":", Dump(node.origin().Names()),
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
  Sink& out_;
  std::vector<int64_t> numbers_;  // By value id: in order, whatever passes have run.
};

}  // namespace
}  // namespace json

absl::Status JsonExporter::Export(const Module& module, Sink& sink) const {
  json::ModuleWriter(module, sink).Write();
  return absl::OkStatus();
}

}  // namespace inlet

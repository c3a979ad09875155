// An operator's options as attributes. Builtin ones are read through the schema's description of
// itself, so a new table needs no code here.

#include <algorithm>

#include "flatbuffers/flexbuffers.h"
#include "flatbuffers/reflection.h"
#include "frontend/tflite/model.h"
#include "frontend/tflite/schema_bfbs_generated.h"
#include "frontend/tflite/schema_generated.h"
#include "ir/status.h"

namespace inlet::tflite {
namespace {

const reflection::Schema& Schema() {
  return *reflection::GetSchema(schema::ModelBinarySchema::data());
}

// In the order in which the schema declares them.
std::vector<const reflection::Field*> FieldsOf(std::string_view table) {
  const std::string name = absl::StrCat("inlet.tflite.schema.", table);
  const reflection::Object* object = Schema().objects()->LookupByKey(name.c_str());
  if (object == nullptr) return {};
  std::vector<const reflection::Field*> fields(object->fields()->size());
  for (const reflection::Field* field : *object->fields()) fields[field->id()] = field;
  return fields;
}

template <typename Stored, typename Element>
std::vector<Element> ListOf(const flatbuffers::Table& table, const reflection::Field& field) {
  const auto* list = flatbuffers::GetFieldV<Stored>(table, field);
  return list != nullptr ? std::vector<Element>(list->begin(), list->end())
                         : std::vector<Element>();
}

absl::StatusOr<Attribute> ReadField(const flatbuffers::Table& table,
                                    const reflection::Field& field) {
  const reflection::Type& type = *field.type();
  switch (type.base_type()) {
    case reflection::Float:
      return flatbuffers::GetAnyFieldF(table, field);
    case reflection::String:
      return flatbuffers::GetString(flatbuffers::GetFieldS(table, field));
    case reflection::Vector:
      if (type.element() == reflection::Float) return ListOf<float, double>(table, field);
      if (type.element() == reflection::Int) return ListOf<int32_t, int64_t>(table, field);
      return Ints();  // No lowering reads bytes.
    default:
      break;
  }
  const int64_t number = flatbuffers::GetAnyFieldI(table, field);
  if (type.base_type() == reflection::Bool) return number != 0;
  if (type.index() < 0) return number;
  const reflection::EnumVal* known =
      Schema().enums()->Get(type.index())->values()->LookupByKey(number);
  INLET_REQUIRE(known != nullptr, "option ", field.name()->str(), " has the unknown value ",
                number);
  return known->name()->str();
}

absl::StatusOr<Attributes> BuiltinOptionsOf(const schema::Operator& op, std::string_view name) {
  // As in TensorFlow Lite, a missing table and one of another type both give the defaults.
  // This table has no fields, only the sizes of its vtable and of itself, and the way back to them.
  alignas(4) static constexpr uint8_t kEmpty[] = {4, 0, 4, 0, 4, 0, 0, 0};
  const void* stored = nullptr;
  if (name == schema::EnumNameBuiltinOptions(op.builtin_options_type())) {
    stored = op.builtin_options();
  }
  if (name == schema::EnumNameBuiltinOptions2(op.builtin_options_2_type())) {
    stored = op.builtin_options_2();
  }
  const auto& table =
      *static_cast<const flatbuffers::Table*>(stored != nullptr ? stored : kEmpty + 4);
  const std::vector<const reflection::Field*> fields = FieldsOf(name);
  const auto end = flatbuffers::ReadScalar<flatbuffers::voffset_t>(table.GetVTable());
  for (int slot = fields.back()->offset() + 2; slot < end; slot += 2) {
    if (!table.CheckField(slot)) continue;
    return absl::UnimplementedError("it has an option that is newer than this version of inlet");
  }
  std::vector<NamedAttribute> options;
  for (const reflection::Field* field : fields) {
    INLET_ASSIGN_OR_RETURN(Attribute value, ReadField(table, *field));
    options.push_back({field->name()->str(), std::move(value)});
  }
  return Attributes(std::move(options));
}

// Null if `stored` is no FlexBuffer. The result points into `copy`, which is aligned and ends in a
// zero, because the library's verifier accepts a key that never ends.
flexbuffers::Reference RootOf(std::string_view stored, std::vector<uint8_t>& copy) {
  copy.assign(stored.begin(), stored.end());
  copy.push_back(0);
  std::vector<uint8_t> visited;
  const bool is_valid = stored.size() < FLATBUFFERS_MAX_BUFFER_SIZE &&
                        flexbuffers::VerifyBuffer(copy.data(), stored.size(), &visited);
  return is_valid ? flexbuffers::GetRoot(copy.data(), stored.size()) : flexbuffers::Reference();
}

// A map's entries, if all are numbers, bools or strings, and otherwise also the bytes.
Attributes CustomOptionsOf(std::string_view stored) {
  constexpr size_t kMostEntries = 1000;
  std::vector<uint8_t> copy;
  const flexbuffers::Reference root = RootOf(stored, copy);
  const flexbuffers::Map map = root.AsMap();
  Attributes options;
  size_t text = 0;
  for (size_t i = 0; i < std::min({map.size(), map.Keys().size(), kMostEntries}); ++i) {
    const std::string_view key = map.Keys()[i].AsKey();
    const flexbuffers::Reference value = map.Values()[i];
    text += key.size() + (value.IsString() ? value.AsString().size() : 0);
    if (text > 16 * stored.size()) break;  // Many entries share one long string.
    if (key.starts_with('_')) continue;    // Such names are the reader's own.
    if (value.IsBool()) options.Set(key, value.AsBool());
    if (value.IsIntOrUint()) options.Set(key, value.AsInt64());
    if (value.IsFloat()) options.Set(key, value.AsDouble());
    if (value.IsString()) options.Set(key, value.AsString().str());
  }
  const bool is_complete = root.IsMap() && options.entries().size() == map.size();
  if (!is_complete && !stored.empty()) options.Set("custom_options", stored);
  return options;
}

}  // namespace

absl::StatusOr<Attributes> OptionsOf(const OperatorDef& op) {
  if (op.code->is_custom) return CustomOptionsOf(op.custom_options);
  if (!op.code->definition || op.code->definition->options.empty()) return Attributes();
  return BuiltinOptionsOf(*op.table, op.code->definition->options);
}

std::vector<std::string_view> OptionNames(std::string_view table) {
  std::vector<std::string_view> names;
  for (const reflection::Field* field : FieldsOf(table)) {
    names.push_back(field->name()->string_view());
  }
  return names;
}

// The options are a vector of the operator's name and the node.
absl::StatusOr<std::string> FlexNodeOf(const OperatorDef& op) {
  std::vector<uint8_t> copy;
  const flexbuffers::Reference root = RootOf(op.custom_options, copy);
  INLET_REQUIRE(root.IsUntypedVector() && root.AsVector()[1].IsString(), "its options are damaged");
  return root.AsVector()[1].AsString().str();
}

}  // namespace inlet::tflite

#include "frontend/tflite/model.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "frontend/tflite/schema_generated.h"
#include "ir/status.h"

namespace inlet::tflite {
namespace {

template <typename T>
size_t SizeOf(const flatbuffers::Vector<T>* vector) {
  return vector != nullptr ? vector->size() : 0;
}

std::string_view BytesOf(const flatbuffers::Vector<uint8_t>* vector) {
  if (vector == nullptr) return {};
  return {reinterpret_cast<const char*>(vector->data()), vector->size()};
}

DType DTypeOf(schema::TensorType type) {
  using enum DType;
  // In the order of TensorType. INT4 is widened as it is read.
  constexpr DType kDTypes[] = {kFloat32, kFloat16,    kInt32,  kUInt8,     kInt64,
                               kString,  kBool,       kInt16,  kComplex64, kInt8,
                               kFloat64, kComplex128, kUInt64, kResource,  kVariant,
                               kUInt32,  kUInt16,     kInt8,   kBFloat16};
  const auto index = static_cast<uint8_t>(type);
  return index < std::size(kDTypes) ? kDTypes[index] : kUnknown;
}

OperatorCode ReadCode(const schema::OperatorCode& table) {
  // Older files have only the field of one byte, where newer ones put 127 for a larger number.
  const auto builtin = std::max(
      table.builtin_code(), static_cast<schema::BuiltinOperator>(table.deprecated_builtin_code()));
  OperatorCode code = {.name = schema::EnumNameBuiltinOperator(builtin),
                       .is_custom = builtin == schema::BuiltinOperator::CUSTOM};
  if (code.name.empty()) code.name = absl::StrCat("builtin ", static_cast<int>(builtin));
  if (code.is_custom && table.custom_code() != nullptr) code.name = table.custom_code()->str();
  code.definition = FindOperator(
      code.name, code.is_custom ? Registration::Owner::kCustom : Registration::Owner::kBuiltin);
  if (!code.definition && code.name.starts_with("Flex")) {
    const tf::Operator* flex = tf::FindOperator(std::string_view(code.name).substr(4));
    if (flex != nullptr && flex->lower != nullptr) code.flex = flex;
  }
  return code;
}

// Whether RESHAPE's second operand only fills its place: nothing gives it a value, and it is no
// vector of int32. The shape that the file states for a computed tensor may be empty.
bool IsPlaceholder(const Subgraph& graph, int index) {
  if (index == kAbsent) return false;
  const TensorDef& tensor = graph.tensors[index];
  const bool is_vector = tensor.dtype == DType::kInt32 && tensor.shape && tensor.shape->size() == 1;
  return !is_vector && !tensor.is_given && tensor.data.empty();
}

class ModelReader {
 public:
  ModelReader(std::string_view bytes, Model& model)
      : bytes_(bytes),
        file_(*schema::GetModel(bytes.data())),
        model_(model),
        budget_(16 * bytes.size()) {}

  absl::Status Read() {
    INLET_REQUIRE(file_.version() == 3, "this TensorFlow Lite file has schema version ",
                  file_.version(), ", and only version 3 is known");
    INLET_REQUIRE(SizeOf(file_.subgraphs()) > 0, "this TensorFlow Lite file holds no graph");
    for (size_t i = 0; i < SizeOf(file_.operator_codes()); ++i) {
      INLET_RETURN_IF_ERROR(
          Spend(model_.codes.emplace_back(ReadCode(*file_.operator_codes()->Get(i))).name.size()));
    }
    for (const schema::SubGraph* table : *file_.subgraphs()) {
      const std::string where = absl::StrCat("subgraph ", model_.subgraphs.size());
      INLET_RETURN_IF_ERROR(
          WithContext(ReadSubgraph(*table, model_.subgraphs.emplace_back()), where));
    }
    for (size_t i = 0; i < SizeOf(file_.signature_defs()); ++i) {
      INLET_RETURN_IF_ERROR(ReadSignature(*file_.signature_defs()->Get(i)));
    }
    return absl::OkStatus();
  }

 private:
  // Many tables may share one long name or list, so a small file could decode to a huge model.
  absl::Status Spend(size_t bytes) {
    INLET_REQUIRE(bytes <= budget_, "the file is damaged: its tables repeat each other");
    budget_ -= bytes;
    return absl::OkStatus();
  }

  // A file past 2 GiB keeps its large data after the FlatBuffer. An offset of 0 or 1 means none.
  absl::StatusOr<std::string_view> Located(const flatbuffers::Vector<uint8_t>* inside,
                                           uint64_t offset, uint64_t size) const {
    if (offset <= 1) return BytesOf(inside);
    INLET_REQUIRE(offset <= bytes_.size() && size <= bytes_.size() - offset,
                  "its data lies past the end of the file, which may be truncated");
    return bytes_.substr(offset, size);
  }

  // Files that have `has_rank` mean an unknown rank by an empty shape without it. Older ones mean a
  // scalar.
  absl::Status ReadTensor(const schema::Tensor& table, bool states_ranks, TensorDef& tensor) {
    tensor.table = &table;
    tensor.dtype = DTypeOf(table.type());
    tensor.is_shape_sure =
        SizeOf(table.shape()) > 0 &&
        (table.has_rank() || flatbuffers::GetStringView(file_.description()).starts_with("MLIR"));
    tensor.is_state = table.is_variable();
    const auto* sizes =
        SizeOf(table.shape_signature()) > 0 ? table.shape_signature() : table.shape();
    INLET_REQUIRE(
        std::cmp_less_equal(std::max(SizeOf(sizes), SizeOf(table.shape())), model_.limits.max_rank),
        "its rank is past the limit of ", model_.limits.max_rank);
    if (SizeOf(sizes) > 0 || table.has_rank() || !states_ranks) tensor.shape.emplace();
    for (size_t i = 0; i < SizeOf(sizes); ++i) tensor.shape->push_back(std::max(sizes->Get(i), -1));
    if (table.buffer() == 0) return absl::OkStatus();
    INLET_REQUIRE(table.buffer() < SizeOf(file_.buffers()), "there is no buffer ", table.buffer());
    const schema::Buffer& buffer = *file_.buffers()->Get(table.buffer());
    INLET_ASSIGN_OR_RETURN(tensor.data, Located(buffer.data(), buffer.offset(), buffer.size()));
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<int>> ReadIndices(const flatbuffers::Vector<int32_t>* list,
                                               const Subgraph& graph, int lowest) {
    INLET_RETURN_IF_ERROR(Spend(SizeOf(list)));
    std::vector<int> indices;
    for (size_t i = 0; i < SizeOf(list); ++i) {
      const int index = indices.emplace_back(list->Get(i));
      INLET_REQUIRE(index >= lowest && index < std::ssize(graph.tensors), "there is no tensor ",
                    index, ", as the subgraph has only ", graph.tensors.size());
    }
    return indices;
  }

  absl::Status ReadOperator(const schema::Operator& table, Subgraph& graph, OperatorDef& op) {
    INLET_REQUIRE(table.opcode_index() < model_.codes.size(), "there is no operator code ",
                  table.opcode_index());
    op.table = &table;
    op.code = &model_.codes[table.opcode_index()];
    INLET_ASSIGN_OR_RETURN(op.inputs, ReadIndices(table.inputs(), graph, kAbsent));
    INLET_ASSIGN_OR_RETURN(op.outputs, ReadIndices(table.outputs(), graph, 0));
    for (const int output : op.outputs) graph.tensors[output].is_given = true;
    op.name = op.outputs.empty() ? absl::StrCat(op.code->name, "_", graph.operators.size() - 1)
                                 : graph.tensors[op.outputs[0]].name;
    INLET_ASSIGN_OR_RETURN(op.custom_options,
                           Located(table.custom_options(), table.large_custom_options_offset(),
                                   table.large_custom_options_size()));
    INLET_RETURN_IF_ERROR(Spend(op.name.size() + op.custom_options.size()));
    if (op.Is("RESHAPE") && op.inputs.size() == 2 && IsPlaceholder(graph, op.inputs[1])) {
      op.inputs.pop_back();
    }
    if (!op.code->definition || op.code->definition->registration->lower != nullptr) {
      return absl::OkStatus();
    }
    INLET_ASSIGN_OR_RETURN(const Attributes options, OptionsOf(op));
    for (const auto& [name, value] : options.entries()) {
      if (!name.ends_with("_subgraph")) continue;
      INLET_REQUIRE(value.i() >= 0 && value.i() < file_.subgraphs()->size(),
                    "there is no subgraph ", value.i());
      op.subgraphs.push_back(static_cast<int>(value.i()));
    }
    return absl::OkStatus();
  }

  absl::Status ReadSubgraph(const schema::SubGraph& table, Subgraph& graph) {
    const size_t count = SizeOf(table.tensors());
    const bool states_ranks =
        count > 0 && std::any_of(table.tensors()->begin(), table.tensors()->end(),
                                 [](const schema::Tensor* tensor) { return tensor->has_rank(); });
    graph.tensors.resize(count);
    absl::flat_hash_set<std::string_view> names;
    for (size_t i = 0; i < count; ++i) {
      const schema::Tensor& stored = *table.tensors()->Get(i);
      std::string& name = graph.tensors[i].name = flatbuffers::GetString(stored.name());
      if (name.empty()) name = absl::StrCat("tensor_", i);
      while (!names.insert(name).second) absl::StrAppend(&name, "_", i);
      INLET_RETURN_IF_ERROR(Spend(name.size()));
      const absl::Status status = ReadTensor(stored, states_ranks, graph.tensors[i]);
      if (!status.ok()) return WithContext(status, "tensor " + Quoted(name));
    }
    INLET_ASSIGN_OR_RETURN(graph.inputs, ReadIndices(table.inputs(), graph, 0));
    INLET_ASSIGN_OR_RETURN(graph.outputs, ReadIndices(table.outputs(), graph, 0));
    for (const int input : graph.inputs) {
      graph.tensors[input].is_given = true;
      graph.tensors[input].is_state = false;  // It is fed on every call.
    }
    for (size_t i = 0; i < SizeOf(table.operators()); ++i) {
      const absl::Status status =
          ReadOperator(*table.operators()->Get(i), graph, graph.operators.emplace_back());
      if (!status.ok()) return WithContext(status, absl::StrCat("operator ", i));
    }
    return absl::OkStatus();
  }

  absl::Status ReadSignature(const schema::SignatureDef& table) {
    Signature& signature = model_.signatures.emplace_back(flatbuffers::GetStringView(table.key()));
    INLET_RETURN_IF_ERROR(Spend(signature.key.size()));
    INLET_REQUIRE(table.subgraph_index() < model_.subgraphs.size(), "signature ",
                  Quoted(signature.key), ": there is no subgraph ", table.subgraph_index());
    signature.subgraph = static_cast<int>(table.subgraph_index());
    const std::vector<TensorDef>& tensors = model_.subgraphs[signature.subgraph].tensors;
    for (const auto& [list, entries] : {std::pair(table.inputs(), &signature.inputs),
                                        std::pair(table.outputs(), &signature.outputs)}) {
      for (size_t i = 0; i < SizeOf(list); ++i) {
        const uint32_t index = list->Get(i)->tensor_index();
        INLET_REQUIRE(index < tensors.size(), "signature ", Quoted(signature.key),
                      ": there is no tensor ", index);
        entries->emplace_back(flatbuffers::GetStringView(list->Get(i)->name()), index);
        INLET_RETURN_IF_ERROR(Spend(entries->back().first.size() + tensors[index].name.size()));
      }
      std::ranges::sort(*entries);
    }
    return absl::OkStatus();
  }

  std::string_view bytes_;
  const schema::Model& file_;
  Model& model_;
  size_t budget_;
};

}  // namespace

absl::StatusOr<Model> ReadModel(std::string_view bytes, std::shared_ptr<const void> owner,
                                const Limits& limits) {
  const size_t size = std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  // A table and the offset that leads to it take eight bytes, unless tables are shared.
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes.data()), size,
                                 {.max_tables = static_cast<flatbuffers::uoffset_t>(size / 4)});
  INLET_REQUIRE(schema::VerifyModelBuffer(verifier),
                "this TensorFlow Lite file is damaged or truncated");
  Model model = {.owner = std::move(owner), .limits = limits};
  INLET_RETURN_IF_ERROR(ModelReader(bytes, model).Read());
  return model;
}

}  // namespace inlet::tflite

// Lookup tables. Each is two variables, its distinct keys and their values, so a table that nothing
// writes after loading becomes two constants.

#include <algorithm>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "ops/host/ops.h"
#include "ops/tf/handle.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/signature.h"
#include "ops/tf/store.h"

namespace inlet::tf {
namespace {

struct Entries {
  Value keys;
  Value values;
};

// `part` is "keys" or "values". Loading leaves its content in the annotation of that name.
Cell* DeclarePart(Lowering& op, std::string_view part, DType dtype, const Ints& element) {
  const std::string node = op.node().origin().Name();
  const std::string& shared_name = op.attr("shared_name").s();
  Shape empty = {0};
  empty.insert(empty.end(), element.begin(), element.end());
  const absl::StatusOr<Tensor> nothing =
      IsData(dtype) ? Tensor::Allocate(dtype, empty) : Invalid("no table holds ", dtype);
  if (!nothing.ok()) op.Fail(nothing.status());
  if (!op.ok()) return nullptr;
  const Attribute* loaded = op.node().attrs().Find(absl::StrCat("_", part));
  Ints shape(empty.begin(), empty.end());
  shape[0] = -1;
  const Variable variable{
      .name = absl::StrCat(node, "/", part),
      .type = DeclaredType(dtype, shape),
      .container = op.attr("container").s(),
      .shared_name = absl::StrCat(shared_name.empty() ? node : shared_name, ":", part),
      .stored = loaded != nullptr ? loaded->tensor() : *nothing};
  op.Require(Compatible(Type::Of(*variable.stored), variable.type), "its stored ", part,
             " are not ", variable.type);
  const absl::StatusOr<Cell*> cell = op.store().DeclareVariable(op.node(), variable, false);
  if (!cell.ok()) op.Fail(cell.status());
  return op.ok() ? *cell : nullptr;
}

Results DeclareTable(Lowering& op) {
  const DType key_dtype = op.attr("key_dtype").dtype();
  op.Require(IsInteger(key_dtype) || key_dtype == DType::kString, "no table has keys of ",
             key_dtype);
  const PartialShape element = op.has_attr("value_shape") ? op.attr("value_shape").shape() : Ints();
  if (!op.Require(element.has_value(), "the shape of its values is unknown")) return {};
  Cell* keys = DeclarePart(op, "keys", key_dtype, {});
  Table table{.values = DeclarePart(op, "values", op.attr("value_dtype").dtype(), *element),
              .is_mutable = op.name().starts_with("Mutable"),
              .is_loaded = op.node().attrs().Has("_keys")};
  for (int i = 0; i < op.node().operand_count(); ++i) {
    const Tensor* key = op.input(i).constant();
    if (key == nullptr || key->size() != 1) return op.Unsupported("a computed or a compound key");
    table.reserved_keys.push_back(key->Reshaped({}));
  }
  if (!op.ok()) return {};
  keys->table = std::move(table);
  return MakeObject({Handle::kResource, keys});
}

// The cell of the keys of the table that the first operand stands for; null after an error.
Cell* Target(Lowering& op) {
  const Object& handle = op.objects().front();
  Cell* cell = handle.handle != nullptr ? handle.handle->cell : nullptr;
  return op.Require(cell != nullptr && cell->table, "its first input is not a table") ? cell
                                                                                      : nullptr;
}

// An immutable table is filled once, so its accesses need no order.
const Node* Accessor(Lowering& op, const Table& table) {
  return table.is_mutable ? &op.node() : nullptr;
}

Entries ReadTable(Lowering& op) {
  Cell* keys = Target(op);
  if (keys == nullptr) return {};
  const Table& table = *keys->table;
  const auto read = [&](Cell& cell) {
    const std::optional<Tensor>& stored = cell.variable.stored;
    return !table.is_mutable && table.is_loaded && stored
               ? op.Const(*stored)
               : op.store().Read(cell, Accessor(op, table)).value;
  };
  op.Require(table.is_mutable || table.is_loaded || keys->current, "nothing fills the table ",
             Quoted(keys->creator->origin().Name()),
             "; export the model with an init operation, or keep the node init_all_tables");
  return {read(*keys), read(*table.values)};
}

void WriteTable(Lowering& op, Cell& keys, const Entries& entries) {
  if (!op.ok() || !keys.table) return;
  op.store().Write(keys, entries.keys, Accessor(op, *keys.table));
  op.store().Write(*keys.table->values, entries.values, Accessor(op, *keys.table));
}

Value KeysFor(Lowering& op, const Cell& cell, Value keys) {
  const DType dtype = cell.variable.type.dtype();
  op.Require(keys.dtype() == dtype, "the table's keys are ", dtype, ", not ", keys.dtype());
  return keys;
}

// As a vector of keys, and a row of values for each.
Entries Listed(Lowering& op, const Cell& cell, Entries entries) {
  const Type& type = cell.table->values->variable.type;
  op.Require(entries.values.dtype() == type.dtype(), "the table's values are ", type.dtype(),
             ", not ", entries.values.dtype());
  const Value keys = Flatten(op, KeysFor(op, cell, entries.keys));
  Dims shape = type.dims();
  shape[0] = keys.dim(0);
  return {keys, op.Reshape(entries.values, shape)};
}

Entries Where(Lowering& op, const Entries& entries, Value is_kept) {
  const Value kept = Positions(op, is_kept);
  return {op.Gather(entries.keys, kept), op.Gather(entries.values, kept)};
}

// Of the entries with one key, the last stays.
Entries Distinct(Lowering& op, const Entries& entries, bool must_agree) {
  const core::Builder::Distinct keys = op.Unique(entries.keys);
  const Value order = op.Iota(entries.keys.dim(0));
  const Value last = ScatterRows(op, keys.counts, keys.indices, order, "replace");
  if (must_agree) {
    const Value winners = op.Gather(last, keys.indices);
    Check(op,
          op.Or(op.Eq(winners, order), op.Eq(op.Gather(entries.values, winners), entries.values)),
          "the table is given two different values for one key");
  }
  return {keys.values, op.Gather(entries.values, last)};
}

// As in TensorFlow, only the first filling of an immutable table counts.
Results Fill(Lowering& op, Entries entries) {
  Cell* cell = Target(op);
  if (cell == nullptr) return {};
  const Table& table = *cell->table;
  if (!table.is_mutable && (table.is_loaded || cell->current)) return {};
  entries = Listed(op, *cell, entries);
  for (const Tensor& reserved : table.reserved_keys) {
    entries = Where(op, entries, op.Ne(entries.keys, op.Const(reserved)));
  }
  WriteTable(op, *cell, Distinct(op, entries, !table.is_mutable));
  return {};
}

Results Import(Lowering& op) { return Fill(op, {op.input("keys"), op.input("values")}); }

Cell* MutableTarget(Lowering& op) {
  Cell* cell = Target(op);
  return op.Require(cell != nullptr && cell->table->is_mutable, "the table is not mutable")
             ? cell
             : nullptr;
}

Results Insert(Lowering& op) {
  Cell* cell = MutableTarget(op);
  if (cell == nullptr) return {};
  const Entries old = ReadTable(op);
  const Entries added = Listed(op, *cell, {op.input("keys"), op.input("values")});
  const Entries all = {op.Concat({old.keys, added.keys}, 0),
                       op.Concat({old.values, added.values}, 0)};
  WriteTable(op, *cell, Distinct(op, all, false));
  return {};
}

Results Find(Lowering& op) {
  const Entries table = ReadTable(op);
  const Value x = op.input("keys"), fallback = op.input("default_value");
  if (table.values.rank() == 1 && fallback.rank() == 0) {
    return op.Apply1(host::kLookup, {x, table.keys, table.values, fallback});
  }
  // A missing key gets a further row, which the default then replaces.
  const Value size = op.Scalar(table.keys.dim(0), DType::kInt64);
  const Value places = op.Apply1(host::kLookup, {x, table.keys, op.Iota(size), size});
  const Value spare = op.Full(Joined({{1}, DimsOf(table.values, 1)}), 0, table.values.dtype());
  const Value found = op.Gather(op.Concat({table.values, spare}, 0), places);
  const Value is_missing =
      op.Reshape(op.Eq(places, size),
                 {op.ShapeOf(places), op.Vector(Ints(std::max(table.values.rank(), 1) - 1, 1))});
  return op.EnsureShape(op.Select(is_missing, fallback, found), op.ShapeOf(found));
}

Results Size(Lowering& op) { return op.Scalar(ReadTable(op).keys.dim(0), DType::kInt64); }

Results Export(Lowering& op) {
  const Cell* cell = Target(op);
  if (cell != nullptr && !cell->table->reserved_keys.empty()) {
    return op.Unsupported("listing the buckets of a dense table");
  }
  const Entries table = ReadTable(op);
  return {table.keys, table.values};
}

std::string ReadAsset(Lowering& op) {
  const Tensor* path = op.input("filename").constant();
  if (path == nullptr || path->size() != 1 || !op.store().read_file) {
    op.Unsupported("reading a file other than while the model loads");
    return "";
  }
  absl::StatusOr<std::string> content = op.store().read_file(path->StringAt(0));
  if (!content.ok()) op.Fail(content.status());
  return std::move(content).value_or("");
}

// For a message about the file that ReadAsset has read.
std::string AssetName(Lowering& op) { return Quoted(op.input("filename").constant()->StringAt(0)); }

// Without their ends, and only as many as the table wants. A lone carriage return ends no line.
std::vector<std::string_view> LinesOf(Lowering& op, std::string_view content) {
  const int64_t wanted = op.attr("vocab_size").i();
  const int64_t most = op.module().limits().max_allocated_bytes / ByteSize(DType::kString);
  std::vector<std::string_view> lines;
  while (op.ok() && std::ssize(lines) != wanted && !content.empty() && content != "\r") {
    const std::string_view line = content.substr(0, content.find('\n'));
    content.remove_prefix(std::min(line.size() + 1, content.size()));
    lines.push_back(absl::StripSuffix(line, "\r"));
    if (lines.back().empty()) {
      op.Fail(Invalid("line ", lines.size(), " of ", AssetName(op), " is empty"));
    } else if (std::ssize(lines) > most) {
      op.Fail(Invalid(AssetName(op), " has more lines than the limit on one tensor allows"));
    }
  }
  if (op.ok() && std::ssize(lines) < wanted) {
    op.Fail(Invalid(AssetName(op), " has ", lines.size(), " lines, but must have ", wanted));
  }
  return lines;
}

// `index` is a column, or -1 for the number of the line, or -2 for all of it.
Value Column(Lowering& op, absl::Span<const std::string_view> lines, int64_t index, DType dtype) {
  const int64_t offset = op.attr("offset").i();
  const std::string& delimiter = op.attr("delimiter").s();
  if (index == -1) return op.Cast(op.Add(op.Iota(lines.size()), offset), dtype);
  if (dtype == DType::kInt32 && offset != 0)
    return op.Unsupported("an offset for a column of int32");
  if (!op.Require(index >= -2 && delimiter.size() == 1, "has a bad index or delimiter")) return {};
  std::vector<std::string> texts;
  for (std::string_view line : lines) {
    if (index >= 0) {
      const std::vector<std::string_view> cells = absl::StrSplit(line, delimiter[0]);
      if (index >= std::ssize(cells)) {
        op.Fail(
            Invalid("line ", texts.size() + 1, " of ", AssetName(op), " has no column ", index));
        return {};
      }
      line = cells[index];
    }
    texts.emplace_back(line);
  }
  const Value column = op.Const(Tensor::FromStrings({std::ssize(lines)}, std::move(texts)));
  return dtype == DType::kString ? column
                                 : op.Apply1(host::kParseNumber, {column}, {{"dtype", dtype}});
}

Results FillFromFile(Lowering& op) {
  const Cell* cell = Target(op);
  if (cell == nullptr) return {};
  const std::string content = ReadAsset(op);
  const std::vector<std::string_view> lines = LinesOf(op, content);
  if (!op.ok()) return {};
  return Fill(op, {Column(op, lines, op.attr("key_index").i(), cell->variable.type.dtype()),
                   Column(op, lines, op.attr("value_index").i(),
                          cell->table->values->variable.type.dtype())});
}

// The older operator of each pair has a reference where the newer has a resource.
#define INLET_TABLE_OPS(name, before, after, lower)                       \
  INLET_TF_OP_WITH(name, before "table_handle: ref string" after, lower); \
  INLET_TF_OP_WITH(name##V2, before "table_handle: resource" after, lower)
#define SHARING \
  ") {container: string = '', shared_name: string = '', ~use_node_name_sharing: bool = false, "

INLET_TABLE_OPS(HashTable, "() -> (", SHARING "key_dtype: type, value_dtype: type}", DeclareTable);
INLET_TABLE_OPS(MutableHashTable, "() -> (", SHARING "key_dtype: type, value_dtype: type}",
                DeclareTable);
INLET_TABLE_OPS(MutableHashTableOfTensors, "() -> (",
                SHARING "key_dtype: type, value_dtype: type, value_shape: shape = []}",
                DeclareTable);
INLET_TF_OP_WITH(MutableDenseHashTableV2,
                 "(empty_key: key_dtype, deleted_key: key_dtype) -> (table_handle: resource" SHARING
                 "value_dtype: type, value_shape: shape = [], ~initial_num_buckets: int = 131072, "
                 "~max_load_factor: float = 0.8} # Only keys of one element.",
                 DeclareTable);

INLET_TABLE_OPS(InitializeTable, "(", ", keys: Tkey, values: Tval) -> ()", Import);
INLET_TABLE_OPS(
    InitializeTableFromTextFile, "(",
    ", filename: string) -> () {key_index: int, value_index: int, vocab_size: int = -1, "
    "delimiter: string = '\t', offset: int = 0} # Only while the model loads.",
    FillFromFile);
INLET_TABLE_OPS(LookupTableImport, "(", ", keys: Tin, values: Tout) -> ()", Import);
INLET_TABLE_OPS(LookupTableInsert, "(", ", keys: Tin, values: Tout) -> ()", Insert);
INLET_TABLE_OPS(LookupTableFind, "(", ", keys: Tin, default_value: Tout) -> (values: Tout)", Find);
INLET_TABLE_OPS(LookupTableSize, "(", ") -> (size: int64)", Size);
INLET_TABLE_OPS(LookupTableExport, "(",
                ") -> (keys: Tkeys, values: Tvalues) # In the order of insertion. No dense table.",
                Export);

INLET_TF_OP(LookupTableRemoveV2, "(table_handle: resource, keys: Tin) -> ()") {
  Cell* cell = MutableTarget(op);
  if (cell == nullptr) return {};
  const Entries old = ReadTable(op);
  const Value removed = Flatten(op, op.input("keys"));
  const Value stays =
      op.Apply1(host::kLookup, {old.keys, removed, op.Full({removed.dim(0)}, false, DType::kBool),
                                op.Scalar(true, DType::kBool)});
  WriteTable(op, *cell, Where(op, old, stays));
  return {};
}

INLET_TF_OP(ReadFile, "(filename: string) -> (contents: string) # Only while the model loads.") {
  return op.Text(ReadAsset(op));
}

}  // namespace
}  // namespace inlet::tf

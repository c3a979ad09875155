// Hashes, and crosses of feature columns.

#include <algorithm>

#include "ops/host/formulas.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

using host::Rows;

Value Bucket(Lowering& op, Attributes attributes) {
  const int64_t buckets = op.attr("num_buckets").i();
  op.Require(buckets > 0, "needs at least one bucket");
  attributes.Set("buckets", buckets);
  return op.Apply1(host::kHash, {op.input(0)}, std::move(attributes));
}

INLET_TF_OP(StringToHashBucket, "(string_tensor: string) -> (output: int64) {num_buckets: int}") {
  return Bucket(op, {{"function", "murmur"}});
}

INLET_TF_OP(StringToHashBucketFast, "(input: string) -> (output: int64) {num_buckets: int}") {
  return Bucket(op, {{"function", "farmhash"}});
}

INLET_TF_OP(StringToHashBucketStrong,
            "(input: string) -> (output: int64) {num_buckets: int, key: list(int)}") {
  return Bucket(op, {{"function", "siphash"}, {"key", op.attr("key").ints()}});
}

Value Fingerprint(Lowering& op, Value x) {
  return op.Apply1(host::kHash, {x}, {{"function", "farmhash"}});
}

INLET_TF_OP(Fingerprint, "(data: T, method: string) -> (fingerprint: uint8)") {
  Check(op, op.Eq(op.input("method", 0), op.Text("farmhash64")), "the method must be farmhash64");
  const auto of_rows = [&](Value x) { return Fingerprint(op, op.Apply1(host::kFromBytes, {x})); };
  const Value x = op.input("data");
  if (x.dtype() != DType::kString) return op.Bitcast(of_rows(x), DType::kUInt8);
  op.Require(op.Rank(x) > 0, "cannot take a scalar");
  const Value each = Fingerprint(op, op.Reshape(x, {x.dim(0), Product(DimsOf(x, 1))}));
  return op.Bitcast(op.Select(op.Eq(each.dim(1), 1), op.Reduce("sum", each, {1}), of_rows(each)),
                    DType::kUInt8);
}

// TensorFlow takes the indices to be sorted, and so only counts those of each row.
Rows SparseColumn(Lowering& op, Value indices, Value values, Value shape) {
  const Value rows = op.Gather(op.EnsureRank(indices, 2), 0, 1);
  const Value zeros = op.Full({op.Gather(op.EnsureRank(shape, 1), 0)}, 0, DType::kInt64);
  return {op.EnsureRank(values, 1),
          host::SplitsOfLengths(op, ScatterRows(op, zeros, rows, op.FullLike(rows, 1), "add"))};
}

Rows DenseColumn(Lowering& op, Value x) {
  x = op.EnsureRank(x, 2);
  return {Flatten(op, x), op.Mul(op.Iota(x.dim(0) + 1), x.dim(1))};
}

// The sparse ones come first.
std::vector<Rows> Columns(Lowering& op) {
  const Values indices = op.inputs("indices"), values = op.inputs("values"),
               shapes = op.inputs("shapes");
  std::vector<Rows> columns;
  op.Require(values.size() == indices.size(), "needs values for each sparse input");
  for (size_t i = 0; op.ok() && i < values.size(); ++i) {
    columns.push_back(SparseColumn(op, indices[i], values[i], shapes[i]));
  }
  for (const Value x : op.inputs("dense_inputs")) columns.push_back(DenseColumn(op, x));
  return columns;
}

Rows CrossAsText(Lowering& op, std::vector<Rows> columns, Value separator) {
  for (Rows& column : columns) {
    if (column.values.dtype() == DType::kString) continue;
    column.values = op.Apply1(host::kFormatNumber, {column.values});
  }
  Rows joined;
  for (const Rows& column : host::CrossRows(op, columns)) {
    const Value before =
        joined.values ? op.Apply1(host::kAppend, {joined.values, separator}) : Value();
    joined = {before ? op.Apply1(host::kAppend, {before, column.values}) : column.values,
              column.splits};
  }
  return joined;
}

// Strings are fingerprinted, and integers enter as they are. `key` may be null.
Rows CrossAsHashes(Lowering& op, std::vector<Rows> columns, Value buckets, Value key) {
  for (Rows& column : columns) {
    if (column.values.dtype() == DType::kString) column.values = Fingerprint(op, column.values);
  }
  const std::vector<Rows> crossed = host::CrossRows(op, columns);
  if (!op.ok()) return {};
  Values operands = {buckets};
  if (key) operands.push_back(op.Broadcast(key, {crossed[0].values.dim(0)}));
  for (const Rows& column : crossed) operands.push_back(column.values);
  return {op.Apply1(host::kMixHashes, operands), crossed[0].splits};
}

Rows CrossByAttributes(Lowering& op, std::vector<Rows> columns) {
  const int64_t buckets = op.attr("num_buckets").i(), key = op.attr("hash_key").i();
  if (!op.attr("hashed_output").b()) return CrossAsText(op, std::move(columns), op.Text("_X_"));
  return CrossAsHashes(op, std::move(columns), op.Scalar(buckets, DType::kInt64),
                       op.Scalar(key, DType::kInt64));
}

Results AsSparse(Lowering& op, const Rows& rows) {
  // Keras crosses single values, and its models promise one column although no rows would have
  // none.
  const auto is_single = [](Value x) { return x.dim(1) == 1; };
  const bool has_one_column =
      op.inputs("values").empty() && std::ranges::all_of(op.inputs("dense_inputs"), is_single);
  if (has_one_column) {
    const Dim batch = rows.splits.dim(0) - 1;
    Check(op, op.Gt(batch, 0), "crossing an empty batch of single values is not supported");
    return {host::IndicesOf(op, rows), rows.values, op.Vector({batch, 1})};
  }
  return {host::IndicesOf(op, rows), rows.values,
          op.Vector({rows.splits.dim(0) - 1, host::LongestRow(op, rows.splits)})};
}

#define COLUMNS \
  "(indices: N * int64, values: sparse_types, shapes: N * int64, dense_inputs: dense_types"
#define COLUMN_TYPES "sparse_types: list(type), dense_types: list(type)"

INLET_TF_OP(SparseCross, COLUMNS
            ") -> (output_indices: int64, output_values: out_type, output_shape: int64) "
            "{hashed_output: bool, num_buckets: int, hash_key: int, " COLUMN_TYPES
            ", ~internal_type: type}") {
  return AsSparse(op, CrossByAttributes(op, Columns(op)));
}

INLET_TF_OP(SparseCrossV2, COLUMNS
            ", sep: string) -> (output_indices: int64, output_values: string, "
            "output_shape: int64) {" COLUMN_TYPES "}") {
  return AsSparse(op, CrossAsText(op, Columns(op), op.input("sep", 0)));
}

INLET_TF_OP(SparseCrossHashed, COLUMNS
            ", num_buckets: int64, strong_hash: bool, salt: int64) -> (output_indices: int64, "
            "output_values: int64, output_shape: int64) {" COLUMN_TYPES
            "} # Only a constant salt. No strong hash of dense integers.") {
  Attributes hash = {{"function", "farmhash"}};
  const bool is_strong =
      op.ConstantInt(op.Cast(op.input("strong_hash"), DType::kInt64), "strong_hash") != 0;
  if (is_strong) {
    const Tensor* salt = op.input("salt").constant();
    if (salt == nullptr || salt->size() != 2)
      return op.Unsupported("a salt other than two constants");
    hash = {{"function", "siphash"}, {"key", salt->ToInts()}};
  }
  std::vector<Rows> columns = Columns(op);
  const size_t sparse_count = op.inputs("values").size();
  for (size_t i = 0; i < columns.size(); ++i) {
    Value& values = columns[i].values;
    if (values.dtype() != DType::kString) {
      if (i >= sparse_count && is_strong) return op.Unsupported("a strong hash of dense integers");
      if (i >= sparse_count) continue;
      // TensorFlow hashes only the low four bytes.
      values = op.Apply1(host::kFromBytes, {op.Cast(values, DType::kInt32)});
    }
    values = op.Apply1(host::kHash, {values}, hash);
  }
  return AsSparse(op, CrossAsHashes(op, columns, op.input("num_buckets", 0), {}));
}

INLET_TF_OP(RaggedCross,
            "(ragged_values: ragged_values_types, ragged_row_splits: ragged_splits_types, "
            "sparse_indices: Nsparse * int64, sparse_values: sparse_values_types, "
            "sparse_shape: Nsparse * int64, dense_inputs: dense_types) -> "
            "(output_values: out_values_type, output_row_splits: out_row_splits_type) "
            "{input_order: string, hashed_output: bool, num_buckets: int, hash_key: int, "
            "ragged_values_types: list(type), ragged_splits_types: list(type), "
            "sparse_values_types: list(type), dense_types: list(type)}") {
  const auto next = [&](Values& list) {
    if (!op.Require(!list.empty(), "input_order does not fit the inputs")) return Value();
    const Value first = list.front();
    list.erase(list.begin());
    return first;
  };
  Values ragged = op.inputs("ragged_values"), splits = op.inputs("ragged_row_splits"),
         indices = op.inputs("sparse_indices"), sparse = op.inputs("sparse_values"),
         shapes = op.inputs("sparse_shape"), dense = op.inputs("dense_inputs");
  std::vector<Rows> columns;
  for (const char kind : op.attr("input_order").s()) {
    if (kind == 'R') {
      columns.push_back(
          {op.EnsureRank(next(ragged), 1), AsInt64(op, op.EnsureRank(next(splits), 1))});
    } else if (kind == 'S') {
      columns.push_back(SparseColumn(op, next(indices), next(sparse), next(shapes)));
    } else {
      columns.push_back(DenseColumn(op, next(dense)));
    }
  }
  const Rows crossed = CrossByAttributes(op, std::move(columns));
  return {crossed.values, op.Cast(crossed.splits, op.result_dtype(1))};
}

}  // namespace
}  // namespace inlet::tf

// The six operators that parse tf.Example and tf.SequenceExample. They differ in where they keep
// their keys, and in whether they take a batch.

#include <algorithm>

#include "ops/host/formulas.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

using host::Rows;
using Keys = std::vector<std::string>;

// The keys in an attribute, in a vector or in a list of scalars. None if there is no such thing.
Keys KeysOf(Lowering& op, const std::string& name) {
  if (op.has_attr(name)) return op.attr(name).strings();
  Keys keys;
  for (const Value value : op.has_input(name) ? op.inputs(name) : Values()) {
    const Tensor* known = value.constant();
    if (known == nullptr || known->size() > op.module().limits().max_nodes) {
      op.Unsupported("a computed " + name);
      return {};
    }
    for (int64_t i = 0; i < known->size(); ++i) keys.emplace_back(known->StringAt(i));
  }
  return keys;
}

// The outputs for one map of features, each kind in the order of its keys.
struct Parsed {
  Values indices, values, shapes, dense, lengths, ragged, outer_splits, inner_splits;

  void AppendTo(Values& all) const {
    for (const Values* kind :
         {&indices, &values, &shapes, &dense, &lengths, &ragged, &outer_splits, &inner_splits}) {
      all.insert(all.end(), kind->begin(), kind->end());
    }
  }
};

// Parses the features whose attributes start with `prefix`. One message is a batch of one, whose
// axis is then dropped from the results.
class Parser {
 public:
  Parser(Lowering& op, Value serialized, const std::string& prefix)
      : op_(op),
        prefix_(prefix),
        is_single_(serialized.rank() == 0),
        is_list_(prefix == "feature_list_"),
        sparse_(KeysOf(op, prefix + "sparse_keys")),
        dense_(KeysOf(op, prefix + "dense_keys")),
        ragged_(KeysOf(op, prefix + "ragged_keys")) {
    for (const Keys* keys : {&sparse_, &dense_, &ragged_}) {
      all_.insert(all_.end(), keys->begin(), keys->end());
    }
    std::ranges::sort(all_);
    all_.erase(std::ranges::unique(all_).begin(), all_.end());
    found_ = op.Apply(host::kFindFeatures, {Flatten(op, serialized)},
                      {{"keys", all_}, {"lists", is_list_}});
    found_.resize(2);
  }

  Parsed Parse() {
    Parsed parsed;
    const std::vector<DType> sparse_types = Types("sparse_types", sparse_);
    for (size_t i = 0; op_.ok() && i < sparse_.size(); ++i) {
      AddSparse(sparse_[i], sparse_types[i], parsed);
    }
    const std::vector<PartialShape>& shapes = op_.attr(prefix_ + "dense_shapes").shapes();
    const Values defaults = is_list_ ? Values() : op_.inputs(prefix_ + "dense_defaults");
    const std::vector<DType> dense_types =
        is_list_ ? Types("dense_types", dense_) : std::vector<DType>();
    op_.Require(shapes.size() == dense_.size() && (is_list_ || defaults.size() == dense_.size()) &&
                    std::ranges::all_of(shapes, &PartialShape::has_value),
                "needs a shape and a default for each dense feature");
    for (size_t i = 0; op_.ok() && i < dense_.size(); ++i) {
      const Ints shape = shapes[i].value_or(Ints());
      parsed.dense.push_back(Unbatched(is_list_ ? DenseList(i, dense_types[i], shape, parsed)
                                                : Dense(dense_[i], defaults[i], shape)));
    }
    const std::vector<DType> value_types = Types("ragged_value_types", ragged_);
    const std::vector<DType> split_types = Types("ragged_split_types", ragged_);
    for (size_t i = 0; op_.ok() && i < ragged_.size(); ++i) {
      const Rows steps = Steps(ragged_[i]);
      const Rows rows = Ragged(steps.values, ragged_[i], value_types[i]);
      parsed.ragged.push_back(rows.values);
      const Value outer = is_list_ ? steps.splits : rows.splits;
      parsed.outer_splits.push_back(is_single_ ? Value() : op_.Cast(outer, split_types[i]));
      if (is_list_) parsed.inner_splits.push_back(op_.Cast(rows.splits, split_types[i]));
    }
    return parsed;
  }

 private:
  std::vector<DType> Types(const std::string& name, const Keys& keys) {
    std::vector<DType> types;
    if (op_.has_attr(prefix_ + name)) types = op_.attr(prefix_ + name).dtypes();
    op_.Require(types.size() == keys.size(), "'", prefix_, name, "' needs a type for each key");
    return types;
  }

  Value RowOf(Value table, const std::string& key) {
    return op_.Gather(table, std::ranges::lower_bound(all_, key) - all_.begin());
  }

  // The serialized Features of `key`. Only those of a list have splits.
  Rows Steps(const std::string& key) {
    const Value found = RowOf(found_[0], key);
    return is_list_ ? host::ApplyForRows(op_, host::kFeatureSteps, {found}, {{"key", key}})
                    : Rows{found};
  }

  Rows Ragged(Value features, const std::string& key, DType dtype) {
    return host::ApplyForRows(op_, host::kRaggedFeature, {features},
                              {{"key", key}, {"dtype", dtype}});
  }

  Value Fixed(Value features, const std::string& key, Value fallback, const Ints& shape) {
    return op_.Apply1(host::kFixedFeature, {features, fallback}, {{"key", key}, {"shape", shape}});
  }

  Value Unbatched(Value x) { return is_single_ ? op_.Squeeze(x, {0}) : x; }

  void AddSparse(const std::string& key, DType dtype, Parsed& parsed) {
    const Rows steps = Steps(key);
    const Rows rows = Ragged(steps.values, key, dtype);
    const host::Places places = host::PlacesOf(op_, rows.splits, rows.values.dim(0));
    Values coordinates = {places.rows, places.columns};
    std::vector<Operand> shape = {found_[0].dim(1), host::LongestRow(op_, rows.splits)};
    if (is_list_) {
      const host::Places of_steps = host::PlacesOf(op_, steps.splits, steps.values.dim(0));
      coordinates = {op_.Gather(of_steps.rows, places.rows),
                     op_.Gather(of_steps.columns, places.rows), places.columns};
      shape.insert(shape.begin() + 1, host::LongestRow(op_, steps.splits));
    }
    if (is_single_) {
      coordinates.erase(coordinates.begin());
      shape.erase(shape.begin());
    }
    parsed.indices.push_back(op_.Stack(coordinates, 1));
    parsed.values.push_back(rows.values);
    parsed.shapes.push_back(op_.Vector(shape));
  }

  // A first size of -1 asks for any number of blocks, and the default then pads the rows.
  Value Dense(const std::string& key, Value fallback, const Ints& shape) {
    const Value features = Steps(key).values;
    if (shape.empty() || shape[0] != -1) return Fixed(features, key, fallback, shape);
    const Ints block(shape.begin() + 1, shape.end());
    const int64_t size = ElementCount(block).value_or(0);
    if (!op_.Require(size > 0, "feature ", Quoted(key), " has an empty or unknown shape"))
      return {};
    const Rows rows = Ragged(features, key, fallback.dtype());
    Check(op_, op_.Eq(op_.Mod(rows.splits, size), 0),
          absl::StrCat("feature ", Quoted(key), " must have a multiple of ", size, " values"));
    const Value longest = host::LongestRow(op_, rows.splits);
    return op_.Reshape(host::PadRows(op_, rows, longest, op_.Reshape(fallback, {})),
                       {features.dim(0), op_.Div(longest, size), op_.Vector(block)});
  }

  Value MayBeMissing(size_t index) {
    const std::string name = "feature_list_dense_missing_assumed_empty";
    if (op_.name() == "ParseSequenceExampleV2") return op_.Gather(op_.input(name, 1), index);
    return op_.Scalar(std::ranges::count(KeysOf(op_, name), dense_[index]) > 0, DType::kBool);
  }

  Value DenseList(size_t index, DType dtype, const Ints& shape, Parsed& parsed) {
    const std::string& key = dense_[index];
    Check(op_, op_.Or(MayBeMissing(index), RowOf(found_[1], key)),
          absl::StrCat("the feature list ", Quoted(key), " is missing"));
    const Rows steps = Steps(key);
    if (op_.name() != "ParseSingleSequenceExample") {
      parsed.lengths.push_back(Unbatched(host::RowLengths(op_, steps.splits)));
    }
    const Value values = Fixed(steps.values, key, op_.Full({0}, 0, dtype), shape);
    return host::PadRows(op_, {values, steps.splits}, host::LongestRow(op_, steps.splits),
                         op_.Scalar(0, dtype));
  }

  Lowering& op_;
  std::string prefix_;
  bool is_single_;
  bool is_list_;
  Keys sparse_, dense_, ragged_;
  Keys all_;      // Sorted, and each once.
  Values found_;  // The results of find_features.
};

// The newest operators take one message or a batch. Of unknown rank, it is checked to be a batch.
Results Parse(Lowering& op) {
  const bool is_single = op.name().starts_with("ParseSingle") ||
                         (op.name().ends_with("V2") && op.input("serialized").rank() == 0);
  const Value serialized = op.input("serialized", is_single ? 0 : 1);
  Values results;
  if (op.has_attr("dense_shapes")) {
    Parser(op, serialized, "").Parse().AppendTo(results);
  } else {
    Parser(op, serialized, "context_").Parse().AppendTo(results);
    Parser(op, serialized, "feature_list_").Parse().AppendTo(results);
  }
  return results;
}

#define SPARSE(prefix, count)                                                  \
  prefix "sparse_indices: " count " * int64, " prefix "sparse_values: " prefix \
         "sparse_types, " prefix "sparse_shapes: " count " * int64, "
#define TYPES "{sparse_types: list(type), Tdense: list(type), dense_shapes: list(shape)"

INLET_TF_OP_WITH(ParseExample,
                 "(serialized: string, names: string, sparse_keys: Nsparse * string, "
                 "dense_keys: Ndense * string, dense_defaults: Tdense) -> (" SPARSE(
                     "", "Nsparse") "dense_values: Tdense) " TYPES "}",
                 Parse);
INLET_TF_OP_WITH(ParseExampleV2,
                 "(serialized: string, names: string, sparse_keys: string, dense_keys: string, "
                 "ragged_keys: string, dense_defaults: Tdense) -> (" SPARSE("", "num_sparse")
                 "dense_values: Tdense, ragged_values: ragged_value_types, "
                 "ragged_row_splits: ragged_split_types) " TYPES
                 ", ragged_value_types: list(type), ragged_split_types: list(type)}",
                 Parse);
INLET_TF_OP_WITH(ParseSingleExample,
                 "(serialized: string, dense_defaults: Tdense) -> (" SPARSE(
                     "", "num_sparse") "dense_values: Tdense) " TYPES
                                       ", sparse_keys: list(string), dense_keys: list(string)}",
                 Parse);

#define CONTEXT \
  ") -> (" SPARSE("context_", "Ncontext_sparse") "context_dense_values: Tcontext_dense, "
#define LISTS                                     \
  SPARSE("feature_list_", "Nfeature_list_sparse") \
  "feature_list_dense_values: feature_list_dense_types"
#define LENGTHS ", feature_list_dense_lengths: Nfeature_list_dense * int64"
#define SEQUENCE_TYPES                                                                         \
  ") {Ncontext_sparse: int = 0, Nfeature_list_sparse: int = 0, Nfeature_list_dense: int = 0, " \
  "context_sparse_types: list(type) = [], Tcontext_dense: list(type) = [], "                   \
  "feature_list_dense_types: list(type) = [], context_dense_shapes: list(shape) = [], "        \
  "feature_list_sparse_types: list(type) = [], feature_list_dense_shapes: list(shape) = [], "

INLET_TF_OP_WITH(
    ParseSequenceExample,
    "(serialized: string, debug_name: string, context_dense_defaults: Tcontext_dense" CONTEXT LISTS
        LENGTHS SEQUENCE_TYPES
    "~Ncontext_dense: int = 0, feature_list_dense_missing_assumed_empty: list(string), "
    "context_sparse_keys: list(string), context_dense_keys: list(string), "
    "feature_list_sparse_keys: list(string), feature_list_dense_keys: list(string)}",
    Parse);
INLET_TF_OP_WITH(
    ParseSequenceExampleV2,
    "(serialized: string, debug_name: string, context_sparse_keys: string, "
    "context_dense_keys: string, context_ragged_keys: string, "
    "feature_list_sparse_keys: string, feature_list_dense_keys: string, "
    "feature_list_ragged_keys: string, feature_list_dense_missing_assumed_empty: bool, "
    "context_dense_defaults: Tcontext_dense" CONTEXT
    "context_ragged_values: context_ragged_value_types, "
    "context_ragged_row_splits: context_ragged_split_types, " LISTS LENGTHS
    ", feature_list_ragged_values: feature_list_ragged_value_types, "
    "feature_list_ragged_outer_splits: feature_list_ragged_split_types, "
    "feature_list_ragged_inner_splits: feature_list_ragged_split_types" SEQUENCE_TYPES
    "context_ragged_value_types: list(type) = [], "
    "context_ragged_split_types: list(type) = [], "
    "feature_list_ragged_value_types: list(type) = [], "
    "feature_list_ragged_split_types: list(type) = []}",
    Parse);
INLET_TF_OP_WITH(
    ParseSingleSequenceExample,
    "(serialized: string, feature_list_dense_missing_assumed_empty: string, "
    "context_sparse_keys: Ncontext_sparse * string, "
    "context_dense_keys: Ncontext_dense * string, "
    "feature_list_sparse_keys: Nfeature_list_sparse * string, "
    "feature_list_dense_keys: Nfeature_list_dense * string, "
    "context_dense_defaults: Tcontext_dense, debug_name: string" CONTEXT LISTS SEQUENCE_TYPES
    "Ncontext_dense: int = 0}",
    Parse);

}  // namespace
}  // namespace inlet::tf

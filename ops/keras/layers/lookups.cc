// Preprocessing that turns words and numbers into ids, by a vocabulary or by a hash.

#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "ops/host/formulas.h"
#include "ops/keras/idioms.h"
#include "support/utf8.h"

namespace inlet::keras {
namespace {

constexpr DType kId = DType::kInt64;
constexpr DType kText = DType::kString;

// Tokens are handled as text, whether they are words or integers.
using Tokens = std::vector<std::string>;

std::string TextOf(const Json& token) { return token.is_string() ? token.text : token.ToString(); }

Value TokenVector(Lowering& op, const Tokens& tokens, DType dtype) {
  if (dtype == kText) return op.Const(Tensor::FromStrings({std::ssize(tokens)}, tokens));
  Ints integers(tokens.size());
  for (size_t i = 0; i < tokens.size() && op.ok(); ++i) {
    if (absl::SimpleAtoi(tokens[i], &integers[i])) continue;
    op.Require(false, "its token ", Quoted(tokens[i]), " is not an integer");
  }
  return op.Const(Tensor::FromInts(dtype, {std::ssize(tokens)}, integers));
}

// The layer's dtype in Keras 2, which puts another in place of one that does not suit the mode.
DType EncodedDType(Lowering& op) {
  const DType dtype = op.layer().ComputeDType();
  if (OutputMode(op) == "int") return IsInteger(dtype) ? dtype : kId;
  const bool is_replaced = dtype == kText || (dtype == kId && op.layer().type == "IntegerLookup");
  return is_replaced ? DType::kFloat32 : dtype;
}

// Hashes.

Value HashToBins(Lowering& op, Value x, int64_t bins) {
  if (IsFloat(x.dtype())) x = op.Cast(x, kId);
  if (x.dtype() != kText) x = op.Apply1(host::kFormatNumber, {x});
  const Json& salt = op.option("salt");
  if (salt.is_null())
    return op.Apply1(host::kHash, {x}, {{"function", "farmhash"}, {"buckets", bins}});
  const Json& first = salt.is_list() ? salt.at(0) : salt;
  const Json& second = salt.is_list() ? salt.at(1) : salt;
  op.Require(first.is_int() && second.is_int(), "salt should be one or two integers");
  return op.Apply1(
      host::kHash, {x},
      {{"function", "siphash"}, {"buckets", bins}, {"key", Ints{first.integer, second.integer}}});
}

INLET_KERAS_LAYER("Hashing",
                  "(inputs) {num_bins, mask_value = null, salt = null, output_mode = 'int', sparse "
                  "= false}") {
  if (op.option("inputs").items.size() > 1) return op.Unsupported("hashing several inputs");
  Value x = op.raw_input().value;
  if (op.is_keras3() && OutputMode(op) == "one_hot" && x.rank() > 0 && x.dim(-1) == 1) {
    x = op.Squeeze(x, {-1});
  }
  const int64_t bins = op.positive("num_bins");
  const Json& mask = op.option("mask_value");
  if (mask.is_null() || bins == 1) {
    return EncodeIds(op, HashToBins(op, x, bins), bins, EncodedDType(op));
  }
  const Value masked = x.dtype() == kText ? op.Text(mask.text) : op.ToValue(mask, x.dtype());
  const Value ids = op.Select(op.Eq(x, masked), 0, op.Add(HashToBins(op, x, bins - 1), 1));
  return EncodeIds(op, ids, bins, EncodedDType(op));
}

INLET_KERAS_LAYER("HashedCrossing", "(inputs) {num_bins, output_mode = 'int', sparse = false}") {
  constexpr int64_t kHashKey = 0xDECAFCAFFE;  // That of tf.sparse.cross_hashed.
  const Values inputs = ValuesOf(op.inputs());
  const Value first = inputs[0];
  const Dim count = op.Rank(first) == 0 ? Dim(1) : first.dim(0);
  const int64_t bins = op.positive("num_bins");
  Values operands = {op.Scalar(bins, kId), op.Full({count}, kHashKey, kId)};
  for (Value x : inputs) {
    if (x.dtype() == kText) x = op.Apply1(host::kHash, {x}, {{"function", "farmhash"}});
    op.Require(IsInteger(x.dtype()), "it takes integers and strings");
    operands.push_back(op.Reshape(op.Cast(x, kId), {count}));
  }
  const Value ids = op.Reshape(op.Apply1(host::kMixHashes, operands), first.dims());
  return EncodeIds(op, ids, bins, EncodedDType(op));
}

// Vocabularies.

// The ids are that of the mask, if it has one, then those for unknown tokens, and then the tokens'.
struct Vocabulary {
  int64_t first_id() const { return first_unknown + unknown_count; }
  int64_t size() const { return first_id() + std::ssize(tokens); }

  DType dtype;
  Json mask, unknown;  // The tokens that stand for padding, if any, and for what is not listed.
  int64_t first_unknown = 0, unknown_count = 1;
  Tokens tokens;
  bool listed_special_tokens = false;
};

const Weight* FindStored(const Lowering& op, std::string_view name) {
  const auto found = std::ranges::find(op.layer().weights, name, &Weight::name);
  return found == op.layer().weights.end() ? nullptr : &*found;
}

// From the configuration, or else from the text that an archive holds for an adapted layer.
Tokens ReadTokens(Lowering& op) {
  const Json& given = op.option("vocabulary");
  Tokens tokens;
  for (const Json& token : given.items) tokens.push_back(TextOf(token));
  if (given.is_list()) return tokens;
  const Weight* stored = FindStored(op, "vocabulary");
  if (!op.Require(stored != nullptr,
                  "its vocabulary is not in the file; give it to the layer as a ",
                  "list, or adapt the layer and save the model as a .keras archive") ||
      !op.Require(IsUtf8(stored->value->bytes()), "its vocabulary is not in UTF-8")) {
    return {};
  }
  // Windows ends its lines with both.
  const std::string text = absl::StrReplaceAll(stored->value->bytes(), {{"\r\n", "\n"}});
  const Json& size = op.option("vocabulary_size");
  const int64_t lines = std::ranges::count(text, '\n') + 1;
  if (!op.Require(!size.is_int() || size.integer == lines, "its vocabulary has ", lines,
                  " lines for ", size.integer, " tokens, as happens if one holds a line break")) {
    return {};
  }
  return absl::StrSplit(text, '\n');
}

// Removes the special tokens from the start of the list, if they are all there.
bool TakeSpecialTokens(Vocabulary& vocabulary) {
  Tokens& tokens = vocabulary.tokens;
  if (std::ssize(tokens) < vocabulary.first_id()) return false;
  for (int64_t i = 0; i < vocabulary.first_id(); ++i) {
    const Json& special = i < vocabulary.first_unknown ? vocabulary.mask : vocabulary.unknown;
    if (tokens[i] != TextOf(special)) return false;
  }
  tokens.erase(tokens.begin(), tokens.begin() + vocabulary.first_id());
  return true;
}

Vocabulary ReadVocabulary(Lowering& op, Vocabulary vocabulary) {
  vocabulary.first_unknown = !vocabulary.mask.is_null() && OutputMode(op) == "int" ? 1 : 0;
  if (!op.Require(vocabulary.unknown_count >= 0, "num_oov_indices is negative")) return vocabulary;
  vocabulary.tokens = ReadTokens(op);
  vocabulary.listed_special_tokens = TakeSpecialTokens(vocabulary);
  absl::flat_hash_set<std::string_view> seen;
  for (const std::string& token : vocabulary.tokens) {
    if (seen.insert(token).second) continue;
    op.Require(false, "its vocabulary repeats ", Quoted(token));
    break;
  }
  return vocabulary;
}

struct Table {
  Value tokens, ids;
};

// The mask has the id 0, or -1 in a mode that has none for it.
Table TableOf(Lowering& op, const Vocabulary& vocabulary) {
  Tokens tokens = vocabulary.tokens;
  Ints ids = Sequence(vocabulary.first_id(), vocabulary.size());
  if (!vocabulary.mask.is_null()) {
    tokens.push_back(TextOf(vocabulary.mask));
    ids.push_back(vocabulary.first_unknown - 1);
  }
  return {TokenVector(op, tokens, vocabulary.dtype),
          op.Const(Tensor::FromInts(kId, {std::ssize(ids)}, ids))};
}

Value ToIds(Lowering& op, const Vocabulary& vocabulary, Value x) {
  constexpr int64_t kMissing = -2;
  const int64_t spare = vocabulary.unknown_count;
  const Table table = TableOf(op, vocabulary);
  const Value fallback = op.Scalar(spare == 1 ? vocabulary.first_unknown : kMissing, kId);
  const Value ids = op.Apply1(host::kLookup, {x, table.tokens, table.ids, fallback});
  if (spare == 0) {
    op.Assert(op.ReduceAll("all", op.Ne(ids, kMissing)),
              "an input is not in the vocabulary, and num_oov_indices is 0");
  }
  if (spare <= 1) return ids;
  const bool is_hashed =
      x.dtype() == kText || op.choice("oov_method", {"floormod", "farmhash"}) == "farmhash";
  const Value bin = is_hashed ? HashToBins(op, x, spare) : op.Cast(op.Mod(x, spare), kId);
  return op.Select(op.Eq(ids, kMissing), op.Add(bin, vocabulary.first_unknown), ids);
}

Value ToTokens(Lowering& op, const Vocabulary& vocabulary, Value ids) {
  const Table table = TableOf(op, vocabulary);
  const Value fallback =
      op.Reshape(TokenVector(op, {TextOf(vocabulary.unknown)}, vocabulary.dtype), Dims());
  return op.Apply1(host::kLookup, {ids, table.ids, table.tokens, fallback});
}

int64_t DepthOf(Lowering& op, const Vocabulary& vocabulary) {
  return op.flag("pad_to_max_tokens") ? op.positive("max_tokens") : vocabulary.size();
}

// Keras 3 counts in int64, whatever the layer's dtype.
DType LookupDType(Lowering& op) {
  if (!op.is_keras3()) return EncodedDType(op);
  return OutputMode(op) == "tf_idf" ? DType::kFloat32 : kId;
}

// For the mode tf_idf. Unknown tokens get the mean weight, unless the vocabulary lists them.
Value Weighted(Lowering& op, const Vocabulary& vocabulary, Value counts) {
  if (OutputMode(op) != "tf_idf") return counts;
  const Weight* stored = FindStored(op, "idf_weights");
  Value weights = op.tensor("idf_weights", counts.dtype()).value;
  if (stored != nullptr) weights = op.Const(*stored->value);
  if (!op.Require(bool{weights}, "its idf_weights are not in the file")) return {};
  weights = op.Cast(op.EnsureRank(weights, 1), counts.dtype());
  if (!vocabulary.listed_special_tokens) {
    weights = op.Pad(weights, {vocabulary.first_id()}, {0}, op.Reduce("mean", weights, {0}));
  }
  return op.Mul(counts, op.Pad(weights, {0}, {counts.dim(-1) - weights.dim(0)}));
}

Results Lookup(Lowering& op) {
  const Vocabulary vocabulary = ReadVocabulary(
      op, {.dtype = op.has("vocabulary_dtype") ? op.dtype("vocabulary_dtype", kId) : kText,
           .mask = op.option("mask_token"),
           .unknown = op.option("oov_token"),
           .unknown_count = op.integer("num_oov_indices")});
  const Value x = op.raw_input().value;
  if (!op.ok()) return {};
  if (op.flag("invert")) return ToTokens(op, vocabulary, op.Cast(x, kId));
  const Value ids = ToIds(op, vocabulary, op.Cast(x, vocabulary.dtype));
  return Weighted(op, vocabulary, EncodeIds(op, ids, DepthOf(op, vocabulary), LookupDType(op)));
}

#define INLET_VOCABULARY                                                                    \
  "vocabulary = null, idf_weights = null, output_mode = 'int', pad_to_max_tokens = false, " \
  "~max_tokens|max_values, ~vocabulary_size, sparse = false, "
#define INLET_LOOKUP            \
  "(inputs) {" INLET_VOCABULARY \
  "num_oov_indices = 1, invert = false, ~oov_method = 'floormod', ~salt, "

const Registration kLookups[] = {
    {"IntegerLookup",
     INLET_LOOKUP
     "mask_token|mask_value = null, oov_token|oov_value = -1, vocabulary_dtype = 'int64'}",
     Lookup},
    {"StringLookup", INLET_LOOKUP "mask_token = null, oov_token = '[UNK]', encoding = 'utf-8'}",
     Lookup},
};

// Text.

Value Standardized(Lowering& op, Value x) {
  if (op.option("standardize").is_null()) return x;
  const std::string_view how =
      op.choice("standardize", {"lower_and_strip_punctuation", "lower", "strip_punctuation"});
  if (how != "strip_punctuation") {
    x = op.Apply1(host::kChangeCase, {x}, {{"upper", false}, {"unicode", false}});
  }
  if (how == "lower") return x;
  return op.Apply1(host::kReplace, {x, op.Text("[[:punct:]]"), op.Text("")}, {{"all", true}});
}

host::Rows SplitTexts(Lowering& op, Value texts) {
  if (op.choice("split", {"whitespace", "character"}) == "whitespace") {
    return host::ApplyForRows(op, host::kSplit, {texts, op.Text("")}, {{"mode", "sequence"}});
  }
  const Attributes lenient = {{"errors", "replace"}, {"replacement", 0xfffd}};
  const host::Rows codes = host::ApplyForRows(op, host::kDecodeUtf8, {texts}, lenient);
  return {op.Apply1(host::kEncodeUtf8, {codes.values}, lenient), codes.splits};
}

// The option `ngrams` lists the widths, or is the largest.
host::Rows WithNGrams(Lowering& op, const host::Rows& words) {
  constexpr int64_t kWidest = 1 << 10;
  Ints widths = op.integers("ngrams");
  if (widths.empty()) return words;
  if (!op.Require(std::ranges::max(widths) <= kWidest, "ngrams is above ", kWidest)) return {};
  if (!op.option("ngrams").is_list()) widths = Sequence(1, op.positive("ngrams") + 1);
  return host::NGrams(op, words, {.widths = widths});
}

// How often each id occurs in each row: [rows, depth]. The id -1 adds nothing.
Value CountRows(Lowering& op, const host::Rows& ids, Dim rows, int64_t depth, DType dtype) {
  const Value row = host::PlacesOf(op, ids.splits, ids.values.dim(0)).rows;
  return op.ScatterNd(op.Full({rows, depth}, 0, dtype), op.Stack({row, op.Max(ids.values, 0)}, 1),
                      op.Cast(op.Ge(ids.values, 0), dtype), "add");
}

INLET_KERAS_LAYER(
    "TextVectorization",
    "(inputs) {standardize, split, ngrams = null, output_sequence_length = null, " INLET_VOCABULARY
    "ragged = false, encoding = 'utf-8'} # Not with custom functions.") {
  const std::string_view mode = OutputMode(op);
  if (op.option("output_mode").is_null() || mode == "one_hot") {
    return op.Unsupported("this output_mode");
  }
  const Vocabulary vocabulary = ReadVocabulary(
      op, {.dtype = kText, .mask = Json::String(""), .unknown = Json::String("[UNK]")});
  Value x = Standardized(op, op.Cast(op.raw_input().value, kText));
  const bool splits = !op.option("split").is_null();
  if (splits && op.Rank(x) > 1) x = op.Squeeze(x, {-1});
  // Unless it is split, the last axis already holds the tokens of a row.
  const Dims rows = DimsOf(x, 0, op.Rank(x) - (splits ? 0 : 1));
  if (!op.Require(splits || x.rank() > 0, "its input is a scalar")) return {};
  const Value flat = idioms::Flatten(op, x);
  host::Rows tokens = splits ? SplitTexts(op, flat)
                             : host::Rows{flat, op.Mul(Ramp(op, Product(rows) + 1), x.dim(-1))};
  tokens = WithNGrams(op, tokens);
  const host::Rows ids = {ToIds(op, vocabulary, tokens.values), tokens.splits};
  Value y;
  if (mode == "int") {
    Value length = op.tensor("output_sequence_length", kId).value;
    if (!length) {
      const bool is_dense = !splits && op.option("ngrams").is_null();
      length = is_dense ? op.Scalar(x.dim(-1), kId) : host::LongestRow(op, ids.splits);
    }
    y = host::PadRows(op, ids, length, op.Scalar(0, kId));
  } else {
    if (rows.size() > 1) return op.Unsupported("counting in an input of this rank");
    y = CountRows(op, ids, Product(rows), DepthOf(op, vocabulary), LookupDType(op));
    y = mode == "multi_hot" ? op.Min(y, 1) : Weighted(op, vocabulary, y);
  }
  return op.Reshape(y, Joined({rows, {y.dim(1)}}));
}

}  // namespace
}  // namespace inlet::keras

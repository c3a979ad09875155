// The host operators that ONNX's standard operators express.

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "ir/evaluator.h"
#include "ops/core/ops.h"
#include "ops/host/ops.h"
#include "support/utf8.h"
#include "tools/onnx/nodes.h"
#include "tools/onnx/rules.h"

namespace inlet::onnx {
namespace {

// ONNX's strings are UTF-8.
bool IsConstantText(Value value) {
  const Tensor* known = value.constant();
  for (int64_t i = 0; known != nullptr && known->dtype() == DType::kString && i < known->size();
       ++i) {
    if (!IsUtf8(known->StringAt(i))) return false;
  }
  return known != nullptr;
}

Ref Flat(Ref x) { return Emit("Reshape", {x, Ints{-1}}); }

// The string operators treat an empty vector in ways of their own, so it gets a further string.
Ref WithSpare(Ref x) { return Concat({x, x.writer().Constant(Tensor::FromStrings({1}, {"x"}))}); }
Ref WithoutSpare(Ref x) { return Emit("Slice", {x, Ints{0}, Ints{-1}, Ints{0}}); }

// As one constant if it can be, so that no run copies a vocabulary.
Ref WithFallback(Ref values, Ref fallback) {
  if (values.constant() != nullptr && fallback.constant() != nullptr) {
    const auto joined = EvaluateOp(
        core::kConcat, {*values.constant(), fallback.constant()->Reshaped({1})}, {{"axis", 0}}, {});
    if (joined.ok()) return values.writer().Constant(joined->front());
  }
  return Concat({values, Unsqueeze(fallback, {0})});
}

// LabelEncoder finds the place of each key, since it takes few dtypes of values. The last of equal
// keys counts, and ONNX must not see the others.
Refs Lookup(const Op& op) {
  const Tensor& keys = *op[1].constant();
  if (keys.size() == 0) return {Emit("Expand", {op[3], ShapeOf(op[0], op.type())})};
  Ints places;
  const auto distinct = [&]<typename Key>(std::vector<Key> kept, auto key_at) {
    absl::flat_hash_set<Key> seen;
    for (int64_t i = keys.size() - 1; i >= 0; --i) {
      if (!seen.emplace(key_at(i)).second) continue;
      kept.emplace_back(key_at(i));
      places.push_back(i);
    }
    return Attribute(std::move(kept));
  };
  Attributes attributes = {{"default_int64", keys.size()}};
  if (keys.dtype() == DType::kString) {
    attributes.Set("keys_strings", distinct(std::vector<std::string>(),
                                            [&](int64_t i) { return keys.StringAt(i); }));
  } else {
    attributes.Set("keys_int64s", distinct(Ints(), [&](int64_t i) { return keys.IntAt(i); }));
  }
  attributes.Set("values_int64s", std::move(places));
  const Ref values = WithFallback(op[2], op[3]);
  return {Gather(values, Emit("LabelEncoder", {op[0]}, attributes))};
}

// Without a locale, a runtime would change the case of other letters too.
Refs ChangeCase(const Op& op) {
  const Ref changed =
      Emit("StringNormalizer", {WithSpare(Flat(op[0]))},
           {{"case_change_action", host::ChangeCase(op.node).upper() ? "UPPER" : "LOWER"},
            {"is_case_sensitive", true},
            {"locale", "C"}});
  op.writer.NeedOpset(14, "a reshape of strings that may be empty");
  return {
      Emit("Reshape", {WithoutSpare(changed), ShapeOf(op[0], op.type())}, {{"allowzero", true}})};
}

// Cuts each token at `delimiter`. StringSplit pads its rows with "", and gives "" itself no token.
Refs SplitFurther(Ref tokens, Ref splits, Attributes how, bool keeps_empty) {
  const Refs parts = EmitAll("StringSplit", {WithSpare(tokens)}, how);
  const Ref matrix = WithoutSpare(parts[0]);
  const Ref columns = Emit("Range", {0, Gather(ShapeOf(matrix), 1), 1});
  const Ref is_token =
      keeps_empty ? Emit("Less", {columns, Unsqueeze(Larger(WithoutSpare(parts[1]), 1), {1})})
                  : Emit("Not", {Emit("Equal", {matrix, 0})});
  const Ref flat = Flat(is_token);
  const Ref before = Emit("CumSum", {Concat({Ints{0}, Cast(flat, DType::kInt64)}), 0});
  const Ref places = Squeeze(Emit("NonZero", {flat}), {0});
  return {Gather(Flat(matrix), places),
          Gather(before, Emit("Mul", {splits, Gather(ShapeOf(matrix), 1)}))};
}

bool CanSplit(const Node& node) {
  const host::Split split(node);
  if (!IsConstantText(split.separator())) return false;
  const std::string_view separator = split.separator().constant()->StringAt(0);
  if (split.mode() == host::SplitMode::kSequence)
    return !separator.empty() || split.max_splits() <= 0;
  return split.mode() == host::SplitMode::kWords && !separator.empty() &&
         std::ranges::all_of(separator, absl::ascii_isascii);
}

// ONNX's own idea of whitespace is another, so each byte gets a StringSplit.
Refs Split(const Op& op) {
  const host::Split split(op.node);
  const std::string_view separator = op[1].constant()->StringAt(0);
  const Ref end = Emit("Add", {Gather(ShapeOf(op[0], op.type()), 0), 1});
  Refs rows = {op[0], Emit("Range", {0, end, 1})};
  if (split.mode() == host::SplitMode::kSequence && !separator.empty()) {
    Attributes how = {{"delimiter", separator}};
    if (split.max_splits() > 0) how.Set("maxsplit", split.max_splits());
    return SplitFurther(rows[0], rows[1], how, true);
  }
  for (const char byte : separator.empty() ? std::string_view(" \t\n\v\f\r") : separator) {
    rows = SplitFurther(rows[0], rows[1], {{"delimiter", std::string(1, byte)}}, false);
  }
  return rows;
}

bool PrintsPlainIntegers(const Node& node) {
  const host::FormatNumber format(node);
  return IsInteger(format.x().dtype()) && format.flag().empty() && format.width() == 0;
}

// The converter casts each result to the node's dtype.
Refs OnlyCast(const Op& op) { return {op[0]}; }

bool HasConstantOperand1(const Node& node) { return IsConstantText(node.operand(1)); }

constexpr Rule kRules[] = {
    {&host::kAppend, "StringConcat"},
    {&host::kLookup, "", Lookup, HasConstantOperand1},
    {&host::kSplit, "", Split, CanSplit},
    {&host::kFormatNumber, "", OnlyCast, PrintsPlainIntegers},
    {&host::kParseNumber, "", OnlyCast},
    {&host::kChangeCase, "", ChangeCase,
     [](const Node& node) { return !host::ChangeCase(node).unicode(); }},
    {&host::kFullMatch, "",
     [](const Op& op) {
       return EmitAll("RegexFullMatch", {op[0]}, {{"pattern", op[1].constant()->StringAt(0)}});
     },
     HasConstantOperand1},
};

}  // namespace

absl::Span<const Rule> TextRules() { return kRules; }

}  // namespace inlet::onnx

// Operators that join, cut, change and print strings.

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "ops/host/formulas.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

Value Append(Lowering& op, Value x, Value y) { return op.Apply1(host::kAppend, {x, y}); }

Value AppendText(Lowering& op, Value x, std::string_view text) {
  return text.empty() ? x : Append(op, x, op.Text(text));
}

INLET_TF_OP(StringJoin, "(inputs: N * string) -> (output: string) {separator: string = ''}") {
  const std::string& separator = op.attr("separator").s();
  Value joined;
  for (const Value x : op.inputs("inputs")) {
    joined = joined ? Append(op, AppendText(op, joined, separator), x) : x;
  }
  return joined ? joined : op.Text("");
}

INLET_TF_OP(ReduceJoin,
            "(inputs: string, reduction_indices: int32) -> (output: string) "
            "{keep_dims: bool = false, separator: string = ''} # Only constant axes.") {
  const Value x = op.input("inputs");
  const int rank = op.Rank(x);
  Ints axes = op.constant_ints("reduction_indices");
  for (int64_t& axis : axes) axis = op.Axis(axis, rank);
  const bool keep_dims = op.attr("keep_dims").b();
  Ints order;
  Dims shape;
  Dim length = 1;
  for (int axis = 0; axis < rank; ++axis) {
    const bool is_joined = std::ranges::count(axes, axis) > 0;
    if (is_joined) length = length * x.dim(axis);
    if (!is_joined) order.push_back(axis);
    if (!is_joined || keep_dims) shape.push_back(is_joined ? 1 : x.dim(axis));
  }
  order.insert(order.end(), axes.rbegin(), axes.rend());  // The first axis listed varies fastest.
  const Value strings = Flatten(op, op.Transpose(x, order));
  const Value segments = op.Div(op.Iota(strings.dim(0)), Max(length, 1));
  const Value count = op.Scalar(Product(shape), DType::kInt64);
  return op.Reshape(
      op.Apply1(host::kJoin, {strings, segments, count}, {{"separator", op.attr("separator")}}),
      shape);
}

INLET_TF_OP(
    UnsortedSegmentJoin,
    "(inputs: string, segment_ids: Tindices, num_segments: Tnumsegments) -> (output: string) "
    "{separator: string = '', Tnumsegments: type = int32}") {
  const Value x = op.input("inputs"), ids = AsInt64(op, op.input("segment_ids"));
  const Value count = AsIndex(op, op.input("num_segments"));
  // Each place within a row has segments of its own.
  const int rank = op.Rank(x);
  const Dims row = DimsOf(x, op.Rank(ids));
  const Dim width = Product(row);
  Value strings = Flatten(op, x);
  Value segments = Flatten(
      op, op.Add(AppendAxes(op, op.Mul(ids, width), rank), op.Reshape(op.Iota(width), row)));
  const Value total = op.Mul(count, width);
  if (!op.attr("separator").s().empty()) {
    // TensorFlow puts no separator after the empty strings that begin a segment.
    const Value order = op.Iota(strings.dim(0));
    const Value firsts =
        ScatterRows(op, op.Full({total}, strings.dim(0), DType::kInt64), segments,
                    op.Select(op.Eq(strings, op.Text("")), strings.dim(0), order), "min");
    const Value kept = Positions(op, op.Ge(order, op.Gather(firsts, segments)));
    strings = op.Gather(strings, kept);
    segments = op.Gather(segments, kept);
  }
  const Value joined =
      op.Apply1(host::kJoin, {strings, segments, total}, {{"separator", op.attr("separator")}});
  return op.Reshape(joined, {count, op.Vector(row)});
}

host::Rows Split(Lowering& op, Attributes attributes) {
  return host::ApplyForRows(op, host::kSplit, {op.input("input", 1), op.Reshape(op.input(1), {})},
                            std::move(attributes));
}

Results AsSparse(Lowering& op, const host::Rows& tokens) {
  return {host::IndicesOf(op, tokens), tokens.values,
          op.Vector({tokens.splits.dim(0) - 1, host::LongestRow(op, tokens.splits)})};
}

INLET_TF_OP(StringSplit,
            "(input: string, delimiter: string) -> (indices: int64, values: string, shape: int64) "
            "{skip_empty: bool = true}") {
  return AsSparse(op, Split(op, {{"mode", op.attr("skip_empty").b() ? "words" : "any_byte"}}));
}

INLET_TF_OP(StringSplitV2,
            "(input: string, sep: string) -> (indices: int64, values: string, shape: int64) "
            "{maxsplit: int = -1}") {
  const int64_t most = op.attr("maxsplit").i();
  if (most == 0) {
    const Value whole = op.input("input", 1);
    return AsSparse(op, {whole, op.Iota(whole.dim(0) + 1)});
  }
  return AsSparse(op,
                  Split(op, {{"mode", "sequence"}, {"max_splits", std::max<int64_t>(most, 0)}}));
}

INLET_TF_OP(StringNGrams,
            "(data: string, data_splits: Tsplits) -> (ngrams: string, ngrams_splits: Tsplits) "
            "{separator: string, ngram_widths: list(int), left_pad: string, right_pad: string, "
            "pad_width: int, preserve_short_sequences: bool, Tsplits: type = int64}") {
  const host::Rows grams =
      host::NGrams(op, {op.input("data", 1), AsInt64(op, op.input("data_splits", 1))},
                   {.widths = op.attr("ngram_widths").ints(),
                    .separator = op.attr("separator").s(),
                    .left_pad = op.attr("left_pad").s(),
                    .right_pad = op.attr("right_pad").s(),
                    .pad_width = op.attr("pad_width").i(),
                    .keep_short_rows = op.attr("preserve_short_sequences").b()});
  return {grams.values, op.Cast(grams.splits, op.result_dtype(1))};
}

Results ChangeCase(Lowering& op) {
  return op.Apply1(host::kChangeCase, {op.input("input")},
                   {{"upper", op.name() == "StringUpper"},
                    {"unicode", !op.choice("encoding", {"", "utf-8"}).empty()}});
}

constexpr std::string_view kCase = "(input: string) -> (output: string) {encoding: string = ''}";
INLET_TF_OP_WITH(StringLower, kCase, ChangeCase);
INLET_TF_OP_WITH(StringUpper, kCase, ChangeCase);

INLET_TF_OP(StringStrip, "(input: string) -> (output: string)") {
  return op.Apply1(host::kStrip, {op.input("input")});
}

Attributes UnitOf(Lowering& op) {
  return {{"unit", op.choice("unit", {"BYTE", "UTF8_CHAR"}) == "BYTE" ? "byte" : "character"}};
}

INLET_TF_OP(StringLength, "(input: string) -> (output: int32) {unit: string = 'BYTE'}") {
  return op.Cast(op.Apply1(host::kLength, {op.input("input")}, UnitOf(op)), DType::kInt32);
}

INLET_TF_OP(Substr, "(input: string, pos: T, len: T) -> (output: string) {unit: string = 'BYTE'}") {
  return op.Apply1(host::kSubstring,
                   {op.input("input"), AsInt64(op, op.input("pos")), AsInt64(op, op.input("len"))},
                   UnitOf(op));
}

// An attribute of the static operators, and an operand of the others.
Value TextOf(Lowering& op, std::string_view name) {
  return op.has_input(name) ? op.input(name, 0) : op.Text(op.attr(name).s());
}

Results FullMatch(Lowering& op) {
  return op.Apply1(host::kFullMatch, {op.input("input"), TextOf(op, "pattern")});
}

Results Replace(Lowering& op) {
  return op.Apply1(host::kReplace,
                   {op.input("input"), TextOf(op, "pattern"), TextOf(op, "rewrite")},
                   {{"all", op.attr("replace_global")}});
}

INLET_TF_OP_WITH(RegexFullMatch, "(input: string, pattern: string) -> (output: bool)", FullMatch);
INLET_TF_OP_WITH(StaticRegexFullMatch, "(input: string) -> (output: bool) {pattern: string}",
                 FullMatch);
INLET_TF_OP_WITH(RegexReplace,
                 "(input: string, pattern: string, rewrite: string) -> (output: string) "
                 "{replace_global: bool = true}",
                 Replace);
INLET_TF_OP_WITH(StaticRegexReplace,
                 "(input: string) -> (output: string) "
                 "{pattern: string, rewrite: string, replace_global: bool = true}",
                 Replace);

INLET_TF_OP(AsString,
            "(input: T) -> (output: string) {precision: int = -1, scientific: bool = false, "
            "shortest: bool = false, width: int = -1, fill: string = ''} "
            "# No complex numbers, and no width for strings or booleans.") {
  const Value x = op.input("input");
  if (x.dtype() == DType::kString) return x;
  if (x.dtype() == DType::kBool) return op.Select(x, op.Text("true"), op.Text("false"));
  if (IsComplex(x.dtype())) return op.Unsupported("printing complex numbers");
  Attributes format = {{"flag", op.attr("fill")},
                       {"width", std::max<int64_t>(op.attr("width").i(), 0)}};
  if (IsFloat(x.dtype())) {
    const int64_t precision = op.attr("precision").i();
    format.Set("precision", precision < 0 ? 6 : precision);
    format.Set("notation", op.attr("shortest").b()     ? "shortest"
                           : op.attr("scientific").b() ? "scientific"
                                                       : "fixed");
  }
  return op.Apply1(host::kFormatNumber, {x}, format);
}

INLET_TF_OP(StringToNumber,
            "(string_tensor: string) -> (output: out_type) {out_type: type = float32}") {
  return op.Apply1(host::kParseNumber, {op.input(0)}, {{"dtype", op.result_dtype()}});
}

INLET_TF_OP(StringFormat,
            "(inputs: T) -> (output: string) {T: list(type), template: string = '%s', "
            "placeholder: string = '%s', summarize: int = 3}") {
  const std::string& text = op.attr("template").s();
  const std::vector<std::string_view> parts = absl::StrSplit(text, op.attr("placeholder").s());
  const int64_t edge = op.attr("summarize").i();
  // A message must not make a numeric model need a host.
  if (IsOnlyShown(op.node().result())) return op.Text(text);
  const Values inputs = op.inputs("inputs");
  if (!op.Require(parts.size() == inputs.size() + 1, "needs a placeholder for each input"))
    return {};
  Value result = op.Text(parts[0]);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (IsFloat(inputs[i].dtype()) && ByteSize(inputs[i].dtype()) == 2) {
      return op.Unsupported("showing 16-bit floats");
    }
    const Value shown = op.Apply1(host::kSummarize, {inputs[i]}, {{"edge", edge}});
    result = AppendText(op, Append(op, result, shown), parts[i + 1]);
  }
  return result;
}

}  // namespace
}  // namespace inlet::tf

#include "ops/host/formulas.h"

#include <algorithm>

#include "ops/idioms/idioms.h"

namespace inlet::host {

using core::Builder;
using core::kToEnd;

Rows ApplyForRows(Builder& b, const OpDef& op, absl::Span<const Value> operands,
                  Attributes attributes) {
  const Values results = b.Apply(op, operands, std::move(attributes));
  return b.ok() ? Rows{results[0], results[1]} : Rows();
}

Value RowLengths(Builder& b, Value splits) {
  return b.Sub(b.SliceAxis(splits, 0, 1, kToEnd), b.SliceAxis(splits, 0, 0, -1));
}

Value SplitsOfLengths(Builder& b, Value lengths) {
  return b.Cumulate("sum", b.Pad(lengths, {1}, {0}), 0);
}

Value LongestRow(Builder& b, Value splits) {
  return b.Reduce("max", b.Pad(RowLengths(b, splits), {1}, {0}), {0});
}

// A value's row is the number of rows that end at it or before it.
Places PlacesOf(Builder& b, Value splits, core::Operand count) {
  const Value places = b.Iota(count);
  const Value ends = b.SliceAxis(splits, 0, 1, kToEnd);
  const Value marks = b.ScatterNd(b.Full({places.dim(0) + 1}, 0, DType::kInt64),
                                  b.ExpandDims(ends, {1}), b.FullLike(ends, 1), "add");
  const Value rows = b.Gather(b.Cumulate("sum", marks, 0), places);
  return {rows, b.Sub(places, b.Gather(splits, rows))};
}

Value IndicesOf(Builder& b, const Rows& rows) {
  const Places places = PlacesOf(b, rows.splits, rows.values.dim(0));
  return b.Stack({places.rows, places.columns}, 1);
}

Value PadRows(Builder& b, const Rows& rows, core::Operand width, Value filler) {
  const Dims element = idioms::DimsOf(rows.values, 1);
  const Value last = b.Broadcast(filler, idioms::Joined({{1}, element}));
  const Value columns = b.Iota(width);
  const Value starts = b.ExpandDims(b.SliceAxis(rows.splits, 0, 0, -1), {1});
  const Value is_inside = b.Lt(columns, b.ExpandDims(RowLengths(b, rows.splits), {1}));
  return b.Gather(b.Concat({rows.values, last}, 0),
                  b.Select(is_inside, b.Add(starts, columns), rows.values.dim(0)));
}

Value JoinRows(Builder& b, const Rows& rows, std::string_view separator) {
  const Value segments = PlacesOf(b, rows.splits, rows.values.dim(0)).rows;
  const Value count = b.Scalar(rows.splits.dim(0) - 1, DType::kInt64);
  return b.Apply1(kJoin, {rows.values, segments, count}, {{"separator", separator}});
}

// Each pair of a row and a width is a group of n-grams, and each n-gram is a row of tokens. For the
// row [a, b] with the widths [1, 2] and a padding of 1:
//
//   groups   width 1: 2 n-grams   width 2: 3 n-grams
//   starts   0  1                 -1    0    1
//   tokens   a  b                 < a   a b  b >
Rows NGrams(Builder& b, const Rows& rows, const NGramOptions& options) {
  constexpr int64_t kWidest = int64_t{1} << 31;
  Ints pads;
  for (const int64_t width : options.widths) {
    if (!b.Require(width > 0 && width < kWidest, "no n-gram has the width ", width)) return {};
    pads.push_back(options.pad_width < 0 ? width - 1 : std::min(options.pad_width, width - 1));
  }
  if (!b.Require(!pads.empty(), "there are no widths of n-grams")) return {};
  const Value lengths = b.ExpandDims(RowLengths(b, rows.splits), {1});
  const Dims shape = {lengths.dim(0), std::ssize(pads)};
  Value widths = b.Broadcast(b.Vector(options.widths), shape);
  Value padding = b.Broadcast(b.Vector(pads), shape);
  Value counts = b.Max(b.Add(b.Sub(b.Add(lengths, b.Mul(padding, 2)), widths), 1), 0);
  // Without any token, TensorFlow does not even make n-grams of padding.
  counts = b.Select(b.Gt(rows.values.dim(0), 0), counts, 0);
  if (options.keep_short_rows) {
    const int64_t pad = std::clamp<int64_t>(options.pad_width, 0, kWidest);
    const Value is_short = b.And(b.Eq(b.Reduce("sum", counts, {1}, true), 0), b.Gt(lengths, 0));
    widths = b.Concat({widths, b.Add(lengths, 2 * pad)}, 1);
    padding = b.Concat({padding, b.FullLike(lengths, pad)}, 1);
    counts = b.Concat({counts, b.Cast(is_short, DType::kInt64)}, 1);
  }
  const auto spread = [&](Value sizes) {
    return PlacesOf(b, SplitsOfLengths(b, sizes), b.Reduce("sum", sizes, {0}));
  };
  const Places grams = spread(idioms::Flatten(b, counts));
  const auto of_gram = [&](Value x) { return b.Gather(idioms::Flatten(b, x), grams.rows); };
  const Places tokens = spread(of_gram(widths));
  const auto of_token = [&](Value x) { return b.Gather(x, tokens.rows); };

  const Value row = of_token(b.Div(grams.rows, counts.dim(1)));
  const Value column = b.Add(of_token(b.Sub(grams.columns, of_gram(padding))), tokens.columns);
  const Value place = b.Add(b.Gather(rows.splits, row), column);
  // The two pads follow the tokens.
  const Dim end = rows.values.dim(0);
  const Value pool =
      b.Concat({rows.values, b.Stack({b.Text(options.left_pad), b.Text(options.right_pad)}, 0)}, 0);
  const Value is_past = b.Ge(place, b.Gather(rows.splits, b.Add(row, 1)));
  const Value texts =
      b.Gather(pool, b.Select(b.Lt(column, 0), end, b.Select(is_past, end + 1, place)));
  const Value count = b.Scalar(grams.rows.dim(0), DType::kInt64);
  return {b.Apply1(kJoin, {texts, tokens.rows, count}, {{"separator", options.separator}}),
          SplitsOfLengths(b, b.Reduce("sum", counts, {1}))};
}

// The number of a cross within its row has a digit for each column, in the base of that column's
// length there.
std::vector<Rows> CrossRows(Builder& b, absl::Span<const Rows> columns) {
  if (!b.Require(!columns.empty(), "there are no columns to cross")) return {};
  Values lengths;
  for (const Rows& column : columns) lengths.push_back(RowLengths(b, column.splits));
  const Value counts = b.Reduce("prod", b.Stack(lengths, 0), {0});
  const Value splits = SplitsOfLengths(b, counts);
  const Places places = PlacesOf(b, splits, b.Reduce("sum", counts, {0}));
  std::vector<Rows> crossed(columns.size());
  Value rest = places.columns;
  for (size_t i = columns.size(); i-- > 0;) {
    const Value base = b.Gather(lengths[i], places.rows);
    const Value place = b.Add(b.Gather(columns[i].splits, places.rows), b.Mod(rest, base));
    crossed[i] = {b.Gather(columns[i].values, place), splits};
    rest = b.Div(rest, base);
  }
  return crossed;
}

}  // namespace inlet::host

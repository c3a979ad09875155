#ifndef INLET_OPS_HOST_FORMULAS_H_
#define INLET_OPS_HOST_FORMULAS_H_

#include <cstdint>
#include <string_view>

#include "ops/core/builder.h"
#include "ops/host/ops.h"

// Formulas on text that the lowerings of every format share. They are safe after an error.
namespace inlet::host {

// Rows of any lengths. Row `i` is values[splits[i]:splits[i + 1]], and the splits are int64.
struct Rows {
  Value values;
  Value splits;
};

// The first two results of an operator.
Rows ApplyForRows(core::Builder& b, const OpDef& op, absl::Span<const Value> operands,
                  Attributes attributes);

// For splits [0, 2, 2, 3], the lengths are [2, 0, 1] and the longest is 2. The three values are in
// the rows [0, 0, 2] and the columns [0, 1, 0].
Value RowLengths(core::Builder& b, Value splits);
Value SplitsOfLengths(core::Builder& b, Value lengths);
Value LongestRow(core::Builder& b, Value splits);
struct Places {
  Value rows;
  Value columns;
};
Places PlacesOf(core::Builder& b, Value splits, core::Operand count);
// The same as a matrix with two columns, which are the indices of a sparse tensor.
Value IndicesOf(core::Builder& b, const Rows& rows);
// With each row as long as `width`, and `filler` after its values.
Value PadRows(core::Builder& b, const Rows& rows, core::Operand width, Value filler);

// Each row as one string.
Value JoinRows(core::Builder& b, const Rows& rows, std::string_view separator);

// TensorFlow's StringNGrams: each row becomes its runs of the first width, then of the next.
struct NGramOptions {
  Ints widths;
  std::string_view separator = " ";
  std::string_view left_pad;
  std::string_view right_pad;
  int64_t pad_width = 0;         // At most one less than the width, which is also what -1 means.
  bool keep_short_rows = false;  // A row that is too short for any run gives one of its own length.
};
Rows NGrams(core::Builder& b, const Rows& rows, const NGramOptions& options);

// Every way to take one value of each column within a row, with the last column varying fastest.
// All the results have the same splits.
std::vector<Rows> CrossRows(core::Builder& b, absl::Span<const Rows> columns);

}  // namespace inlet::host

#endif  // INLET_OPS_HOST_FORMULAS_H_

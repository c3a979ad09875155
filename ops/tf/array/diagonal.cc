#include <cstdint>
#include <string_view>

#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// The diagonals from `low` to `high` of a matrix, where diagonal d holds the elements [i, i + d].
// Packed, each is a row as long as the longest, the highest first; a single one has no row axis.
class Band {
 public:
  explicit Band(Lowering& op) : op_(op) {
    const Value k = op.has_input("k") ? Flatten(op, op.input("k")) : op.Vector({0});
    if (k.dim(0) == 1) {
      low_ = high_ = AsIndex(op, k);
    } else {
      const Values bounds = AsIndices(op, k, 2);
      low_ = bounds[0];
      high_ = bounds[1];
      count_ = op.ConstantInt(high_, "k") - op.ConstantInt(low_, "k") + 1;
      op.Require(count_ > 0, "k must not decrease");
    }
    if (op.has_attr("align")) {
      const std::string_view align =
          op.choice("align", {"LEFT_LEFT", "LEFT_RIGHT", "RIGHT_LEFT", "RIGHT_RIGHT"});
      upper_ends_right_ = align == "RIGHT_LEFT" || align == "RIGHT_RIGHT";
      lower_ends_right_ = align == "LEFT_RIGHT" || align == "RIGHT_RIGHT";
    }
  }

  Value Extract(Value x, Operand padding) const {
    const Dims batch = DimsOf(x, 0, op_.Rank(x) - 2);
    const Value rows = op_.Materialize(x.dim(-2)), columns = op_.Materialize(x.dim(-1));
    const Value d = count_ == 1 ? high_ : op_.Sub(high_, op_.ExpandDims(op_.Iota(count_), {1}));
    const Value step =
        op_.Sub(op_.Iota(Length(low_, high_, rows, columns)), Offset(d, rows, columns));
    const Value inside = op_.And(op_.Ge(step, 0), op_.Lt(step, Length(d, d, rows, columns)));
    const Value source =
        op_.Add(op_.Mul(op_.Sub(step, op_.Min(d, 0)), columns), op_.Add(step, op_.Max(d, 0)));
    const Value flat = op_.Reshape(x, Joined({batch, {x.dim(-2) * x.dim(-1)}}));
    return count_ == 1 ? op_.Gather(flat, source, -1) : GatherInside(flat, source, inside, padding);
  }

  // A matrix of that size, with `background` outside the band.
  Value Place(Value packed, Value rows, Value columns, Operand background) const {
    const Value length = Length(low_, high_, rows, columns);
    packed = EnsureSize(op_, packed, -1, length);
    if (count_ > 1) {
      packed =
          op_.Reshape(EnsureSize(op_, packed, -2, count_),
                      Joined({DimsOf(packed, 0, packed.rank() - 2), {count_ * packed.dim(-1)}}));
    }
    const Value row = op_.ExpandDims(op_.Iota(rows), {1}), column = op_.Iota(columns);
    const Value d = op_.Sub(column, row);
    const Value start = op_.Add(op_.Mul(op_.Sub(high_, d), length), Offset(d, rows, columns));
    const Value inside = op_.And(op_.Le(low_, d), op_.Le(d, high_));
    return GatherInside(packed, op_.Add(start, op_.Min(row, column)), inside, background);
  }

  // The fewest rows and columns for diagonals of that length.
  Value MinRows(Dim length) const { return op_.Sub(length, op_.Min(high_, 0)); }
  Value MinColumns(Dim length) const { return op_.Add(length, op_.Max(low_, 0)); }

 private:
  // Of the longest diagonal from `low` to `high`.
  Value Length(Value low, Value high, Value rows, Value columns) const {
    return op_.Min(op_.Add(rows, op_.Min(high, 0)), op_.Sub(columns, op_.Max(low, 0)));
  }

  // Where diagonal d starts in its packed row.
  Value Offset(Value d, Value rows, Value columns) const {
    if (count_ == 1) return op_.Scalar(0, DType::kInt64);
    const Value slack = op_.Sub(Length(low_, high_, rows, columns), Length(d, d, rows, columns));
    const Value above = op_.Mul(slack, upper_ends_right_ ? 1 : 0);
    const Value below = op_.Mul(slack, lower_ends_right_ ? 1 : 0);
    return op_.Select(op_.Gt(d, 0), above, below);
  }

  Value GatherInside(Value flat, Value source, Value inside, Operand outside) const {
    return op_.Select(inside, op_.Gather(flat, op_.Select(inside, source, 0), -1), outside);
  }

  Lowering& op_;
  Value low_, high_;
  int64_t count_ = 1;
  // Whether the short diagonals above the main one, and those below it, are padded at the start.
  bool upper_ends_right_ = false;
  bool lower_ends_right_ = false;
};

Operand PaddingValue(Lowering& op) {
  return op.has_input("padding_value") ? Operand(op.input("padding_value", 0)) : Operand(0);
}

Value Matrices(Lowering& op) {
  const Value x = op.input("input");
  op.Require(op.Rank(x) >= 2, "input must have at least two axes, not be ", x.type());
  return x;
}

INLET_TF_OP(MatrixDiagPart, "(input: T) -> (diagonal: T)") {
  return Band(op).Extract(Matrices(op), PaddingValue(op));
}
INLET_TF_OP_WITH(MatrixDiagPartV2,
                 "(input: T, k: int32, padding_value: T) -> (diagonal: T) "
                 "# A pair k must be constant.",
                 LowerMatrixDiagPart);
INLET_TF_OP_WITH(MatrixDiagPartV3,
                 "(input: T, k: int32, padding_value: T) -> (diagonal: T) "
                 "{align: string = 'RIGHT_LEFT'} # A pair k must be constant.",
                 LowerMatrixDiagPart);

INLET_TF_OP(MatrixSetDiag, "(input: T, diagonal: T) -> (output: T)") {
  const Value x = Matrices(op);
  const Value rows = op.Materialize(x.dim(-2)), columns = op.Materialize(x.dim(-1));
  return EnsureShapeOf(op, Band(op).Place(op.input("diagonal"), rows, columns, x), x);
}
INLET_TF_OP_WITH(MatrixSetDiagV2,
                 "(input: T, diagonal: T, k: int32) -> (output: T) # A pair k must be constant.",
                 LowerMatrixSetDiag);
INLET_TF_OP_WITH(MatrixSetDiagV3,
                 "(input: T, diagonal: T, k: int32) -> (output: T) {align: string = 'RIGHT_LEFT'} "
                 "# A pair k must be constant.",
                 LowerMatrixSetDiag);

// A size of -1 is the least that fits; two of them give a square.
INLET_TF_OP(MatrixDiag, "(diagonal: T) -> (output: T)") {
  const Band band(op);
  const Value packed = op.input("diagonal");
  if (!op.Require(op.Rank(packed) >= 1, "diagonal must not be a scalar")) return {};
  const auto size = [&](std::string_view name) {
    return op.has_input(name) ? AsIndex(op, op.input(name)) : op.Scalar(-1, DType::kInt64);
  };
  const Value rows = size("num_rows"), columns = size("num_cols");
  const Value min_rows = band.MinRows(packed.dim(-1)),
              min_columns = band.MinColumns(packed.dim(-1));
  const auto resolve = [&](Value given, Value least, Value other) {
    const Value fitted = Choose(op, op.Eq(other, -1), op.Max(min_rows, min_columns), least);
    return Choose(op, op.Eq(given, -1), fitted, given);
  };
  return band.Place(packed, resolve(rows, min_rows, columns), resolve(columns, min_columns, rows),
                    PaddingValue(op));
}
INLET_TF_OP_WITH(MatrixDiagV2,
                 "(diagonal: T, k: int32, num_rows: int32, num_cols: int32, padding_value: T) "
                 "-> (output: T) # A pair k must be constant.",
                 LowerMatrixDiag);
INLET_TF_OP_WITH(MatrixDiagV3,
                 "(diagonal: T, k: int32, num_rows: int32, num_cols: int32, padding_value: T) "
                 "-> (output: T) {align: string = 'RIGHT_LEFT'} # A pair k must be constant.",
                 LowerMatrixDiag);

// A negative count keeps the whole triangle.
INLET_TF_OP(MatrixBandPart,
            "(input: T, num_lower: Tindex, num_upper: Tindex) -> (band: T) "
            "{Tindex: type = int64}") {
  const Value x = Matrices(op);
  const auto reach = [&](std::string_view name) {
    const Value count = AsIndex(op, op.input(name));
    return Choose(op, op.Lt(count, 0), core::kToEnd, count);
  };
  const Value d = op.Sub(op.Iota(x.dim(-1)), op.ExpandDims(op.Iota(x.dim(-2)), {1}));
  return op.Select(op.And(op.Ge(d, op.Neg(reach("num_lower"))), op.Le(d, reach("num_upper"))), x,
                   0);
}

INLET_TF_OP(Diag, "(diagonal: T) -> (output: T)") {
  const Value x = op.input("diagonal"), flat = Flatten(op, x), index = op.Iota(flat.dim(0));
  const Value square = op.Select(op.Eq(op.ExpandDims(index, {1}), index), flat, 0);
  return op.Reshape(square, {op.ShapeOf(x), op.ShapeOf(x)});
}

INLET_TF_OP(DiagPart, "(input: T) -> (diagonal: T)") {
  Value x = op.input("input");
  const int half = op.Rank(x) / 2;
  x = op.EnsureShape(x, Joined({DimsOf(x, half, 2 * half), DimsOf(x, 0, half)}));
  const Dims shape = DimsOf(x, 0, half);
  return op.Reshape(MainDiagonal(op, op.Reshape(x, {Product(shape), Product(shape)})), shape);
}

}  // namespace
}  // namespace inlet::tf

#include <limits>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// Textbook eliminations, as a loop with one trip for each column. Leading axes are a batch.

using State = absl::Span<const Value>;

// Always as many values as `initial`.
Values ForEachColumn(Lowering& op, Value matrix, Values initial,
                     absl::FunctionRef<Values(Value column, State)> body) {
  const size_t count = initial.size();
  if (matrix.dim(-1) == 0) return initial;
  initial.push_back(op.Scalar(0, DType::kInt64));
  Values last = op.While(
      initial, [&](State state) { return op.Lt(state[count], matrix.dim(-1)); },
      [&](State state) {
        Values next = body(state[count], state.first(count));
        next.push_back(op.Add(state[count], 1));
        return next;
      });
  last.resize(count);
  return last;
}

// These keep the axis, so that a column times a row is their outer product.
Value Row(Lowering& op, Value x, Value i) { return op.Gather(x, op.Vector({i}), -2); }
Value Column(Lowering& op, Value x, Value j) { return op.Gather(x, op.Vector({j}), -1); }
Value RowIndex(Lowering& op, Value x) { return op.ExpandDims(op.Iota(x.dim(-2)), {1}); }
Value ColumnIndex(Lowering& op, Value x) { return op.Iota(x.dim(-1)); }
Value Adjoint(Lowering& op, Value x) { return Conjugate(op, op.MoveAxis(x, -1, -2)); }

Value SquareMatrix(Lowering& op) {
  Value x = op.Cast(op.input(0), WorkingDType(op.result_dtype()));
  op.Require(op.Rank(x) >= 2, "a matrix must have at least two axes, not be ", x.type());
  x = EnsureSize(op, x, -1, x.dim(-2));
  x = EnsureSize(op, x, -2, x.dim(-1));
  return op.has_attr("adjoint") && op.attr("adjoint").b() ? Adjoint(op, x) : x;
}

// A right-hand side with the rows and at least the batch of `matrix`.
Value RightSide(Lowering& op, Value matrix, Value x) {
  const Dims batch = Joined({DimsOf(matrix, 0, matrix.rank() - 2), {1, 1}});
  x = EnsureSize(op, op.Cast(x, matrix.dtype()), -2, matrix.dim(-2));
  return op.Add(x, op.Full(batch, 0, x.dtype()));
}

struct Pivot {
  Value row;    // Of the largest entry of column i, from the diagonal down.
  Value order;  // A column of the rows' indices, with that row and row i swapped.
};

// A NaN counts as the largest, so that it reaches the result and no finished row is chosen.
Pivot ChoosePivot(Lowering& op, Value x, Value i) {
  const Value row = RowIndex(op, x), sizes = op.Abs(Column(op, x, i));
  const Value ranks = op.Select(op.Eq(sizes, sizes), sizes, op.Highest(sizes.dtype()));
  const Value candidates = op.Select(op.Ge(row, i), ranks, -1);
  const Value best = op.ExpandDims(op.ArgReduce("max", candidates, -2), {-1});
  return {best, op.Select(op.Eq(row, i), best, op.Select(op.Eq(row, best), i, row))};
}

struct Elimination {
  Value solution;
  Value pivots;  // A column, negated for each swap: its product is the determinant.
};

// Gauss-Jordan, with partial pivoting.
Elimination Eliminate(Lowering& op, Value matrix, Value right) {
  const Value row = RowIndex(op, matrix);
  const Value ones =
      op.Full(Joined({DimsOf(matrix, 0, matrix.rank() - 1), {1}}), 1, matrix.dtype());
  const Values last = ForEachColumn(op, matrix, {matrix, right, ones}, [&](Value i, State state) {
    const Pivot chosen = ChoosePivot(op, state[0], i);
    const auto swapped = [&](Value x) {
      return op.Gather(x, op.Squeeze(chosen.order, {-1}), -2, matrix.rank() - 2);
    };
    const Value left = swapped(state[0]), column = Column(op, left, i), pivot = Row(op, column, i);
    const auto reduced = [&](Value x) {
      const Value scaled = op.Div(Row(op, x, i), op.Select(op.Eq(pivot, 0), 1, pivot));
      return op.Select(op.Eq(row, i), scaled, op.Sub(x, op.Mul(column, scaled)));
    };
    return Values{
        reduced(left), reduced(swapped(state[1])),
        op.Select(op.Eq(row, i), op.Select(op.Eq(chosen.row, i), pivot, op.Neg(pivot)), state[2])};
  });
  return {EnsureShapeOf(op, last[1], right), EnsureShapeOf(op, last[2], ones)};
}

Value Solve(Lowering& op, Value matrix, Value right) {
  const auto [solution, pivots] = Eliminate(op, matrix, right);
  Check(op, op.Ne(pivots, 0), "the matrix is not invertible");
  return op.Cast(solution, op.result_dtype());
}

INLET_TF_OP(MatrixInverse, "(input: T) -> (output: T) {adjoint: bool = false}") {
  const Value matrix = SquareMatrix(op);
  const Value identity = op.Eq(RowIndex(op, matrix), ColumnIndex(op, matrix));
  return Solve(op, matrix, RightSide(op, matrix, identity));
}

INLET_TF_OP(MatrixSolve, "(matrix: T, rhs: T) -> (output: T) {adjoint: bool = false}") {
  const Value matrix = SquareMatrix(op), right = op.Cast(op.input("rhs"), matrix.dtype());
  return Solve(op, matrix,
               op.EnsureShape(right, Joined({DimsOf(matrix, 0, matrix.rank() - 1), {-1}})));
}

struct Determinant {
  Value sign, logarithm;
};

// By logarithms, since a product of the first pivots may overflow although that of all does not.
Determinant DeterminantOf(Lowering& op) {
  const Value matrix = SquareMatrix(op);
  const Value pivots = Eliminate(op, matrix, op.SliceAxis(matrix, -1, 0, 1)).pivots;
  const Value logarithm = op.Reduce("sum", op.Log(op.Abs(pivots)), {-2, -1});
  return {op.Reduce("prod", op.Sign(pivots), {-2, -1}), op.Cast(logarithm, matrix.dtype())};
}

INLET_TF_OP(MatrixDeterminant, "(input: T) -> (output: T)") {
  const auto [sign, logarithm] = DeterminantOf(op);
  return op.Cast(op.Mul(sign, op.Exp(logarithm)), op.result_dtype());
}

INLET_TF_OP(LogMatrixDeterminant, "(input: T) -> (sign: T, log_abs_determinant: T)") {
  const auto [sign, logarithm] = DeterminantOf(op);
  return {op.Cast(sign, op.result_dtype()), op.Cast(logarithm, op.result_dtype())};
}

// Substitution, forward or back. The other triangle is never used.
INLET_TF_OP(MatrixTriangularSolve,
            "(matrix: T, rhs: T) -> (output: T) {lower: bool = true, adjoint: bool = false}") {
  const Value matrix = SquareMatrix(op), right = RightSide(op, matrix, op.input("rhs"));
  const bool forward = op.attr("lower").b() != op.attr("adjoint").b();
  const Value row = RowIndex(op, matrix);
  const Values last = ForEachColumn(op, matrix, {right}, [&](Value trip, State state) {
    const Value i = forward ? trip : op.Sub(matrix.dim(-1) - 1, trip), x = state[0];
    const Value column = Column(op, matrix, i), solved = op.Div(Row(op, x, i), Row(op, column, i));
    const Value pending = forward ? op.Gt(row, i) : op.Lt(row, i);
    return Values{
        op.Select(pending, op.Sub(x, op.Mul(column, solved)), op.Select(op.Eq(row, i), solved, x))};
  });
  return op.Cast(EnsureShapeOf(op, last[0], right), op.result_dtype());
}

// Reads only the lower triangle, and fills that with NaN unless the matrix is positive definite.
INLET_TF_OP(Cholesky, "(input: T) -> (output: T)") {
  const Value matrix = SquareMatrix(op);
  const Value row = RowIndex(op, matrix), column = ColumnIndex(op, matrix);
  const auto real = [&](Value x) { return IsComplex(x.dtype()) ? op.Real(x) : x; };
  const Values last = ForEachColumn(op, matrix, {matrix}, [&](Value j, State state) {
    const Value x = state[0], current = Column(op, x, j);
    const Value done = op.Div(current, op.Cast(op.Sqrt(real(Row(op, current, j))), x.dtype()));
    const Value rest = op.Sub(x, op.Mul(done, Adjoint(op, done)));
    return Values{op.Select(op.Gt(column, j), rest, op.Select(op.Eq(column, j), done, x))};
  });
  const Value factor = EnsureShapeOf(op, last[0], matrix);
  const Value definite = op.Reduce("all", op.Gt(real(MainDiagonal(op, factor)), 0), {-1});
  const Value result = op.Select(AppendAxes(op, definite, matrix.rank()), factor,
                                 std::numeric_limits<double>::quiet_NaN());
  return op.Cast(op.Select(op.Ge(row, column), result, 0), op.result_dtype());
}

// The multipliers of each step stay below the diagonal.
INLET_TF_OP(Lu, "(input: T) -> (lu: T, p: output_idx_type) {output_idx_type: type = int32}") {
  const Value matrix = SquareMatrix(op);
  const Value row = RowIndex(op, matrix), column = ColumnIndex(op, matrix);
  const Value rows = op.Broadcast(column, DimsOf(matrix, 0, matrix.rank() - 1));
  const int batch_rank = matrix.rank() - 2;
  const Values last = ForEachColumn(op, matrix, {matrix, rows}, [&](Value i, State state) {
    const Value order = op.Squeeze(ChoosePivot(op, state[0], i).order, {-1});
    const Value x = op.Gather(state[0], order, -2, batch_rank), current = Column(op, x, i);
    const Value factors = op.Div(current, Row(op, current, i));
    const Value reduced =
        op.Select(op.Eq(column, i), factors, op.Sub(x, op.Mul(factors, Row(op, x, i))));
    return Values{op.Select(op.And(op.Gt(row, i), op.Ge(column, i)), reduced, x),
                  op.Gather(state[1], order, -1, batch_rank)};
  });
  const Value factors = EnsureShapeOf(op, last[0], matrix);
  Check(op, op.Ne(MainDiagonal(op, factors), 0), "the matrix is not invertible");
  return {op.Cast(factors, op.result_dtype()),
          op.Cast(EnsureShapeOf(op, last[1], rows), op.result_dtype(1))};
}

// Each diagonal is a row, of which the upper one's last entry and the lower one's first are unused.
INLET_TF_OP(TridiagonalMatMul, "(superdiag: T, maindiag: T, subdiag: T, rhs: T) -> (output: T)") {
  const Value x = op.input("rhs");
  const int rank = op.Rank(x);
  if (!op.Require(rank >= 2, "rhs must have at least two axes")) return {};
  const auto diagonal = [&](std::string_view name) {
    return op.MoveAxis(
        op.EnsureShape(op.input(name), Joined({DimsOf(x, 0, rank - 2), {1, x.dim(-2)}})), -1, -2);
  };
  const auto head = [&](Value rows) { return op.SliceAxis(rows, -2, 0, -1); };
  const auto tail = [&](Value rows) { return op.SliceAxis(rows, -2, 1, core::kToEnd); };
  const Ints none(rank, 0);
  Ints one = none;
  one[rank - 2] = 1;
  const Value above = op.Pad(op.Mul(head(diagonal("superdiag")), tail(x)), none, one);
  const Value below = op.Pad(op.Mul(tail(diagonal("subdiag")), head(x)), one, none);
  return EnsureShapeOf(op, op.Add(op.Mul(diagonal("maindiag"), x), op.Add(above, below)), x);
}

}  // namespace
}  // namespace inlet::tf

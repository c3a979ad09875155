// Operators on matrices that take an iteration, and so run on the host.

#include <cmath>

#include "ops/host/numeric.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// The host takes float64 matrices with one batch axis. This folds the operands' leading axes into
// that, and unfolds those of the results.
class Batch {
 public:
  explicit Batch(Lowering& op) : op_(op) {
    Value x = op.input(0);
    if (IsComplex(x.dtype())) op.Unsupported("a complex matrix");
    if (!op.Require(op.Rank(x) >= 2, "a matrix must have at least two axes, not be ", x.type()))
      return;
    if (op.has_input("rhs")) {  // It has the same batch, of which more may be known.
      x = op.EnsureShape(x, Joined({DimsOf(op.input("rhs", x.rank()), 0, x.rank() - 2), {-1, -1}}));
    }
    dims_ = DimsOf(x, 0, x.rank() - 2);
  }

  Value Input(int index) const {
    const Value x = op_.EnsureShape(op_.input(index), Joined({dims_, {-1, -1}}));
    return op_.Reshape(op_.Cast(x, DType::kFloat64), {Product(dims_), x.dim(-2), x.dim(-1)});
  }

  Value Result(Value x) const {
    return op_.Reshape(op_.Cast(x, op_.result_dtype()), Joined({dims_, DimsOf(x, 1)}));
  }

  Values Apply(const OpDef& host_op, const Attributes& attributes = {}) const {
    Values operands;
    for (int i = 0; i < op_.node().operand_count(); ++i) operands.push_back(Input(i));
    Values results = op_.Apply(host_op, operands, attributes);
    for (Value& result : results) result = Result(result);
    return results;
  }

 private:
  Lowering& op_;
  Dims dims_;
};

// Where TensorFlow is asked for the values alone, it declares its other results as empty vectors.
// A gradient takes their shapes.
Values UnlessUnwanted(Lowering& op, Values results, std::string_view attribute) {
  const bool has_vectors = op.attr(attribute).b();
  for (size_t i = 1; i < results.size() && !has_vectors; ++i) {
    results[i] = op.Full({0}, 0, op.result_dtype());
  }
  return results;
}

INLET_TF_OP(Svd,
            "(input: T) -> (s: T, u: T, v: T) {compute_uv: bool = true, full_matrices: bool = "
            "false} # No complex numbers. The vectors' signs may differ.") {
  const bool full = op.attr("full_matrices").b() && op.attr("compute_uv").b();
  return UnlessUnwanted(op, Batch(op).Apply(host::kSvd, {{"full", full}}), "compute_uv");
}

INLET_TF_OP(SelfAdjointEigV2,
            "(input: T) -> (e: T, v: T) {compute_v: bool = true} # No complex numbers. The "
            "vectors' signs may differ.") {
  return UnlessUnwanted(op, Batch(op).Apply(host::kEigh), "compute_v");
}

INLET_TF_OP(Qr, "(input: T) -> (q: T, r: T) {full_matrices: bool = false} # No complex numbers.") {
  return Batch(op).Apply(host::kQr, {{"full", op.attr("full_matrices")}});
}

INLET_TF_OP(MatrixSquareRoot, "(input: T) -> (output: T) # No complex numbers.") {
  return Batch(op).Apply(host::kMatrixSqrt);
}

INLET_TF_OP(TridiagonalSolve,
            "(diagonals: T, rhs: T) -> (output: T) {~partial_pivoting: bool = true, "
            "perturb_singular: bool = false} # No complex numbers. Always pivots.") {
  return Batch(op).Apply(host::kTridiagonalSolve);
}

// With the matrix as u diag(s) v', the solution is v diag(s / (s^2 + regularizer)) u' rhs. The slow
// way has no regularizer, and drops the singular values that rounding could have made.
INLET_TF_OP(MatrixSolveLs,
            "(matrix: T, rhs: T, l2_regularizer: float64) -> (output: T) {fast: bool = true} # No "
            "complex numbers.") {
  const Batch batch(op);
  const Values svd = op.Apply(host::kSvd, {batch.Input(0)}, {{"full", false}});
  if (!op.Require(IsFloat(op.result_dtype()), "needs floats")) return {};
  const Value s = svd[0];
  Value inverse;
  if (op.attr("fast").b()) {
    const Value squares = op.Add(op.Square(s), op.input("l2_regularizer", 0));
    Check(op, op.Ne(squares, 0), "the matrix lacks full rank: set fast to false");
    inverse = op.Div(s, squares);
  } else {
    const double epsilon = std::ldexp(1, -FractionBits(WorkingDType(op.result_dtype())));
    const Value noise = op.Mul(op.Mul(op.SliceAxis(s, 1, 0, 1), epsilon), s.dim(1));
    inverse = op.Select(op.Le(s, noise), 0, op.Div(1, s));
  }
  const Value projected = op.MatMul(svd[1], batch.Input(1), /*transpose_a=*/true);
  return batch.Result(op.MatMul(svd[2], op.Mul(op.ExpandDims(inverse, {2}), projected)));
}

}  // namespace
}  // namespace inlet::tf

// Decompositions of matrices. They take only float64, because each of Eigen's templates is slow to
// compile.

#include <cmath>
#include <complex>
#include <limits>
#include <utility>
#include <vector>

#include "Eigen/Eigenvalues"
#include "Eigen/QR"
#include "Eigen/SVD"
#include "ops/core/rules.h"
#include "ops/host/numeric.h"

namespace inlet::host {
namespace {

using Matrix = Eigen::MatrixXd;
using Matrices = std::vector<Matrix>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

absl::Status CheckMatrices(const TypeContext& c) {
  for (int i = 0; i < c.operand_count(); ++i) {
    INLET_RETURN_IF_ERROR(core::CheckRank(c, i, 3));
    INLET_REQUIRE(c.operand(i).dtype() == DType::kFloat64, "needs float64, not ", c.operand(i));
  }
  return absl::OkStatus();
}

// A result with the batch of operand 0.
absl::Status AddResult(TypeContext& c, Dims dims) {
  dims.insert(dims.begin(), c.operand(0).dim(0));
  return c.Result(Type(DType::kFloat64, std::move(dims)));
}

absl::StatusOr<Dim> SquareSize(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckMatrices(c));
  return c.Unify(c.operand(0).dim(1), c.operand(0).dim(2), "the numbers of rows and columns");
}

Matrix MatrixAt(const Tensor& batch, int64_t index) {
  Matrix matrix(batch.dim(1), batch.dim(2));
  const double* element = batch.data<double>().data() + index * matrix.size();
  for (int64_t i = 0; i < matrix.rows(); ++i) {
    for (int64_t j = 0; j < matrix.cols(); ++j) matrix(i, j) = *element++;
  }
  return matrix;
}

// Fills `count` results from what `compute` gives for each index of the batch. Nothing means NaN.
absl::Status ForEachMatrix(KernelContext& c, int count,
                           absl::FunctionRef<Matrices(int64_t)> compute) {
  std::vector<absl::Span<double>> results;
  size_t elements = 0;
  for (int i = 0; i < count; ++i) {
    INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(i));
    elements += results.emplace_back(result->mutable_data<double>()).size();
  }
  const int64_t batch = elements == 0 ? 0 : c.operand(0).dim(0);
  for (int64_t index = 0; index < batch; ++index) {
    const Matrices computed = compute(index);
    for (int i = 0; i < count; ++i) {
      const auto size = static_cast<int64_t>(results[i].size()) / batch;
      for (int64_t k = 0; k < size; ++k) {
        results[i][index * size + k] =
            computed.empty() ? kNan : computed[i](k / computed[i].cols(), k % computed[i].cols());
      }
    }
  }
  return absl::OkStatus();
}

absl::Status InferSvd(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckMatrices(c));
  const Dim m = c.operand(0).dim(1), n = c.operand(0).dim(2), k = Min(m, n);
  const bool full = Svd(c.attrs()).full();
  INLET_RETURN_IF_ERROR(AddResult(c, {k}));
  INLET_RETURN_IF_ERROR(AddResult(c, {m, full ? m : k}));
  return AddResult(c, {n, full ? n : k});
}

absl::Status EvaluateSvd(KernelContext& c) {
  const unsigned wanted = Svd(c.attrs()).full() ? Eigen::ComputeFullU | Eigen::ComputeFullV
                                                : Eigen::ComputeThinU | Eigen::ComputeThinV;
  return ForEachMatrix(c, 3, [&](int64_t index) -> Matrices {
    const Matrix x = MatrixAt(c.operand(0), index);
    if (x.size() == 0) {
      return {x, Matrix::Identity(x.rows(), x.rows()), Matrix::Identity(x.cols(), x.cols())};
    }
    if (!x.allFinite()) return {};
    const Eigen::JacobiSVD<Matrix> svd(x, wanted);
    return {svd.singularValues(), svd.matrixU(), svd.matrixV()};
  });
}

absl::Status InferEigh(TypeContext& c) {
  INLET_ASSIGN_OR_RETURN(const Dim n, SquareSize(c));
  INLET_RETURN_IF_ERROR(AddResult(c, {n}));
  return AddResult(c, {n, n});
}

absl::Status EvaluateEigh(KernelContext& c) {
  bool converged = true;
  INLET_RETURN_IF_ERROR(ForEachMatrix(c, 2, [&](int64_t index) -> Matrices {
    const Eigen::SelfAdjointEigenSolver<Matrix> solver(MatrixAt(c.operand(0), index));
    converged &= solver.info() == Eigen::Success;
    return {solver.eigenvalues(), solver.eigenvectors()};
  }));
  INLET_REQUIRE(converged, "found no eigenvalues: the matrix may hold NaN or an infinity");
  return absl::OkStatus();
}

absl::Status InferQr(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckMatrices(c));
  const Dim m = c.operand(0).dim(1), n = c.operand(0).dim(2);
  const Dim k = Qr(c.attrs()).full() ? m : Min(m, n);
  INLET_RETURN_IF_ERROR(AddResult(c, {m, k}));
  return AddResult(c, {k, n});
}

absl::Status EvaluateQr(KernelContext& c) {
  return ForEachMatrix(c, 2, [&](int64_t index) -> Matrices {
    const Matrix x = MatrixAt(c.operand(0), index);
    const int64_t k = c.result_type(0).dim(2).value();
    Matrix q = Matrix::Identity(x.rows(), k);
    if (x.size() == 0) return {q, x};
    const Eigen::HouseholderQR<Matrix> qr(x);
    qr.householderQ().applyThisOnTheLeft(q);
    return {q, qr.matrixQR().topRows(k).triangularView<Eigen::Upper>()};
  });
}

absl::Status InferMatrixSqrt(TypeContext& c) {
  INLET_ASSIGN_OR_RETURN(const Dim n, SquareSize(c));
  return AddResult(c, {n, n});
}

// With x = U T U* for a triangular T, the root is U R U*. Each entry of R follows from R R = T and
// from the entries that lie nearer to the diagonal (Bjorck and Hammarling, 1983).
Matrices SquareRoot(const Matrix& x) {
  if (!x.allFinite()) return {};
  const Eigen::RealSchur<Matrix> schur(x);
  if (schur.info() != Eigen::Success) return {};
  using Complex = std::complex<double>;
  Eigen::MatrixXcd r = schur.matrixT().cast<Complex>(), u = schur.matrixU().cast<Complex>();
  const int64_t n = x.rows();
  for (int64_t i = 0; i < n; ++i) {
    if (i + 1 == n || r(i + 1, i) == 0.0) {
      if (r(i, i).real() < 0) return {};
      continue;
    }
    // A block of two rows stands for a pair of complex eigenvalues, and a rotation splits it.
    const Complex half = (r(i, i) - r(i + 1, i + 1)) / 2.0;
    Eigen::JacobiRotation<Complex> rotation;
    rotation.makeGivens(half + std::sqrt(half * half + r(i, i + 1) * r(i + 1, i)), r(i + 1, i));
    r.applyOnTheLeft(i, i + 1, rotation.adjoint());
    r.applyOnTheRight(i, i + 1, rotation);
    u.applyOnTheRight(i, i + 1, rotation);
    r(i + 1, i) = 0;
    ++i;
  }
  for (int64_t j = 0; j < n; ++j) {
    r(j, j) = std::sqrt(r(j, j));
    for (int64_t i = j - 1; i >= 0; --i) {
      for (int64_t k = i + 1; k < j; ++k) r(i, j) -= r(i, k) * r(k, j);
      r(i, j) /= r(i, i) + r(j, j);
    }
  }
  const Eigen::MatrixXcd left = u.lazyProduct(r);
  return {left.lazyProduct(u.adjoint()).real()};
}

absl::Status EvaluateMatrixSqrt(KernelContext& c) {
  return ForEachMatrix(c, 1,
                       [&](int64_t index) { return SquareRoot(MatrixAt(c.operand(0), index)); });
}

absl::Status InferTridiagonalSolve(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckMatrices(c));
  const Type &diagonals = c.operand(0), &right = c.operand(1);
  INLET_RETURN_IF_ERROR(c.Unify(diagonals.dim(0), right.dim(0), "the batch sizes").status());
  INLET_RETURN_IF_ERROR(c.Unify(diagonals.dim(1), 3, "the numbers of diagonals").status());
  INLET_ASSIGN_OR_RETURN(const Dim n, c.Unify(diagonals.dim(2), right.dim(1), "the sizes"));
  return AddResult(c, {n, right.dim(2)});
}

// Gaussian elimination. Row i of `band` has the three entries from the diagonal on, of which the
// last is filled only by swapping rows.
Matrices SolveTridiagonal(const Matrix& diagonals, Matrix x) {
  const int64_t n = x.rows();
  Matrix band = Matrix::Zero(n, 3);
  band(0, 0) = diagonals(1, 0);
  band(0, 1) = diagonals(0, 0);
  for (int64_t i = 1; i < n; ++i) {
    double next[] = {diagonals(2, i), diagonals(1, i), diagonals(0, i)};
    if (std::abs(next[0]) > std::abs(band(i - 1, 0))) {
      for (int k = 0; k < 3; ++k) std::swap(next[k], band(i - 1, k));
      x.row(i).swap(x.row(i - 1));
    }
    const double factor = next[0] / band(i - 1, 0);
    for (int k = 0; k < 2; ++k) band(i, k) = next[k + 1] - factor * band(i - 1, k + 1);
    x.row(i) -= factor * x.row(i - 1);
  }
  for (int64_t i = n - 1; i >= 0; --i) {
    if (band(i, 0) == 0) return {};
    for (int k = 1; k < 3 && i + k < n; ++k) x.row(i) -= band(i, k) * x.row(i + k);
    x.row(i) /= band(i, 0);
  }
  return {x};
}

absl::Status EvaluateTridiagonalSolve(KernelContext& c) {
  return ForEachMatrix(c, 1, [&](int64_t index) {
    return SolveTridiagonal(MatrixAt(c.operand(0), index), MatrixAt(c.operand(1), index));
  });
}

}  // namespace

constinit const OpDef kSvd = {
    .dialect = "host",
    .name = "svd",
    .operands = Svd::kOperands,
    .results = "s, u, v",
    .attributes = Svd::kAttributes,
    .doc =
        R"(The singular values `s` of each matrix, descending, and orthonormal columns `u` and `v`
such that the matrix is `u diag(s) transpose(v)`. With `full`, `u` and `v` are square. The signs of
the columns are not specified. A matrix that is not finite gives NaN.

(C1) `x` is float64 `[batch, m, n]`.)",
    .traits = kPairsElements,
    .infer = InferSvd,
    .evaluate = EvaluateSvd,
};

constinit const OpDef kEigh = {
    .dialect = "host",
    .name = "eigh",
    .operands = "x",
    .results = "values, vectors",
    .doc = R"(The eigenvalues, ascending, of each symmetric matrix whose lower triangle is that of
`x`, and its orthonormal eigenvectors as columns. Their signs are not specified.

(C1) `x` is float64 `[batch, n, n]`.
(C2) The iteration converges, as it does for finite numbers.)",
    .traits = kPairsElements,
    .infer = InferEigh,
    .evaluate = EvaluateEigh,
};

constinit const OpDef kQr = {
    .dialect = "host",
    .name = "qr",
    .operands = Qr::kOperands,
    .results = "q, r",
    .attributes = Qr::kAttributes,
    .doc = R"(Each matrix as the product of orthonormal columns `q` and an upper triangle `r`, by
Householder's reflections. `q` has m columns with `full`, and otherwise min(m, n).

(C1) `x` is float64 `[batch, m, n]`.)",
    .traits = kPairsElements,
    .infer = InferQr,
    .evaluate = EvaluateQr,
};

constinit const OpDef kMatrixSqrt = {
    .dialect = "host",
    .name = "matrix_sqrt",
    .operands = "x",
    .results = "result",
    .doc = R"(The principal square root of each matrix, or NaN if an eigenvalue is negative or two
are zero.

(C1) `x` is float64 `[batch, n, n]`.)",
    .traits = kPairsElements,
    .infer = InferMatrixSqrt,
    .evaluate = EvaluateMatrixSqrt,
};

constinit const OpDef kTridiagonalSolve = {
    .dialect = "host",
    .name = "tridiagonal_solve",
    .operands = "diagonals, right",
    .results = "result",
    .doc = R"(The solution of each tridiagonal system, or NaN if it is singular. Column i of
`diagonals` holds the entries of row i that lie after, on and before the diagonal.

(C1) `diagonals` is float64 `[batch, 3, n]`, and `right` is float64 `[batch, n, k]`.)",
    .infer = InferTridiagonalSolve,
    .evaluate = EvaluateTridiagonalSolve,
};

}  // namespace inlet::host

"""Products, factorizations and diagonals."""

from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
from cases import NAN, apply, case, const, fed, graph, iota, noise, op, typed

case("MatMul", noise(3, 2), noise(2, 3), transpose_a=True, transpose_b=True)
case("SparseMatMul", noise(2, 3), noise(3, 1, dtype=tf.bfloat16.as_numpy_dtype))
case(
    "BatchMatMul",
    noise(2, 2, 1, dtype=np.complex64),
    noise(2, 2, 2, dtype=np.complex64),
    adj_x=True,
)
case("BatchMatMulV2", noise(2, 1, 1, 2), noise(3, 2, 2), adj_y=True)
case("BatchMatMulV3", typed(np.int8, [[100, 100]]), typed(np.int8, [[2], [3]]), Tout=tf.int32)
case("Cross", noise(2, 3), noise(2, 3))
case("Einsum", (noise(2, 1, 3), noise(3, 2, 2)), equation="abc,cde->abde")
case("Einsum.attention", (noise(1, 3, 2, 2), noise(1, 2, 2, 2)), equation="aecd,abcd->acbe")
case("Einsum.broadcast", (noise(2, 1, 2, 3), noise(2, 3)), equation="...ij,...j->i...")
case("Einsum.diagonal", (noise(2, 3, 2),), equation="iji->j")
case("Einsum.outer", (noise(2, 3), noise(2, 2)), equation="ik,jj->ji")

# The zeros on the diagonal need pivots.
square = [[[0.0, 2, 1], [3, 1, -1], [1, 0, 2]], [[2, 1, 0], [1, 0, 3], [-1, 2, 1]]]
case("MatrixInverse", square, adjoint=True)
case("MatrixInverse.singular", [[1.0, 2], [2, 4]], fails="not invertible")
case("MatrixDeterminant", square)
case("LogMatrixDeterminant", [[[0.0, 2], [3, 1]], [[1, 2], [2, 4]]])
case("MatrixSolve", square, noise(2, 3, 1))
case("MatrixTriangularSolve", [[2, NAN], [1, 4]], noise(2, 2, 1), adjoint=True)
# Only the lower triangle is read.
case("Cholesky", [[[4.0, 9, 9], [2, 5, 9], [-1, 1, 6]], [[9, 0, 0], [3, 2, 0], [0, 1, 3]]])

case("Diag", iota(2, 1))
case("DiagPart", iota(2, 2, 2, 2))
case("MatrixDiag", iota(2, 2))
case("MatrixDiagPart", iota(2, 2, 3))
case("MatrixSetDiag", iota(3, 2), [-1, -2])
case("MatrixDiagV2", iota(2), fed(-1), const(-1), const(-1), const(9))
case("MatrixDiagV3", iota(3, 3), const([-1, 1]), const(3), const(-1), const(0))
case("MatrixDiagPartV2", iota(3, 4), const([1, 2]), const(-1))
case("MatrixDiagPartV3", iota(3, 4), const([-2, 2]), const(-1), align="LEFT_RIGHT")
case("MatrixSetDiagV2", iota(2, 3), [-1], const(2))
case("MatrixSetDiagV3", iota(3, 3), -iota(4, 3), const([-2, 1]), align="RIGHT_RIGHT")
case("MatrixBandPart", iota(3, 4), fed(-1), const(1))

case("Lu", square)
case("Lu.singular", [[1.0, 2], [2, 4]], fails="not invertible")
case("TridiagonalMatMul", noise(2, 1, 3), noise(2, 1, 3), noise(2, 1, 3), noise(2, 3, 2))
case("TridiagonalSolve", noise(2, 3, 5, dtype=np.float64), noise(2, 5, 2, dtype=np.float64))
case("TridiagonalSolve.one_row", noise(3, 1), noise(1, 2))
case("Qr", noise(2, 4, 2))
case("Qr.full", noise(3, 2), full_matrices=True)
case("Qr.wide", noise(2, 3, dtype=np.float64))
case("MatrixSquareRoot.singular", [[[0.0, 0], [0, 0]], [[4, 0], [0, 0]]])
case("MatrixSquareRoot", [[[4.0, 1, 0], [1, 3, 1], [0, 1, 2]], [[1, -2, 1], [3, 1, 0], [0, 1, 2]]])
case("MatrixSolveLs", noise(2, 4, 2), noise(2, 4, 1), typed(np.float64, 0.5))
case("MatrixSolveLs.wide", noise(2, 3), noise(2, 2), typed(np.float64, 0))
case(
    "MatrixSolveLs.low_rank",
    [[1.0, 2], [2, 4], [3, 6]],
    noise(3, 1),
    typed(np.float64, 9),
    fast=False,
)


def unsigned(name: str, x: Any, **attributes: Any) -> Any:
    """The signs of singular vectors and of eigenvectors are free."""
    values, *vectors = apply(name, x, **attributes)
    return [values, *map(tf.abs, vectors)]


graph("Svd", partial(unsigned, "Svd"), noise(2, 4, 3))
graph("Svd.full", partial(unsigned, "Svd", full_matrices=True), noise(2, 3))
graph("Svd.product", lambda x: tf.matmul(*op.Svd(x)[1:], transpose_b=True), noise(3, 3))
graph("Svd.values", lambda x: op.Svd(x, compute_uv=False)[0], noise(3, 2))
case("Svd.complex", noise(2, 2, dtype=np.complex64), refused="complex matrix")
graph("SelfAdjointEigV2", partial(unsigned, "SelfAdjointEigV2"), noise(2, 3, 3))

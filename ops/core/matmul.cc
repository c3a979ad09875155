#include <utility>

#include "ops/core/matrix.h"
#include "ops/core/ops.h"
#include "ops/core/rules.h"

namespace inlet::core {
namespace {

template <typename List>
auto BatchAxes(const List& sizes) {
  return absl::MakeConstSpan(sizes).first(sizes.size() - 2);
}

absl::Status InferMatMul(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckDType(c, 0, kNumbers));  // C1
  INLET_RETURN_IF_ERROR(CheckSameDType(c, 0, 1));
  INLET_RETURN_IF_ERROR(CheckRanked(c, 0, 2));  // C2
  INLET_RETURN_IF_ERROR(CheckRanked(c, 1, 2));
  const Type& a = c.operand(0);
  const Type& b = c.operand(1);
  const bool transpose_a = MatMul(c.attrs()).transpose_a();
  const bool transpose_b = MatMul(c.attrs()).transpose_b();
  INLET_RETURN_IF_ERROR(c.Unify(a.dim(transpose_a ? -2 : -1), b.dim(transpose_b ? -1 : -2),
                                "the inner sizes of a matrix product")
                            .status());                                                        // C3
  INLET_ASSIGN_OR_RETURN(Dims dims, BroadcastDims(BatchAxes(a.dims()), BatchAxes(b.dims())));  // C4
  dims.push_back(a.dim(transpose_a ? -1 : -2));
  dims.push_back(b.dim(transpose_b ? -2 : -1));
  return c.Result({a.dtype(), std::move(dims)});
}

absl::StatusOr<Tensor> TransposedIf(bool transpose, const Tensor& x) {
  return WithAxisMoved(x, x.rank() - 1, x.rank() - (transpose ? 2 : 1));
}

absl::Status EvaluateMatMul(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor * result, c.Allocate(0));
  if (c.operand(0).size() == 0 || c.operand(1).size() == 0) return absl::OkStatus();
  const MatMul matmul(c.attrs());
  INLET_ASSIGN_OR_RETURN(const Tensor a, TransposedIf(matmul.transpose_a(), c.operand(0)));
  INLET_ASSIGN_OR_RETURN(const Tensor b, TransposedIf(matmul.transpose_b(), c.operand(1)));
  const int64_t k = a.shape().back();
  const int64_t n = b.shape().back();
  // With a single matrix on the right, all of `a` is one tall matrix.
  const bool tall = b.size() == k * n;
  const int64_t m = tall ? a.size() / k : a.dim(a.rank() - 2);
  const IntSpan batch = BatchAxes(result->shape());
  const Shape a_strides = BroadcastStrides(BatchAxes(a.shape()), batch);
  const Shape b_strides = BroadcastStrides(BatchAxes(b.shape()), batch);
  return Dispatch<kNumbers>(a.dtype(), [&]<typename T>(T) {
    Shape index(batch.size(), 0);
    for (int64_t done = 0; done < result->size(); done += m * n, NextIndex(index, batch)) {
      AddProduct(Matrix<const T>{&a.data<T>()[Offset(index, a_strides) * m * k], m, k, k},
                 Matrix<const T>{&b.data<T>()[Offset(index, b_strides) * k * n], k, n, n},
                 Matrix<T>{&result->mutable_data<T>()[done], m, n, n});
    }
    return absl::OkStatus();
  });
}

}  // namespace

constinit const OpDef kMatMul = {
    .dialect = "core",
    .name = "matmul",
    .operands = MatMul::kOperands,
    .results = "product",
    .attributes = MatMul::kAttributes,
    .doc = R"(The products of the matrices in the last two axes of `a` and `b`, each transposed
first if its attribute says so: `[..., m, k]` and `[..., k, n]` give `[..., m, n]`.

(C1) `a` and `b` are numbers of one dtype.
(C2) Both have a known rank of at least 2.
(C3) They agree on `k`.
(C4) Their other axes broadcast.)",
    .traits = kMultipliesMatrices,
    .infer = InferMatMul,
    .evaluate = InFloat32<EvaluateMatMul>,
};

}  // namespace inlet::core

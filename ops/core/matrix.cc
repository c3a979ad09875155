#include "ops/core/matrix.h"

#include "Eigen/Core"

namespace inlet::core {
namespace {

template <typename T>
void AddProductWithEigen(Matrix<const T> a, Matrix<const T> b, Matrix<T> sum) {
  using Dense = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Stride = Eigen::OuterStride<>;
  using Operand = Eigen::Map<const Dense, Eigen::Unaligned, Stride>;
  Eigen::Map<Dense, Eigen::Unaligned, Stride>(sum.data, sum.rows, sum.columns, Stride(sum.stride))
      .noalias() += Operand(a.data, a.rows, a.columns, Stride(a.stride)) *
                    Operand(b.data, b.rows, b.columns, Stride(b.stride));
}

Shape WithEntryMoved(Shape list, int from, int to) {
  const int64_t entry = list[from];
  list.erase(list.begin() + from);
  list.insert(list.begin() + to, entry);
  return list;
}

}  // namespace

void AddProduct(Matrix<const float> a, Matrix<const float> b, Matrix<float> sum) {
  AddProductWithEigen(a, b, sum);
}

void AddProduct(Matrix<const double> a, Matrix<const double> b, Matrix<double> sum) {
  AddProductWithEigen(a, b, sum);
}

absl::StatusOr<Tensor> WithAxisMoved(const Tensor& x, int from, int to) {
  if (from == to) return x;
  const Shape shape = WithEntryMoved(x.shape(), from, to);
  INLET_ASSIGN_OR_RETURN(Tensor moved, Tensor::Allocate(x.dtype(), shape));
  CopyStrided(shape, x.dtype(), x.bytes().data(),
              WithEntryMoved(RowMajorStrides(x.shape()), from, to), moved.mutable_bytes(),
              RowMajorStrides(shape));
  return moved;
}

}  // namespace inlet::core

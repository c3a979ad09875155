#ifndef INLET_OPS_CORE_MATRIX_H_
#define INLET_OPS_CORE_MATRIX_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "ir/tensor.h"
#include "ops/core/dispatch.h"
#include "ops/core/strides.h"

// What the kernels of `matmul` and the convolutions are made of.
namespace inlet::core {

// A view in row-major order whose rows are `stride` elements apart.
template <typename T>
struct Matrix {
  T* row(int64_t i) const { return data + i * stride; }

  T* data;
  int64_t rows, columns, stride;
};

// sum += a b.
void AddProduct(Matrix<const float> a, Matrix<const float> b, Matrix<float> sum);
void AddProduct(Matrix<const double> a, Matrix<const double> b, Matrix<double> sum);
template <typename T>
void AddProduct(Matrix<const T> a, Matrix<const T> b, Matrix<T> sum) {
  for (int64_t i = 0; i < a.rows; ++i) {
    for (int64_t k = 0; k < a.columns; ++k) {
      for (int64_t j = 0; j < b.columns; ++j) {
        sum.row(i)[j] = WrappingAdd(sum.row(i)[j], WrappingMul(a.row(i)[k], b.row(k)[j]));
      }
    }
  }
}

// `x` with the axis at `from` moved to `to`. Shares the storage if they are the same.
absl::StatusOr<Tensor> WithAxisMoved(const Tensor& x, int from, int to);

}  // namespace inlet::core

#endif  // INLET_OPS_CORE_MATRIX_H_

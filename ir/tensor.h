#ifndef INLET_IR_TENSOR_H_
#define INLET_IR_TENSOR_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/dtype.h"

namespace inlet {

using Ints = std::vector<int64_t>;
using Shape = absl::InlinedVector<int64_t, 4>;

// Null if a size is negative, or the non-zero sizes multiply to 2^58 or more.
std::optional<int64_t> ElementCount(absl::Span<const int64_t> shape);

// An immutable array in row-major order that shares ownership of its storage. The storage may be
// part of a mapped file, and so unaligned, or hold just one element that repeats (a splat).
class Tensor {
 public:
  // No tensor: its dtype is kUnknown.
  Tensor() = default;

  // Aligned zeros, to be filled through mutable_data(). Fails if memory does. `capacity` reserves
  // bytes for Grow.
  static absl::StatusOr<Tensor> Allocate(DType dtype, Shape shape, int64_t capacity = 0);
  // Aliases `bytes`, which `owner` keeps alive. They hold every element.
  static absl::StatusOr<Tensor> View(DType dtype, Shape shape, std::string_view bytes,
                                     std::shared_ptr<const void> owner);
  // `element` has one element.
  static absl::StatusOr<Tensor> Splat(const Tensor& element, Shape shape);

  // Small tensors from host values, converted to `dtype`. There must be one for each element.
  static Tensor FromInts(DType dtype, Shape shape, absl::Span<const int64_t> values);
  static Tensor FromDoubles(DType dtype, Shape shape, absl::Span<const double> values);

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  int64_t dim(int axis) const { return shape_[axis]; }
  int64_t size() const { return size_; }
  int64_t byte_size() const { return size_ * ByteSize(dtype_); }

  // Whether one stored element stands for two or more.
  bool is_splat() const { return splat_; }
  // The stored bytes: one element's for a splat.
  std::string_view bytes() const;

  // Whether data() may be called: no splat, and aligned.
  bool is_dense() const;
  // This tensor if it is dense, or else a dense copy.
  absl::StatusOr<Tensor> Dense() const;
  // Ends the program if this is a splat, whose other elements are not stored.
  template <typename T>
  absl::Span<const T> data() const {
    if (splat_) FailOnSplat();
    return absl::Span<const T>(reinterpret_cast<const T*>(data_.get()), size_);
  }

  // Whether this came from Allocate and nothing else shares its storage.
  bool is_exclusive() const;
  // Only before anything else sees the storage, or if is_exclusive().
  template <typename T>
  absl::Span<T> mutable_data() {
    return {reinterpret_cast<T*>(const_cast<char*>(data_.get())), static_cast<size_t>(size_)};
  }
  char* mutable_bytes() { return const_cast<char*>(data_.get()); }
  // Lengthens axis 0 to `rows` with zeros in place, if this is exclusive and has the capacity.
  bool Grow(int64_t rows);

  // The same storage under a shape of as many elements.
  Tensor Reshaped(Shape shape) const;

  // One element, converted, from any storage. A complex number gives its real part.
  int64_t IntAt(int64_t index) const;
  double DoubleAt(int64_t index) const;
  Ints ToInts() const;

  // The same dtype, shape and bits.
  friend bool operator==(const Tensor& a, const Tensor& b);

 private:
  [[noreturn]] static void FailOnSplat();

  DType dtype_ = DType::kUnknown;
  bool splat_ = false;
  int64_t size_ = 0;
  int64_t capacity_ = -1;  // In bytes; -1 if the storage is not from Allocate.
  Shape shape_;
  std::shared_ptr<const char> data_;
};

}  // namespace inlet

#endif  // INLET_IR_TENSOR_H_

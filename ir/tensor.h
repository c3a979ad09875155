#ifndef INLET_IR_TENSOR_H_
#define INLET_IR_TENSOR_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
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

// An element of dtype string. It is immutable, and its copies share their characters.
class String {
 public:
  String() = default;
  explicit String(std::string text);

  std::string_view view() const { return text_ != nullptr ? *text_ : std::string_view(); }
  friend bool operator==(const String& a, const String& b) { return a.view() == b.view(); }
  template <typename H>
  friend H AbslHashValue(H state, const String& string) {
    return H::combine(std::move(state), string.view());
  }

 private:
  std::shared_ptr<const std::string> text_;
};

// Copies `count` elements from one tensor's storage to another's. Only numeric elements may be
// copied as plain bytes instead.
void CopyElements(DType dtype, const char* from, int64_t count, char* to);

// An immutable array in row-major order that shares ownership of its storage. The storage may be
// part of a mapped file, and so unaligned, or hold just one element that repeats (a splat).
class Tensor {
 public:
  // No tensor: its dtype is kUnknown.
  Tensor() = default;

  // Aligned zeros or empty strings, to be filled through mutable_data(). Fails if memory does.
  // `capacity` reserves bytes for Grow.
  static absl::StatusOr<Tensor> Allocate(DType dtype, Shape shape, int64_t capacity = 0);
  // Aliases `bytes`, which `owner` keeps alive. They hold every element, and no strings.
  static absl::StatusOr<Tensor> View(DType dtype, Shape shape, std::string_view bytes,
                                     std::shared_ptr<const void> owner);
  // `element` has one element.
  static absl::StatusOr<Tensor> Splat(const Tensor& element, Shape shape);

  // Small tensors from host values, converted to `dtype`. There must be one for each element.
  static Tensor FromInts(DType dtype, Shape shape, absl::Span<const int64_t> values);
  static Tensor FromDoubles(DType dtype, Shape shape, absl::Span<const double> values);
  static Tensor FromStrings(Shape shape, std::vector<std::string> values);

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  int64_t dim(int axis) const { return shape_[axis]; }
  int64_t size() const { return size_; }
  int64_t byte_size() const { return size_ * ByteSize(dtype_); }

  // Whether one stored element stands for two or more.
  bool is_splat() const { return splat_; }
  // The stored bytes: one element's for a splat. Those of strings are String objects, which mean
  // nothing in a file.
  std::string_view bytes() const;
  // The size of those, and of the characters of each stored string.
  int64_t Footprint() const;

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
  // Only of a tensor of strings, which as numbers read as 0 and NaN.
  std::string_view StringAt(int64_t index) const;

  // The same dtype, shape and bits or characters.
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

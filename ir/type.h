#ifndef INLET_IR_TYPE_H_
#define INLET_IR_TYPE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "ir/dim.h"
#include "ir/dtype.h"
#include "ir/tensor.h"

namespace inlet {

// What is known of a value before it is computed. Everything stated is true of every run that
// succeeds. In a graph no dimension is Dim::Unknown(): the builder gives each a new symbol.
class Type {
 public:
  // Tensors of int32, int64 or bool with at most this many elements can carry their content.
  static constexpr int kMaxContent = 64;

  Type() = default;
  // Of unknown rank.
  explicit Type(DType dtype) : dtype_(dtype) {}
  Type(DType dtype, Dims dims) : dtype_(dtype), ranked_(true), dims_(std::move(dims)) {}
  static Type Scalar(DType dtype) { return {dtype, {}}; }
  // With content, if the tensor can carry it.
  static Type Of(const Tensor& tensor);

  DType dtype() const { return dtype_; }
  bool has_rank() const { return ranked_; }
  // -1 if unknown.
  int rank() const { return ranked_ ? static_cast<int>(dims_.size()) : -1; }
  const Dims& dims() const { return dims_; }
  // A negative axis counts from the end. Unknown if there is no such axis.
  Dim dim(int64_t axis) const;
  Dim ElementCount() const;
  // Null unless every dimension is an integer.
  std::optional<Shape> StaticShape() const;

  // The elements in row-major order, as far as they are known; null if nothing is. This is how
  // shapes flow through arithmetic. Booleans are 0 and 1.
  const Dims* content() const { return content_.empty() ? nullptr : &content_; }
  // Drops what this type cannot carry: elements outside its dtype, or all of them.
  Type WithContent(Dims content) const;
  Type WithoutContent() const;
  // Without content.
  Type WithDType(DType dtype) const;

  // "float32[batch, 3]", or "float32[*]" for an unknown rank. Leaves out the content.
  std::string ToString() const;

  friend bool operator==(const Type& a, const Type& b) = default;
  template <typename H>
  friend H AbslHashValue(H state, const Type& type) {
    return H::combine(std::move(state), type.dtype_, type.ranked_, type.dims_, type.content_);
  }
  template <typename Sink>
  friend void AbslStringify(Sink& sink, const Type& type) {
    sink.Append(type.ToString());
  }

 private:
  DType dtype_ = DType::kUnknown;
  bool ranked_ = false;
  Dims dims_;
  Dims content_;
};

// What is true of a value that has either type. Dimensions that may differ become unknown.
Type Join(const Type& a, const Type& b);

// Whether one value could have both types.
bool Compatible(const Type& a, const Type& b);

// Whether `a` states the dtype, the rank and every integer dimension that `b` does.
bool AtLeastAsPrecise(const Type& a, const Type& b);

}  // namespace inlet

#endif  // INLET_IR_TYPE_H_

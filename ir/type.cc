#include "ir/type.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "absl/strings/str_cat.h"

namespace inlet {
namespace {

bool CanCarry(DType dtype, int64_t count) {
  return (dtype == DType::kInt32 || dtype == DType::kInt64 || dtype == DType::kBool) &&
         count >= 1 && count <= Type::kMaxContent;
}

// Whether ordinary sizes could take `dim` out of 32 bits.
bool MayWrap(Dim dim) {
  constexpr int64_t kHuge = 1 << 26;
  const bool grows = dim.kind() == Dim::Kind::kSum || dim.kind() == Dim::Kind::kProduct;
  return std::ranges::any_of(dim.operands(), [&](Dim operand) {
    return operand.is_static() ? grows && std::abs(operand.value()) >= kHuge : MayWrap(operand);
  });
}

bool Fits(Dim element, DType dtype) {
  using Range = std::numeric_limits<int32_t>;
  if (dtype == DType::kInt64) return true;
  if (dtype == DType::kBool) return ProvablyAtMost(0, element) && ProvablyAtMost(element, 1);
  return element.LowerBound().value_or(0) <= Range::max() &&
         element.UpperBound().value_or(0) >= Range::min() && !MayWrap(element);
}

Dims Common(const Dims& a, const Dims& b) {
  Dims common(a.size());
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i] == b[i]) common[i] = a[i];
  }
  return common;
}

bool MayBeEqual(const Dims& a, const Dims& b) {
  return std::ranges::equal(a, b, [](Dim x, Dim y) { return !ProvablyDifferent(x, y); });
}

}  // namespace

Type Type::Of(const Tensor& tensor) {
  Type type(tensor.dtype(), Dims(tensor.shape().begin(), tensor.shape().end()));
  if (CanCarry(tensor.dtype(), tensor.size())) {
    for (int64_t i = 0; i < tensor.size(); ++i) type.content_.push_back(tensor.IntAt(i));
    if (std::ranges::all_of(type.content_, &Dim::is_unknown)) type.content_.clear();
  }
  return type;
}

Dim Type::dim(int64_t axis) const {
  if (axis < 0) axis += std::ssize(dims_);
  return axis >= 0 && axis < std::ssize(dims_) ? dims_[axis] : Dim::Unknown();
}

Dim Type::ElementCount() const { return ranked_ ? Product(dims_) : Dim::Unknown(); }

std::optional<Shape> Type::StaticShape() const {
  if (!ranked_) return std::nullopt;
  Shape shape;
  for (const Dim dim : dims_) {
    if (!dim.is_static()) return std::nullopt;
    shape.push_back(dim.value());
  }
  return shape;
}

Type Type::WithContent(Dims content) const {
  Type type = WithoutContent();
  if (!CanCarry(dtype_, std::ssize(content)) || !std::ranges::all_of(dims_, &Dim::is_static) ||
      ElementCount() != std::ssize(content)) {
    return type;
  }
  for (Dim& element : content) {
    if (!Fits(element, dtype_)) element = Dim::Unknown();
  }
  if (!std::ranges::all_of(content, &Dim::is_unknown)) type.content_ = std::move(content);
  return type;
}

Type Type::WithoutContent() const { return WithDType(dtype_); }

Type Type::WithDType(DType dtype) const { return ranked_ ? Type(dtype, dims_) : Type(dtype); }

std::string Type::ToString() const {
  return absl::StrCat(dtype_, ranked_ ? inlet::ToString(dims_) : "[*]");
}

Type Join(const Type& a, const Type& b) {
  const DType dtype = a.dtype() == b.dtype() ? a.dtype() : DType::kUnknown;
  if (!a.has_rank() || a.rank() != b.rank()) return Type(dtype);
  Type joined(dtype, Common(a.dims(), b.dims()));
  if (a.content() == nullptr || b.content() == nullptr || a.dims() != b.dims()) return joined;
  return joined.WithContent(Common(*a.content(), *b.content()));
}

bool Compatible(const Type& a, const Type& b) {
  if (a.dtype() != b.dtype() && a.dtype() != DType::kUnknown && b.dtype() != DType::kUnknown) {
    return false;
  }
  return !a.has_rank() || !b.has_rank() || MayBeEqual(a.dims(), b.dims());
}

bool AtLeastAsPrecise(const Type& a, const Type& b) {
  if (b.dtype() != DType::kUnknown && a.dtype() != b.dtype()) return false;
  if (!b.has_rank()) return true;
  return a.has_rank() && std::ranges::equal(a.dims(), b.dims(),
                                            [](Dim x, Dim y) { return !y.is_static() || x == y; });
}

}  // namespace inlet

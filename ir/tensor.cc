#include "ir/tensor.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <memory>
#include <type_traits>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/str_join.h"
#include "ir/status.h"
#include "support/huge_pages.h"

namespace inlet {
namespace {

// A 16-bit float with this many bits after the point.
template <int kFraction>
struct ShortFloat {
  static constexpr int kInfinity = 0x7fff >> kFraction << kFraction;
  static constexpr int kMinExponent = 2 - (1 << (14 - kFraction));

  ShortFloat() = default;
  // Rounds once, to the nearest and ties to even.
  explicit ShortFloat(long double value) {
    int magnitude = std::isnan(value) ? kInfinity | 1 << (kFraction - 1) : kInfinity;
    if (std::isfinite(value)) {
      const int exponent = value == 0 ? kMinExponent : std::max(std::ilogb(value), kMinExponent);
      const auto steps = std::lrint(std::ldexp(std::fabs(value), kFraction - exponent));
      magnitude = std::min<int>(((exponent - kMinExponent) << kFraction) + steps, kInfinity);
    }
    bits = magnitude | (std::signbit(value) ? 0x8000 : 0);
  }

  explicit operator double() const {
    const int magnitude = bits & 0x7fff;
    const int scale = std::max((magnitude >> kFraction) - 1, 0);
    double value = std::ldexp(magnitude - (scale << kFraction), scale + kMinExponent - kFraction);
    if (magnitude >= kInfinity) value = magnitude == kInfinity ? INFINITY : NAN;
    return std::copysign(value, bits == magnitude ? 1.0 : -1.0);
  }

  uint16_t bits;
};

// Calls `f` with a value of the type that stores an element, or its real part.
template <typename F>
auto WithStorageType(DType dtype, F f) {
  // clang-format off
  switch (RealPart(dtype)) {
    case DType::kBool: return f(bool{});
    case DType::kInt8: return f(int8_t{});
    case DType::kInt16: return f(int16_t{});
    case DType::kInt32: return f(int32_t{});
    case DType::kInt64: return f(int64_t{});
    case DType::kUInt8: return f(uint8_t{});
    case DType::kUInt16: return f(uint16_t{});
    case DType::kUInt32: return f(uint32_t{});
    case DType::kUInt64: return f(uint64_t{});
    case DType::kFloat16: return f(ShortFloat<10>{});
    case DType::kBFloat16: return f(ShortFloat<7>{});
    case DType::kFloat32: return f(float{});
    default: return f(double{});
  }
  // clang-format on
}

// Integers wrap. A float saturates as an integer, and NaN gives 0.
template <typename To, typename From>
To Convert(From value) {
  if constexpr (std::is_class_v<From>) {
    return Convert<To>(static_cast<double>(value));
  } else {
    if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> &&
                  !std::is_same_v<To, bool>) {
      using Range = std::numeric_limits<To>;
      if (std::isnan(value)) return 0;
      if (value <= static_cast<From>(Range::min())) return Range::min();
      if (value >= static_cast<From>(Range::max())) return Range::max();
    }
    return static_cast<To>(value);
  }
}

const char* ElementAt(const Tensor& tensor, int64_t index) {
  return tensor.bytes().data() + (tensor.is_splat() ? 0 : index * ByteSize(tensor.dtype()));
}

template <typename To>
To Load(const Tensor& tensor, int64_t index) {
  CHECK(index >= 0 && index < tensor.size());
  if (tensor.dtype() == DType::kString) return Convert<To>(NAN);
  return WithStorageType(tensor.dtype(), [&](auto element) {
    std::memcpy(&element, ElementAt(tensor, index), sizeof(element));
    return Convert<To>(element);
  });
}

template <typename From>
Tensor FromValues(DType dtype, Shape shape, absl::Span<const From> values) {
  absl::StatusOr<Tensor> tensor = Tensor::Allocate(dtype, std::move(shape));
  CHECK(IsNumeric(dtype) && tensor.ok() && tensor->size() == std::ssize(values));
  WithStorageType(dtype, [&](auto element) {
    for (size_t i = 0; i < values.size(); ++i) {
      element = Convert<decltype(element)>(values[i]);
      std::memcpy(tensor->mutable_bytes() + i * ByteSize(dtype), &element, sizeof(element));
    }
  });
  return *std::move(tensor);
}

absl::StatusOr<int64_t> CheckedCount(DType dtype, const Shape& shape) {
  INLET_REQUIRE(IsData(dtype), "a tensor cannot hold elements of type ", dtype);
  const std::optional<int64_t> count = ElementCount(shape);
  INLET_REQUIRE(count, "no tensor can have the shape [", absl::StrJoin(shape, ", "), "]");
  return *count;
}

// Makes `memory` hold empty strings, which are released with it.
std::shared_ptr<char> OwnStrings(char* memory, int64_t bytes) {
  static_assert(sizeof(String) == ByteSize(DType::kString));
  auto* const strings = reinterpret_cast<String*>(memory);
  const size_t count = bytes / sizeof(String);
  std::uninitialized_value_construct_n(strings, count);
  return {memory, [strings, count](char* owned) {
            std::destroy_n(strings, count);
            std::free(owned);
          }};
}

}  // namespace

String::String(std::string text)
    : text_(text.empty() ? nullptr : std::make_shared<const std::string>(std::move(text))) {}

void CopyElements(DType dtype, const char* from, int64_t count, char* to) {
  if (dtype == DType::kString) {
    std::copy_n(reinterpret_cast<const String*>(from), count, reinterpret_cast<String*>(to));
  } else if (count > 0) {
    std::memcpy(to, from, count * ByteSize(dtype));
  }
}

std::optional<int64_t> ElementCount(absl::Span<const int64_t> shape) {
  int64_t product = 1;
  bool empty = false;
  for (const int64_t size : shape) {
    empty |= size == 0;
    if (size < 0 || __builtin_mul_overflow(product, std::max<int64_t>(size, 1), &product) ||
        product >= int64_t{1} << 58) {
      return std::nullopt;
    }
  }
  return empty ? 0 : product;
}

absl::StatusOr<Tensor> Tensor::Allocate(DType dtype, Shape shape, int64_t capacity) {
  Tensor tensor;
  INLET_ASSIGN_OR_RETURN(tensor.size_, CheckedCount(dtype, shape));
  tensor.dtype_ = dtype;
  tensor.shape_ = std::move(shape);
  tensor.capacity_ = std::max({tensor.byte_size(), capacity, int64_t{1}});
  auto* memory = static_cast<char*>(std::calloc(tensor.capacity_, 1));
  if (memory == nullptr) {
    return absl::ResourceExhaustedError(
        absl::StrCat("out of memory for a tensor of ", tensor.capacity_, " bytes"));
  }
  WithHugePages(memory, tensor.capacity_);
  tensor.data_ = dtype == DType::kString ? OwnStrings(memory, tensor.capacity_)
                                         : std::shared_ptr<char>(memory, std::free);
  return tensor;
}

absl::StatusOr<Tensor> Tensor::View(DType dtype, Shape shape, std::string_view bytes,
                                    std::shared_ptr<const void> owner) {
  Tensor tensor;
  INLET_ASSIGN_OR_RETURN(tensor.size_, CheckedCount(dtype, shape));
  tensor.dtype_ = dtype;
  INLET_REQUIRE(IsNumeric(dtype), "strings cannot be read from plain bytes");
  INLET_REQUIRE(tensor.byte_size() == std::ssize(bytes), "a tensor of type ", dtype, "[",
                absl::StrJoin(shape, ", "), "] takes ", tensor.byte_size(), " bytes, but has ",
                bytes.size());
  // A C++ bool must be 0 or 1, whatever a file holds.
  if (dtype == DType::kBool && std::ranges::any_of(bytes, [](uint8_t byte) { return byte > 1; })) {
    INLET_ASSIGN_OR_RETURN(tensor, Allocate(dtype, std::move(shape)));
    std::ranges::transform(bytes, tensor.mutable_bytes(), [](char byte) { return byte != 0; });
    return tensor;
  }
  if (bytes.empty()) return Allocate(dtype, std::move(shape));
  tensor.shape_ = std::move(shape);
  tensor.data_ = std::shared_ptr<const char>(std::move(owner), bytes.data());
  return tensor;
}

absl::StatusOr<Tensor> Tensor::Splat(const Tensor& element, Shape shape) {
  INLET_REQUIRE(element.size_ == 1, "a repeated value must be one element, not ", element.size_);
  Tensor tensor = element;
  INLET_ASSIGN_OR_RETURN(tensor.size_, CheckedCount(element.dtype_, shape));
  tensor.shape_ = std::move(shape);
  tensor.splat_ = tensor.size_ > 1;
  tensor.capacity_ = -1;
  return tensor;
}

Tensor Tensor::FromInts(DType dtype, Shape shape, absl::Span<const int64_t> values) {
  return FromValues(dtype, std::move(shape), values);
}

Tensor Tensor::FromDoubles(DType dtype, Shape shape, absl::Span<const double> values) {
  return FromValues(dtype, std::move(shape), values);
}

Tensor Tensor::FromStrings(Shape shape, std::vector<std::string> values) {
  absl::StatusOr<Tensor> tensor = Allocate(DType::kString, std::move(shape));
  CHECK(tensor.ok() && tensor->size() == std::ssize(values));
  std::ranges::transform(values, tensor->mutable_data<String>().begin(),
                         [](std::string& value) { return String(std::move(value)); });
  return *std::move(tensor);
}

int64_t Tensor::Footprint() const {
  int64_t total = std::ssize(bytes());
  if (dtype_ != DType::kString) return total;
  for (int64_t i = 0; i < (splat_ ? 1 : size_); ++i) total += std::ssize(StringAt(i));
  return total;
}

std::string_view Tensor::bytes() const {
  return {data_.get(), static_cast<size_t>(splat_ ? ByteSize(dtype_) : byte_size())};
}

void Tensor::FailOnSplat() {
  CHECK(false) << "data() of a tensor that stores one repeated element: call Dense() first";
}

bool Tensor::is_dense() const {
  const uintptr_t alignment = std::max(ByteSize(RealPart(dtype_)), 1);
  return !splat_ && (reinterpret_cast<uintptr_t>(data_.get()) & (alignment - 1)) == 0;
}

absl::StatusOr<Tensor> Tensor::Dense() const {
  if (is_dense()) return *this;
  INLET_ASSIGN_OR_RETURN(Tensor dense, Allocate(dtype_, shape_));
  const std::string_view stored = bytes();
  // Pages of zeros cost nothing until they are written.
  if (stored.find_first_not_of('\0') == std::string_view::npos) return dense;
  char* out = dense.mutable_bytes();
  const int64_t first = splat_ ? 1 : size_;
  CopyElements(dtype_, stored.data(), first, out);
  for (int64_t done = first; done < size_; done *= 2) {
    CopyElements(dtype_, out, std::min(done, size_ - done), out + done * ByteSize(dtype_));
  }
  return dense;
}

bool Tensor::is_exclusive() const { return capacity_ >= 0 && data_.use_count() == 1; }

bool Tensor::Grow(int64_t rows) {
  if (!is_exclusive() || shape_.empty() || rows < shape_[0]) return false;
  Shape shape = shape_;
  shape[0] = rows;
  const std::optional<int64_t> count = ElementCount(shape);
  if (!count || *count * ByteSize(dtype_) > capacity_) return false;
  shape_ = std::move(shape);
  size_ = *count;
  return true;
}

Tensor Tensor::Reshaped(Shape shape) const {
  CHECK(ElementCount(shape) == size_);
  Tensor tensor = *this;
  tensor.shape_ = std::move(shape);
  return tensor;
}

int64_t Tensor::IntAt(int64_t index) const { return Load<int64_t>(*this, index); }
double Tensor::DoubleAt(int64_t index) const { return Load<double>(*this, index); }

std::string_view Tensor::StringAt(int64_t index) const {
  CHECK(dtype_ == DType::kString && index >= 0 && index < size_);
  return reinterpret_cast<const String*>(ElementAt(*this, index))->view();
}

Ints Tensor::ToInts() const {
  Ints values(size_);
  for (int64_t i = 0; i < size_; ++i) values[i] = IntAt(i);
  return values;
}

bool operator==(const Tensor& a, const Tensor& b) {
  if (a.dtype_ != b.dtype_ || a.shape_ != b.shape_) return false;
  if (a.dtype_ == DType::kString) {
    for (int64_t i = 0; i < (a.splat_ && b.splat_ ? 1 : a.size_); ++i) {
      if (a.StringAt(i) != b.StringAt(i)) return false;
    }
    return true;
  }
  if (a.splat_ == b.splat_) return a.data_ == b.data_ || a.bytes() == b.bytes();
  for (int64_t i = 0; i < a.size_; ++i) {
    if (std::memcmp(ElementAt(a, i), ElementAt(b, i), ByteSize(a.dtype_)) != 0) return false;
  }
  return true;
}

}  // namespace inlet

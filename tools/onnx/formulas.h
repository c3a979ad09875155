#ifndef INLET_TOOLS_ONNX_FORMULAS_H_
#define INLET_TOOLS_ONNX_FORMULAS_H_

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string_view>
#include <utility>
#include <variant>

#include "tools/onnx/emitter.h"

// ONNX's operators as functions, so that an export reads like a formula.
namespace inlet::onnx {

inline constexpr int64_t kEnd = std::numeric_limits<int64_t>::max();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// A value, an int64 vector, or a scalar of the operator's dtype (else int64).
struct Term {
  // NOLINTBEGIN(google-explicit-constructor)
  Term(Ref value) : held(value) {}
  Term(Ints vector) : held(std::move(vector)) {}
  Term(double number) : held(number) {}
  template <std::integral T>
  Term(T number) : held(static_cast<int64_t>(number)) {}
  // NOLINTEND(google-explicit-constructor)

  std::variant<Ref, Ints, int64_t, double> held;
};

// At least one input is a value.
Refs ApplyAll(std::string_view op, std::initializer_list<Term> inputs,
              const Attributes& attributes = {});
Ref Apply(std::string_view op, std::initializer_list<Term> inputs,
          const Attributes& attributes = {});

// Constants of the dtype of `x`.
Ref Like(Ref x, const Term& number);
Ref Lowest(Ref x);
Ref Highest(Ref x);

Ref Cast(Ref x, DType dtype);
// Halves become float32, so that a formula rounds only once.
Ref Precise(Ref x);
// uint64 as int64 in the same order.
Ref SignedOrder(Ref x);

Ref operator+(const Term& x, const Term& y);
Ref operator-(const Term& x, const Term& y);
Ref operator*(const Term& x, const Term& y);
Ref operator/(const Term& x, const Term& y);
Ref operator<(const Term& x, const Term& y);
Ref operator<=(const Term& x, const Term& y);
Ref operator>(const Term& x, const Term& y);
Ref operator>=(const Term& x, const Term& y);
Ref operator-(Ref x);
// Logical or bitwise.
Ref operator~(Ref x);
Ref operator&(Ref x, const Term& y);
Ref operator|(Ref x, const Term& y);
Ref operator^(Ref x, const Term& y);
// Of unsigned integers.
Ref operator<<(Ref x, const Term& bits);
Ref operator>>(Ref x, const Term& bits);

Ref Equal(Ref x, const Term& y);
// onnxruntime drops the sign of a zero in `on_true`.
Ref Where(Ref condition, const Term& on_true, const Term& on_false);
Ref Max(Ref x, const Term& y);
Ref Min(Ref x, const Term& y);
Ref Abs(Ref x);
Ref Floor(Ref x);
Ref Exp(Ref x);
Ref Log(Ref x);
Ref Sqrt(Ref x);
Ref Sin(Ref x);
Ref Cos(Ref x);
Ref Atan(Ref x);
Ref Atan2(Ref y, Ref x);
Ref IsNan(Ref x);
Ref IsInf(Ref x);
// Adding it to a result makes NaN win.
Ref NanOrZero(Ref x);
Ref SignBit(Ref x);
Ref RoundHalfUp(Ref x);
// Whether any element is true, as a scalar.
Ref Any(Ref x);

// Sizes are int64 vectors, which are constants if `type`, that of `x`, tells them.
Ref ShapeOf(Ref x, const Type& type = {}, int64_t begin = 0, int64_t end = kEnd);
Ref SizeOf(Ref x, const Type& type, int64_t axis);
Ref Entries(Ref sizes, Ints places);
Ref ToScalar(Ref x);
// [0, size), for a `size` of one element.
Ref Iota(Ref size);

Ref Reshape(Ref x, const Term& shape);
Ref Squeeze(Ref x, const Ints& axes);
Ref Unsqueeze(Ref x, const Ints& axes);
Ref Transpose(Ref x, const Ints& permutation);
Ref MoveAxis(Ref x, int rank, int64_t from, int64_t to);
Ref Concat(std::initializer_list<Term> parts, int64_t axis = 0);
Ref Slice(Ref x, int64_t axis, const Term& start, const Term& stop);
Ref Gather(Ref x, const Term& indices, int64_t axis = 0);
// `pads` holds the low ones of `axes`, then the high ones.
Ref Pad(Ref x, int rank, const Ints& axes, const Term& pads, const Term& element);
// With zeros at the end of each axis.
Ref PadTo(Ref x, Ref shape);
Ref Reduce(std::string_view op, Ref x, const Ints& axes, bool keep_dims = false);

// [begin, end).
Ints Sequence(int64_t begin, int64_t end);

}  // namespace inlet::onnx

#endif  // INLET_TOOLS_ONNX_FORMULAS_H_

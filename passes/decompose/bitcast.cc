// `bitcast` by arithmetic on the bits of each number, held in a uint64. A float is taken apart into
// its sign, exponent and fraction, which keeps everything but the payload and the sign of a NaN.

#include <cmath>
#include <limits>
#include <numbers>

#include "passes/decompose/families.h"

namespace inlet::decompose {
namespace {

using enum DType;

struct FloatFormat {
  explicit FloatFormat(DType dtype)
      : sign_bit(8 * ByteSize(dtype) - 1),
        fraction_bits(FractionBits(dtype)),
        bias((int64_t{1} << (sign_bit - fraction_bits - 1)) - 1),
        unit(std::ldexp(1, fraction_bits)) {}

  int sign_bit;
  int fraction_bits;
  int64_t bias;
  double unit;  // The fraction's leading 1.
};

Value ShiftedLeft(Builder& b, Value x, core::Operand places) {
  return b.Binary(core::kShiftLeft, b.Cast(x, kUInt64), places);
}

// The bits from `begin` up to `end`, as a number.
Value Field(Builder& b, Value bits, int begin, int end) {
  return b.Binary(core::kShiftRight, ShiftedLeft(b, bits, 64 - end), 64 - end + begin);
}

Value ToBits(Builder& b, Value x) {
  if (!IsFloat(x.dtype())) return Field(b, x, 0, 8 * ByteSize(x.dtype()));
  const FloatFormat format(x.dtype());
  const Value number = b.Cast(x, kFloat64);
  const Value size = b.Abs(number);
  const auto in_range = [&](Value e) { return b.Clamp(e, 1 - format.bias, format.bias); };
  // Rounded to the nearest, the logarithm is the exponent or one more.
  const Value guess = in_range(b.Round(b.Div(b.Log(size), std::numbers::ln2)));
  const Value exponent = in_range(b.Sub(guess, b.Cast(b.Lt(size, b.Pow(2, guess)), kFloat64)));
  // The significand's leading 1 carries into the exponent field. A subnormal number has none.
  const Value significand = b.Mul(b.Div(size, b.Pow(2, exponent)), format.unit);
  const Value finite = b.Add(ShiftedLeft(b, b.Add(exponent, format.bias - 1), format.fraction_bits),
                             b.Cast(significand, kUInt64));
  const int64_t infinity = (2 * format.bias + 1) << format.fraction_bits;
  const int64_t nan = infinity | int64_t{1} << (format.fraction_bits - 1);
  const Value special = b.Select(b.Eq(size, size), b.Scalar(infinity, kUInt64), nan);
  const Value magnitude = b.Select(b.Lt(size, b.Highest(kFloat64)), finite, special);
  return b.Add(magnitude, ShiftedLeft(b, IsNegative(b, number), format.sign_bit));
}

// Bits above those of `dtype` are ignored.
Value FromBits(Builder& b, Value bits, DType dtype) {
  if (!IsFloat(dtype)) return bits;
  const FloatFormat format(dtype);
  const auto field = [&](int begin, int end) {
    return b.Cast(Field(b, bits, begin, end), kFloat64);
  };
  const Value fraction = b.Div(field(0, format.fraction_bits), format.unit);
  const Value exponent = field(format.fraction_bits, format.sign_bit);
  const Value sign = b.Sub(1, b.Mul(field(format.sign_bit, format.sign_bit + 1), 2));
  // A subnormal number has the exponent field 0, which counts as 1, and no leading 1.
  const Value finite =
      b.Mul(b.Add(fraction, b.Min(exponent, 1)), b.Pow(2, b.Sub(b.Max(exponent, 1), format.bias)));
  const Value special =
      b.Select(b.Gt(fraction, 0), std::numeric_limits<double>::quiet_NaN(), b.Highest(kFloat64));
  return b.Mul(b.Select(b.Gt(exponent, 2 * format.bias), special, finite), sign);
}

// The places of the narrow numbers in a wide one, which is little-endian.
Value Places(Builder& b, int narrow_bytes, int wide_bytes) {
  return b.Cast(b.Mul(b.Iota(wide_bytes / narrow_bytes), 8 * narrow_bytes), kUInt64);
}

}  // namespace

Value Bitcast(Builder& b, const Node& node) {
  const Value x = node.operand(0);
  const DType dtype = node.result().dtype();
  const int from = ByteSize(x.dtype()), to = ByteSize(dtype);
  if (from == to && IsInteger(x.dtype()) && IsInteger(dtype)) return x;
  Value bits = ToBits(b, x);
  if (from > to) bits = b.Binary(core::kShiftRight, b.ExpandDims(bits, {-1}), Places(b, to, from));
  if (from < to) {
    const Value pieces = ShiftedLeft(b, b.Reshape(bits, {-1, to / from}), Places(b, from, to));
    bits = b.Reshape(b.Reduce("sum", pieces, {1}), b.SliceAxis(b.ShapeOf(x), 0, 0, -1));
  }
  return FromBits(b, bits, dtype);
}

}  // namespace inlet::decompose

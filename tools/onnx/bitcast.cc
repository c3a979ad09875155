#include <algorithm>
#include <cmath>
#include <numbers>

#include "tools/onnx/rules.h"

// ONNX cannot reinterpret bytes, so floats are taken apart and put together by arithmetic. That
// keeps everything but the payload and the sign of a NaN.
namespace inlet::onnx {
namespace {

// The low `bits` bits.
int64_t Mask(int bits) { return static_cast<int64_t>(~uint64_t{0} >> (64 - bits)); }

struct FloatFormat {
  explicit FloatFormat(DType dtype)
      : sign_bit(8 * ByteSize(dtype) - 1),
        fraction_bits(dtype == DType::kFloat64   ? 52
                      : dtype == DType::kFloat32 ? 23
                      : dtype == DType::kFloat16 ? 10
                                                 : 7),
        bias(Mask(sign_bit - fraction_bits - 1)),
        unit(std::ldexp(1, fraction_bits)) {}

  int sign_bit;
  int fraction_bits;
  int64_t bias;
  double unit;  // The fraction's leading 1.
};

Ref TwoTo(Ref exponent) { return Apply("Pow", {2, exponent}); }

Ref ToBits(Ref x) {
  if (!IsFloat(x.dtype())) return Cast(x, DType::kUInt64) & Mask(8 * ByteSize(x.dtype()));
  const FloatFormat format(x.dtype());
  const Ref number = Cast(x, DType::kFloat64);
  const Ref size = Abs(number);
  const auto in_range = [&](Ref e) { return Apply("Clip", {e, 1 - format.bias, format.bias}); };
  // Rounded to the nearest, the logarithm is the exponent or one more.
  const Ref guess = in_range(Apply("Round", {Log(size) / std::numbers::ln2}));
  const Ref exponent = in_range(guess - Cast(size < TwoTo(guess), DType::kFloat64));
  const Ref finite = (Cast(exponent + (format.bias - 1), DType::kUInt64) << format.fraction_bits) +
                     Cast(size / TwoTo(exponent) * format.unit, DType::kUInt64);
  const int64_t infinity = (2 * format.bias + 1) << format.fraction_bits;
  const int64_t nan = infinity | int64_t{1} << (format.fraction_bits - 1);
  return Where(IsNan(number), nan, Where(IsInf(number), infinity, finite)) |
         Cast(SignBit(number), DType::kUInt64) << format.sign_bit;
}

// Bits above those of `dtype` are ignored.
Ref FromBits(Ref bits, DType dtype) {
  if (!IsFloat(dtype)) return bits;
  const FloatFormat format(dtype);
  const auto field = [&](int from, int to) {
    return Cast(bits >> from & Mask(to - from), DType::kFloat64);
  };
  const Ref fraction = field(0, format.fraction_bits) / format.unit;
  const Ref exponent = field(format.fraction_bits, format.sign_bit);
  const Ref finite = (fraction + Min(exponent, 1)) * TwoTo(Max(exponent, 1) - format.bias);
  const Ref special = Where(fraction > 0, Like(fraction, kNan), kInfinity);
  return Where(exponent > 2 * format.bias, special, finite) *
         (1 - 2 * field(format.sign_bit, format.sign_bit + 1));
}

// The places of the narrow numbers in a wide one, which is little-endian.
Ref Shifts(Ref like, int narrow, int wide) {
  Ints shifts;
  for (int byte = 0; byte < wide; byte += narrow) shifts.push_back(int64_t{8} * byte);
  return Cast(Like(like, shifts), DType::kUInt64);
}

}  // namespace

Ref ExportBitcast(const Op& op) {
  const DType dtype = op.result().dtype();
  const int from = ByteSize(op[0].dtype());
  const int to = ByteSize(dtype);
  if (from == to && IsInteger(op[0].dtype()) && IsInteger(dtype)) return op[0];
  Ref bits = ToBits(op[0]);
  if (from > to) bits = Unsqueeze(bits, {-1}) >> Shifts(bits, to, from);
  if (from < to)
    bits = Reduce("ReduceSum", bits << Shifts(bits, from, to), {std::max(op.type().rank(), 0) - 1});
  return FromBits(bits, dtype);
}

}  // namespace inlet::onnx

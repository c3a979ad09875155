// Functions of floats, in terms of exp, log, sqrt, sin, tanh and the atan of float32.

#include <numbers>
#include <utility>

#include "passes/decompose/families.h"

namespace inlet::decompose {
namespace {

// Rounding `u` to near 1 loses the digits of a small x. In these two, `u - 1` and `log(u)` have
// lost the same ones, so their quotient is accurate.
Value Expm1(Builder& b, Value x) {
  const Value u = b.Exp(x);
  const Value plain = b.Sub(u, 1);
  const Value small = b.Select(b.Eq(u, 1), x, b.Mul(b.Div(plain, b.Log(u)), x));
  return b.Select(b.Lt(b.Abs(x), 0.5), small, plain);
}

Value Log1p(Builder& b, Value x) {
  const Value u = b.Add(x, 1);
  const Value plain = b.Log(u);
  const Value small = b.Select(b.Eq(u, 1), x, b.Mul(b.Div(plain, b.Sub(u, 1)), x));
  return b.Select(b.Lt(b.Abs(x), 0.5), small, plain);
}

Value Sigmoid(Builder& b, Value x) { return b.Div(1, b.Add(b.Exp(b.Neg(x)), 1)); }
Value Cos(Builder& b, Value x) { return b.Sub(1, b.Mul(b.Square(b.Sin(b.Mul(x, 0.5))), 2)); }
Value Tan(Builder& b, Value x) { return b.Div(b.Sin(x), b.Cos(x)); }

// sqrt(1 - x^2), accurate near 1.
Value OtherLeg(Builder& b, Value x) { return b.Sqrt(b.Mul(b.Sub(1, x), b.Add(x, 1))); }
Value Asin(Builder& b, Value x) { return b.Binary(core::kAtan2, x, OtherLeg(b, x)); }
Value Acos(Builder& b, Value x) { return b.Binary(core::kAtan2, OtherLeg(b, x), x); }

// One step of Newton's method doubles the digits of a float32.
Value Atan(Builder& b, Value x) {
  if (x.dtype() != DType::kFloat64) return {};
  const Value slope = b.Clamp(x, -1e30, 1e30);
  const Value guess = b.Cast(b.Unary(core::kAtan, b.Cast(slope, DType::kFloat32)), x.dtype());
  const Value sine = b.Sin(guess), cosine = b.Cos(guess);
  return b.Add(guess, b.Div(b.Sub(b.Mul(slope, cosine), sine), b.Add(cosine, b.Mul(slope, sine))));
}

Value Atan2(Builder& b, Value y, Value x) {
  const Value rise = b.Abs(y), run = b.Abs(x);
  // 0 / 0 counts as the slope 0, and inf / inf as 1.
  const Value slope = b.Select(b.Eq(rise, run), b.Sign(rise), b.Div(rise, run));
  const Value acute = b.Unary(core::kAtan, slope);
  const Value angle = b.Select(IsNegative(b, x), b.Sub(std::numbers::pi, acute), acute);
  return b.Mul(angle, b.Select(IsNegative(b, y), b.Scalar(-1, y.dtype()), 1));
}

// Halving inside the exponent keeps the largest results finite.
Value Cosh(Builder& b, Value x) {
  return b.Add(b.Exp(b.Sub(x, std::numbers::ln2)), b.Exp(b.Sub(-std::numbers::ln2, x)));
}

Value Sinh(Builder& b, Value x) { return b.Mul(b.Tanh(x), b.Unary(core::kCosh, x)); }

// log(s + sqrt(s^2 + 1)) for s = |x|, arranged so that nothing cancels or overflows.
Value Asinh(Builder& b, Value x) {
  const Value size = b.Abs(x);
  const Value inverse = b.Div(1, size);
  const Value rest = b.Div(size, b.Add(inverse, b.Sqrt(b.Add(b.Square(inverse), 1))));
  return b.Mul(b.Sign(x), b.Log1p(b.Add(size, rest)));
}

Value Acosh(Builder& b, Value x) {
  const Value excess = b.Sub(x, 1);
  return b.Log1p(b.Add(excess, b.Mul(b.Sqrt(excess), b.Sqrt(b.Add(x, 1)))));
}

Value Atanh(Builder& b, Value x) { return b.Mul(b.Sub(b.Log1p(x), b.Log1p(b.Neg(x))), 0.5); }

// A series of positive terms, which has all its digits up to 2.5.
Value ErfNearZero(Builder& b, Value x) {
  const Value square = b.Square(x);
  Value sum = b.Scalar(1, x.dtype());
  for (int n = 36; n >= 1; --n) sum = b.Add(b.Div(b.Mul(sum, square), n + 0.5), 1);
  return b.Mul(b.Mul(b.Mul(sum, x), b.Exp(b.Neg(square))), 2 * std::numbers::inv_sqrtpi);
}

// 1 - erf(x) has no digits left in the tail, where Laplace's continued fraction converges quickly.
Value ErfcTail(Builder& b, Value x) {
  const int terms = x.dtype() == DType::kFloat64 ? 40 : 10;
  Value fraction = x;
  for (int k = terms; k >= 1; --k) fraction = b.Add(x, b.Div(k / 2.0, fraction));
  return b.Mul(b.Div(b.Exp(b.Neg(b.Square(x))), fraction), std::numbers::inv_sqrtpi);
}

Value Erf(Builder& b, Value x) {
  const Value size = b.Abs(x);
  const Value far = b.Mul(b.Sign(x), b.Sub(1, ErfcTail(b, size)));
  return b.Select(b.Gt(size, 2.5), far, ErfNearZero(b, x));
}

Value Erfc(Builder& b, Value x) {
  const Value in_tail = b.Gt(x, x.dtype() == DType::kFloat64 ? 2.5 : 1.75);
  return b.Select(in_tail, ErfcTail(b, x), b.Sub(1, b.Erf(x)));
}

constexpr std::pair<const OpDef*, Value (*)(Builder&, Value)> kFormulas[] = {
    {&core::kExpm1, Expm1}, {&core::kLog1p, Log1p}, {&core::kSigmoid, Sigmoid},
    {&core::kCos, Cos},     {&core::kTan, Tan},     {&core::kAsin, Asin},
    {&core::kAcos, Acos},   {&core::kAtan, Atan},   {&core::kCosh, Cosh},
    {&core::kSinh, Sinh},   {&core::kAsinh, Asinh}, {&core::kAcosh, Acosh},
    {&core::kAtanh, Atanh}, {&core::kErf, Erf},     {&core::kErfc, Erfc}};

}  // namespace

Value OfFunction(Builder& b, const Node& node) {
  const auto operand = [&](int i) { return Precise(b, node.operand(i)); };
  if (node.Is(core::kAtan2)) return Atan2(b, operand(0), operand(1));
  for (const auto& [op, formula] : kFormulas) {
    if (node.Is(*op)) return formula(b, operand(0));
  }
  return {};
}

}  // namespace inlet::decompose

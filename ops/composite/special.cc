// Functions that most back ends have in their C library.

#include <cmath>
#include <limits>
#include <numbers>

#include "ops/composite/rules.h"

namespace inlet::composite {
namespace {

using std::numbers::pi;

Value IsNan(core::Builder& b, Value x) { return b.Ne(x, x); }
Value IsInf(core::Builder& b, Value x) { return b.Eq(b.Abs(x), b.Highest(x.dtype())); }
Value IsFinite(core::Builder& b, Value x) { return b.Lt(b.Abs(x), b.Highest(x.dtype())); }

// Half floats lack the range and the precision for these formulas.
template <Value (*formula)(core::Builder&, Value)>
Value Widened(core::Builder& b, Value x) {
  return b.Cast(formula(b, b.Cast(x, idioms::WorkingDType(x.dtype()))), x.dtype());
}

// Coefficients start with that of the highest power.
Value Polynomial(core::Builder& b, Value x, absl::Span<const double> coefficients) {
  core::Operand sum = coefficients[0];
  for (double coefficient : coefficients.subspan(1)) sum = b.Add(b.Mul(sum, x), coefficient);
  return b.Scalar(sum, x.dtype());
}

// From here on, the asymptotic series below are as exact as a double.
constexpr int kAsymptotic = 10;

// pi times the distance to the nearest integer, so that sines keep their precision.
Value Phase(core::Builder& b, Value x) { return b.Mul(b.Sub(x, b.Round(x)), pi); }

// Stirling's series, after the recurrence for a small argument and the reflection for a negative.
Value LogGamma(core::Builder& b, Value x) {
  const Value reflected = b.Lt(x, 0), z = b.Select(reflected, b.Sub(1, x), x);
  const Value small = b.Lt(z, kAsymptotic), w = b.Select(small, b.Add(z, kAsymptotic), z);
  Value skipped = z;
  for (int i = 1; i < kAsymptotic; ++i) skipped = b.Mul(skipped, b.Add(z, i));
  const Value series =
      Polynomial(b, b.Div(1, b.Square(w)),
                 {1. / 156, -691. / 360360, 1. / 1188, -1. / 1680, 1. / 1260, -1. / 360, 1. / 12});
  Value y = b.Add(b.Mul(b.Sub(w, 0.5), b.Sub(b.Log(w), 1)), (std::log(2 * pi) - 1) / 2);
  y = b.Sub(b.Add(y, b.Div(series, w)), b.Select(small, b.Log(skipped), 0));
  y = b.Select(reflected, b.Sub(b.Sub(std::log(pi), b.Log(b.Abs(b.Sin(Phase(b, x))))), y), y);
  y = b.Select(b.Or(b.Eq(x, 1), b.Eq(x, 2)), 0, y);
  return b.Select(Apply1(b, kIsFinite, {x}), y, b.Abs(x));
}

// The derivative of the same.
Value Psi(core::Builder& b, Value x) {
  const Value reflected = b.Le(x, 0), z = b.Select(reflected, b.Sub(1, x), x);
  const Value w = b.Add(z, kAsymptotic), t = b.Div(1, b.Square(w));
  const Value series =
      Polynomial(b, t, {1. / 12, -691. / 32760, 1. / 132, -1. / 240, 1. / 252, -1. / 120, 1. / 12});
  Value y = b.Sub(b.Sub(b.Log(w), b.Div(0.5, w)), b.Mul(series, t));
  for (int i = 0; i < kAsymptotic; ++i) y = b.Sub(y, b.Div(1, b.Add(z, i)));
  const Value phase = Phase(b, x);
  const Value mirrored = b.Sub(y, b.Mul(b.Div(b.Cos(phase), b.Sin(phase)), pi));
  const Value at_pole = b.Eq(phase, 0);
  return b.Select(reflected, b.Select(at_pole, std::numeric_limits<double>::quiet_NaN(), mirrored),
                  y);
}

// The normal quantile of 0.5 + `offset`, where `tail` is 0.5 - |offset| without its rounding error.
// Wichura's algorithm AS 241.
Value Quantile(core::Builder& b, Value offset, Value tail) {
  const auto ratio = [&](Value x, absl::Span<const double> top, absl::Span<const double> bottom) {
    return b.Div(Polynomial(b, x, top), Polynomial(b, x, bottom));
  };
  const Value central = ratio(
      b.Sub(0.180625, b.Square(offset)),
      {2509.0809287301226727, 33430.575583588128105, 67265.770927008700853, 45921.953931549871457,
       13731.693765509461125, 1971.5909503065514427, 133.14166789178437745, 3.387132872796366608},
      {5226.495278852854561, 28729.085735721942674, 39307.89580009271061, 21213.794301586595867,
       5394.1960214247511077, 687.1870074920579083, 42.313330701600911252, 1});
  const Value r = b.Sqrt(b.Neg(b.Log(tail)));
  const Value near =
      ratio(b.Sub(r, 1.6),
            {7.7454501427834140764e-4, 0.0227238449892691845833, 0.24178072517745061177,
             1.27045825245236838258, 3.64784832476320460504, 5.7694972214606914055,
             4.6303378461565452959, 1.42343711074968357734},
            {1.05075007164441684324e-9, 5.475938084995344946e-4, 0.0151986665636164571966,
             0.14810397642748007459, 0.68976733498510000455, 1.6763848301838038494,
             2.05319162663775882187, 1});
  const Value far =
      ratio(b.Sub(r, 5),
            {2.01033439929228813265e-7, 2.71155556874348757815e-5, 0.0012426609473880784386,
             0.026532189526576123093, 0.29656057182850489123, 1.7848265399172913358,
             5.4637849111641143699, 6.6579046435011037772},
            {2.04426310338993978564e-15, 1.4215117583164458887e-7, 1.8463183175100546818e-5,
             7.868691311456132591e-4, 0.0148753612908506148525, 0.13692988092273580531,
             0.59983220655588793769, 1});
  const Value outer = b.Select(b.Le(r, 5), near, b.Select(b.Eq(tail, 0), r, far));
  return b.Select(b.Le(b.Abs(offset), 0.425), b.Mul(offset, central), b.Mul(b.Sign(offset), outer));
}

Value NormalQuantile(core::Builder& b, Value p) {
  return Quantile(b, b.Sub(p, 0.5), b.Min(p, b.Sub(1, p)));
}

Value InverseErf(core::Builder& b, Value x) {
  return b.Div(Quantile(b, b.Mul(x, 0.5), b.Mul(b.Sub(1, b.Abs(x)), 0.5)), std::numbers::sqrt2);
}

}  // namespace

constinit const CompositeDef kIsNan =
    OfEachFloat<IsNan>("is_nan", "A bool that says whether `x` is NaN." INLET_X_HOLDS_FLOATS);
constinit const CompositeDef kIsInf =
    OfEachFloat<IsInf>("is_inf", "A bool that says whether `x` is infinite." INLET_X_HOLDS_FLOATS);
constinit const CompositeDef kIsFinite = OfEachFloat<IsFinite>(
    "is_finite", "A bool that says whether `x` is neither NaN nor infinite." INLET_X_HOLDS_FLOATS);
constinit const CompositeDef kLgamma = OfEachFloat<Widened<LogGamma>>(
    "lgamma", "The logarithm of the magnitude of the gamma function." INLET_X_HOLDS_FLOATS);
constinit const CompositeDef kDigamma = OfEachFloat<Widened<Psi>>(
    "digamma", "The derivative of `lgamma`, or NaN at its poles." INLET_X_HOLDS_FLOATS);
constinit const CompositeDef kNdtri = OfEachFloat<Widened<NormalQuantile>>(
    "ndtri", "The quantile function of the standard normal distribution." INLET_X_HOLDS_FLOATS);
constinit const CompositeDef kErfinv =
    OfEachFloat<Widened<InverseErf>>("erfinv", "The inverse of `erf`." INLET_X_HOLDS_FLOATS);

}  // namespace inlet::composite

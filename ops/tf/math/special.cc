#include <cmath>
#include <limits>
#include <numbers>
#include <string_view>

#include "absl/types/span.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// Special functions. Each is a composite, since most back ends have it in their C library.

using std::numbers::pi;

// Coefficients start with that of the highest power.
Value Polynomial(Lowering& op, Value x, absl::Span<const double> coefficients) {
  Operand sum = coefficients[0];
  for (double coefficient : coefficients.subspan(1)) sum = op.Add(op.Mul(sum, x), coefficient);
  return op.Scalar(sum, x.dtype());
}

Value Special(Lowering& op, std::string_view name, Value (*formula)(Lowering&, Value)) {
  op.Require(IsFloat(op.result_dtype()), "needs floats, not ", op.result_dtype());
  return op.Composite(name, op.input("x"), {}, [&](Value x) {
    return op.Cast(formula(op, op.Cast(x, WorkingDType(x.dtype()))), x.dtype());
  });
}

// From here on, the asymptotic series below are as exact as a double.
constexpr int kAsymptotic = 10;

// pi times the distance to the nearest integer, so that sines keep their precision.
Value Phase(Lowering& op, Value x) { return op.Mul(op.Sub(x, op.Round(x)), pi); }

// Stirling's series, after the recurrence for a small argument and the reflection for a negative.
Value LogGamma(Lowering& op, Value x) {
  const Value reflected = op.Lt(x, 0), z = op.Select(reflected, op.Sub(1, x), x);
  const Value small = op.Lt(z, kAsymptotic), w = op.Select(small, op.Add(z, kAsymptotic), z);
  Value skipped = z;
  for (int i = 1; i < kAsymptotic; ++i) skipped = op.Mul(skipped, op.Add(z, i));
  const Value series =
      Polynomial(op, op.Div(1, op.Square(w)),
                 {1. / 156, -691. / 360360, 1. / 1188, -1. / 1680, 1. / 1260, -1. / 360, 1. / 12});
  Value y = op.Add(op.Mul(op.Sub(w, 0.5), op.Sub(op.Log(w), 1)), (std::log(2 * pi) - 1) / 2);
  y = op.Sub(op.Add(y, op.Div(series, w)), op.Select(small, op.Log(skipped), 0));
  y = op.Select(reflected, op.Sub(op.Sub(std::log(pi), op.Log(op.Abs(op.Sin(Phase(op, x))))), y),
                y);
  y = op.Select(op.Or(op.Eq(x, 1), op.Eq(x, 2)), 0, y);
  return op.Select(IsFinite(op, x), y, op.Abs(x));
}
INLET_TF_OP(Lgamma, "(x: T) -> (y: T)") { return Special(op, "lgamma", LogGamma); }

// The derivative of the same.
Value Psi(Lowering& op, Value x) {
  const Value reflected = op.Le(x, 0), z = op.Select(reflected, op.Sub(1, x), x);
  const Value w = op.Add(z, kAsymptotic), t = op.Div(1, op.Square(w));
  const Value series = Polynomial(
      op, t, {1. / 12, -691. / 32760, 1. / 132, -1. / 240, 1. / 252, -1. / 120, 1. / 12});
  Value y = op.Sub(op.Sub(op.Log(w), op.Div(0.5, w)), op.Mul(series, t));
  for (int i = 0; i < kAsymptotic; ++i) y = op.Sub(y, op.Div(1, op.Add(z, i)));
  const Value phase = Phase(op, x);
  const Value mirrored = op.Sub(y, op.Mul(op.Div(op.Cos(phase), op.Sin(phase)), pi));
  const Value at_pole = op.Eq(phase, 0);
  return op.Select(reflected,
                   op.Select(at_pole, std::numeric_limits<double>::quiet_NaN(), mirrored), y);
}
INLET_TF_OP(Digamma, "(x: T) -> (y: T)") { return Special(op, "digamma", Psi); }

// The normal quantile of 0.5 + `offset`, where `tail` is 0.5 - |offset| without its rounding error.
// Wichura's algorithm AS 241.
Value Quantile(Lowering& op, Value offset, Value tail) {
  const auto ratio = [&](Value x, absl::Span<const double> top, absl::Span<const double> bottom) {
    return op.Div(Polynomial(op, x, top), Polynomial(op, x, bottom));
  };
  const Value central = ratio(
      op.Sub(0.180625, op.Square(offset)),
      {2509.0809287301226727, 33430.575583588128105, 67265.770927008700853, 45921.953931549871457,
       13731.693765509461125, 1971.5909503065514427, 133.14166789178437745, 3.387132872796366608},
      {5226.495278852854561, 28729.085735721942674, 39307.89580009271061, 21213.794301586595867,
       5394.1960214247511077, 687.1870074920579083, 42.313330701600911252, 1});
  const Value r = op.Sqrt(op.Neg(op.Log(tail)));
  const Value near =
      ratio(op.Sub(r, 1.6),
            {7.7454501427834140764e-4, 0.0227238449892691845833, 0.24178072517745061177,
             1.27045825245236838258, 3.64784832476320460504, 5.7694972214606914055,
             4.6303378461565452959, 1.42343711074968357734},
            {1.05075007164441684324e-9, 5.475938084995344946e-4, 0.0151986665636164571966,
             0.14810397642748007459, 0.68976733498510000455, 1.6763848301838038494,
             2.05319162663775882187, 1});
  const Value far =
      ratio(op.Sub(r, 5),
            {2.01033439929228813265e-7, 2.71155556874348757815e-5, 0.0012426609473880784386,
             0.026532189526576123093, 0.29656057182850489123, 1.7848265399172913358,
             5.4637849111641143699, 6.6579046435011037772},
            {2.04426310338993978564e-15, 1.4215117583164458887e-7, 1.8463183175100546818e-5,
             7.868691311456132591e-4, 0.0148753612908506148525, 0.13692988092273580531,
             0.59983220655588793769, 1});
  const Value outer = op.Select(op.Le(r, 5), near, op.Select(op.Eq(tail, 0), r, far));
  return op.Select(op.Le(op.Abs(offset), 0.425), op.Mul(offset, central),
                   op.Mul(op.Sign(offset), outer));
}

Value NormalQuantile(Lowering& op, Value p) {
  return Quantile(op, op.Sub(p, 0.5), op.Min(p, op.Sub(1, p)));
}
INLET_TF_OP(Ndtri, "(x: T) -> (y: T)") { return Special(op, "ndtri", NormalQuantile); }

Value InverseErf(Lowering& op, Value x) {
  return op.Div(Quantile(op, op.Mul(x, 0.5), op.Mul(op.Sub(1, op.Abs(x)), 0.5)),
                std::numbers::sqrt2);
}
INLET_TF_OP(Erfinv, "(x: T) -> (y: T)") { return Special(op, "erfinv", InverseErf); }

// Normal, within two standard deviations: the quantile of a uniform number between theirs.
INLET_TF_OP(TruncatedNormal,
            "(shape: T) -> (output: dtype) {~seed: int = 0, ~seed2: int = 0} "
            "# The seeds are ignored.") {
  const Value uniform = op.Random("uniform", op.input("shape", 1), WorkingDType(op.result_dtype()));
  const Value offset = op.Mul(op.Sub(uniform, 0.5), std::erf(std::numbers::sqrt2));
  const Value normal = Quantile(op, offset, op.Sub(0.5, op.Abs(offset)));
  return op.Cast(op.Clamp(normal, -2, 2), op.result_dtype());
}

}  // namespace
}  // namespace inlet::tf

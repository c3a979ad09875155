// Bessel's functions, and the incomplete gamma and beta functions and their kin.

#include <numbers>
#include <vector>

#include "ops/host/numeric.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

using std::numbers::pi;

// Bessel's functions of the first kind are an integral up to here, and a series in 1 / x beyond.
// With these numbers of points and terms, both are good to about 1e-13.
constexpr double kFar = 20;
constexpr int kPoints = 24, kTerms = 14;

// The mean of f(x, cos t) over t in [0, pi], for order 1 weighted by x sin^2 t. The midpoint rule
// converges exponentially, because the integrand is smooth and periodic. `x` is a vector.
Value Integral(Lowering& op, int order, Value x, absl::FunctionRef<Value(Value, Value)> f) {
  const Value angles = op.Mul(op.Add(Ramp(op, kPoints, DType::kFloat64), 0.5), pi / kPoints);
  const Value terms = f(op.ExpandDims(x, {1}), op.Cast(op.Cos(angles), x.dtype()));
  if (order == 0) return op.Reduce("mean", terms, {1});
  const Value weights = op.Cast(op.Square(op.Sin(angles)), x.dtype());
  return op.Mul(op.Reduce("mean", op.Mul(terms, weights), {1}), x);
}

// The even or the odd terms of Hankel's series, as a polynomial in `square`, which is +-1 / x^2.
Value Hankel(Lowering& op, int order, int first, Value square) {
  std::vector<double> coefficients = {1};
  for (int k = 1; k < kTerms; ++k) {
    coefficients.push_back(coefficients.back() * (4 * order - (2 * k - 1) * (2 * k - 1)) / (8 * k));
  }
  Value sum = op.Scalar(0, square.dtype());
  for (int k = kTerms - 2 + first; k >= 0; k -= 2)
    sum = op.Add(op.Mul(sum, square), coefficients[k]);
  return sum;
}

// exp(-x) I(x), for x that is not negative.
Value ScaledI(Lowering& op, int order, Value x) {
  const Value near = Integral(op, order, x, [&](Value column, Value cosines) {
    return op.Exp(op.Mul(column, op.Sub(cosines, 1)));
  });
  const Value square = op.Div(1, op.Square(x));
  const Value series =
      op.Sub(Hankel(op, order, 0, square), op.Div(Hankel(op, order, 1, square), x));
  return op.Select(op.Le(x, kFar), near, op.Div(op.Div(series, op.Sqrt(x)), std::sqrt(2 * pi)));
}

// In two halves, since exp(x) overflows before the product does.
Value UnscaledI(Lowering& op, int order, Value x) {
  const Value half = op.Exp(op.Mul(x, 0.5));
  return op.Mul(op.Mul(ScaledI(op, order, x), half), half);
}

Value J(Lowering& op, int order, Value x) {
  const Value near = Integral(
      op, order, x, [&](Value column, Value cosines) { return op.Cos(op.Mul(column, cosines)); });
  const Value square = op.Div(-1, op.Square(x));
  const Value p = Hankel(op, order, 0, square), q = op.Div(Hankel(op, order, 1, square), x);
  const Value sine = op.Sin(x), cosine = op.Cos(x);
  const Value sum = op.Add(sine, cosine), difference = op.Sub(sine, cosine);
  const Value waves = order == 0 ? op.Sub(op.Mul(p, sum), op.Mul(q, difference))
                                 : op.Add(op.Mul(p, difference), op.Mul(q, sum));
  return op.Select(op.Le(x, kFar), near, op.Div(op.Div(waves, op.Sqrt(x)), std::sqrt(pi)));
}

// Order 0 is even, and order 1 odd.
template <Value (*function)(Lowering&, int, Value), int kOrder>
Results FirstKind(Lowering& op) {
  const Value x = Flatten(op, op.Cast(op.input("x"), WorkingDType(op.result_dtype())));
  Value y = function(op, kOrder, op.Abs(x));
  if (kOrder == 1) y = op.Mul(y, op.Sign(x));
  return op.Reshape(op.Cast(y, op.result_dtype()), op.ShapeOf(op.input("x")));
}

constexpr std::string_view kUnary = "(x: T) -> (y: T)";
INLET_TF_OP_WITH(BesselI0, kUnary, FirstKind<UnscaledI, 0>);
INLET_TF_OP_WITH(BesselI1, kUnary, FirstKind<UnscaledI, 1>);
INLET_TF_OP_WITH(BesselI0e, kUnary, FirstKind<ScaledI, 0>);
INLET_TF_OP_WITH(BesselI1e, kUnary, FirstKind<ScaledI, 1>);
INLET_TF_OP_WITH(BesselJ0, kUnary, FirstKind<J, 0>);
INLET_TF_OP_WITH(BesselJ1, kUnary, FirstKind<J, 1>);

// The operands broadcast.
Value OnHost(Lowering& op, std::string_view function) {
  op.Require(IsFloat(op.result_dtype()), "needs floats, not ", op.result_dtype());
  Value sum = op.input(0);
  for (int i = 1; i < op.node().operand_count(); ++i) sum = op.Add(sum, op.input(i));
  const Value shape = op.ShapeOf(sum);
  Values columns;
  for (int i = 0; i < op.node().operand_count(); ++i) {
    columns.push_back(Flatten(op, op.Broadcast(op.Cast(op.input(i), DType::kFloat64), shape)));
  }
  const Value y = op.Apply1(host::kSpecial, {op.Stack(columns, 1)}, {{"function", function}});
  return op.Reshape(op.Cast(y, op.result_dtype()), shape);
}

INLET_TF_OP(Igamma, "(a: T, x: T) -> (z: T)") { return OnHost(op, "igamma"); }
INLET_TF_OP(Igammac, "(a: T, x: T) -> (z: T)") { return OnHost(op, "igammac"); }
INLET_TF_OP(Polygamma, "(a: T, x: T) -> (z: T)") { return OnHost(op, "polygamma"); }
INLET_TF_OP(Zeta, "(x: T, q: T) -> (z: T)") { return OnHost(op, "zeta"); }
INLET_TF_OP(Betainc, "(a: T, b: T, x: T) -> (z: T)") { return OnHost(op, "betainc"); }
INLET_TF_OP(BesselY0, kUnary) { return OnHost(op, "bessel_y0"); }
INLET_TF_OP(BesselY1, kUnary) { return OnHost(op, "bessel_y1"); }
INLET_TF_OP(BesselK0e, kUnary) { return OnHost(op, "bessel_k0e"); }
INLET_TF_OP(BesselK1e, kUnary) { return OnHost(op, "bessel_k1e"); }
INLET_TF_OP(Dawsn, kUnary) { return OnHost(op, "dawson"); }
INLET_TF_OP(Expint, kUnary) { return OnHost(op, "expint"); }
INLET_TF_OP(FresnelCos, kUnary) { return OnHost(op, "fresnel_cos"); }
INLET_TF_OP(FresnelSin, kUnary) { return OnHost(op, "fresnel_sin"); }
INLET_TF_OP(Spence, kUnary) { return OnHost(op, "spence"); }

Value Decay(Lowering& op) { return op.Exp(op.Neg(op.input("x"))); }
INLET_TF_OP(BesselK0, kUnary) { return op.Mul(OnHost(op, "bessel_k0e"), Decay(op)); }
INLET_TF_OP(BesselK1, kUnary) { return op.Mul(OnHost(op, "bessel_k1e"), Decay(op)); }

}  // namespace
}  // namespace inlet::tf

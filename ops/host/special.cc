#include <cmath>
#include <complex>
#include <limits>
#include <numbers>

#include "absl/functional/function_ref.h"
#include "ops/core/rules.h"
#include "ops/host/numeric.h"
#include "unsupported/Eigen/SpecialFunctions"

namespace inlet::host {
namespace {

using enum SpecialFunction;

int ArgumentCount(SpecialFunction function) {
  if (function == kBetainc) return 3;
  return function == kIgamma || function == kIgammac || function == kZeta || function == kPolygamma
             ? 2
             : 1;
}

using Complex = std::complex<double>;
using std::numbers::pi;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// 1 + r(1) + r(1) r(2) + ..., with enough terms for each series here.
Complex Series(absl::FunctionRef<Complex(double)> ratio, double terms = 150) {
  Complex sum = 1;
  for (int n = static_cast<int>(terms); n >= 1; --n) sum = 1.0 + ratio(n) * sum;
  return sum;
}

// The integral of exp(z u^2) over u in [0, 1], for a small z.
Complex Near(Complex z) {
  return Series([&](double n) { return z * (2 * n - 1) / (n * (2 * n + 1)); });
}

// For a large z, that integral has the part Far(z) exp(z) / 2z. The series diverges after |z|
// terms.
Complex Far(Complex z) {
  return Series([&](double n) { return (n - 0.5) / z; }, std::fmin(std::abs(z), 40));
}

double Dawson(double x) {
  const double z = x * x;
  if (std::isinf(z)) return 0.5 / x;
  return z < 36 ? x * std::exp(-z) * Near(z).real() : Far(z).real() / (2 * x);
}

// The cosine's integral is the real part, and the sine's the imaginary one. The error is largest
// where the two series meet, at about 1e-9.
Complex Fresnel(double x) {
  const Complex z(0, pi / 2 * x * x), limit = std::copysign(0.5, x) * Complex(1, 1);
  if (std::isinf(z.imag())) return limit;
  return z.imag() < 18 ? x * Near(z) : limit + x * Far(z) * std::exp(z) / (2.0 * z);
}

double Expint(double x) {
  if (x > 40) return std::exp(x) / x * Series([&](double n) { return n / x; }, 40).real();
  return std::numbers::egamma + std::log(x) +
         x * Series([&](double n) { return x * n / ((n + 1) * (n + 1)); }).real();
}

// The dilogarithm of 1 - x. Two identities bring the argument of its series into [0, 1/2].
double Spence(double x) {
  const auto dilogarithm = [](double z) {
    return z * Series([&](double n) { return z * n * n / ((n + 1) * (n + 1)); }).real();
  };
  if (x < 0) return kNan;
  if (x > 1) return -std::log(x) * std::log(x) / 2 - Spence(1 / x);
  if (x >= 0.5) return dilogarithm(1 - x);
  return pi * pi / 6 - (x == 0 ? 0 : std::log(x) * std::log1p(-x)) - dilogarithm(x);
}

double Compute(SpecialFunction function, const double* x) {
  namespace math = Eigen::numext;
  switch (function) {
    case kIgamma:
      return math::igamma(x[0], x[1]);
    case kIgammac:
      return math::igammac(x[0], x[1]);
    case kBetainc:
      return math::betainc(x[0], x[1], x[2]);
    case kZeta:
      return math::zeta(x[0], x[1]);
    case kPolygamma:
      return math::polygamma(x[0], x[1]);
    case kBesselK0e:
      return math::bessel_k0e(x[0]);
    case kBesselK1e:
      return math::bessel_k1e(x[0]);
    case kBesselY0:
      return math::bessel_y0(x[0]);
    case kDawson:
      return Dawson(x[0]);
    case kExpint:
      return Expint(x[0]);
    case kFresnelCos:
      return Fresnel(x[0]).real();
    case kFresnelSin:
      return Fresnel(x[0]).imag();
    case kSpence:
      return Spence(x[0]);
    case kBesselY1:
      break;
  }
  return math::bessel_y1(x[0]);
}

absl::Status InferSpecial(TypeContext& c) {
  INLET_RETURN_IF_ERROR(core::CheckRank(c, 0, 2));
  INLET_REQUIRE(c.operand(0).dtype() == DType::kFloat64, "arguments must hold float64");
  const int count = ArgumentCount(Special(c.attrs()).function());
  INLET_RETURN_IF_ERROR(c.Unify(c.operand(0).dim(1), count, "the numbers of arguments").status());
  return c.Result(Type(DType::kFloat64, {c.operand(0).dim(0)}));
}

absl::Status EvaluateSpecial(KernelContext& c) {
  constexpr double kLowestOffset = -1e4;  // The sum has a term for each whole number below 0.
  const SpecialFunction function = Special(c.attrs()).function();
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  const double* arguments = c.operand(0).data<double>().data();
  for (double& y : result->mutable_data<double>()) {
    if (function == kZeta || function == kPolygamma) {
      INLET_REQUIRE(!(arguments[1] < kLowestOffset), "the second argument is below the limit of ",
                    kLowestOffset);
    }
    y = Compute(function, arguments);
    arguments += ArgumentCount(function);
  }
  return absl::OkStatus();
}

}  // namespace

constinit const OpDef kSpecial = {
    .dialect = "host",
    .name = "special",
    .operands = Special::kOperands,
    .results = "result",
    .attributes = Special::kAttributes,
    .doc = R"(A special function of each row of `arguments`, or NaN outside its domain.

| `function` | Arguments | Meaning |
|---|---|---|
| "igamma", "igammac" | a, x | The lower and the upper regularized incomplete gamma function |
| "betainc" | a, b, x | The regularized incomplete beta function |
| "zeta" | x, q | Hurwitz's zeta function |
| "polygamma" | n, x | Derivative n of the digamma function |
| "bessel_k0e", "bessel_k1e" | x | exp(x) times a modified Bessel function of the second kind |
| "bessel_y0", "bessel_y1" | x | A Bessel function of the second kind |
| "dawson" | x | Dawson's integral |
| "expint" | x | The exponential integral Ei, for x that is not negative |
| "fresnel_cos", "fresnel_sin" | x | The integral of cos or sin(pi t^2 / 2) from 0 to x |
| "spence" | x | The dilogarithm of 1 - x |

(C1) `arguments` is a float64 matrix with a column for each argument.
(C2) The second argument of "zeta" and "polygamma" is not below -10000.)",
    .infer = InferSpecial,
    .evaluate = EvaluateSpecial,
};

}  // namespace inlet::host

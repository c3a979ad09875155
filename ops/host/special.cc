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

(C1) `arguments` is a float64 matrix with a column for each argument.
(C2) The second argument of "zeta" and "polygamma" is not below -10000.)",
    .infer = InferSpecial,
    .evaluate = EvaluateSpecial,
};

}  // namespace inlet::host

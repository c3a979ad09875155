#include <numbers>

#include "ops/composite/layers.h"
#include "ops/composite/rules.h"

namespace inlet::composite {
namespace {

Value Elu(core::Builder& b, Value x) { return b.Select(b.Lt(x, 0), b.Expm1(x), x); }

Value Selu(core::Builder& b, Value x) {
  return b.Select(b.Lt(x, 0), b.Mul(b.Expm1(x), 1.7580993408473768599),
                  b.Mul(x, 1.0507009873554804934));
}

Value Silu(core::Builder& b, Value x) { return b.Mul(x, b.Sigmoid(x)); }

// In this form the exponential cannot overflow.
Value Softplus(core::Builder& b, Value x) {
  return b.Add(b.Relu(x), b.Log1p(b.Exp(b.Neg(b.Abs(x)))));
}

Value Softsign(core::Builder& b, Value x) { return b.Div(x, b.Add(b.Abs(x), 1)); }

Values DecomposeLeakyRelu(core::Builder& b, Operands in, const Attributes& attributes) {
  const Value x = in[0];
  return {b.Select(b.Gt(x, 0), x, b.Mul(x, LeakyRelu(attributes).alpha()))};
}

Values DecomposeGelu(core::Builder& b, Operands in, const Attributes& attributes) {
  const Value x = in[0];
  Value gate;
  if (Gelu(attributes).approximate()) {
    const Value cubic = b.Add(x, b.Mul(b.Mul(b.Square(x), x), 0.044715));
    gate = b.Tanh(b.Mul(cubic, std::numbers::sqrt2 * std::numbers::inv_sqrtpi));
  } else {
    gate = b.Erf(b.Mul(x, std::numbers::sqrt2 / 2));
  }
  const Value half = b.Mul(x, 0.5);
  return {b.Mul(half, b.Add(gate, 1.0))};
}

Value HardGate(core::Builder& b, Value x, double slope) {
  return b.Clamp(b.Add(b.Mul(x, slope), 0.5), 0, 1);
}

Values DecomposeHardSigmoid(core::Builder& b, Operands in, const Attributes& attributes) {
  return {HardGate(b, in[0], HardSigmoid(attributes).alpha())};
}

Value HardSwish(core::Builder& b, Value x) { return b.Mul(x, HardGate(b, x, 1.0 / 6)); }

absl::Status CheckPrelu(Operands in, const Attributes& /*unused*/) {
  INLET_RETURN_IF_ERROR(CheckFloats(in));  // C1
  const Value x = in[0], alpha = in[1];
  bool fits = alpha.rank() == 0 || (alpha.rank() > 0 && alpha.rank() <= x.rank());
  for (int i = 0; fits && i < alpha.rank(); ++i) {
    fits = alpha.dim(i) == 1 || alpha.dim(i) == x.dim(i + x.rank() - alpha.rank());
  }
  INLET_REQUIRE(fits, "alpha, which is ", alpha.type(), ", must broadcast to ", x.type());  // C2
  return absl::OkStatus();
}

Values DecomposePrelu(core::Builder& b, Operands in, const Attributes& /*unused*/) {
  return {b.Select(b.Lt(in[0], 0), b.Mul(in[0], in[1]), in[0])};
}

}  // namespace

constinit const CompositeDef kElu = OfEachFloat<Elu>(
    "elu", "`exp(x) - 1` where `x` is negative, and elsewhere `x`." INLET_X_HOLDS_FLOATS);
constinit const CompositeDef kSelu =
    OfEachFloat<Selu>("selu",
                      "`1.7580993 * (exp(x) - 1)` where `x` is negative, and elsewhere `1.050701 * "
                      "x`." INLET_X_HOLDS_FLOATS);
constinit const CompositeDef kSilu =
    OfEachFloat<Silu>("silu", "`x * sigmoid(x)`, which is also called swish." INLET_X_HOLDS_FLOATS);
constinit const CompositeDef kSoftplus =
    OfEachFloat<Softplus>("softplus", "`log(1 + exp(x))`, without overflow." INLET_X_HOLDS_FLOATS);
constinit const CompositeDef kSoftsign =
    OfEachFloat<Softsign>("softsign", "`x / (abs(x) + 1)`." INLET_X_HOLDS_FLOATS);

constinit const CompositeDef kLeakyRelu = {
    .name = "leaky_relu",
    .operands = LeakyRelu::kOperands,
    .attributes = LeakyRelu::kAttributes,
    .doc = "`x` where that is positive, and elsewhere `alpha * x`." INLET_X_HOLDS_FLOATS,
    .is_elementwise = true,
    .check = CheckFloats,
    .decompose = DecomposeLeakyRelu,
};

constinit const CompositeDef kGelu = {
    .name = "gelu",
    .operands = Gelu::kOperands,
    .attributes = Gelu::kAttributes,
    .doc =
        R"(`x / 2 * (1 + erf(x / sqrt(2)))`. With `approximate`, the error function is replaced by
`tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))`.)" INLET_X_HOLDS_FLOATS,
    .is_elementwise = true,
    .check = CheckFloats,
    .decompose = DecomposeGelu,
};

constinit const CompositeDef kHardSigmoid = {
    .name = "hard_sigmoid",
    .operands = HardSigmoid::kOperands,
    .attributes = HardSigmoid::kAttributes,
    .doc = R"(`clamp(alpha * x + 0.5, 0, 1)`. `alpha` is 1/5 in Keras 2, and 1/6 in Keras 3 and
MobileNetV3.)" INLET_X_HOLDS_FLOATS,
    .is_elementwise = true,
    .check = CheckFloats,
    .decompose = DecomposeHardSigmoid,
};

constinit const CompositeDef kHardSwish =
    OfEachFloat<HardSwish>("hard_swish", "`x * clamp(x / 6 + 0.5, 0, 1)`." INLET_X_HOLDS_FLOATS);

constinit const CompositeDef kPrelu = {
    .name = "prelu",
    .operands = Prelu::kOperands,
    .doc = R"(`alpha * x` where `x` is negative, and elsewhere `x`.

(C1) Both operands hold floats of one dtype.
(C2) `alpha` broadcasts to the shape of `x`.)",
    .check = CheckPrelu,
    .decompose = DecomposePrelu,
};

}  // namespace inlet::composite

#include <cmath>
#include <numbers>
#include <optional>

#include "ops/composite/composites.h"
#include "ops/composite/layers.h"
#include "passes/optimize/formula.h"
#include "passes/optimize/optimize.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/rewriter.h"

namespace inlet {
namespace {

constexpr double kSqrtHalf = std::numbers::sqrt2 / 2;
constexpr double kSqrtTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double kCubicWeight = 0.044715;

bool IsMultiple(Value value, double coefficient, Value x) {
  const Term term = AsProduct(value);
  return term.factors == Values{x} && term.Has(coefficient, x.dtype());
}

// The operand of f, if `value` is 1 + f(...).
Value InsideOnePlus(Value value, const OpDef& f) {
  const Node* add = value.DefinedBy(core::kAdd);
  for (int i = 0; add != nullptr && i < 2; ++i) {
    const Node* call = add->operand(i).DefinedBy(f);
    if (call != nullptr && ScalarValue(add->operand(1 - i)) == 1) return call->operand(0);
  }
  return {};
}

// 1 + erf(x / sqrt(2)), which is also erfc(-x / sqrt(2)).
bool IsErfGate(Value gate, Value x) {
  if (const Node* erfc = gate.DefinedBy(core::kErfc)) {
    return IsMultiple(erfc->operand(0), -kSqrtHalf, x);
  }
  const Value inside = InsideOnePlus(gate, core::kErf);
  return inside && IsMultiple(inside, kSqrtHalf, x);
}

// 1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3)).
bool IsTanhGate(Value gate, Value x) {
  const Value inside = InsideOnePlus(gate, core::kTanh);
  if (!inside) return false;
  const Term scaled = AsProduct(inside);
  const Node* sum = scaled.Only(core::kAdd);
  if (sum == nullptr || !scaled.Has(kSqrtTwoOverPi, x.dtype())) return false;
  const int linear = sum->operand(0) == x ? 0 : 1;
  const Term cubic = AsProduct(sum->operand(1 - linear));
  const Node* pow = cubic.Only(core::kPow);
  const bool cubes = pow != nullptr ? pow->operand(0) == x && ScalarValue(pow->operand(1)) == 3
                                    : cubic.factors == Values{x, x, x};
  return sum->operand(linear) == x && cubes && cubic.Has(kCubicWeight, x.dtype());
}

Value Gelu(core::Builder& b, Value x, bool approximate) {
  return composite::Apply1(b, composite::kGelu, {x}, {{"approximate", approximate}});
}

// Both are x times a gate that depends on x.
Value RecognizeGate(Node& node, Rewriter& r) {
  const DType dtype = node.result().dtype();
  if (!IsFloat(dtype)) return {};
  const Term product = AsProduct(node.result());
  for (const Value x : product.factors) {
    const Value gate = product.Beside(x);
    if (!gate || !SameDims(x, node.result())) continue;
    const Node* sigmoid = gate.DefinedBy(core::kSigmoid);
    if (product.coefficient == 1 && sigmoid != nullptr && sigmoid->operand(0) == x)
      return composite::Apply1(r, composite::kSilu, {x});
    if (product.coefficient != 0.5) continue;
    if (IsErfGate(gate, x)) return Gelu(r, x, false);
    if (IsTanhGate(gate, x)) return Gelu(r, x, true);
  }
  return {};
}

// height * hard_sigmoid(x), with the slope `alpha`.
struct Ramp {
  Value x;
  double alpha = 0;
  double height = 1;
};

// clamp(x + 3, 0, 6) has the slope 1/6 and the height 6.
std::optional<Ramp> AsRamp(Value value) {
  if (const auto gate = value.DefinedBy<composite::HardSigmoid>()) {
    return Ramp{gate->x(), gate->alpha()};
  }
  const auto clamp = value.DefinedBy<core::Clamp>();
  if (!clamp || ScalarValue(clamp->low()) != 0) return std::nullopt;
  const double height = ScalarValue(clamp->high()).value_or(0);
  const Term outer = AsProduct(clamp->x());
  const Node* add = outer.Only(core::kAdd);
  for (int i = 0; add != nullptr && height > 0 && i < 2; ++i) {
    const Term offset = {outer.coefficient * ScalarValue(add->operand(i)).value_or(0)};
    Term inner = AsProduct(add->operand(1 - i));
    if (inner.factors.size() != 1 || !add->operand(1 - i).has_one_use()) {
      inner = {1, {add->operand(1 - i)}};
    }
    const Term slope = {outer.coefficient * inner.coefficient / height};
    if (!offset.Has(height / 2, value.dtype()) || !std::isnormal(slope.coefficient)) continue;
    const bool is_sixth = slope.Has(1.0 / 6, value.dtype());
    return Ramp{inner.factors[0], is_sixth ? 1.0 / 6 : slope.coefficient, height};
  }
  return std::nullopt;
}

Value RecognizeRamp(Node& node, Rewriter& r) {
  const DType dtype = node.result().dtype();
  if (!IsFloat(dtype)) return {};
  const Term product = AsProduct(node.result());
  for (const Value factor : product.factors) {
    const std::optional<Ramp> ramp = AsRamp(factor);
    if (!ramp || !product.Has(1 / ramp->height, dtype) || !SameDims(ramp->x, node.result()))
      continue;
    if (product.factors.size() == 1) {
      return composite::Apply1(r, composite::kHardSigmoid, {ramp->x}, {{"alpha", ramp->alpha}});
    }
    if (product.Beside(factor) == ramp->x && ramp->alpha == 1.0 / 6) {
      return composite::Apply1(r, composite::kHardSwish, {ramp->x});
    }
  }
  return {};
}

// The x of max(x, 0) or min(x, 0), whichever `op` is; else null.
Value BesideZero(Value value, const OpDef& op) {
  const Node& node = *value.node();
  if (&op == &core::kMax && node.Is(core::kRelu)) return node.operand(0);
  for (int i = 0; node.Is(op) && i < 2; ++i) {
    if (ScalarValue(node.operand(i)) == 0) return node.operand(1 - i);
  }
  return {};
}

// The multiple of min(x, 0) that `value` is, or 0.
double TimesNegativePart(Value value, Value x) {
  if (BesideZero(value, core::kMin) == x) return 1;
  const Value inside = BesideZero(value, core::kMax);
  const Node* neg = inside ? inside.DefinedBy(core::kNeg) : nullptr;
  if (neg != nullptr && neg->operand(0) == x) return -1;
  const Node* sub = value.DefinedBy(core::kSub);
  const Node* abs = sub != nullptr ? sub->operand(1).DefinedBy(core::kAbs) : nullptr;
  return abs != nullptr && sub->operand(0) == x && abs->operand(0) == x ? 2 : 0;
}

// The slope is `number`, times `slopes` if there are any.
Value Rectifier(Rewriter& r, const Node& node, Value x, Value slopes, double number) {
  if (!IsFloat(x.dtype()) || !SameDims(x, node.result())) return {};
  if (!slopes) return composite::Apply1(r, composite::kLeakyRelu, {x}, {{"alpha", number}});
  // This is a formula such as x * exp(x), which need not be finite where it is not used.
  if (slopes.constant() == nullptr && SameDims(slopes, x)) return {};
  return composite::Apply1(r, composite::kPrelu, {x, number == 1 ? slopes : r.Mul(slopes, number)});
}

// relu(x) + alpha * min(x, 0).
Value RecognizeTwoSlopes(Node& node, Rewriter& r) {
  const Terms terms = AsSum(node.result());
  for (int i = 0; terms.size() == 2 && i < 2; ++i) {
    const Term &positive = terms[i], &negative = terms[1 - i];
    if (positive.coefficient != 1 || positive.factors.size() != 1 || negative.factors.size() > 2)
      continue;
    const Value x = BesideZero(positive.factors[0], core::kMax);
    for (const Value factor : negative.factors) {
      const double multiple = x ? TimesNegativePart(factor, x) : 0;
      if (multiple == 0) continue;
      return Rectifier(r, node, x, negative.Beside(factor), multiple * negative.coefficient);
    }
  }
  return {};
}

// select(x < 0, alpha * x, x), or select(0 < x, x, alpha * x).
Value RecognizeChosenSlope(Node& node, Rewriter& r) {
  const Node* less = node.operand(0).DefinedBy(core::kLt);
  for (int i = 0; less != nullptr && i < 2; ++i) {
    const Value x = less->operand(i);
    const Node* mul = node.operand(1 + i).DefinedBy(core::kMul);
    if (ScalarValue(less->operand(1 - i)) != 0 || node.operand(2 - i) != x || mul == nullptr)
      continue;
    const Value slopes = Term{1, {mul->operand(0), mul->operand(1)}}.Beside(x);
    if (slopes) return Rectifier(r, node, x, slopes, 1);
  }
  return {};
}

constexpr Pattern kPatterns[] = {
    {&core::kMul, RecognizeGate},      {&core::kDiv, RecognizeGate},
    {&core::kMul, RecognizeRamp},      {&core::kDiv, RecognizeRamp},
    {&core::kClamp, RecognizeRamp},    {&core::kAdd, RecognizeTwoSlopes},
    {&core::kSub, RecognizeTwoSlopes}, {&core::kSelect, RecognizeChosenSlope},
};

}  // namespace

absl::StatusOr<bool> RecognizeActivations(Rewriter& rewriter) { return rewriter.Run(kPatterns); }

}  // namespace inlet

#include <numbers>

#include "ops/composite/composites.h"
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

constexpr Pattern kPatterns[] = {{&core::kMul, RecognizeGate}, {&core::kDiv, RecognizeGate}};

}  // namespace

absl::StatusOr<bool> RecognizeActivations(Rewriter& rewriter) { return rewriter.Run(kPatterns); }

}  // namespace inlet

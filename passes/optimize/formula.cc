#include "passes/optimize/formula.h"

#include <algorithm>
#include <cmath>

#include "ops/core/ops.h"
#include "ops/idioms/idioms.h"
#include "passes/rewrite/match.h"

namespace inlet {
namespace {

// Deeper than any formula that is looked for.
constexpr int kMaxDepth = 5;

void Multiply(Term& term, Value value, int depth, bool is_root) {
  if (const std::optional<double> scalar = ScalarValue(value)) {
    term.coefficient *= *scalar;
    return;
  }
  const Node& node = *value.node();
  const bool opens = depth < kMaxDepth && (is_root || value.has_one_use());
  if (opens && node.Is(core::kMul)) {
    for (const Value operand : node.operands()) Multiply(term, operand, depth + 1, false);
  } else if (opens &&
             (node.Is(core::kNeg) || (node.Is(core::kDiv) && ScalarValue(node.operand(1))))) {
    term.coefficient /= node.Is(core::kNeg) ? -1 : ScalarValue(node.operand(1)).value_or(1);
    Multiply(term, node.operand(0), depth + 1, false);
  } else {
    term.factors.push_back(value);
  }
}

void Add(Terms& terms, Value value, double sign, int depth) {
  const Node& node = *value.node();
  const bool opens = depth < kMaxDepth && (depth == 0 || value.has_one_use());
  if (opens && (node.Is(core::kAdd) || node.Is(core::kSub))) {
    Add(terms, node.operand(0), sign, depth + 1);
    Add(terms, node.operand(1), node.Is(core::kAdd) ? sign : -sign, depth + 1);
  } else {
    Multiply(terms.emplace_back(Term{sign}), value, 0, depth == 0);
  }
}

}  // namespace

bool Term::Has(double expected, DType dtype) const {
  const double tolerance = dtype == DType::kFloat64   ? 1e-14
                           : dtype == DType::kFloat32 ? 5e-7
                           : dtype == DType::kFloat16 ? 1e-3
                                                      : 8e-3;
  return std::abs(coefficient - expected) <= tolerance * std::abs(expected);
}

Value Term::Beside(Value factor) const {
  if (factors.size() != 2) return {};
  return factors[0] == factor ? factors[1] : factors[1] == factor ? factors[0] : Value();
}

const Node* Term::Only(const OpDef& op) const {
  return factors.size() == 1 ? factors[0].DefinedBy(op) : nullptr;
}

Term AsProduct(Value value) {
  Term term;
  Multiply(term, value, 0, true);
  return term;
}

Terms AsSum(Value value) {
  Terms terms;
  Add(terms, value, 1, 0);
  return terms;
}

std::optional<double> ScalarValue(Value value) {
  const Tensor* tensor = value.constant();
  return tensor != nullptr && tensor->size() == 1 ? UniformValue(value) : std::nullopt;
}

Value SquareRoot(Value square) {
  const Node& node = *square.node();
  const bool squares = (node.Is(core::kMul) && node.operand(0) == node.operand(1)) ||
                       (node.Is(core::kPow) && ScalarValue(node.operand(1)) == 2);
  return squares ? node.operand(0) : Value();
}

Value ParameterOf(core::Builder& b, Value parameter, double otherwise, Value x, int first,
                  int end) {
  const Dims sizes = idioms::DimsOf(x, first, end);
  if (!std::ranges::all_of(sizes, &Dim::is_static)) return {};
  if (!parameter) return b.Full(sizes, otherwise, x.dtype());
  if (parameter.rank() < 0 || parameter.rank() > x.rank()) return {};
  Ints others;
  for (int i = 0; i < parameter.rank(); ++i) {
    const int axis = i + x.rank() - parameter.rank();
    const bool is_inside = axis >= first && axis < end;
    if (parameter.dim(i) != 1 && (!is_inside || parameter.dim(i) != x.dim(axis))) return {};
    if (!is_inside) others.push_back(i);
  }
  return b.Broadcast(b.Squeeze(parameter, others), sizes);
}

}  // namespace inlet

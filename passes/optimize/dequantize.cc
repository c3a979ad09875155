#include <optional>
#include <utility>
#include <vector>

#include "ir/evaluator.h"
#include "passes/optimize/optimize.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/quantized.h"

namespace inlet {
namespace {

// The builder never folds a `dequantize`, so this evaluates it.
Value FoldWeight(Node& node, Rewriter& r) {
  const auto weight = AsQuantizedWeight(node.result());
  if (!weight || weight->scale().constant() == nullptr ||
      weight->zero_point().constant() == nullptr) {
    return {};
  }
  const auto evaluate = [&](const Node& step, const std::vector<Tensor>& operands) {
    auto results = EvaluateOp(step.op(), operands, step.attrs(), r.module().limits());
    r.Fail(results.status());
    return results.ok() ? std::move(results->front()) : Tensor();
  };
  const Node* transpose = weight->x().DefinedBy(core::kTranspose);
  const Tensor levels = transpose != nullptr
                            ? evaluate(*transpose, {*transpose->operand(0).constant()})
                            : *weight->x().constant();
  if (!r.ok()) return {};
  return r.Const(
      evaluate(node, {levels, *weight->scale().constant(), *weight->zero_point().constant()}));
}

bool AreEqual(Value a, Value b) {
  return a == b || (a.constant() != nullptr && b.constant() != nullptr &&
                    a.node()->attrs() == b.node()->attrs());
}

// The range stays, because converters drop a ReLU that it implies.
Value PairToClamp(Node& node, Rewriter& r) {
  const core::Dequantize back(node);
  const auto there = back.x().DefinedBy<core::Quantize>();
  if (!there || !AreEqual(there->scale(), back.scale()) ||
      !AreEqual(there->zero_point(), back.zero_point())) {
    return {};
  }
  const auto real = [&](int64_t level) {
    return r.Mul(r.Sub(level, back.zero_point()), back.scale());
  };
  const Value first = real(there->low()), last = real(there->high());
  return r.Clamp(there->x(), r.Min(first, last), r.Max(first, last));
}

constexpr Pattern kPatterns[] = {{&core::kDequantize, FoldWeight},
                                 {&core::kDequantize, PairToClamp}};

}  // namespace

absl::StatusOr<bool> DequantizeWeights(Rewriter& rewriter) {
  return rewriter.Run(absl::MakeConstSpan(kPatterns).first(1));
}

absl::StatusOr<bool> RemoveQuantization(Rewriter& rewriter) { return rewriter.Run(kPatterns); }

}  // namespace inlet

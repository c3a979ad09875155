// Tensors that hold one number throughout. Those with an unknown size are no constants, so nothing
// else folds them.

#include <algorithm>
#include <cmath>
#include <optional>

#include "ops/idioms/idioms.h"
#include "passes/optimize/optimize.h"
#include "passes/rewrite/match.h"

namespace inlet {
namespace {

// `element` in the shape of the node's result, if that can be told without running the node.
Value Filled(Rewriter& r, const Node& node, Value element) {
  const Value result = node.result();
  if (!result.type().has_rank()) return {};
  for (const Dim size : result.dims()) {
    if (!r.CanMaterialize(size)) return {};
    for (const Dim symbol : size.Symbols()) {
      if (r.module().Definition(symbol).value == result) return {};
    }
  }
  return r.Broadcast(element, result.dims());
}

std::optional<double> UniformFloat(Value value) {
  return IsFloat(value.dtype()) ? UniformValue(value) : std::nullopt;
}

// This may turn 0 into -0, as TensorFlow's own optimizer does.
Value DropZero(Node& node, Rewriter&) {
  for (int i = 0; i < (node.Is(core::kAdd) ? 2 : 1); ++i) {
    if (UniformFloat(node.operand(1 - i)) == 0 && SameDims(node.operand(i), node.result())) {
      return node.operand(i);
    }
  }
  return {};
}

Value FoldElementwise(Node& node, Rewriter& r) {
  if (!node.op().Has(kElementwise) || node.Is(core::kDequantize) ||
      !std::ranges::all_of(node.operands(), [](Value x) { return UniformFloat(x).has_value(); })) {
    return {};
  }
  Values scalars;
  for (const Value x : node.operands()) {
    scalars.push_back(r.Scalar(UniformFloat(x).value_or(0), x.dtype()));
  }
  const Value element = r.Apply1(node.op(), scalars, node.attrs());
  return element.constant() != nullptr ? Filled(r, node, element) : Value();
}

// How many terms each result of a sum has. Unknown for any other reduction.
Dim TermCount(core::Reduce sum) {
  if (sum.kind() != core::ReduceKind::kSum) return Dim::Unknown();
  Dims sizes;
  for (const int64_t axis : sum.axes()) sizes.push_back(sum.x().dim(axis));
  return Product(sizes);
}

Value FoldSum(Node& node, Rewriter& r) {
  const core::Reduce sum(node);
  const std::optional<double> term = UniformFloat(sum.x());
  if (!term || sum.kind() != core::ReduceKind::kSum) return {};
  const Dim count = *term == 0 ? Dim(1) : TermCount(sum);
  if (!count.is_static() || count == 0) return {};
  return Filled(r, node, r.Scalar(*term * static_cast<double>(count.value()), sum.x().dtype()));
}

// What is left of a weighted mean whose weights are all 1.
Value SumToMean(Node& node, Rewriter& r) {
  const Node* producer = FusibleProducer(node.operand(0), node.parent());
  if (producer == nullptr || !producer->Is(core::kReduce)) return {};
  const core::Reduce sum(*producer);
  const Dim count = TermCount(sum);
  const bool averages = count.is_static() && count != 0 && SameDims(sum.result(), node.result()) &&
                        UniformFloat(node.operand(1)) == static_cast<double>(count.value());
  return averages ? r.Reduce("mean", sum.x(), sum.axes(), sum.keep_dims()) : Value();
}

bool IsFiniteConstant(Value value) {
  const Tensor* tensor = value.constant();
  if (tensor == nullptr) return false;
  for (int64_t i = 0; i < (tensor->is_splat() ? 1 : tensor->size()); ++i) {
    if (!std::isfinite(tensor->DoubleAt(i))) return false;
  }
  return true;
}

// Of zeros, only the bias remains.
Value FoldLayer(Node& node, Rewriter& r) {
  if (UniformFloat(node.operand(0)) != 0 || !IsFiniteConstant(node.operand(1))) return {};
  const auto conv = node.As<core::Conv>();
  return Filled(
      r, node,
      conv && conv->bias()
          ? idioms::AlongAxis(r, conv->bias(), conv->window().channel_axis(), node.result().rank())
          : r.Scalar(0, node.result().dtype()));
}

constexpr Pattern kPatterns[] = {
    {&core::kAdd, DropZero},     {&core::kSub, DropZero},  {nullptr, FoldElementwise},
    {&core::kReduce, FoldSum},   {&core::kDiv, SumToMean}, {&core::kConv, FoldLayer},
    {&core::kMatMul, FoldLayer},
};

}  // namespace

absl::StatusOr<bool> FoldUniformTensors(Rewriter& rewriter) { return rewriter.Run(kPatterns); }

}  // namespace inlet

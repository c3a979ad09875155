#include "ops/composite/composites.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/nn/layers.h"

namespace inlet::tf {

Value Activate(Lowering& op, std::string_view name, Value x, double alpha) {
  if (name == "Identity") return x;
  if (name == "Relu") return op.Relu(x);
  if (name == "Relu6") return op.Clamp(x, 0, 6);
  op.Require(IsFloat(x.dtype()), Quoted(name), " needs floats, not ", x.dtype());
  if (name == "Sigmoid") return op.Sigmoid(x);
  if (name == "Tanh") return op.Tanh(x);
  const auto apply = [&](const composite::CompositeDef& definition,
                         const Attributes& attributes = {}) {
    return composite::Apply1(op, definition, {x}, attributes);
  };
  if (name == "Elu") return apply(composite::kElu);
  if (name == "Selu") return apply(composite::kSelu);
  if (name == "Softplus") return apply(composite::kSoftplus);
  if (name == "Softsign") return apply(composite::kSoftsign);
  if (name == "LeakyRelu") return apply(composite::kLeakyRelu, {{"alpha", alpha}});
  if (name == "GeluExact") return apply(composite::kGelu, {{"approximate", false}});
  if (name == "GeluApproximate") return apply(composite::kGelu, {{"approximate", true}});
  return op.Unsupported(absl::StrCat("the fused operator ", Quoted(name)));
}

namespace {

Results Activation(Lowering& op) {
  return Activate(op, op.name(), op.input("features"),
                  op.has_attr("alpha") ? op.attr("alpha").f() : 0);
}

constexpr std::string_view kActivation = "(features: T) -> (activations: T)";
INLET_TF_OP_WITH(Relu, kActivation, Activation);
INLET_TF_OP_WITH(Relu6, kActivation, Activation);
INLET_TF_OP_WITH(Elu, kActivation, Activation);
INLET_TF_OP_WITH(Selu, kActivation, Activation);
INLET_TF_OP_WITH(Softplus, kActivation, Activation);
INLET_TF_OP_WITH(Softsign, kActivation, Activation);
INLET_TF_OP_WITH(LeakyRelu,
                 "(features: T) -> (activations: T) {alpha: float = 0.2, T: type = float32}",
                 Activation);

INLET_TF_OP(Softmax, "(logits: T) -> (softmax: T)") { return op.Softmax(op.input("logits")); }

INLET_TF_OP(LogSoftmax, "(logits: T) -> (logsoftmax: T)") {
  return op.LogSoftmax(op.input("logits"));
}

INLET_TF_OP(SoftmaxCrossEntropyWithLogits, "(features: T, labels: T) -> (loss: T, backprop: T)") {
  Value logits = op.input("features");
  const Value labels = op.input("labels");
  if (logits.rank() != 2 || logits.type() != labels.type()) {
    logits = op.EnsureRank(op.Broadcast(logits, op.ShapeOf(op.Add(logits, labels))), 2);
  }
  const Value terms = op.EnsureRank(op.Mul(labels, op.LogSoftmax(logits)), 2);
  return {op.Neg(op.Reduce("sum", terms, {1})), op.Sub(op.Softmax(logits), labels)};
}

INLET_TF_OP(SparseSoftmaxCrossEntropyWithLogits,
            "(features: T, labels: Tlabels) -> (loss: T, backprop: T) {Tlabels: type = int64}") {
  const Value logits = op.input("features", 2);
  const Value labels = op.input("labels", 1);
  const Value hot = op.Eq(op.ExpandDims(labels, {1}), Ramp(op, logits.dim(1), labels.dtype()));
  return {op.Neg(op.Gather(op.LogSoftmax(logits), labels, 1, 1)),
          op.Sub(op.Softmax(logits), op.Cast(hot, logits.dtype()))};
}

INLET_TF_OP(L2Loss, "(t: T) -> (output: T)") {
  // Halving each term keeps a sum that only just fits from overflowing.
  return op.ReduceAll("sum", op.Mul(op.Square(op.input("t")), 0.5));
}

}  // namespace
}  // namespace inlet::tf

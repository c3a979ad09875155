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

// An operand in the second version of an operator, and an attribute in the first.
Value K(Lowering& op) {
  return op.has_attr("k") ? op.Scalar(op.attr("k").i(), DType::kInt64) : AsIndex(op, op.input("k"));
}

Results TopK(Lowering& op) {
  const auto [values, indices] = op.TopK(op.input("input"), K(op));
  return {values, op.Cast(indices, op.result_dtype(1))};
}

INLET_TF_OP_WITH(
    TopK,
    "(input: T) -> (values: T, indices: int32) {k: int, ~sorted: bool = true} # Always sorted.",
    TopK);
INLET_TF_OP_WITH(TopKV2,
                 "(input: T, k: Tk) -> (values: T, indices: index_type) {~sorted: bool = true, Tk: "
                 "type = int32, index_type: type = int32} # Always sorted.",
                 TopK);

// False for a target out of range, and for a row that is not all finite.
Results InTopK(Lowering& op) {
  const Value predictions = op.input("predictions", 2);
  const Value targets = op.ExpandDims(op.Cast(op.input("targets", 1), DType::kInt64), {1});
  const Value is_target = op.Eq(targets, op.Iota(predictions.dim(1)));
  const Value own = op.Reduce("sum", op.Select(is_target, predictions, 0), {1}, true);
  const Value better = op.Reduce("sum", op.Cast(op.Gt(predictions, own), DType::kInt64), {1});
  const Value finite = IsFinite(op, predictions);
  return op.And(op.Lt(better, K(op)),
                op.And(op.Reduce("any", is_target, {1}), op.Reduce("all", finite, {1})));
}

INLET_TF_OP_WITH(
    InTopK, "(predictions: float32, targets: T) -> (precision: bool) {k: int, T: type = int32}",
    InTopK);
INLET_TF_OP_WITH(InTopKV2,
                 "(predictions: float32, targets: T, k: T) -> (precision: bool) {T: type = int32}",
                 InTopK);

INLET_TF_OP(NthElement, "(input: T, n: int32) -> (values: T) {reverse: bool = false}") {
  const Value x = op.input("input");
  const Value n = AsIndex(op, op.input("n"));
  if (op.Rank(x) < 1) return op.Fail(Invalid("input must have at least one axis"));
  const Value k = op.attr("reverse").b() ? op.Add(n, 1) : op.Sub(x.dim(-1), n);
  return op.Gather(op.TopK(x, k).values, op.Sub(k, 1), -1);
}

// On a CPU the result is exact.
INLET_TF_OP(ApproxTopK,
            "(input: T) -> (values: T, indices: int32) {k: int, reduction_dimension: int = -1, "
            "~recall_target: float = 0.95, is_max_k: bool = true, reduction_input_size_override: "
            "int = -1, aggregate_to_topk: bool = true} # Always exact, and aggregated.") {
  const int64_t axis = op.attr("reduction_dimension").i();
  const bool is_max = op.attr("is_max_k").b();
  const Value x = op.MoveAxis(op.input("input"), axis, -1);
  const auto [values, indices] = op.TopK(is_max ? x : op.Neg(x), K(op));
  return {op.MoveAxis(is_max ? values : op.Neg(values), -1, axis),
          op.Cast(op.MoveAxis(indices, -1, axis), DType::kInt32)};
}

}  // namespace
}  // namespace inlet::tf

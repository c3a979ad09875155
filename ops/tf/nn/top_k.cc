// Operators that rank the elements along an axis.

#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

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

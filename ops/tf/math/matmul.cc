#include "ops/composite/layers.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

INLET_TF_OP(MatMul,
            "(a: T, b: T) -> (product: T) "
            "{transpose_a: bool = false, transpose_b: bool = false, ~grad_a: bool = false, "
            "~grad_b: bool = false}") {
  return op.MatMul(op.input("a", 2), op.input("b", 2), op.attr("transpose_a").b(),
                   op.attr("transpose_b").b());
}

INLET_TF_OP(SparseMatMul,
            "(a: Ta, b: Tb) -> (product: float32) "
            "{transpose_a: bool = false, transpose_b: bool = false, "
            "~a_is_sparse: bool = false, ~b_is_sparse: bool = false, Ta: type = float32, "
            "Tb: type = float32}") {
  return op.MatMul(op.Cast(op.input("a", 2), DType::kFloat32),
                   op.Cast(op.input("b", 2), DType::kFloat32), op.attr("transpose_a").b(),
                   op.attr("transpose_b").b());
}

Value BatchProduct(Lowering& op, Value x, Value y) {
  const bool adjoint_x = op.attr("adj_x").b(), adjoint_y = op.attr("adj_y").b();
  return op.MatMul(adjoint_x ? Conjugate(op, x) : x, adjoint_y ? Conjugate(op, y) : y, adjoint_x,
                   adjoint_y);
}

INLET_TF_OP(BatchMatMul,
            "(x: T, y: T) -> (output: T) "
            "{adj_x: bool = false, adj_y: bool = false, ~grad_x: bool = false, "
            "~grad_y: bool = false}") {
  const Values operands = EnsureSameRank(op, {op.input("x"), op.input("y")});
  const Value x = operands[0];
  const Dims same_batch = Joined({DimsOf(x, 0, op.Rank(x) - 2), {-1, -1}});
  return BatchProduct(op, x, op.EnsureShape(operands[1], same_batch));
}

INLET_TF_OP(BatchMatMulV2,
            "(x: T, y: T) -> (output: T) "
            "{adj_x: bool = false, adj_y: bool = false, ~grad_x: bool = false, "
            "~grad_y: bool = false}") {
  return BatchProduct(op, op.input("x"), op.input("y"));
}

INLET_TF_OP(BatchMatMulV3,
            "(x: Ta, y: Tb) -> (output: Tout) "
            "{adj_x: bool = false, adj_y: bool = false, ~grad_x: bool = false, "
            "~grad_y: bool = false}") {
  const DType dtype = op.result_dtype();
  const Value x = op.input("x"), y = op.input("y");
  const auto holds_bytes = [](Value v) { return IsInteger(v.dtype()) && ByteSize(v.dtype()) == 1; };
  if (dtype != DType::kInt32 || !holds_bytes(x) || !holds_bytes(y) || x.rank() < 2 ||
      y.rank() < 2) {
    return BatchProduct(op, op.Cast(x, dtype), op.Cast(y, dtype));
  }
  return composite::Apply1(op, composite::kIntegerMatMul,
                           {op.attr("adj_x").b() ? op.MoveAxis(x, -1, -2) : x,
                            op.attr("adj_y").b() ? op.MoveAxis(y, -1, -2) : y});
}

INLET_TF_OP(Cross, "(a: T, b: T) -> (product: T)") {
  const Values operands = EnsureSameShape(op, {op.input("a"), op.input("b")});
  const Value a = EnsureSize(op, operands[0], -1, 3), b = EnsureSize(op, operands[1], -1, 3);
  const auto next = [&](Value v) { return op.Gather(v, op.Vector({1, 2, 0}), -1); };
  return next(op.Sub(op.Mul(a, next(b)), op.Mul(next(a), b)));
}

}  // namespace
}  // namespace inlet::tf

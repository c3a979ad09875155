// Two ways to teach inlet a TensorFlow operator of your own.

#include <cmath>

#include "ir/status.h"
#include "ops/core/custom_op.h"
#include "ops/tf/lowering.h"

namespace {

// With a lowering, it becomes core operators: shapes, evaluation and export follow from those.
INLET_TF_OP(ScaledTanh, "(x: T) -> (y: T) {scale: float = 1.0}") {
  return op.Mul(op.Tanh(op.input("x")), op.attr("scale").f());
}

// As an opaque call, it stays whole for a back end that has a kernel for it.
INLET_TF_OP(CubeRoot, "(x: float32) -> (y: float32)") {
  return op.Call("CubeRoot", {op.input("x")}, {}, {inlet::Type(op.result_dtype())});
}

absl::Status InferCubeRoot(inlet::TypeContext& c) {
  INLET_REQUIRE(c.operand_count() == 1 && c.operand(0).dtype() == inlet::DType::kFloat32,
                "CubeRoot takes one tensor of float32");
  return c.Result(c.operand(0));
}

// Optional: without a kernel, the model can be imported but not run.
absl::Status EvaluateCubeRoot(inlet::KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(inlet::Tensor * result, c.Allocate(0));
  const absl::Span<const float> x = c.operand(0).data<float>();
  for (size_t i = 0; i < x.size(); ++i) result->mutable_data<float>()[i] = std::cbrt(x[i]);
  return absl::OkStatus();
}

const inlet::core::CustomOp kCubeRoot("CubeRoot", InferCubeRoot, EvaluateCubeRoot);

}  // namespace

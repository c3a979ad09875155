#include "absl/strings/str_cat.h"
#include "ops/tf/handle.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// Operators that hand on their operand, perhaps after a check.

Results Forward(Lowering& op) {
  const Object& x = op.objects().front();
  return HoldsLists(x) ? x : op.input(0);
}

INLET_TF_OP_WITH(StopGradient, "(input: T) -> (output: T)", Forward);
INLET_TF_OP_WITH(PreventGradient, "(input: T) -> (output: T) {~message: string = ''}", Forward);
INLET_TF_OP_WITH(Snapshot, "(input: T) -> (output: T)", Forward);
INLET_TF_OP_WITH(DeepCopy, "(x: T) -> (y: T)", Forward);
INLET_TF_OP_WITH(GuaranteeConst, "(input: T) -> (output: T)", Forward);
INLET_TF_OP_WITH(DebugGradientIdentity, "(input: T) -> (output: T)", Forward);
INLET_TF_OP_WITH(DebugIdentity,
                 "(input: T) -> (output: T) "
                 "{~device_name: string = '', ~tensor_name: string = '', "
                 "~debug_urls: list(string) = [], gated_grpc: bool = false}",
                 Forward);
INLET_TF_OP_WITH(DebugIdentityV2,
                 "(input: T) -> (output: T) "
                 "{~tfdbg_context_id: string = '', ~op_name: string = '', ~output_slot: int = -1, "
                 "~tensor_debug_mode: int = -1, ~debug_urls: list(string) = [], "
                 "~circular_buffer_size: int = 1000, ~tfdbg_run_id: string = ''}",
                 Forward);

INLET_TF_OP(EnsureShape, "(input: T) -> (output: T) {shape: shape}") {
  const PartialShape& shape = op.attr("shape").shape();
  // A list is a scalar, which holds the elements.
  if (!shape || (shape->empty() && Is(op.object("input"), Handle::kList))) return Forward(op);
  return op.EnsureShape(op.input("input"), *shape);
}

INLET_TF_OP(CheckNumerics, "(tensor: T) -> (output: T) {message: string}") {
  const Value x = op.input("tensor");
  op.Assert(op.ReduceAll("all", IsFinite(op, x)),
            absl::StrCat(op.attr("message").s(), ": the tensor has NaN or infinite values"));
  return x;
}
INLET_TF_OP_WITH(CheckNumericsV2, "(tensor: T) -> (output: T) {message: string}",
                 LowerCheckNumerics);

}  // namespace
}  // namespace inlet::tf

#include <cstdint>
#include <string_view>

#include "ops/composite/composites.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// Operators that move spatial blocks to and from the batch or the channels.

// The last operand has the paddings or crops.
Results BatchBlocks(Lowering& op, const composite::CompositeDef& definition) {
  const bool any_rank = op.has_input("block_shape");
  const Value x = any_rank ? op.input("input") : op.input("input", 4);
  const Ints block =
      any_rank ? op.constant_ints("block_shape") : Ints(2, op.attr("block_size").i());
  const Value margins = op.EnsureShape(AsInt64(op, op.input(any_rank ? 2 : 1)), {block.size(), 2});
  op.Rank(x);  // If it is unknown, this error names the input that needs a shape.
  return composite::Apply1(op, definition, {x, margins}, {{"block_shape", block}});
}

INLET_TF_OP(SpaceToBatchND,
            "(input: T, block_shape: Tblock_shape, paddings: Tpaddings) -> (output: T) "
            "{Tblock_shape: type = int32, Tpaddings: type = int32} "
            "# block_shape must be constant.") {
  return BatchBlocks(op, composite::kSpaceToBatch);
}
INLET_TF_OP(BatchToSpaceND,
            "(input: T, block_shape: Tblock_shape, crops: Tcrops) -> (output: T) "
            "{Tblock_shape: type = int32, Tcrops: type = int32} "
            "# block_shape must be constant.") {
  return BatchBlocks(op, composite::kBatchToSpace);
}
INLET_TF_OP_WITH(SpaceToBatch,
                 "(input: T, paddings: Tpaddings) -> (output: T) "
                 "{Tpaddings: type = int32, block_size: int}",
                 LowerSpaceToBatchND);
INLET_TF_OP_WITH(BatchToSpace,
                 "(input: T, crops: Tidx) -> (output: T) {block_size: int, Tidx: type = int32}",
                 LowerBatchToSpaceND);

Value DepthBlocks(Lowering& op, const composite::CompositeDef& definition) {
  const std::string_view layout = op.choice("data_format", {"NHWC", "NCHW"});
  return composite::Apply1(op, definition, {op.input("input", 4)},
                           {{"block_size", op.attr("block_size")}, {"layout", layout}});
}

INLET_TF_OP(SpaceToDepth,
            "(input: T) -> (output: T) {block_size: int, data_format: string = 'NHWC'} "
            "# Not NCHW_VECT_C.") {
  return DepthBlocks(op, composite::kSpaceToDepth);
}
INLET_TF_OP(DepthToSpace,
            "(input: T) -> (output: T) {block_size: int, data_format: string = 'NHWC'} "
            "# Not NCHW_VECT_C.") {
  return DepthBlocks(op, composite::kDepthToSpace);
}

}  // namespace
}  // namespace inlet::tf

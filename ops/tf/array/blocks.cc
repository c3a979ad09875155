#include <cstdint>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/types/span.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// Operators that move spatial blocks to and from the batch or the channels.

Value SpaceToBatchBody(Lowering& op, Value x, Value paddings, const Ints& block) {
  const int spatial = static_cast<int>(block.size());
  const Value rest = op.Vector(Ints(x.rank() - spatial - 1, 0));
  x = op.Pad(x, {0, op.Gather(paddings, 0, 1), rest}, {0, op.Gather(paddings, 1, 1), rest});
  Dims split = {x.dim(0)}, merged = {x.dim(0)};
  Ints order;
  for (int i = 0; i < spatial; ++i) {
    const Dim count = FloorDiv(x.dim(i + 1), block[i]);
    split.insert(split.end(), {count, block[i]});
    merged[0] = merged[0] * block[i];
    merged.push_back(count);
    order.push_back(2 * i + 2);
  }
  order.push_back(0);
  for (int i = 0; i < spatial; ++i) order.push_back(2 * i + 1);
  for (int axis = spatial + 1; axis < x.rank(); ++axis) order.push_back(axis + spatial);
  const Dims tail = DimsOf(x, spatial + 1);
  return op.Reshape(op.Transpose(op.Reshape(x, Joined({split, tail})), order),
                    Joined({merged, tail}));
}

Value BatchToSpaceBody(Lowering& op, Value x, Value crops, const Ints& block) {
  const int spatial = static_cast<int>(block.size());
  const Dims block_dims(block.begin(), block.end());
  const Dim batch = FloorDiv(x.dim(0), Product(block_dims));
  Dims merged = Joined({{batch}, DimsOf(x, 1)});
  Ints order = {spatial};
  for (int axis = 1; axis < x.rank(); ++axis) {
    order.push_back(spatial + axis);
    if (axis > spatial) continue;
    order.push_back(axis - 1);
    merged[axis] = merged[axis] * block[axis - 1];
  }
  x = op.Reshape(x, Joined({block_dims, {batch}, DimsOf(x, 1)}));
  x = op.Reshape(op.Transpose(x, order), merged);
  const Value starts = op.Gather(crops, 0, 1);
  const Value stops = op.Sub(op.Vector(DimsOf(x, 1, spatial + 1)), op.Gather(crops, 1, 1));
  const Value rest = op.Vector(Ints(merged.size() - spatial - 1, -1));
  return op.EnsureShape(op.Slice(x, Sequence(1, spatial + 1), starts, stops),
                        {-1, op.Sub(stops, starts), rest});
}

// The last operand has the paddings or crops.
Results BatchBlocks(Lowering& op, std::string_view name,
                    Value (*body)(Lowering&, Value, Value, const Ints&)) {
  const bool any_rank = op.has_input("block_shape");
  const Value x = any_rank ? op.input("input") : op.input("input", 4);
  const Ints block =
      any_rank ? op.constant_ints("block_shape") : Ints(2, op.attr("block_size").i());
  const Value margins = op.EnsureShape(AsInt64(op, op.input(any_rank ? 2 : 1)), {block.size(), 2});
  op.Require(absl::c_all_of(block, [](int64_t size) { return size > 0; }),
             "block sizes must be positive");
  if (!op.Require(op.Rank(x) > block.size(), x.type(), " has too few axes for the block"))
    return {};
  return op.Composite(
      name, {x, margins}, {{"block_shape", block}},
      [&](absl::Span<const Value> in) { return Values{body(op, in[0], in[1], block)}; });
}

INLET_TF_OP(SpaceToBatchND,
            "(input: T, block_shape: Tblock_shape, paddings: Tpaddings) -> (output: T) "
            "{Tblock_shape: type = int32, Tpaddings: type = int32} "
            "# block_shape must be constant.") {
  return BatchBlocks(op, "space_to_batch", SpaceToBatchBody);
}
INLET_TF_OP(BatchToSpaceND,
            "(input: T, block_shape: Tblock_shape, crops: Tcrops) -> (output: T) "
            "{Tblock_shape: type = int32, Tcrops: type = int32} "
            "# block_shape must be constant.") {
  return BatchBlocks(op, "batch_to_space", BatchToSpaceBody);
}
INLET_TF_OP_WITH(SpaceToBatch,
                 "(input: T, paddings: Tpaddings) -> (output: T) "
                 "{Tpaddings: type = int32, block_size: int}",
                 LowerSpaceToBatchND);
INLET_TF_OP_WITH(BatchToSpace,
                 "(input: T, crops: Tidx) -> (output: T) {block_size: int, Tidx: type = int32}",
                 LowerBatchToSpaceND);

// Both bodies take and give NHWC.
Value SpaceToDepthBody(Lowering& op, Value x, Dim block) {
  const Dim n = x.dim(0), h = FloorDiv(x.dim(1), block), w = FloorDiv(x.dim(2), block),
            c = x.dim(3);
  x = op.Transpose(op.Reshape(x, {n, h, block, w, block, c}), {0, 1, 3, 2, 4, 5});
  return op.Reshape(x, {n, h, w, block * block * c});
}

Value DepthToSpaceBody(Lowering& op, Value x, Dim block) {
  const Dim n = x.dim(0), h = x.dim(1), w = x.dim(2), c = FloorDiv(x.dim(3), block * block);
  x = op.Transpose(op.Reshape(x, {n, h, w, block, block, c}), {0, 1, 3, 2, 4, 5});
  return op.Reshape(x, {n, h * block, w * block, c});
}

Value DepthBlocks(Lowering& op, std::string_view name, Value (*body)(Lowering&, Value, Dim)) {
  const int64_t block = op.attr("block_size").i();
  const std::string_view layout = op.choice("data_format", {"NHWC", "NCHW"});
  const int channels = layout == "NCHW" ? 1 : 3;
  op.Require(block >= 2, "block_size must be at least 2");
  return op.Composite(
      name, op.input("input", 4), {{"block_size", block}, {"layout", layout}}, [&](Value x) {
        return op.MoveAxis(body(op, op.MoveAxis(x, channels, 3), block), 3, channels);
      });
}

INLET_TF_OP(SpaceToDepth,
            "(input: T) -> (output: T) {block_size: int, data_format: string = 'NHWC'} "
            "# Not NCHW_VECT_C.") {
  return DepthBlocks(op, "space_to_depth", SpaceToDepthBody);
}
INLET_TF_OP(DepthToSpace,
            "(input: T) -> (output: T) {block_size: int, data_format: string = 'NHWC'} "
            "# Not NCHW_VECT_C.") {
  return DepthBlocks(op, "depth_to_space", DepthToSpaceBody);
}

}  // namespace
}  // namespace inlet::tf

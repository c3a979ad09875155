// Composites that move spatial blocks to and from the batch or the channels.

#include <algorithm>

#include "ops/composite/rules.h"

namespace inlet::composite {
namespace {

template <typename Blocks>
absl::Status CheckBatchBlocks(Operands in, const Attributes& attributes) {
  const Ints block = Blocks(attributes).block_shape();
  INLET_REQUIRE(std::ranges::all_of(block, [](int64_t size) { return size > 0; }),
                "block sizes must be positive");  // C1
  INLET_REQUIRE(in[0].rank() > std::ssize(block), in[0].type(),
                " has too few axes for the block");                                         // C2
  return CheckType(in[1], "the paddings or crops", DType::kInt64, {std::ssize(block), 2});  // C3
}

Values DecomposeSpaceToBatch(core::Builder& b, Operands in, const Attributes& attributes) {
  const Ints block = SpaceToBatch(attributes).block_shape();
  Value x = in[0];
  const Value paddings = in[1];
  const int spatial = static_cast<int>(block.size());
  const Value rest = b.Vector(Ints(x.rank() - spatial - 1, 0));
  x = b.Pad(x, {0, b.Gather(paddings, 0, 1), rest}, {0, b.Gather(paddings, 1, 1), rest});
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
  const Dims tail = idioms::DimsOf(x, spatial + 1);
  return {b.Reshape(b.Transpose(b.Reshape(x, idioms::Joined({split, tail})), order),
                    idioms::Joined({merged, tail}))};
}

Values DecomposeBatchToSpace(core::Builder& b, Operands in, const Attributes& attributes) {
  const Ints block = BatchToSpace(attributes).block_shape();
  Value x = in[0];
  const Value crops = in[1];
  const int spatial = static_cast<int>(block.size());
  const Dims block_dims(block.begin(), block.end());
  const Dim batch = FloorDiv(x.dim(0), Product(block_dims));
  Dims merged = idioms::Joined({{batch}, idioms::DimsOf(x, 1)});
  Ints order = {spatial};
  for (int axis = 1; axis < x.rank(); ++axis) {
    order.push_back(spatial + axis);
    if (axis > spatial) continue;
    order.push_back(axis - 1);
    merged[axis] = merged[axis] * block[axis - 1];
  }
  x = b.Reshape(x, idioms::Joined({block_dims, {batch}, idioms::DimsOf(x, 1)}));
  x = b.Reshape(b.Transpose(x, order), merged);
  const Value starts = b.Gather(crops, 0, 1);
  const Value stops = b.Sub(b.Vector(idioms::DimsOf(x, 1, spatial + 1)), b.Gather(crops, 1, 1));
  const Value rest = b.Vector(Ints(merged.size() - spatial - 1, -1));
  return {b.EnsureShape(b.Slice(x, idioms::Sequence(1, spatial + 1), starts, stops),
                        {-1, b.Sub(stops, starts), rest})};
}

template <typename Blocks>
absl::Status CheckDepthBlocks(Operands in, const Attributes& attributes) {
  INLET_REQUIRE(in[0].rank() == 4, "x must have four axes, but is ", in[0].type());      // C1
  INLET_REQUIRE(Blocks(attributes).block_size() >= 2, "block_size must be at least 2");  // C2
  return absl::OkStatus();
}

int ChannelAxis(core::ImageLayout layout) { return layout == core::ImageLayout::kNchw ? 1 : 3; }

Values DecomposeSpaceToDepth(core::Builder& b, Operands in, const Attributes& attributes) {
  const SpaceToDepth blocks(attributes);
  const Dim block = blocks.block_size();
  Value x = b.MoveAxis(in[0], ChannelAxis(blocks.layout()), 3);
  const Dim n = x.dim(0), h = FloorDiv(x.dim(1), block), w = FloorDiv(x.dim(2), block),
            c = x.dim(3);
  x = b.Transpose(b.Reshape(x, {n, h, block, w, block, c}), {0, 1, 3, 2, 4, 5});
  return {b.MoveAxis(b.Reshape(x, {n, h, w, block * block * c}), 3, ChannelAxis(blocks.layout()))};
}

Values DecomposeDepthToSpace(core::Builder& b, Operands in, const Attributes& attributes) {
  const DepthToSpace blocks(attributes);
  const Dim block = blocks.block_size();
  Value x = b.MoveAxis(in[0], ChannelAxis(blocks.layout()), 3);
  const Dim n = x.dim(0), h = x.dim(1), w = x.dim(2), c = FloorDiv(x.dim(3), block * block);
  x = b.Transpose(b.Reshape(x, {n, h, w, block, block, c}), {0, 1, 3, 2, 4, 5});
  return {b.MoveAxis(b.Reshape(x, {n, h * block, w * block, c}), 3, ChannelAxis(blocks.layout()))};
}

}  // namespace

constinit const CompositeDef kSpaceToBatch = {
    .name = "space_to_batch",
    .operands = SpaceToBatch::kOperands,
    .attributes = SpaceToBatch::kAttributes,
    .doc =
        R"(Pads the axes after the first with zeros, and cuts them into blocks of `block_shape`. The
elements at each place in the block become a batch of their own, and these batches follow one
another in row-major order of the places. A row of `paddings` is the amount before and after an axis.

(C1) The entries of `block_shape` are positive, and divide the padded sizes.
(C2) The rank of `x` is known, and is more than the length of `block_shape`.
(C3) `paddings` is int64, with a row of two for each entry of `block_shape`.)",
    .check = CheckBatchBlocks<SpaceToBatch>,
    .decompose = DecomposeSpaceToBatch,
};

constinit const CompositeDef kBatchToSpace = {
    .name = "batch_to_space",
    .operands = BatchToSpace::kOperands,
    .attributes = BatchToSpace::kAttributes,
    .doc =
        R"(The inverse of `space_to_batch`: interleaves batches into blocks, and then removes `crops` from
the two ends of each of those axes.

(C1) The entries of `block_shape` are positive, and their product divides the size of the first axis.
(C2) The rank of `x` is known, and is more than the length of `block_shape`.
(C3) `crops` is int64, with a row of two for each entry of `block_shape`.)",
    .check = CheckBatchBlocks<BatchToSpace>,
    .decompose = DecomposeBatchToSpace,
};

constinit const CompositeDef kSpaceToDepth = {
    .name = "space_to_depth",
    .operands = SpaceToDepth::kOperands,
    .attributes = SpaceToDepth::kAttributes,
    .doc =
        R"(Turns each square of `block_size` by `block_size` pixels into one pixel. Its channels are
ordered by the row in the square, then the column, then the old channel.

(C1) `x` has four axes, in the order that `layout` gives.
(C2) `block_size` is at least 2, and divides the height and the width.)",
    .check = CheckDepthBlocks<SpaceToDepth>,
    .decompose = DecomposeSpaceToDepth,
};

constinit const CompositeDef kDepthToSpace = {
    .name = "depth_to_space",
    .operands = DepthToSpace::kOperands,
    .attributes = DepthToSpace::kAttributes,
    .doc = R"(The inverse of `space_to_depth`.

(C1) `x` has four axes, in the order that `layout` gives.
(C2) `block_size` is at least 2, and its square divides the number of channels.)",
    .check = CheckDepthBlocks<DepthToSpace>,
    .decompose = DecomposeDepthToSpace,
};

}  // namespace inlet::composite

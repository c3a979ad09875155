#include "ops/composite/rules.h"
#include "ops/idioms/sampler.h"

namespace inlet::composite {
namespace {

constexpr DType kFloat = DType::kFloat32;

absl::Status CheckOneHot(Operands in, const Attributes& attributes) {
  const int64_t axis = OneHot(attributes).axis();
  INLET_REQUIRE(in[0].dtype() == DType::kInt64, "indices must be int64, not ",
                in[0].dtype());                                         // C1
  INLET_RETURN_IF_ERROR(CheckType(in[1], "depth", DType::kInt64, {}));  // C1
  INLET_REQUIRE(axis >= 0 && axis <= in[0].rank(), "cannot add axis ", axis, " to ",
                in[0].type());                                             // C2
  INLET_RETURN_IF_ERROR(CheckType(in[2], "on_value", in[2].dtype(), {}));  // C3
  return CheckType(in[3], "off_value", in[2].dtype(), {});                 // C3
}

Values DecomposeOneHot(core::Builder& b, Operands in, const Attributes& attributes) {
  const Value indices = in[0], depth = in[1], on_value = in[2], off_value = in[3];
  const int axis = static_cast<int>(OneHot(attributes).axis());
  const Value classes = idioms::AlongAxis(b, b.Iota(depth), axis, indices.rank() + 1);
  return {b.Select(b.Eq(b.ExpandDims(indices, {axis}), classes), on_value, off_value)};
}

absl::Status CheckCropAndResize(Operands in, const Attributes& /*unused*/) {
  INLET_RETURN_IF_ERROR(CheckType(in[0], "images", kFloat, Dims(4, kAnySize)));           // C1
  INLET_RETURN_IF_ERROR(CheckType(in[1], "boxes", kFloat, {kAnySize, 4}));                // C1
  INLET_RETURN_IF_ERROR(CheckType(in[2], "box_indices", DType::kInt32, {in[1].dim(0)}));  // C2
  return CheckType(in[3], "size", DType::kInt32, {2});                                    // C2
}

// [boxes, count]: evenly spaced coordinates from one edge of each box to the other, or its middle.
Value Grid(core::Builder& b, Value boxes, int axis, Dim size, Value count) {
  const Value from = b.SliceAxis(boxes, 1, axis, axis + 1);
  const Value to = b.SliceAxis(boxes, 1, axis + 2, axis + 3);
  const Value last = b.Scalar(size - 1, kFloat);
  const Value step = b.Div(b.Mul(b.Sub(to, from), last), b.Cast(b.Sub(count, 1), kFloat));
  return b.Select(b.Gt(count, 1),
                  b.Add(b.Mul(from, last), b.Mul(idioms::Ramp(b, count, kFloat), step)),
                  b.Mul(b.Mul(b.Add(from, to), 0.5), last));
}

Values DecomposeCropAndResize(core::Builder& b, Operands in, const Attributes& attributes) {
  const CropAndResize crop(attributes);
  const Value images = in[0], boxes = in[1], box_indices = in[2], size = in[3];
  const Value y = b.ExpandDims(Grid(b, boxes, 0, images.dim(1), b.Gather(size, 0)), {2});
  const Value x = b.ExpandDims(Grid(b, boxes, 1, images.dim(2), b.Gather(size, 1)), {1});
  const Value batch = idioms::AlongAxis(b, b.Cast(box_indices, DType::kInt64), 0, 3);
  idioms::Sampler sampler(b, images, batch, b.Scalar(0, kFloat));
  const Value crops =
      crop.method() == Interpolation::kNearest ? sampler.Nearest(y, x) : sampler.Bilinear(y, x);
  return {sampler.Inside(y, x, crops, crop.extrapolation_value())};
}

}  // namespace

constinit const CompositeDef kOneHot = {
    .name = "one_hot",
    .operands = OneHot::kOperands,
    .attributes = OneHot::kAttributes,
    .doc =
        R"(`indices` with a new `axis` of size `depth`. An element is `on_value` where its place along
that axis equals the index, and elsewhere `off_value`.

(C1) `indices` is int64, and `depth` is an int64 scalar.
(C2) The rank of `indices` is known, and `axis` is from 0 to that rank.
(C3) `on_value` and `off_value` are scalars of one dtype.)",
    .check = CheckOneHot,
    .decompose = DecomposeOneHot,
};

constinit const CompositeDef kCropAndResize = {
    .name = "crop_and_resize",
    .operands = CropAndResize::kOperands,
    .attributes = CropAndResize::kAttributes,
    .doc =
        R"(Samples each box, in the image that `box_indices` names, on a grid of `size` points from edge
to edge; a single point lies in the middle. A box is top, left, bottom and right, where 0 is the first
pixel and 1 the last. A point outside the image gives `extrapolation_value`. The result is
[count, size[0], size[1], channels].

(C1) `images` is float32 [batch, height, width, channels], and `boxes` is float32 [count, 4].
(C2) `box_indices` is int32 [count], and `size` is int32 [2].)",
    .check = CheckCropAndResize,
    .decompose = DecomposeCropAndResize,
};

}  // namespace inlet::composite

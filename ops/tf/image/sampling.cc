#include "ops/composite/composites.h"
#include "ops/idioms/sampler.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

// Operators that read images at computed coordinates.
namespace inlet::tf {
namespace {

constexpr DType kFloat = DType::kFloat32;

INLET_TF_OP(CropAndResize,
            "(image: T, boxes: float32, box_ind: int32, crop_size: int32) -> (crops: float32) "
            "{method: string = 'bilinear', extrapolation_value: float = 0.0}") {
  const std::string_view method = op.choice("method", {"bilinear", "nearest"});
  const double outside = op.attr("extrapolation_value").f();
  const Value boxes = op.EnsureShape(op.input("boxes"), {-1, 4});
  const Values operands = {op.Cast(op.input("image", 4), kFloat), boxes,
                           op.EnsureShape(op.input("box_ind"), {boxes.dim(0)}),
                           op.EnsureShape(op.input("crop_size"), {2})};
  return composite::Apply1(op, composite::kCropAndResize, operands,
                           {{"method", method}, {"extrapolation_value", outside}});
}

// Where a coordinate beyond an axis of `size` elements lands.
Value Extend(Lowering& op, std::string_view mode, Value place, Dim size) {
  if (mode == "CONSTANT") return place;
  const Value n = op.Scalar(size, kFloat), last = op.Sub(n, 1);
  const Value before = op.Lt(place, 0);
  Value moved = place;
  if (mode == "REFLECT") {
    const Value rest = op.Rem(op.Abs(place), op.Mul(n, 2));
    const Value back = op.Sub(op.Mul(n, 2), rest);
    moved = op.Select(before, op.Select(op.Gt(rest, n), back, op.Sub(rest, 1)),
                      op.Select(op.Ge(rest, n), op.Sub(back, 1), rest));
  } else if (mode == "WRAP") {
    // TensorFlow counts periods of n - 1 elements, but steps by n.
    const Value periods = op.Floor(op.Div(op.Abs(place), op.Max(last, 1)));
    moved = op.Select(before, op.Add(place, op.Mul(n, op.Add(periods, 1))),
                      op.Select(op.Gt(place, last), op.Sub(place, op.Mul(n, periods)), place));
  }
  return op.Clamp(moved, 0, last);
}

Results ProjectiveTransform(Lowering& op) {
  const bool nearest = op.choice("interpolation", {"NEAREST", "BILINEAR"}) == "NEAREST";
  const std::string_view mode = op.choice("fill_mode", {"CONSTANT", "REFLECT", "WRAP", "NEAREST"});
  const Value images = op.input("images", 4);
  const Value fill = op.has_input("fill_value") ? op.Cast(op.input("fill_value", 0), images.dtype())
                                                : op.Scalar(0, images.dtype());
  const Value sizes = op.EnsureShape(op.input("output_shape"), {2});
  const Value row = RampColumn(op, op.Gather(sizes, 0), kFloat);
  const Value column = Ramp(op, op.Gather(sizes, 1), kFloat);
  const Value transforms = op.Broadcast(op.input("transforms", 2), {images.dim(0), 8});
  const Values t = op.Split(op.ExpandDims(transforms, {2}), 1, 8);
  const auto affine = [&](Value a, Value b, Operand c) {
    return op.Add(op.Add(op.Mul(a, column), op.Mul(b, row)), c);
  };
  const Value depth = affine(t[6], t[7], 1);
  const Value x = Extend(op, mode, op.Div(affine(t[0], t[1], t[2]), depth), images.dim(2));
  const Value y = Extend(op, mode, op.Div(affine(t[3], t[4], t[5]), depth), images.dim(1));
  idioms::Sampler sampler(op, images, AlongAxis(op, op.Iota(images.dim(0)), 0, 3), fill);
  const Value seen =
      nearest ? sampler.Nearest(y, x) : op.Cast(sampler.Bilinear(y, x), images.dtype());
  return op.Select(op.ExpandDims(op.Eq(depth, 0), {3}), fill, seen);
}

INLET_TF_OP_WITH(
    ImageProjectiveTransformV2,
    "(images: dtype, transforms: float32, output_shape: int32) -> (transformed_images: dtype) "
    "{interpolation: string, fill_mode: string = 'CONSTANT'}",
    ProjectiveTransform);
INLET_TF_OP_WITH(
    ImageProjectiveTransformV3,
    "(images: dtype, transforms: float32, output_shape: int32, fill_value: float32) -> "
    "(transformed_images: dtype) {interpolation: string, fill_mode: string = 'CONSTANT'}",
    ProjectiveTransform);

// The first row or column of each glimpse, along an axis of `size`.
Value GlimpseStart(Lowering& op, Value offset, Dim size, Value length) {
  const bool centered = op.attr("centered").b(), normalized = op.attr("normalized").b();
  const Value whole = op.Scalar(size, kFloat), half = op.Div(whole, 2);
  if (normalized) offset = op.Mul(offset, whole);
  // The first version always counts from the glimpse's centre, and halves an offset in pixels too.
  const bool is_first = op.name() == "ExtractGlimpse";
  if (centered) offset = op.Add(normalized || is_first ? op.Div(offset, 2) : offset, half);
  if (is_first || (normalized && centered))
    offset = op.Sub(offset, op.Div(op.Cast(length, kFloat), 2));
  return op.Cast(offset, DType::kInt64);
}

INLET_TF_OP(ExtractGlimpseV2,
            "(input: float32, size: int32, offsets: float32) -> (glimpse: float32) {centered: bool "
            "= true, normalized: bool = true, uniform_noise: bool = true, noise: string = "
            "'uniform'} # With noise, a glimpse must lie inside the image.") {
  Value x = op.input("input", 4);
  const Value offsets = op.EnsureShape(op.input("offsets"), {x.dim(0), 2});
  const Values sizes = AsIndices(op, op.input("size"), 2);
  const bool is_uniform = op.attr("uniform_noise").b();
  const bool is_zero = op.attr("noise").s() == "zero" && !is_uniform;
  for (int axis = 1; axis <= 2; ++axis) {
    const Value start =
        GlimpseStart(op, op.SliceAxis(offsets, 1, axis - 1, axis), x.dim(axis), sizes[axis - 1]);
    const Value wanted = op.Add(start, op.Iota(sizes[axis - 1]));
    const Value nearest = op.Clamp(wanted, 0, x.dim(axis) - 1), inside = op.Eq(wanted, nearest);
    if (!is_zero) Check(op, inside, "filling a glimpse with noise is not supported");
    x = op.Select(op.ExpandDims(inside, {3 - axis, 3}), op.Gather(x, nearest, axis, 1), 0);
  }
  return x;
}
INLET_TF_OP_WITH(ExtractGlimpse,
                 "(input: float32, size: int32, offsets: float32) -> (glimpse: float32) {centered: "
                 "bool = true, normalized: bool = true, uniform_noise: bool = true, noise: string "
                 "= 'uniform'} # With noise, a glimpse must lie inside the image.",
                 LowerExtractGlimpseV2);

}  // namespace
}  // namespace inlet::tf

#include <limits>
#include <numbers>

#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

constexpr DType kFloat = DType::kFloat32;

core::Coordinates ReadCoordinates(Lowering& op) {
  const bool corners = op.attr("align_corners").b(), centers = op.attr("half_pixel_centers").b();
  op.Require(!corners || !centers, "align_corners and half_pixel_centers exclude each other");
  using enum core::Coordinates;
  return corners ? kAlignCorners : centers ? kHalfPixel : kAsymmetric;
}

Value Resize(Lowering& op, Choice<core::ResizeMethod> method) {
  return op.Resize(op.Cast(op.input("images"), op.result_dtype()), op.input("size", 1), method,
                   ReadCoordinates(op));
}

INLET_TF_OP(ResizeNearestNeighbor,
            "(images: T, size: int32) -> (resized_images: T) {align_corners: bool = false, "
            "half_pixel_centers: bool = false}") {
  return Resize(op, "nearest");
}

INLET_TF_OP(ResizeBilinear,
            "(images: T, size: int32) -> (resized_images: float32) {align_corners: bool = false, "
            "half_pixel_centers: bool = false}") {
  return Resize(op, "linear");
}

INLET_TF_OP(ResizeBicubic,
            "(images: T, size: int32) -> (resized_images: float32) {align_corners: bool = false, "
            "half_pixel_centers: bool = false}") {
  return Resize(op, "cubic");
}

// Each element along an axis of the result is a weighted sum. Both are [elements, terms].
struct WeightedSums {
  Value indices, weights;
};

// Gives each of `size` elements along an axis its share of the gradients of those sums.
Value SpreadSums(Lowering& op, Value gradient, int axis, Dim size, const WeightedSums& sums) {
  const Value rows = op.MoveAxis(gradient, axis, 0);
  const Value weight = AppendAxes(op, op.Cast(sums.weights, rows.dtype()), 5);
  // A NaN stays away from the elements that have no part in its sum.
  const Value terms = op.Select(op.Eq(weight, 0), 0, op.Mul(op.ExpandDims(rows, {1}), weight));
  const Value zeros = op.Full(Joined({{size}, DimsOf(rows, 1)}), 0, rows.dtype());
  const Value sources = op.Clamp(op.Cast(sums.indices, DType::kInt64), 0, size - 1);
  return op.MoveAxis(ScatterRows(op, zeros, sources, terms, "add"), 0, axis);
}

// A sum reads only the elements within `reach` of the nearest one, and their indices leave distinct
// remainders. Resizing a mark on all elements of one remainder thus shows the weight of that term.
Value ResizeBackwards(Lowering& op, Choice<core::ResizeMethod> method, int reach, Value sizes) {
  Value x = op.Cast(op.input("grads", 4), WorkingDType(op.result_dtype()));
  const int count = 2 * reach + 1;
  for (int axis = 1; axis <= 2; ++axis) {
    const auto resize = [&](Value columns, Choice<core::ResizeMethod> how) {
      const Value image = op.ExpandDims(columns, {0, 2});
      return op.Squeeze(op.Resize(image, {x.dim(axis), 1}, how, ReadCoordinates(op)), {0, 2});
    };
    const Value all = RampColumn(op, op.Gather(sizes, axis - 1));
    const Value marks = op.Cast(op.Eq(op.Mod(all, count), op.Iota(count)), kFloat);
    const Value indices = op.Add(resize(all, "nearest"), op.Sub(op.Iota(count), reach));
    const Value weights = op.Gather(resize(marks, method), op.Mod(indices, count), 1, 1);
    x = SpreadSums(op, x, axis, all.dim(0), {indices, weights});
  }
  return op.Cast(x, op.result_dtype());
}

INLET_TF_OP(ResizeNearestNeighborGrad,
            "(grads: T, size: int32) -> (output: T) {align_corners: bool = false, "
            "half_pixel_centers: bool = false}") {
  return ResizeBackwards(op, "nearest", 0, op.EnsureShape(op.input("size"), {2}));
}

constexpr std::string_view kResizeGradient =
    "(grads: float32, original_image: T) -> (output: T) {align_corners: bool = false, "
    "half_pixel_centers: bool = false}";

INLET_TF_OP(ResizeBilinearGrad, kResizeGradient) {
  return ResizeBackwards(op, "linear", 1, op.Vector(DimsOf(op.input("original_image", 4), 1, 3)));
}

INLET_TF_OP(ResizeBicubicGrad, kResizeGradient) {
  return ResizeBackwards(op, "cubic", 2, op.Vector(DimsOf(op.input("original_image", 4), 1, 3)));
}

// Resizes the height and then the width of the input `images` to the input `size`. `terms` gets 0
// or 1, and the old and the new size. An index past the end stands for the last element.
Value Resample(Lowering& op, absl::FunctionRef<WeightedSums(int, Value, Value)> terms) {
  Value x = op.Cast(op.input("images", 4), kFloat);
  const Value sizes = op.EnsureShape(op.input("size"), {2});
  for (int axis = 1; axis <= 2; ++axis) {
    const auto [indices, weights] =
        terms(axis - 1, op.Scalar(x.dim(axis), kFloat), op.Gather(sizes, axis - 1));
    const Value read = op.Gather(x, op.Min(op.Cast(indices, DType::kInt64), x.dim(axis) - 1), axis);
    const Value weight = op.ExpandDims(weights, axis == 1 ? Ints{2, 3} : Ints{2});
    // A NaN stays out of the sums that it has no part in.
    x = op.Reduce("sum", op.Select(op.Eq(weight, 0), 0, op.Mul(read, weight)), {axis + 1});
  }
  return x;
}

INLET_TF_OP(ResizeArea,
            "(images: T, size: int32) -> (resized_images: float32) {align_corners: bool = false}") {
  const bool corners = op.attr("align_corners").b();
  return Resample(op, [&](int, Value from, Value count) -> WeightedSums {
    const Value to = op.Cast(count, kFloat);
    const Value less = op.Cast(op.And(corners, op.Gt(to, 1)), kFloat);
    const Value scale = op.Div(op.Sub(from, less), op.Sub(to, less));
    const Value i = RampColumn(op, count, kFloat);
    const Value begin = op.Mul(i, scale), end = op.Mul(op.Add(i, 1), scale);
    const Value span = op.Add(op.Cast(op.Ceil(scale), DType::kInt64), 1);
    const Value indices = op.Add(op.Floor(begin), Ramp(op, span, kFloat));
    const Value covered = op.Sub(op.Min(op.Add(indices, 1), end), op.Max(indices, begin));
    return {indices, op.Div(op.Relu(covered), scale)};
  });
}

double Radius(std::string_view kernel) {
  if (kernel == "lanczos5") return 5;
  if (kernel == "lanczos3") return 3;
  if (kernel == "keyscubic" || kernel == "mitchellcubic") return 2;
  return kernel == "gaussian" ? 1.5 : 1;
}

// The weight at the distance `d`, which is less than the kernel's radius.
Value Weight(Lowering& op, std::string_view kernel, Value d) {
  const auto cubic = [&](double a, double b, double c, double e) {
    return op.Add(op.Mul(op.Add(op.Mul(op.Add(op.Mul(d, a), b), d), c), d), e);
  };
  if (kernel == "triangle") return op.Sub(1, d);
  if (kernel == "box") return op.Mul(op.Add(op.Sign(op.Sub(0.5, d)), 1), 0.5);
  if (kernel == "gaussian") return op.Exp(op.Mul(op.Square(d), -2));
  if (kernel == "keyscubic") {
    return op.Select(op.Lt(d, 1), cubic(1.5, -2.5, 0, 1), cubic(-0.5, 2.5, -4, 2));
  }
  if (kernel == "mitchellcubic") {
    return op.Select(op.Lt(d, 1), cubic(7. / 6, -2, 0, 8. / 9),
                     cubic(-7. / 18, 2, -10. / 3, 16. / 9));
  }
  const auto sinc = [&](Value angle) { return op.Div(op.Sin(angle), angle); };
  const Value angle = op.Mul(d, std::numbers::pi);
  return op.Select(op.Le(d, 1e-3), 1, op.Mul(sinc(angle), sinc(op.Div(angle, Radius(kernel)))));
}

// The terms for resizing height (0) or width (1) from `from` to `count` elements.
WeightedSums KernelTerms(Lowering& op, int axis, Value from, Value count) {
  const std::string_view kernel =
      op.choice("kernel_type", {"lanczos1", "lanczos3", "lanczos5", "gaussian", "box", "triangle",
                                "keyscubic", "mitchellcubic"});
  const bool antialias = op.attr("antialias").b();
  const Value step = op.Div(1, op.Gather(op.input("scale", 1), axis));
  const Value shift = op.Mul(step, op.Gather(op.input("translation", 1), axis));
  const Value centre = op.Sub(op.Mul(op.Add(RampColumn(op, count, kFloat), 0.5), step), shift);
  const Value stretch = antialias ? op.Max(step, 1) : op.Scalar(1, kFloat);
  const Value reach = op.Mul(stretch, Radius(kernel));
  const Value span = op.Cast(op.Min(op.Add(op.Mul(op.Ceil(reach), 2), 1), from), DType::kInt64);
  const Value first = op.Clamp(op.Ceil(op.Sub(op.Sub(centre, reach), 0.5)), 0, from);
  const Value indices = op.Add(first, Ramp(op, span, kFloat));
  const Value d = op.Abs(op.Mul(op.Sub(op.Add(indices, 0.5), centre), op.Div(1, stretch)));
  const Value counts = op.And(op.Lt(d, Radius(kernel)), op.Lt(indices, from));
  const Value weights = op.Select(counts, Weight(op, kernel, d), 0);
  const Value total = op.Reduce("sum", weights, {1}, true);
  const Value sampled = op.And(op.And(op.Ge(centre, 0), op.Le(centre, from)),
                               op.Ge(op.Abs(total), 1000.0 * std::numeric_limits<float>::min()));
  return {indices, op.Select(sampled, op.Div(weights, total), 0)};
}

INLET_TF_OP(ScaleAndTranslate,
            "(images: T, size: int32, scale: float32, translation: float32) -> (resized_images: "
            "float32) {kernel_type: string = 'lanczos3', antialias: bool = true}") {
  return Resample(
      op, [&](int axis, Value from, Value count) { return KernelTerms(op, axis, from, count); });
}

INLET_TF_OP(ScaleAndTranslateGrad,
            "(grads: T, original_image: T, scale: float32, translation: float32) -> (output: T) "
            "{kernel_type: string = 'lanczos3', antialias: bool = true}") {
  Value x = op.input("grads", 4);
  for (int axis = 1; axis <= 2; ++axis) {
    const Dim size = op.input("original_image", 4).dim(axis);
    const Value from = op.Scalar(size, kFloat), count = op.Materialize(x.dim(axis));
    x = SpreadSums(op, x, axis, size, KernelTerms(op, axis - 1, from, count));
  }
  return x;
}

}  // namespace
}  // namespace inlet::tf

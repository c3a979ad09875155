// Convolutions, pools, dense layers and normalizations.

#include "ops/idioms/idioms.h"
#include "ops/tflite/lowering.h"

namespace inlet::tflite {
namespace {

using core::FilterLayout;

// `axes` has the last letters of the options, such as "hw".
core::Window WindowOf(Lowering& op, std::string_view axes) {
  core::Window window = {.same = op.option("padding").s() == "SAME"};
  for (const char axis : axes) {
    const std::string dilation = std::string("dilation_") + axis;
    window.strides.push_back(op.option(std::string("stride_") + axis).i());
    window.dilations.push_back(op.has_option(dilation) ? op.option(dilation).i() : 1);
  }
  return window;
}

// Null if there is none.
Value Bias(Lowering& op) {
  const Value bias = op.input("bias");
  return bias ? idioms::Flatten(op, bias) : bias;
}

// Of a filter [outputs, height, width, inputs]. Where only axes of size 1 move, the result is a
// reshape, which shares the file's bytes.
Value OutputFirst(Lowering& op, Value filter) {
  if (filter.dim(3) != 1 && filter.dim(1) * filter.dim(2) != 1) {
    return op.Transpose(filter, {0, 3, 1, 2});
  }
  return op.Reshape(filter, {filter.dim(0), filter.dim(3), filter.dim(1), filter.dim(2)});
}

INLET_TFLITE_OP(CONV_2D, "(input, filter, bias?) {Conv2DOptions}", kReal) {
  const Value x = op.input("input"), filter = op.EnsureRank(op.input("filter"), 4);
  const Dim groups = FloorDiv(x.dim(3), filter.dim(3));
  return {op.Conv(x, OutputFirst(op, filter), WindowOf(op, "hw"),
                  groups.is_static() && groups.value() > 1 ? groups.value() : 1, Bias(op),
                  FilterLayout::kOutputFirst)};
}

// The filter is [1, height, width, outputs]. The kernel goes by the shapes, and some files have a
// wrong `depth_multiplier`.
INLET_TFLITE_OP(DEPTHWISE_CONV_2D, "(input, filter, bias?) {DepthwiseConv2DOptions}", kReal) {
  const Value x = op.input("input"), filter = op.EnsureShape(op.input("filter"), {1, -1, -1, -1});
  const Dim groups =
      x.dim(3).is_static() ? x.dim(3) : FloorDiv(filter.dim(3), op.option("depth_multiplier").i());
  if (!groups.is_static()) return op.Unsupported("an unknown number of depthwise channels");
  return {op.Conv(x, op.Reshape(filter, {filter.dim(1), filter.dim(2), 1, filter.dim(3)}),
                  WindowOf(op, "hw"), groups.value(), Bias(op))};
}

INLET_TFLITE_OP(CONV_3D, "(input, filter, bias?) {Conv3DOptions}", kReal) {
  return {op.Conv(op.input("input"), op.input("filter"), WindowOf(op, "dhw"), 1, Bias(op))};
}

Values ConvolveBackwards(Lowering& op, Value filter, std::string_view axes) {
  const int64_t rank = std::ssize(axes) + 2;
  const Value sizes = op.SliceAxis(op.EnsureShape(op.input("shape"), {rank}), 0, 1, rank - 1);
  return {op.ConvTranspose(op.input("input"), filter, sizes, WindowOf(op, axes), 1, Bias(op))};
}

INLET_TFLITE_OP(TRANSPOSE_CONV, "(shape, filter, input, bias?) {TransposeConvOptions}", kReal) {
  return ConvolveBackwards(op, op.Transpose(op.input("filter"), {1, 2, 0, 3}), "hw");
}

INLET_TFLITE_OP(CONV_3D_TRANSPOSE, "(shape, filter, input, bias?) {Conv3DOptions}", kReal) {
  return ConvolveBackwards(op, op.input("filter"), "dhw");
}

Value Pooled(Lowering& op, core::PoolKind kind, Value x) {
  return op.Pool(kind, x, {op.option("filter_height").i(), op.option("filter_width").i()},
                 WindowOf(op, "hw"));
}

INLET_TFLITE_OP(AVERAGE_POOL_2D, "(x) {Pool2DOptions}", kCopied) {
  return {Pooled(op, core::PoolKind::kAverage, op.input("x"))};
}

INLET_TFLITE_OP(MAX_POOL_2D, "(x) {Pool2DOptions}", kCopied) {
  return {Pooled(op, core::PoolKind::kMax, op.input("x"))};
}

INLET_TFLITE_OP(L2_POOL_2D, "(x) {Pool2DOptions}", kReal) {
  return {op.Sqrt(Pooled(op, core::PoolKind::kAverage, op.Square(op.input("x"))))};
}

// Unlike TensorFlow's, it gives integers for integers.
INLET_TFLITE_OP(RESIZE_BILINEAR, "(x, size) {ResizeBilinearOptions}", kCopied) {
  const DType dtype = op.input("x").dtype();
  const Value y = op.TensorFlow("ResizeBilinear", {op.input("x"), op.input("size")})[0];
  return {IsInteger(dtype) ? op.Cast(op.Floor(op.Add(y, 0.5)), dtype) : y};
}

INLET_TFLITE_OP_AS(RESIZE_NEAREST_NEIGHBOR, "(x, size) {ResizeNearestNeighborOptions}", kCopied,
                   "ResizeNearestNeighbor");

INLET_TFLITE_OP(FULLY_CONNECTED,
                "(input, weights, bias?) {FullyConnectedOptions} # No shuffled weights.", kReal) {
  if (op.option("weights_format").s() != "DEFAULT") return op.Unsupported("shuffling the weights");
  const Value weights = op.EnsureRank(op.input("weights"), 2), bias = Bias(op);
  const bool keeps_rank = op.option("keep_num_dims").b();
  const Value x = op.input("input");
  const Value rows = keeps_rank && x.rank() != 1 ? x : op.Reshape(x, {-1, weights.dim(1)});
  Value y = op.MatMul(rows, weights, false, true);
  if (bias) y = op.Add(y, op.EnsureShape(bias, {weights.dim(0)}));
  return {keeps_rank && x.rank() == 1 ? op.Squeeze(y, {0}) : y};
}

INLET_TFLITE_OP_AS(BATCH_MATMUL, "(input, weights) {BatchMatMulOptions}", kReal, "BatchMatMulV2");

INLET_TFLITE_OP(SOFTMAX, "(x) {SoftmaxOptions}", kReal) {
  const double beta = op.option("beta").f();
  return op.TensorFlow("Softmax", {beta == 1 ? op.input("x") : op.Mul(op.input("x"), beta)});
}

INLET_TFLITE_OP_AS(LOG_SOFTMAX, "(x)", kReal, "LogSoftmax");
INLET_TFLITE_OP_AS(LOCAL_RESPONSE_NORMALIZATION, "(x) {LocalResponseNormalizationOptions}", kReal,
                   "LRN");

INLET_TFLITE_OP(L2_NORMALIZATION, "(x) {L2NormOptions}", kReal) {
  const Value x = op.input("x");
  const Value norm = op.Sqrt(op.Reduce("sum", op.Square(x), {-1}, /*keep_dims=*/true));
  return {op.Div(x, op.Max(norm, 1e-6))};
}

}  // namespace
}  // namespace inlet::tflite

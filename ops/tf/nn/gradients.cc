// The gradients of activations and normalizations, which a model that differentiates itself holds.

#include "ops/tf/idioms/idioms.h"
#include "ops/tf/nn/layers.h"

namespace inlet::tf {
namespace {

// The activation's operand or result.
Value Features(Lowering& op) { return EnsureShapeOf(op, op.input(1), op.input("gradients")); }

Value Where(Lowering& op, Value passes) {
  return op.Mul(op.input("gradients"), op.Cast(passes, op.result_dtype()));
}

constexpr std::string_view kOfFeatures = "(gradients: T, features: T) -> (backprops: T)";
constexpr std::string_view kOfOutputs = "(gradients: T, outputs: T) -> (backprops: T)";

INLET_TF_OP(ReluGrad, kOfFeatures) { return Where(op, op.Gt(Features(op), 0)); }

INLET_TF_OP(Relu6Grad, kOfFeatures) {
  const Value x = Features(op);
  return Where(op, op.And(op.Gt(x, 0), op.Lt(x, 6)));
}

INLET_TF_OP(
    LeakyReluGrad,
    "(gradients: T, features: T) -> (backprops: T) {alpha: float = 0.2, T: type = float32}") {
  const Value gradient = op.input("gradients");
  return op.Select(op.Gt(Features(op), 0), gradient, op.Mul(gradient, op.attr("alpha").f()));
}

INLET_TF_OP(EluGrad, kOfOutputs) {
  const Value y = Features(op);
  return op.Mul(op.input("gradients"), op.Select(op.Lt(y, 0), op.Add(y, 1), 1));
}

INLET_TF_OP(SeluGrad, kOfOutputs) {
  constexpr double kScale = 1.0507009873554805, kScaledAlpha = 1.7580993408473768;
  const Value y = Features(op);
  return op.Mul(op.input("gradients"), op.Select(op.Lt(y, 0), op.Add(y, kScaledAlpha), kScale));
}

INLET_TF_OP(SoftplusGrad, kOfFeatures) {
  return op.Div(op.input("gradients"), op.Add(op.Exp(op.Neg(Features(op))), 1));
}

INLET_TF_OP(SoftsignGrad, kOfFeatures) {
  return op.Div(op.input("gradients"), op.Square(op.Add(op.Abs(Features(op)), 1)));
}

INLET_TF_OP(BiasAddGrad, "(out_backprop: T) -> (output: T) {data_format: string = 'NHWC'}") {
  const Value gradient = op.input("out_backprop");
  const int rank = op.Rank(gradient);
  op.Require(rank >= 2, "out_backprop must have at least two axes, but is ", gradient.type());
  return op.Reduce("sum", gradient, OtherAxes({ChannelsFirst(op, 2) ? 1 : rank - 1}, rank));
}

// The reserve spaces hold the mean and the variance. In training those depend on x too.
Results BatchNormGradient(Lowering& op) {
  const std::string_view format = op.choice("data_format", {"NHWC", "NCHW", "NDHWC", "NCDHW"});
  const int rank = static_cast<int>(format.size()), axis = format[1] == 'C' ? 1 : rank - 1;
  const DType dtype = op.result_dtype(1);
  const Value x = op.Cast(op.input("x", rank), dtype);
  const Value dy = EnsureShapeOf(op, op.Cast(op.input("y_backprop"), dtype), x);
  const auto parameter = [&](std::string_view name) {
    return op.EnsureShape(op.Cast(op.input(name), dtype), {x.dim(axis)});
  };
  const auto spread = [&](Value vector) { return AlongAxis(op, vector, axis, rank); };
  const Value inverse = op.Rsqrt(op.Add(parameter("reserve_space_2"), op.attr("epsilon").f()));
  const Value normalized = op.Mul(op.Sub(x, spread(parameter("reserve_space_1"))), spread(inverse));
  const Ints others = OtherAxes({axis}, rank);
  const Value of_scale = op.Reduce("sum", op.Mul(dy, normalized), others);
  const Value of_offset = op.Reduce("sum", dy, others);
  Value dx = dy;
  if (op.attr("is_training").b()) {
    const Dim count = Product(DimsAt(x, others));
    dx = op.Sub(dy, op.Div(op.Add(spread(of_offset), op.Mul(normalized, spread(of_scale))), count));
  }
  dx = op.Mul(dx, spread(op.Mul(parameter("scale"), inverse)));
  const Value nothing = op.Full({0}, 0, dtype);
  return {op.Cast(dx, op.result_dtype()), of_scale, of_offset, nothing, nothing};
}

#define INLET_BATCH_NORM_ATTRIBUTES \
  " {epsilon: float = 0.0001, data_format: string = 'NHWC', is_training: bool = true}"
INLET_TF_OP_WITH(FusedBatchNormGrad,
                 "(y_backprop: T, x: T, scale: T, reserve_space_1: T, reserve_space_2: T) -> "
                 "(x_backprop: T, scale_backprop: T, offset_backprop: T, reserve_space_3: T, "
                 "reserve_space_4: T)" INLET_BATCH_NORM_ATTRIBUTES,
                 BatchNormGradient);
INLET_TF_OP_WITH(FusedBatchNormGradV2,
                 "(y_backprop: T, x: T, scale: float32, reserve_space_1: U, reserve_space_2: U) -> "
                 "(x_backprop: T, scale_backprop: U, offset_backprop: U, reserve_space_3: U, "
                 "reserve_space_4: U)" INLET_BATCH_NORM_ATTRIBUTES,
                 BatchNormGradient);
INLET_TF_OP_WITH(FusedBatchNormGradV3,
                 "(y_backprop: T, x: T, scale: float32, reserve_space_1: U, reserve_space_2: U, "
                 "reserve_space_3: U) -> (x_backprop: T, scale_backprop: U, offset_backprop: U, "
                 "reserve_space_4: U, reserve_space_5: U)" INLET_BATCH_NORM_ATTRIBUTES,
                 BatchNormGradient);

// Each element takes part in the norms of the channels around it.
INLET_TF_OP(LRNGrad,
            "(input_grads: T, input_image: T, output_image: T) -> (output: T) {depth_radius: int = "
            "5, bias: float = 1.0, alpha: float = 1.0, beta: float = 0.5, T: type = float32}") {
  const Value x = op.input("input_image", 4), dy = EnsureShapeOf(op, op.input("input_grads"), x);
  const int64_t radius = op.attr("depth_radius").i();
  const double alpha = op.attr("alpha").f(), beta = op.attr("beta").f();
  const auto around = [&](Value terms) {
    const core::Window window = {.strides = {1}, .pad_low = {radius}, .pad_high = {radius}};
    const Value rows = op.Reshape(terms, {Product(DimsOf(x, 0, 3)), x.dim(3), 1});
    const Value ones = op.Full({Dim(radius) * 2 + 1, 1, 1}, 1, x.dtype());
    return op.Reshape(op.Conv(rows, ones, window), x.dims());
  };
  const Value norm = op.Add(op.Mul(around(op.Square(x)), alpha), op.attr("bias").f());
  const Value shared = around(op.Div(op.Mul(dy, op.input("output_image")), norm));
  return op.Sub(op.Mul(dy, op.Pow(norm, -beta)), op.Mul(op.Mul(x, shared), 2 * alpha * beta));
}

}  // namespace
}  // namespace inlet::tf

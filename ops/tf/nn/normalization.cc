#include "ops/composite/composites.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/nn/layers.h"

namespace inlet::tf {
namespace {

// `vector` must have an element for each channel: a single one does not broadcast.
Value PerChannel(Lowering& op, Value vector, Dim channels) {
  vector = op.EnsureRank(vector, 1);
  op.Require(!ProvablyDifferent(vector.dim(0), channels), "the input has ", channels,
             " channels, but a parameter has the type ", vector.type());
  return vector;
}

}  // namespace

Value AddBias(Lowering& op, Value x, Value bias, bool channels_first) {
  op.Require(x.rank() < 0 || x.rank() >= 2, "the input must have at least two axes, but is ",
             x.type());
  bias = PerChannel(op, bias, x.dim(channels_first ? 1 : -1));
  return op.Add(x, channels_first ? AlongAxis(op, bias, 1, op.Rank(x)) : bias);
}

Value BatchNorm(Lowering& op, Value x, absl::Span<const Value> parameters, int axis,
                double epsilon) {
  Values operands = {x};
  for (const Value parameter : parameters)
    operands.push_back(PerChannel(op, parameter, x.dim(axis)));
  return composite::Apply1(op, composite::kBatchNorm, operands,
                           {{"axis", axis}, {"epsilon", epsilon}});
}

namespace {

INLET_TF_OP(BiasAdd, "(value: T, bias: T) -> (output: T) {data_format: string = 'NHWC'}") {
  return AddBias(op, op.input("value"), op.input("bias"), ChannelsFirst(op, 2));
}

INLET_TF_OP(BiasAddV1, "(value: T, bias: T) -> (output: T)") {
  return AddBias(op, op.input("value"), op.input("bias"), false);
}

// Normalizes by the batch's own statistics. Gives the first five results of FusedBatchNorm.
Values BatchNormInTraining(Lowering& op, Value x, int axis, double epsilon, double factor) {
  const Ints others = OtherAxes({axis}, x.rank());
  const Value mean = op.Reduce("mean", x, others);
  const Value centred = op.Sub(x, AlongAxis(op, mean, axis, x.rank()));
  const Value variance = op.Reduce("mean", op.Square(centred), others);
  // Not the composite: Keras 2 normalizes layers this way, and a pass looks for that arithmetic.
  const Value y = composite::kBatchNorm.decompose(
      op,
      {x, PerChannel(op, op.input("scale"), x.dim(axis)),
       PerChannel(op, op.input("offset"), x.dim(axis)), mean, variance},
      {{"axis", axis}, {"epsilon", epsilon}})[0];
  const auto running = [&](std::string_view name, Value current) {
    if (factor == 1) return current;
    const Value old = PerChannel(op, op.input(name), x.dim(axis));
    return op.Add(op.Mul(old, 1 - factor), op.Mul(current, factor));
  };
  const Value n = op.Scalar(Product(DimsAt(x, others)), x.dtype());
  const Value unbiased = op.Mul(variance, op.Div(n, op.Max(op.Sub(n, 1), 1)));
  return {y, running("mean", mean), running("variance", unbiased), mean, variance};
}

Values FusedBatchNormResults(Lowering& op) {
  const std::string_view format = op.choice("data_format", {"NHWC", "NCHW", "NDHWC", "NCDHW"});
  const int spatial_rank = format == "NDHWC" || format == "NCDHW" ? 3 : 2;
  const int axis = ChannelsFirst(op, spatial_rank) ? 1 : spatial_rank + 1;
  const Value x = op.Cast(op.input("x", spatial_rank + 2), op.result_dtype(1));
  const double epsilon = op.attr("epsilon").f();
  const double factor = op.attr("exponential_avg_factor").f();
  Values results;
  if (op.attr("is_training").b()) {
    results = BatchNormInTraining(op, x, axis, epsilon, factor);
  } else {
    const Value mean = op.input("mean", 1), variance = op.input("variance", 1);
    const Value y =
        BatchNorm(op, x, {op.input("scale"), op.input("offset"), mean, variance}, axis, epsilon);
    results = {y, mean, variance, mean, variance};
  }
  results[0] = op.Cast(results[0], op.result_dtype());
  // Only a GPU puts anything in the third reserve space.
  if (op.result_count() > 5) {
    results.push_back(op.needs_result(5) ? op.Scalar(0, x.dtype()) : Value());
  }
  return results;
}

INLET_TF_OP(
    FusedBatchNorm,
    "(x: T, scale: T, offset: T, mean: T, variance: T) -> (y: T, batch_mean: T, batch_variance: T, "
    "reserve_space_1: T, reserve_space_2: T) {epsilon: float = 0.0001, exponential_avg_factor: "
    "float = 1.0, data_format: string = 'NHWC', is_training: bool = true}") {
  return FusedBatchNormResults(op);
}

INLET_TF_OP(
    FusedBatchNormV2,
    "(x: T, scale: U, offset: U, mean: U, variance: U) -> (y: T, batch_mean: U, batch_variance: U, "
    "reserve_space_1: U, reserve_space_2: U) {epsilon: float = 0.0001, exponential_avg_factor: "
    "float = 1.0, data_format: string = 'NHWC', is_training: bool = true}") {
  return FusedBatchNormResults(op);
}

INLET_TF_OP(FusedBatchNormV3,
            "(x: T, scale: U, offset: U, mean: U, variance: U) -> (y: T, batch_mean: U, "
            "batch_variance: U, reserve_space_1: U, reserve_space_2: U, reserve_space_3: U) "
            "{epsilon: float = 0.0001, exponential_avg_factor: float = 1.0, data_format: string = "
            "'NHWC', is_training: bool = true}") {
  return FusedBatchNormResults(op);
}

INLET_TF_OP(_FusedBatchNormEx,
            "(x: T, scale: U, offset: U, mean: U, variance: U, side_input: num_side_inputs * T) -> "
            "(y: T, batch_mean: U, batch_variance: U, reserve_space_1: U, reserve_space_2: U, "
            "reserve_space_3: U) {epsilon: float = 0.0001, exponential_avg_factor: float = 1.0, "
            "num_side_inputs: int = 0, activation_mode: string = 'Identity', data_format: string = "
            "'NHWC', is_training: bool = true}") {
  Values results = FusedBatchNormResults(op);
  for (const Value side : op.inputs("side_input")) results[0] = op.Add(results[0], side);
  results[0] = Activate(op, op.choice("activation_mode", {"Identity", "Relu"}), results[0]);
  return results;
}

INLET_TF_OP(BatchNormWithGlobalNormalization,
            "(t: T, m: T, v: T, beta: T, gamma: T) -> (result: T) {variance_epsilon: float, "
            "scale_after_normalization: bool}") {
  const Value gamma = op.input("gamma", 1);
  const Value scale = op.attr("scale_after_normalization").b() ? gamma : op.FullLike(gamma, 1);
  return BatchNorm(op, op.input("t", 4), {scale, op.input("beta"), op.input("m"), op.input("v")}, 3,
                   op.attr("variance_epsilon").f());
}

INLET_TF_OP(LRN,
            "(input: T) -> (output: T) {depth_radius: int = 5, bias: float = 1.0, alpha: float = "
            "1.0, beta: float = 0.5, T: type = float32}") {
  return composite::Apply1(op, composite::kLrn, {op.input("input", 4)},
                           {{"depth_radius", op.attr("depth_radius")},
                            {"bias", op.attr("bias")},
                            {"alpha", op.attr("alpha")},
                            {"beta", op.attr("beta")}});
}

}  // namespace
}  // namespace inlet::tf

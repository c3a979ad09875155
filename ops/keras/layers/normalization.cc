#include "ops/keras/idioms.h"

namespace inlet::keras {
namespace {

// These layers compute 16-bit floats in 32 bits. Keras 2 first rounds the input to 16.
Masked WideInput(Lowering& op, bool is_rounded) {
  const auto [x, mask] = is_rounded ? op.float_input() : op.raw_input();
  return {op.Cast(x, WorkingDType(op.float_dtype())), mask};
}

// A weight with the sizes of `x` along `axes`, or `otherwise` throughout if the layer has none.
Value WeightAlong(Lowering& op, std::string_view name, Value x, const Ints& axes, int otherwise) {
  const Value weight = op.stored_weight(name);
  const Dims sizes = DimsAt(x, axes);
  if (!weight) return op.Full(sizes, otherwise, x.dtype());
  // Keras 2 may store it with further axes of size 1.
  if (weight.rank() != std::ssize(axes)) return op.Reshape(op.Cast(weight, x.dtype()), sizes);
  return op.weight(name, sizes, x.dtype());
}

// Makes such a weight broadcast with `x`.
Value Spread(Lowering& op, Value weight, Value x, const Ints& axes) {
  if (!op.ok() || axes.empty()) return weight;
  Dims shape(x.rank() - axes[0], 1);
  for (size_t i = 0; i < axes.size(); ++i) shape[axes[i] - axes[0]] = weight.dim(i);
  return op.Reshape(weight, shape);
}

struct Centered {
  Value x, variance;
};

Centered Center(Lowering& op, Value x, const Ints& axes) {
  const Value centered = op.Sub(x, op.Reduce("mean", x, axes, true));
  return {centered, op.Reduce("mean", op.Square(centered), axes, true)};
}

Value Standardize(Lowering& op, const Centered& centered) {
  return op.Mul(centered.x, op.Rsqrt(op.Add(centered.variance, op.number("epsilon"))));
}

Value ScaleAndShift(Lowering& op, Value x, const Ints& axes) {
  const Value gamma = Spread(op, WeightAlong(op, "gamma", x, axes, 1), x, axes);
  return op.Add(op.Mul(x, gamma), Spread(op, WeightAlong(op, "beta", x, axes, 0), x, axes));
}

bool AreLast(const Ints& axes, Value x) {
  return !axes.empty() && axes[0] + std::ssize(axes) == x.rank();
}

INLET_KERAS_LAYER(
    "BatchNormalization BatchNormalizationV1 BatchNormalizationV2 SyncBatchNormalization",
    "(inputs) {axis, epsilon = 0.001, ~center = true, ~scale = true, ~momentum, ~synchronized, "
    "~fused, ~renorm, ~renorm_clipping, ~renorm_momentum, ~virtual_batch_size} [gamma if scale, "
    "beta if center, const moving_mean, const moving_variance, const ~moving_stddev if renorm, "
    "const ~renorm_mean if renorm, const ~renorm_stddev if renorm]") {
  const auto [x, mask] = WideInput(op, !op.is_keras3());
  const Ints axes = op.axes("axis", x);
  const auto weight = [&, x = x](std::string_view name, int otherwise = 0) {
    return WeightAlong(op, name, x, axes, otherwise);
  };
  const Json& trainable = op.layer().config["trainable"];
  Value y;
  if (op.is_training() && (trainable.is_null() || trainable.is_true())) {
    if (mask || op.flag("renorm") || op.flag("virtual_batch_size")) {
      return op.Unsupported("a call with training=True and a mask, renorm or virtual batches");
    }
    y = ScaleAndShift(op, Standardize(op, Center(op, x, OtherAxes(axes, op.Rank(x)))), axes);
  } else if (axes.size() == 1) {
    y = composite::Apply1(
        op, composite::kBatchNorm,
        {x, weight("gamma", 1), weight("beta"), weight("moving_mean"), weight("moving_variance")},
        {{"axis", axes[0]}, {"epsilon", op.number("epsilon")}});
  } else {
    const Centered centered = {op.Sub(x, Spread(op, weight("moving_mean"), x, axes)),
                               Spread(op, weight("moving_variance"), x, axes)};
    y = ScaleAndShift(op, Standardize(op, centered), axes);
  }
  return Masked{op.Cast(y, op.float_dtype()), mask};
}

INLET_KERAS_LAYER("LayerNormalization",
                  "(inputs) {axis, epsilon = 0.001, ~center = true, ~scale = true, rms_scaling = "
                  "false} [gamma if scale or rms_scaling, beta if center and !rms_scaling]") {
  const auto [x, mask] = WideInput(op, !op.is_keras3());
  const Ints axes = op.axes("axis", x);
  Value y;
  if (op.flag("rms_scaling")) {
    y = ScaleAndShift(op, Standardize(op, {x, Center(op, x, axes).variance}), axes);
  } else if (AreLast(axes, x)) {
    y = composite::Apply1(
        op, composite::kLayerNorm,
        {x, WeightAlong(op, "gamma", x, axes, 1), WeightAlong(op, "beta", x, axes, 0)},
        {{"axis", axes[0]}, {"epsilon", op.number("epsilon")}});
  } else {
    y = ScaleAndShift(op, Standardize(op, Center(op, x, axes)), axes);
  }
  return Masked{op.Cast(y, op.float_dtype()), mask};
}

INLET_KERAS_LAYER("RMSNormalization", "(inputs) {axis, epsilon = 1e-6} [scale]") {
  const Value x = WideInput(op, true).value;
  const Ints axes = op.axes("axis", x);
  const Value y = Standardize(op, {x, op.Reduce("mean", op.Square(x), axes, true)});
  // Keras lines the scale up with the last axes, whichever it normalizes.
  return op.Cast(op.Mul(y, WeightAlong(op, "scale", x, axes, 1)), op.float_dtype());
}

INLET_KERAS_LAYER("GroupNormalization",
                  "(inputs) {groups, axis = -1, epsilon = 0.001, ~center = true, ~scale = true} "
                  "[gamma if scale, beta if center] # In Keras 2, not with a mask.") {
  const auto [x, mask] = WideInput(op, !op.is_keras3());
  if (mask && !op.is_keras3()) return op.Unsupported("a mask");
  const int axis = op.Axis(op.integer("axis"), op.Rank(x));
  // Keras takes the wrong axis for the groups in these cases.
  if (axis == 0 || op.integer("axis") < -1) return op.Unsupported("this axis");
  const Dim groups = op.integer("groups") == -1 ? x.dim(axis) : Dim(op.positive("groups"));
  const Value grouped = op.Reshape(
      x,
      Joined({DimsOf(x, 0, axis), {groups, FloorDiv(x.dim(axis), groups)}, DimsOf(x, axis + 1)}));
  const Value y = Standardize(op, Center(op, grouped, OtherAxes({0, axis}, op.Rank(grouped))));
  return Masked{op.Cast(ScaleAndShift(op, op.Reshape(y, x.dims()), {axis}), op.float_dtype()),
                mask};
}

INLET_KERAS_LAYER("UnitNormalization", "(inputs) {axis = -1}") {
  const auto [x, mask] = op.float_input();
  return Masked{NormalizeL2(op, x, op.axes("axis", x), op.is_keras3() ? 1e-12 : 1e-6), mask};
}

INLET_KERAS_LAYER("Normalization",
                  "(inputs) {axis, mean = null, variance = null, invert = false} [const mean if "
                  "mean=null, const variance if mean=null, const ~count if mean=null]") {
  const auto [x, mask] = op.float_input();
  const Ints axes = op.axes("axis", x);
  const auto statistic = [&, x = x](std::string_view name) {
    if (op.option("mean").is_null()) return Spread(op, WeightAlong(op, name, x, axes, 0), x, axes);
    const Value given = op.Cast(op.tensor(name, x.dtype()).value, x.dtype());
    return Spread(op, op.Broadcast(given, DimsAt(x, axes)), x, axes);
  };
  const Value mean = statistic("mean");
  const Value deviation = op.Max(op.Sqrt(statistic("variance")), kEpsilon);
  const Value y =
      op.flag("invert") ? op.Add(op.Mul(x, deviation), mean) : op.Div(op.Sub(x, mean), deviation);
  return Masked{y, op.is_keras3() ? mask : Value()};
}

}  // namespace
}  // namespace inlet::keras

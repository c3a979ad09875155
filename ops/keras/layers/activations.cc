#include "ops/keras/idioms.h"

namespace inlet::keras {
namespace {

INLET_KERAS_LAYER("Activation", "(inputs) {activation}") {
  const auto [x, mask] = op.input();
  return Masked{ApplyActivation(op, x), mask};
}

Results NamedActivation(Lowering& op) {
  const auto [x, mask] = op.input();
  return Masked{Activate(op, op.variant(), x), mask};
}

const Registration kActivations[] = {
    {"ELU", "(inputs) {alpha = 1}", NamedActivation, "elu"},
    {"LeakyReLU", "(inputs) {negative_slope|alpha = 0.3}", NamedActivation, "leaky_relu"},
};

INLET_KERAS_LAYER("ReLU ops.ReLU",
                  "(inputs) {max_value = null, negative_slope = 0, threshold = 0}") {
  const auto [x, mask] = op.input();
  const double slope = op.number("negative_slope"), threshold = op.number("threshold");
  const bool is_capped = !op.option("max_value").is_null();
  Value y;
  if (slope != 0 && threshold == 0 && !is_capped) {
    y = Activate(op, "leaky_relu", x);
  } else {
    y = threshold != 0 ? op.Select(op.Gt(x, threshold), x, 0) : is_capped ? x : op.Relu(x);
    if (is_capped) y = op.Clamp(y, 0, op.number("max_value"));
    if (slope != 0) y = op.Sub(y, op.Mul(op.Relu(op.Sub(threshold, x)), slope));
  }
  return Masked{y, op.layer().is_operation ? Value() : mask};
}

INLET_KERAS_LAYER("ThresholdedReLU", "(inputs) {theta = 1}") {
  const auto [x, mask] = op.input();
  return Masked{op.Mul(x, op.Cast(op.Gt(x, op.number("theta")), x.dtype())), mask};
}

INLET_KERAS_LAYER("PReLU", "(inputs) {shared_axes = null} [alpha]") {
  const auto [x, mask] = op.float_input();
  const int rank = op.Rank(x);
  Dims shape = DimsOf(x, 1);
  for (const int64_t axis : op.integers("shared_axes")) {
    // Keras indexes the axes after the batch with `axis` - 1, even if that is negative.
    const int index = op.Axis(axis - 1, rank - 1);
    if (op.ok()) shape[index] = 1;
  }
  return Masked{op.Select(op.Lt(x, 0), op.Mul(x, op.weight("alpha", shape)), x), mask};
}

INLET_KERAS_LAYER("Softmax", "(inputs) {axis = -1}") {
  const auto [x, mask] = op.float_input();
  const Ints axes = op.axes("axis", x);
  if (!mask) return SoftmaxOver(op, x, axes);
  const double low = LargeNegative(op, x.dtype());
  if (op.is_keras3()) {
    return Masked{op.Select(mask, SoftmaxOver(op, op.Select(mask, x, low), axes), 0), mask};
  }
  const Value penalty = op.Mul(op.Cast(op.Not(mask), x.dtype()), low);
  return Masked{SoftmaxOver(op, op.Add(x, penalty), axes), mask};
}

}  // namespace
}  // namespace inlet::keras

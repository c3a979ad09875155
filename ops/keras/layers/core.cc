// Inputs, products with a weight, tables, and the layers that do nothing outside training.

#include "ops/keras/idioms.h"

namespace inlet::keras {
namespace {

// Called only for a nested model, which adapts what it is given to its own inputs.
INLET_KERAS_LAYER("InputLayer",
                  "(inputs) {batch_shape|batch_input_shape = null, dtype = null, ...}") {
  auto [x, mask] = op.raw_input();
  if (const Json& shape = op.option("batch_shape"); shape.is_list() && x.rank() > 0) {
    const int extra = x.rank() - static_cast<int>(shape.items.size());
    if (extra == 1 && x.dim(-1) == 1) x = op.Squeeze(x, {-1});
    if (extra == -1 && shape.items.back().integer == 1) x = op.ExpandDims(x, {-1});
  }
  if (!op.option("dtype").is_null()) x = op.Cast(x, op.layer().ComputeDType());
  return Masked{x, mask};
}

Value AddBias(Lowering& op, Value x, Value bias) { return bias ? op.Add(x, bias) : x; }

INLET_KERAS_LAYER("Dense",
                  "(inputs) {units, activation = 'linear', ~use_bias = true, ~lora_rank, "
                  "~lora_alpha} [kernel, bias if use_bias] # Not quantized.") {
  const auto [x, mask] = op.float_input();
  const int64_t units = op.positive("units");
  const Value product = op.MatMul(x, op.weight("kernel", {x.dim(-1), units}));
  return Masked{ApplyActivation(op, AddBias(op, product, op.weight("bias", {units}))), mask};
}

INLET_KERAS_LAYER("EinsumDense",
                  "(inputs) {equation, ~output_shape, activation = 'linear', ~bias_axes, "
                  "~lora_rank, ~lora_alpha} [kernel, bias if bias_axes] # Not quantized.") {
  const Value x = op.float_input().value;
  const Value kernel = op.Cast(op.stored_weight("kernel"), x.dtype());
  const Value product = Einsum(op, op.text("equation"), {x, kernel});
  // The stored bias has the shape that broadcasts to its axes.
  const Value bias = op.stored_weight("bias");
  return ApplyActivation(op,
                         bias ? AddAsKerasDoes(op, product, op.Cast(bias, x.dtype())) : product);
}

Masked Embed(Lowering& op) {
  const Value ids = op.raw_input().value;
  const Dims shape = {op.positive("input_dim"), op.positive("output_dim")};
  const Value table = op.weight("embeddings", shape, WorkingDType(op.float_dtype()));
  Value rows = ids.dtype() == DType::kInt64 ? ids : op.Cast(ids, DType::kInt32);
  if (op.is_keras3()) rows = op.Select(op.Lt(rows, 0), op.Add(rows, shape[0]), rows);
  return {op.Cast(op.Gather(table, rows), op.float_dtype()),
          op.flag("mask_zero") ? op.Ne(ids, 0) : Value()};
}

INLET_KERAS_LAYER("Embedding",
                  "(inputs) {input_dim, output_dim, mask_zero = false, ~input_length, ~sparse, "
                  "~lora_rank, ~lora_alpha} [embeddings] # Not quantized.") {
  return Embed(op);
}

INLET_KERAS_LAYER("ReversibleEmbedding",
                  "(inputs, reverse = false) {input_dim, output_dim, ~mask_zero, ~tie_weights = "
                  "true, ~reverse_dtype, ~logit_soft_cap, ~lora_rank, ~lora_alpha} [embeddings, "
                  "reverse_embeddings if !tie_weights] # Not quantized.") {
  if (!op.flag("reverse")) return Embed(op);
  const int64_t words = op.positive("input_dim"), width = op.positive("output_dim");
  const DType dtype = op.dtype("reverse_dtype", op.float_dtype());
  const bool is_tied = op.flag("tie_weights");
  const Value kernel = is_tied ? op.weight("embeddings", {words, width}, dtype)
                               : op.weight("reverse_embeddings", {width, words}, dtype);
  const Value logits = op.MatMul(op.Cast(op.raw_input().value, dtype), kernel, false, is_tied);
  if (op.option("logit_soft_cap").is_null()) return logits;
  const double cap = op.number("logit_soft_cap");
  return op.Mul(op.Tanh(op.Div(logits, cap)), cap);
}

INLET_KERAS_LAYER("Masking", "(inputs) {mask_value = 0}") {
  const Value x = op.input().value;
  const Values both = Promoted(op, {x, op.tensor("mask_value", x.dtype()).value});
  const Value mask = op.Reduce("any", op.Ne(both[0], both[1]), {-1});
  const Value kept = op.ExpandDims(mask, {-1});
  // Keras 2 multiplies, so a masked infinity becomes NaN.
  return Masked{op.is_keras3() ? op.Select(kept, x, 0) : op.Mul(x, op.Cast(kept, x.dtype())), mask};
}

INLET_KERAS_LAYER("Identity", "(inputs) {autocast = true}") {
  Results results;
  results.tensors = op.flag("autocast") ? op.inputs() : std::vector{op.raw_input()};
  return op.is_keras3() ? results : ValuesOf(results.tensors);
}

INLET_KERAS_LAYER("ActivityRegularization", "(inputs) {~l1, ~l2}") { return op.input(); }

Results Noise(Lowering& op) {
  if (op.is_training() && op.number(op.variant()) != 0) {
    return op.Unsupported("noise in a call with training=True");
  }
  return op.input();
}

constexpr std::string_view kDropout =
    "(inputs) {~rate, ~noise_shape, ~data_format} # Not called with training=True.";

const Registration kNoise[] = {
    {"AlphaDropout", kDropout, Noise, "rate"},
    {"Dropout", kDropout, Noise, "rate"},
    {"GaussianDropout", kDropout, Noise, "rate"},
    {"GaussianNoise", "(inputs) {~stddev} # Not called with training=True.", Noise, "stddev"},
    {"SpatialDropout1D SpatialDropout2D SpatialDropout3D", kDropout, Noise, "rate"},
};

}  // namespace
}  // namespace inlet::keras

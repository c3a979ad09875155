// The composites `lstm`, `gru` and `rnn` as ONNX's operators of the same names.

#include <optional>
#include <string>
#include <vector>

#include "ir/evaluator.h"
#include "ops/composite/sequences.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/shared_weights.h"
#include "tools/onnx/rules.h"

namespace inlet::onnx {
namespace {

using composite::Activation;
using composite::Recurrence;

struct Function {
  std::string_view name;
  std::optional<double> alpha, beta;
};

Function FunctionOf(Activation activation) {
  switch (activation) {
    case Activation::kTanh:
      return {"Tanh"};
    case Activation::kSigmoid:
      return {"Sigmoid"};
    case Activation::kRelu:
      return {"Relu"};
    case Activation::kLinear:
      return {"Affine", 1, 0};
    case Activation::kHardSigmoid5:
      return {"HardSigmoid", 1.0 / 5, 0.5};
    case Activation::kHardSigmoid6:
      return {"HardSigmoid", 1.0 / 6, 0.5};
    case Activation::kElu:
      return {"Elu", 1};
    case Activation::kSoftsign:
      return {"Softsign"};
    case Activation::kSoftplus:
      return {"Softplus"};
  }
  return {};
}

Attributes AttributesOf(const Recurrence& layer) {
  Attributes attributes = {{"hidden_size", layer.state_weights.dim(0).value()}};
  if (layer.steps.reverse) attributes.Set("direction", "reverse");
  if (layer.reset_after) attributes.Set("linear_before_reset", 1);
  std::vector<Activation> activations = {layer.activation};
  if (layer.definition != &composite::kRnn) {
    activations.insert(activations.begin(), layer.gate_activation);
  }
  if (layer.definition == &composite::kLstm) activations.push_back(layer.output_activation);
  std::vector<std::string> names;
  std::vector<double> alphas, betas;
  for (const Activation activation : activations) {
    const Function function = FunctionOf(activation);
    names.emplace_back(function.name);
    if (function.alpha) alphas.push_back(*function.alpha);
    if (function.beta) betas.push_back(*function.beta);
  }
  // Some readers take only the defaults, and only when they are left out.
  if (layer.gate_activation != Activation::kSigmoid || layer.activation != Activation::kTanh ||
      layer.output_activation != Activation::kTanh) {
    attributes.Set("activations", names);
  }
  if (!alphas.empty()) attributes.Set("activation_alpha", alphas);
  if (!betas.empty()) attributes.Set("activation_beta", betas);
  return attributes;
}

// Null for an operand that is left out.
Ref RefOf(const Op& op, Value operand) {
  const Values operands(op.node.operands().begin(), op.node.operands().end());
  return op[std::ranges::find(operands, operand) - operands.begin()];
}

// Lays out the parameters of a layer, with a first axis for its one direction. Most readers want
// them as initializers, so constants are rearranged here, unless that would copy a shared weight.
class Parameters {
 public:
  Parameters(const Op& op, int64_t units) : op_(op), units_(units) {}

  // Gate i of the result is gate `order[i]` of the operand.
  Ref Matrix(Value weights, const Ints& order) const {
    const Ref matrix = RefOf(op_, weights);
    if (IsWeight(weights) && !weights.has_one_use()) {
      return Unsqueeze(Gather(Transpose(matrix, {1, 0}), Rows(order)), {0});
    }
    const Ref transposed = Folded(core::kTranspose, {matrix}, {{"permutation", Ints{1, 0}}});
    return Reordered(transposed ? transposed : Transpose(matrix, {1, 0}), order);
  }

  // The same for vectors that follow one another.
  Ref Vector(const Refs& parts, const Ints& order) const {
    const Ref joined = Folded(core::kConcat, parts, {{"axis", 0}});
    return Reordered(joined ? joined : Concat({parts.begin(), parts.end()}), order);
  }

 private:
  // Null unless all operands are constants.
  Ref Folded(const OpDef& definition, const Refs& operands, const Attributes& attributes) const {
    std::vector<Tensor> tensors;
    for (const Ref operand : operands) {
      if (operand.constant() == nullptr) return {};
      tensors.push_back(*operand.constant());
    }
    const auto results = EvaluateOp(definition, tensors, attributes, op_.node.module().limits());
    return results.ok() ? op_.writer.Constant(results->front()) : Ref();
  }

  Ints Rows(const Ints& order) const {
    Ints rows;
    for (const int64_t gate : order) {
      for (int64_t unit = 0; unit < units_; ++unit) rows.push_back(gate * units_ + unit);
    }
    return rows;
  }

  // Indices of two axes give the first axis too.
  Ref Reordered(Ref x, const Ints& order) const {
    const Ints rows = Rows(order);
    const Ref indices =
        op_.writer.Constant(Tensor::FromInts(DType::kInt64, {1, std::ssize(rows)}, rows));
    const Ref folded = Folded(core::kGather, {x, indices}, {{"axis", 0}, {"batch_dims", 0}});
    return folded ? folded : Gather(x, indices);
  }

  const Op& op_;
  int64_t units_;
};

// The operator's inputs after the lengths: the initial states, of which zeros are left out, and the
// peepholes.
Refs LastInputs(const Op& op, const Recurrence& layer, const Parameters& parameters) {
  Refs inputs;
  for (const Value state : {layer.initial_h, layer.initial_c}) {
    inputs.push_back(state && UniformValue(state) != 0 ? Unsqueeze(RefOf(op, state), {0}) : Ref());
  }
  if (layer.peepholes) {
    const Ref rows = RefOf(op, layer.peepholes);
    const Tensor* known = rows.constant();
    const Ref flat = known != nullptr ? op.writer.Constant(known->Reshaped({known->size()}))
                                      : Emit("Reshape", {rows, Ints{-1}});
    inputs.push_back(parameters.Vector({flat}, {0, 2, 1}));
  }
  return inputs;
}

// Gives the sequence and the final states. `lengths` may be null.
Refs RunLayer(const Op& op, const Recurrence& layer, Ref x, Ref lengths, bool avoids_empty) {
  const bool is_lstm = layer.definition == &composite::kLstm;
  const bool is_rnn = layer.definition == &composite::kRnn;
  const int64_t units = layer.state_weights.dim(0).value();
  // ONNX's LSTM has the output gate second.
  const Ints order = is_lstm ? Ints{0, 3, 1, 2} : Sequence(0, is_rnn ? 1 : 3);
  const int64_t columns = std::ssize(order) * units;
  Ints bias_order = order;
  for (const int64_t gate : order) bias_order.push_back(std::ssize(order) + gate);
  const Ref state_bias = layer.state_bias
                             ? RefOf(op, layer.state_bias)
                             : op.writer.Constant(Tensor::FromDoubles(
                                   x.dtype(), {columns}, std::vector<double>(columns)));

  const bool may_not_run = lengths || !ProvablyLess(0, layer.x.dim(0));
  const Ref steps = ShapeOf(x, layer.x.type(), 0, 1);
  const Ref counts = lengths ? Unsqueeze(lengths, {1}) : steps;
  const bool adds_step = avoids_empty && is_rnn;
  // For a length of 0, onnxruntime's RNN reads before its buffer. So one step runs and is dropped.
  const bool runs_one_step = is_rnn && (adds_step || ProvablyLess(0, layer.x.dim(0)));
  const bool drops_step = runs_one_step && lengths;
  if (!lengths && avoids_empty) {
    lengths = Emit("Expand", {steps, ShapeOf(x, layer.x.type(), 1, 2)});
  }
  if (runs_one_step && lengths) lengths = Larger(lengths, 1);
  const Parameters parameters(op, units);
  Refs inputs = {adds_step ? Emit("Pad", {x, Ints{0, 0, 0, 1, 0, 0}}) : x,
                 parameters.Matrix(layer.input_weights, order),
                 parameters.Matrix(layer.state_weights, order),
                 parameters.Vector({RefOf(op, layer.bias), state_bias}, bias_order),
                 lengths ? Cast(lengths, DType::kInt32) : Ref()};
  for (const Ref input : LastInputs(op, layer, parameters)) inputs.push_back(input);
  while (!inputs.back()) inputs.pop_back();

  Refs results = op.writer.Apply(is_lstm  ? "LSTM"
                                 : is_rnn ? "RNN"
                                          : "GRU",
                                 inputs, AttributesOf(layer));
  results[0] = Squeeze(results[0], {1});
  if (adds_step) results[0] = Emit("Slice", {results[0], Ints{0}, steps, Ints{0}});
  if (drops_step) results[0] = Emit("Where", {Emit("Less", {0, counts}), results[0], Like(x, 0)});
  for (size_t i = 1; i < results.size(); ++i) {
    results[i] = Squeeze(results[i], {0});
    // ONNX does not say what a state is after no steps. LSTM and GRU give zeros in practice.
    const Value initial = i == 1 ? layer.initial_h : layer.initial_c;
    const bool is_zero = UniformValue(initial) == 0;
    if (!may_not_run || (is_zero && !is_rnn)) continue;
    const Ref first = is_zero ? Like(x, 0) : RefOf(op, initial);
    results[i] = Emit("Where", {Emit("Less", {0, counts}), results[i], first});
  }
  return results;
}

// ONNX has lengths, but no mask with gaps. So the steps that run move to the front, in their order,
// and their outputs move back afterwards. Past its length, a sequence's outputs are zeros.
//
//   mask                 0 1 0 1 1
//   steps that ran       0 1 1 2 3     the length is 3
//   place                3 0 4 1 2     also where "zeros" reads its output
//   "previous" reads     3 0 0 1 2
Refs RunMasked(const Op& op, const Recurrence& layer, bool avoids_empty) {
  const Ref mask = RefOf(op, layer.steps.mask);
  const Ref runs = Cast(mask, DType::kInt64);
  const Ref ran = Emit("CumSum", {runs, 0}), skipped = Emit("CumSum", {Emit("Sub", {1, runs}), 0});
  const Ref lengths = Reduce("ReduceSum", runs, {0});
  const Ref place = Emit("Sub", {Emit("Where", {mask, ran, Emit("Add", {lengths, skipped})}), 1});
  const auto for_each_element = [](Ref places, Ref like) {
    return Emit("Expand", {Unsqueeze(places, {2}), ShapeOf(like)});
  };
  const Ref packed = Emit("ScatterElements", {op[0], for_each_element(place, op[0]), op[0]});
  Refs results = RunLayer(op, layer, packed, lengths, avoids_empty);
  Ref source = place;
  if (layer.steps.masked_output == composite::MaskedOutput::kPrevious) {
    source = layer.steps.reverse
                 ? Emit("Sub", {ran, runs})
                 : Emit("Where", {Emit("Less", {0, ran}), Emit("Sub", {ran, 1}), place});
  }
  results[0] = Emit("GatherElements", {results[0], for_each_element(source, results[0])});
  return results;
}

Refs Plainly(const Op& op) { return ExportRecurrence(op, false); }

// ONNX's `clip` limits what goes into the activations, and not the cell.
template <const composite::CompositeDef& kDefinition>
bool Fits(const Node& node) {
  const std::optional<Recurrence> layer =
      IsInstance(node, kDefinition) ? composite::RecurrenceOf(node) : std::nullopt;
  if (!layer) return false;
  const Dim units = layer->state_weights.dim(0);
  const bool repeats_past_lengths =
      IsInteger(layer->steps.mask.dtype()) &&
      layer->steps.masked_output == composite::MaskedOutput::kPrevious;
  return units.is_static() && units != 0 && layer->cell_clip <= 0 && !repeats_past_lengths;
}

constexpr Rule kRules[] = {
    {&core::kComposite, "LSTM", Plainly, Fits<composite::kLstm>},
    {&core::kComposite, "GRU", Plainly, Fits<composite::kGru>},
    {&core::kComposite, "RNN", Plainly, Fits<composite::kRnn>},
};

}  // namespace

Refs ExportRecurrence(const Op& op, bool avoids_empty) {
  const Recurrence layer = composite::RecurrenceOf(op.node).value_or(Recurrence());
  const Value mask = layer.steps.mask;
  if (mask.dtype() == DType::kBool) return RunMasked(op, layer, avoids_empty);
  Ref lengths;
  if (mask) {
    lengths = Larger(Cast(RefOf(op, mask), DType::kInt64), 0);
    lengths = Smaller(lengths, ShapeOf(op[0], layer.x.type(), 0, 1));
  }
  return RunLayer(op, layer, op[0], lengths, avoids_empty);
}

absl::Span<const Rule> RecurrentRules() { return kRules; }

}  // namespace inlet::onnx

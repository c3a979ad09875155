#ifndef INLET_OPS_COMPOSITE_SEQUENCES_H_
#define INLET_OPS_COMPOSITE_SEQUENCES_H_

#include <optional>

#include "absl/functional/function_ref.h"
#include "ir/view.h"
#include "ops/composite/composite.h"

// The composites over whole sequences, which docs/composites.md defines: recurrent layers and
// attention.
namespace inlet::composite {

extern const CompositeDef kLstm, kGru, kRnn, kAttention;

// The hard sigmoids are clamp(x / 5 + 0.5, 0, 1), as in Keras 2, and the same with x / 6.
INLET_ENUM(Activation, (kTanh, "tanh"), (kSigmoid, "sigmoid"), (kRelu, "relu"), (kLinear, "linear"),
           (kHardSigmoid5, "hard_sigmoid_5"), (kHardSigmoid6, "hard_sigmoid_6"), (kElu, "elu"),
           (kSoftsign, "softsign"), (kSoftplus, "softplus"));
Value Activate(core::Builder& b, Activation activation, Value x);

// What a step that is masked out puts in the sequence: zeros, or the output of the step before.
INLET_ENUM(MaskedOutput, (kZeros, "zeros"), (kPrevious, "previous"));

// Which steps run, and in which order.
struct Steps {
  // Null, or bool [steps, batch], or integer lengths [batch].
  Value mask;
  MaskedOutput masked_output = MaskedOutput::kZeros;
  // From the last step to the first. An output still stands at the place of its input.
  bool reverse = false;
};

// The operands and attributes of an `lstm`, `gru` or `rnn`. The gates lie side by side in the
// columns of the weights: input, forget, candidate and output, or update, reset and candidate.
//
//   const Values results = ApplyRecurrence(b, {.definition = &kGru, .x = x, ...});
//   if (const auto layer = RecurrenceOf(node)) Emit(layer->x, layer->state_weights);
struct Recurrence {
  const CompositeDef* definition = nullptr;
  Value x;              // [steps, batch, inputs].
  Value input_weights;  // [inputs, gates * units].
  Value state_weights;  // [units, gates * units].
  // ApplyRecurrence takes null for zeros.
  Value bias;       // [gates * units].
  Value initial_h;  // [batch, units].
  Value initial_c;  // The same; `lstm` only.
  // Each may be null.
  Value peepholes;   // [3, units], for the input, forget and output gates; `lstm` only.
  Value state_bias;  // [3 * units]; `gru` only.
  Steps steps;
  Activation gate_activation = Activation::kSigmoid;
  Activation activation = Activation::kTanh;
  Activation output_activation = Activation::kTanh;  // `lstm` only.
  double cell_clip = 0;                              // `lstm` only.
  bool reset_after = false;                          // `gru` only.
};

// Gives the sequence [steps, batch, units], the final h and, for `lstm`, the final c.
Values ApplyRecurrence(core::Builder& b, const Recurrence& layer);
// Null unless `node` is one of the three.
std::optional<Recurrence> RecurrenceOf(const Node& node);

struct Attention : View {
  INLET_VIEW(Attention, kAttention, operand(query), operand(key), operand(value),
             optional_operand(mask), attribute(scale, double),
             optional_attribute(masked_score, double));
};

// The parts of the decompositions, for a layer that the composites do not cover.

// Calls `step` with each row of `x` and the states. It gives the output, of `output_dims`, and then
// the next states. The results are all the outputs, and then the final states. Outputs and states
// have the batch as their first axis.
Values RunSteps(core::Builder& b, Value x, Operands initial_states, const Dims& output_dims,
                const Steps& steps, absl::FunctionRef<Values(Value x, Operands states)> step);

using Function = absl::FunctionRef<Value(Value)>;

// Gives h and c. `sums` has the four gates along its last axis, before their activations.
Values LstmStep(core::Builder& b, Value sums, Value c, Function gate_activation,
                Function activation, Function output_activation, Value peepholes = {},
                double cell_clip = 0);
// Gives h. `input_sums` is the input times its weights, plus the bias. `state_bias` may be null.
Value GruStep(core::Builder& b, Value input_sums, Value h, Value state_weights, Value state_bias,
              bool reset_after, Function gate_activation, Function activation);

}  // namespace inlet::composite

#endif  // INLET_OPS_COMPOSITE_SEQUENCES_H_

// Layers with state. Each gives its outputs, and then the next value of each operand that is state.

#include <algorithm>
#include <optional>

#include "ops/composite/sequences.h"
#include "ops/idioms/idioms.h"
#include "ops/tflite/lowering.h"

namespace inlet::tflite {
namespace {

using composite::Activation, composite::Operands;

// One direction of an RNN or an LSTM. The gates lie one after another along the first axis.
struct Direction {
  Value input_weights;  // [gates * units, inputs].
  Value state_weights;  // [gates * units, outputs].
  Value bias;
  Values states;  // The output, and an LSTM's cell.
  // Each may be null.
  Value auxiliary_weights;
  Value peepholes;  // [3, units].
  Value norm_scales;
  Value projection, projection_bias;
};

// Null if the composites lack the node's activation.
std::optional<Activation> CompositeActivation(Lowering& op) {
  const std::string& name = op.option("activation").s();
  if (name == "TANH") return Activation::kTanh;
  if (name == "RELU") return Activation::kRelu;
  return name == "NONE" ? std::optional(Activation::kLinear) : std::nullopt;
}

Value Activated(Lowering& op, Value x) { return op.Activate(op.option("activation").s(), x); }

// Where state of 16-bit integers saturates. Here and below, a limit of zero means none.
double StateLimit(Lowering& op) {
  return op.has_option(kStateLimit) ? op.option(kStateLimit).f() : 0;
}

double CellClip(Lowering& op) {
  const double stated = op.option("cell_clip").f(), limit = StateLimit(op);
  return stated > 0 && (limit == 0 || stated < limit) ? stated : limit;
}

Value Clipped(Lowering& op, Value x, double limit) {
  return limit > 0 ? op.Clamp(x, -limit, limit) : x;
}

// The `count` operands from `first` on, of which that of the input gate comes first. An LSTM that
// leaves it out uses 1 - forget, which is the forget gate with its sum negated.
Values Gates(Lowering& op, size_t first, size_t count, bool is_negated = true) {
  Values gates;
  for (size_t i = 0; i < count; ++i) gates.push_back(op.input(first + i));
  if (!gates[0]) gates[0] = is_negated ? op.Neg(gates[1]) : gates[1];
  return gates;
}

// The operands of an LSTM's direction start at `first`, and its two states at `state`.
Direction LstmDirection(Lowering& op, size_t first, size_t state) {
  Values recurrent = Gates(op, first + 4, 4);
  for (Value& weights : recurrent) {
    if (weights.rank() != 1) continue;  // A vector is the diagonal of the matrix.
    const Dim units = weights.dim(0);
    weights = op.Select(op.Eq(idioms::RampColumn(op, units), op.Iota(units)), weights, 0);
  }
  return {.input_weights = op.Concat(Gates(op, first, 4), 0),
          .state_weights = op.Concat(recurrent, 0),
          .bias = op.Concat(Gates(op, first + 11, 4), 0),
          .states = {op.input(state), op.input(state + 1)},
          .peepholes = op.input(first + 9) ? op.Stack(Gates(op, first + 8, 3), 0) : Value(),
          .projection = op.input(first + 15),
          .projection_bias = op.input(first + 16)};
}

// Gives the next output and cell. With layer normalization, the bias comes after it.
Values LstmStep(Lowering& op, const Direction& layer, Value sums, Value cell) {
  const Values parts = op.Split(sums, -1, 4), biases = op.Split(layer.bias, 0, 4);
  const auto gate = [&](int index, int peephole, Value seen) {
    Value sum = parts[index];
    if (layer.peepholes && seen) {
      sum = op.Add(sum, op.Mul(seen, op.Gather(layer.peepholes, peephole)));
    }
    if (layer.norm_scales) {
      const Value centred = op.Sub(sum, op.Reduce("mean", sum, {-1}, true));
      const Value variance = op.Reduce("mean", op.Square(centred), {-1}, true);
      sum = op.Mul(op.Mul(centred, op.Rsqrt(op.Add(variance, 1e-8))),
                   op.Gather(layer.norm_scales, index));
    }
    return op.Add(sum, biases[index]);
  };
  const Value input = op.Sigmoid(gate(0, 0, cell));
  const Value kept = op.Mul(op.Sigmoid(gate(1, 1, cell)), cell);
  const Value added = op.Mul(input, Activated(op, gate(2, 0, {})));
  cell = Clipped(op, op.Add(kept, added), CellClip(op));
  const Value output_gate = op.Sigmoid(gate(3, 2, cell));
  Value output = op.Mul(output_gate, Activated(op, cell));
  if (!layer.projection) return {output, cell};
  output = op.MatMul(output, layer.projection, false, true);
  if (layer.projection_bias) output = op.Add(output, layer.projection_bias);
  return {Clipped(op, output, op.option("proj_clip").f()), cell};
}

// `x` is [steps, batch, inputs]. Gives the sequence of outputs, and then the last states.
Values Run(Lowering& op, Direction layer, Value x, bool reverse) {
  const bool is_lstm = layer.states.size() == 2;
  const Dim batch = x.dim(1), outputs = op.EnsureRank(layer.state_weights, 2).dim(1);
  const Values stored = layer.states;
  layer.states[0] = op.Reshape(stored[0], {batch, outputs});
  if (is_lstm) layer.states[1] = op.Reshape(stored[1], {batch, FloorDiv(layer.bias.dim(0), 4)});
  if (!op.ok()) return Values(1 + stored.size());
  const std::optional<Activation> activation = CompositeActivation(op);
  Values results;
  if (activation && !layer.norm_scales && !layer.projection) {
    results = composite::ApplyRecurrence(
        op, {.definition = is_lstm ? &composite::kLstm : &composite::kRnn,
             .x = x,
             .input_weights = op.Transpose(layer.input_weights, {1, 0}),
             .state_weights = op.Transpose(layer.state_weights, {1, 0}),
             .bias = layer.bias,
             .initial_h = layer.states[0],
             .initial_c = is_lstm ? layer.states[1] : Value(),
             .peepholes = layer.peepholes,
             .steps = {.reverse = reverse},
             .activation = *activation,
             .output_activation = *activation,
             .cell_clip = is_lstm ? CellClip(op) : 0});
  } else {
    const auto step = [&](Value input_sums, Operands states) -> Values {
      const Value sums = op.Add(input_sums, op.MatMul(states[0], layer.state_weights, false, true));
      if (!is_lstm) return Values(2, Activated(op, op.Add(sums, layer.bias)));
      const Values next = LstmStep(op, layer, sums, states[1]);
      return {next[0], next[0], next[1]};
    };
    results = composite::RunSteps(op, op.MatMul(x, layer.input_weights, false, true), layer.states,
                                  {batch, outputs}, {.reverse = reverse}, step);
  }
  results.resize(1 + stored.size());
  for (size_t i = 0; i < stored.size(); ++i) {
    results[1 + i] = op.Reshape(results[1 + i], op.ShapeOf(stored[i]));
  }
  return results;
}

// Between the node's order of axes and [steps, batch, features], in either direction.
Value TimeMajor(Lowering& op, Value x) {
  x = op.EnsureRank(x, 3);
  return !op.has_option("time_major") || op.option("time_major").b() ? x
                                                                     : op.Transpose(x, {1, 0, 2});
}

// An input of rank 2 is a single step.
Values RunForward(Lowering& op, const Direction& layer) {
  const Value x = op.input("input");
  const bool is_step = x.rank() == 2;
  Values results = Run(op, layer, is_step ? op.ExpandDims(x, {0}) : TimeMajor(op, x), false);
  results[0] = is_step ? op.Squeeze(results[0], {0}) : TimeMajor(op, results[0]);
  return results;
}

// With weights of its own, an auxiliary input adds to the input of both directions. Without, it is
// the input of the backward one.
Values RunBothWays(Lowering& op, Direction forward, Direction backward) {
  Value x = TimeMajor(op, op.input("input")), backward_x = x;
  if (const Value auxiliary = op.input("auxiliary")) backward_x = TimeMajor(op, auxiliary);
  if (forward.auxiliary_weights) {
    op.Require(static_cast<bool>(op.input("auxiliary")), "has weights for an input that it lacks");
    x = backward_x = op.Concat({x, backward_x}, 2);
    for (Direction* layer : {&forward, &backward}) {
      layer->input_weights = op.Concat({layer->input_weights, layer->auxiliary_weights}, 1);
    }
  }
  const Values first = Run(op, forward, x, false), second = Run(op, backward, backward_x, true);
  Values results = {TimeMajor(op, first[0]), TimeMajor(op, second[0])};
  if (op.option("merge_outputs").b()) results = {op.Concat(results, 2)};
  results.insert(results.end(), first.begin() + 1, first.end());
  results.insert(results.end(), second.begin() + 1, second.end());
  return results;
}

Direction RnnDirection(Lowering& op, size_t first) {
  return {op.input(first), op.input(first + 1), op.input(first + 2), {op.input(first + 3)}};
}

Values Rnn(Lowering& op) { return RunForward(op, RnnDirection(op, 1)); }

#define RNN_OPERANDS "input_weights, state_weights, bias, state!"
INLET_TFLITE_OP_WITH(RNN, "(input, " RNN_OPERANDS ") {RNNOptions}", kReal, Rnn);
INLET_TFLITE_OP_WITH(UNIDIRECTIONAL_SEQUENCE_RNN, "(input, " RNN_OPERANDS ") {SequenceRNNOptions}",
                     kReal, Rnn);

INLET_TFLITE_OP(BIDIRECTIONAL_SEQUENCE_RNN,
                "(input, " RNN_OPERANDS ", " RNN_OPERANDS
                ", auxiliary?, auxiliary_weights*2?) {BidirectionalSequenceRNNOptions} "
                "# An auxiliary input needs weights, or time_major.",
                kReal) {
  Direction forward = RnnDirection(op, 1), backward = RnnDirection(op, 5);
  if (op.input("auxiliary") && !op.input(10) && !op.option("time_major").b()) {
    // The kernel then gives other results than it does with time first.
    return op.Unsupported("an auxiliary input without weights, where the batch comes first,");
  }
  forward.auxiliary_weights = op.input(10);
  backward.auxiliary_weights = op.input(11);
  return RunBothWays(op, forward, backward);
}

Values Lstm(Lowering& op) {
  // That kernel has other operands, which is why the signature lets the states be left out.
  if (op.has_option("kernel_type") && op.option("kernel_type").s() != "FULL") {
    return op.Unsupported("the BASIC kernel");
  }
  Direction layer = LstmDirection(op, 1, 18);
  if (op.input(21)) layer.norm_scales = op.Stack(Gates(op, 20, 4, /*is_negated=*/false), 0);
  return RunForward(op, layer);
}

// Each group has the input, forget, cell and output gates, but the cell has no peephole.
#define LSTM_OPERANDS                                                                       \
  "input_weights*4?, state_weights*4?, peephole_weights*3?, bias*4?, projection_weights?, " \
  "projection_bias?"
#define FORWARD_LSTM "(input, " LSTM_OPERANDS ", output!?, cell!?, norm_scales*4?) "
INLET_TFLITE_OP_WITH(LSTM, FORWARD_LSTM "{LSTMOptions} # Not the BASIC kernel.", kReal, Lstm);
INLET_TFLITE_OP_WITH(UNIDIRECTIONAL_SEQUENCE_LSTM,
                     FORWARD_LSTM "{UnidirectionalSequenceLSTMOptions}", kReal, Lstm);

INLET_TFLITE_OP(BIDIRECTIONAL_SEQUENCE_LSTM,
                "(input, " LSTM_OPERANDS ", " LSTM_OPERANDS
                ", output!, cell!, output!, cell!, auxiliary?, auxiliary_weights*8?) "
                "{BidirectionalSequenceLSTMOptions}",
                kReal) {
  Direction forward = LstmDirection(op, 1, 35), backward = LstmDirection(op, 18, 37);
  if (op.input(41)) {
    forward.auxiliary_weights = op.Concat(Gates(op, 40, 4), 0);
    backward.auxiliary_weights = op.Concat(Gates(op, 44, 4), 0);
  }
  return RunBothWays(op, forward, backward);
}

// Each filter remembers its last responses to the input, the newest last, and weighs them by their
// age. A unit is the sum of `rank` filters.
INLET_TFLITE_OP(SVDF, "(input, feature_weights, time_weights, bias?, state!) {SVDFOptions}",
                kReal) {
  const Value x = op.EnsureRank(op.input("input"), 2), state = op.input("state");
  const Value time_weights = op.EnsureRank(op.input("time_weights"), 2);
  const Dim batch = x.dim(0), filters = time_weights.dim(0), length = time_weights.dim(1);
  const int64_t rank = op.option("rank").i();
  if (!op.Require(rank > 0, "the rank must be positive")) return {};
  const Value response = op.MatMul(x, op.input("feature_weights"), false, true);
  const Value newest = op.ExpandDims(Clipped(op, response, StateLimit(op)), {2});
  const Value older = op.SliceAxis(op.Reshape(state, {batch, filters, length}), 2, 1, core::kToEnd);
  const Value memory = op.Concat({older, newest}, 2);
  const Value terms =
      op.Reshape(op.Mul(memory, time_weights), {batch, FloorDiv(filters, rank), length * rank});
  Value y = op.Reduce("sum", terms, {2});
  if (const Value bias = op.input("bias")) y = op.Add(y, bias);
  return {Activated(op, y), op.Reshape(memory, op.ShapeOf(state))};
}

}  // namespace
}  // namespace inlet::tflite

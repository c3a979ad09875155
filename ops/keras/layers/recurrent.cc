#include <algorithm>
#include <optional>

#include "ops/composite/sequences.h"
#include "ops/keras/idioms.h"

namespace inlet::keras {
namespace {

using composite::Activation;
using composite::Operands;
using composite::Steps;

// A cell is known by its variant, which a layer shares with the cell inside it.
size_t StateCount(const Layer& layer) {
  const std::string_view cell = layer.def != nullptr ? layer.def->registration->variant : "";
  if (!cell.empty()) return cell.ends_with("lstm") ? 2 : 1;
  size_t count = 0;
  for (const Layer::Child& child : layer.children) count += StateCount(*child.layer);
  return count;
}

// Null unless the composites have it.
std::optional<Activation> FusedActivation(Lowering& op, std::string_view option) {
  if (!op.has(option)) return option == "activation" ? Activation::kTanh : Activation::kSigmoid;
  const std::string name = ActivationName(op.option(option));
  if (name != "hard_sigmoid") return ParseEnum<Activation>(name);
  return op.is_keras3() ? Activation::kHardSigmoid6 : Activation::kHardSigmoid5;
}

// cuDNN stores each gate's block transposed, and that of the input also reshaped.
Value FromCudnn(Lowering& op, Value weights, int64_t gates) {
  const Dim rows = weights.dim(0), units = FloorDiv(weights.dim(1), gates);
  const Value blocks = op.Transpose(op.Reshape(weights, {rows, gates, units}), {1, 0, 2});
  return op.Reshape(op.Transpose(op.Reshape(blocks, {gates, units, rows}), {2, 0, 1}),
                    weights.dims());
}

composite::Recurrence ReadCell(Lowering& op, Value x) {
  const std::string_view cell = op.variant();
  const int64_t gates = cell == "lstm" ? 4 : cell == "gru" ? 3 : 1;
  const int64_t units = op.positive("units"), width = gates * units;
  composite::Recurrence layer = {
      .definition = gates == 4   ? &composite::kLstm
                    : gates == 3 ? &composite::kGru
                                 : &composite::kRnn,
      .x = x,
      .input_weights = op.weight("kernel", {x.dim(-1), width}),
      .state_weights = op.weight("recurrent_kernel", {units, width}),
      .reset_after = cell == "gru" && (!op.has("reset_after") || op.flag("reset_after"))};
  const Value stored = op.stored_weight("bias");
  if (!stored) return layer;
  // Keras also loads cuDNN's weights into its own layers, and knows them by their two biases.
  const bool is_cudnn = gates > 1 && stored.dims() == Dims{2 * width};
  if (!is_cudnn && !layer.reset_after) {
    layer.bias = op.weight("bias", {width});
    return layer;
  }
  const Value biases =
      op.Reshape(op.weight("bias", is_cudnn ? Dims{2 * width} : Dims{2, width}), {2, width});
  layer.bias = op.Gather(biases, 0);
  if (cell == "lstm") {
    layer.bias = op.Add(layer.bias, op.Gather(biases, 1));
  } else {
    op.Require(layer.reset_after, "cuDNN's weights need reset_after=True");
    layer.state_bias = op.Gather(biases, 1);
  }
  if (is_cudnn) {
    layer.input_weights = FromCudnn(op, layer.input_weights, gates);
    layer.state_weights = FromCudnn(op, layer.state_weights, gates);
  }
  return layer;
}

// Gives the states that a cell starts from, when it knows their shape. Null stands for zeros.
using StateSource = absl::FunctionRef<Value(const Dims& shape)>;

Value OrZeros(Lowering& op, Value state, const Dims& shape) {
  return state ? state : op.Full(shape, 0, op.float_dtype());
}

Values RunLstmSteps(Lowering& op, Value sums, const Values& initial, const Steps& steps,
                    absl::FunctionRef<Value(Value)> from_state) {
  const auto gate = [&](Value x) { return ApplyActivation(op, x, "recurrent_activation"); };
  const auto activate = [&](Value x) { return ApplyActivation(op, x); };
  return composite::RunSteps(
      op, sums, initial, initial[0].dims(), steps, [&](Value row, Operands states) {
        const Values next = composite::LstmStep(op, op.Add(row, from_state(states[0])), states[1],
                                                gate, activate, activate);
        return op.ok() ? Values{next[0], next[0], next[1]} : Values(3);
      });
}

// A loop, for activations that the composites lack.
Values RunUnfused(Lowering& op, const composite::Recurrence& layer, const Dims& shape) {
  Value sums = op.MatMul(layer.x, layer.input_weights);
  if (layer.bias) sums = op.Add(sums, layer.bias);
  const Value h = OrZeros(op, layer.initial_h, shape);
  const auto from_state = [&](Value state) { return op.MatMul(state, layer.state_weights); };
  if (layer.definition == &composite::kLstm) {
    return RunLstmSteps(op, sums, {h, OrZeros(op, layer.initial_c, shape)}, layer.steps,
                        from_state);
  }
  const auto gate = [&](Value x) { return ApplyActivation(op, x, "recurrent_activation"); };
  const auto activate = [&](Value x) { return ApplyActivation(op, x); };
  return composite::RunSteps(op, sums, {h}, shape, layer.steps, [&](Value row, Operands states) {
    const Value next =
        layer.definition == &composite::kRnn
            ? activate(op.Add(row, from_state(states[0])))
            : composite::GruStep(op, row, states[0], layer.state_weights, layer.state_bias,
                                 layer.reset_after, gate, activate);
    return Values{next, next};
  });
}

Values RunPlainCell(Lowering& op, Value x, const Steps& steps, StateSource next_state) {
  composite::Recurrence layer = ReadCell(op, op.EnsureRank(x, 3));
  const Dims shape = {layer.x.dim(1), op.positive("units")};
  layer.steps = steps;
  layer.initial_h = next_state(shape);
  if (layer.definition == &composite::kLstm) layer.initial_c = next_state(shape);
  const auto gate = FusedActivation(op, "recurrent_activation");
  const auto activation = FusedActivation(op, "activation");
  if (!op.ok()) return {};
  if (!gate || !activation) return RunUnfused(op, layer, shape);
  layer.gate_activation = *gate;
  layer.activation = layer.output_activation = *activation;
  return composite::ApplyRecurrence(op, layer);
}

// The steps run with the channels last, where LstmStep expects its gates.
Values RunConvolutionalCell(Lowering& op, Value x, const Steps& steps, StateSource next_state) {
  const int rank = SpatialRank(op);
  core::Window window = ReadConvolutionWindow(op, rank);
  const int channels = std::exchange(window.channels_first, false) ? -rank - 1 : -1;
  const int64_t filters = op.positive("filters");
  const Ints taps = op.sizes("kernel_size", rank);
  const auto weight = [&](std::string_view name, Dim inputs) {
    return op.weight(name, Joined({Dims(taps.begin(), taps.end()), {inputs, 4 * filters}}));
  };
  x = op.MoveAxis(op.EnsureRank(x, rank + 3), channels, -1);
  const Value sums = WithOneBatchAxis(op, x, rank + 2, [&](Value images) {
    return op.Conv(images, weight("kernel", x.dim(-1)), window, 1,
                   op.weight("bias", {4 * filters}));
  });
  const Dims sizes = DimsOf(sums, 2, rank + 2);
  const Dims shape = channels == -1 ? Joined({{x.dim(1)}, sizes, {filters}})
                                    : Joined({{x.dim(1), filters}, sizes});
  Values initial(2);
  for (Value& state : initial) {
    state = op.MoveAxis(OrZeros(op, next_state(shape), shape), channels, -1);
  }
  const Value kernel = weight("recurrent_kernel", filters);
  if (!op.ok()) return {};
  Values results = RunLstmSteps(op, sums, initial, steps, [&](Value h) {
    return op.Conv(h, kernel, {.strides = Ints(rank, 1), .same = true});
  });
  for (Value& result : results) result = op.MoveAxis(result, -1, channels);
  return results;
}

// Runs the layer's cells over `x` [steps, batch, ...], and gives the sequence and the final states.
// Stacked cells run one after the other, which is the same as taking turns at each step.
Values RunCells(Lowering& op, Value x, const Steps& steps, StateSource next_state) {
  if (!op.variant().empty()) {
    return (op.variant() == "conv_lstm" ? RunConvolutionalCell : RunPlainCell)(
        op, op.Cast(x, op.float_dtype()), steps, next_state);
  }
  Values results = {x};
  for (const Layer::Child& child : op.layer().children) {
    if (!op.Require(child.layer->type.ends_with("Cell") || child.layer->type.ends_with("Cells"),
                    Quoted(child.layer->name), " is not a cell")) {
      break;
    }
    op.Within(*child.layer, [&] {
      const Values own = RunCells(op, results[0], steps, next_state);
      if (!op.ok()) return;
      results[0] = own[0];
      results.insert(results.end(), own.begin() + 1, own.end());
    });
  }
  op.Require(results.size() > 1, "it has no cell");
  return results;
}

struct Arguments {
  Masked sequence;
  Value mask;  // The one that the steps obey.
  Values states;
};

void CollectStates(Lowering& op, const Json& given, Values& states) {
  for (const Json& item : given.items) {
    if (given.is_list()) CollectStates(op, item, states);
  }
  if (!given.is_list() && !given.is_null()) states.push_back(op.ToValue(given));
}

// Keras 2 saves the initial states as further inputs.
Arguments ReadArguments(Lowering& op) {
  const std::vector<Masked> inputs = op.inputs();
  Arguments arguments = {inputs[0], inputs[0].mask, ValuesOf({inputs.begin() + 1, inputs.end()})};
  Values by_keyword;
  CollectStates(op, op.option("initial_state"), by_keyword);
  if (by_keyword.empty()) return arguments;
  arguments.states = by_keyword;
  // Keras 3 passes a tensor's own mask only to a call that has no other tensors.
  if (op.is_keras3() && op.mask_argument().is_null()) arguments.mask = {};
  return arguments;
}

struct Outputs {
  Value output;  // A sequence or its last row.
  Values states;
  bool is_sequence = false;
  bool wants_states = false;
};

// What a stateful layer starts from. Keras 2 chooses by whether its own states are still zeros.
Value StartingState(Lowering& op, Value given, Value kept) {
  if (!given) return kept;
  if (op.is_keras3()) return given;
  return op.Unsupported("a stateful layer with an initial state");
}

enum class Role : uint8_t { kAlone, kForward, kBackward };

Outputs RunLayer(Lowering& op, const Arguments& in, Role role) {
  if (!op.Require(op.has("return_sequences"), Quoted(op.layer().name), " is not recurrent")) {
    return {};
  }
  Outputs out = {.is_sequence = op.flag("return_sequences"),
                 .wants_states = op.flag("return_state")};
  const bool is_stateful = op.flag("stateful"), is_time_major = op.flag("time_major");
  const bool asks_for_zeros = op.flag("zero_output_for_mask");
  const bool zeros = role == Role::kAlone ? asks_for_zeros : out.is_sequence;
  const auto swap = [&](Value x) { return is_time_major || !x ? x : op.MoveAxis(x, 0, 1); };
  const Steps steps = {.mask = in.mask ? swap(op.EnsureRank(in.mask, 2)) : Value(),
                       .masked_output = zeros || !in.mask ? composite::MaskedOutput::kZeros
                                                          : composite::MaskedOutput::kPrevious,
                       .reverse = op.flag("go_backwards")};
  const size_t count = StateCount(op.layer());
  if (!op.Require(in.states.empty() || in.states.size() == count, "it has ", count,
                  " states, but is given ", in.states.size())) {
    return {};
  }
  int taken = 0;
  const bool is_plain = op.variant() != "conv_lstm";
  const Value x = is_plain ? op.EnsureRank(in.sequence.value, 3) : in.sequence.value;
  const Layer& owner = op.layer();
  const Values results = RunCells(op, swap(x), steps, [&](const Dims& shape) {
    const int index = taken++;
    const Value given = in.states.empty() ? Value() : op.Cast(in.states[index], op.float_dtype());
    return is_stateful ? StartingState(op, given, op.ReadState(owner, index, shape)) : given;
  });
  if (!op.ok()) return {};
  for (int i = 0; i < taken; ++i) {
    out.states.push_back(op.Cast(results[i + 1], op.float_dtype()));
    if (is_stateful) op.WriteState(owner, i, results[i + 1]);
  }
  if (out.is_sequence) {
    // Keras gives the rows in the order of the steps, and Bidirectional turns its second half
    // round.
    const bool is_turned = steps.reverse != (role == Role::kBackward);
    out.output = swap(is_turned ? op.Reverse(results[0], {0}) : results[0]);
  } else if (!op.variant().empty() && (!in.mask || (!zeros && !is_stateful && in.states.empty()))) {
    out.output = results[1];
  } else {
    out.output = op.Gather(results[0], steps.reverse ? 0 : results[0].dim(0) - 1);
  }
  out.output = op.Cast(out.output, op.float_dtype());
  return out;
}

Results Recurrent(Lowering& op) {
  const Arguments in = ReadArguments(op);
  const Outputs out = RunLayer(op, in, Role::kAlone);
  Results results = out.wants_states ? out.states : Values();
  results.tensors.insert(results.tensors.begin(),
                         {out.output, out.is_sequence ? in.sequence.mask : Value()});
  return results;
}

Results LoneCell(Lowering& op) { return op.Unsupported("a cell outside an RNN"); }

#define INLET_RNN                                                                              \
  "(inputs|sequences, initial_state = null) {return_sequences = false, return_state = false, " \
  "go_backwards = false, stateful = false, time_major = false, zero_output_for_mask = false, " \
  "~unroll, ~use_cudnn, ~input_dim, ~input_length, "
#define INLET_CELL \
  "activation = 'tanh', ~use_bias = true, ~dropout, ~recurrent_dropout, ~implementation"
#define INLET_GATES "recurrent_activation = 'sigmoid', ~unit_forget_bias, "
#define INLET_OWN_WEIGHTS "} [kernel, recurrent_kernel, bias if use_bias]"
#define INLET_CELL_WEIGHTS "} [cell/kernel, cell/recurrent_kernel, cell/bias if use_bias]"

const Registration kRecurrent[] = {
    {"SimpleRNN", INLET_RNN "units, " INLET_CELL INLET_CELL_WEIGHTS, Recurrent, "rnn"},
    {"LSTM", INLET_RNN "units, " INLET_GATES INLET_CELL INLET_CELL_WEIGHTS, Recurrent, "lstm"},
    {"GRU", INLET_RNN "units, reset_after = false, " INLET_GATES INLET_CELL INLET_CELL_WEIGHTS,
     Recurrent, "gru"},
    {"CuDNNLSTM", INLET_RNN "units, ~unit_forget_bias} [kernel, recurrent_kernel, bias]", Recurrent,
     "lstm"},
    {"CuDNNGRU", INLET_RNN "units} [kernel, recurrent_kernel, bias]", Recurrent, "gru"},
    {"ConvLSTM1D ConvLSTM2D ConvLSTM3D",
     INLET_RNN "filters, kernel_size, strides = 1, padding = 'valid', data_format = "
               "'channels_last', dilation_rate = 1, " INLET_GATES INLET_CELL INLET_CELL_WEIGHTS,
     Recurrent, "conv_lstm"},
    {"RNN", INLET_RNN "~cell} # Of the built-in cells.", Recurrent},
    {"SimpleRNNCell", "() {units, " INLET_CELL INLET_OWN_WEIGHTS, LoneCell, "rnn"},
    {"LSTMCell", "() {units, " INLET_GATES INLET_CELL INLET_OWN_WEIGHTS, LoneCell, "lstm"},
    {"GRUCell", "() {units, reset_after = false, " INLET_GATES INLET_CELL INLET_OWN_WEIGHTS,
     LoneCell, "gru"},
    {"StackedRNNCells", "() {~cells}", LoneCell},
};

INLET_KERAS_LAYER("Bidirectional",
                  "(inputs|sequences, initial_state = null) {merge_mode = 'concat', ~layer, "
                  "~backward_layer}") {
  const Arguments in = ReadArguments(op);
  if (!op.Require(op.layer().children.size() == 2, "it wraps no layer")) return {};
  Outputs out[2];
  const auto middle = in.states.begin() + in.states.size() / 2;
  for (int i = 0; i < 2; ++i) {
    const Values states =
        i == 0 ? Values(in.states.begin(), middle) : Values(middle, in.states.end());
    op.Within(*op.layer().children[i].layer, [&] {
      out[i] =
          RunLayer(op, {in.sequence, in.mask, states}, i == 0 ? Role::kForward : Role::kBackward);
    });
  }
  const Value forward = op.Cast(out[0].output, op.float_dtype());
  const Value backward = op.Cast(out[1].output, op.float_dtype());
  Results results = Values{forward, backward};
  if (!op.option("merge_mode").is_null()) {
    const std::string_view mode = op.choice("merge_mode", {"concat", "sum", "ave", "mul"});
    const Value merged = mode == "concat" ? op.Concat({forward, backward}, -1)
                         : mode == "mul"  ? op.Mul(forward, backward)
                                          : op.Add(forward, backward);
    results = mode == "ave" ? op.Mul(merged, 0.5) : merged;
  }
  for (Masked& y : results.tensors) y.mask = out[0].is_sequence ? in.sequence.mask : Value();
  for (const Outputs& half : out) {
    for (const Value state : half.wants_states ? half.states : Values()) {
      results.tensors.push_back({state});
    }
  }
  return results;
}

}  // namespace
}  // namespace inlet::keras

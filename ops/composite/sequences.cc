#include "ops/composite/sequences.h"

#include "ops/composite/rules.h"

namespace inlet::composite {

#define INLET_STEP_ATTRIBUTES                                  \
  attribute(activation, Activation), attribute(reverse, bool), \
      attribute(masked_output, MaskedOutput)

// These declare only the attributes. A view cannot tell two optional operands apart by their dtype.
struct RnnAttributes : View {
  INLET_VIEW(RnnAttributes, kRnn, operand(x), INLET_STEP_ATTRIBUTES);
};
struct GruAttributes : View {
  INLET_VIEW(GruAttributes, kGru, operand(x), attribute(gate_activation, Activation),
             INLET_STEP_ATTRIBUTES, attribute(reset_after, bool));
};
struct LstmAttributes : View {
  INLET_VIEW(LstmAttributes, kLstm, operand(x), attribute(gate_activation, Activation),
             attribute(output_activation, Activation), INLET_STEP_ATTRIBUTES,
             attribute(cell_clip, double));
};

namespace {

int GateCount(const CompositeDef* definition) {
  if (definition == &kLstm) return 4;
  return definition == &kGru ? 3 : 1;
}

// Leaves out an operand that has no place, which the type rule notices.
Recurrence Read(const CompositeDef& definition, Operands in, const Attributes& attributes) {
  const RnnAttributes shared(attributes);
  Recurrence layer = {
      .definition = &definition,
      .x = in[0],
      .input_weights = in[1],
      .state_weights = in[2],
      .bias = in[3],
      .initial_h = in[4],
      .steps = {.masked_output = shared.masked_output(), .reverse = shared.reverse()},
      .activation = shared.activation()};
  Operands optional = in.subspan(&definition == &kLstm ? 6 : 5);
  if (!optional.empty() && !IsFloat(optional.back().dtype())) {
    layer.steps.mask = optional.back();
    optional.remove_suffix(1);
  }
  const Value floats = optional.empty() ? Value() : optional[0];
  if (&definition == &kLstm) {
    const LstmAttributes lstm(attributes);
    layer.initial_c = in[5];
    layer.peepholes = floats;
    layer.gate_activation = lstm.gate_activation();
    layer.output_activation = lstm.output_activation();
    layer.cell_clip = lstm.cell_clip();
  } else if (&definition == &kGru) {
    const GruAttributes gru(attributes);
    layer.state_bias = floats;
    layer.gate_activation = gru.gate_activation();
    layer.reset_after = gru.reset_after();
  }
  return layer;
}

Values OperandsOf(const Recurrence& layer) {
  Values in = {layer.x, layer.input_weights, layer.state_weights, layer.bias, layer.initial_h};
  for (const Value value : {layer.initial_c, layer.peepholes, layer.state_bias, layer.steps.mask}) {
    if (value) in.push_back(value);
  }
  return in;
}

Attributes AttributesOf(const Recurrence& layer) {
  const bool is_lstm = layer.definition == &kLstm, is_gru = layer.definition == &kGru;
  Attributes attributes;
  if (is_lstm || is_gru) attributes.Set("gate_activation", Spelling(layer.gate_activation));
  if (is_lstm) attributes.Set("output_activation", Spelling(layer.output_activation));
  attributes.Set("activation", Spelling(layer.activation));
  attributes.Set("reverse", layer.steps.reverse);
  attributes.Set("masked_output", Spelling(layer.steps.masked_output));
  if (is_lstm) attributes.Set("cell_clip", layer.cell_clip);
  if (is_gru) attributes.Set("reset_after", layer.reset_after);
  return attributes;
}

absl::Status CheckMask(Value mask, Value x) {
  if (!mask) return absl::OkStatus();
  if (IsInteger(mask.dtype())) return CheckType(mask, "the lengths", mask.dtype(), {x.dim(1)});
  return CheckType(mask, "the mask", DType::kBool, {x.dim(0), x.dim(1)});
}

template <const CompositeDef& definition>
absl::Status Check(Operands in, const Attributes& attributes) {
  const Recurrence layer = Read(definition, in, attributes);
  INLET_REQUIRE(OperandsOf(layer).size() == in.size(), "its last operand must be a mask");
  const Value x = layer.x;
  const Dim units = layer.state_weights.dim(0), columns = units * GateCount(&definition);
  const auto check = [&](Value value, std::string_view what, const Dims& dims) {
    return value ? CheckType(value, what, x.dtype(), dims) : absl::OkStatus();
  };
  INLET_RETURN_IF_ERROR(CheckFloats({x}));  // C1
  INLET_RETURN_IF_ERROR(check(x, "x", {kAnySize, kAnySize, kAnySize}));
  INLET_RETURN_IF_ERROR(check(layer.state_weights, "state_weights", {units, columns}));
  INLET_RETURN_IF_ERROR(check(layer.input_weights, "input_weights", {x.dim(2), columns}));
  INLET_RETURN_IF_ERROR(check(layer.bias, "the bias", {columns}));
  INLET_RETURN_IF_ERROR(check(layer.state_bias, "state_bias", {columns}));
  INLET_RETURN_IF_ERROR(check(layer.peepholes, "the peepholes", {3, units}));
  INLET_RETURN_IF_ERROR(check(layer.initial_h, "initial_h", {x.dim(1), units}));
  INLET_RETURN_IF_ERROR(check(layer.initial_c, "initial_c", {x.dim(1), units}));
  return CheckMask(layer.steps.mask, x);
}

// The next states.
Values Step(core::Builder& b, const Recurrence& layer, Value input_sums, Operands states) {
  const auto gate = [&](Value x) { return Activate(b, layer.gate_activation, x); };
  const auto activation = [&](Value x) { return Activate(b, layer.activation, x); };
  const auto output = [&](Value x) { return Activate(b, layer.output_activation, x); };
  if (layer.definition == &kGru) {
    return {GruStep(b, input_sums, states[0], layer.state_weights, layer.state_bias,
                    layer.reset_after, gate, activation)};
  }
  const Value sums = b.Add(input_sums, b.MatMul(states[0], layer.state_weights));
  if (layer.definition == &kRnn) return {activation(sums)};
  return LstmStep(b, sums, states[1], gate, activation, output, layer.peepholes, layer.cell_clip);
}

template <const CompositeDef& definition>
Values Decompose(core::Builder& b, Operands in, const Attributes& attributes) {
  const Recurrence layer = Read(definition, in, attributes);
  const Dims state_dims = {layer.x.dim(1), layer.state_weights.dim(0)};
  Values initial = {b.EnsureShape(layer.initial_h, state_dims)};
  if (layer.initial_c) initial.push_back(b.EnsureShape(layer.initial_c, state_dims));
  const Value input_sums = b.Add(b.MatMul(layer.x, layer.input_weights), layer.bias);
  return RunSteps(b, input_sums, initial, state_dims, layer.steps, [&](Value row, Operands states) {
    const Values next = Step(b, layer, row, states);
    Values results = {next[0]};
    results.insert(results.end(), next.begin(), next.end());
    return results;
  });
}

}  // namespace

Value Activate(core::Builder& b, Activation activation, Value x) {
  switch (activation) {
    case Activation::kTanh:
      return b.Tanh(x);
    case Activation::kSigmoid:
      return b.Sigmoid(x);
    case Activation::kRelu:
      return b.Relu(x);
    case Activation::kLinear:
      return x;
    case Activation::kHardSigmoid5:
      return b.Clamp(b.Add(b.Mul(x, 0.2), 0.5), 0, 1);
    case Activation::kHardSigmoid6:
      return b.Clamp(b.Add(b.Div(x, 6), 0.5), 0, 1);
    case Activation::kElu:
      return Apply1(b, kElu, {x});
    case Activation::kSoftsign:
      return Apply1(b, kSoftsign, {x});
    case Activation::kSoftplus:
      return Apply1(b, kSoftplus, {x});
  }
  return {};
}

Values RunSteps(core::Builder& b, Value x, Operands initial_states, const Dims& output_dims,
                const Steps& steps, absl::FunctionRef<Values(Value x, Operands states)> step) {
  const DType dtype = initial_states.empty() ? x.dtype() : initial_states[0].dtype();
  const bool repeats = steps.mask && steps.masked_output == MaskedOutput::kPrevious;
  const bool has_lengths = steps.mask && steps.mask.dtype() != DType::kBool;
  const Value mask = has_lengths ? b.Cast(steps.mask, DType::kInt64) : steps.mask;
  const Value count = b.Scalar(x.dim(0), DType::kInt64);
  const Value last = steps.reverse ? b.Sub(count, 1) : Value();

  // The loop carries the sequence, the states and, if it repeats them, the last outputs.
  Values initial = {b.Full(idioms::Joined({{x.dim(0)}, output_dims}), 0, dtype)};
  initial.insert(initial.end(), initial_states.begin(), initial_states.end());
  if (repeats) initial.push_back(b.Full(output_dims, 0, dtype));
  Values results = idioms::Repeat(b, count, initial, [&](Value trip, Operands now) {
    const Value t = steps.reverse ? b.Sub(last, trip) : trip;
    Values next = step(b.Gather(x, t), now.subspan(1, initial_states.size()));
    if (mask) {
      const Value runs = has_lengths ? b.Lt(t, mask) : b.Gather(mask, t);
      for (size_t i = 0; i < next.size(); ++i) {
        core::Operand kept = now[i];
        if (i == 0) kept = repeats ? core::Operand(now.back()) : core::Operand(0);
        next[i] = b.Select(idioms::AppendAxes(b, runs, next[i].rank()), next[i], kept);
      }
    }
    if (repeats) next.push_back(Value(next[0]));
    next[0] = b.Put(now[0], t, next[0], false);
    return next;
  });
  results.resize(1 + initial_states.size());
  return results;
}

Values LstmStep(core::Builder& b, Value sums, Value c, Function gate_activation,
                Function activation, Function output_activation, Value peepholes,
                double cell_clip) {
  const Values parts = b.Split(sums, -1, 4);
  const auto gate = [&](Value sum, Value state, int row) {
    return gate_activation(peepholes ? b.Add(sum, b.Mul(state, b.Gather(peepholes, row))) : sum);
  };
  const Value input = gate(parts[0], c, 0), forget = gate(parts[1], c, 1);
  const Value kept = b.Mul(forget, c);
  Value next_c = b.Add(kept, b.Mul(input, activation(parts[2])));
  if (cell_clip > 0) next_c = b.Clamp(next_c, -cell_clip, cell_clip);
  const Value output = gate(parts[3], next_c, 2);
  return {b.Mul(output, output_activation(next_c)), next_c};
}

Value GruStep(core::Builder& b, Value input_sums, Value h, Value state_weights, Value state_bias,
              bool reset_after, Function gate_activation, Function activation) {
  const Dim units = state_weights.dim(0);
  // What `state` adds to the gates from `first` up to `end`.
  const auto state_sums = [&](Value state, int first, int end) {
    const auto part = [&](Value x) { return b.SliceAxis(x, -1, units * first, units * end); };
    const Value product = b.MatMul(state, part(state_weights));
    return b.Split(state_bias ? b.Add(product, part(state_bias)) : product, -1, end - first);
  };
  const Values of_input = b.Split(input_sums, -1, 3);
  const Values of_state = state_sums(h, 0, reset_after ? 3 : 2);
  const Value update = gate_activation(b.Add(of_input[0], of_state[0]));
  const Value reset = gate_activation(b.Add(of_input[1], of_state[1]));
  const Value recalled =
      reset_after ? b.Mul(reset, of_state[2]) : state_sums(b.Mul(reset, h), 2, 3)[0];
  const Value candidate = activation(b.Add(of_input[2], recalled));
  const Value kept = b.Mul(update, h);
  return b.Add(kept, b.Mul(b.Sub(1, update), candidate));
}

Values ApplyRecurrence(core::Builder& b, const Recurrence& layer) {
  Recurrence full = layer;
  const auto or_zeros = [&](Value& value, const Dims& dims) {
    if (!value) value = b.Full(dims, 0, layer.x.dtype());
  };
  const Dims state_dims = {layer.x.dim(1), layer.state_weights.dim(0)};
  or_zeros(full.bias, {layer.state_weights.dim(1)});
  or_zeros(full.initial_h, state_dims);
  if (layer.definition == &kLstm) or_zeros(full.initial_c, state_dims);
  return Apply(b, *layer.definition, OperandsOf(full), AttributesOf(full));
}

std::optional<Recurrence> RecurrenceOf(const Node& node) {
  for (const CompositeDef* definition : {&kLstm, &kGru, &kRnn}) {
    if (IsInstance(node, *definition)) return Read(*definition, node.operands(), node.attrs());
  }
  return std::nullopt;
}

constinit const CompositeDef kRnn = {
    .name = "rnn",
    .operands = "x, input_weights, state_weights, bias, initial_h, mask?",
    .results = "sequence, final_h",
    .attributes = RnnAttributes::kAttributes,
    .doc =
        R"(A plain recurrent layer over a whole sequence. Starting from `initial_h`, each step `t`
computes the following, and `sequence[t]` is that `h`. With `reverse`, the steps run from the last to
the first.

```
h = activation(x[t] @ input_weights + bias + h @ state_weights)
```

An activation is "tanh", "sigmoid", "relu", "linear", "elu", "softsign", "softplus",
"hard_sigmoid_5", which is `clamp(x / 5 + 0.5, 0, 1)`, or "hard_sigmoid_6", which divides by 6.

`mask` says which steps run for each member of the batch: those where it is true or, if it holds
lengths, those where `t` is below the length. Any other step keeps the state. Its output is zeros if
`masked_output` is "zeros". If that is "previous", it repeats the output of the last step that ran,
and is zeros if none has.

(C1) All operands but the mask hold floats of one dtype.
(C2) `x` is [steps, batch, inputs], `input_weights` is [inputs, units], `state_weights` is
[units, units], `bias` is [units] and `initial_h` is [batch, units].
(C3) `mask` is bool [steps, batch], or integers [batch].)",
    .check = Check<kRnn>,
    .decompose = Decompose<kRnn>,
};

constinit const CompositeDef kGru = {
    .name = "gru",
    .operands = "x, input_weights, state_weights, bias, initial_h, state_bias?, mask?",
    .results = "sequence, final_h",
    .attributes = GruAttributes::kAttributes,
    .doc =
        R"(A gated recurrent unit over a whole sequence. Steps, activations and the mask are those of
[`rnn`](#rnn). The columns of the weights and the biases are three equal parts, for `z`, `r` and `c`.

```
xz, xr, xc          = x[t] @ input_weights + bias
hz(h), hr(h), hc(h) = h @ state_weights + state_bias
z = gate_activation(xz + hz(h))
r = gate_activation(xr + hr(h))
c = activation(xc + r * hc(h)) with reset_after, or else activation(xc + hc(r * h))
h = z * h + (1 - z) * c
```

(C1) The operands are as for `rnn`, but the weights and biases have 3 * units columns.
(C2) Either of the last two operands may be left out. Their dtypes tell them apart.)",
    .check = Check<kGru>,
    .decompose = Decompose<kGru>,
};

constinit const CompositeDef kLstm = {
    .name = "lstm",
    .operands = "x, input_weights, state_weights, bias, initial_h, initial_c, peepholes?, mask?",
    .results = "sequence, final_h, final_c",
    .attributes = LstmAttributes::kAttributes,
    .doc =
        R"(A long short-term memory over a whole sequence. Steps, activations and the mask are those
of [`rnn`](#rnn). The columns of the weights and the bias are four equal parts. A positive
`cell_clip` limits the magnitude of each new `c`, before anything reads it.

```
zi, zf, zc, zo = x[t] @ input_weights + bias + h @ state_weights
i = gate_activation(zi + c * peepholes[0])
f = gate_activation(zf + c * peepholes[1])
c = f * c + i * activation(zc)
o = gate_activation(zo + c * peepholes[2])
h = o * output_activation(c)
```

(C1) The operands are as for `rnn`, but the weights and the bias have 4 * units columns.
(C2) `initial_c` is like `initial_h`, and `peepholes` is [3, units].
(C3) Either of the last two operands may be left out. Their dtypes tell them apart.)",
    .check = Check<kLstm>,
    .decompose = Decompose<kLstm>,
};

}  // namespace inlet::composite

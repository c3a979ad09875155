#include "ops/composite/rules.h"

namespace inlet::composite {
namespace {

// [x, h] weights + bias.
Value Dense(core::Builder& b, Value x, Value h, Value weights, Value bias) {
  return b.Add(b.MatMul(b.Concat({x, h}, 1), weights), bias);
}

// The operands of that, with `gates` columns for each unit of `h`.
absl::Status CheckDense(Value x, Value h, Value weights, Value bias, int gates) {
  const DType dtype = x.dtype();
  INLET_RETURN_IF_ERROR(CheckType(x, "x", dtype, {kAnySize, kAnySize}));
  INLET_RETURN_IF_ERROR(CheckType(h, "h_prev", dtype, {x.dim(0), kAnySize}));
  INLET_RETURN_IF_ERROR(CheckType(bias, "the bias", dtype, {h.dim(1) * gates}));
  return CheckType(weights, "the weights", dtype, {x.dim(1) + h.dim(1), h.dim(1) * gates});
}

absl::Status CheckLstmCell(Operands in, const Attributes& /*unused*/) {
  const Value x = in[0], cs_prev = in[1], h_prev = in[2];
  INLET_RETURN_IF_ERROR(CheckFloats(in));                                          // C1
  INLET_RETURN_IF_ERROR(CheckDense(x, h_prev, in[3], in[4], 4));                   // C2
  INLET_RETURN_IF_ERROR(CheckType(cs_prev, "cs_prev", x.dtype(), h_prev.dims()));  // C2
  const Operands peepholes = in.subspan(5);
  INLET_REQUIRE(peepholes.empty() || peepholes.size() == 3, "takes three peepholes or none");  // C3
  for (const Value peephole : peepholes) {
    INLET_RETURN_IF_ERROR(CheckType(peephole, "a peephole", x.dtype(), {h_prev.dim(1)}));  // C3
  }
  return absl::OkStatus();
}

Values DecomposeLstmCell(core::Builder& b, Operands in, const Attributes& attributes) {
  const LstmCell cell(attributes);
  const Value x = in[0], cs_prev = in[1], h_prev = in[2], weights = in[3], bias = in[4];
  const Operands peepholes = in.subspan(5);
  const auto gate = [&](Value sum, Value state, int peephole) {
    return b.Sigmoid(peepholes.empty() ? sum : b.Add(sum, b.Mul(state, peepholes[peephole])));
  };
  const Values sums = b.Split(Dense(b, x, h_prev, weights, bias), 1, 4);
  const bool forget_is_second = cell.gates() == GateOrder::kIfco;
  const Value i = gate(sums[0], cs_prev, 0);
  const Value f = gate(b.Add(sums[forget_is_second ? 1 : 2], cell.forget_bias()), cs_prev, 1);
  const Value ci = b.Tanh(sums[forget_is_second ? 2 : 1]);
  Value cs = b.Add(b.Mul(ci, i), b.Mul(cs_prev, f));
  if (cell.cell_clip() > 0) cs = b.Clamp(cs, -cell.cell_clip(), cell.cell_clip());
  const Value o = gate(sums[3], cs, 2);
  const Value co = b.Tanh(cs);
  return {i, cs, f, o, ci, co, b.Mul(co, o)};
}

absl::Status CheckGruCell(Operands in, const Attributes& /*unused*/) {
  INLET_RETURN_IF_ERROR(CheckFloats(in));                            // C1
  INLET_RETURN_IF_ERROR(CheckDense(in[0], in[1], in[2], in[4], 2));  // C2
  return CheckDense(in[0], in[1], in[3], in[5], 1);                  // C2
}

Values DecomposeGruCell(core::Builder& b, Operands in, const Attributes& /*unused*/) {
  const Value x = in[0], h = in[1];
  const Values gates = b.Split(b.Sigmoid(Dense(b, x, h, in[2], in[4])), 1, 2);
  const Value reset = gates[0], update = gates[1];
  const Value c = b.Tanh(Dense(b, x, b.Mul(h, reset), in[3], in[5]));
  return {reset, update, c, b.Add(b.Mul(update, b.Sub(h, c)), c)};
}

}  // namespace

constinit const CompositeDef kLstmCell = {
    .name = "lstm_cell",
    .operands = LstmCell::kOperands,
    .results = "i, cs, f, o, ci, co, h",
    .attributes = LstmCell::kAttributes,
    .doc =
        R"(One step of an LSTM. The columns of `concat(x, h_prev) @ weights + bias` are four equal
parts, `zi`, `zc`, `zf` and `zo`, in the order that `gates` spells. Peepholes that are left out count
as zeros, and a positive `cell_clip` limits the magnitude of `cs`.

```
i  = sigmoid(zi + cs_prev * peephole_i)
f  = sigmoid(zf + forget_bias + cs_prev * peephole_f)
ci = tanh(zc)
cs = ci * i + cs_prev * f
o  = sigmoid(zo + cs * peephole_o)
co = tanh(cs)
h  = co * o
```

(C1) All operands hold floats of one dtype.
(C2) `x` is [batch, inputs], both states are [batch, units], `weights` is [inputs + units, 4 * units]
and `bias` is [4 * units].
(C3) There are three peepholes, of shape [units], or none.)",
    .check = CheckLstmCell,
    .decompose = DecomposeLstmCell,
};

constinit const CompositeDef kGruCell = {
    .name = "gru_cell",
    .operands = GruCell::kOperands,
    .results = "r, u, c, h",
    .doc = R"(One step of a GRU, which resets the state before it multiplies it.

```
r, u = the two halves of sigmoid(concat(x, h_prev) @ gate_weights + gate_bias)
c    = tanh(concat(x, h_prev * r) @ candidate_weights + candidate_bias)
h    = u * h_prev + (1 - u) * c
```

(C1) All operands hold floats of one dtype.
(C2) `x` is [batch, inputs] and `h_prev` is [batch, units]. Both matrices have inputs + units rows.
The gates' matrix and bias have 2 * units columns, and the candidate's have half as many.)",
    .check = CheckGruCell,
    .decompose = DecomposeGruCell,
};

}  // namespace inlet::composite

#include "ops/composite/composites.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

constexpr int kLstmResults = 7, kCellState = 1, kOutput = 6;

// One step, with the node's weights. Gives i, cs, f, o, ci, co and h.
Values LstmCell(Lowering& op, Value x, Value cs_prev, Value h_prev) {
  // Only the second version of BlockLSTM lacks the bias, and it orders the gates differently.
  const bool ifco = !op.has_attr("forget_bias");
  const double forget_bias = ifco ? 0 : op.attr("forget_bias").f();
  const double clip = op.attr("cell_clip").f();
  Values operands = {x, cs_prev, h_prev, op.input("w", 2), op.input("b", 1)};
  if (op.attr("use_peephole").b()) {
    for (const std::string_view name : {"wci", "wcf", "wco"}) operands.push_back(op.input(name, 1));
  }
  const Attributes attributes = {
      {"gates", ifco ? "ifco" : "icfo"}, {"forget_bias", forget_bias}, {"cell_clip", clip}};
  return composite::Apply(op, composite::kLstmCell, operands, attributes);
}

// The input `name`, which has a row for each of `batch` and a column for each of `cells`.
Value State(Lowering& op, std::string_view name, Dim batch, Dim cells) {
  return op.EnsureShape(op.input(name), {batch, cells});
}

INLET_TF_OP(LSTMBlockCell,
            "(x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, b: T) -> (i: T, cs: T, f: "
            "T, o: T, ci: T, co: T, h: T) {forget_bias: float = 1.0, cell_clip: float = 3.0, "
            "use_peephole: bool = false}") {
  const Value x = op.input("x", 2);
  const Dim cells = FloorDiv(op.input("b", 1).dim(0), 4);
  return LstmCell(op, x, State(op, "cs_prev", x.dim(0), cells),
                  State(op, "h_prev", x.dim(0), cells));
}

// Steps past seq_len_max give zeros.
Results BlockLstm(Lowering& op) {
  const Value x = op.input("x", 3);
  const Dims shape = {x.dim(0), x.dim(1), FloorDiv(op.input("b", 1).dim(0), 4)};
  Values initial(kLstmResults, op.Full(shape, 0, x.dtype()));
  initial.push_back(State(op, "cs_prev", shape[1], shape[2]));
  initial.push_back(State(op, "h_prev", shape[1], shape[2]));
  Values results =
      Repeat(op, op.input("seq_len_max", 0), initial, [&](Value t, absl::Span<const Value> state) {
        const Values cell =
            LstmCell(op, op.Gather(x, t), state[kLstmResults], state[kLstmResults + 1]);
        Values next;
        for (int i = 0; i < kLstmResults; ++i) next.push_back(op.Put(state[i], t, cell[i], false));
        next.insert(next.end(), {cell[kCellState], cell[kOutput]});
        return next;
      });
  results.resize(kLstmResults);
  for (Value& result : results) result = op.EnsureShape(result, shape);
  return results;
}

INLET_TF_OP_WITH(BlockLSTM,
                 "(seq_len_max: int64, x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, "
                 "b: T) -> (i: T, cs: T, f: T, o: T, ci: T, co: T, h: T) {forget_bias: float = "
                 "1.0, cell_clip: float = 3.0, use_peephole: bool = false}",
                 BlockLstm);
INLET_TF_OP_WITH(BlockLSTMV2,
                 "(seq_len_max: int64, x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, "
                 "b: T) -> (i: T, cs: T, f: T, o: T, ci: T, co: T, h: T) {cell_clip: float = 0.0, "
                 "use_peephole: bool = false}",
                 BlockLstm);

INLET_TF_OP(GRUBlockCell,
            "(x: T, h_prev: T, w_ru: T, w_c: T, b_ru: T, b_c: T) -> (r: T, u: T, c: T, h: T)") {
  const Value x = op.input("x", 2), b_c = op.input("b_c", 1);
  const Values operands = {x,
                           State(op, "h_prev", x.dim(0), b_c.dim(0)),
                           op.input("w_ru", 2),
                           op.input("w_c", 2),
                           op.input("b_ru", 1),
                           b_c};
  return composite::Apply(op, composite::kGruCell, operands);
}

}  // namespace
}  // namespace inlet::tf

#include "ops/tf/sparse/components.h"

namespace inlet::tf {

Sparse CheckedSparse(core::Builder& b, Value indices, Value values, Value shape) {
  indices = AsInt64(b, b.EnsureRank(indices, 2));
  shape = b.EnsureShape(AsInt64(b, shape), {indices.dim(1)});
  values = b.EnsureShape(values, {indices.dim(0)});
  return {b.EnsureShape(indices, {values.dim(0), shape.dim(0)}), values, shape};
}

Sparse ReadSparse(Lowering& op, int first) {
  return CheckedSparse(op, op.input(first), op.input(first + 1), op.input(first + 2));
}

Value AscendingOrder(core::Builder& b, Value keys) {
  return b.TopK(b.Not(keys), keys.dim(0)).indices;  // Unlike negation, this cannot overflow.
}

// One stable sort for each column, from the last: a place in the dense tensor may not fit 64 bits.
Value RowOrder(core::Builder& b, Value rows) {
  const auto sort_by = [&](Value order, Operand column) {
    return b.Gather(order, AscendingOrder(b, b.Gather(b.Gather(rows, column, 1), order)));
  };
  const Dim columns = rows.dim(1);
  Value order = b.Iota(rows.dim(0));
  if (columns.is_static() && columns.value() <= b.module().limits().max_rank) {
    for (int64_t column = columns.value() - 1; column >= 0; --column)
      order = sort_by(order, column);
    return order;
  }
  order = Repeat(b, b.Materialize(columns), {order}, [&](Value i, absl::Span<const Value> state) {
    return Values{sort_by(state[0], b.Sub(columns - 1, i))};
  })[0];
  return b.EnsureShape(order, {rows.dim(0)});
}

void CheckInOrder(core::Builder& b, Value rows) {
  Check(b, b.Eq(RowOrder(b, rows), b.Iota(rows.dim(0))),
        "the indices must be in order, as tf.sparse.reorder leaves them");
}

Value InverseOrder(core::Builder& b, Value order) {
  return ScatterRows(b, order, order, b.Iota(order.dim(0)), "replace");
}

Groups GroupRows(core::Builder& b, Value rows) {
  const Value order = RowOrder(b, rows), sorted = b.Gather(rows, order);
  const Value place = b.Iota(rows.dim(0));
  const Value previous = b.Gather(sorted, b.Max(b.Sub(place, 1), 0));
  const Value is_first = b.Or(b.Reduce("any", b.Ne(sorted, previous), {1}), b.Eq(place, 0));
  const Value ids = b.Sub(b.Cumulate("sum", b.Cast(is_first, DType::kInt64), 0), 1);
  return {b.Gather(ids, InverseOrder(b, order)), b.Gather(order, Positions(b, is_first))};
}

Value SumGroups(core::Builder& b, const Groups& groups, Value values) {
  return ScatterRows(b, b.Full({groups.firsts.dim(0)}, 0, values.dtype()), groups.ids, values,
                     "add");
}

Value MaxGroups(core::Builder& b, const Groups& groups, Value values) {
  return ScatterRows(b, b.Gather(values, groups.firsts), groups.ids, values, "max");
}

Value LengthsOfRowIds(core::Builder& b, Value ids, Operand row_count) {
  return ScatterRows(b, b.Full({row_count}, 0, DType::kInt64), ids, b.FullLike(ids, 1), "add");
}

Value Longest(core::Builder& b, Value lengths) {
  return b.ReduceAll("max", b.Pad(lengths, {1}, {0}));
}

}  // namespace inlet::tf

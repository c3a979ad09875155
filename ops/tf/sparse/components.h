#ifndef INLET_OPS_TF_SPARSE_COMPONENTS_H_
#define INLET_OPS_TF_SPARSE_COMPONENTS_H_

#include "ops/host/formulas.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

// Sparse and ragged tensors stay the ordinary tensors that they are made of. All indices here are
// int64.
namespace inlet::tf {

// Indices [n, rank], values [n] and a shape [rank].
struct Sparse {
  Value indices, values, shape;
};

Sparse CheckedSparse(core::Builder& b, Value indices, Value values, Value shape);
// Three operands in a row.
Sparse ReadSparse(Lowering& op, int first = 0);

// The order that sorts a vector, or the rows of a matrix. Equals keep their order.
Value AscendingOrder(core::Builder& b, Value keys);
Value RowOrder(core::Builder& b, Value rows);
// Refuses a matrix whose rows descend somewhere.
void CheckInOrder(core::Builder& b, Value rows);
// The permutation that undoes `order`.
Value InverseOrder(core::Builder& b, Value order);

// The distinct rows of a matrix, numbered in ascending order.
struct Groups {
  Value ids;     // For each row, its group.
  Value firsts;  // For each group, its first row.
};
Groups GroupRows(core::Builder& b, Value rows);
// The sum or the largest of the `values` in each group.
Value SumGroups(core::Builder& b, const Groups& groups, Value values);
Value MaxGroups(core::Builder& b, const Groups& groups, Value values);

// The row ids [0, 0, 2, 2, 2] give the lengths [2, 0, 3]. ops/host/formulas.h converts splits.
Value LengthsOfRowIds(core::Builder& b, Value ids, Operand row_count);
// 0 if there are no rows.
Value Longest(core::Builder& b, Value lengths);

}  // namespace inlet::tf

#endif  // INLET_OPS_TF_SPARSE_COMPONENTS_H_

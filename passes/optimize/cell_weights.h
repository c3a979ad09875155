#ifndef INLET_PASSES_OPTIMIZE_CELL_WEIGHTS_H_
#define INLET_PASSES_OPTIMIZE_CELL_WEIGHTS_H_

#include "ops/composite/sequences.h"
#include "passes/optimize/cells.h"

namespace inlet::cells {

// `value` for use where `b` stands, before the loop. It must be the same on every trip.
Value Outside(core::Builder& b, Value value);

// The cell's layer with its weights, biases and peepholes as the composite takes them. A tensor
// that already has that form is not copied.
composite::Recurrence WithWeights(core::Builder& b, const Cell& cell);

}  // namespace inlet::cells

#endif  // INLET_PASSES_OPTIMIZE_CELL_WEIGHTS_H_

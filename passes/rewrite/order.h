// C++ leaves open which argument of b.Add(b.Exp(x), b.Log(y)) is built first, and compilers differ.
// These functions put the nodes of a formula in an order that depends only on the graph.

#ifndef INLET_PASSES_REWRITE_ORDER_H_
#define INLET_PASSES_REWRITE_ORDER_H_

#include <cstdint>

#include "absl/types/span.h"
#include "ir/module.h"

namespace inlet {

// For a module that has just been lowered. Neighbours with one origin count as a formula, so the
// model's own order stays.
void OrderLoweredNodes(Module& module);

// For the nodes just before `replaced` whose ids are at least `first_id`, which compute `results`.
void OrderNewNodes(Node& replaced, uint32_t first_id, absl::Span<const Value> results);

}  // namespace inlet

#endif  // INLET_PASSES_REWRITE_ORDER_H_

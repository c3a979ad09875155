#ifndef INLET_OPS_COMPOSITE_SAME_BODY_H_
#define INLET_OPS_COMPOSITE_SAME_BODY_H_

#include "ir/graph.h"

namespace inlet::composite {

// Whether `actual` computes its results from its arguments by the same operators as `expected`, and
// has the same asserts. The two may be in different modules of one context. Unused nodes and the
// order of nodes do not matter, but equal functions that are written differently are not the same.
bool SameBody(const Region& expected, const Region& actual);

}  // namespace inlet::composite

#endif  // INLET_OPS_COMPOSITE_SAME_BODY_H_

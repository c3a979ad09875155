#ifndef INLET_PASSES_REWRITE_SHARED_WEIGHTS_H_
#define INLET_PASSES_REWRITE_SHARED_WEIGHTS_H_

#include <cstdint>

#include "ir/graph.h"

// A model may use one weight in hundreds of places. Folding or fusing each of those uses would
// store the weight as many times, so the passes ask here first.
namespace inlet {

// A copy of up to this size costs little more than the node that it saves.
inline constexpr int64_t kNegligibleBytes = 4096;

// Whether `value` is a constant that stores more than that.
bool IsWeight(Value value);

// Whether folding `node` would store more bytes than it frees, because a weight among its operands
// has other users. It does not if those all fold too, to no more than the weight's size together,
// as the slices of one matrix do.
bool FoldingCopiesWeights(const Node& node);

}  // namespace inlet

#endif  // INLET_PASSES_REWRITE_SHARED_WEIGHTS_H_

#ifndef INLET_PASSES_DECOMPOSE_FAMILIES_H_
#define INLET_PASSES_DECOMPOSE_FAMILIES_H_

#include "ops/core/builder.h"
#include "ops/idioms/idioms.h"

namespace inlet::decompose {

using core::Builder;

// Each builds what `node` computes, or gives null if it is not of the family. The caller casts the
// result to the node's dtype.
Value OfComplex(Builder& b, const Node& node);
Value OfFunction(Builder& b, const Node& node);
Value OfArithmetic(Builder& b, const Node& node);
Value OfAxes(Builder& b, const Node& node);
Value OfImages(Builder& b, const Node& node);
Value OfText(Builder& b, const Node& node);
Value Bitcast(Builder& b, const Node& node);
Values Suppress(Builder& b, const Node& node);

// The results of `nms` are the first `count` entries of these lists, and zeros follow. The lists'
// size is static if that of the scores is.
struct PaddedSelection {
  Value indices, scores, count;
};
PaddedSelection SuppressAndPad(Builder& b, core::Nms nms);

// 16-bit floats become float32, so that a formula rounds only once.
Value Precise(Builder& b, Value x);
// An int64 scalar, which is a constant if the type of `x` tells it.
Value SizeOf(Builder& b, Value x, int64_t axis);
// Whether a float is below zero or is -0.
Value IsNegative(Builder& b, Value x);
Value RoundHalfUp(Builder& b, Value x);

}  // namespace inlet::decompose

#endif  // INLET_PASSES_DECOMPOSE_FAMILIES_H_

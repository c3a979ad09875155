#ifndef INLET_PASSES_OPTIMIZE_OPTIMIZE_H_
#define INLET_PASSES_OPTIMIZE_OPTIMIZE_H_

#include "absl/status/statusor.h"
#include "passes/rewrite/rewriter.h"

// The passes that run on request. Each returns whether it changed the graph.
namespace inlet {

// Moves batch norm, and constant scales and offsets, into the convolution or matmul before them,
// or past an activation into the one after them. A large filter is left as mul(filter, scale), for
// FoldWeights.
absl::StatusOr<bool> FuseScales(Rewriter& rewriter);

// Computes what depends only on tensors that hold one number, and drops added zeros.
absl::StatusOr<bool> FoldUniformTensors(Rewriter& rewriter);

// Moves the squeeze after a convolution of one dimension past element-wise operators, until it
// cancels the expand_dims before the next one.
absl::StatusOr<bool> DelaySqueezes(Rewriter& rewriter);

// Turns arithmetic into the composites "gelu", "silu", "hard_sigmoid", "hard_swish" and "prelu".
absl::StatusOr<bool> RecognizeActivations(Rewriter& rewriter);

// Turns arithmetic into the composite "layer_norm"(x, scale, bias){axis, epsilon}. It normalizes
// the axes from `axis` to the last, whose sizes are the shape of the scale and of the bias.
absl::StatusOr<bool> RecognizeLayerNorm(Rewriter& rewriter);

// The same for "rms_norm" and "group_norm".
absl::StatusOr<bool> RecognizeRmsNorm(Rewriter& rewriter);
absl::StatusOr<bool> RecognizeGroupNorm(Rewriter& rewriter);

// Moves what is the same on every trip out of a loop, unless it could fail where no trip runs.
absl::StatusOr<bool> HoistFromLoops(Rewriter& rewriter);

// Turns a loop into the composites "lstm", "gru" and "rnn".
absl::StatusOr<bool> RecognizeRecurrences(Rewriter& rewriter);

// Turns a recurrent layer around instead of its input, and cancels two reversals of an axis.
absl::StatusOr<bool> FuseReversals(Rewriter& rewriter);

// Multiplies a sequence by a matrix before a loop, in place of one row of it on each trip.
absl::StatusOr<bool> BatchLoopInputs(Rewriter& rewriter);

// Turns two matrix products around a softmax into the composite "attention".
absl::StatusOr<bool> RecognizeAttention(Rewriter& rewriter);

// Gives every convolution, pool and resize one layout, and moves the transposes that this needs
// forward until they cancel.
absl::StatusOr<bool> MoveChannelsFirst(Rewriter& rewriter);
absl::StatusOr<bool> MoveChannelsLast(Rewriter& rewriter);

// Turns each `dequantize` of a constant into floats.
absl::StatusOr<bool> DequantizeWeights(Rewriter& rewriter);

// The same, and turns a `quantize` with its `dequantize` into a clamp to their range. This changes
// results, since nothing is rounded any more.
absl::StatusOr<bool> RemoveQuantization(Rewriter& rewriter);

// Folds constants of any size, as long as the result is no larger than an operand.
absl::StatusOr<bool> FoldWeights(Rewriter& rewriter);

}  // namespace inlet

#endif  // INLET_PASSES_OPTIMIZE_OPTIMIZE_H_

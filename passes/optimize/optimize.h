#ifndef INLET_PASSES_OPTIMIZE_OPTIMIZE_H_
#define INLET_PASSES_OPTIMIZE_OPTIMIZE_H_

#include "ir/module.h"

// The passes that run on request. Each returns whether it changed the graph.
namespace inlet {

// Moves batch norm, and constant scales and offsets, into the convolution or matmul before them. A
// large filter is left as mul(filter, scale), for FoldWeights.
bool FuseScales(Module& module);

// Turns arithmetic into the composites "gelu"(x){approximate} and "silu"(x).
bool RecognizeActivations(Module& module);

// Turns arithmetic into the composite "layer_norm"(x, scale, bias){axis, epsilon}. It normalizes
// the axes from `axis` to the last, whose sizes are the shape of the scale and of the bias.
bool RecognizeLayerNorm(Module& module);

// Gives every convolution, pool and resize one layout, and moves the transposes that this needs
// forward until they cancel.
bool ChangeLayout(Module& module, bool channels_first);

// Folds constants of any size, as long as the result is no larger than an operand.
bool FoldWeights(Module& module);

}  // namespace inlet

#endif  // INLET_PASSES_OPTIMIZE_OPTIMIZE_H_

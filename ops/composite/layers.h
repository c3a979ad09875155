#ifndef INLET_OPS_COMPOSITE_LAYERS_H_
#define INLET_OPS_COMPOSITE_LAYERS_H_

#include <cstdint>

#include "ir/view.h"
#include "ops/composite/composite.h"

// The composites for common layers and their parts. docs/composites.md defines them.
namespace inlet::composite {

// activations.cc
extern const CompositeDef kHardSigmoid, kHardSwish, kPrelu;

struct HardSigmoid : View {
  INLET_VIEW(HardSigmoid, kHardSigmoid, operand(x), attribute(alpha, double));
};

struct Prelu : View {
  INLET_VIEW(Prelu, kPrelu, operand(x), operand(alpha));
};

// normalization.cc
extern const CompositeDef kRmsNorm, kGroupNorm;

struct RmsNorm : View {
  INLET_VIEW(RmsNorm, kRmsNorm, operand(x), operand(scale), attribute(axis, int64_t),
             attribute(epsilon, double));
};

struct GroupNorm : View {
  INLET_VIEW(GroupNorm, kGroupNorm, operand(x), operand(scale), operand(bias),
             attribute(axis, int64_t), attribute(groups, int64_t), attribute(epsilon, double));
};

// quantization.cc
extern const CompositeDef kIntegerMatMul;

}  // namespace inlet::composite

#endif  // INLET_OPS_COMPOSITE_LAYERS_H_

#ifndef INLET_OPS_COMPOSITE_SUPPRESSION_H_
#define INLET_OPS_COMPOSITE_SUPPRESSION_H_

#include "ir/view.h"
#include "ops/composite/composite.h"

// Non-max suppression with results whose sizes do not depend on the boxes. docs/composites.md
// defines both composites.
namespace inlet::composite {

extern const CompositeDef kPaddedNms, kCombinedNms;

struct PaddedNms : View {
  INLET_VIEW(PaddedNms, kPaddedNms, operand(boxes), operand(scores), operand(max_count),
             operand(iou_threshold), operand(score_threshold), optional_operand(sigma));
};

struct CombinedNms : View {
  INLET_VIEW(CombinedNms, kCombinedNms, operand(boxes), operand(scores), operand(max_per_class),
             operand(max_count), operand(iou_threshold), operand(score_threshold));
};

}  // namespace inlet::composite

#endif  // INLET_OPS_COMPOSITE_SUPPRESSION_H_

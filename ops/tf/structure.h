#ifndef INLET_OPS_TF_STRUCTURE_H_
#define INLET_OPS_TF_STRUCTURE_H_

#include "ir/op_def.h"

// The operators of the tf dialect that TensorFlow does not have. Like the others, one that would
// have no results has one of dtype kControl.
namespace inlet::tf {

// What every form of control flow becomes.
extern const OpDef kIfRegion, kCaseRegion, kWhileRegion;

// An operator that is not registered: its name is the attribute "_op".
extern const OpDef kUnknown;

}  // namespace inlet::tf

#endif  // INLET_OPS_TF_STRUCTURE_H_

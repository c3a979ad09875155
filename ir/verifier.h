#ifndef INLET_IR_VERIFIER_H_
#define INLET_IR_VERIFIER_H_

#include "absl/status/status.h"
#include "ir/module.h"
#include "ir/type_context.h"

namespace inlet {

// Checks, in linear time, that each value is defined before its uses, that each node fits its
// operator's schema and type rule, that stated types agree with that rule, that the interface fits
// the main region, and that a module at level core holds no operator that needs lowering.
absl::Status Verify(const Module& module);

// Parts of Verify, for a reader that checks each node before it adds it.
absl::Status CheckType(const Type& type, const Module& module);
absl::Status CheckSchemaAndInfer(TypeContext& context);
absl::Status CheckStatedResults(absl::Span<const Type> stated, absl::Span<const Type> inferred);

}  // namespace inlet

#endif  // INLET_IR_VERIFIER_H_

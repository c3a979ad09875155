#ifndef INLET_OPS_TF_APPLY_APPLY_H_
#define INLET_OPS_TF_APPLY_APPLY_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "ops/core/builder.h"

namespace inlet::tf {

// Builds what the TensorFlow operator `name` lowers to, for the lowerings of other formats. It must
// take and give plain tensors. Attributes that are left out have their defaults, or else the dtypes
// of the operands.
absl::StatusOr<Values> ApplyOperator(core::Builder& builder, std::string_view name,
                                     const Values& operands, Attributes attributes);

}  // namespace inlet::tf

#endif  // INLET_OPS_TF_APPLY_APPLY_H_

#ifndef INLET_FRONTEND_TENSOR_SPECS_H_
#define INLET_FRONTEND_TENSOR_SPECS_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "frontend/model_signature.h"
#include "ir/context.h"
#include "ir/tensor.h"

// What a ModelSignature says of one tensor, in any format.
namespace inlet {

// `known` with what `spec` states. Where they differ that is an error, unless `spec` may override.
absl::StatusOr<Type> ApplySpec(const Type& known, const TensorSpec& spec, bool may_override,
                               Context& context);

// Reads the value of a PinnedTensor. One number fills a static shape.
absl::StatusOr<Tensor> ParseLiteral(std::string_view text, const Type& type);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSOR_SPECS_H_

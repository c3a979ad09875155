#ifndef INLET_FRONTEND_TENSORFLOW_SELECTION_H_
#define INLET_FRONTEND_TENSORFLOW_SELECTION_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "frontend/model_signature.h"
#include "frontend/tensorflow/read/model.h"
#include "ir/attribute.h"
#include "ir/hint.h"
#include "ir/limits.h"

namespace inlet {

// `request` as the importer needs it: with outputs, and with full tensor names in place of keys.
absl::StatusOr<ModelSignature> ResolveInterface(Model& model, const ModelSignature& request,
                                                const Limits& limits,
                                                const std::function<void(const Diagnostic&)>& note);

struct PartialType {
  DType dtype = DType::kUnknown;
  PartialShape shape;
};

// The type of each tensor, as far as inference can tell.
std::vector<PartialType> InferTensorTypes(Model& model, const std::vector<std::string>& tensors,
                                          const Limits& limits);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_SELECTION_H_

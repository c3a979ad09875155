#ifndef INLET_FRONTEND_TENSORFLOW_READ_SIGNATURE_DEFS_H_
#define INLET_FRONTEND_TENSORFLOW_READ_SIGNATURE_DEFS_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "frontend/model_signature.h"
#include "frontend/tensorflow/read/model.h"
#include "proto/saved_model.pb.h"

namespace inlet {

using SignatureEntry = proto::MetaGraphDef::SignatureEntry;
using TensorEntry = proto::SignatureDef::TensorEntry;

// Sorted by key. The signatures that TensorFlow keeps for itself are left out.
std::vector<const SignatureEntry*> Signatures(const proto::MetaGraphDef& meta);

// Null if the model has none, or if `request` names tensors and so needs none.
absl::StatusOr<const SignatureEntry*> ChooseSignature(const Model& model,
                                                      const ModelSignature& request);

// `request` with tensor names in place of keys, which become aliases, and with what it leaves open
// taken from `signature`.
absl::StatusOr<ModelSignature> ApplySignature(const Model& model,
                                              const proto::SignatureDef& signature,
                                              const ModelSignature& request);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_READ_SIGNATURE_DEFS_H_

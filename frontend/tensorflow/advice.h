#ifndef INLET_FRONTEND_TENSORFLOW_ADVICE_H_
#define INLET_FRONTEND_TENSORFLOW_ADVICE_H_

#include <vector>

#include "frontend/model_signature.h"
#include "frontend/tensorflow/read/model.h"
#include "ir/hint.h"
#include "ir/limits.h"
#include "passes/lower/lower.h"

namespace inlet {

// Whether `request` can be imported and lowered. Reads no checkpoint.
bool Imports(Model& model, const ModelSignature& request, const Limits& limits,
             const LowerOptions& options = {});

// For a request that unknown operators or strings block: inputs and outputs that, in place of its
// own, select the largest part of the model that imports. Empty if no part that was tried does.
std::vector<Hint> SuggestCut(Model& model, const ModelSignature& request, const Limits& limits);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_ADVICE_H_

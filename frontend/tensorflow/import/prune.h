#ifndef INLET_FRONTEND_TENSORFLOW_IMPORT_PRUNE_H_
#define INLET_FRONTEND_TENSORFLOW_IMPORT_PRUNE_H_

#include <memory>

#include "frontend/tensorflow/import/liveness.h"
#include "ir/module.h"

namespace inlet {

// The live part of a module at level tf, whose nodes stay ordered as they were through the others.
// A node that loses results lists the numbers that the rest had in the annotation "_results".
std::unique_ptr<Module> Prune(std::unique_ptr<Module> module, const Liveness& liveness);

}  // namespace inlet

#endif  // INLET_FRONTEND_TENSORFLOW_IMPORT_PRUNE_H_

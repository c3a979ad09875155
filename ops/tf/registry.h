#ifndef INLET_OPS_TF_REGISTRY_H_
#define INLET_OPS_TF_REGISTRY_H_

#include <string_view>
#include <vector>

#include "ir/op_def.h"
#include "ops/tf/signature.h"

namespace inlet::tf {

class Lowering;
struct Results;

// A registered TensorFlow operator. A node that applies it has one result of dtype kControl if the
// operator has no outputs, so that others can wait for it.
struct Operator : OpDef {
  OpSignature signature;
  // Null for calls and control flow, which the importer turns into regions.
  Results (*lower)(Lowering&) = nullptr;
};

// Null if inlet does not support it.
const Operator* FindOperator(std::string_view name);
// Sorted by name.
std::vector<const Operator*> AllOperators();
// Null unless `op` is a registered operator.
const Operator* AsOperator(const OpDef& op);

// The registered operators and those of ops/tf/structure.h.
const Dialect& TfDialect();

}  // namespace inlet::tf

#endif  // INLET_OPS_TF_REGISTRY_H_

#ifndef INLET_OPS_HOST_OPS_H_
#define INLET_OPS_HOST_OPS_H_

#include "ir/op_def.h"
#include "ir/view.h"

// The operators that no accelerator runs, which docs/host.md defines. They are read like core's:
//
//   if (const auto lookup = node.As<host::Lookup>()) Emit(lookup->keys(), lookup->values());
namespace inlet::host {

const Dialect& HostDialect();

inline bool IsHostOperator(const Node& node) { return node.op().dialect == "host"; }

// Tables.

extern const OpDef kLookup;

struct Lookup : View {
  INLET_VIEW(Lookup, kLookup, operand(x), operand(keys), operand(values), operand(fallback));
};

}  // namespace inlet::host

#endif  // INLET_OPS_HOST_OPS_H_

#ifndef INLET_IR_SYMBOLS_H_
#define INLET_IR_SYMBOLS_H_

#include <vector>

#include "ir/module.h"

namespace inlet {

// Makes the first value in scope that has a symbol as a bare dimension its definition. A dimension
// over a symbol that no earlier value in scope defines becomes a new symbol; such content is
// dropped. Run it after rewrites, which may erase definitions.
void DefineSymbols(Module& module);

// The symbols that the module's types mention, in order of definition.
std::vector<Dim> UsedSymbols(const Module& module);

// Two sizes that `node` needs to be equal, and that inference could not prove so.
struct Assumption {
  const Node* node;
  Dim left;
  Dim right;
};
std::vector<Assumption> AssumedEqualities(const Module& module);

}  // namespace inlet

#endif  // INLET_IR_SYMBOLS_H_

#ifndef INLET_PASSES_SIMPLIFY_SIMPLIFY_H_
#define INLET_PASSES_SIMPLIFY_SIMPLIFY_H_

#include "ir/module.h"

// The default passes. Each returns whether it changed the graph.
namespace inlet {

// Erases what no output, assigned variable or effect needs: nodes, results of `if`, values that a
// loop carries, and reads of variables. Inputs stay.
bool RemoveDeadValues(Module& module);

// Computes each value once, and moves constants out of branches and loops.
bool MergeDuplicates(Module& module);

// Applies the patterns of passes/simplify/patterns.h.
bool Simplify(Module& module);

}  // namespace inlet

#endif  // INLET_PASSES_SIMPLIFY_SIMPLIFY_H_

#ifndef INLET_PASSES_SIMPLIFY_SIMPLIFY_H_
#define INLET_PASSES_SIMPLIFY_SIMPLIFY_H_

#include "absl/status/statusor.h"
#include "passes/rewrite/rewriter.h"

// The default passes. Each returns whether it changed the graph.
namespace inlet {

// Erases what no output, assigned variable or effect needs: nodes, results of `if`, values that a
// loop carries, and reads of variables. Inputs stay.
absl::StatusOr<bool> RemoveDeadValues(Rewriter& rewriter);

// Computes each value once, and moves constants out of branches and loops.
absl::StatusOr<bool> MergeDuplicates(Rewriter& rewriter);

// Applies the patterns of passes/simplify/patterns.h.
absl::StatusOr<bool> Simplify(Rewriter& rewriter);

}  // namespace inlet

#endif  // INLET_PASSES_SIMPLIFY_SIMPLIFY_H_

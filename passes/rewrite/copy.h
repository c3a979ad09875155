#ifndef INLET_PASSES_REWRITE_COPY_H_
#define INLET_PASSES_REWRITE_COPY_H_

#include <memory>
#include <vector>

#include "ir/module.h"

namespace inlet {

// A module at level core that can be rewritten while `module` stays as it is. The two share their
// context and the storage of their constants. FindTensor knows no names in the copy.
std::unique_ptr<Module> CopyModule(const Module& module);

// Adds a copy of `node` to the end of `to`. `copies` has what stands for each value of the node's
// module, by its id, and gains the results.
void CopyNode(const Node& node, Region& to, std::vector<Value>& copies);

}  // namespace inlet

#endif  // INLET_PASSES_REWRITE_COPY_H_

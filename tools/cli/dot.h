#ifndef INLET_TOOLS_CLI_DOT_H_
#define INLET_TOOLS_CLI_DOT_H_

#include "ir/module.h"
#include "support/output_file.h"

namespace inlet::cli {

// A picture for Graphviz: types on edges, regions as clusters, and constants inside their users.
void WriteDot(const Module& module, OutputFile& out);

}  // namespace inlet::cli

#endif  // INLET_TOOLS_CLI_DOT_H_

#ifndef INLET_TOOLS_CLI_SUMMARY_H_
#define INLET_TOOLS_CLI_SUMMARY_H_

#include "ir/module.h"
#include "support/output_file.h"
#include "tools/cli/console.h"

namespace inlet::cli {

// The interface, the operator counts and the size of the weights, which it does not read.
void WriteSummary(const Module& module, OutputFile& out, Painter paint);

}  // namespace inlet::cli

#endif  // INLET_TOOLS_CLI_SUMMARY_H_

#ifndef INLET_TOOLS_CLI_JSON_H_
#define INLET_TOOLS_CLI_JSON_H_

#include <vector>

#include "frontend/inspect.h"
#include "ir/module.h"
#include "support/output_file.h"

// The JSON of docs/cli.md. It is ASCII; a byte of a name that is not UTF-8 becomes U+FFFD.
namespace inlet::cli {

void WriteJson(const Module& module, OutputFile& out);
void WriteJson(const Inspection& inspection, const std::string& model, OutputFile& out);
void WriteJson(const std::vector<const OpDef*>& operators, OutputFile& out);

}  // namespace inlet::cli

#endif  // INLET_TOOLS_CLI_JSON_H_

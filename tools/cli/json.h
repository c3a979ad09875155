#ifndef INLET_TOOLS_CLI_JSON_H_
#define INLET_TOOLS_CLI_JSON_H_

#include <vector>

#include "frontend/inspect.h"
#include "frontend/reader.h"
#include "ir/op_def.h"
#include "support/sink.h"

// The JSON that `inspect` and `ops` print.
namespace inlet::cli {

void WriteJson(const Inspection& inspection, const std::string& model, Sink& out);
void WriteJson(const std::vector<const OpDef*>& operators, Sink& out);
void WriteJson(const OperatorList& list, Sink& out);

}  // namespace inlet::cli

#endif  // INLET_TOOLS_CLI_JSON_H_

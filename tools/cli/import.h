#ifndef INLET_TOOLS_CLI_IMPORT_H_
#define INLET_TOOLS_CLI_IMPORT_H_

#include <functional>
#include <memory>

#include "ir/hint.h"
#include "tools/cli/options.h"
#include "tools/exporter.h"

// What `inlet import` shares with the Python bindings.
namespace inlet::cli {

// The exporter that --emit names; null for the summary.
std::unique_ptr<Exporter> ChooseExporter(const Options& options,
                                         const std::function<void(const Diagnostic&)>& note);

// Turns on the passes that suit the exporter's format.
void AddPassesOf(const Exporter& exporter, LoadOptions& load);

}  // namespace inlet::cli

#endif  // INLET_TOOLS_CLI_IMPORT_H_

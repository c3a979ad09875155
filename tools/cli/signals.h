#ifndef INLET_TOOLS_CLI_SIGNALS_H_
#define INLET_TOOLS_CLI_SIGNALS_H_

namespace inlet::cli {

// Whatever ends the process early then removes its unfinished outputs first: a signal, or a lack of
// memory. A crash that comes from an input changing under its mapping is reported as that.
void HandleEarlyEnds();

}  // namespace inlet::cli

#endif  // INLET_TOOLS_CLI_SIGNALS_H_

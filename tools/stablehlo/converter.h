#ifndef INLET_TOOLS_STABLEHLO_CONVERTER_H_
#define INLET_TOOLS_STABLEHLO_CONVERTER_H_

#include "ir/module.h"
#include "support/sink.h"

namespace inlet::stablehlo {

// Whether `node` can be written as it is, given that its sizes are static.
bool CanWrite(const Node& node);

// Writes a module all of whose nodes can be written. Its composites must have the names that they
// are to have in the file. A variable with a stored value becomes a constant.
void WriteModule(const Module& module, Sink& sink);

}  // namespace inlet::stablehlo

#endif  // INLET_TOOLS_STABLEHLO_CONVERTER_H_

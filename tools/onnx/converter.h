#ifndef INLET_TOOLS_ONNX_CONVERTER_H_
#define INLET_TOOLS_ONNX_CONVERTER_H_

#include "absl/status/statusor.h"
#include "ir/module.h"
#include "tools/onnx/graph_writer.h"
#include "tools/onnx/interface.h"

namespace inlet::onnx {

// Fills `graph` from a module in which what the target lacks has been decomposed. It may add nodes
// to the module.
absl::StatusOr<OpsetNeed> Convert(Module& module, const Interface& interface, Target target,
                                  GraphProto& graph);

}  // namespace inlet::onnx

#endif  // INLET_TOOLS_ONNX_CONVERTER_H_

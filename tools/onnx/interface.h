#ifndef INLET_TOOLS_ONNX_INTERFACE_H_
#define INLET_TOOLS_ONNX_INTERFACE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/module.h"
#include "tools/onnx/export.h"

namespace inlet::onnx {

// An input or output of the ONNX graph.
struct Port {
  std::string name;
  Value value;
  Type type;                        // Each size is a number or a symbol.
  const Tensor* initial = nullptr;  // A variable's stored value.
};

struct Interface {
  std::vector<Port> inputs;   // The module's, then the variables that it reads.
  std::vector<Port> outputs;  // The module's, then the variables that it assigns.
  std::unique_ptr<SymbolTable> symbols = std::make_unique<SymbolTable>();  // Of the ports' types.
};

// Transposes the inputs and outputs that `options` names.
absl::Status PutChannelsFirst(Module& module, const ExportOptions& options);

absl::StatusOr<Interface> InterfaceOf(const Module& module, const ExportOptions& options);

}  // namespace inlet::onnx

#endif  // INLET_TOOLS_ONNX_INTERFACE_H_

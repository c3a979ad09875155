#ifndef INLET_TOOLS_ONNX_ENCODING_H_
#define INLET_TOOLS_ONNX_ENCODING_H_

#include <string>

#include "absl/status/status.h"
#include "ir/attribute.h"
#include "ir/type.h"
#include "tools/onnx/export.h"
#include "tools/onnx/onnx.pb.h"

// Our data as ONNX's messages, and those as files. No dtype here is complex.
namespace inlet::onnx {

// `proto` shares the storage of `tensor`, which is no splat.
void Encode(const Tensor& tensor, TensorProto& proto);
void Encode(const NamedAttribute& attribute, AttributeProto& proto);
void Encode(const std::string& name, const Type& type, ValueProto& proto);

// Moves the weights to a file of their own if the model is too large.
absl::Status Write(ModelProto& model, const std::string& path, const ExportOptions& options);

}  // namespace inlet::onnx

#endif  // INLET_TOOLS_ONNX_ENCODING_H_

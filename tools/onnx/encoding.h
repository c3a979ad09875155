#ifndef INLET_TOOLS_ONNX_ENCODING_H_
#define INLET_TOOLS_ONNX_ENCODING_H_

#include <string>

#include "absl/status/status.h"
#include "ir/attribute.h"
#include "ir/type.h"
#include "support/sink.h"
#include "tools/onnx/onnx.pb.h"

// Our data as ONNX's messages, and those as files. No dtype here is complex.
namespace inlet::onnx {

// `proto` shares the storage of `tensor`, which is no splat.
void Encode(const Tensor& tensor, TensorProto& proto);
void Encode(const NamedAttribute& attribute, AttributeProto& proto);
// Each size is a number or a symbol.
void Encode(const std::string& name, const Type& type, ValueInfoProto& proto);

// Moves the weights to a file of their own if the model is too large.
absl::Status Write(ModelProto& model, Sink& sink, int64_t max_bytes);

}  // namespace inlet::onnx

#endif  // INLET_TOOLS_ONNX_ENCODING_H_

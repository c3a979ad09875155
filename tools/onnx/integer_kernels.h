#ifndef INLET_TOOLS_ONNX_INTEGER_KERNELS_H_
#define INLET_TOOLS_ONNX_INTEGER_KERNELS_H_

#include "absl/status/status.h"
#include "ir/module.h"
#include "tools/onnx/rules.h"

// onnxruntime fuses an operator between DequantizeLinear and QuantizeLinear into an integer kernel,
// without checking all that the kernel assumes. These functions make sure of the rest.
namespace inlet::onnx {

// Gives the integer kernels matrices that need no transpose, and uint8 in place of int8. On x86
// without VNNI, their sums of products of a uint8 and an int8 overflow.
absl::Status PrepareIntegerKernels(Module& module);

// The same for a product of a uint8 and an int8 matrix.
bool MixesSigns(const Node& node);
Refs UnsignedMatMul(const Op& op);

// These must not be fused. The table of workarounds says why.
bool HasScalesThatKernelsLack(const Node& node);
bool ReadsDequantized(const Node& node);
bool Requantizes(const Node& quantize);
bool HasWeightsOffTheGrid(const Node& node);

}  // namespace inlet::onnx

#endif  // INLET_TOOLS_ONNX_INTEGER_KERNELS_H_

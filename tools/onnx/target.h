#ifndef INLET_TOOLS_ONNX_TARGET_H_
#define INLET_TOOLS_ONNX_TARGET_H_

#include <cstdint>

namespace inlet::onnx {

inline constexpr int kOldestOpset = 13;
inline constexpr int kDefaultOpset = 17;
inline constexpr int kNewestOpset = 21;

// An export is right by ONNX's specification. For onnxruntime it also avoids that runtime's faults.
enum class Runtime : uint8_t { kOnnxRuntime, kGeneric };

// What will read the file.
struct Target {
  int opset = 0;  // 0 for kDefaultOpset, or the lowest above it that the model needs.
  Runtime runtime = Runtime::kOnnxRuntime;
};

}  // namespace inlet::onnx

#endif  // INLET_TOOLS_ONNX_TARGET_H_

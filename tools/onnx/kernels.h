#ifndef INLET_TOOLS_ONNX_KERNELS_H_
#define INLET_TOOLS_ONNX_KERNELS_H_

#include <cstdint>
#include <string_view>

#include "ir/dtype.h"

namespace inlet::onnx {

// An ONNX operator, and the dtypes for which onnxruntime's CPU provider computes it correctly.
struct Kernel {
  // Which other dtypes give the same result.
  enum Widening : uint8_t {
    kWraps,     // Integers become integers that are at least as wide, of either sign.
    kCompares,  // Any dtype that holds all the values.
  };

  std::string_view names;
  // 'T' for each input of the operator's dtype, '-' for any other. The last one repeats.
  std::string_view inputs;
  // 'T', 'b' for bool or 'i' for int64.
  std::string_view outputs;
  uint32_t dtypes;
  Widening widening = kWraps;

  static const Kernel& Of(std::string_view name);

  bool IsTyped(size_t input) const;
  bool Has(DType dtype) const;
  // `dtype` or an exact stand-in for it; kUnknown if there is neither.
  DType Widen(DType dtype) const;
};

}  // namespace inlet::onnx

#endif  // INLET_TOOLS_ONNX_KERNELS_H_

#ifndef INLET_TOOLS_ONNX_OPERATORS_H_
#define INLET_TOOLS_ONNX_OPERATORS_H_

#include <cstdint>
#include <string_view>

#include "ir/dtype.h"
#include "tools/onnx/target.h"

namespace inlet::onnx {

// A set of dtypes has a bit for each.
template <typename... Each>
constexpr uint32_t SetOf(Each... dtypes) {
  return ((uint32_t{1} << static_cast<int>(dtypes)) | ...);
}

// What ONNX's specification says of some operators.
struct OperatorSpec {
  // Which other dtypes give the same result.
  enum Widening : uint8_t {
    kWraps,     // Integers become integers that are at least as wide, of either sign.
    kCompares,  // Any dtype that holds all the values.
    kNever,     // None.
  };

  std::string_view names;
  // 'T' for each input of the operator's dtype, '-' for any other. The last one repeats.
  std::string_view inputs;
  // 'T', 'b' for bool, 'f' for float32, 'w' for int32 or 'i' for int64.
  std::string_view outputs;
  uint32_t dtypes;
  int since = kOldestOpset;
  Widening widening = kWraps;

  // As of the target's opset, or the first that has the operator, and without the dtypes that the
  // target's runtime gets wrong.
  static OperatorSpec Of(std::string_view name, Target target);

  bool IsTyped(size_t input) const;
  // `dtype` or an exact stand-in for it; kUnknown if there is neither.
  DType Widen(DType dtype) const;
};

// Whether the target has the ONNX operator `name`, for `dtype` or a stand-in.
bool Has(Target target, std::string_view name, DType dtype);

}  // namespace inlet::onnx

#endif  // INLET_TOOLS_ONNX_OPERATORS_H_

// Element-wise choices among three operands.

#include <array>

#include "ops/core/elementwise.h"

namespace inlet::core {
namespace {

absl::Status InferSelect(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckDType(c, 0, kBools));                    // C1
  INLET_RETURN_IF_ERROR(CheckSameDType(c, 1, 2));                     // C2
  return BroadcastResult(c, c.operand(1).dtype(), [](const Dim* x) {  // C3
    if (x[0] == 1 || x[1] == x[2]) return x[1];
    return x[0] == 0 ? x[2] : Dim::Unknown();
  });
}

template <typename Bits>
absl::Status SelectBits(KernelContext& c) {
  return Map<bool, Bits, Bits>(c, [](bool condition, Bits x, Bits y) { return condition ? x : y; });
}

absl::Status EvaluateSelect(KernelContext& c) {
  if (c.operand(1).dtype() == DType::kString) return SelectBits<String>(c);
  switch (ByteSize(c.operand(1).dtype())) {
    case 1:
      return SelectBits<uint8_t>(c);
    case 2:
      return SelectBits<uint16_t>(c);
    case 4:
      return SelectBits<uint32_t>(c);
    case 8:
      return SelectBits<std::array<uint32_t, 2>>(c);  // complex64 is aligned to its parts.
    default:
      return SelectBits<std::array<uint64_t, 2>>(c);
  }
}

absl::Status InferClamp(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckCommonDType(c, kReals));  // C1
  return BroadcastResult(c, c.operand(0).dtype(),      // C2
                         [](const Dim* x) { return Min(Max(x[0], x[1]), x[2]); });
}

absl::Status EvaluateClamp(KernelContext& c) {
  return Dispatch<kReals>(c.operand(0).dtype(), [&]<typename T>(T) {
    return Map<T, T, T>(c, [](T x, T low, T high) { return Smaller(Larger(x, low), high); });
  });
}

}  // namespace

constinit const OpDef kSelect = {
    .dialect = "core",
    .name = "select",
    .operands = Select::kOperands,
    .results = "result",
    .doc = R"(`on_true` where `condition` holds, and `on_false` elsewhere. The element that is not
chosen has no effect, even if it is NaN.

(C1) `condition` holds booleans.
(C2) `on_true` and `on_false` have one dtype.
(C3) The three shapes broadcast.)",
    .traits = kElementwise,
    .infer = InferSelect,
    .evaluate = EvaluateSelect,
};

constinit const OpDef kClamp = {
    .dialect = "core",
    .name = "clamp",
    .operands = Clamp::kOperands,
    .results = "result",
    .doc = R"(min(max(x, low), high); NaN if any of them is.

(C1) The operands have one dtype, of integers or floats.
(C2) Their shapes broadcast.)",
    .traits = kElementwise,
    .infer = InferClamp,
    .evaluate = InFloat32<EvaluateClamp>,
};

}  // namespace inlet::core

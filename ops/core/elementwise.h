#ifndef INLET_OPS_CORE_ELEMENTWISE_H_
#define INLET_OPS_CORE_ELEMENTWISE_H_

#include <cstdint>
#include <type_traits>
#include <utility>

#include "absl/functional/function_ref.h"
#include "ops/core/dispatch.h"
#include "ops/core/ops.h"
#include "ops/core/rules.h"

// What the element-wise operators share.
namespace inlet::core {

// One element of a result from those of the operands, any of which may be unknown.
using ContentRule = Dim (*)(const Dim* operands);

// Adds the result: `dtype` in the shape that the operands broadcast to.
absl::Status BroadcastResult(TypeContext& c, DType dtype, ContentRule content = nullptr);

// All operands have one dtype, which is among `allowed`.
absl::Status CheckCommonDType(const TypeContext& c, DTypeSet allowed);

// Allocates the result, and has `loop` fill it from stretches of the broadcast operands.
using Loop = absl::FunctionRef<void(const char* const* operands, char* result, int64_t length)>;
absl::Status MapStretches(KernelContext& c, Loop loop);

// Applies `function` to the elements of operands that hold `Ts`.
template <typename... Ts, typename Function>
absl::Status Map(KernelContext& c, Function function) {
  return [&]<size_t... I>(std::index_sequence<I...>) {
    return MapStretches(c, [&](const char* const* operands, char* result, int64_t length) {
      auto* __restrict out = reinterpret_cast<std::invoke_result_t<Function, Ts...>*>(result);
      const char* const in[] = {operands[I]...};
#ifdef __clang__
#pragma clang loop unroll(disable) interleave(disable)
#endif
      for (int64_t i = 0; i < length; ++i) {
        out[i] = function(reinterpret_cast<const Ts*>(in[I])[i]...);
      }
    });
  }(std::index_sequence_for<Ts...>());
}

}  // namespace inlet::core

#endif  // INLET_OPS_CORE_ELEMENTWISE_H_

#ifndef INLET_OPS_CORE_CUSTOM_OP_H_
#define INLET_OPS_CORE_CUSTOM_OP_H_

#include <string_view>

#include "absl/status/status.h"
#include "ir/kernel_context.h"
#include "ir/type_context.h"

namespace inlet::core {

// Gives meaning to the `call` nodes with one callee. Define it at namespace scope, in a library
// with `alwayslink = True`:
//
//   const inlet::core::CustomOp kMyOp("MyOp", InferMyOp, EvaluateMyOp);
class CustomOp {
 public:
  using TypeRule = absl::Status (*)(TypeContext&);
  using Kernel = absl::Status (*)(KernelContext&);

  CustomOp(std::string_view callee, TypeRule infer, Kernel evaluate = nullptr) noexcept;
  CustomOp(const CustomOp&) = delete;
  CustomOp& operator=(const CustomOp&) = delete;

  // Null if none is registered.
  static const CustomOp* Find(std::string_view callee);

  TypeRule infer() const { return infer_; }
  Kernel evaluate() const { return evaluate_; }

 private:
  std::string_view callee_;
  TypeRule infer_;
  Kernel evaluate_;
  const CustomOp* next_;
};

}  // namespace inlet::core

#endif  // INLET_OPS_CORE_CUSTOM_OP_H_

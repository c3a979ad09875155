#include "ops/core/custom_op.h"

#include <utility>

namespace inlet::core {
namespace {

// Written only by static initializers.
constinit const CustomOp* last_registered = nullptr;

}  // namespace

CustomOp::CustomOp(std::string_view callee, TypeRule infer, Kernel evaluate) noexcept
    : callee_(callee),
      infer_(infer),
      evaluate_(evaluate),
      next_(std::exchange(last_registered, this)) {}

const CustomOp* CustomOp::Find(std::string_view callee) {
  const CustomOp* op = last_registered;
  while (op != nullptr && op->callee_ != callee) op = op->next_;
  return op;
}

}  // namespace inlet::core

#ifndef INLET_OPS_HOST_LINKED_KERNEL_H_
#define INLET_OPS_HOST_LINKED_KERNEL_H_

#include <string_view>

#include "absl/status/status.h"
#include "ir/kernel_context.h"

namespace inlet::host {

// A kernel that needs a further library lives in a target of its own, which has one of these as a
// global. A program without that target can still import and export the operator.
class LinkedKernel {
 public:
  LinkedKernel(const OpDef& op, absl::Status (*evaluate)(KernelContext&));

  // Runs the kernel of `c.op()`, or tells the caller to link `target`.
  static absl::Status Run(KernelContext& c, std::string_view target);

 private:
  const OpDef* op_;
  absl::Status (*evaluate_)(KernelContext&);
  const LinkedKernel* next_;
};

}  // namespace inlet::host

#endif  // INLET_OPS_HOST_LINKED_KERNEL_H_

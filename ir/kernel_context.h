#ifndef INLET_IR_KERNEL_CONTEXT_H_
#define INLET_IR_KERNEL_CONTEXT_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/attribute.h"
#include "ir/op_def.h"
#include "ir/type.h"

namespace inlet {

// All that a kernel sees. The operator's type rule has passed on these very operands.
class KernelContext {
 public:
  virtual ~KernelContext() = default;

  virtual const OpDef& op() const = 0;
  virtual const Attributes& attrs() const = 0;
  const Attribute& attr(std::string_view name) const { return op().Read(attrs(), name); }

  virtual int operand_count() const = 0;
  // Never a splat. Dense too, except for operators that only move bytes: see kMovesBytes.
  virtual const Tensor& operand(int i) const = 0;
  // The operand, moved out if this is its last use, so that it may be exclusive.
  virtual Tensor TakeOperand(int i) = 0;

  // What the type rule gave: static, except for sizes that depend on data.
  virtual const Type& result_type(int i) const = 0;
  // Sets result `i` to zeros of its type, or of `shape`, for the kernel to fill.
  virtual absl::StatusOr<Tensor*> Allocate(int i) = 0;
  virtual absl::StatusOr<Tensor*> Allocate(int i, Shape shape, int64_t capacity = 0) = 0;
  // Zeros for the kernel's own use, within the same limit as a result.
  virtual absl::StatusOr<Tensor> Scratch(DType dtype, Shape shape) = 0;
  virtual void SetResult(int i, Tensor tensor) = 0;
  // Fails if one tensor may not take that much. A kernel asks as the strings that it makes add up.
  virtual absl::Status CheckBytes(int64_t bytes) const = 0;
  // Null at first, and then what the kernel left there when this node last ran, such as an index.
  virtual std::shared_ptr<void>& memo() = 0;

  virtual absl::StatusOr<std::vector<Tensor>> RunRegion(int index,
                                                        std::vector<Tensor> arguments) = 0;
  // Fails once loops have made more trips than this evaluation allows.
  virtual absl::Status CountTrip() = 0;
  virtual uint64_t RandomBits() = 0;
};

}  // namespace inlet

#endif  // INLET_IR_KERNEL_CONTEXT_H_

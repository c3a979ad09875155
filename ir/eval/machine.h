#ifndef INLET_IR_EVAL_MACHINE_H_
#define INLET_IR_EVAL_MACHINE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "ir/eval/schedule.h"
#include "ir/limits.h"
#include "ir/module.h"

namespace inlet {

// Carries out a Schedule with the operators' kernels. Users need only ir/evaluator.h.
class Machine {
 public:
  explicit Machine(const Limits& limits, uint64_t seed = 0) : limits_(limits), random_(seed) {}

  // From now on, runs only what may be folded, within the limits on that and the module's budget.
  void FoldFor(Module& module);
  void SetInterruptCheck(std::function<absl::Status()> check) { interrupt_ = std::move(check); }

  // Fails if the schedule needs a value from outside that is not a constant.
  absl::Status Load(const Schedule& schedule);
  absl::StatusOr<std::vector<Tensor>> Run(const Schedule::Block& block,
                                          std::vector<Tensor> arguments);
  absl::StatusOr<std::vector<Tensor>> RunOp(const OpDef& op, absl::Span<const Tensor> operands,
                                            const Attributes& attributes);

  absl::Status MakeDense(Tensor& tensor) const;

 private:
  class Call;

  absl::Status RunStep(const Schedule::Step& step);
  absl::Status ChargeForFolding(absl::Span<const Tensor> tensors);
  absl::Status CheckBytes(int64_t bytes) const;
  std::vector<Tensor> Read(const Schedule::Reads& reads);
  void Write(const Schedule::Slots& slots, std::vector<Tensor> tensors);

  Limits limits_;
  uint64_t random_;
  Module* folding_ = nullptr;
  std::function<absl::Status()> interrupt_;
  int64_t trips_ = 0;
  absl::flat_hash_map<const Node*, std::shared_ptr<void>> memos_;
  std::vector<Tensor> slots_;
};

}  // namespace inlet

#endif  // INLET_IR_EVAL_MACHINE_H_

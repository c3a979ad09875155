#ifndef INLET_IR_EVALUATOR_H_
#define INLET_IR_EVALUATOR_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/module.h"

namespace inlet {

// Runs a module with its operators' reference kernels. The module must outlive it.
class Evaluator {
 public:
  explicit Evaluator(const Module& module, uint64_t seed = 0);
  ~Evaluator();

  // Gives a variable a value in place of its stored or current one.
  absl::Status SetVariable(std::string_view name, Tensor value);

  // Is called before each node and each trip of a loop. An error from it ends that run, and leaves
  // the variables as they were.
  void SetInterruptCheck(std::function<absl::Status()> check);

  // One tensor for each input gives one dense tensor for each output. Assigned variables keep their
  // new values for the next call.
  absl::StatusOr<std::vector<Tensor>> Run(std::vector<Tensor> inputs);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// Runs one operator that has no regions.
absl::StatusOr<std::vector<Tensor>> EvaluateOp(const OpDef& op, absl::Span<const Tensor> operands,
                                               const Attributes& attributes, const Limits& limits);

// Runs a node whose operands, and the outer values that its regions use, are all constants, within
// the limits on folding.
absl::StatusOr<std::vector<Tensor>> EvaluateConstantNode(const Node& node);

}  // namespace inlet

#endif  // INLET_IR_EVALUATOR_H_

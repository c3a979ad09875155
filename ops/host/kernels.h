#ifndef INLET_OPS_HOST_KERNELS_H_
#define INLET_OPS_HOST_KERNELS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "ops/core/rules.h"
#include "ops/host/ops.h"

// What the definitions of operators on strings share.
namespace inlet::host {

template <typename View>
constexpr OpDef Define(std::string_view name, std::string_view results,
                       absl::Status (*infer)(TypeContext&),
                       absl::Status (*evaluate)(KernelContext&), std::string_view doc) {
  return {.dialect = "host",
          .name = name,
          .operands = View::kOperands,
          .results = results,
          .attributes = View::kAttributes,
          .doc = doc,
          .infer = infer,
          .evaluate = evaluate};
}

#define INLET_X_HOLDS_STRINGS "\n\n(C1) `x` holds strings."
#define INLET_X_IS_STRING_VECTOR "\n\n(C1) `x` is a vector of strings."

// Operand 0 holds strings and any others are scalar strings. The result has the first one's shape.
absl::Status InferForEachString(TypeContext& c, DType result);
inline absl::Status InferStrings(TypeContext& c) { return InferForEachString(c, DType::kString); }
absl::Status CheckStringVector(const TypeContext& c);
// Adds two results: any number of values, and the splits that give each row of operand 0 its own.
absl::Status RaggedResults(TypeContext& c, DType values);

// Collects the strings of a result, and fails as soon as they pass the limit on one tensor.
class StringList {
 public:
  explicit StringList(const KernelContext& c) : c_(c) {}

  absl::Status Add(std::string_view text);
  int64_t size() const { return std::ssize(strings_); }
  Tensor Finish(Shape shape) { return Tensor::FromStrings(std::move(shape), std::move(strings_)); }

 private:
  const KernelContext& c_;
  std::vector<std::string> strings_;
  int64_t bytes_ = 0;
};

// Sets the result to what `function` gives for each index of operand 0.
absl::Status MakeStrings(KernelContext& c,
                         absl::FunctionRef<absl::StatusOr<std::string>(int64_t)> function);

Tensor IntVector(const Ints& values, DType dtype = DType::kInt64);

// The start of `text` in quotes, for a message.
std::string Excerpt(std::string_view text);

}  // namespace inlet::host

#endif  // INLET_OPS_HOST_KERNELS_H_

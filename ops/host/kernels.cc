#include "ops/host/kernels.h"

#include <utility>

#include "ops/host/linked_kernel.h"

namespace inlet::host {
namespace {

constinit const LinkedKernel* last_linked = nullptr;

}  // namespace

LinkedKernel::LinkedKernel(const OpDef& op, absl::Status (*evaluate)(KernelContext&))
    : op_(&op), evaluate_(evaluate), next_(std::exchange(last_linked, this)) {}

absl::Status LinkedKernel::Run(KernelContext& c, std::string_view target) {
  for (const LinkedKernel* kernel = last_linked; kernel != nullptr; kernel = kernel->next_) {
    if (kernel->op_ == &c.op()) return kernel->evaluate_(c);
  }
  return absl::UnimplementedError(absl::StrCat("to run this, a program must link @inlet", target));
}

absl::Status InferForEachString(TypeContext& c, DType result) {
  INLET_RETURN_IF_ERROR(core::CheckDType(c, 0, core::kStrings));
  for (int i = 1; i < c.operand_count(); ++i) {
    INLET_RETURN_IF_ERROR(core::CheckScalar(c, i, DType::kString));
  }
  return c.Result(c.operand(0).WithDType(result));
}

absl::Status CheckStringVector(const TypeContext& c) {
  INLET_RETURN_IF_ERROR(core::CheckDType(c, 0, core::kStrings));
  return core::CheckRank(c, 0, 1);
}

absl::Status RaggedResults(TypeContext& c, DType values) {
  INLET_RETURN_IF_ERROR(CheckStringVector(c));
  INLET_RETURN_IF_ERROR(c.Result({values, {Dim::Unknown()}}));
  return c.Result({DType::kInt64, {c.operand(0).dim(0) + 1}});
}

absl::Status StringList::Add(std::string_view text) {
  INLET_RETURN_IF_ERROR(c_.CheckBytes(bytes_ += std::ssize(text) + ByteSize(DType::kString)));
  strings_.emplace_back(text);
  return absl::OkStatus();
}

absl::Status MakeStrings(KernelContext& c,
                         absl::FunctionRef<absl::StatusOr<std::string>(int64_t)> function) {
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  int64_t bytes = 0;
  for (int64_t i = 0; i < result->size(); ++i) {
    INLET_ASSIGN_OR_RETURN(std::string text, function(i));
    INLET_RETURN_IF_ERROR(c.CheckBytes(bytes += std::ssize(text)));
    result->mutable_data<String>()[i] = String(std::move(text));
  }
  return absl::OkStatus();
}

Tensor IntVector(const Ints& values, DType dtype) {
  return Tensor::FromInts(dtype, {std::ssize(values)}, values);
}

std::string Excerpt(std::string_view text) {
  constexpr size_t kLongest = 60;
  return Quoted(text.substr(0, kLongest)) + (text.size() > kLongest ? "..." : "");
}

}  // namespace inlet::host

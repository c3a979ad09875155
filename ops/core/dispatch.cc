#include "ops/core/dispatch.h"

#include <utility>
#include <vector>

#include "Eigen/Core"

namespace inlet::core {
namespace {

bool IsHalf(DType dtype) { return dtype == DType::kFloat16 || dtype == DType::kBFloat16; }

template <typename To, typename From>
void ConvertElements(const Tensor& from, Tensor& to) {
  const auto* in = reinterpret_cast<const From*>(from.bytes().data());
  auto* out = reinterpret_cast<To*>(to.mutable_bytes());
  const int64_t size = from.size();
  // Vectors would double the time to compile every pair of dtypes.
#ifdef __clang__
#pragma clang loop vectorize(disable) unroll(disable)
#endif
  for (int64_t i = 0; i < size; ++i) out[i] = ConvertElement<To>(in[i]);
}

class Float32Context final : public KernelContext {
 public:
  explicit Float32Context(KernelContext& outer) : outer_(outer) {}

  absl::Status Run(KernelFunction kernel) {
    for (int i = 0; i < outer_.operand_count(); ++i) {
      const Tensor& operand = outer_.operand(i);
      INLET_ASSIGN_OR_RETURN(operands_.emplace_back(), Convert(operand, Widened(operand.dtype())));
    }
    results_.resize(DeclaredNames(op().results).size());
    for (int i = 0; i < std::ssize(results_); ++i) {
      types_.push_back(outer_.result_type(i).WithDType(Widened(outer_.result_type(i).dtype())));
    }
    INLET_RETURN_IF_ERROR(kernel(*this));
    for (int i = 0; i < std::ssize(results_); ++i) {
      INLET_ASSIGN_OR_RETURN(Tensor result, Convert(results_[i], outer_.result_type(i).dtype()));
      outer_.SetResult(i, std::move(result));
    }
    return absl::OkStatus();
  }

  const OpDef& op() const override { return outer_.op(); }
  const Attributes& attrs() const override { return outer_.attrs(); }
  int operand_count() const override { return outer_.operand_count(); }
  const Tensor& operand(int i) const override { return operands_[i]; }
  Tensor TakeOperand(int i) override { return std::move(operands_[i]); }
  const Type& result_type(int i) const override { return types_[i]; }
  absl::StatusOr<Tensor*> Allocate(int i) override { return AllocateLike(i, outer_.Allocate(i)); }
  absl::StatusOr<Tensor*> Allocate(int i, Shape shape, int64_t capacity) override {
    return AllocateLike(i, outer_.Allocate(i, std::move(shape)));
  }
  void SetResult(int i, Tensor tensor) override { results_[i] = std::move(tensor); }
  absl::StatusOr<std::vector<Tensor>> RunRegion(int index, std::vector<Tensor> arguments) override {
    return outer_.RunRegion(index, std::move(arguments));
  }
  absl::StatusOr<Tensor> Scratch(DType dtype, Shape shape) override {
    return outer_.Scratch(dtype, std::move(shape));
  }
  absl::Status CheckBytes(int64_t bytes) const override { return outer_.CheckBytes(bytes); }
  std::shared_ptr<void>& memo() override { return outer_.memo(); }
  absl::Status CountTrip() override { return outer_.CountTrip(); }
  uint64_t RandomBits() override { return outer_.RandomBits(); }

 private:
  static DType Widened(DType dtype) { return IsHalf(dtype) ? DType::kFloat32 : dtype; }

  // Allocating the narrow result first applies the limits.
  absl::StatusOr<Tensor*> AllocateLike(int i, const absl::StatusOr<Tensor*>& narrow) {
    INLET_RETURN_IF_ERROR(narrow.status());
    INLET_ASSIGN_OR_RETURN(results_[i], Tensor::Allocate(types_[i].dtype(), (*narrow)->shape()));
    return &results_[i];
  }

  KernelContext& outer_;
  std::vector<Tensor> operands_;
  std::vector<Type> types_;
  std::vector<Tensor> results_;
};

}  // namespace

absl::StatusOr<Tensor> Convert(const Tensor& tensor, DType dtype) {
  const DType from = tensor.dtype();
  if (from == dtype) return tensor;
  INLET_ASSIGN_OR_RETURN(Tensor source, tensor.Dense());
  // As in TensorFlow, 16-bit floats convert by way of float32.
  if ((IsHalf(from) || IsHalf(dtype)) && from != DType::kFloat32 && dtype != DType::kFloat32) {
    INLET_ASSIGN_OR_RETURN(source, Convert(source, DType::kFloat32));
    return Convert(source, dtype);
  }
  INLET_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(dtype, source.shape()));
  if (from == DType::kFloat16) {
    ConvertElements<float, Eigen::half>(source, result);
  } else if (from == DType::kBFloat16) {
    ConvertElements<float, Eigen::bfloat16>(source, result);
  } else if (dtype == DType::kFloat16) {
    ConvertElements<Eigen::half, float>(source, result);
  } else if (dtype == DType::kBFloat16) {
    ConvertElements<Eigen::bfloat16, float>(source, result);
  } else {
    INLET_RETURN_IF_ERROR(Dispatch<kNumeric>(from, [&]<typename From>(From) {
      return Dispatch<kNumeric>(dtype, [&]<typename To>(To) {
        ConvertElements<To, From>(source, result);
        return absl::OkStatus();
      });
    }));
  }
  return result;
}

absl::Status RunInFloat32(KernelFunction kernel, KernelContext& c) {
  bool has_half = IsHalf(c.result_type(0).dtype());
  for (int i = 0; i < c.operand_count(); ++i) has_half |= IsHalf(c.operand(i).dtype());
  return has_half ? Float32Context(c).Run(kernel) : kernel(c);
}

}  // namespace inlet::core

#include "ops/core/elementwise.h"

#include <algorithm>
#include <array>
#include <vector>

#include "ops/core/strides.h"

namespace inlet::core {
namespace {

constexpr int kMaxOperands = 3;

absl::StatusOr<Type> BroadcastType(const TypeContext& c, DType dtype) {
  const Type& first = c.operand(0);
  bool ranked = first.has_rank();
  Dims dims = first.dims();
  for (int i = 1; i < c.operand_count(); ++i) {
    const Type& other = c.operand(i);
    ranked &= other.has_rank();
    if (other.dims().empty() || other.dims() == dims) continue;
    INLET_ASSIGN_OR_RETURN(dims, BroadcastDims(dims, other.dims()));
  }
  return ranked ? Type(dtype, std::move(dims)) : Type(dtype);
}

Type WithMappedContent(const TypeContext& c, const Type& result, ContentRule rule) {
  const Shape shape = *result.StaticShape();
  if (ElementCount(shape) == 0) return result;
  std::array<Shape, kMaxOperands> strides;
  for (int i = 0; i < c.operand_count(); ++i) {
    if (c.operand(i).content() == nullptr) continue;
    strides[i] = BroadcastStrides(*c.operand(i).StaticShape(), shape);
  }
  Dims content;
  Shape index(shape.size(), 0);
  do {
    std::array<Dim, kMaxOperands> elements;
    for (int i = 0; i < c.operand_count(); ++i) {
      if (const Dims* known = c.operand(i).content()) {
        elements[i] = (*known)[Offset(index, strides[i])];
      }
    }
    Dim element = rule(elements.data());
    if (element.is_unknown()) {
      // A size equals its maximum with 0, and in that form the rule can see its sign.
      for (Dim& operand : elements) operand = IsSize(operand, c) ? Max(operand, 0) : operand;
      element = rule(elements.data());
    }
    content.push_back(element);
  } while (NextIndex(index, shape));
  return result.WithContent(std::move(content));
}

// Copies of one element, which let a broadcast operand go through the same loop as any other.
class Repeater {
 public:
  static constexpr int64_t kLength = 1024;

  const char* Repeat(const char* element, DType dtype, int64_t length) {
    if (element != element_) {
      element_ = element;
      copies_.resize(ByteSize(dtype) * length);
      // They are only read, while the operand lives, so a string's bytes will do too.
      CopyStrided({length}, dtype == DType::kString ? DType::kComplex128 : dtype, element, {0},
                  copies_.data(), {1});
    }
    return copies_.data();
  }

 private:
  const char* element_ = nullptr;
  std::vector<char> copies_;
};

}  // namespace

absl::Status BroadcastResult(TypeContext& c, DType dtype, ContentRule content) {
  INLET_ASSIGN_OR_RETURN(Type result, BroadcastType(c, dtype));
  bool has_content = false;
  for (int i = 0; i < c.operand_count(); ++i) has_content |= c.operand(i).content() != nullptr;
  if (content != nullptr && has_content && !Contains(kInexact, dtype) && IsSmall(result)) {
    return c.Result(WithMappedContent(c, result, content));
  }
  return c.Result(std::move(result));
}

absl::Status CheckCommonDType(const TypeContext& c, DTypeSet allowed) {
  for (int i = 1; i < c.operand_count(); ++i) INLET_RETURN_IF_ERROR(CheckSameDType(c, 0, i));
  return CheckDType(c, 0, allowed);
}

absl::Status MapStretches(KernelContext& c, Loop loop) {
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  const int count = c.operand_count();
  std::array<const char*, kMaxOperands> data{};
  std::array<int64_t, kMaxOperands> widths{};
  std::array<Shape, kMaxOperands> strides;
  for (int i = 0; i < count; ++i) {
    data[i] = c.operand(i).bytes().data();
    widths[i] = ByteSize(c.operand(i).dtype());
    strides[i] = BroadcastStrides(c.operand(i).shape(), result->shape());
  }
  const int64_t width = ByteSize(result->dtype());
  std::array<Repeater, kMaxOperands> repeaters;
  ForEachRun(result->shape(), absl::MakeConstSpan(strides).first(count), [&](const Run& run) {
    const int64_t longest = std::min(run.length, Repeater::kLength);
    for (int64_t done = 0; done < run.length; done += longest) {
      std::array<const char*, kMaxOperands> stretches{};
      for (int i = 0; i < count; ++i) {
        stretches[i] = data[i] + (run.offsets[i] + done * run.steps[i]) * widths[i];
        if (run.steps[i] != 0 || longest == 1) continue;
        stretches[i] = repeaters[i].Repeat(stretches[i], c.operand(i).dtype(), longest);
      }
      loop(stretches.data(), result->mutable_bytes() + (run.position + done) * width,
           std::min(longest, run.length - done));
    }
  });
  return absl::OkStatus();
}

}  // namespace inlet::core

#include <initializer_list>

#include "ops/core/builder.h"

namespace inlet::core {
namespace {

DType CommonDType(std::initializer_list<Operand> operands) {
  DType dtype = DType::kBool;
  for (const Operand& operand : operands) {
    if (const auto* value = std::get_if<Value>(&operand.held)) {
      if (IsData(value->dtype())) return value->dtype();
    } else if (std::holds_alternative<double>(operand.held)) {
      dtype = DType::kFloat32;
    } else if (dtype == DType::kBool && !std::holds_alternative<bool>(operand.held)) {
      dtype = DType::kInt64;
    }
  }
  return dtype;
}

// A value keeps its own dtype, so that a mismatch is an error.
Value ToValue(Builder& b, const Operand& operand, DType dtype) {
  const auto* value = std::get_if<Value>(&operand.held);
  return value != nullptr ? *value : b.Scalar(operand, dtype);
}

}  // namespace

Value Builder::Binary(const OpDef& op, Operand x, Operand y) {
  const DType dtype = CommonDType({x, y});
  return Apply1(op, {ToValue(*this, x, dtype), ToValue(*this, y, dtype)});
}

Value Builder::Select(Value condition, Operand on_true, Operand on_false) {
  const DType dtype = CommonDType({on_true, on_false});
  return Apply1(kSelect,
                {condition, ToValue(*this, on_true, dtype), ToValue(*this, on_false, dtype)});
}

Value Builder::Clamp(Value x, Operand low, Operand high) {
  const DType dtype = CommonDType({x, low, high});
  return Apply1(kClamp, {x, ToValue(*this, low, dtype), ToValue(*this, high, dtype)});
}

Value Builder::Cast(Value x, DType dtype) {
  return x && x.dtype() == dtype ? x : Apply1(kCast, {x}, {{"dtype", dtype}});
}

Value Builder::Quantize(Value x, Value scale, Value zero_point, DType dtype, int64_t low,
                        int64_t high, Choice<Rounding> rounding) {
  return Apply1(
      kQuantize, {x, scale, zero_point},
      {{"dtype", dtype}, {"low", low}, {"high", high}, {"rounding", Spelling(rounding.value)}});
}

Value Builder::Dequantize(Value x, Value scale, Value zero_point) {
  return Apply1(kDequantize, {x, scale, zero_point});
}

}  // namespace inlet::core

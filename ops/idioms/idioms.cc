#include "ops/idioms/idioms.h"

#include <algorithm>

namespace inlet::idioms {

Dims DimsOf(Value x, int first, int end) {
  Dims dims;
  for (int axis = std::max(first, 0); axis < std::min(end, x.rank()); ++axis) {
    dims.push_back(x.dim(axis));
  }
  return dims;
}

Dims DimsAt(Value x, const Ints& axes) {
  Dims dims;
  for (const int64_t axis : axes) dims.push_back(x.dim(axis));
  return dims;
}

Dims Joined(std::initializer_list<Dims> parts) {
  Dims dims;
  for (const Dims& part : parts) dims.insert(dims.end(), part.begin(), part.end());
  return dims;
}

Dim ContentOf(Value x) {
  const Dims* content = x.type().content();
  return content != nullptr && content->size() == 1 ? content->front() : Dim::Unknown();
}

Ints Sequence(int64_t first, int64_t end) {
  Ints sequence;
  for (int64_t i = first; i < end; ++i) sequence.push_back(i);
  return sequence;
}

Ints OtherAxes(const Ints& axes, int rank) {
  Ints others = Sequence(0, rank);
  for (const int64_t axis : axes) std::erase(others, axis);
  return others;
}

Value Ramp(core::Builder& b, core::Operand count, DType dtype) {
  return b.Cast(b.Iota(count), dtype);
}

Value RampColumn(core::Builder& b, core::Operand count, DType dtype) {
  return b.ExpandDims(Ramp(b, count, dtype), {1});
}

Value AlongAxis(core::Builder& b, Value vector, int axis, int rank) {
  return AppendAxes(b, vector, rank - axis);
}

Value Flatten(core::Builder& b, Value x) { return x.rank() == 1 ? x : b.Reshape(x, {-1}); }

Value AppendAxes(core::Builder& b, Value x, int rank) {
  return b.ExpandDims(x, Sequence(b.Rank(x), rank));
}

Values Repeat(core::Builder& b, Value count, absl::Span<const Value> initial,
              absl::FunctionRef<Values(Value, absl::Span<const Value>)> step) {
  Values state = {b.Scalar(0, DType::kInt64)};
  state.insert(state.end(), initial.begin(), initial.end());
  state = b.While(
      state, [&](absl::Span<const Value> now) { return b.Lt(now[0], count); },
      [&](absl::Span<const Value> now) {
        Values next = step(now[0], now.subspan(1));
        next.insert(next.begin(), b.Add(now[0], 1));
        return next;
      });
  return b.ok() ? Values(state.begin() + 1, state.end()) : Values(initial.size());
}

Value RoundHalfAway(core::Builder& b, Value x) {
  // Adding a half first would round up the float just below 0.5.
  const Value is_tie = b.Eq(b.Sub(x, b.Floor(x)), 0.5);
  return b.Select(is_tie, b.Add(x, b.Mul(b.Sign(x), 0.5)), b.Round(x));
}

DType WorkingDType(DType dtype) {
  return dtype == DType::kFloat16 || dtype == DType::kBFloat16 ? DType::kFloat32 : dtype;
}

Value MultiplyAdd(core::Builder& b, Value x, Value y, core::Operand z) {
  const auto wide = [&](core::Operand number) { return b.Scalar(number, DType::kFloat64); };
  return b.Cast(b.Add(b.Mul(wide(x), wide(y)), wide(z)), DType::kFloat32);
}

}  // namespace inlet::idioms

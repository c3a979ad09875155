#include "ops/idioms/sampler.h"

#include <utility>

#include "ops/idioms/idioms.h"

namespace inlet::idioms {

Value Sampler::Inside(Value y, Value x, Value value, core::Operand fill) {
  return b_.Select(b_.ExpandDims(b_.And(Within(y, 1), Within(x, 2)), {-1}), value, fill);
}

Value Sampler::Nearest(Value y, Value x) {
  return AtWholeCoordinates(RoundHalfAway(b_, y), RoundHalfAway(b_, x));
}

Value Sampler::Bilinear(Value y, Value x) {
  return Blend(y, [&](Value row) {
    return Blend(
        x, [&](Value column) { return b_.Cast(AtWholeCoordinates(row, column), DType::kFloat32); });
  });
}

Value Sampler::Within(Value place, int axis) {
  return b_.And(b_.Ge(place, 0), b_.Le(place, images_.dim(axis) - 1));
}

Value Sampler::AtWholeCoordinates(Value y, Value x) {
  Value index = batch_;
  for (const auto& [place, axis] : {std::pair(y, 1), std::pair(x, 2)}) {
    const Value safe = b_.Cast(b_.Select(Within(place, axis), place, 0), DType::kInt64);
    index = b_.Add(b_.Mul(index, images_.dim(axis)), safe);
  }
  const Dim pixels = images_.dim(0) * images_.dim(1) * images_.dim(2);
  return Inside(y, x, b_.Gather(b_.Reshape(images_, {pixels, images_.dim(3)}), index), fill_);
}

Value Sampler::Blend(Value place, absl::FunctionRef<Value(Value)> read) {
  const Value below = b_.Floor(place), above = b_.Add(below, 1);
  const Value first = b_.Mul(b_.ExpandDims(b_.Sub(above, place), {-1}), read(below));
  return b_.Add(first, b_.Mul(b_.ExpandDims(b_.Sub(place, below), {-1}), read(above)));
}

}  // namespace inlet::idioms

#include <algorithm>
#include <string>

#include "ops/keras/idioms.h"

namespace inlet::keras {
namespace {

// In Keras 2 all masks must hold. In Keras 3 any must, and a missing one always does.
Value MergeMasks(Lowering& op, const std::vector<Masked>& inputs) {
  Value merged;
  for (const Masked& input : inputs) {
    if (!input.mask && op.is_keras3()) return {};
    if (!input.mask) continue;
    merged = merged ? op.Binary(op.is_keras3() ? core::kOr : core::kAnd, merged, input.mask)
                    : input.mask;
  }
  return merged;
}

// The inputs with one dtype and one rank. Missing axes go after the batch. A mask that remains
// broadcasts with its tensor, and says which elements Keras 3 leaves out of a product or an
// extreme.
std::vector<Masked> Aligned(Lowering& op, const std::vector<Masked>& inputs) {
  int rank = 0;
  for (const Masked& input : inputs) rank = std::max(rank, input.value.rank());
  const Values values = Promoted(op, ValuesOf(inputs));
  std::vector<Masked> aligned;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const int missing = values[i].rank() < 0 ? 0 : rank - values[i].rank();
    const bool is_masked = op.is_keras3() && inputs[i].mask && missing == 0;
    aligned.push_back({op.ExpandDims(values[i], Sequence(1, 1 + missing)),
                       is_masked ? op.ExpandDims(inputs[i].mask, {-1}) : Value()});
  }
  return aligned;
}

Value Fold(Lowering& op, const OpDef& binary, const std::vector<Masked>& terms) {
  Value result = terms[0].value;
  for (size_t i = 1; i < terms.size(); ++i) result = op.Binary(binary, result, terms[i].value);
  return result;
}

INLET_KERAS_LAYER("Add", "(inputs)") {
  const std::vector<Masked> inputs = op.inputs();
  return Masked{Fold(op, core::kAdd, Aligned(op, inputs)), MergeMasks(op, inputs)};
}

INLET_KERAS_LAYER("Subtract", "(inputs)") {
  const std::vector<Masked> inputs = op.inputs();
  op.Require(inputs.size() == 2, "it takes two inputs");
  return Masked{Fold(op, core::kSub, Aligned(op, inputs)), MergeMasks(op, inputs)};
}

INLET_KERAS_LAYER("Average", "(inputs)") {
  const std::vector<Masked> inputs = op.inputs();
  const Value sum = AsFloats(op, Fold(op, core::kAdd, Aligned(op, inputs)));
  return Masked{op.Div(sum, inputs.size()), MergeMasks(op, inputs)};
}

INLET_KERAS_LAYER("Multiply", "(inputs)") {
  const std::vector<Masked> inputs = op.inputs();
  std::vector<Masked> factors = Aligned(op, inputs);
  for (Masked& factor : factors) {
    if (factor.mask) factor.value = op.Select(factor.mask, factor.value, 1);
  }
  const Value product = Fold(op, core::kMul, factors), any = MergeMasks(op, factors);
  return Masked{any ? op.Select(any, product, 0) : product, MergeMasks(op, inputs)};
}

Results Extreme(Lowering& op) {
  const std::vector<Masked> inputs = op.inputs(), terms = Aligned(op, inputs);
  Masked result = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    auto [x, mask] = terms[i];
    if (mask) x = op.Select(mask, x, result.value);
    if (result.mask) result.value = op.Select(result.mask, result.value, x);
    result = {op.Binary(op.variant() == "max" ? core::kMax : core::kMin, result.value, x),
              MergeMasks(op, {result, terms[i]})};
  }
  return Masked{result.value, MergeMasks(op, inputs)};
}

const Registration kExtremes[] = {
    {"Maximum", "(inputs)", Extreme, "max"},
    {"Minimum", "(inputs)", Extreme, "min"},
};

INLET_KERAS_LAYER("Concatenate", "(inputs) {axis = -1}") {
  const std::vector<Masked> inputs = op.inputs();
  const int64_t axis = op.integer("axis");
  const Value y = op.Concat(Promoted(op, ValuesOf(inputs)), axis);
  if (std::ranges::none_of(inputs, [](const Masked& x) { return bool{x.mask}; })) return y;
  Values masks;
  for (const auto& [x, mask] : inputs) {
    const Value own = mask ? mask : op.Full(DimsOf(x, 0, op.Rank(x) - 1), true, DType::kBool);
    masks.push_back(own.rank() < x.rank() ? op.ExpandDims(own, {-1}) : own);
  }
  const auto kind = op.is_keras3() ? core::ReduceKind::kAny : core::ReduceKind::kAll;
  return Masked{y, op.Reduce(kind, op.Concat(masks, axis), {-1})};
}

// A product for each element of the batch: of the ranks 3 and 3 with axes (2, 1), "aBz,azc->aBc".
INLET_KERAS_LAYER("Dot", "(inputs) {axes, normalize = false}") {
  Values sides = Promoted(op, ValuesOf(op.inputs()));
  Ints axes = op.integers("axes");
  if (axes.size() == 1) axes.push_back(axes[0]);
  if (!op.Require(sides.size() == 2 && axes.size() == 2, "it takes two inputs and two axes")) {
    return {};
  }
  std::string subscripts[2], result = "a";
  for (int side = 0; side < 2; ++side) {
    const int rank = op.Rank(sides[side]), axis = op.Axis(axes[side], rank);
    if (!op.Require(axis > 0 && rank < 26, "it cannot multiply along axis ", axis)) return {};
    if (op.flag("normalize")) {
      sides[side] = NormalizeL2(op, sides[side], {axis}, op.is_keras3() ? kEpsilon : 1e-6);
    }
    subscripts[side] = "a";
    for (int i = 1; i < rank; ++i) {
      subscripts[side] += i == axis ? 'z' : static_cast<char>((side == 0 ? 'A' : 'a') + i);
      if (i != axis) result += subscripts[side].back();
    }
  }
  const Value y = Einsum(op, absl::StrCat(subscripts[0], ",", subscripts[1], "->", result), sides);
  return result.size() == 1 ? op.ExpandDims(y, {1}) : y;
}

}  // namespace
}  // namespace inlet::keras

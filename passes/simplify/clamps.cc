#include <algorithm>
#include <cmath>
#include <optional>

#include "passes/rewrite/match.h"
#include "passes/simplify/patterns.h"

namespace inlet {
namespace {

// clamp(x, low, high) of floats, where low <= high.
struct Bounded {
  Value x;
  double low = -HUGE_VAL, high = HUGE_VAL;
};

// NaN unless `value` is a scalar constant.
double Number(Value value) { return value.rank() == 0 ? UniformValue(value).value_or(NAN) : NAN; }

std::optional<Bounded> AsBounded(const Node& node) {
  if (!IsAnyOf(node, {&core::kRelu, &core::kMax, &core::kMin, &core::kClamp})) return std::nullopt;
  const int side = node.operand_count() == 2 && !std::isnan(Number(node.operand(0))) ? 1 : 0;
  Bounded bounded = {node.operand(side)};
  if (node.Is(core::kRelu)) {
    bounded.low = 0;
  } else {
    (node.Is(core::kMin) ? bounded.high : bounded.low) = Number(node.operand(1 - side));
    if (node.Is(core::kClamp)) bounded.high = Number(node.operand(2));
  }
  return IsFloat(bounded.x.dtype()) && bounded.low <= bounded.high ? std::optional(bounded)
                                                                   : std::nullopt;
}

// Keras writes ReLU6 as max(min(relu(x), 6), 0).
Value MergeBounds(Node& node, Rewriter& r) {
  const std::optional<Bounded> outer = AsBounded(node);
  const std::optional<Bounded> inner = outer ? AsBounded(*outer->x.node()) : std::nullopt;
  if (!outer || !inner) return {};
  const double low = std::clamp(inner->low, outer->low, outer->high);
  const double high = std::clamp(inner->high, outer->low, outer->high);
  if (low == inner->low && high == inner->high) return outer->x;
  if (FusibleProducer(outer->x, node.parent()) == nullptr) return {};
  return low == 0 && high == HUGE_VAL ? r.Relu(inner->x) : r.Clamp(inner->x, low, high);
}

constexpr Pattern kPatterns[] = {
    {&core::kRelu, MergeBounds},
    {&core::kMax, MergeBounds},
    {&core::kMin, MergeBounds},
    {&core::kClamp, MergeBounds},
};

}  // namespace

absl::Span<const Pattern> ClampPatterns() { return kPatterns; }

}  // namespace inlet

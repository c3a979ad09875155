// Group normalization and RMS normalization. layer_norm.cc has the third of their kind.

#include <algorithm>
#include <optional>

#include "ops/composite/layers.h"
#include "ops/idioms/idioms.h"
#include "passes/optimize/formula.h"
#include "passes/optimize/optimize.h"
#include "passes/rewrite/match.h"

namespace inlet {
namespace {

// The operand of a mean that keeps its axes, or null.
Value Averaged(Value mean) {
  const auto reduce = mean.DefinedBy<core::Reduce>();
  return reduce && reduce->kind() == core::ReduceKind::kMean && reduce->keep_dims() ? reduce->x()
                                                                                    : Value();
}

// 1 / sqrt(mean(x * x) + epsilon), perhaps times a scale.
struct InverseRms {
  Value x;
  Value mean_square;
  double epsilon = 0;
  Value scale;
};

// `root` is rsqrt, or sqrt for a divisor.
std::optional<InverseRms> AsRoot(Value value, const OpDef& root) {
  const Node* call = value.DefinedBy(root);
  const Node* add = call != nullptr ? call->operand(0).DefinedBy(core::kAdd) : nullptr;
  for (int i = 0; add != nullptr && i < 2; ++i) {
    const std::optional<double> epsilon = ScalarValue(add->operand(i));
    const Value mean = add->operand(1 - i), squares = Averaged(mean);
    const Value x = squares ? SquareRoot(squares) : Value();
    if (epsilon && x && IsFloat(x.dtype()) && SameDims(mean, value) && SameDims(x, squares)) {
      return InverseRms{x, mean, *epsilon};
    }
  }
  return std::nullopt;
}

std::optional<InverseRms> AsScaledInverse(Value value) {
  const Node* mul = value.DefinedBy(core::kMul);
  for (int i = 0; mul != nullptr && i < 2; ++i) {
    if (std::optional<InverseRms> inverse = AsRoot(mul->operand(i), core::kRsqrt)) {
      inverse->scale = mul->operand(1 - i);
      return inverse;
    }
  }
  return AsRoot(value, core::kRsqrt);
}

// If `node` is x times that inverse, or x divided by the root.
std::optional<InverseRms> AsNormalized(const Node& node) {
  for (int i = 0; i < (node.Is(core::kMul) ? 2 : node.Is(core::kDiv) ? 1 : 0); ++i) {
    const Value other = node.operand(1 - i);
    std::optional<InverseRms> inverse =
        node.Is(core::kMul) ? AsScaledInverse(other) : AsRoot(other, core::kSqrt);
    if (inverse && inverse->x == node.operand(i)) return inverse;
  }
  return std::nullopt;
}

Value BuildRmsNorm(Rewriter& r, Value x, Value scale, int64_t axis, double epsilon) {
  scale = ParameterOf(r, scale, 1, x, static_cast<int>(axis), x.rank());
  if (!scale) return {};
  return composite::Apply1(r, composite::kRmsNorm, {x, scale},
                           {{"axis", axis}, {"epsilon", epsilon}});
}

Value RecognizeRms(Node& node, Rewriter& r) {
  const std::optional<InverseRms> norm = AsNormalized(node);
  if (!norm) return {};
  const Ints& axes = core::Reduce(*norm->mean_square.node()).axes();
  if (axes.empty() || axes != idioms::Sequence(axes[0], norm->x.rank())) return {};
  return BuildRmsNorm(r, norm->x, norm->scale, axes[0], norm->epsilon);
}

Value AbsorbRmsScale(Node& node, Rewriter& r) {
  for (int i = 0; i < 2; ++i) {
    const Node* producer = FusibleProducer(node.operand(i), node.parent());
    const auto norm = producer != nullptr ? producer->As<composite::RmsNorm>() : std::nullopt;
    if (norm && UniformValue(norm->scale()) == 1) {
      return BuildRmsNorm(r, norm->x(), node.operand(1 - i), norm->axis(), norm->epsilon());
    }
  }
  return {};
}

// (x - mean) * inverse + bias, where inverse.x is x - mean.
struct Standardized {
  InverseRms inverse;
  Value x, mean, bias;
};

std::optional<Standardized> Uncentred(const std::optional<InverseRms>& inverse) {
  const Node* sub = inverse ? inverse->x.DefinedBy(core::kSub) : nullptr;
  if (!inverse || sub == nullptr || Averaged(sub->operand(1)) != sub->operand(0) ||
      !SameDims(sub->operand(1), inverse->mean_square)) {
    return std::nullopt;
  }
  return Standardized{*inverse, sub->operand(0), sub->operand(1)};
}

// Also as x * inverse - mean * inverse + bias, in any order.
std::optional<Standardized> AsStandardized(Value value) {
  if (auto plain = Uncentred(AsNormalized(*value.node()))) return plain;
  Terms terms = AsSum(value);
  Value bias;
  const auto lone = std::ranges::find_if(
      terms, [](const Term& term) { return term.coefficient == 1 && term.factors.size() == 1; });
  if (lone != terms.end()) {
    bias = lone->factors[0];
    terms.erase(lone);
  }
  std::ranges::sort(terms, {}, &Term::coefficient);
  if (terms.size() != 2 || terms[0].coefficient != -1 || terms[1].coefficient != 1) {
    return std::nullopt;
  }
  for (const Value inverse : terms[1].factors) {
    std::optional<Standardized> found = Uncentred(AsScaledInverse(inverse));
    if (found && terms[1].Beside(inverse) == found->x && terms[0].Beside(inverse) == found->mean) {
      found->bias = bias;
      return found;
    }
  }
  return std::nullopt;
}

// A reshape splits the channels into groups, and `view` joins them again.
Value RecognizeGroups(Node& view, Rewriter& r) {
  const std::optional<Standardized> norm = AsStandardized(view.operand(0));
  if (!norm || !IsView(norm->x.node())) return {};
  const Value grouped = norm->x, x = BeforeView(grouped);
  if (!SameDims(x, view.result()) || grouped.rank() != x.rank() + 1) return {};
  for (int axis = x.rank() - 1; axis >= 1; --axis) {
    const Dim groups = grouped.dim(axis), channels = groups * grouped.dim(axis + 1);
    Dims statistics(grouped.rank(), 1);
    statistics[0] = x.dim(0);
    statistics[axis] = groups;
    if (!groups.is_static() || norm->mean.dims() != statistics ||
        x.dims() != idioms::Joined({idioms::DimsOf(grouped, 0, axis),
                                    {channels},
                                    idioms::DimsOf(grouped, axis + 2)})) {
      continue;
    }
    const Value scale = ParameterOf(r, norm->inverse.scale, 1, grouped, axis, axis + 2);
    const Value bias = ParameterOf(r, norm->bias, 0, grouped, axis, axis + 2);
    if (!scale || !bias) return {};
    return composite::Apply1(
        r, composite::kGroupNorm, {x, r.Reshape(scale, {channels}), r.Reshape(bias, {channels})},
        {{"axis", axis}, {"groups", groups.value()}, {"epsilon", norm->inverse.epsilon}});
  }
  return {};
}

Value AbsorbGroupParameter(Node& node, Rewriter& r) {
  const bool scales = node.Is(core::kMul);
  for (int i = 0; i < 2; ++i) {
    const Node* producer = FusibleProducer(node.operand(i), node.parent());
    const auto norm = producer != nullptr ? producer->As<composite::GroupNorm>() : std::nullopt;
    if (!norm || UniformValue(norm->bias()) != 0 || (scales && UniformValue(norm->scale()) != 1)) {
      continue;
    }
    const int axis = static_cast<int>(norm->axis());
    const Value parameter = ParameterOf(r, node.operand(1 - i), 0, norm->x(), axis, axis + 1);
    if (!parameter) continue;
    return composite::Apply1(
        r, composite::kGroupNorm,
        {norm->x(), scales ? parameter : norm->scale(), scales ? norm->bias() : parameter},
        composite::ParametersOf(*producer));
  }
  return {};
}

constexpr Pattern kRmsPatterns[] = {
    {&core::kMul, RecognizeRms}, {&core::kDiv, RecognizeRms}, {&core::kMul, AbsorbRmsScale}};

constexpr Pattern kGroupPatterns[] = {{&core::kReshape, RecognizeGroups},
                                      {&core::kSqueeze, RecognizeGroups},
                                      {&core::kMul, AbsorbGroupParameter},
                                      {&core::kAdd, AbsorbGroupParameter}};

}  // namespace

absl::StatusOr<bool> RecognizeRmsNorm(Rewriter& rewriter) { return rewriter.Run(kRmsPatterns); }

absl::StatusOr<bool> RecognizeGroupNorm(Rewriter& rewriter) { return rewriter.Run(kGroupPatterns); }

}  // namespace inlet

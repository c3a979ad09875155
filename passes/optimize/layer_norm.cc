#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "ops/composite/composites.h"
#include "passes/optimize/formula.h"
#include "passes/optimize/optimize.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/rewriter.h"

namespace inlet {
namespace {

struct LayerNorm {
  Value x;
  int axis = 0;
  double epsilon = 0;
  Value scale;  // Null for ones.
  Value bias;   // Null for zeros.
};

Value Build(Rewriter& r, const LayerNorm& norm) {
  const Value scale = ParameterOf(r, norm.scale, 1, norm.x, norm.axis, norm.x.rank());
  const Value bias = ParameterOf(r, norm.bias, 0, norm.x, norm.axis, norm.x.rank());
  if (!scale || !bias) return {};
  return composite::Apply1(r, composite::kLayerNorm, {norm.x, scale, bias},
                           {{"axis", norm.axis}, {"epsilon", norm.epsilon}});
}

// The composite that computes `value`, if nothing else needs that.
std::optional<LayerNorm> AsLayerNorm(Value value, const Region& region) {
  const Node* node = FusibleProducer(value, region);
  const auto norm = node != nullptr ? node->As<composite::LayerNorm>() : std::nullopt;
  if (!norm) return std::nullopt;
  const auto unless = [](Value parameter, double neutral) {
    return UniformValue(parameter) == neutral ? Value() : parameter;
  };
  return LayerNorm{norm->x(), static_cast<int>(norm->axis()), norm->epsilon(),
                   unless(norm->scale(), 1), unless(norm->bias(), 0)};
}

// A mean over all axes from one on. Axes of size 1 make no difference.
struct TrailingMean {
  Value of;
  int axis = 0;
};

std::optional<TrailingMean> AsTrailingMean(Value value) {
  const auto reduce = value.DefinedBy<core::Reduce>();
  if (!reduce || reduce->kind() != core::ReduceKind::kMean) return std::nullopt;
  const Value of = reduce->x();
  Ints axes = reduce->axes();
  std::erase_if(axes, [&](int64_t axis) { return of.dim(axis) == 1; });
  if (axes.empty() || of.rank() < 0) return std::nullopt;
  const int first = static_cast<int>(std::ranges::min(axes));
  for (int axis = first; axis < of.rank(); ++axis) {
    if (of.dim(axis) != 1 && std::ranges::count(axes, axis) == 0) return std::nullopt;
  }
  return TrailingMean{of, first};
}

// Whether `statistic` broadcasts one element to each group of `x` that starts at `axis`.
bool LinesUp(Value statistic, Value x, int axis) {
  if (statistic.rank() < 0 || statistic.rank() > x.rank()) return false;
  Dims dims(x.rank() - statistic.rank(), 1);
  dims.insert(dims.end(), statistic.dims().begin(), statistic.dims().end());
  Dims groups = x.dims();
  std::fill(groups.begin() + axis, groups.end(), 1);
  return dims == groups;
}

// The mean that `centred` takes from x, if it is x - mean(x).
std::optional<TrailingMean> AsCentred(Value centred) {
  const Node* sub = centred.DefinedBy(core::kSub);
  if (sub == nullptr) return std::nullopt;
  const std::optional<TrailingMean> mean = AsTrailingMean(BeforeView(sub->operand(1)));
  const bool centres =
      mean && mean->of == sub->operand(0) && LinesUp(sub->operand(1), mean->of, mean->axis);
  return centres ? mean : std::nullopt;
}

// The variance of x plus epsilon, with the `sub` that centres x for it.
struct Spread {
  LayerNorm norm;
  Value centred;
};

// `root` is sqrt or rsqrt.
std::optional<Spread> AsSpread(Value value, const OpDef& root) {
  const Node* call = BeforeView(value).DefinedBy(root);
  const Node* add = call != nullptr ? call->operand(0).DefinedBy(core::kAdd) : nullptr;
  for (int i = 0; add != nullptr && i < 2; ++i) {
    const std::optional<double> epsilon = ScalarValue(add->operand(i));
    const std::optional<TrailingMean> variance = AsTrailingMean(add->operand(1 - i));
    if (!epsilon || !variance || !IsFloat(variance->of.dtype())) continue;
    const Value centred = SquareRoot(variance->of);
    const std::optional<TrailingMean> mean = AsCentred(centred);
    if (mean && mean->axis == variance->axis && LinesUp(value, mean->of, mean->axis)) {
      return Spread{{mean->of, mean->axis, *epsilon}, centred};
    }
  }
  return std::nullopt;
}

// rsqrt(spread), perhaps times a scale.
std::optional<Spread> AsScaledInverse(Value value) {
  if (std::optional<Spread> spread = AsSpread(value, core::kRsqrt)) return spread;
  const Node* mul = value.DefinedBy(core::kMul);
  for (int i = 0; mul != nullptr && i < 2; ++i) {
    if (std::optional<Spread> spread = AsSpread(mul->operand(i), core::kRsqrt)) {
      spread->norm.scale = mul->operand(1 - i);
      return spread;
    }
  }
  return std::nullopt;
}

// (x - mean) * inverse, or (x - mean) / sqrt(spread).
Value RecognizeCentred(Node& node, Rewriter& r) {
  for (int i = 0; i < (node.Is(core::kMul) ? 2 : 1); ++i) {
    const Value other = node.operand(1 - i);
    const std::optional<Spread> spread =
        node.Is(core::kMul) ? AsScaledInverse(other) : AsSpread(other, core::kSqrt);
    if (spread && spread->centred == node.operand(i)) return Build(r, spread->norm);
  }
  return {};
}

// x * inverse + (bias - mean * inverse), as tf.nn.batch_normalization has it.
Value RecognizeExpanded(Node& node, Rewriter& r) {
  Terms terms = AsSum(node.result());
  if (terms.size() < 2 || terms.size() > 3) return {};
  std::ranges::stable_sort(terms, std::greater(), [](const Term& term) {
    return std::pair(term.factors.size(), term.coefficient > 0);
  });
  if (terms[0].coefficient != 1 || terms[1].coefficient != -1) return {};
  for (const Value inverse : terms[0].factors) {
    std::optional<Spread> spread = AsScaledInverse(inverse);
    if (!spread || terms[0].Beside(inverse) != spread->norm.x ||
        terms[1].Beside(inverse) != spread->centred.node()->operand(1)) {
      continue;
    }
    if (terms.size() == 3) {
      if (terms[2].coefficient != 1 || terms[2].factors.size() != 1) return {};
      spread->norm.bias = terms[2].factors[0];
    }
    return Build(r, spread->norm);
  }
  return {};
}

Value AbsorbParameter(Node& node, Rewriter& r) {
  for (int i = 0; i < 2; ++i) {
    std::optional<LayerNorm> norm = AsLayerNorm(node.operand(i), r.region());
    if (!norm || norm->bias || (node.Is(core::kMul) && norm->scale)) continue;
    if (node.Is(core::kAdd) && UniformValue(node.operand(1 - i)) == 0 &&
        SameDims(norm->x, node.result())) {
      return node.operand(i);
    }
    (node.Is(core::kMul) ? norm->scale : norm->bias) = node.operand(1 - i);
    return Build(r, *norm);
  }
  return {};
}

// Keras 2 reshapes to four axes, normalizes, and reshapes back.
Value DropViews(Node& view, Rewriter& r) {
  std::optional<LayerNorm> norm = AsLayerNorm(view.operand(0), r.region());
  if (!norm || norm->scale || norm->bias || !IsView(norm->x.node())) return {};
  const Dim group = Product(absl::MakeConstSpan(norm->x.dims()).subspan(norm->axis));
  norm->x = norm->x.node()->operand(0);
  if (!SameDims(norm->x, view.result())) return {};
  for (norm->axis = norm->x.rank() - 1; norm->axis >= 0; --norm->axis) {
    if (ProvablyEqual(Product(absl::MakeConstSpan(norm->x.dims()).subspan(norm->axis)), group)) {
      return Build(r, *norm);
    }
  }
  return {};
}

constexpr Pattern kPatterns[] = {
    {&core::kMul, RecognizeCentred},  {&core::kDiv, RecognizeCentred},
    {&core::kAdd, RecognizeExpanded}, {&core::kSub, RecognizeExpanded},
    {&core::kMul, AbsorbParameter},   {&core::kAdd, AbsorbParameter},
    {&core::kReshape, DropViews},     {&core::kSqueeze, DropViews},
};

}  // namespace

absl::StatusOr<bool> RecognizeLayerNorm(Rewriter& rewriter) { return rewriter.Run(kPatterns); }

}  // namespace inlet

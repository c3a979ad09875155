#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "ops/composite/composites.h"
#include "ops/composite/layers.h"
#include "passes/optimize/optimize.h"
#include "passes/rewrite/channels.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/rewriter.h"
#include "passes/rewrite/shared_weights.h"

namespace inlet {
namespace {

using Numbers = std::vector<double>;

// Past this a weight could overflow where the result would not. It also excludes NaN.
constexpr double kMaxScale = 1e12;
constexpr double kMaxOffset = 1e30;
constexpr int64_t kMaxChannels = 1 << 22;
// An offset that is added after a long sum, and not before it, cancels that sum's leading digits.
constexpr double kMaxMovedOffset = 100;
// More than any way of spelling out a batch norm takes.
constexpr size_t kMaxSteps = 8;

// Each channel times its scale, plus its offset.
struct Affine {
  explicit Affine(int64_t channels) : scale(channels, 1), offset(channels, 0) {}

  // Follows this by `op`, which is add, sub, mul or div, with a scalar or a number per channel.
  void Then(const OpDef& op, const Tensor& operand) {
    for (size_t i = 0; i < scale.size(); ++i) {
      const double number = operand.DoubleAt(operand.size() == 1 ? 0 : static_cast<int64_t>(i));
      if (&op == &core::kAdd || &op == &core::kSub) {
        offset[i] += &op == &core::kAdd ? number : -number;
      } else {
        Multiply(i, &op == &core::kMul ? number : 1 / number);
      }
    }
  }
  void Multiply(size_t channel, double factor) {
    scale[channel] *= factor;
    offset[channel] *= factor;
  }

  bool scales() const {
    return std::ranges::any_of(scale, [](double number) { return number != 1; });
  }
  bool shifts() const {
    return std::ranges::any_of(offset, [](double number) { return number != 0; });
  }
  bool is_tame() const {
    return std::ranges::all_of(scale, [](double x) { return std::abs(x) <= kMaxScale; }) &&
           std::ranges::all_of(offset, [](double x) { return std::abs(x) <= kMaxOffset; });
  }

  Numbers scale;
  Numbers offset;
};

// A convolution or a matmul with its bias, which for a matmul is a separate `add`.
struct Layer {
  Channels channels;
  Value bias;
};

std::optional<Layer> FindLayer(Value value, const Region& region) {
  if (const std::optional<Channels> channels = FindChannels(value, region)) {
    return Layer{*channels, channels->producer->input("bias")};
  }
  const Node* add = FusibleProducer(value, region);
  if (add == nullptr || !add->Is(core::kAdd)) return std::nullopt;
  for (int i = 0; i < 2; ++i) {
    const std::optional<Channels> channels = FindChannels(add->operand(i), region);
    if (channels && channels->producer->Is(core::kMatMul) && channels->Fits(add->operand(1 - i))) {
      return Layer{*channels, add->operand(1 - i)};
    }
  }
  return std::nullopt;
}

// The axis of the producer's weights that runs over its output channels.
std::optional<int> ChannelAxisOfWeights(const Node& producer) {
  const int last = producer.operand(1).rank() - 1;
  if (const auto matmul = producer.As<core::MatMul>())
    return matmul->transpose_b() ? last - 1 : last;
  constexpr core::FilterLayout kOutputFirst = core::FilterLayout::kOutputFirst;
  if (const auto conv = producer.As<core::Conv>())
    return conv->filter_order() == kOutputFirst ? 0 : last;
  const core::ConvTranspose transposed(producer);
  if (transposed.groups() != 1) return std::nullopt;
  return transposed.filter_order() == kOutputFirst ? 1 : last - 1;
}

// `numbers` as a constant that broadcasts along `axis` of `like`.
Value Along(Rewriter& r, const Numbers& numbers, Value like, int axis) {
  Shape shape(like.rank() - axis, 1);
  shape[0] = std::ssize(numbers);
  return r.Const(Tensor::FromDoubles(like.dtype(), shape, numbers));
}

Value ScaleWeights(Rewriter& r, const Node& producer, const Numbers& scale) {
  const Value weights = producer.operand(1);
  const std::optional<int> axis = ChannelAxisOfWeights(producer);
  if (!axis || weights.dim(*axis) != std::ssize(scale)) return {};
  // An earlier fusion may have left mul(constant, factor).
  const Node* scaled = weights.DefinedBy(core::kMul);
  const Value stored = scaled != nullptr ? scaled->operand(0) : weights;
  if (stored.constant() == nullptr) return r.Decline("the weights before it are not constant");
  if (IsWeight(stored) && !(stored.has_one_use() && weights.has_one_use())) {
    return r.Decline("the weights before it are shared, and would be copied");
  }
  const Value factor = Along(r, scale, weights, *axis);
  if (scaled == nullptr) return r.Mul(weights, factor);
  if (scaled->operand(1).constant() == nullptr || !SameDims(scaled->operand(1), factor)) return {};
  const Tensor& earlier = *scaled->operand(1).constant();
  Affine both(earlier.size());
  both.scale = scale;
  both.Then(core::kMul, earlier);
  return both.is_tame() ? r.Mul(scaled->operand(0), Along(r, both.scale, weights, *axis)) : Value();
}

Value BuildLayer(Rewriter& r, const Layer& layer, const Affine& affine) {
  const Channels& channels = layer.channels;
  const Node& producer = *channels.producer;
  const bool is_matmul = producer.Is(core::kMatMul);
  // This would only build the same matmul and `add` again.
  if (is_matmul && !layer.bias && !affine.scales()) return {};
  if (!affine.is_tame()) return r.Decline("a scale or offset is too large, or not finite");
  Values operands(producer.operands().begin(), producer.operands().end());
  if (layer.bias && !is_matmul) operands.pop_back();
  if (affine.scales()) operands[1] = ScaleWeights(r, producer, affine.scale);
  if (!operands[1]) return {};
  if (affine.shifts() && !is_matmul) {
    operands.push_back(Along(r, affine.offset, channels.value, channels.value.rank() - 1));
  }
  const Value result = channels.Restore(r, r.Apply1(producer.op(), operands, producer.attrs()));
  return affine.shifts() && is_matmul
             ? r.Add(result, Along(r, affine.offset, channels.value, channels.axis))
             : result;
}

// The operand that `node` scales or shifts, if it is a batch norm or arithmetic with a constant.
Value ScaledOperand(const Node& node) {
  if (node.As<composite::BatchNorm>()) return node.operand(0);
  if (!IsAnyOf(node, {&core::kAdd, &core::kSub, &core::kMul, &core::kDiv})) return {};
  if (node.operand(0).constant() != nullptr) return node.Is(core::kDiv) ? Value() : node.operand(1);
  return node.operand(1).constant() != nullptr ? node.operand(0) : Value();
}

bool ExtendByBatchNorm(composite::BatchNorm norm, const Channels& channels, Affine& affine) {
  const auto is_per_channel = [&](Value parameter) {
    return parameter.constant() != nullptr && parameter.dims() == Dims{channels.count()};
  };
  if (norm.axis() != channels.axis ||
      !std::ranges::all_of(norm.node().operands().subspan(1), is_per_channel)) {
    return false;
  }
  const Tensor& variance = *norm.variance().constant();
  const double epsilon = norm.epsilon();
  affine.Then(core::kSub, *norm.mean().constant());
  for (int64_t i = 0; i < variance.size(); ++i) {
    affine.Multiply(i, 1 / std::sqrt(variance.DoubleAt(i) + epsilon));
  }
  affine.Then(core::kMul, *norm.scale().constant());
  affine.Then(core::kAdd, *norm.bias().constant());
  return true;
}

// Follows `affine` by a node that has a ScaledOperand, unless that varies along another axis.
bool Extend(const Node& node, const Channels& channels, Affine& affine) {
  if (const auto norm = node.As<composite::BatchNorm>())
    return ExtendByBatchNorm(*norm, channels, affine);
  const bool constant_first = node.operand(0).constant() != nullptr;
  const Value constant = node.operand(constant_first ? 0 : 1);
  if (!channels.Fits(constant)) return false;
  if (constant_first && node.Is(core::kSub)) {
    for (size_t i = 0; i < affine.scale.size(); ++i) affine.Multiply(i, -1);
    affine.Then(core::kAdd, *constant.constant());
  } else {
    affine.Then(node.op(), *constant.constant());
  }
  return true;
}

// The range of a half is too small to move a scale safely.
bool IsWide(Value x) { return x.dtype() == DType::kFloat32 || x.dtype() == DType::kFloat64; }

Value FuseIntoLayerBefore(Node& node, Rewriter& r) {
  const Value x = ScaledOperand(node);
  const std::optional<Layer> layer = x ? FindLayer(x, r.region()) : std::nullopt;
  if (!layer) return {};
  if (!IsWide(x)) return r.Decline("only float32 and float64 weights are scaled");
  if (layer->bias && layer->bias.constant() == nullptr) {
    return r.Decline("the bias before it is not constant");
  }
  const Dim count = layer->channels.count();
  if (!count.is_static() || count.value() > kMaxChannels) return {};
  Affine affine(count.value());
  if (layer->bias) affine.Then(core::kAdd, *layer->bias.constant());
  return Extend(node, layer->channels, affine) ? BuildLayer(r, *layer, affine) : Value();
}

bool IsActivation(const Node& node) {
  const composite::CompositeDef* definition = composite::DefinitionOf(node);
  return IsAnyOf(node, {&core::kRelu, &core::kClamp, &core::kTanh, &core::kSigmoid}) ||
         (definition != nullptr &&
          (definition->is_elementwise || definition == &composite::kPrelu));
}

bool ReadsPadding(core::Conv conv) {
  const core::Window window = conv.window();
  const int first = conv.filter_order() == core::FilterLayout::kOutputFirst ? 2 : 0;
  for (int i = 0; window.same && i < window.spatial_rank(); ++i) {
    if (conv.filter().dim(first + i) != 1) return true;
  }
  const auto pads = [](int64_t padding) { return padding != 0; };
  return std::ranges::any_of(window.pad_low, pads) || std::ranges::any_of(window.pad_high, pads);
}

// What each output channel gains if each input channel is raised by its `offset`.
Numbers Response(const Tensor& weights, int input_axis, int output_axis, const Numbers& offset) {
  const auto stride = [&](int axis) {
    return ElementCount(absl::MakeConstSpan(weights.shape()).subspan(axis + 1)).value_or(1);
  };
  const int64_t input_stride = stride(input_axis), output_stride = stride(output_axis);
  Numbers sums(weights.dim(output_axis));
  for (int64_t i = 0; i < weights.size(); ++i) {
    sums[i / output_stride % sums.size()] +=
        weights.DoubleAt(i) * offset[i / input_stride % offset.size()];
  }
  return sums;
}

// An activation keeps a batch norm from the layer before it. But (x * s + t) @ w is
// x @ (s * w) + t @ w, so the layer after it can take it.
Value FuseIntoLayerAfter(Node& layer, Rewriter& r) {
  const auto conv = layer.As<core::Conv>();
  const Value weights = layer.operand(1);
  if (!IsWide(weights) || weights.constant() == nullptr ||
      (IsWeight(weights) && !weights.has_one_use()) ||
      (conv ? conv->groups() != 1 : core::MatMul(layer).transpose_a() || weights.rank() != 2)) {
    return {};
  }
  Value x = layer.operand(0);
  std::vector<const Node*> steps;
  for (const Node* step = FusibleProducer(x, r.region()); step != nullptr && ScaledOperand(*step);
       step = FusibleProducer(x, r.region())) {
    steps.insert(steps.begin(), step);
    x = ScaledOperand(*step);
    if (steps.size() > kMaxSteps) return {};
  }
  if (steps.empty() || !IsActivation(*x.node()) || !SameDims(x, layer.operand(0))) return {};
  const Channels channels = {x, conv ? conv->window().channel_axis() : x.rank() - 1};
  const int output_axis = ChannelAxisOfWeights(layer).value_or(0);
  const int input_axis = output_axis == 0 ? 1 : output_axis - 1;
  const int64_t count = weights.constant()->dim(input_axis);
  if (channels.count() != count || count > kMaxChannels) return {};
  Affine affine(count);
  for (const Node* step : steps) {
    if (!Extend(*step, channels, affine)) return {};
  }
  const auto cancels = [](double offset) { return std::abs(offset) > kMaxMovedOffset; };
  if (!affine.is_tame() || std::ranges::any_of(affine.offset, cancels)) {
    return r.Decline("a scale or offset before it is too large, or not finite");
  }
  if (conv && affine.shifts() && ReadsPadding(*conv)) {
    return r.Decline("the offset before it does not apply to its padding");
  }
  const Value scaled = r.Mul(weights, Along(r, affine.scale, weights, input_axis));
  Value bias = conv ? conv->bias() : Value();
  if (affine.shifts()) {
    const Numbers gain = Response(*weights.constant(), input_axis, output_axis, affine.offset);
    const Value more = Along(r, gain, x, x.rank() - 1);
    bias = bias ? r.Add(bias, more) : more;
  }
  if (conv) return r.Conv(x, scaled, conv->window(), 1, bias, conv->filter_order());
  const Value product = r.Apply1(layer.op(), {x, scaled}, layer.attrs());
  return bias ? r.Add(product, bias) : product;
}

constexpr Pattern kPatterns[] = {
    {&core::kAdd, FuseIntoLayerBefore},       {&core::kSub, FuseIntoLayerBefore},
    {&core::kMul, FuseIntoLayerBefore},       {&core::kDiv, FuseIntoLayerBefore},
    {&core::kComposite, FuseIntoLayerBefore}, {&core::kConv, FuseIntoLayerAfter},
    {&core::kMatMul, FuseIntoLayerAfter},
};

}  // namespace

absl::StatusOr<bool> FuseScales(Rewriter& rewriter) { return rewriter.Run(kPatterns); }

}  // namespace inlet

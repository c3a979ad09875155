#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "ops/composite/composites.h"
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

// `extend` adds what follows `x` to its layer's bias, or returns false. Halves are left alone:
// their range is too small to move a scale safely.
Value Fuse(Rewriter& r, Value x, absl::FunctionRef<bool(const Channels&, Affine&)> extend) {
  const std::optional<Layer> layer = FindLayer(x, r.region());
  if (!layer) return {};
  if (x.dtype() != DType::kFloat32 && x.dtype() != DType::kFloat64) {
    return r.Decline("only float32 and float64 weights are scaled");
  }
  if (layer->bias && layer->bias.constant() == nullptr) {
    return r.Decline("the bias before it is not constant");
  }
  const Dim count = layer->channels.count();
  if (!count.is_static() || count.value() > kMaxChannels) return {};
  Affine affine(count.value());
  if (layer->bias) affine.Then(core::kAdd, *layer->bias.constant());
  return extend(layer->channels, affine) ? BuildLayer(r, *layer, affine) : Value();
}

Value FuseArithmetic(Node& node, Rewriter& r) {
  const bool constant_first = node.operand(0).constant() != nullptr;
  const Value constant = node.operand(constant_first ? 0 : 1);
  if (constant.constant() == nullptr || (constant_first && node.Is(core::kDiv))) return {};
  return Fuse(r, node.operand(constant_first ? 1 : 0),
              [&](const Channels& channels, Affine& affine) {
                if (!channels.Fits(constant)) return false;
                affine.Then(node.op(), *constant.constant());
                if (constant_first && node.Is(core::kSub)) {
                  for (size_t i = 0; i < affine.scale.size(); ++i) affine.Multiply(i, -1);
                }
                return true;
              });
}

Value FuseBatchNorm(Node& node, Rewriter& r) {
  const auto norm = node.As<composite::BatchNorm>();
  if (!norm) return {};
  return Fuse(r, node.operand(0), [&](const Channels& channels, Affine& affine) {
    const auto is_per_channel = [&](Value parameter) {
      return parameter.constant() != nullptr && parameter.dims() == Dims{channels.count()};
    };
    if (norm->axis() != channels.axis ||
        !std::ranges::all_of(node.operands().subspan(1), is_per_channel)) {
      return false;
    }
    const Tensor& variance = *norm->variance().constant();
    const double epsilon = norm->epsilon();
    affine.Then(core::kSub, *norm->mean().constant());
    for (int64_t i = 0; i < variance.size(); ++i) {
      affine.Multiply(i, 1 / std::sqrt(variance.DoubleAt(i) + epsilon));
    }
    affine.Then(core::kMul, *norm->scale().constant());
    affine.Then(core::kAdd, *norm->bias().constant());
    return true;
  });
}

constexpr Pattern kPatterns[] = {
    {&core::kAdd, FuseArithmetic},      {&core::kSub, FuseArithmetic},
    {&core::kMul, FuseArithmetic},      {&core::kDiv, FuseArithmetic},
    {&core::kComposite, FuseBatchNorm},
};

}  // namespace

absl::StatusOr<bool> FuseScales(Rewriter& rewriter) { return rewriter.Run(kPatterns); }

}  // namespace inlet

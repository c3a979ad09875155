#include "ops/composite/composites.h"

#include <numbers>
#include <vector>

#include "ops/composite/layers.h"
#include "tools/onnx/rules.h"

namespace inlet::onnx {
namespace {

template <const composite::CompositeDef& kDefinition>
bool Is(const Node& node) {
  return IsInstance(node, kDefinition);
}

// For an operator with numbers as attributes, which ONNX rounds to float32.
template <const composite::CompositeDef& kDefinition>
bool IsBelowFloat64(const Node& node) {
  return Is<kDefinition>(node) && node.operand(0).dtype() != DType::kFloat64;
}

Refs LeakyRelu(const Op& op) {
  return {Emit("LeakyRelu", {op[0]}, {{"alpha", composite::LeakyRelu(op.node).alpha()}})};
}

Refs Gelu(const Op& op) {
  const char* approximation = composite::Gelu(op.node).approximate() ? "tanh" : "none";
  return {Emit("Gelu", {op[0]}, {{"approximate", approximation}})};
}

bool IsExactGelu(const Node& node) {
  const auto gelu = node.As<composite::Gelu>();
  return gelu && !gelu->approximate();
}

// In the form that runtimes know from before opset 20, and fuse.
Refs GeluByErf(const Op& op) {
  const Ref gate = Emit("Add", {Emit("Erf", {Emit("Div", {op[0], std::numbers::sqrt2})}), 1});
  return {Emit("Mul", {Emit("Mul", {op[0], gate}), 0.5})};
}

Refs HardSigmoid(const Op& op) {
  return {Emit("HardSigmoid", {op[0]}, {{"alpha", composite::HardSigmoid(op.node).alpha()}})};
}

Refs HardSwishByGate(const Op& op) {
  return {Emit("Mul", {op[0], Emit("HardSigmoid", {op[0]}, {{"alpha", 1.0 / 6}})})};
}

bool GroupsAxisOne(const Node& node) {
  return IsBelowFloat64<composite::kGroupNorm>(node) &&
         composite::GroupNorm(node.attrs()).axis() == 1;
}

Refs GroupNorm(const Op& op) {
  const composite::GroupNorm norm(op.node);
  return op.writer.Apply("GroupNormalization", op.operands,
                         {{"num_groups", norm.groups()}, {"epsilon", norm.epsilon()}});
}

bool HasGroupsOfKnownSize(const Node& node) {
  if (!GroupsAxisOne(node)) return false;
  const Dim size = Product(idioms::DimsOf(node.operand(0), 1));
  return size.is_static() && size != 0;
}

// Each group becomes one channel of an InstanceNormalization.
Refs GroupNormByInstances(const Op& op) {
  const composite::GroupNorm norm(op.node);
  const Dims sample = idioms::DimsOf(norm.x(), 1);
  Ints shape = {-1};
  for (const Dim size : sample) shape.push_back(size.value());
  const auto for_each_group = [&](double number) {
    return op.writer.Constant(Tensor::FromDoubles(op[0].dtype(), {norm.groups()},
                                                  std::vector<double>(norm.groups(), number)));
  };
  const auto for_each_channel = [&](Ref vector) {
    Shape sizes(sample.size(), 1);
    sizes[0] = sample[0].value();
    return vector.constant() != nullptr ? op.writer.Constant(vector.constant()->Reshaped(sizes))
                                        : Unsqueeze(vector, Sequence(1, std::ssize(sample)));
  };
  const Ref groups =
      Emit("Reshape", {op[0], Ints{-1, norm.groups(), Product(sample).value() / norm.groups()}});
  const Ref normal = Emit("InstanceNormalization", {groups, for_each_group(1), for_each_group(0)},
                          {{"epsilon", norm.epsilon()}});
  const Ref scaled = Emit("Mul", {Emit("Reshape", {normal, shape}), for_each_channel(op[1])});
  return {Emit("Add", {scaled, for_each_channel(op[2])})};
}

bool NormalizesAxisOne(const Node& node) {
  return IsBelowFloat64<composite::kBatchNorm>(node) &&
         composite::BatchNorm(node.attrs()).axis() == 1;
}

Refs BatchNorm(const Op& op) {
  return op.writer.Apply("BatchNormalization", op.operands,
                         {{"epsilon", composite::BatchNorm(op.node).epsilon()}});
}

// OpenCV fails on a parameter that another node reads too, as happens with ones and zeros.
Refs LayerNorm(const Op& op) {
  const composite::LayerNorm norm(op.node);
  return {Emit("LayerNormalization", {op[0], op.writer.Unshared(op[1]), op.writer.Unshared(op[2])},
               {{"axis", norm.axis()}, {"epsilon", norm.epsilon()}})};
}

bool IsPositiveLrn(const Node& node) {
  const composite::Lrn lrn(node.attrs());
  return IsBelowFloat64<composite::kLrn>(node) && lrn.alpha() > 0 && lrn.beta() > 0;
}

// Ours runs along the last axis, and does not divide alpha by the size.
Refs Lrn(const Op& op) {
  const composite::Lrn lrn(op.node);
  const int64_t size = 2 * lrn.depth_radius() + 1;
  const double alpha = lrn.alpha() * static_cast<double>(size);
  const Ref result =
      Emit("LRN", {MoveAxis(op[0], 4, 3, 1)},
           {{"size", size}, {"alpha", alpha}, {"beta", lrn.beta()}, {"bias", lrn.bias()}});
  return {MoveAxis(result, 4, 1, 3)};
}

template <typename Blocks>
bool IsNchw(const Node& node) {
  const auto blocks = node.As<Blocks>();
  return blocks && blocks->layout() == core::ImageLayout::kNchw;
}

Refs DepthToSpace(const Op& op) {
  return {Emit("DepthToSpace", {op[0]},
               {{"blocksize", composite::DepthToSpace(op.node).block_size()}})};
}

Refs SpaceToDepth(const Op& op) {
  return {Emit("SpaceToDepth", {op[0]},
               {{"blocksize", composite::SpaceToDepth(op.node).block_size()}})};
}

constexpr Rule kRules[] = {
    {&core::kComposite, "Elu", nullptr, Is<composite::kElu>},
    {&core::kComposite, "Selu", nullptr, IsBelowFloat64<composite::kSelu>},
    {&core::kComposite, "Softplus", nullptr, Is<composite::kSoftplus>},
    {&core::kComposite, "Softsign", nullptr, Is<composite::kSoftsign>},
    {&core::kComposite, "IsNaN", nullptr, Is<composite::kIsNan>},
    {&core::kComposite, "IsInf", nullptr, Is<composite::kIsInf>},
    {&core::kComposite, "LeakyRelu", LeakyRelu, IsBelowFloat64<composite::kLeakyRelu>},
    {&core::kComposite, "PRelu", nullptr, Is<composite::kPrelu>},
    {&core::kComposite, "HardSigmoid", HardSigmoid, IsBelowFloat64<composite::kHardSigmoid>},
    {&core::kComposite, "HardSwish", nullptr, IsBelowFloat64<composite::kHardSwish>},
    {&core::kComposite, "HardSigmoid", HardSwishByGate, IsBelowFloat64<composite::kHardSwish>},
    {&core::kComposite, "GroupNormalization", GroupNorm, GroupsAxisOne},
    {&core::kComposite, "InstanceNormalization", GroupNormByInstances, HasGroupsOfKnownSize},
    {&core::kComposite, "Gelu", Gelu, Is<composite::kGelu>},
    {&core::kComposite, "Erf", GeluByErf, IsExactGelu},
    {&core::kComposite, "BatchNormalization", BatchNorm, NormalizesAxisOne},
    {&core::kComposite, "LayerNormalization", LayerNorm, IsBelowFloat64<composite::kLayerNorm>},
    {&core::kComposite, "LRN", Lrn, IsPositiveLrn},
    {&core::kComposite, "DepthToSpace", DepthToSpace, IsNchw<composite::DepthToSpace>},
    {&core::kComposite, "SpaceToDepth", SpaceToDepth, IsNchw<composite::SpaceToDepth>},
};

}  // namespace

absl::Span<const Rule> CompositeRules() { return kRules; }

}  // namespace inlet::onnx

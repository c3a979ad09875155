#include <algorithm>
#include <optional>
#include <string_view>

#include "ops/composite/composites.h"
#include "passes/rewrite/channels.h"
#include "passes/rewrite/match.h"
#include "passes/simplify/patterns.h"

namespace inlet {
namespace {

using core::Window;

Value AddAsBias(Value x, Value bias, Rewriter& r) {
  const std::optional<Channels> channels = FindChannels(x, r.region());
  if (!channels || channels->producer->Is(core::kMatMul) || channels->producer->input("bias") ||
      !channels->Fits(bias) || bias.type().ElementCount() != channels->count()) {
    return {};
  }
  const Node& conv = *channels->producer;
  Values operands(conv.operands().begin(), conv.operands().end());
  operands.push_back(bias.rank() == 1 ? bias : r.Reshape(bias, {-1}));
  return channels->Restore(r, r.Apply1(conv.op(), operands, conv.attrs()));
}

Value FuseBias(Node& add, Rewriter& r) {
  const Value fused = AddAsBias(add.operand(0), add.operand(1), r);
  return fused ? fused : AddAsBias(add.operand(1), add.operand(0), r);
}

// What the nodes around a convolution do to each axis of its feature.
struct Margins {
  Dims low;
  Dims high;
  Ints rates;  // Of dilation.
};

// The feature of `conv`, before the expand_dims that a convolution of one dimension has.
Value UnexpandedFeature(const Node& conv) {
  const Node* expand = conv.operand(0).DefinedBy(core::kExpandDims);
  return (expand != nullptr ? *expand : conv).operand(0);
}

// `conv` of `x`, which stands for its unexpanded feature, unless no window can express `margins`.
Value WithMargins(Rewriter& r, const Node& conv, Value x, Margins margins) {
  Window window = core::Conv(conv).window();
  if (const auto expand = conv.operand(0).DefinedBy<core::ExpandDims>()) {
    for (const int64_t axis : expand->axes()) {
      if (axis > std::ssize(margins.rates)) return {};
      margins.low.insert(margins.low.begin() + axis, 0);
      margins.high.insert(margins.high.begin() + axis, 0);
      margins.rates.insert(margins.rates.begin() + axis, 1);
    }
    x = Rebuild(r, expand->node(), x);
  }
  if (window.same || std::ssize(margins.rates) != window.spatial_rank() + 2) return {};
  for (const int axis : {0, window.channel_axis()}) {
    if (margins.low[axis] != 0 || margins.high[axis] != 0 || margins.rates[axis] != 1) return {};
  }
  window = Window::From(window.ToAttributes());  // Which writes each list in full.
  const auto add = [](int64_t& padding, Dim more) {
    const Dim sum = more + padding;
    if (!sum.is_static() || more.value() < 0) return false;
    padding = sum.value();
    return true;
  };
  for (int i = 0; i < window.spatial_rank(); ++i) {
    const int axis = window.spatial_axis(i);
    if (margins.rates[axis] != 1) window.dilations[i] = margins.rates[axis];
    if (!add(window.pad_low[i], margins.low[axis]) ||
        !add(window.pad_high[i], margins.high[axis])) {
      return {};
    }
  }
  return Rebuild(r, conv, x, window.ToAttributes());
}

Value FusePadding(Node& conv, Rewriter& r) {
  const auto pad = UnexpandedFeature(conv).DefinedBy<core::Pad>();
  if (!pad || pad->mode() != core::PadMode::kConstant || UniformValue(pad->element()) != 0) {
    return {};
  }
  const Dims* low = FullContent(pad->low());
  const Dims* high = FullContent(pad->high());
  if (low == nullptr || high == nullptr || low->size() != high->size()) return {};
  return WithMargins(r, conv, pad->x(), {*low, *high, Ints(low->size(), 1)});
}

// The padding that the crops do not take back. Its symbols cancel where it only fills whole blocks.
std::optional<Margins> NetMargins(const Node& to_batch, const Node& to_space) {
  const Ints& block = composite::SpaceToBatch(to_batch.attrs()).block_shape();
  const Dims* paddings = FullContent(to_batch.operand(1));
  const Dims* crops = FullContent(to_space.operand(1));
  const int rank = to_batch.operand(0).rank();
  if (block != composite::BatchToSpace(to_space.attrs()).block_shape() || paddings == nullptr ||
      crops == nullptr) {
    return std::nullopt;
  }
  Margins margins = {Dims(rank, 0), Dims(rank, 0), Ints(rank, 1)};
  for (size_t i = 0; i < block.size(); ++i) {
    margins.low[i + 1] = (*paddings)[2 * i] - (*crops)[2 * i];
    margins.high[i + 1] = (*paddings)[2 * i + 1] - (*crops)[2 * i + 1];
    margins.rates[i + 1] = block[i];
  }
  return margins;
}

bool SlidesPlainly(const Window& window) {
  const auto all_are = [](const Ints& list, int64_t value) {
    return std::ranges::count(list, value) == std::ssize(list);
  };
  return all_are(window.strides, 1) && all_are(window.dilations, 1) && all_are(window.pad_low, 0) &&
         all_are(window.pad_high, 0);
}

Value FuseDilation(Node& to_space, Rewriter& r) {
  if (!to_space.As<composite::BatchToSpace>()) return {};
  const Node* conv = FusibleProducer(to_space.operand(0), r.region());
  const Node* squeeze = conv != nullptr && conv->Is(core::kSqueeze) ? conv : nullptr;
  if (squeeze != nullptr) conv = FusibleProducer(squeeze->operand(0), r.region());
  if (conv == nullptr || !conv->Is(core::kConv) || !SlidesPlainly(core::Conv(*conv).window()))
    return {};

  const auto expand = conv->operand(0).DefinedBy<core::ExpandDims>();
  const Ints added = expand ? expand->axes() : Ints();
  const Ints removed = squeeze != nullptr ? core::Squeeze(*squeeze).axes() : Ints();
  const Node* to_batch = UnexpandedFeature(*conv).node();
  if (added != removed || std::ranges::count(added, 0) > 0 ||
      !to_batch->As<composite::SpaceToBatch>()) {
    return {};
  }
  const std::optional<Margins> margins = NetMargins(*to_batch, to_space);
  const Value dilated = margins ? WithMargins(r, *conv, to_batch->operand(0), *margins) : Value();
  return dilated ? r.Squeeze(dilated, added) : Value();
}

constexpr Pattern kPatterns[] = {
    {&core::kAdd, FuseBias},
    {&core::kConv, FusePadding},
    {&core::kComposite, FuseDilation},
};

}  // namespace

absl::Span<const Pattern> ConvolutionPatterns() { return kPatterns; }

}  // namespace inlet

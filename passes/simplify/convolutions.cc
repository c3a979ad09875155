#include <algorithm>
#include <optional>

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

// The window of `conv` with its lists in full; null if its padding depends on a size.
std::optional<Window> ExplicitWindow(const Node& conv) {
  Window window = Window::From(conv.attrs());
  if (window.same) return std::nullopt;
  window.dilations.resize(window.spatial_rank(), 1);
  window.pad_low.resize(window.spatial_rank());
  window.pad_high.resize(window.spatial_rank());
  return window;
}

// Adds padding, given for every axis, unless that is more than a window can express.
bool AddPadding(Window& window, const Dims& low, const Dims& high) {
  if (std::ssize(low) != window.spatial_rank() + 2 || low.size() != high.size()) return false;
  for (const int axis : {0, window.channel_axis()}) {
    if (low[axis] != 0 || high[axis] != 0) return false;
  }
  const auto add = [](int64_t& padding, Dim more) {
    const Dim sum = more + padding;
    if (!sum.is_static() || more.value() < 0) return false;
    padding = sum.value();
    return true;
  };
  for (int i = 0; i < window.spatial_rank(); ++i) {
    const int axis = window.spatial_axis(i);
    if (!add(window.pad_low[i], low[axis]) || !add(window.pad_high[i], high[axis])) return false;
  }
  return true;
}

Value FusePadding(Node& conv, Rewriter& r) {
  const Node* pad = conv.operand(0).DefinedBy(core::kPad);
  if (pad == nullptr || pad->attr("mode").s() != "constant" || UniformValue(pad->operand(3)) != 0) {
    return {};
  }
  const Dims* low = FullContent(pad->operand(1));
  const Dims* high = FullContent(pad->operand(2));
  std::optional<Window> window = ExplicitWindow(conv);
  if (low == nullptr || high == nullptr || !window || !AddPadding(*window, *low, *high)) return {};
  return Rebuild(r, conv, pad->operand(0), window->ToAttributes());
}

// What remains of space_to_batch and batch_to_space around a convolution, for each axis.
struct Dilation {
  Ints rates;
  Dims low;
  Dims high;
};

std::optional<Dilation> NetDilation(const Node& to_batch, const Node& to_space) {
  const Ints& block = to_batch.attr("block_shape").ints();
  const Dims* paddings = FullContent(to_batch.operand(1));
  const Dims* crops = FullContent(to_space.operand(1));
  const int rank = to_batch.operand(0).rank();
  if (block != to_space.attr("block_shape").ints() || paddings == nullptr || crops == nullptr ||
      paddings->size() != 2 * block.size() || crops->size() != paddings->size() ||
      rank <= std::ssize(block)) {
    return std::nullopt;
  }
  Dilation dilation = {Ints(rank, 1), Dims(rank, 0), Dims(rank, 0)};
  for (size_t i = 0; i < block.size(); ++i) {
    dilation.rates[i + 1] = block[i];
    dilation.low[i + 1] = (*paddings)[2 * i] - (*crops)[2 * i];
    dilation.high[i + 1] = (*paddings)[2 * i + 1] - (*crops)[2 * i + 1];
  }
  return dilation;
}

Value FuseDilation(Node& to_space, Rewriter& r) {
  if (!IsComposite(&to_space, "batch_to_space")) return {};
  const Node* conv = FusibleProducer(to_space.operand(0), r.region());
  const Node* squeeze = conv != nullptr && conv->Is(core::kSqueeze) ? conv : nullptr;
  if (squeeze != nullptr) conv = FusibleProducer(squeeze->operand(0), r.region());
  if (conv == nullptr || !conv->Is(core::kConv)) return {};

  const Node* to_batch = conv->operand(0).node();
  Ints added_axes;
  if (squeeze != nullptr) {
    added_axes = squeeze->attr("axes").ints();
    if (!to_batch->Is(core::kExpandDims) || to_batch->attr("axes").ints() != added_axes ||
        std::ranges::count(added_axes, 0) > 0) {
      return {};
    }
    to_batch = to_batch->operand(0).node();
  }
  if (!IsComposite(to_batch, "space_to_batch")) return {};
  std::optional<Dilation> dilation = NetDilation(*to_batch, to_space);
  std::optional<Window> window = ExplicitWindow(*conv);
  if (!dilation || !window) return {};
  for (const int64_t axis : added_axes) {
    dilation->rates.insert(dilation->rates.begin() + axis, 1);
    dilation->low.insert(dilation->low.begin() + axis, 0);
    dilation->high.insert(dilation->high.begin() + axis, 0);
  }

  if (dilation->rates[window->channel_axis()] != 1) return {};
  for (int i = 0; i < window->spatial_rank(); ++i) {
    if (window->strides[i] != 1 || window->dilations[i] != 1 || window->pad_low[i] != 0 ||
        window->pad_high[i] != 0) {
      return {};
    }
    window->dilations[i] = dilation->rates[window->spatial_axis(i)];
  }
  if (!AddPadding(*window, dilation->low, dilation->high)) return {};
  const Value x = to_batch->operand(0);
  if (squeeze == nullptr) return Rebuild(r, *conv, x, window->ToAttributes());
  return r.Squeeze(Rebuild(r, *conv, r.ExpandDims(x, added_axes), window->ToAttributes()),
                   added_axes);
}

constexpr Pattern kPatterns[] = {
    {&core::kAdd, FuseBias},
    {&core::kConv, FusePadding},
    {&core::kComposite, FuseDilation},
};

}  // namespace

absl::Span<const Pattern> ConvolutionPatterns() { return kPatterns; }

}  // namespace inlet

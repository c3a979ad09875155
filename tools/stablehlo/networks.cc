// Matrix products, convolutions and pools.

#include <algorithm>
#include <limits>

#include "absl/strings/str_join.h"
#include "ops/idioms/idioms.h"
#include "tools/stablehlo/rules.h"

namespace inlet::stablehlo {
namespace {

// By default, an accelerator may round float32 operands to far fewer bits.
constexpr std::string_view kFullPrecision =
    "precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]";

// The type in which the products of `node` are summed.
TensorType SumType(const Node& node) {
  return {idioms::WorkingDType(node.result().dtype()), TypeOf(node.result()).shape};
}

Ref MatMul(Writer& w, const Node& node) {
  const core::MatMul matmul(node);
  const TensorType result = SumType(node);
  Refs in = w.UseAll(node.operands());
  std::string batching;
  if (in[1].rank() > 2) {
    for (Ref& x : in) {
      Shape shape = result.shape;
      std::copy(x.shape.end() - 2, x.shape.end(), shape.end() - 2);
      x = w.Broadcast(x, shape);
    }
    const std::string axes = ListText(idioms::Sequence(0, result.rank() - 2));
    batching = absl::StrCat("lhs_batching_dimensions = ", axes,
                            ", rhs_batching_dimensions = ", axes, ", ");
  }
  return w.Apply(
      "dot_general", in, result,
      absl::StrCat("dot_dimension_numbers = #stablehlo.dot<", batching,
                   "lhs_contracting_dimensions = [", in[0].rank() - (matmul.transpose_a() ? 2 : 1),
                   "], rhs_contracting_dimensions = [",
                   in[1].rank() - (matmul.transpose_b() ? 1 : 2), "]>, ", kFullPrecision));
}

// Along the spatial axes of a feature of the shape `image`.
Sliding SlidingOf(const core::Window& window, const Shape& image, absl::Span<const int64_t> taps) {
  Sliding sliding = {.strides = window.strides};
  for (int i = 0; i < window.spatial_rank(); ++i) {
    const auto [low, high] = window.PaddingOf(i, image[window.spatial_axis(i)], taps[i]);
    sliding.dilations.push_back(window.dilation(i));
    sliding.low.push_back(low.value());
    sliding.high.push_back(high.value());
  }
  return sliding;
}

// The operands of a `convolution`, and what it does with them.
struct Convolution {
  Ref feature, filter;
  core::Window window;
  bool channels_lead;  // In the filter, as in OIHW.
  int64_t groups;
  std::string_view filter_channels = channels_lead ? "o, i" : "i, o";
  Ints feature_dilations = Ints(window.spatial_rank(), 1);

  int first_tap() const { return channels_lead ? 2 : 0; }
  absl::Span<const int64_t> taps() const {
    return absl::MakeConstSpan(filter.shape).subspan(first_tap(), window.spatial_rank());
  }
};

template <typename View>
Convolution ConvolutionOf(Writer& w, View conv) {
  return {w.Use(conv.feature()), w.Use(conv.filter()), conv.window(),
          conv.filter_order() == core::FilterLayout::kOutputFirst, conv.groups()};
}

Ref Convolve(Writer& w, const Convolution& c, const Sliding& sliding, Value bias,
             const TensorType& result) {
  const std::string spatial = absl::StrJoin(idioms::Sequence(0, c.window.spatial_rank()), ", ");
  const std::string image = c.window.channels_first ? "b, f, " + spatial : "b, " + spatial + ", f";
  const std::string filter = c.channels_lead ? absl::StrCat(c.filter_channels, ", ", spatial)
                                             : absl::StrCat(spatial, ", ", c.filter_channels);
  const std::string attributes = absl::StrCat(
      "dimension_numbers = #stablehlo.conv<[", image, "]x[", filter, "]->[", image, "]>, ",
      sliding.Text(), ", lhs_dilation = ", ArrayText(c.feature_dilations),
      ", rhs_dilation = ", ArrayText(sliding.dilations), ", feature_group_count = ", c.groups,
      " : i64, batch_group_count = 1 : i64, ", kFullPrecision);
  Ref sums = c.feature.size() == 0
                 ? w.Full(result, 0)
                 : w.Apply("convolution", {c.feature, c.filter}, result, attributes);
  if (!bias) return sums;
  return w.Map("add",
               {sums, w.BroadcastInDim(Precise(w, bias), result.shape, {c.window.channel_axis()})});
}

Ref Conv(Writer& w, const Node& node) {
  const core::Conv conv(node);
  const Convolution c = ConvolutionOf(w, conv);
  return Convolve(w, c, SlidingOf(c.window, c.feature.shape, c.taps()), conv.bias(), SumType(node));
}

// A filter's groups lie along its axis O. This moves them to its axis I.
Ref Regroup(Writer& w, const Convolution& c) {
  const int first = c.channels_lead ? 0 : c.filter.rank() - 2;
  const int o = c.channels_lead ? first : first + 1, i = c.channels_lead ? first + 1 : first;
  Shape shape = c.filter.shape;
  shape[o] /= c.groups;
  Shape split = shape;
  split.insert(split.begin() + o, c.groups);
  shape[i] *= c.groups;
  Ints swap = idioms::Sequence(0, std::ssize(split));
  std::swap(swap[first], swap[first + 1]);
  return w.Reshape(w.Transpose(w.Reshape(c.filter, split), swap), shape);
}

// A convolution of the feature, spread out by the strides, with the flipped filter, whose inputs
// and outputs change roles.
Ref ConvTranspose(Writer& w, const Node& node) {
  const core::ConvTranspose conv(node);
  const TensorType result = SumType(node);
  Convolution c = ConvolutionOf(w, conv);
  const int rank = c.window.spatial_rank();
  Sliding sliding = SlidingOf(c.window, result.shape, c.taps());
  for (int i = 0; i < rank; ++i) {
    const int axis = c.window.spatial_axis(i);
    const int64_t spread = (c.feature.shape[axis] - 1) * sliding.strides[i] + 1;
    sliding.high[i] = result.shape[axis] + sliding.low[i] - spread;
    sliding.low[i] = (c.taps()[i] - 1) * sliding.dilations[i] - sliding.low[i];
  }
  std::swap(c.feature_dilations, sliding.strides);
  if (c.groups > 1) c.filter = Regroup(w, c);
  c.filter = w.Reverse(c.filter, idioms::Sequence(c.first_tap(), c.first_tap() + rank));
  c.filter_channels = c.channels_lead ? "i, o" : "o, i";
  return Convolve(w, c, sliding, conv.bias(), result);
}

// What the maximum of a window starts from. It saturates as an integer, and is -inf in 16 bits.
double PoolFloor(DType dtype) {
  return dtype == DType::kFloat64 ? std::numeric_limits<double>::lowest()
                                  : std::numeric_limits<float>::lowest();
}

Ref Pool(Writer& w, const Node& node) {
  const core::Pool pool(node);
  const core::Window window = pool.window();
  const Shape result = TypeOf(node.result()).shape;
  Ints size = pool.size();
  Sliding sliding = SlidingOf(window, TypeOf(pool.feature()).shape, size);
  const bool is_padded = std::ranges::max(sliding.low) > 0 || std::ranges::max(sliding.high) > 0;
  for (const int axis : {0, window.channel_axis()}) {
    for (Ints* ones : {&size, &sliding.strides, &sliding.dilations})
      ones->insert(ones->begin() + axis, 1);
    for (Ints* zeros : {&sliding.low, &sliding.high}) zeros->insert(zeros->begin() + axis, 0);
  }
  if (pool.kind() == core::PoolKind::kMax) {
    const Ref x = w.Use(pool.feature());
    return ReduceWindow(w, "maximum", x, w.Full({x.dtype}, PoolFloor(x.dtype)), size, sliding,
                        result);
  }
  const Ref x = Precise(w, pool.feature());
  const Ref zero = w.Full({x.dtype}, 0);
  const Ref sums = ReduceWindow(w, "add", x, zero, size, sliding, result);
  const auto average = [&](const Ref& counts) {
    return w.Map("divide", w.Shield({sums, w.Broadcast(counts, result)}, node.result()));
  };
  if (!is_padded) return average(w.Full({x.dtype}, ElementCount(size).value_or(0)));
  // Pooling one channel of ones counts the elements that are not padding.
  Shape plane = x.shape, pooled_plane = result;
  for (const int axis : {0, window.channel_axis()}) plane[axis] = pooled_plane[axis] = 1;
  const Ref ones = w.Full({x.dtype, plane}, 1);
  return average(ReduceWindow(w, "add", ones, zero, size, sliding, pooled_plane));
}

constexpr Rule kRules[] = {
    {&core::kMatMul, MatMul},
    {&core::kConv, Conv},
    {&core::kConvTranspose, ConvTranspose},
    {&core::kPool, Pool},
};

}  // namespace

absl::Span<const Rule> NetworkRules() { return kRules; }

std::string Sliding::Text() const {
  std::vector<std::string> pairs;
  for (size_t i = 0; i < low.size(); ++i) pairs.push_back(ListText({low[i], high[i]}));
  return absl::StrCat("window_strides = ", ArrayText(strides), ", padding = dense<[",
                      absl::StrJoin(pairs, ", "), "]> : tensor<", low.size(), "x2xi64>");
}

Ref ReduceWindow(Writer& w, std::string_view op, const Ref& x, const Ref& initial, const Ints& size,
                 const Sliding& sliding, const Shape& result) {
  return w.Apply("reduce_window", {x, initial}, {x.dtype, result},
                 absl::StrCat("window_dimensions = ", ArrayText(size), ", ", sliding.Text(),
                              ", window_dilations = ", ArrayText(sliding.dilations)),
                 {w.Combiner(op, x.dtype)});
}

}  // namespace inlet::stablehlo

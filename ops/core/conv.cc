#include <algorithm>
#include <utility>

#include "ops/core/matrix.h"
#include "ops/core/ops.h"
#include "ops/core/rules.h"
#include "ops/core/sliding.h"

namespace inlet::core {
namespace {

constexpr DTypeSet kConvolvable = kFloats | kSignedInts;

// The sizes of a filter, with the channels of all groups together.
struct FilterDims {
  Dims taps;
  Dim inputs, outputs;
};

absl::StatusOr<FilterDims> CheckedFilter(const TypeContext& c, int spatial_rank) {
  INLET_RETURN_IF_ERROR(CheckDType(c, 0, kConvolvable));
  INLET_RETURN_IF_ERROR(CheckSameDType(c, 0, 1));
  INLET_RETURN_IF_ERROR(CheckRank(c, 1, spatial_rank + 2));
  INLET_RETURN_IF_ERROR(CheckLayout("filter_layout", Conv(c.attrs()).filter_layout(),
                                    {FilterLayoutName(FilterLayout::kSpatialFirst, spatial_rank),
                                     FilterLayoutName(FilterLayout::kOutputFirst, spatial_rank)}));
  const Type& filter = c.operand(1);
  const bool output_first = FilterLayoutOf(c.attrs()) == FilterLayout::kOutputFirst;
  const Dim* taps = filter.dims().data() + (output_first ? 2 : 0);
  const Dim outputs = filter.dim(output_first ? 0 : -1);
  const int64_t groups = Conv(c.attrs()).groups();
  INLET_REQUIRE(groups >= 1 && (!outputs.is_static() || outputs.value() % groups == 0),
                "the filter's ", outputs, " output channels cannot form ", groups, " groups");
  const Dim inputs_in_group = filter.dim(output_first ? 1 : -2);
  const Dim inputs = inputs_in_group * groups;
  INLET_REQUIRE(inputs.is_static() || !inputs_in_group.is_static(), "there are too many groups");
  return FilterDims{Dims(taps, taps + spatial_rank), inputs, outputs};
}

// The result's channels, which must be as many as the optional operand `bias` has elements.
absl::StatusOr<Dim> ResultChannels(TypeContext& c, Dim channels, int bias) {
  if (c.operand_count() <= bias) return channels;
  INLET_RETURN_IF_ERROR(CheckSameDType(c, 0, bias));
  INLET_RETURN_IF_ERROR(CheckRank(c, bias, 1));
  return c.Unify(channels, c.operand(bias).dim(0), "the channels of the result and the bias");
}

absl::Status InferConv(TypeContext& c) {
  INLET_ASSIGN_OR_RETURN(const Window window, CheckedWindow(c));                             // C1
  INLET_ASSIGN_OR_RETURN(const FilterDims filter, CheckedFilter(c, window.spatial_rank()));  // C2
  const Type& feature = c.operand(0);
  const int channel = window.channel_axis();
  INLET_RETURN_IF_ERROR(
      c.Unify(feature.dim(channel), filter.inputs, "the channels of the input and the filter")
          .status());                                                                 // C3
  INLET_ASSIGN_OR_RETURN(Dims dims, SlideOver(feature.dims(), window, filter.taps));  // C4
  INLET_ASSIGN_OR_RETURN(dims[channel], ResultChannels(c, filter.outputs, 2));        // C5
  return c.Result({feature.dtype(), std::move(dims)});
}

absl::Status InferConvTranspose(TypeContext& c) {
  INLET_ASSIGN_OR_RETURN(const Window window, CheckedWindow(c));                             // C1
  INLET_ASSIGN_OR_RETURN(const FilterDims filter, CheckedFilter(c, window.spatial_rank()));  // C1
  INLET_ASSIGN_OR_RETURN(const Dims sizes, VectorOperand(c, 2, window.spatial_rank()));      // C2
  INLET_RETURN_IF_ERROR(CheckSizes(sizes, "sizes"));
  const Type& feature = c.operand(0);
  const int channel = window.channel_axis();
  Dims dims = feature.dims();
  std::ranges::copy(sizes, dims.begin() + window.spatial_axis(0));
  INLET_ASSIGN_OR_RETURN(Dims forward, SlideOver(dims, window, filter.taps));
  forward[channel] = filter.outputs;
  for (int axis = 1; axis < feature.rank(); ++axis) {
    INLET_RETURN_IF_ERROR(c.Unify(feature.dim(axis), forward[axis],
                                  "the sizes of the input and of a convolution of the result")
                              .status());  // C3
  }
  INLET_ASSIGN_OR_RETURN(dims[channel], ResultChannels(c, filter.inputs, 3));  // C4
  return c.Result({feature.dtype(), std::move(dims)});
}

// A convolution with the channels last: the window slides over `image`, and `response` has a row of
// channels for each of its positions. `conv` reads the image, and `conv_transpose` writes it.
template <typename T>
class Convolution {
 public:
  Convolution(const Window& window, const Shape& image, const Tensor& filter, int64_t groups)
      : sliding_(window, IntSpan(image).subspan(1), filter.shape()),
        filter_(filter),
        batch_(image.front()),
        groups_(groups),
        inputs_(image.back() / groups),
        outputs_(filter.shape().back() / groups),
        patch_(sliding_.taps() * inputs_),
        block_(std::clamp<int64_t>(kBlockElements / patch_, 1, rows())) {}

  absl::Status Forward(const T* image, T* response) {
    if (inputs_ == 1 && groups_ > 1) return Depthwise(image, response);
    return ForEachBlock([&](int64_t group, int64_t first, Matrix<T> patches) {
      ForEachRead(group, first, patches,
                  [&](T* tap, int64_t at) { std::copy_n(image + at, inputs_, tap); });
      const int64_t stride = groups_ * outputs_;
      AddProduct(
          Matrix<const T>{patches.data, patches.rows, patch_, patch_},
          Matrix<const T>{&filter_.data<T>()[group * outputs_], patch_, outputs_, stride},
          Matrix<T>{response + first * stride + group * outputs_, patches.rows, outputs_, stride});
    });
  }

  absl::Status Backward(const T* response, T* image) {
    INLET_ASSIGN_OR_RETURN(const Tensor filter, WithAxisMoved(filter_, filter_.rank() - 1, 0));
    return ForEachBlock([&](int64_t group, int64_t first, Matrix<T> patches) {
      const int64_t stride = groups_ * outputs_;
      AddProduct(
          Matrix<const T>{response + first * stride + group * outputs_, patches.rows, outputs_,
                          stride},
          Matrix<const T>{&filter.data<T>()[group * outputs_ * patch_], outputs_, patch_, patch_},
          patches);
      ForEachRead(group, first, patches, [&](const T* tap, int64_t at) {
        for (int64_t i = 0; i < inputs_; ++i) image[at + i] = WrappingAdd(image[at + i], tap[i]);
      });
    });
  }

 private:
  static constexpr int64_t kBlockElements = 1 << 19;

  int64_t rows() const { return batch_ * sliding_.positions(); }
  // Where the channels start that row `row` of the response finds at `element`.
  int64_t ImageOffset(int64_t row, int64_t element) const {
    return (row / sliding_.positions() * sliding_.elements() + element) * groups_ * inputs_;
  }

  // Gives `visit` zeroed room for the patches of one group and some rows of the response.
  absl::Status ForEachBlock(absl::FunctionRef<void(int64_t, int64_t, Matrix<T>)> visit) {
    INLET_ASSIGN_OR_RETURN(Tensor room, Tensor::Allocate(filter_.dtype(), {block_, patch_}));
    for (int64_t group = 0; group < groups_; ++group) {
      for (int64_t first = 0; first < rows(); first += block_) {
        const Matrix<T> patches = {room.mutable_data<T>().data(), std::min(block_, rows() - first),
                                   patch_, patch_};
        std::fill_n(patches.data, patches.rows * patch_, T{});
        visit(group, first, patches);
      }
    }
    return absl::OkStatus();
  }

  // Pairs each tap in `patches` with the offset of its channels in the image.
  void ForEachRead(int64_t group, int64_t first, Matrix<T> patches,
                   absl::FunctionRef<void(T*, int64_t)> visit) {
    for (int64_t i = 0; i < patches.rows; ++i) {
      for (const auto [tap, element] : sliding_.ReadsAt((first + i) % sliding_.positions())) {
        visit(patches.row(i) + tap * inputs_, ImageOffset(first + i, element) + group * inputs_);
      }
    }
  }

  // With one input channel in each group, the matrix products would be tiny.
  absl::Status Depthwise(const T* image, T* response) {
    const int64_t channels = groups_ * outputs_;
    for (int64_t row = 0; row < rows(); ++row, response += channels) {
      for (const auto [tap, element] : sliding_.ReadsAt(row % sliding_.positions())) {
        const T* pixel = image + ImageOffset(row, element);
        const T* weights = &filter_.data<T>()[tap * channels];
        for (int64_t output = 0; output < outputs_; ++output) {
          for (int64_t group = 0; group < groups_; ++group) {
            const int64_t i = group * outputs_ + output;
            response[i] = WrappingAdd(response[i], WrappingMul(pixel[group], weights[i]));
          }
        }
      }
    }
    return absl::OkStatus();
  }

  Sliding sliding_;
  const Tensor& filter_;
  int64_t batch_, groups_;
  int64_t inputs_, outputs_;  // Channels in one group.
  int64_t patch_;             // Elements that one output depends on.
  int64_t block_;             // Patches in one matrix product.
};

absl::StatusOr<Tensor> SpatialFirstFilter(const KernelContext& c) {
  const Tensor& filter = c.operand(1);
  if (FilterLayoutOf(c.attrs()) == FilterLayout::kSpatialFirst) return filter;
  INLET_ASSIGN_OR_RETURN(const Tensor moved, WithAxisMoved(filter, 1, filter.rank() - 1));
  return WithAxisMoved(moved, 0, filter.rank() - 1);
}

absl::Status EvaluateConvolution(KernelContext& c) {
  const bool transposed = &c.op() == &kConvTranspose;
  const int bias = transposed ? 3 : 2;
  const Window window = Window::From(c.attrs());
  const int channel = window.channel_axis();
  const int last = window.spatial_rank() + 1;
  INLET_ASSIGN_OR_RETURN(Tensor * result, c.Allocate(0));
  if (result->size() == 0) return absl::OkStatus();
  INLET_ASSIGN_OR_RETURN(Tensor sum, WithAxisMoved(*result, channel, last));
  INLET_ASSIGN_OR_RETURN(const Tensor feature, WithAxisMoved(c.operand(0), channel, last));
  INLET_ASSIGN_OR_RETURN(const Tensor filter, SpatialFirstFilter(c));
  INLET_RETURN_IF_ERROR(Dispatch<kConvolvable>(sum.dtype(), [&]<typename T>(T) {
    T* out = sum.mutable_data<T>().data();
    if (c.operand_count() > bias) {
      for (int64_t i = 0; i < sum.size(); i += sum.dim(last)) {
        std::ranges::copy(c.operand(bias).data<T>(), out + i);
      }
    }
    if (feature.size() == 0) return absl::OkStatus();
    Convolution<T> convolution(window, (transposed ? sum : feature).shape(), filter,
                               Conv(c.attrs()).groups());
    return transposed ? convolution.Backward(feature.data<T>().data(), out)
                      : convolution.Forward(feature.data<T>().data(), out);
  }));
  INLET_ASSIGN_OR_RETURN(*result, WithAxisMoved(sum, last, channel));
  return absl::OkStatus();
}

}  // namespace

constinit const OpDef kConv = {
    .dialect = "core",
    .name = "conv",
    .operands = Conv::kOperands,
    .results = "result",
    .attributes = Conv::kAttributes,
    .doc = R"(Slides `filter`, unflipped, over the zero-padded spatial axes of `feature`, sums the
products over the window and the input channels, and adds `bias` to each output channel. The input
and output channels each form `groups` consecutive groups, and an output sees only its own group.

Along a spatial axis, tap `t` at position `p` reads element `p * stride + t * dilation - pad_low`.
The window's extent is `(taps - 1) * dilation + 1`, and it has
`(size + pad_low + pad_high - extent) // stride + 1` positions. With `same` it has
`ceil(size / stride)`, and the least padding that allows this, whose odd element goes at the end.

(C1) `layout` is NWC, NHWC, NDHWC, NCW, NCHW or NCDHW, with a letter for each axis of `feature`.
There is a positive stride and dilation for each spatial axis, and either `same` or a non-negative
`pad_low` and `pad_high`. All are below 2^31.
(C2) `filter_layout` is like HWIO or OIHW, with a letter for each axis of `filter`. `groups` divides
O. The operands are floats or signed integers of one dtype.
(C3) `feature` has I times `groups` channels.
(C4) The filter's spatial sizes are positive, and no number of positions is negative.
(C5) `bias` is a vector of O elements.)",
    .traits = kPairsElements,
    .infer = InferConv,
    .evaluate = InFloat32<EvaluateConvolution>,
};

constinit const OpDef kConvTranspose = {
    .dialect = "core",
    .name = "conv_transpose",
    .operands = ConvTranspose::kOperands,
    .results = "result",
    .attributes = ConvTranspose::kAttributes,
    .doc = R"(The transpose, as a linear map, of the `conv` with this filter and these attributes
whose input has the spatial `sizes`: each element of `feature`, times each weight, is added to the
element that the `conv` would have read. The result has I times `groups` channels, plus `bias`.

(C1) The attributes and the filter meet the constraints of `conv`.
(C2) `sizes` is an int64 vector with a non-negative entry for each spatial axis.
(C3) That `conv` of the result would have the shape of `feature`.
(C4) `bias` is a vector with an element for each channel of the result.)",
    .traits = kPairsElements,
    .infer = InferConvTranspose,
    .evaluate = InFloat32<EvaluateConvolution>,
};

}  // namespace inlet::core

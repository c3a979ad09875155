#include <algorithm>
#include <limits>
#include <utility>

#include "ops/core/ops.h"
#include "ops/core/rules.h"
#include "ops/core/sliding.h"

namespace inlet::core {
namespace {

absl::Status InferPool(TypeContext& c) {
  const Pool pool(c.attrs());
  INLET_RETURN_IF_ERROR(CheckDType(c, 0, pool.kind() == PoolKind::kMax ? kReals : kFloats));  // C1
  INLET_ASSIGN_OR_RETURN(const Window window, CheckedWindow(c));                              // C2
  const Ints& size = pool.size();
  INLET_REQUIRE(size.size() == window.strides.size(), "size must have ", window.strides.size(),
                " entries, not ", size.size());  // C3
  const Dims taps(size.begin(), size.end());
  INLET_REQUIRE(std::ranges::all_of(taps, &Dim::is_static), "the window is too large");
  INLET_ASSIGN_OR_RETURN(Dims dims, SlideOver(c.operand(0).dims(), window, taps));
  for (int i = 0; i < std::ssize(window.pad_low); ++i) {
    INLET_REQUIRE(
        std::max(window.pad_low[i], window.pad_high[i]) < window.Extent(i, taps[i]).value(),
        "padding must be smaller than the window");  // C4
  }
  return c.Result({c.operand(0).dtype(), std::move(dims)});
}

template <typename T>
void TakeLargest(absl::Span<const Sliding::Read> reads, const T* image, absl::Span<T> out) {
  std::ranges::fill(out, std::numeric_limits<T>::lowest());
  for (const Sliding::Read read : reads) {
    const T* pixel = image + read.element * out.size();
    for (size_t i = 0; i < out.size(); ++i) out[i] = pixel[i] > out[i] ? pixel[i] : out[i];
  }
}

template <typename T>
void TakeAverage(absl::Span<const Sliding::Read> reads, const T* image, absl::Span<T> out) {
  for (const Sliding::Read read : reads) {
    const T* pixel = image + read.element * out.size();
    for (size_t i = 0; i < out.size(); ++i) out[i] += pixel[i];
  }
  for (T& sum : out) sum /= static_cast<T>(reads.size());
}

absl::Status EvaluatePool(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor * result, c.Allocate(0));
  if (result->size() == 0) return absl::OkStatus();
  const Tensor& feature = c.operand(0);
  const Pool pool(c.attrs());
  const Window window = pool.window();
  Sliding sliding(window, IntSpan(feature.shape()).subspan(window.spatial_axis(0)), pool.size());
  // With the channels first, each is an image of its own.
  const int64_t channels = window.channels_first ? 1 : feature.shape().back();
  const auto slide =
      [&]<typename T>(void (*take)(absl::Span<const Sliding::Read>, const T*, absl::Span<T>)) {
        for (int64_t row = 0; row < result->size() / channels; ++row) {
          const int64_t image = row / sliding.positions() * sliding.elements() * channels;
          take(sliding.ReadsAt(row % sliding.positions()), feature.data<T>().data() + image,
               result->mutable_data<T>().subspan(row * channels, channels));
        }
        return absl::OkStatus();
      };
  if (pool.kind() == PoolKind::kAverage) {
    return Dispatch<kFloats>(feature.dtype(), [&]<typename T>(T) { return slide(TakeAverage<T>); });
  }
  return Dispatch<kReals>(feature.dtype(), [&]<typename T>(T) { return slide(TakeLargest<T>); });
}

}  // namespace

constinit const OpDef kPool = {
    .dialect = "core",
    .name = "pool",
    .operands = Pool::kOperands,
    .results = "result",
    .attributes = Pool::kAttributes,
    .doc = R"(For each channel, the largest element or the average under a window of `size` taps
that slides as in `conv`. Padding is never selected or counted. Nor are NaN and -inf selected: a
window of only those gives the lowest finite number, which for 16-bit floats is that of float32.

(C1) `kind` is "max", of integers or floats, or "avg", of floats.
(C2) The layout, strides, dilations and padding meet the constraints of `conv`.
(C3) `size` has a positive entry for each spatial axis, and no number of positions is negative.
(C4) `pad_low` and `pad_high` are smaller than the window's extent.)",
    .traits = kPairsElements,
    .infer = InferPool,
    .evaluate = InFloat32<EvaluatePool>,
};

}  // namespace inlet::core

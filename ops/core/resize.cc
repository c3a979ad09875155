#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "ops/core/ops.h"
#include "ops/core/rules.h"
#include "ops/core/strides.h"

namespace inlet::core {
namespace {

absl::Status InferResize(TypeContext& c) {
  const Resize resize(c.attrs());
  INLET_RETURN_IF_ERROR(CheckRank(c, 0, 4));  // C1
  const bool only_copies = resize.method() == ResizeMethod::kNearest;
  INLET_RETURN_IF_ERROR(CheckDType(c, 0, only_copies ? kNumeric : kFloats));  // C2
  INLET_ASSIGN_OR_RETURN(const Dims sizes, VectorOperand(c, 1, 2));           // C4
  Dims dims = c.operand(0).dims();
  for (int i = 0; i < 2; ++i) {
    Dim& size = dims[resize.height_axis() + i];
    INLET_REQUIRE(size != 0 && !ProvablyLess(sizes[i], 1), "cannot resize an axis of ", size,
                  " elements to ", sizes[i]);
    size = sizes[i];
  }
  return c.Result({c.operand(0).dtype(), std::move(dims)});
}

// Which elements along one axis make up each element of the result. Coordinates are computed in
// float32, because their rounding decides which element is the nearest.
class Sampler {
 public:
  struct Tap {
    int64_t index;
    float weight;
  };
  using Taps = absl::InlinedVector<Tap, 4>;

  Sampler(const Resize& resize, int64_t from, int64_t to)
      : cubic_(resize.method() == ResizeMethod::kCubic),
        align_corners_(resize.coordinates() == Coordinates::kAlignCorners),
        half_pixel_(resize.coordinates() == Coordinates::kHalfPixel),
        size_(from),
        scale_(align_corners_ && to > 1 ? static_cast<float>(from - 1) / static_cast<float>(to - 1)
                                        : static_cast<float>(from) / static_cast<float>(to)) {}

  int64_t Nearest(int64_t i) const {
    return Inside(static_cast<int64_t>(align_corners_ ? std::round(Scaled(i)) : Scaled(i)));
  }

  Taps Interpolate(int64_t i) const {
    const float place = Scaled(i) - (half_pixel_ ? 0.5F : 0.0F);
    const auto below = static_cast<int64_t>(std::floor(place));
    const float fraction = place - std::floor(place);
    if (cubic_) return Cubic(below, std::nearbyint(fraction * 1024) / 1024);
    if (fraction == 0) return {{Inside(below), 1}};
    return {{Inside(below), 1 - fraction}, {Inside(below + 1), fraction}};
  }

 private:
  float Scaled(int64_t i) const {
    return (static_cast<float>(i) + (half_pixel_ ? 0.5F : 0.0F)) * scale_;
  }
  int64_t Inside(int64_t index) const { return std::clamp<int64_t>(index, 0, size_ - 1); }

  Taps Cubic(int64_t below, float fraction) const {
    const float a = half_pixel_ ? -0.5F : -0.75F;
    Taps taps;
    float total = 0;
    for (int step = -1; step <= 2; ++step) {
      const int64_t index = Inside(below + step);
      if (half_pixel_ && index != below + step) continue;
      const float d = std::abs(static_cast<float>(step) - fraction);
      const float weight = d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1  //
                                  : a * (((d - 5) * d + 8) * d - 4);
      taps.push_back({index, weight});
      total += weight;
    }
    for (Tap& tap : taps) tap.weight /= total;
    return taps;
  }

  bool cubic_, align_corners_, half_pixel_;
  int64_t size_;
  float scale_;
};

absl::Status EvaluateResize(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor * result, c.Allocate(0));
  if (result->size() == 0) return absl::OkStatus();
  const Tensor& x = c.operand(0);
  const Resize resize(c.attrs());
  const int axis = resize.height_axis();
  const int64_t height = x.dim(axis), width = x.dim(axis + 1);
  const Sampler rows(resize, height, result->dim(axis));
  const Sampler columns(resize, width, result->dim(axis + 1));
  // With the channels first, each is an image of its own.
  const int64_t channels = CountBetween(x.shape(), axis + 2, 4);
  const Shape pixels = {CountBetween(x.shape(), 0, axis), result->dim(axis), result->dim(axis + 1)};
  Shape pixel(3, 0);
  const auto source = [&](int64_t row, int64_t column) {
    return ((pixel[0] * height + row) * width + column) * channels;
  };
  if (resize.method() == ResizeMethod::kNearest) {
    const int64_t bytes = ByteSize(x.dtype());
    for (int64_t done = 0; done < result->size(); done += channels, NextIndex(pixel, pixels)) {
      const int64_t from = source(rows.Nearest(pixel[1]), columns.Nearest(pixel[2]));
      std::memcpy(result->mutable_bytes() + done * bytes, &x.bytes()[from * bytes],
                  channels * bytes);
    }
    return absl::OkStatus();
  }
  return Dispatch<kFloats>(x.dtype(), [&]<typename T>(T) {
    for (int64_t done = 0; done < result->size(); done += channels, NextIndex(pixel, pixels)) {
      T* out = &result->mutable_data<T>()[done];
      const Sampler::Taps across = columns.Interpolate(pixel[2]);
      for (const Sampler::Tap row : rows.Interpolate(pixel[1])) {
        for (const Sampler::Tap column : across) {
          const T* in = &x.data<T>()[source(row.index, column.index)];
          for (int64_t i = 0; i < channels; ++i) out[i] += row.weight * column.weight * in[i];
        }
      }
    }
    return absl::OkStatus();
  });
}

}  // namespace

constinit const OpDef kResize = {
    .dialect = "core",
    .name = "resize",
    .operands = Resize::kOperands,
    .results = "result",
    .attributes = Resize::kAttributes,
    .doc = R"(Resamples the height and the width of `x` to `sizes`, without antialiasing. From `n`
elements to `m`, element `i` lies at this place, computed in float32:

| `coordinates` | Place | "nearest" takes |
|---|---|---|
| "asymmetric" | `i * (n / m)` | `floor(place)` |
| "align_corners" | `i * ((n - 1) / (m - 1))`, or 0 if `m` is 1 | `floor(place + 0.5)` |
| "half_pixel" | `(i + 0.5) * (n / m) - 0.5` | `floor(place + 0.5)` |

"linear" interpolates between two elements, and "cubic" between four, with the place rounded to
1/1024 and Keys' kernel of `a = -0.75`. Beyond the border, the outermost element repeats. But
"cubic" with "half_pixel" has `a = -0.5`, drops what is beyond, and scales the weights to sum to 1.

(C1) `x` has rank 4, and `layout` is NHWC or NCHW.
(C2) `method` is "nearest", or for floats "linear" or "cubic".
(C3) `coordinates` is one of those above.
(C4) `sizes` is an int64 vector of two entries. They, the height and the width are positive.)",
    .infer = InferResize,
    .evaluate = InFloat32<EvaluateResize>,
};

}  // namespace inlet::core

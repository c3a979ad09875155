#ifndef INLET_OPS_CORE_SLIDING_H_
#define INLET_OPS_CORE_SLIDING_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/type_context.h"
#include "ops/core/strides.h"
#include "ops/core/window.h"

// What the type rules and kernels of `conv`, `conv_transpose` and `pool` share.
namespace inlet::core {

// The window in the attributes, checked against them and the rank of operand 0.
absl::StatusOr<Window> CheckedWindow(const TypeContext& c);

// The dimensions of `feature` with the spatial ones replaced by the number of window positions.
absl::StatusOr<Dims> SlideOver(Dims feature, const Window& window, absl::Span<const Dim> taps);

// The positions of a window over concrete sizes. Taps, elements and positions are each numbered in
// row-major order over the spatial axes.
class Sliding {
 public:
  struct Read {
    int64_t tap, element;
  };

  // `sizes` and `taps` have an entry for each spatial axis.
  Sliding(const Window& window, IntSpan sizes, IntSpan taps);

  int64_t taps() const { return axes_[0].taps * axes_[1].taps * axes_[2].taps; }
  int64_t elements() const { return axes_[0].size * axes_[1].size * axes_[2].size; }
  int64_t positions() const { return axes_[0].positions * axes_[1].positions * axes_[2].positions; }

  // What the window reads at `position`, padding left out. Valid until the next call.
  absl::Span<const Read> ReadsAt(int64_t position);

 private:
  struct Axis {
    int64_t size = 1, taps = 1, positions = 1, stride = 1, dilation = 1, pad = 0;
  };

  std::array<Axis, 3> axes_;
  std::vector<Read> reads_;
};

}  // namespace inlet::core

#endif  // INLET_OPS_CORE_SLIDING_H_

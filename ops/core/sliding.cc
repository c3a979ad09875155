#include "ops/core/sliding.h"

#include <algorithm>
#include <limits>
#include <string>

#include "ops/core/ops.h"
#include "ops/core/rules.h"

namespace inlet::core {

absl::StatusOr<Window> CheckedWindow(const TypeContext& c) {
  Window window = Window::From(c.attrs());
  INLET_RETURN_IF_ERROR(window.Check());
  const int rank = window.spatial_rank();
  INLET_RETURN_IF_ERROR(CheckLayout("layout", Conv(c.attrs()).layout(),
                                    {LayoutName(false, rank), LayoutName(true, rank)}));
  INLET_REQUIRE(!window.dilations.empty(), "dilations must have ", rank, " entries, not 0");
  INLET_REQUIRE(window.pad_low.empty() == window.same && window.pad_high.empty() == window.same,
                "a window has either pad_low and pad_high, or same = true");
  INLET_RETURN_IF_ERROR(CheckRank(c, 0, rank + 2));
  return window;
}

absl::StatusOr<Dims> SlideOver(Dims feature, const Window& window, absl::Span<const Dim> taps) {
  for (int i = 0; i < window.spatial_rank(); ++i) {
    INLET_REQUIRE(!taps[i].is_static() || (taps[i].value() >= 1 &&
                                           taps[i].value() <= std::numeric_limits<int32_t>::max()),
                  "a window's size must be at least 1 and below 2^31, not ", taps[i]);
    Dim& size = feature[window.spatial_axis(i)];
    const Dim positions = window.ResultSize(i, size, taps[i]);
    INLET_REQUIRE(!ProvablyLess(positions, 0), "a window that spans ", window.Extent(i, taps[i]),
                  " elements does not fit into an axis of ", size);
    size = positions;
  }
  return feature;
}

Sliding::Sliding(const Window& window, IntSpan sizes, IntSpan taps) {
  for (int i = 0; i < window.spatial_rank(); ++i) {
    axes_[i] = {.size = sizes[i],
                .taps = taps[i],
                .positions = window.ResultSize(i, sizes[i], taps[i]).value(),
                .stride = window.strides[i],
                .dilation = window.dilation(i),
                .pad = window.PaddingOf(i, sizes[i], taps[i]).low.value()};
  }
}

absl::Span<const Sliding::Read> Sliding::ReadsAt(int64_t position) {
  // Along each axis: the element under tap 0, and the range of taps inside the feature.
  std::array<int64_t, 3> start{}, begin{}, end{};
  for (int i = 2; i >= 0; --i) {
    const Axis& axis = axes_[i];
    start[i] = position % axis.positions * axis.stride - axis.pad;
    position /= axis.positions;
    const auto taps_before = [&](int64_t element) {
      return std::clamp<int64_t>((element - start[i] + axis.dilation - 1) / axis.dilation, 0,
                                 axis.taps);
    };
    begin[i] = taps_before(0);
    end[i] = taps_before(axis.size);
  }
  const auto then = [&](Read outer, int i, int64_t tap) -> Read {
    return {outer.tap * axes_[i].taps + tap,
            outer.element * axes_[i].size + start[i] + tap * axes_[i].dilation};
  };
  reads_.clear();
  for (int64_t i = begin[0]; i < end[0]; ++i) {
    for (int64_t j = begin[1]; j < end[1]; ++j) {
      const Read row = then(then({0, 0}, 0, i), 1, j);
      for (int64_t k = begin[2]; k < end[2]; ++k) reads_.push_back(then(row, 2, k));
    }
  }
  return reads_;
}

}  // namespace inlet::core

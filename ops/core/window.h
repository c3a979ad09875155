#ifndef INLET_OPS_CORE_WINDOW_H_
#define INLET_OPS_CORE_WINDOW_H_

#include <string>

#include "absl/status/status.h"
#include "ir/attribute.h"
#include "ir/dim.h"

namespace inlet::core {

// How `conv`, `conv_transpose` and `pool` slide. Each list has an entry for each spatial axis.
//
// As attributes: layout ("NWC", "NHWC", "NDHWC", "NCW", "NCHW" or "NCDHW"), strides, dilations, and
// either pad_low and pad_high, or same = true.
struct Window {
  bool channels_first = false;
  Ints strides;
  Ints dilations;  // Empty means ones.
  Ints pad_low;    // Empty means zeros.
  Ints pad_high;
  // Pad so that the result has ceil(size / stride) elements, the odd one at the end. The builder
  // turns this into pad_low and pad_high unless they depend on an unknown size.
  bool same = false;

  static Window From(const Attributes& attributes);
  Attributes ToAttributes() const;

  int spatial_rank() const { return static_cast<int>(strides.size()); }
  int channel_axis() const { return channels_first ? 1 : spatial_rank() + 1; }
  int spatial_axis(int i) const { return i + (channels_first ? 2 : 1); }

  // Along spatial axis `i`, for a feature of `size` elements and a window that reads `taps`.
  struct Padding {
    Dim low, high;
  };
  int64_t dilation(int i) const { return dilations.empty() ? 1 : dilations[i]; }
  Dim Extent(int i, Dim taps) const { return (taps - 1) * dilation(i) + 1; }
  Padding PaddingOf(int i, Dim size, Dim taps) const;
  Dim ResultSize(int i, Dim size, Dim taps) const;
  // Whether the lists fit together and hold sane numbers. The four above rely on it.
  absl::Status Check() const;
};

// The order of a filter's axes: "HWIO" or "OIHW" in the attribute filter_layout, for two spatial
// axes. I is the feature's channels divided by the groups.
enum class FilterLayout : uint8_t { kSpatialFirst, kOutputFirst };
FilterLayout FilterLayoutOf(const Attributes& attributes);
std::string FilterLayoutName(FilterLayout layout, int spatial_rank);
std::string LayoutName(bool channels_first, int spatial_rank);

}  // namespace inlet::core

#endif  // INLET_OPS_CORE_WINDOW_H_

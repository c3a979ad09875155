#include "ops/core/window.h"

#include <algorithm>
#include <limits>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/status.h"
#include "ops/core/ops.h"

namespace inlet::core {
namespace {

std::string_view SpatialLetters(int spatial_rank) {
  return std::string_view("DHW").substr(3 - std::clamp(spatial_rank, 0, 3));
}

// The upper limit keeps index arithmetic far from overflow.
absl::Status CheckList(std::string_view name, const Ints& list, size_t length, int64_t least) {
  INLET_REQUIRE(list.empty() || list.size() == length, name, " must have ", length,
                " entries, not ", list.size());
  const auto in_range = [least](int64_t entry) {
    return entry >= least && entry <= std::numeric_limits<int32_t>::max();
  };
  INLET_REQUIRE(std::ranges::all_of(list, in_range), name, " must be at least ", least,
                " and below 2^31, not [", absl::StrJoin(list, ", "), "]");
  return absl::OkStatus();
}

}  // namespace

Window Window::From(const Attributes& attributes) {
  const Conv conv(attributes);  // The other two declare these attributes alike.
  return {.channels_first = conv.layout().starts_with("NC"),
          .strides = conv.strides(),
          .dilations = conv.dilations(),
          .pad_low = conv.pad_low(),
          .pad_high = conv.pad_high(),
          .same = conv.same()};
}

Attributes Window::ToAttributes() const {
  const auto filled = [this](const Ints& list, int64_t entry) {
    return list.empty() ? Ints(strides.size(), entry) : list;
  };
  Attributes attributes = {{"layout", LayoutName(channels_first, spatial_rank())},
                           {"strides", strides},
                           {"dilations", filled(dilations, 1)}};
  if (same) {
    attributes.Set("same", true);
  } else {
    attributes.Set("pad_low", filled(pad_low, 0));
    attributes.Set("pad_high", filled(pad_high, 0));
  }
  return attributes;
}

Window::Padding Window::PaddingOf(int i, Dim size, Dim taps) const {
  if (!same) return {pad_low.empty() ? 0 : pad_low[i], pad_high.empty() ? 0 : pad_high[i]};
  if (taps == 1) return {0, 0};
  // How many elements follow the start of the last window.
  const Dim rest = strides[i] == 1 ? 0 : Mod(size - 1, strides[i]);
  const Dim total = Max(Extent(i, taps) - 1 - rest, 0);
  const Dim low = FloorDiv(total, 2);
  return {low, total - low};
}

Dim Window::ResultSize(int i, Dim size, Dim taps) const {
  if (same) return CeilDiv(size, strides[i]);
  const auto [low, high] = PaddingOf(i, size, taps);
  return CeilDiv(size + (low + high - Extent(i, taps) + 1), strides[i]);
}

absl::Status Window::Check() const {
  const size_t rank = strides.size();
  INLET_REQUIRE(rank >= 1 && rank <= 3, "a window has 1 to 3 spatial axes, not ", rank);
  INLET_RETURN_IF_ERROR(CheckList("strides", strides, rank, 1));
  INLET_RETURN_IF_ERROR(CheckList("dilations", dilations, rank, 1));
  INLET_RETURN_IF_ERROR(CheckList("padding", pad_low, rank, 0));
  return CheckList("padding", pad_high, rank, 0);
}

FilterLayout FilterLayoutOf(const Attributes& attributes) {
  return Conv(attributes).filter_layout().starts_with("OI") ? FilterLayout::kOutputFirst
                                                            : FilterLayout::kSpatialFirst;
}

std::string FilterLayoutName(FilterLayout layout, int spatial_rank) {
  const std::string_view spatial = SpatialLetters(spatial_rank);
  return layout == FilterLayout::kOutputFirst ? absl::StrCat("OI", spatial)
                                              : absl::StrCat(spatial, "IO");
}

std::string LayoutName(bool channels_first, int spatial_rank) {
  const std::string_view spatial = SpatialLetters(spatial_rank);
  return channels_first ? absl::StrCat("NC", spatial) : absl::StrCat("N", spatial, "C");
}

}  // namespace inlet::core

#include "absl/strings/str_join.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/nn/layers.h"

namespace inlet::tf {

bool ChannelsFirst(Lowering& op, int spatial_rank) {
  if (!op.has_attr("data_format")) return false;
  const bool any_rank = op.name() == "Conv";
  const std::string first = any_rank ? "CHANNELS_FIRST" : core::LayoutName(true, spatial_rank);
  const std::string last = any_rank ? "CHANNELS_LAST" : core::LayoutName(false, spatial_rank);
  return op.choice("data_format", {last, first}) == first;
}

Ints SpatialEntries(Lowering& op, const Ints& list, std::string_view what, bool channels_first,
                    int spatial_rank) {
  if (std::ssize(list) == spatial_rank + 2 && list[0] == 1 &&
      (channels_first ? list[1] : list.back()) == 1) {
    const auto first = list.begin() + (channels_first ? 2 : 1);
    return {first, first + spatial_rank};
  }
  op.Fail(Invalid(what, " must have ", spatial_rank + 2,
                  " entries, with 1 for the batch and the channels, but is [",
                  absl::StrJoin(list, ", "), "]"));
  Ints ones(spatial_rank, 1);
  return ones;
}

namespace {

void ReadPadding(Lowering& op, core::Window& window) {
  if (!op.has_attr("explicit_paddings")) {
    window.same = op.choice("padding", {"VALID", "SAME"}) == "SAME";
    return;
  }
  const std::string_view padding = op.choice("padding", {"VALID", "SAME", "EXPLICIT"});
  window.same = padding == "SAME";
  if (padding != "EXPLICIT") return;
  const Ints& pads = op.attr("explicit_paddings").ints();
  const int64_t rank = window.spatial_rank() + 2;
  if (!op.Require(std::ssize(pads) == 2 * rank, "explicit_paddings must have ", 2 * rank,
                  " entries, not ", pads.size())) {
    return;
  }
  for (int64_t axis = 0; axis < rank; ++axis) {
    const int64_t low = pads[2 * axis], high = pads[2 * axis + 1];
    if (axis == 0 || axis == window.channel_axis()) {
      op.Require(low == 0 && high == 0, "explicit_paddings cannot pad the batch or the channels");
    } else {
      window.pad_low.push_back(low);
      window.pad_high.push_back(high);
    }
  }
}

}  // namespace

core::Window WindowOf(Lowering& op, int spatial_rank, const Ints& strides) {
  core::Window window = {.channels_first = ChannelsFirst(op, spatial_rank)};
  window.strides = SpatialEntries(op, strides, "strides", window.channels_first, spatial_rank);
  for (const std::string_view name : {"dilations", "rates"}) {
    if (!op.has_attr(name) || op.attr(name).ints().empty()) continue;
    window.dilations =
        SpatialEntries(op, op.attr(name).ints(), name, window.channels_first, spatial_rank);
  }
  ReadPadding(op, window);
  if (absl::Status status = window.Check(); !status.ok()) op.Fail(std::move(status));
  return window;
}

core::Window WindowOf(Lowering& op, int spatial_rank) {
  return WindowOf(op, spatial_rank, op.attr("strides").ints());
}

Patches PatchesOf(Lowering& op, Value x, const core::Window& window, const Dims& taps) {
  if (!op.ok()) return {};
  const int rank = window.spatial_rank();
  Value places = op.Scalar(0, DType::kInt64);
  Value inside = op.Scalar(true, DType::kBool);
  Dim area = 1;
  for (int i = 0; i < rank; ++i) {
    const Dim size = x.dim(i + 1);
    op.Require(!ProvablyLess(taps[i], 1), "a window cannot have ", taps[i], " elements");
    const Value starts =
        op.Sub(op.Mul(op.Iota(window.ResultSize(i, size, taps[i])), window.strides[i]),
               window.PaddingOf(i, size, taps[i]).low);
    const Value steps = op.Mul(op.Iota(taps[i]), window.dilation(i));
    const Value wanted = op.Add(AlongAxis(op, starts, i, 2 * rank), AlongAxis(op, steps, i, rank));
    const Value nearest = op.Clamp(wanted, 0, size - 1);
    places = op.Add(op.Mul(places, size), nearest);
    inside = op.And(inside, op.Eq(wanted, nearest));
    area = area * size;
  }
  return {op.Gather(op.Reshape(x, {x.dim(0), area, x.dim(-1)}), places, 1), places,
          op.ExpandDims(inside, {-1})};
}

}  // namespace inlet::tf

#include "passes/rewrite/channels.h"

#include "passes/rewrite/match.h"

namespace inlet {
namespace {

// The axis of a view's result that `axis` of its operand became, if it stayed whole.
std::optional<int> AxisAfterView(const Node& view, int axis) {
  const absl::Span<const Dim> before = view.operand(0).dims();
  const absl::Span<const Dim> after = view.result().dims();
  const Dim stride = Product(before.subspan(axis + 1));
  for (int i = static_cast<int>(after.size()) - 1; i >= 0; --i) {
    if (after[i] == before[axis] && ProvablyEqual(Product(after.subspan(i + 1)), stride)) return i;
  }
  return std::nullopt;
}

}  // namespace

bool Channels::Fits(Value other) const {
  const int missing = value.rank() - other.rank();
  if (other.rank() < 0 || missing < 0) return false;
  for (int i = 0; i < other.rank(); ++i) {
    if (other.dim(i) != 1 && (i + missing != axis || other.dim(i) != count())) return false;
  }
  return true;
}

Value Channels::Restore(core::Builder& builder, Value produced) const {
  return view != nullptr ? Rebuild(builder, *view, produced) : produced;
}

std::optional<Channels> FindChannels(Value value, const Region& region) {
  const Node* producer = FusibleProducer(value, region);
  const Node* view = IsView(producer) ? producer : nullptr;
  if (view != nullptr) producer = FusibleProducer(view->operand(0), region);
  if (producer == nullptr) return std::nullopt;
  std::optional<int> axis;
  if (producer->Is(core::kConv) || producer->Is(core::kConvTranspose)) {
    axis = core::Window::From(producer->attrs()).channel_axis();
  } else if (producer->Is(core::kMatMul) && producer->result().type().has_rank()) {
    axis = producer->result().rank() - 1;
  }
  if (axis && view != nullptr) axis = AxisAfterView(*view, *axis);
  if (!axis) return std::nullopt;
  return Channels{value, *axis, producer, view};
}

}  // namespace inlet

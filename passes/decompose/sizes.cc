// Sizes that depend on data for a few nodes only, and are known again after them.

#include <algorithm>
#include <vector>

#include "ir/status.h"
#include "ir/symbols.h"
#include "ops/composite/suppression.h"
#include "passes/decompose/decompose.h"
#include "passes/decompose/families.h"
#include "passes/rewrite/order.h"
#include "passes/simplify/simplify.h"

namespace inlet {
namespace decompose {
namespace {

bool IsStatic(Value value) { return value.type().StaticShape().has_value(); }

// A bound of a slice, counted from the start of its axis.
Value Locate(Builder& b, Value bound, Dim size) {
  return b.Clamp(b.Select(b.Lt(bound, 0), b.Add(bound, size), bound), 0, size);
}

// These three build the node's result, given that it has the sizes `dims`, or give null.

// TensorFlow's Slice with a fed start.
Value StaticSlice(Builder& b, core::Slice slice, const Dims& dims) {
  Value x = slice.x();
  if (!IsStatic(x)) return {};
  for (int i = 0; i < std::ssize(slice.axes()); ++i) {
    const int64_t axis = slice.axes()[i];
    const Value first = b.Min(Locate(b, b.Gather(slice.starts(), i), x.dim(axis)), x.dim(axis) - 1);
    x = b.Gather(x, b.Add(first, b.Mul(b.Iota(dims[axis]), b.Gather(slice.steps(), i))), axis);
  }
  return x;
}

// Each axis gets one element of padding at its end, which all places outside of `x` then read.
Value StaticPad(Builder& b, core::Pad pad, const Dims& dims) {
  if (!IsStatic(pad.x()) || pad.mode() != core::PadMode::kConstant) return {};
  Value x = b.Pad(pad.x(), Ints(dims.size(), 0), Ints(dims.size(), 1), pad.element());
  for (int axis = 0; axis < std::ssize(dims); ++axis) {
    const Dim size = pad.x().dim(axis);
    const Value place = b.Sub(b.Iota(dims[axis]), b.Gather(pad.low(), axis));
    x = b.Gather(x, b.Select(b.Lt(place, 0), size, b.Min(place, size)), axis);
  }
  return x;
}

// TensorFlow Lite writes row i of a list as concat(x[:i], row, x[i + 1:]). This joins the whole
// tensors and picks from them: for three rows and i = 1, the rows [0, 3, 6] of concat(x, row, x).
Value StaticConcat(Builder& b, core::Concat concat, const Dims& dims) {
  const int64_t axis = concat.axis();
  const Value places = b.Iota(dims[axis]);
  Value indices = places, filled = b.Scalar(0, DType::kInt64);
  Values wholes;
  Dim joined = 0;
  for (Value part : concat.values()) {
    if (!IsStatic(part) && part.DefinedBy(core::kEnsureShape)) part = part.node()->operand(0);
    Value start = b.Scalar(0, DType::kInt64), stop;
    if (IsStatic(part)) {
      stop = SizeOf(b, part, axis);
    } else {
      const auto slice = part.DefinedBy<core::Slice>();
      if (!slice || !IsStatic(slice->x()) || slice->axes() != Ints{axis}) return {};
      if (idioms::ContentOf(slice->steps()) != 1) return {};
      part = slice->x();
      start = Locate(b, b.Gather(slice->starts(), 0), part.dim(axis));
      stop = b.Max(start, Locate(b, b.Gather(slice->stops(), 0), part.dim(axis)));
    }
    const Value own = b.Add(b.Sub(places, filled), b.Add(start, joined));
    indices = b.Select(b.Lt(places, filled), indices, own);
    filled = b.Add(filled, b.Sub(stop, start));
    joined = joined + part.dim(axis);
    wholes.push_back(part);
  }
  return b.Gather(b.Concat(wholes, axis), indices, axis);
}

// `check` is an `ensure_shape` that states every size.
void FixCheckedValue(Builder& b, Node& check) {
  const Value x = check.operand(0);
  if (IsStatic(x)) return;
  const uint32_t first_new_id = b.module().node_id_limit();
  b.MoveBefore(check);
  const Dims dims = check.result().dims();
  Value fixed;
  if (const auto slice = x.DefinedBy<core::Slice>()) fixed = StaticSlice(b, *slice, dims);
  if (const auto pad = x.DefinedBy<core::Pad>()) fixed = StaticPad(b, *pad, dims);
  if (const auto concat = x.DefinedBy<core::Concat>()) fixed = StaticConcat(b, *concat, dims);
  if (!fixed || !b.ok()) return;
  OrderNewNodes(check, first_new_id, {fixed});
  check.result().ReplaceAllUsesWith(fixed);
}

Node* Find(const Region& body, const OpDef& op) {
  Node* found = nullptr;
  body.Walk([&](Node& node) {
    if (node.Is(op)) found = &node;
  });
  return found;
}

void FixPaddedNms(Builder& b, const Node& composite) {
  Region& body = composite.region(0);
  Node* nms = Find(body, core::kNms);
  if (nms == nullptr) return;
  const uint32_t first_new_id = b.module().node_id_limit();
  b.MoveBefore(*nms);
  const PaddedSelection selected = SuppressAndPad(b, core::Nms(*nms));
  const Dim size = composite.result().dim(0);
  const auto fitted = [&](Value list) {
    return b.SliceAxis(b.Pad(list, {0}, {Max(size - list.dim(0), 0)}), 0, 0, size);
  };
  const Values results = {b.Cast(fitted(selected.indices), DType::kInt32),
                          b.Cast(fitted(selected.scores), composite.result(1).dtype()),
                          b.Cast(selected.count, DType::kInt32)};
  if (!b.ok()) return;
  OrderNewNodes(*nms, first_new_id, results);
  body.SetResults(results);
}

// The body scatters the selected scores into a row of -inf. The padding goes there as -inf too.
void FixCombinedNms(Builder& b, const Node& composite) {
  const Node* nms = Find(composite.region(0), core::kNms);
  Node* scatter = Find(composite.region(0), core::kScatterNd);
  if (nms == nullptr || scatter == nullptr) return;
  const uint32_t first_new_id = b.module().node_id_limit();
  b.MoveBefore(*scatter);
  const auto [indices, scores, count] = SuppressAndPad(b, core::Nms(*nms));
  const Value is_selected = b.Lt(b.Iota(indices.dim(0)), count);
  const Value row = b.ScatterNd(scatter->operand(0), b.ExpandDims(indices, {1}),
                                b.Select(is_selected, scores, b.Lowest(scores.dtype())), "max");
  if (!b.ok()) return;
  OrderNewNodes(*scatter, first_new_id, {row});
  scatter->result().ReplaceAllUsesWith(row);
}

}  // namespace
}  // namespace decompose

absl::Status AvoidUnknownSizes(Module& module) {
  std::vector<Node*> nodes;
  module.main().Walk([&](Node& node) {
    const bool may_hide_sizes = node.Is(core::kEnsureShape) || node.Is(core::kComposite);
    if (may_hide_sizes && std::ranges::all_of(node.results(), decompose::IsStatic)) {
      nodes.push_back(&node);
    }
  });
  Rewriter rewriter(module);
  for (Node* node : nodes) {
    if (node->Is(core::kEnsureShape)) decompose::FixCheckedValue(rewriter, *node);
    if (node->As<composite::PaddedNms>()) decompose::FixPaddedNms(rewriter, *node);
    if (node->As<composite::CombinedNms>()) decompose::FixCombinedNms(rewriter, *node);
    if (!rewriter.ok())
      return WithContext(rewriter.status(), "cannot decompose " + node->Describe());
  }
  INLET_RETURN_IF_ERROR(RemoveDeadValues(rewriter).status());
  DefineSymbols(module);
  return absl::OkStatus();
}

}  // namespace inlet

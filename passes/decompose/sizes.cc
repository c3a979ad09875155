// Sizes that depend on data for a few nodes only, and are known again after them.

#include <algorithm>
#include <vector>

#include "ir/status.h"
#include "ir/symbols.h"
#include "ops/composite/suppression.h"
#include "passes/decompose/decompose.h"
#include "passes/decompose/families.h"
#include "passes/simplify/simplify.h"

namespace inlet {
namespace decompose {
namespace {

bool IsStatic(Value value) { return value.type().StaticShape().has_value(); }

// TensorFlow's Slice with a fed start is a `slice`, whose size an `ensure_shape` then states.
void FixSlice(Builder& b, Node& check) {
  const auto slice = check.operand(0).DefinedBy<core::Slice>();
  if (!slice || IsStatic(check.operand(0)) || !IsStatic(slice->x())) return;
  b.MoveBefore(check);
  Value x = slice->x();
  for (int i = 0; i < std::ssize(slice->axes()); ++i) {
    const int64_t axis = slice->axes()[i];
    const Dim size = x.dim(axis);
    const Value start = b.Gather(slice->starts(), i);
    const Value first = b.Clamp(b.Select(b.Lt(start, 0), b.Add(start, size), start), 0, size - 1);
    const Value offsets = b.Mul(b.Iota(check.result().dim(axis)), b.Gather(slice->steps(), i));
    x = b.Gather(x, b.Add(first, offsets), axis);
  }
  if (b.ok()) check.result().ReplaceAllUsesWith(x);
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
  b.MoveBefore(*nms);
  const PaddedSelection selected = SuppressAndPad(b, core::Nms(*nms));
  const Dim size = composite.result().dim(0);
  const auto fitted = [&](Value list) {
    return b.SliceAxis(b.Pad(list, {0}, {Max(size - list.dim(0), 0)}), 0, 0, size);
  };
  const Values results = {b.Cast(fitted(selected.indices), DType::kInt32),
                          b.Cast(fitted(selected.scores), composite.result(1).dtype()),
                          b.Cast(selected.count, DType::kInt32)};
  if (b.ok()) body.SetResults(results);
}

// The body scatters the selected scores into a row of -inf. The padding goes there as -inf too.
void FixCombinedNms(Builder& b, const Node& composite) {
  const Node* nms = Find(composite.region(0), core::kNms);
  Node* scatter = Find(composite.region(0), core::kScatterNd);
  if (nms == nullptr || scatter == nullptr) return;
  b.MoveBefore(*scatter);
  const auto [indices, scores, count] = SuppressAndPad(b, core::Nms(*nms));
  const Value is_selected = b.Lt(b.Iota(indices.dim(0)), count);
  const Value row = b.ScatterNd(scatter->operand(0), b.ExpandDims(indices, {1}),
                                b.Select(is_selected, scores, b.Lowest(scores.dtype())), "max");
  if (b.ok()) scatter->result().ReplaceAllUsesWith(row);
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
    if (node->Is(core::kEnsureShape)) decompose::FixSlice(rewriter, *node);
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

#include "passes/decompose/decompose.h"

#include <algorithm>

#include "ir/status.h"
#include "ir/symbols.h"
#include "passes/decompose/families.h"
#include "passes/rewrite/order.h"
#include "passes/simplify/simplify.h"

namespace inlet {
namespace decompose {

Value Precise(Builder& b, Value x) { return b.Cast(x, idioms::WorkingDType(x.dtype())); }

Value SizeOf(Builder& b, Value x, int64_t axis) {
  const Dim size = x.dim(axis);
  return size.is_static() ? b.Scalar(size, DType::kInt64) : b.Gather(b.ShapeOf(x), axis);
}

// No comparison tells -0 from 0, but 1 / -0 is -inf.
Value IsNegative(Builder& b, Value x) { return b.Or(b.Lt(x, 0), b.Lt(b.Div(1, x), 0)); }

// Not floor(x + 0.5), whose sum may itself round up.
Value RoundHalfUp(Builder& b, Value x) {
  const Value whole = b.Floor(x);
  return b.Add(whole, b.Cast(b.Ge(b.Sub(x, whole), 0.5), x.dtype()));
}

namespace {

// Moves the body to before the node, and returns its results. Rewriter::Inline would also erase
// unused operands, which Visit may be standing on.
Values Inline(Node& composite) {
  Region& body = composite.region(0);
  for (const Value argument : body.arguments()) {
    argument.ReplaceAllUsesWith(composite.operand(argument.index()));
  }
  while (Node* node = body.first()) node->MoveTo(composite.parent(), &composite);
  return {body.results().begin(), body.results().end()};
}

// Empty if `node` has no decomposition.
Values Build(Builder& b, const Node& node) {
  if (node.Is(core::kNms)) return Suppress(b, node);
  if (node.operand_count() == 0 || node.result_count() != 1) return {};
  Value result;
  if (HasComplexNumbers(node)) {
    result = OfComplex(b, node);
  } else {
    for (const auto family : {OfFunction, OfArithmetic, OfAxes, OfImages, OfText}) {
      if (!result) result = family(b, node);
    }
  }
  return result ? Values{result} : Values();
}

// Returns whether `node` was replaced.
bool Replace(Builder& b, Node& node) {
  const uint32_t first_new_id = b.module().node_id_limit();
  b.MoveBefore(node);
  const Values values = node.Is(core::kComposite) ? Inline(node) : Build(b, node);
  if (!b.ok() || (values.empty() && !node.Is(core::kComposite))) return false;
  OrderNewNodes(node, first_new_id, values);
  for (const Value result : node.results()) {
    const Value value = b.Cast(values[result.index()], result.dtype());
    if (!b.ok()) return false;
    // A long formula loses track of sizes that the node's own type rule knew.
    const bool is_new = value.node()->id() >= first_new_id && value.constant() == nullptr;
    if (is_new && result.type().has_rank()) value.set_type(result.type());
    result.ReplaceAllUsesWith(value);
  }
  node.Erase();
  return true;
}

absl::Status Visit(Builder& b, Region& region, absl::FunctionRef<bool(const Node&)> lacks,
                   CompositeBodies bodies) {
  for (Node* node = region.first(); node != nullptr;) {
    Node* const before = node->previous();
    if (lacks(*node) && Replace(b, *node)) {
      node = before != nullptr ? before->next() : region.first();
      continue;
    }
    if (!b.ok()) return WithContext(b.status(), "cannot decompose " + node->Describe());
    if (!node->Is(core::kComposite) || bodies == CompositeBodies::kDecompose) {
      for (Region* inner : node->regions()) INLET_RETURN_IF_ERROR(Visit(b, *inner, lacks, bodies));
    }
    node = node->next();
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace decompose

bool HasComplexNumbers(const Node& node) {
  const auto is_complex = [](Value value) { return IsComplex(value.dtype()); };
  return std::ranges::any_of(node.operands(), is_complex) ||
         std::ranges::any_of(node.results(), is_complex);
}

// The other default passes do not run, since they might put together what was just taken apart.
absl::Status Decompose(Module& module, absl::FunctionRef<bool(const Node&)> lacks,
                       CompositeBodies bodies) {
  Rewriter rewriter(module);
  INLET_RETURN_IF_ERROR(decompose::Visit(rewriter, module.main(), lacks, bodies));
  INLET_RETURN_IF_ERROR(RemoveDeadValues(rewriter).status());
  DefineSymbols(module);
  return absl::OkStatus();
}

}  // namespace inlet

#include <algorithm>
#include <optional>

#include "passes/rewrite/match.h"
#include "passes/rewrite/shared_weights.h"
#include "passes/simplify/patterns.h"

namespace inlet {
namespace {

bool HasStaticContent(const Node& node) {
  const Dims* content = node.result_count() == 1 ? node.result().type().content() : nullptr;
  return content != nullptr && std::ranges::all_of(*content, &Dim::is_static);
}

Value FoldConstants(Node& node, Rewriter& r) {
  if (node.operand_count() == 0 || !node.regions().empty() || !IsPure(node)) return {};
  const auto is_small_constant = [&](Value value) {
    return value.DefinedBy(kConst) != nullptr &&
           value.constant()->byte_size() <= r.module().limits().max_folded_bytes;
  };
  if (!HasStaticContent(node)) {
    if (!std::ranges::all_of(node.operands(), is_small_constant)) return {};
    if (FoldingCopiesWeights(node)) return r.Decline("folding it would copy a shared weight");
  }
  const Values folded = r.Apply(node.op(), node.operands(), node.attrs());
  if (!folded.empty() && folded[0].constant() != nullptr) r.Replace(node, folded);
  return {};
}

// Shares the storage, so the constant may be of any size.
Value FoldView(Node& node, Rewriter& r) {
  const Tensor* tensor = node.operand(0).constant();
  if (tensor == nullptr) return {};
  const std::optional<Shape> shape = node.result().type().StaticShape();
  if (!shape || ElementCount(*shape) != tensor->size()) return {};
  return r.Const(tensor->Reshaped(*shape));
}

// Operand `i`, unless the others broadcast it to a wider shape.
Value UnlessWidened(const Node& node, int i) {
  const bool others_are_scalars = std::ranges::all_of(node.operands(), [&](Value operand) {
    return operand == node.operand(i) || operand.rank() == 0;
  });
  return others_are_scalars || SameDims(node.operand(i), node.result()) ? node.operand(i) : Value();
}

Value WithoutNeutral(const Node& node, double neutral) {
  if (UniformValue(node.operand(1)) == neutral) return UnlessWidened(node, 0);
  if (node.op().Has(kCommutative) && UniformValue(node.operand(0)) == neutral) {
    return UnlessWidened(node, 1);
  }
  return {};
}

// Not for floats, where adding zero turns -0 into 0.
Value DropZero(Node& node, Rewriter&) {
  return IsFloat(node.result().dtype()) ? Value() : WithoutNeutral(node, 0);
}

Value DropOne(Node& node, Rewriter&) { return WithoutNeutral(node, 1); }

Value DropTrue(Node& node, Rewriter&) {
  return node.result().dtype() == DType::kBool ? WithoutNeutral(node, 1) : Value();
}

Value SelectByConstant(Node& node, Rewriter&) {
  const std::optional<double> condition = UniformValue(node.operand(0));
  if (!condition) return {};
  const Value chosen = node.operand(*condition != 0 ? 1 : 2);
  return SameDims(chosen, node.result()) ? chosen : Value();
}

Value CancelInvolution(Node& node, Rewriter&) {
  const Node* inner = node.operand(0).DefinedBy(node.op());
  return inner != nullptr ? inner->operand(0) : Value();
}

bool HoldsEveryValue(DType wide, DType narrow) {
  if (narrow == DType::kBool) return true;
  const bool same_kind = (IsFloat(narrow) && IsFloat(wide)) ||
                         (IsInteger(narrow) && IsSigned(wide)) ||
                         (IsUnsigned(narrow) && IsUnsigned(wide));
  return same_kind && ByteSize(wide) > ByteSize(narrow);
}

Value CancelCasts(Node& node, Rewriter&) {
  const Value x = node.operand(0);
  const DType dtype = node.result().dtype();
  if (x.dtype() == dtype) return x;
  const Node* inner = x.DefinedBy(core::kCast);
  const bool returns = inner != nullptr && inner->operand(0).dtype() == dtype;
  return returns && HoldsEveryValue(x.dtype(), dtype) ? inner->operand(0) : Value();
}

Value DropPassingAssert(Node& node, Rewriter& r) {
  if (UniformValue(node.operand(0)) == 1) r.Replace(node, {});
  return {};
}

constexpr Pattern kPatterns[] = {
    {&core::kReshape, FoldView},
    {&core::kSqueeze, FoldView},
    {&core::kExpandDims, FoldView},
    {nullptr, FoldConstants},
    {&core::kAdd, DropZero},
    {&core::kSub, DropZero},
    {&core::kOr, DropZero},
    {&core::kMul, DropOne},
    {&core::kDiv, DropOne},
    {&core::kAnd, DropTrue},
    {&core::kSelect, SelectByConstant},
    {&core::kNeg, CancelInvolution},
    {&core::kNot, CancelInvolution},
    {&core::kCast, CancelCasts},
    {&core::kAssert, DropPassingAssert},
};

}  // namespace

absl::Span<const Pattern> FoldingPatterns() { return kPatterns; }

}  // namespace inlet

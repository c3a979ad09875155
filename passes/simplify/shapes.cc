#include <algorithm>
#include <optional>
#include <utility>

#include "passes/rewrite/match.h"
#include "passes/simplify/patterns.h"

namespace inlet {
namespace {

// The constant with which `reshape` gives `dims`. A -1 is ambiguous beside a size that may be 0.
std::optional<Ints> ConstantTarget(const Dims& dims) {
  Ints target;
  for (const Dim dim : dims) target.push_back(dim.is_static() ? dim.value() : -1);
  const auto open = std::ranges::count(target, -1);
  if (open > 1 || (open == 1 && std::ranges::count(target, 0) > 0)) return std::nullopt;
  return target;
}

// The axes of size 1 without which `longer` is `shorter`.
std::optional<Ints> ExtraOnes(const Dims& longer, const Dims& shorter) {
  Ints axes;
  size_t matched = 0;
  for (int axis = 0; axis < std::ssize(longer); ++axis) {
    if (matched < shorter.size() && longer[axis] == shorter[matched]) {
      ++matched;
    } else if (longer[axis] == 1) {
      axes.push_back(axis);
    } else {
      return std::nullopt;
    }
  }
  return matched == shorter.size() ? std::optional(axes) : std::nullopt;
}

// `x` in the shape of `like`, by at most one node that needs no size at run time; or null.
Value StaticView(Rewriter& r, Value x, Value like) {
  if (!x.type().has_rank() || !like.type().has_rank()) return {};
  if (x.dims() == like.dims()) return x;
  if (const auto axes = ExtraOnes(x.dims(), like.dims())) return r.Squeeze(x, *axes);
  if (const auto axes = ExtraOnes(like.dims(), x.dims())) return r.ExpandDims(x, *axes);
  const std::optional<Ints> target = ConstantTarget(like.dims());
  return target && ProvablyEqual(x.type().ElementCount(), like.type().ElementCount())
             ? r.Reshape(x, *target)
             : Value();
}

// For operators that change nothing unless they change the shape.
Value DropIfSameShape(Node& node, Rewriter&) {
  return SameDims(node.operand(0), node.result()) ? node.operand(0) : Value();
}

Value MergeViews(Node& node, Rewriter& r) {
  const Node* inner = node.operand(0).node();
  if (!IsView(inner)) return {};
  if (const Value view = StaticView(r, inner->operand(0), node.result())) return view;
  return node.Is(core::kReshape) ? Rebuild(r, node, inner->operand(0)) : Value();
}

Value SolveReshapeTarget(Node& node, Rewriter& r) {
  const Value target = node.operand(1);
  if (target.constant() != nullptr || FullContent(target) == nullptr) return {};
  return StaticView(r, node.operand(0), node.result());
}

// Whether the sizes in operand 1 are known to be those of operand 0. -1 is any size.
Value DropIfShapeHolds(Node& node, Rewriter&) {
  const Value x = node.operand(0);
  if (x.rank() == 0 && node.result().rank() == 0) return x;
  const Dims* sizes = FullContent(node.operand(1));
  const auto holds = [&](Dim size, Dim dim) {
    return size == dim || (size == -1 && node.Is(core::kEnsureShape));
  };
  return sizes != nullptr && std::ranges::equal(*sizes, x.dims(), holds) ? x : Value();
}

Value DropWholeSlice(Node& node, Rewriter& r) {
  return UniformValue(node.operand(3)) == 1 ? DropIfSameShape(node, r) : Value();
}

Value DropEmptyParts(Node& node, Rewriter& r) {
  if (node.operand_count() == 1) return node.operand(0);
  const int64_t axis = core::Concat(node).axis();
  Values parts;
  for (const Value part : node.operands()) {
    if (part.dim(axis) != 0) parts.push_back(part);
  }
  return parts.empty() || std::ssize(parts) == node.operand_count() ? Value()
                                                                    : r.Concat(parts, axis);
}

Value MergeTransposes(Node& node, Rewriter& r) {
  const Ints& permutation = core::Transpose(node).permutation();
  const bool merges =
      node.operand(0).DefinedBy(core::kTranspose) != nullptr || std::ranges::is_sorted(permutation);
  return merges ? TransposeOnce(r, node.operand(0), permutation) : Value();
}

// A transpose that moves only axes of size 1 moves no element.
Value TransposeToView(Node& node, Rewriter& r) {
  const Value x = node.operand(0);
  Ints moved = core::Transpose(node).permutation();
  std::erase_if(moved, [&](int64_t axis) { return x.dim(axis) == 1; });
  if (!std::ranges::is_sorted(moved)) return {};
  if (const Value view = StaticView(r, x, node.result())) return view;
  return StaticView(r, BeforeView(x), node.result());
}

// What `value` is with its last two axes swapped, if the graph already has that.
Value BeforeMatrixTranspose(Value value) {
  const auto transpose = value.DefinedBy<core::Transpose>();
  if (!transpose) return {};
  Ints permutation = transpose->permutation();
  std::swap(permutation[permutation.size() - 2], permutation.back());
  return std::ranges::is_sorted(permutation) ? transpose->x() : Value();
}

Value TransposeInMatMul(Node& node, Rewriter& r) {
  const core::MatMul matmul(node);
  const Value a = BeforeMatrixTranspose(matmul.a());
  const Value b = BeforeMatrixTranspose(matmul.b());
  if (!a && !b) return {};
  return r.MatMul(a ? a : matmul.a(), b ? b : matmul.b(),
                  a ? !matmul.transpose_a() : matmul.transpose_a(),
                  b ? !matmul.transpose_b() : matmul.transpose_b());
}

// A dense layer flattens its input to a matrix, and gives the product those axes back.
Value UnflattenMatMul(Node& node, Rewriter& r) {
  const Node* product = FusibleProducer(node.operand(0), node.parent());
  if (product == nullptr || !product->Is(core::kMatMul) || product->result().rank() != 2) return {};
  const core::MatMul matmul(*product);
  const Value x = BeforeView(matmul.a());
  if (matmul.transpose_a() || x.rank() < 3 || x.dim(-1) != matmul.a().dim(1)) return {};
  Dims dims = x.dims();
  dims.back() = product->result().dim(1);
  if (dims != node.result().dims()) return {};
  return r.MatMul(x, matmul.b(), false, matmul.transpose_b());
}

constexpr Pattern kPatterns[] = {
    {&core::kReshape, DropIfSameShape},      {&core::kReshape, MergeViews},
    {&core::kReshape, SolveReshapeTarget},   {&core::kSqueeze, MergeViews},
    {&core::kExpandDims, MergeViews},        {&core::kPad, DropIfSameShape},
    {&core::kTile, DropIfSameShape},         {&core::kBroadcast, DropIfShapeHolds},
    {&core::kEnsureShape, DropIfShapeHolds}, {&core::kSlice, DropWholeSlice},
    {&core::kConcat, DropEmptyParts},        {&core::kTranspose, MergeTransposes},
    {&core::kTranspose, TransposeToView},    {&core::kMatMul, TransposeInMatMul},
    {&core::kReshape, UnflattenMatMul},      {&core::kExpandDims, UnflattenMatMul},
};

}  // namespace

absl::Span<const Pattern> ShapePatterns() { return kPatterns; }

}  // namespace inlet

#include <algorithm>
#include <utility>

#include "ops/core/ops.h"
#include "ops/core/rules.h"
#include "ops/core/strides.h"

namespace inlet::core {
namespace {

// No axis is this long: see ElementCount.
constexpr int64_t kBeyond = int64_t{1} << 58;

// Where a bound lies, counted from the start of its axis.
struct Position {
  Dim unclamped;  // Unknown if the bound's sign is.
  bool from_end = false;
};

Position Locate(Dim bound, Dim size, const TypeContext& c) {
  if (ProvablyAtMost(kBeyond, bound)) return {size};
  if (ProvablyAtMost(bound, -kBeyond)) return {0};
  if (IsSize(bound, c)) return {bound};
  if (ProvablyLess(bound, 0)) return {size + bound, true};
  // Even on an empty axis, size - 1 means the same as -1.
  return {bound == size - 1 ? bound : Dim::Unknown(), true};
}

Dim Length(Dim size, Dim start, Dim stop, Dim step, const TypeContext& c) {
  if (size == 0) return 0;
  // Going backwards is going forwards on the reversed axis.
  if (ProvablyLess(step, 0)) return Length(size, -1 - start, -1 - stop, -step, c);
  if (!ProvablyLess(0, step)) return Dim::Unknown();
  const Position first = Locate(start, size, c);
  const Position end = Locate(stop, size, c);
  // Subtracting before clamping keeps the expression simple: x[-3:] has min(size, 3) elements.
  const auto span_from = [&](Dim position) {
    const Dim span = end.unclamped - position;
    return end.from_end ? span : Min(span, size - position);
  };
  Dim span = span_from(first.unclamped);
  if (first.from_end) span = Min(span, span_from(0));
  return CeilDiv(IsSize(span, c) ? span : Max(span, 0), step);
}

absl::StatusOr<Dims> Bounds(const TypeContext& c, int i, int64_t length) {
  INLET_ASSIGN_OR_RETURN(Dims bounds, VectorOperand(c, i, length));
  for (Dim& bound : bounds) {
    if (bound.is_static()) bound = std::clamp(bound.value(), -2 * kBeyond, 2 * kBeyond);
  }
  return bounds;
}

absl::Status InferSlice(TypeContext& c) {
  const Type& x = c.operand(0);
  const Ints& axes = Slice(c.attrs()).axes();
  Ints sorted = axes;
  std::ranges::sort(sorted);
  INLET_RETURN_IF_ERROR(CheckAxes(sorted, AxisLimit(x)));                          // C1
  INLET_ASSIGN_OR_RETURN(const Dims starts, Bounds(c, 1, std::ssize(axes)));       // C2
  INLET_ASSIGN_OR_RETURN(const Dims stops, Bounds(c, 2, std::ssize(axes)));        // C2
  INLET_ASSIGN_OR_RETURN(const Dims steps, Bounds(c, 3, std::ssize(axes)));        // C2
  INLET_REQUIRE(std::ranges::count(steps, 0) == 0, "a slice's step cannot be 0");  // C3
  if (!x.has_rank()) return c.Result(x);
  Dims dims = x.dims();
  for (size_t i = 0; i < axes.size(); ++i) {
    dims[axes[i]] = Length(x.dim(axes[i]), starts[i], stops[i], steps[i], c);
  }
  return c.Result(WithMovedContent(c, Type(x.dtype(), std::move(dims))));
}

absl::Status EvaluateSlice(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  if (result->size() == 0) return absl::OkStatus();
  const Tensor& x = c.operand(0);
  const Ints& axes = Slice(c.attrs()).axes();
  Shape strides = RowMajorStrides(x.shape());
  int64_t offset = 0;
  for (int i = 0; i < std::ssize(axes); ++i) {
    const int axis = static_cast<int>(axes[i]);
    const int64_t start = c.operand(1).IntAt(i);
    const int64_t first = start < 0 ? start + x.dim(axis) : start;
    offset += std::clamp<int64_t>(first, 0, x.dim(axis) - 1) * strides[axis];
    if (result->dim(axis) > 1) strides[axis] *= c.operand(3).IntAt(i);
  }
  const int64_t width = ByteSize(x.dtype());
  CopyStrided(result->shape(), x.dtype(), x.bytes().data() + offset * width, strides,
              result->mutable_bytes(), RowMajorStrides(result->shape()));
  return absl::OkStatus();
}

}  // namespace

constinit const OpDef kSlice = {
    .dialect = "core",
    .name = "slice",
    .operands = Slice::kOperands,
    .results = "result",
    .attributes = Slice::kAttributes,
    .doc =
        R"(Python's `x[starts[i]:stops[i]:steps[i]]` along each axis `axes[i]`. A negative bound has
the size of its axis added to it. Bounds are then clamped to [0, size] for a positive step, and to
[-1, size - 1] for a negative one. The stop itself is left out.

(C1) `axes` are distinct axes of `x`.
(C2) `starts`, `stops` and `steps` are int64 vectors with an entry for each of `axes`.
(C3) No step is 0.)",
    .traits = kMovesBytes,
    .infer = InferSlice,
    .evaluate = EvaluateSlice,
};

}  // namespace inlet::core

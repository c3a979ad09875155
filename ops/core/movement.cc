// Operators that copy elements to other places.

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/str_join.h"
#include "ops/core/ops.h"
#include "ops/core/rules.h"
#include "ops/core/strides.h"

namespace inlet::core {
namespace {

// Fills the result in order from a view of operand 0.
void CopyView(const KernelContext& c, IntSpan shape, const Shape& strides, Tensor& result) {
  if (result.size() == 0) return;
  CopyStrided(shape, result.dtype(), c.operand(0).bytes().data(), strides, result.mutable_bytes(),
              RowMajorStrides(shape));
}

absl::Status InferTranspose(TypeContext& c) {
  const Type& x = c.operand(0);
  const Ints& permutation = Transpose(c.attrs()).permutation();
  Ints axes(x.has_rank() ? x.rank() : permutation.size());
  std::iota(axes.begin(), axes.end(), 0);
  INLET_REQUIRE(axes.size() <= kHighestRank && std::ranges::is_permutation(permutation, axes), "[",
                absl::StrJoin(permutation, ", "), "] is not a permutation of the axes of ",
                x);  // C1
  Dims dims;
  for (const int64_t axis : permutation) dims.push_back(x.dim(axis));
  return c.Result(WithMovedContent(c, Type(x.dtype(), std::move(dims))));
}

absl::Status EvaluateTranspose(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  const Shape strides = RowMajorStrides(c.operand(0).shape());
  Shape permuted;
  const Ints& permutation = Transpose(c.attrs()).permutation();
  for (const int64_t axis : permutation) permuted.push_back(strides[axis]);
  CopyView(c, result->shape(), permuted, *result);
  return absl::OkStatus();
}

absl::Status InferBroadcast(TypeContext& c) {
  const Type& x = c.operand(0);
  INLET_ASSIGN_OR_RETURN(const std::optional<Dims> shape, ShapeOperand(c, 1));  // C1
  if (!shape) return c.Result(Type(x.dtype()));
  INLET_RETURN_IF_ERROR(CheckSizes(*shape, "a size"));  // C1
  const auto mismatch = [&] { return Invalid("cannot broadcast ", x, " to ", ToString(*shape)); };
  if (x.rank() > std::ssize(*shape)) return mismatch();  // C2
  Dims dims = *shape;
  for (int back = 1; back <= x.rank(); ++back) {
    if (!ProvablyDifferent(x.dim(-back), 1)) continue;
    Dim& dim = dims[dims.size() - back];
    const absl::StatusOr<Dim> unified = c.Unify(dim, x.dim(-back), "sizes");
    if (!unified.ok()) return mismatch();  // C2
    dim = *unified;
  }
  return c.Result(WithMovedContent(c, Type(x.dtype(), std::move(dims))));
}

absl::Status EvaluateBroadcast(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  CopyView(c, result->shape(), BroadcastStrides(c.operand(0).shape(), result->shape()), *result);
  return absl::OkStatus();
}

absl::Status InferTile(TypeContext& c) {
  const Type& x = c.operand(0);
  INLET_RETURN_IF_ERROR(CheckRanked(c, 0));
  INLET_ASSIGN_OR_RETURN(Dims dims, VectorOperand(c, 1, x.rank()));  // C1
  INLET_RETURN_IF_ERROR(CheckSizes(dims, "multiples"));              // C2
  for (int axis = 0; axis < x.rank(); ++axis) dims[axis] = Product({dims[axis], x.dim(axis)});
  return c.Result(WithMovedContent(c, Type(x.dtype(), std::move(dims))));
}

absl::Status EvaluateTile(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  const Tensor& x = c.operand(0);
  const Shape strides = RowMajorStrides(x.shape());
  Shape view;
  Shape view_strides;
  for (int axis = 0; axis < x.rank(); ++axis) {
    view.insert(view.end(), {c.operand(1).IntAt(axis), x.dim(axis)});
    view_strides.insert(view_strides.end(), {0, strides[axis]});
  }
  CopyView(c, view, view_strides, *result);
  return absl::OkStatus();
}

absl::Status InferConcat(TypeContext& c) {
  INLET_REQUIRE(c.operand_count() > 0, "concat needs a value");  // C1
  const Type* first = &c.operand(0);
  for (int i = 1; i < c.operand_count(); ++i) {
    INLET_RETURN_IF_ERROR(CheckSameDType(c, 0, i));  // C1
    if (!first->has_rank()) first = &c.operand(i);
  }
  const int64_t axis = Concat(c.attrs()).axis();
  INLET_RETURN_IF_ERROR(CheckAxis(axis, AxisLimit(*first)));  // C2
  if (!first->has_rank()) return c.Result(*first);

  Dims dims = first->dims();
  dims[axis] = 0;
  for (int i = 0; i < c.operand_count(); ++i) {
    const Type& value = c.operand(i);
    const auto mismatch = [&] {
      return Invalid("cannot concatenate ", *first, " and ", value, " along axis ", axis);
    };
    if (value.has_rank() && value.rank() != first->rank()) return mismatch();  // C3
    for (int k = 0; k < first->rank(); ++k) {
      const absl::StatusOr<Dim> dim =
          k == axis ? dims[k] + value.dim(k) : c.Unify(dims[k], value.dim(k), "sizes");
      if (!dim.ok()) return mismatch();  // C3
      dims[k] = *dim;
    }
  }
  return c.Result(WithMovedContent(c, Type(first->dtype(), std::move(dims)), ~uint64_t{0}));
}

// Copies `x` into `result` from the element at `offset` on.
void Place(const Tensor& x, int64_t offset, Tensor& result) {
  if (x.size() == 0) return;
  const int64_t width = ByteSize(x.dtype());
  CopyStrided(x.shape(), x.dtype(), x.bytes().data(), RowMajorStrides(x.shape()),
              result.mutable_bytes() + offset * width, RowMajorStrides(result.shape()));
}

absl::Status EvaluateConcat(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  const int axis = static_cast<int>(Concat(c.attrs()).axis());
  const int64_t stride = AroundAxis(result->shape(), axis).inner;
  int64_t position = 0;
  for (int i = 0; i < c.operand_count(); ++i) {
    Place(c.operand(i), position * stride, *result);
    position += c.operand(i).dim(axis);
  }
  return absl::OkStatus();
}

// How far the first mirrored element is from the edge.
int64_t MirrorGap(const Attributes& attributes) {
  return Pad(attributes).mode() == PadMode::kReflect ? 1 : 0;
}

absl::Status InferPad(TypeContext& c) {
  const Type& x = c.operand(0);
  INLET_RETURN_IF_ERROR(CheckRanked(c, 0));
  const bool mirrors = Pad(c.attrs()).mode() != PadMode::kConstant;
  INLET_REQUIRE(c.operand_count() == (mirrors ? 3 : 4),
                "pad has an element if and only if its mode is constant");  // C2
  if (!mirrors) INLET_RETURN_IF_ERROR(CheckScalar(c, 3, x.dtype()));        // C2
  Dims dims = x.dims();
  for (const int side : {1, 2}) {
    INLET_ASSIGN_OR_RETURN(const Dims amounts, VectorOperand(c, side, x.rank()));  // C3
    INLET_RETURN_IF_ERROR(CheckSizes(amounts, "padding"));                         // C3
    for (int axis = 0; axis < x.rank(); ++axis) {
      INLET_REQUIRE(
          !mirrors || !ProvablyLess(Max(x.dim(axis) - MirrorGap(c.attrs()), 0), amounts[axis]),
          "axis ", axis, " of ", x, " is too short to mirror ", amounts[axis], " elements");  // C4
      dims[axis] = dims[axis] + amounts[axis];
    }
  }
  return c.Result(WithMovedContent(c, Type(x.dtype(), std::move(dims)), 0b1001));
}

// Along `axis`, copies `count` slabs that end at `last` in reverse to those from `target` on.
void Mirror(Tensor& tensor, int axis, int64_t last, int64_t target, int64_t count) {
  if (count == 0) return;
  const int64_t width = ByteSize(tensor.dtype());
  const Shape strides = RowMajorStrides(tensor.shape());
  Shape backwards = strides;
  backwards[axis] = -strides[axis];
  Shape shape = tensor.shape();
  shape[axis] = count;
  char* data = tensor.mutable_bytes();
  CopyStrided(shape, tensor.dtype(), data + last * strides[axis] * width, backwards,
              data + target * strides[axis] * width, strides);
}

absl::Status EvaluatePad(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  if (result->size() == 0) return absl::OkStatus();
  const Tensor& x = c.operand(0);
  const auto low = c.operand(1).data<int64_t>();
  const auto high = c.operand(2).data<int64_t>();
  const bool mirrors = c.operand_count() == 3;
  if (!mirrors) {
    CopyStrided({result->size()}, x.dtype(), c.operand(3).bytes().data(), {0},
                result->mutable_bytes(), {1});
  }
  if (x.size() > 0) Place(x, Offset(low, RowMajorStrides(result->shape())), *result);
  const int64_t gap = MirrorGap(c.attrs());
  for (int axis = 0; mirrors && axis < x.rank(); ++axis) {
    const int64_t end = low[axis] + x.dim(axis);
    Mirror(*result, axis, 2 * low[axis] - 1 + gap, 0, low[axis]);
    Mirror(*result, axis, end - 1 - gap, end, high[axis]);
  }
  return absl::OkStatus();
}

}  // namespace

constinit const OpDef kTranspose = {
    .dialect = "core",
    .name = "transpose",
    .operands = Transpose::kOperands,
    .results = "result",
    .attributes = Transpose::kAttributes,
    .doc = R"(Axis i of the result is axis `permutation[i]` of `x`.

(C1) `permutation` names each axis of `x` once.)",
    .traits = kMovesBytes,
    .infer = InferTranspose,
    .evaluate = EvaluateTranspose,
};

constinit const OpDef kBroadcast = {
    .dialect = "core",
    .name = "broadcast",
    .operands = Broadcast::kOperands,
    .results = "result",
    .doc = R"(`x`, repeated along new leading axes and along its axes of size 1 to fill `shape`.

(C1) `shape` is an int64 vector without negative entries.
(C2) Aligned at the last axis, each size of `x` is 1 or its entry in `shape`.)",
    .infer = InferBroadcast,
    .evaluate = EvaluateBroadcast,
};

constinit const OpDef kTile = {
    .dialect = "core",
    .name = "tile",
    .operands = Tile::kOperands,
    .results = "result",
    .doc = R"(`multiples[i]` copies of the whole of `x`, end to end, along each axis i.

(C1) `multiples` is an int64 vector with an entry for each axis of `x`.
(C2) No entry is negative.)",
    .infer = InferTile,
    .evaluate = EvaluateTile,
};

constinit const OpDef kConcat = {
    .dialect = "core",
    .name = "concat",
    .operands = Concat::kOperands,
    .results = "result",
    .attributes = Concat::kAttributes,
    .doc = R"(The values, end to end along `axis`.

(C1) There is at least one value, and all have one dtype.
(C2) `axis` is one of their axes.
(C3) They have one rank, and the same sizes along the other axes.)",
    .infer = InferConcat,
    .evaluate = EvaluateConcat,
};

constinit const OpDef kPad = {
    .dialect = "core",
    .name = "pad",
    .operands = Pad::kOperands,
    .results = "result",
    .attributes = Pad::kAttributes,
    .doc = R"(`x` with `low[i]` elements before it and `high[i]` after it along each axis i. Padding
[1, 2, 3] with two before gives [e, e, 1, 2, 3] in the mode "constant", where e is `element`;
[3, 2, 1, 2, 3] in the mode "reflect"; and [2, 1, 1, 2, 3] in the mode "symmetric".

(C1) `mode` is one of those three.
(C2) `element` is a scalar of the dtype of `x`, and is given only in the mode "constant".
(C3) `low` and `high` are int64 vectors with a non-negative entry for each axis of `x`.
(C4) To mirror, an entry is at most the size of its axis; to reflect, it is 0 or less than that.)",
    .infer = InferPad,
    .evaluate = EvaluatePad,
};

}  // namespace inlet::core

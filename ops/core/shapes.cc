// Operators that read a shape, or give the same bytes another type.

#include <algorithm>
#include <numeric>
#include <utility>

#include "ops/core/ops.h"
#include "ops/core/rules.h"

namespace inlet::core {
namespace {

// The elements of operand 0, in their order, under `dims`.
absl::Status Relabeled(TypeContext& c, Dims dims) {
  const Type& x = c.operand(0);
  Type result(x.dtype(), std::move(dims));
  return c.Result(x.content() != nullptr ? result.WithContent(*x.content()) : std::move(result));
}

absl::Status EvaluateRelabel(KernelContext& c) {
  const std::optional<Shape> shape = c.result_type(0).StaticShape();
  INLET_REQUIRE(shape && ElementCount(*shape), "no tensor can have the type ", c.result_type(0));
  c.SetResult(0, c.TakeOperand(0).Reshaped(*shape));
  return absl::OkStatus();
}

absl::Status InferShape(TypeContext& c) {
  const Type& x = c.operand(0);
  if (!x.has_rank()) return c.Result(Type(DType::kInt64, {Dim::Unknown()}));
  return c.Result(Type(DType::kInt64, {x.rank()}).WithContent(x.dims()));
}

absl::Status EvaluateShape(KernelContext& c) {
  const Tensor& x = c.operand(0);
  c.SetResult(0, Tensor::FromInts(DType::kInt64, {x.rank()}, x.shape()));
  return absl::OkStatus();
}

absl::Status InferEnsureShape(TypeContext& c) {
  const Type& x = c.operand(0);
  INLET_ASSIGN_OR_RETURN(const std::optional<Dims> shape, ShapeOperand(c, 1));  // C1
  if (!shape) return c.Result(x);
  const auto mismatch = [&] {
    return Invalid("a tensor of type ", x, " cannot have the shape ", ToString(*shape));
  };
  if (x.has_rank() && x.rank() != std::ssize(*shape)) return mismatch();  // C2
  Dims dims;
  for (const Dim stated : *shape) {
    const Dim actual = x.dim(std::ssize(dims));
    const bool is_size = IsSize(stated, c);
    if (ProvablyLess(stated, -1)) return mismatch();                           // C3
    if (is_size && !c.Unify(stated, actual, "sizes").ok()) return mismatch();  // C3
    dims.push_back(is_size && !actual.is_static() ? stated : actual);
  }
  return Relabeled(c, std::move(dims));
}

Dim ProductOfNonZero(Dims dims) {
  std::ranges::replace(dims, 0, 1);
  return Product(dims);
}

// The size that stands for -1 beside `others`.
Dim MissingSize(const Type& x, Dims others) {
  if (!x.has_rank() || std::ranges::any_of(others, &Dim::is_unknown)) return Dim::Unknown();
  if (std::ranges::count(others, 0) > 0) {
    if (!x.StaticShape()) return Dim::Unknown();
    return FloorDiv(ProductOfNonZero(x.dims()), ProductOfNonZero(others));
  }
  // Cancelling first keeps the products small.
  Dims dims = x.dims();
  for (Dim& other : others) {
    const auto same = std::ranges::find(dims, other);
    if (same == dims.end()) continue;
    *same = 1;
    other = 1;
  }
  const Dim count = Product(dims);
  const Dim divisor = Product(others);
  const Dim size = FloorDiv(count, divisor);
  // A quotient of symbols would have no value when the tensor is empty.
  if (divisor.is_static() || (size * divisor == count && count != 0)) return size;
  return Dim::Unknown();
}

absl::Status InferReshape(TypeContext& c) {
  const Type& x = c.operand(0);
  INLET_ASSIGN_OR_RETURN(const std::optional<Dims> shape, ShapeOperand(c, 1));  // C1
  if (!shape) return c.Result(Type(x.dtype()));
  const int64_t missing = std::ranges::count(*shape, -1);
  const auto is_invalid = [](Dim size) { return ProvablyLess(size, -1); };
  INLET_REQUIRE(missing <= 1 && std::ranges::none_of(*shape, is_invalid), "cannot reshape to ",
                ToString(*shape), ": one size may be -1, and no other negative");  // C2

  // Beside a -1 nothing else is negative. Without one, a size of unknown sign may be the -1.
  Dims dims = *shape;
  for (Dim& size : dims) {
    if (size == -1 || (missing == 0 && !IsSize(size, c))) size = Dim::Unknown();
  }
  if (std::ranges::count_if(dims, &Dim::is_unknown) == 1) {
    const auto open = std::ranges::find_if(dims, &Dim::is_unknown);
    *open = 1;  // So that products and checks of `dims` see only the other sizes.
    const bool forced = std::ranges::all_of(dims, [](Dim size) { return ProvablyLess(0, size); });
    *open = missing == 1 || forced ? MissingSize(x, dims) : Dim::Unknown();
  }
  const Dim count = x.ElementCount();
  const bool overflows =
      std::ranges::all_of(*shape, &Dim::is_static) && x.StaticShape() && Product(dims).is_unknown();
  INLET_REQUIRE(!overflows && !ProvablyDifferent(count, Product(dims)), "cannot reshape ", x,
                ", which has ", count, " elements, to ", ToString(*shape));  // C3
  return Relabeled(c, std::move(dims));
}

absl::Status InferSqueeze(TypeContext& c) {
  const Type& x = c.operand(0);
  const Ints& axes = Squeeze(c.attrs()).axes();
  INLET_RETURN_IF_ERROR(CheckAxes(axes, AxisLimit(x)));  // C1
  if (!x.has_rank()) return c.Result(x);
  Dims dims;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!std::ranges::binary_search(axes, axis)) {
      dims.push_back(x.dim(axis));
      continue;
    }
    INLET_REQUIRE(c.Unify(x.dim(axis), 1, "sizes").ok(), "cannot squeeze axis ", axis, " of ", x,
                  ": its size is not 1");  // C2
  }
  return Relabeled(c, std::move(dims));
}

absl::Status InferExpandDims(TypeContext& c) {
  const Type& x = c.operand(0);
  const Ints& axes = ExpandDims(c.attrs()).axes();
  INLET_RETURN_IF_ERROR(CheckAxes(axes, AxisLimit(x) + std::ssize(axes)));  // C1
  if (!x.has_rank()) return c.Result(x);
  Dims dims = x.dims();
  for (const int64_t axis : axes) dims.insert(dims.begin() + axis, 1);
  return Relabeled(c, std::move(dims));
}

absl::Status InferBitcast(TypeContext& c) {
  const Type& x = c.operand(0);
  const DType dtype = Bitcast(c.attrs()).dtype();
  INLET_RETURN_IF_ERROR(CheckDType(c, 0, kNumbers));            // C1
  INLET_REQUIRE(IsNumber(dtype), "cannot bitcast to ", dtype);  // C1
  if (!x.has_rank()) return c.Result(Type(dtype));
  const int from = ByteSize(x.dtype());
  const int to = ByteSize(dtype);
  Dims dims = x.dims();
  if (from > to) dims.push_back(from / to);
  if (from < to) {
    INLET_REQUIRE(!dims.empty() && c.Unify(dims.back(), to / from, "sizes").ok(), "cannot bitcast ",
                  x, " to ", dtype, ": its last size must be ", to / from);  // C2
    dims.pop_back();
  }
  return c.Result(Type(dtype, std::move(dims)));
}

absl::Status EvaluateBitcast(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  std::ranges::copy(c.operand(0).bytes(), result->mutable_bytes());
  return absl::OkStatus();
}

absl::Status InferIota(TypeContext& c) {
  INLET_ASSIGN_OR_RETURN(const Dim size, ScalarOperand(c, 0));    // C1
  INLET_RETURN_IF_ERROR(CheckSizes({size}, "the size of iota"));  // C1
  const Type result(DType::kInt64, {size});
  Dims content(IsSmall(result) ? size.value() : 0);
  std::iota(content.begin(), content.end(), 0);
  return c.Result(result.WithContent(std::move(content)));
}

absl::Status EvaluateIota(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  const absl::Span<int64_t> out = result->mutable_data<int64_t>();
  std::iota(out.begin(), out.end(), int64_t{0});
  return absl::OkStatus();
}

}  // namespace

constinit const OpDef kShape = {
    .dialect = "core",
    .name = "shape",
    .operands = "x",
    .results = "result",
    .doc = "The sizes of the axes of `x`, as an int64 vector.",
    .traits = kMovesBytes,
    .infer = InferShape,
    .evaluate = EvaluateShape,
};

constinit const OpDef kEnsureShape = {
    .dialect = "core",
    .name = "ensure_shape",
    .operands = EnsureShape::kOperands,
    .results = "result",
    .doc = R"(`x` itself, once its shape has been checked.

(C1) `shape` is an int64 vector.
(C2) Its length is the rank of `x`.
(C3) Each entry is the size of that axis of `x`, or -1.)",
    .infer = InferEnsureShape,
    .evaluate = EvaluateRelabel,
};

constinit const OpDef kReshape = {
    .dialect = "core",
    .name = "reshape",
    .operands = Reshape::kOperands,
    .results = "result",
    .doc =
        R"(The elements of `x`, in row-major order, in another shape. A size of -1 is the number of
elements divided by the other sizes. 0 is a size like any other.

Beside a size of 0 any number would do for -1. It is then computed with the zeros of both shapes
left out, and need not be the size that the type states for it.

(C1) `shape` is an int64 vector.
(C2) At most one entry is -1, and no other is negative.
(C3) The result has as many elements as `x`.)",
    .infer = InferReshape,
    .evaluate = EvaluateRelabel,
};

constinit const OpDef kSqueeze = {
    .dialect = "core",
    .name = "squeeze",
    .operands = Squeeze::kOperands,
    .results = "result",
    .attributes = Squeeze::kAttributes,
    .doc = R"(`x` without `axes`.

(C1) `axes` are axes of `x`, in ascending order.
(C2) Each has size 1.)",
    .infer = InferSqueeze,
    .evaluate = EvaluateRelabel,
};

constinit const OpDef kExpandDims = {
    .dialect = "core",
    .name = "expand_dims",
    .operands = ExpandDims::kOperands,
    .results = "result",
    .attributes = ExpandDims::kAttributes,
    .doc = R"(`x` with new axes of size 1.

(C1) `axes` are axes of the result, in ascending order.)",
    .infer = InferExpandDims,
    .evaluate = EvaluateRelabel,
};

constinit const OpDef kBitcast = {
    .dialect = "core",
    .name = "bitcast",
    .operands = Bitcast::kOperands,
    .results = "result",
    .attributes = Bitcast::kAttributes,
    .doc =
        R"(The little-endian bytes of `x`, read as `dtype`. A narrower `dtype` adds a last axis for
the pieces of each element, and a wider one uses up the last axis.

(C1) Both dtypes are of numbers.
(C2) If `dtype` is n times as wide, the last size of `x` is n.)",
    .traits = kMovesBytes,
    .infer = InferBitcast,
    .evaluate = EvaluateBitcast,
};

constinit const OpDef kIota = {
    .dialect = "core",
    .name = "iota",
    .operands = "size",
    .results = "result",
    .doc = R"(The int64 vector [0, 1, ..., size - 1].

(C1) `size` is an int64 scalar that is not negative.)",
    .infer = InferIota,
    .evaluate = EvaluateIota,
};

}  // namespace inlet::core

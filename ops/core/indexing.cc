// Operators that read or write at places that a tensor names.

#include <algorithm>
#include <utility>

#include "ops/core/ops.h"
#include "ops/core/rules.h"
#include "ops/core/strides.h"

namespace inlet::core {
namespace {

absl::Status CheckIndices(const Type& indices) {
  INLET_REQUIRE(indices.dtype() == DType::kInt32 || indices.dtype() == DType::kInt64,
                "indices must be int32 or int64, not ", indices.dtype());
  return absl::OkStatus();
}

// For each run of `sizes.size()` indices in operand 1, its row-major position among `sizes`.
absl::StatusOr<Tensor> Positions(KernelContext& c, IntSpan sizes, int64_t count) {
  const Tensor& indices = c.operand(1);
  INLET_ASSIGN_OR_RETURN(Tensor positions, c.Scratch(DType::kInt64, {count}));
  int64_t next = 0;
  for (int64_t& position : positions.mutable_data<int64_t>()) {
    for (const int64_t size : sizes) {
      const int64_t index = indices.IntAt(next++);
      INLET_REQUIRE(index >= 0 && index < size, "index ", index, " is not in [0, ", size, ")");
      position = position * size + index;
    }
  }
  return positions;
}

// Returns the end of what it wrote.
char* CopyRows(DType dtype, const char* table, IntSpan rows, int64_t row_size, char* out) {
  const int64_t row_bytes = row_size * ByteSize(dtype);
  for (const int64_t row : rows) {
    CopyElements(dtype, table + row * row_bytes, row_size, out);
    out += row_bytes;
  }
  return out;
}

absl::Status InferGather(TypeContext& c) {
  const Type& x = c.operand(0);
  const Type& indices = c.operand(1);
  const int64_t axis = Gather(c.attrs()).axis();
  const int64_t batch = Gather(c.attrs()).batch_dims();
  INLET_RETURN_IF_ERROR(CheckIndices(indices));          // C1
  INLET_RETURN_IF_ERROR(CheckAxis(axis, AxisLimit(x)));  // C2
  INLET_REQUIRE(batch >= 0 && batch <= axis && batch <= AxisLimit(indices), "batch_dims is ", batch,
                ", but cannot be negative or exceed the axis or the rank of the indices");  // C3
  if (!x.has_rank() || !indices.has_rank()) return c.Result(Type(x.dtype()));
  Dims dims(x.dims().begin(), x.dims().begin() + axis);
  for (int i = 0; i < batch; ++i) {
    INLET_ASSIGN_OR_RETURN(dims[i], c.Unify(dims[i], indices.dim(i), "batch sizes"));  // C4
  }
  dims.insert(dims.end(), indices.dims().begin() + batch, indices.dims().end());
  dims.insert(dims.end(), x.dims().begin() + axis + 1, x.dims().end());
  return c.Result(WithMovedContent(c, Type(x.dtype(), std::move(dims))));
}

absl::Status EvaluateGather(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  if (result->size() == 0) return absl::OkStatus();
  const Tensor& x = c.operand(0);
  const Tensor& indices = c.operand(1);
  const AroundAxis view(x.shape(), Gather(c.attrs()).axis());
  INLET_ASSIGN_OR_RETURN(const Tensor rows, Positions(c, {view.size}, indices.size()));  // C5
  const int64_t batches = CountBetween(x.shape(), 0, Gather(c.attrs()).batch_dims());
  const int64_t per_batch = indices.size() / batches;
  const int64_t row_bytes = view.inner * ByteSize(x.dtype());
  char* out = result->mutable_bytes();
  for (int64_t outer = 0; outer < view.outer; ++outer) {
    const int64_t batch = outer / (view.outer / batches);
    out = CopyRows(x.dtype(), x.bytes().data() + outer * view.size * row_bytes,
                   rows.data<int64_t>().subspan(batch * per_batch, per_batch), view.inner, out);
  }
  return absl::OkStatus();
}

// The type of the slices of operand 0 that the index vectors in operand 1 name.
absl::StatusOr<Type> SlicesType(const TypeContext& c) {
  const Type& x = c.operand(0);
  const Type& indices = c.operand(1);
  INLET_RETURN_IF_ERROR(CheckIndices(indices));                         // C1
  if (indices.has_rank()) INLET_RETURN_IF_ERROR(CheckRanked(c, 1, 1));  // C1
  const Dim depth = indices.dim(-1);
  if (!x.has_rank() || !depth.is_static()) return Type(x.dtype());
  INLET_REQUIRE(depth.value() <= x.rank(), "indices of length ", depth, " are too long for ",
                x);  // C2
  Dims dims(indices.dims().begin(), indices.dims().end() - 1);
  dims.insert(dims.end(), x.dims().begin() + depth.value(), x.dims().end());
  return Type(x.dtype(), std::move(dims));
}

struct Slices {
  IntSpan positions() const { return storage.data<int64_t>(); }

  Tensor storage;
  int64_t size;
};

absl::StatusOr<Slices> FindSlices(KernelContext& c) {
  const Tensor& x = c.operand(0);
  const Tensor& indices = c.operand(1);
  const int64_t depth = indices.shape().back();
  const int64_t count = CountBetween(indices.shape(), 0, indices.rank() - 1);
  INLET_ASSIGN_OR_RETURN(Tensor positions,
                         Positions(c, IntSpan(x.shape()).first(depth), count));  // C3
  return Slices{std::move(positions), CountBetween(x.shape(), depth, x.rank())};
}

absl::Status InferGatherNd(TypeContext& c) {
  INLET_ASSIGN_OR_RETURN(const Type result, SlicesType(c));
  return c.Result(WithMovedContent(c, result));
}

absl::Status EvaluateGatherNd(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  if (result->size() == 0) return absl::OkStatus();
  const Tensor& x = c.operand(0);
  INLET_ASSIGN_OR_RETURN(const Slices slices, FindSlices(c));
  CopyRows(x.dtype(), x.bytes().data(), slices.positions(), slices.size, result->mutable_bytes());
  return absl::OkStatus();
}

absl::Status InferScatterNd(TypeContext& c) {
  const Type& updates = c.operand(2);
  INLET_ASSIGN_OR_RETURN(const Type slices, SlicesType(c));
  INLET_RETURN_IF_ERROR(CheckSameDType(c, 0, 2));  // C4
  INLET_REQUIRE(Compatible(slices, updates), "the updates must be ", slices, ", not ",
                updates);  // C4
  for (int axis = 0; axis < slices.rank(); ++axis) {
    INLET_RETURN_IF_ERROR(c.Unify(slices.dim(axis), updates.dim(axis), "sizes").status());
  }
  const Combine combine = ScatterNd(c.attrs()).combine();
  if (combine != Combine::kReplace) {
    INLET_RETURN_IF_ERROR(CheckDType(
        c, 0, combine == Combine::kMin || combine == Combine::kMax ? kReals : kNumbers));  // C5
  }
  return c.Result(c.operand(0).WithoutContent());
}

// Operand 0, or a copy if something else can see that.
absl::StatusOr<Tensor> TakeWritable(KernelContext& c) {
  Tensor x = c.TakeOperand(0);
  if (x.is_exclusive()) return x;
  INLET_ASSIGN_OR_RETURN(Tensor* const copy, c.Allocate(0));
  CopyElements(x.dtype(), x.bytes().data(), x.size(), copy->mutable_bytes());
  return std::move(*copy);
}

template <typename T>
auto Combiner(Combine how) -> T (*)(T, T) {
  if constexpr (!ComplexNumber<T>) {
    if (how == Combine::kMin) return Smaller<T>;
    if (how == Combine::kMax) return Larger<T>;
  }
  return how == Combine::kAdd ? WrappingAdd<T> : WrappingMul<T>;
}

absl::Status Scatter(KernelContext& c) {
  const Tensor updates = c.operand(2);
  Slices slices{Tensor::FromInts(DType::kInt64, {0}, {})};
  if (updates.size() > 0) {
    INLET_ASSIGN_OR_RETURN(slices, FindSlices(c));
  }
  INLET_ASSIGN_OR_RETURN(Tensor result, TakeWritable(c));
  const Combine how = ScatterNd(c.attrs()).combine();
  if (how == Combine::kReplace) {
    const int64_t bytes = slices.size * ByteSize(result.dtype());
    const char* update = updates.bytes().data();
    for (const int64_t position : slices.positions()) {
      CopyElements(result.dtype(), update, slices.size, result.mutable_bytes() + position * bytes);
      update += bytes;
    }
  } else {
    INLET_RETURN_IF_ERROR(Dispatch<kNumbers>(result.dtype(), [&]<typename T>(T) {
      const auto combine = Combiner<T>(how);
      const T* update = updates.data<T>().data();
      for (const int64_t position : slices.positions()) {
        for (T& element : result.mutable_data<T>().subspan(position * slices.size, slices.size)) {
          element = combine(element, *update++);
        }
      }
      return absl::OkStatus();
    }));
  }
  c.SetResult(0, std::move(result));
  return absl::OkStatus();
}

absl::Status EvaluateScatterNd(KernelContext& c) {
  return ScatterNd(c.attrs()).combine() == Combine::kReplace ? Scatter(c) : InFloat32<Scatter>(c);
}

absl::Status InferPut(TypeContext& c) {
  const Type& buffer = c.operand(0);
  const Type& element = c.operand(2);
  INLET_RETURN_IF_ERROR(CheckSameDType(c, 0, 2));  // C1
  INLET_REQUIRE(buffer.rank() != 0 && (!buffer.has_rank() || !element.has_rank() ||
                                       buffer.rank() == element.rank() + 1),
                element, " cannot be a row of ", buffer);          // C1
  INLET_RETURN_IF_ERROR(CheckIndices(c.operand(1)));               // C2
  INLET_RETURN_IF_ERROR(CheckScalar(c, 1, c.operand(1).dtype()));  // C2
  if (!buffer.has_rank() && !element.has_rank()) return c.Result(buffer);
  Dims dims = {Put(c.attrs()).grow() ? Dim::Unknown() : buffer.dim(0)};
  for (int axis = 0; axis < std::max(buffer.rank() - 1, element.rank()); ++axis) {
    dims.push_back(Max(buffer.dim(axis + 1), element.dim(axis)));
  }
  return c.Result(Type(buffer.dtype(), std::move(dims)));
}

// `buffer` with zeros up to `shape`, in storage that nothing else can see.
absl::StatusOr<Tensor> Enlarged(KernelContext& c, Tensor buffer, const Shape& shape) {
  const bool same_rows = std::equal(shape.begin() + 1, shape.end(), buffer.shape().begin() + 1);
  if (same_rows && buffer.Grow(shape[0])) return buffer;
  // Doubling makes a loop that appends take linear time.
  const int64_t capacity = shape[0] > buffer.dim(0) ? 2 * buffer.byte_size() : 0;
  INLET_ASSIGN_OR_RETURN(Tensor* const larger, c.Allocate(0, shape, capacity));
  CopyStrided(buffer.shape(), buffer.dtype(), buffer.bytes().data(),
              RowMajorStrides(buffer.shape()), larger->mutable_bytes(), RowMajorStrides(shape));
  return std::move(*larger);
}

absl::Status EvaluatePut(KernelContext& c) {
  const int64_t index = c.operand(1).IntAt(0);
  const Tensor element = c.operand(2);
  Shape shape = c.operand(0).shape();
  INLET_REQUIRE(index >= 0 && index < (Put(c.attrs()).grow() ? Dim::kLargest : shape[0]), "index ",
                index, " is not in [0, ", shape[0], ")");  // C3
  shape[0] = std::max(shape[0], index + 1);
  for (int axis = 1; axis < std::ssize(shape); ++axis) {
    shape[axis] = std::max(shape[axis], element.dim(axis - 1));
  }
  INLET_ASSIGN_OR_RETURN(Tensor result, Enlarged(c, c.TakeOperand(0), shape));
  const int64_t row_bytes = result.byte_size() / shape[0];
  char* row = result.mutable_bytes() + index * row_bytes;
  if (element.byte_size() < row_bytes) {
    INLET_ASSIGN_OR_RETURN(const Tensor zero, c.Scratch(result.dtype(), {}));
    CopyStrided({result.size() / shape[0]}, result.dtype(), zero.bytes().data(), {0}, row, {1});
  }
  CopyStrided(element.shape(), element.dtype(), element.bytes().data(),
              RowMajorStrides(element.shape()), row, RowMajorStrides(IntSpan(shape).subspan(1)));
  c.SetResult(0, std::move(result));
  return absl::OkStatus();
}

absl::Status InferNonZero(TypeContext& c) {
  const Type& x = c.operand(0);
  INLET_RETURN_IF_ERROR(CheckDType(c, 0, kBools));  // C1
  return c.Result(Type(DType::kInt64, {Dim::Unknown(), x.has_rank() ? x.rank() : Dim::Unknown()}));
}

absl::Status EvaluateNonZero(KernelContext& c) {
  const Tensor& x = c.operand(0);
  const int64_t count = std::ranges::count(x.bytes(), 1);
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0, {count, x.rank()}));
  int64_t* out = result->mutable_data<int64_t>().data();
  Shape index(x.rank(), 0);
  for (const char element : x.bytes()) {
    if (element == 1) out = std::ranges::copy(index, out).out;
    NextIndex(index, x.shape());
  }
  return absl::OkStatus();
}

}  // namespace

constinit const OpDef kGather = {
    .dialect = "core",
    .name = "gather",
    .operands = Gather::kOperands,
    .results = "result",
    .attributes = Gather::kAttributes,
    .doc =
        R"(`result[b..., p..., i..., q...] = x[b..., p..., indices[b..., i...], q...]`, where `b` are
the first `batch_dims` axes and `p` the others before `axis`.

(C1) `indices` holds int32 or int64.
(C2) `axis` is an axis of `x`.
(C3) `batch_dims` is not negative, and is at most `axis` and the rank of `indices`.
(C4) The operands have the same first `batch_dims` sizes.
(C5) Unless the result is empty, each index is in [0, size of `axis`).)",
    .traits = kMovesBytes,
    .infer = InferGather,
    .evaluate = EvaluateGather,
};

constinit const OpDef kGatherNd = {
    .dialect = "core",
    .name = "gather_nd",
    .operands = GatherNd::kOperands,
    .results = "result",
    .doc =
        R"(`result[i..., q...] = x[indices[i..., 0], ..., indices[i..., n - 1], q...]`, where n is
the last size of `indices`.

(C1) `indices` holds int32 or int64, and has at least one axis.
(C2) n is at most the rank of `x`.
(C3) Unless the result is empty, each index is in [0, size of its axis).)",
    .traits = kMovesBytes,
    .infer = InferGatherNd,
    .evaluate = EvaluateGatherNd,
};

constinit const OpDef kScatterNd = {
    .dialect = "core",
    .name = "scatter_nd",
    .operands = ScatterNd::kOperands,
    .results = "result",
    .attributes = ScatterNd::kAttributes,
    .doc =
        R"(`x`, in which each slice that `gather_nd` would read is combined with its update. Updates
apply in row-major order, so of those that replace one slice the last wins.

(C1) `indices` holds int32 or int64, and has at least one axis.
(C2) Its last size is at most the rank of `x`.
(C3) Unless `updates` is empty, each index is in [0, size of its axis).
(C4) `updates` has the type of `gather_nd(x, indices)`.
(C5) `combine` is "replace", or "add", "mul", "min" or "max" if that operator takes the dtype.)",
    .infer = InferScatterNd,
    .evaluate = EvaluateScatterNd,
};

constinit const OpDef kPut = {
    .dialect = "core",
    .name = "put",
    .operands = Put::kOperands,
    .results = "result",
    .attributes = Put::kAttributes,
    .doc =
        R"(`buffer` with `element` as its row `index`. Along each axis of a row, the shorter of the
two first gets zeros at its end. With `grow`, rows of zeros are appended until there is a row
`index`. Where nothing else reads `buffer`, a back end can update it in place.

(C1) `buffer` has the dtype of `element`, and one more axis.
(C2) `index` is an int32 or int64 scalar.
(C3) It is not negative and, without `grow`, is less than the number of rows.)",
    .infer = InferPut,
    .evaluate = EvaluatePut,
};

constinit const OpDef kNonZero = {
    .dialect = "core",
    .name = "non_zero",
    .operands = "x",
    .results = "result",
    .doc =
        R"(The int64 matrix [count, rank] of the indices at which `x` is true, in row-major order.

(C1) `x` holds booleans.)",
    .infer = InferNonZero,
    .evaluate = EvaluateNonZero,
};

}  // namespace inlet::core

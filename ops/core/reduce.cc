#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "ops/core/ops.h"
#include "ops/core/rules.h"
#include "ops/core/strides.h"
#include "ops/core/widen.h"

namespace inlet::core {
namespace {

// Operand 0 has one of these dtypes, and `axis` is one of its axes.
absl::Status CheckAlongAxis(const TypeContext& c, DTypeSet allowed, int64_t axis) {
  INLET_RETURN_IF_ERROR(CheckDType(c, 0, allowed));
  INLET_RETURN_IF_ERROR(CheckRanked(c, 0));
  return CheckAxis(axis, c.operand(0).rank());
}

// Visits each line along `axis` of a tensor that is not empty, with the line's number and the
// offset of its first element.
void ForEachLine(const AroundAxis& view,
                 absl::FunctionRef<void(int64_t line, int64_t first)> visit) {
  for (int64_t line = 0; line < view.outer * view.inner; ++line) {
    visit(line, line / view.inner * view.size * view.inner + line % view.inner);
  }
}

// For each axis of `shape`, the stride of the result of reducing `axes`.
Shape ReducedStrides(const Shape& shape, const Ints& axes) {
  Shape kept = shape;
  for (const int64_t axis : axes) kept[axis] = 1;
  return BroadcastStrides(kept, shape);
}

Dims ReduceContent(ReduceKind kind, const Dims& content, const Shape& shape, const Ints& axes) {
  const auto combine = [kind](Dim a, Dim b) {
    if (kind == ReduceKind::kSum) return a + b;
    if (kind == ReduceKind::kProd) return a * b;
    return kind == ReduceKind::kMax || kind == ReduceKind::kAny ? Max(a, b) : Min(a, b);
  };
  const Shape strides = ReducedStrides(shape, axes);
  Dims reduced;
  Shape index(shape.size(), 0);
  for (const Dim element : content) {
    // Row-major order meets the results in their own order.
    const int64_t at = Offset(index, strides);
    if (at == std::ssize(reduced)) {
      reduced.push_back(element);
    } else {
      reduced[at] = combine(reduced[at], element);
    }
    NextIndex(index, shape);
  }
  return reduced;
}

DTypeSet Reducible(ReduceKind kind) {
  if (kind == ReduceKind::kAny || kind == ReduceKind::kAll) return kBools;
  return kind == ReduceKind::kMax || kind == ReduceKind::kMin ? kReals : kNumbers;
}

absl::Status InferReduce(TypeContext& c) {
  const ReduceKind kind = Reduce(c.attrs()).kind();
  INLET_RETURN_IF_ERROR(CheckDType(c, 0, Reducible(kind)));  // C1
  const Type& x = c.operand(0);
  const Ints& axes = Reduce(c.attrs()).axes();
  INLET_RETURN_IF_ERROR(CheckRanked(c, 0));  // C2
  INLET_RETURN_IF_ERROR(CheckAxes(axes, x.rank()));
  Dims dims;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!std::ranges::binary_search(axes, axis)) {
      dims.push_back(x.dim(axis));
    } else if (Reduce(c.attrs()).keep_dims()) {
      dims.push_back(1);
    }
  }
  const Type result(x.dtype(), std::move(dims));
  const std::optional<Shape> shape = x.StaticShape();
  if (x.content() == nullptr || !shape || kind == ReduceKind::kMean) return c.Result(result);
  return c.Result(result.WithContent(ReduceContent(kind, *x.content(), *shape, axes)));
}

// The least or greatest value of `dtype`, whose widest relative is T.
template <typename T>
T Extreme(DType dtype, bool greatest) {
  using Limits = std::numeric_limits<T>;
  if constexpr (Limits::has_infinity) {
    return greatest ? Limits::infinity() : -Limits::infinity();
  } else {
    return (greatest ? Limits::max() : Limits::lowest()) >> (64 - 8 * ByteSize(dtype));
  }
}

template <typename T>
void ReduceInto(const KernelContext& c, absl::Span<const T> x, absl::Span<T> totals) {
  const Shape& shape = c.operand(0).shape();
  const auto fold = [&](T identity, auto combine) {
    std::ranges::fill(totals, identity);
    if (x.empty()) return;
    ForEachRun(shape, {ReducedStrides(shape, Reduce(c.attrs()).axes())}, [&](const Run& run) {
      const T* in = &x[run.position];
      T* out = &totals[run.offsets[0]];
      const int64_t step = run.steps[0];
      for (int64_t i = 0; i < run.length; ++i) out[i * step] = combine(out[i * step], in[i]);
    });
  };
  const ReduceKind kind = Reduce(c.attrs()).kind();
  if (kind == ReduceKind::kSum || kind == ReduceKind::kMean)
    fold(T{0}, [](T a, T b) { return WrappingAdd(a, b); });
  if (kind == ReduceKind::kProd) fold(T{1}, [](T a, T b) { return WrappingMul(a, b); });
  if constexpr (!ComplexNumber<T>) {
    const DType dtype = c.operand(0).dtype();
    if (kind == ReduceKind::kMax || kind == ReduceKind::kAny) {
      fold(Extreme<T>(dtype, false), [](T a, T b) { return Larger(a, b); });
    }
    if (kind == ReduceKind::kMin || kind == ReduceKind::kAll) {
      fold(Extreme<T>(dtype, true), [](T a, T b) { return Smaller(a, b); });
    }
  }
  if (kind != ReduceKind::kMean || (std::integral<T> && x.empty())) return;
  using Count = std::conditional_t<std::integral<T>, T, double>;
  const size_t count = x.size() / totals.size();
  for (T& total : totals) total /= static_cast<Count>(count);
}

// Sets result 0 to what `compute` makes of operand 0 in the widest dtype, unless it is empty.
template <typename Compute>
absl::Status EvaluateWidened(KernelContext& c, Compute compute) {
  INLET_ASSIGN_OR_RETURN(Tensor * result, c.Allocate(0));
  if (result->size() == 0) return absl::OkStatus();
  INLET_ASSIGN_OR_RETURN(Tensor wide, Tensor::Allocate(Widest(result->dtype()), result->shape()));
  INLET_RETURN_IF_ERROR(
      VisitWidened<kNumeric>(c.operand(0), [&]<typename T>(absl::Span<const T> x) {
        compute(x, wide.mutable_data<T>());
        return absl::OkStatus();
      }));
  INLET_ASSIGN_OR_RETURN(*result, Convert(wide, result->dtype()));
  return absl::OkStatus();
}

absl::Status EvaluateReduce(KernelContext& c) {
  return EvaluateWidened(c, [&](auto x, auto totals) { ReduceInto(c, x, totals); });
}

absl::Status InferArgReduce(TypeContext& c) {
  const int64_t axis = ArgReduce(c.attrs()).axis();
  INLET_RETURN_IF_ERROR(CheckAlongAxis(c, kReals | kBools, axis));  // C2
  Dims dims = c.operand(0).dims();
  INLET_REQUIRE(dims[axis] != 0, "axis ", axis, " of ", c.operand(0), " is empty");  // C3
  dims.erase(dims.begin() + axis);
  return c.Result({DType::kInt64, std::move(dims)});
}

absl::Status EvaluateArgReduce(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor * result, c.Allocate(0));
  const AroundAxis view(c.operand(0).shape(), ArgReduce(c.attrs()).axis());
  const bool least = ArgReduce(c.attrs()).kind() == ArgReduceKind::kMin;
  return VisitWidened<kReals>(c.operand(0), [&]<typename T>(absl::Span<const T> x) {
    ForEachLine(view, [&](int64_t line, int64_t first) {
      T best = Extreme<T>(c.operand(0).dtype(), least);
      for (int64_t i = 0; i < view.size; ++i) {
        const T element = x[first + i * view.inner];
        if (least ? element < best : element > best) {
          best = element;
          result->mutable_data<int64_t>()[line] = i;
        }
      }
    });
    return absl::OkStatus();
  });
}

absl::Status InferCumulate(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckAlongAxis(c, kNumbers, Cumulate(c.attrs()).axis()));  // C2
  return c.Result(c.operand(0).WithoutContent());
}

absl::Status EvaluateCumulate(KernelContext& c) {
  const AroundAxis view(c.operand(0).shape(), Cumulate(c.attrs()).axis());
  const bool sum = Cumulate(c.attrs()).kind() == CumulateKind::kSum;
  const bool exclusive = Cumulate(c.attrs()).exclusive();
  const bool reverse = Cumulate(c.attrs()).reverse();
  return EvaluateWidened(c, [&]<typename T>(absl::Span<const T> x, absl::Span<T> result) {
    ForEachLine(view, [&](int64_t, int64_t first) {
      T total = sum ? T{0} : T{1};
      for (int64_t i = 0; i < view.size; ++i) {
        const int64_t at = first + (reverse ? view.size - 1 - i : i) * view.inner;
        const T next = sum ? WrappingAdd(total, x[at]) : WrappingMul(total, x[at]);
        result[at] = exclusive ? total : next;
        total = next;
      }
    });
  });
}

absl::Status InferSoftmax(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckAlongAxis(c, kFloats, Softmax(c.attrs()).axis()));  // C1
  return c.Result(c.operand(0));
}

absl::Status EvaluateSoftmax(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor * result, c.Allocate(0));
  if (result->size() == 0) return absl::OkStatus();
  const AroundAxis view(result->shape(), Softmax(c.attrs()).axis());
  const bool logarithm = &c.op() == &kLogSoftmax;
  return Dispatch<kFloats>(result->dtype(), [&]<typename T>(T) {
    ForEachLine(view, [&](int64_t, int64_t first) {
      const T* x = &c.operand(0).data<T>()[first];
      T* y = &result->mutable_data<T>()[first];
      const int64_t end = view.size * view.inner;
      T largest = x[0];
      for (int64_t i = 0; i < end; i += view.inner) largest = Larger(largest, x[i]);
      double sum = 0;
      for (int64_t i = 0; i < end; i += view.inner) {
        y[i] = std::exp(x[i] - largest);
        sum += y[i];
      }
      const auto norm = static_cast<T>(logarithm ? std::log(sum) : sum);
      for (int64_t i = 0; i < end; i += view.inner) {
        y[i] = logarithm ? x[i] - largest - norm : y[i] / norm;
      }
    });
    return absl::OkStatus();
  });
}

}  // namespace

constinit const OpDef kReduce = {
    .dialect = "core",
    .name = "reduce",
    .operands = Reduce::kOperands,
    .results = "result",
    .attributes = Reduce::kAttributes,
    .doc = R"(Combines the elements of `x` along `axes`, which disappear, or with `keep_dims` get
size 1. Integer sums and products wrap around; an integer mean sums in 64 bits and truncates. NaN
wins in "max" and "min". No elements give the identity of the operation (an infinity for "max" and
"min" of floats), and a mean of NaN, or 0 for integers.

(C1) `kind` is "sum", "prod" or "mean" of numbers, "max" or "min" of integers or floats, or "any" or
"all" of bools.
(C2) `axes` are axes of `x`, strictly ascending.)",
    .infer = InferReduce,
    .evaluate = EvaluateReduce,
};

constinit const OpDef kArgReduce = {
    .dialect = "core",
    .name = "arg_reduce",
    .operands = ArgReduce::kOperands,
    .results = "index",
    .attributes = ArgReduce::kAttributes,
    .doc = R"(The int64 index of the first largest or smallest element along `axis`, which
disappears. A NaN counts as the infinity that loses.

(C1) `kind` is "max" or "min".
(C2) `x` holds integers, floats or bools, and `axis` is one of its axes.
(C3) That axis is not empty.)",
    .infer = InferArgReduce,
    .evaluate = EvaluateArgReduce,
};

constinit const OpDef kCumulate = {
    .dialect = "core",
    .name = "cumulate",
    .operands = Cumulate::kOperands,
    .results = "result",
    .attributes = Cumulate::kAttributes,
    .doc = R"(Running sums or products along `axis`, from its end if `reverse`. With `exclusive`,
each leaves out the element at its own place.

(C1) `kind` is "sum" or "prod".
(C2) `x` holds numbers, and `axis` is one of its axes.)",
    .infer = InferCumulate,
    .evaluate = EvaluateCumulate,
};

constinit const OpDef kSoftmax = {
    .dialect = "core",
    .name = "softmax",
    .operands = Softmax::kOperands,
    .results = "result",
    .attributes = Softmax::kAttributes,
    .doc = R"(`exp(x - m) / sum(exp(x - m))`, with the sum and the maximum `m` taken along `axis`.

(C1) `x` holds floats, and `axis` is one of its axes.)",
    .infer = InferSoftmax,
    .evaluate = InFloat32<EvaluateSoftmax>,
};

constinit const OpDef kLogSoftmax = {
    .dialect = "core",
    .name = "log_softmax",
    .operands = LogSoftmax::kOperands,
    .results = "result",
    .attributes = LogSoftmax::kAttributes,
    .doc = R"(`x - m - log(sum(exp(x - m)))`, with the sum and the maximum `m` taken along `axis`.

(C1) `x` holds floats, and `axis` is one of its axes.)",
    .infer = InferSoftmax,
    .evaluate = InFloat32<EvaluateSoftmax>,
};

}  // namespace inlet::core

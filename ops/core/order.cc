#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ops/core/ops.h"
#include "ops/core/rules.h"
#include "ops/core/widen.h"

// The operators that compare the elements of a row with each other.
namespace inlet::core {
namespace {

void CopyElement(const Tensor& from, int64_t from_index, Tensor& to, int64_t to_index) {
  const int64_t width = ByteSize(from.dtype());
  CopyElements(from.dtype(), &from.bytes()[from_index * width], 1,
               to.mutable_bytes() + to_index * width);
}

absl::Status InferTopK(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckDType(c, 0, kReals));  // C1
  INLET_RETURN_IF_ERROR(CheckRanked(c, 0, 1));
  INLET_ASSIGN_OR_RETURN(const Dim k, ScalarOperand(c, 1));  // C2
  Dims dims = c.operand(0).dims();
  INLET_REQUIRE(!ProvablyLess(k, 0) && !ProvablyLess(dims.back(), k), "cannot take the top ", k,
                " of ", dims.back(), " elements");
  dims.back() = k;
  c.results().push_back({c.operand(0).dtype(), dims});
  return c.Result({DType::kInt64, std::move(dims)});
}

template <typename T>
bool Outranks(T a, T b) {
  return a > b || (std::isnan(a) && !std::isnan(b));
}

absl::Status EvaluateTopK(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor * values, c.Allocate(0));
  INLET_ASSIGN_OR_RETURN(Tensor * indices, c.Allocate(1));
  if (values->size() == 0) return absl::OkStatus();
  const int64_t n = c.operand(0).shape().back();
  const int64_t k = values->shape().back();
  INLET_ASSIGN_OR_RETURN(Tensor room, Tensor::Allocate(DType::kInt64, {n}));
  const absl::Span<int64_t> order = room.mutable_data<int64_t>();
  return VisitWidened<kReals>(c.operand(0), [&](auto x) {
    for (int64_t row = 0; row < values->size() / k; ++row) {
      const auto* line = &x[row * n];
      std::iota(order.begin(), order.end(), 0);
      std::ranges::partial_sort(order, order.begin() + k, [line](int64_t a, int64_t b) {
        return a < b ? !Outranks(line[b], line[a]) : Outranks(line[a], line[b]);
      });
      for (int64_t i = 0; i < k; ++i) {
        indices->mutable_data<int64_t>()[row * k + i] = order[i];
        CopyElement(c.operand(0), row * n + order[i], *values, row * k + i);
      }
    }
    return absl::OkStatus();
  });
}

absl::Status InferUnique(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckDType(c, 0, kReals | kBools | kStrings));  // C1
  INLET_RETURN_IF_ERROR(CheckRank(c, 0, 1));
  c.results().push_back({c.operand(0).dtype(), {Dim::Unknown()}});
  c.results().push_back({DType::kInt64, c.operand(0).dims()});
  return c.Result({DType::kInt64, {Dim::Unknown()}});
}

absl::Status EvaluateUnique(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor * indices, c.Allocate(1));
  const absl::Span<int64_t> numbers = indices->mutable_data<int64_t>();
  int64_t count = 0;
  const auto number = [&]<typename T>(absl::Span<const T> x) {
    absl::flat_hash_map<T, int64_t> seen;
    for (size_t i = 0; i < x.size(); ++i) {
      const bool is_nan = !std::equal_to<T>()(x[i], x[i]);
      numbers[i] = is_nan ? count : seen.try_emplace(x[i], count).first->second;
      if (numbers[i] == count) ++count;
    }
    return absl::OkStatus();
  };
  const Tensor& x = c.operand(0);
  INLET_RETURN_IF_ERROR(x.dtype() == DType::kString ? number(x.data<String>())
                                                    : VisitWidened<kReals>(x, number));
  INLET_ASSIGN_OR_RETURN(Tensor * values, c.Allocate(0, {count}));
  INLET_ASSIGN_OR_RETURN(Tensor * counts, c.Allocate(2, {count}));
  for (int64_t i = 0; i < std::ssize(numbers); ++i) {
    if (counts->mutable_data<int64_t>()[numbers[i]]++ == 0) {
      CopyElement(c.operand(0), i, *values, numbers[i]);
    }
  }
  return absl::OkStatus();
}

absl::Status InferSearchSorted(TypeContext& c) {
  INLET_RETURN_IF_ERROR(CheckDType(c, 0, kReals));  // C1
  INLET_RETURN_IF_ERROR(CheckSameDType(c, 0, 1));
  INLET_RETURN_IF_ERROR(CheckRank(c, 0, 2));  // C2
  INLET_RETURN_IF_ERROR(CheckRank(c, 1, 2));
  INLET_ASSIGN_OR_RETURN(const Dim rows,
                         c.Unify(c.operand(1).dim(0), c.operand(0).dim(0), "the numbers of rows"));
  return c.Result({DType::kInt64, {rows, c.operand(1).dim(1)}});
}

absl::Status EvaluateSearchSorted(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor * result, c.Allocate(0));
  INLET_ASSIGN_OR_RETURN(const Tensor values, Convert(c.operand(1), Widest(c.operand(1).dtype())));
  const int64_t n = c.operand(0).dim(1);
  const bool right = SearchSorted(c.attrs()).right();
  return VisitWidened<kReals>(c.operand(0), [&]<typename T>(absl::Span<const T> sorted) {
    for (int64_t i = 0; i < values.size(); ++i) {
      const absl::Span<const T> row = sorted.subspan(i / values.dim(1) * n, n);
      const T value = values.data<T>()[i];
      const T* place =
          right ? std::ranges::upper_bound(row, value) : std::ranges::lower_bound(row, value);
      result->mutable_data<int64_t>()[i] = place - row.begin();
    }
    return absl::OkStatus();
  });
}

}  // namespace

constinit const OpDef kTopK = {
    .dialect = "core",
    .name = "top_k",
    .operands = TopK::kOperands,
    .results = "values, indices",
    .doc = R"(The `k` largest elements along the last axis, descending, and their int64 indices.
Equal elements keep their order, and NaN is the largest.

(C1) `x` holds integers or floats, and has a known rank of at least 1.
(C2) `k` is an int64 scalar from 0 to the size of the last axis.)",
    .infer = InferTopK,
    .evaluate = EvaluateTopK,
};

constinit const OpDef kUnique = {
    .dialect = "core",
    .name = "unique",
    .operands = "x",
    .results = "values, indices, counts",
    .doc = R"(The distinct `values` of `x` in order of first appearance, the int64 `indices` for
which `x` is `values[indices]`, and the int64 number of times that each value appears. Every NaN is
distinct.

(C1) `x` is a vector of integers, floats, bools or strings.)",
    .infer = InferUnique,
    .evaluate = EvaluateUnique,
};

constinit const OpDef kSearchSorted = {
    .dialect = "core",
    .name = "search_sorted",
    .operands = SearchSorted::kOperands,
    .results = "indices",
    .attributes = SearchSorted::kAttributes,
    .doc = R"(For each of `values`, the int64 number of elements in its row of `sorted` that are
smaller, or with `right`, not larger. The rows must ascend, which is not checked.

(C1) The operands are integers or floats of one dtype.
(C2) They are matrices with equally many rows.)",
    .infer = InferSearchSorted,
    .evaluate = EvaluateSearchSorted,
};

}  // namespace inlet::core

// Comparing strings by their order, and sequences by their edits.

#include <algorithm>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include "ops/core/rules.h"
#include "ops/host/numeric.h"

namespace inlet::host {
namespace {

absl::Status InferSortKeys(TypeContext& c) {
  INLET_RETURN_IF_ERROR(core::CheckDType(c, 0, core::kStrings));
  return c.Result(c.operand(0).WithDType(DType::kInt64));
}

absl::Status EvaluateSortKeys(KernelContext& c) {
  const Tensor& x = c.operand(0);
  std::vector<std::string_view> sorted(x.size());
  for (int64_t i = 0; i < x.size(); ++i) sorted[i] = x.StringAt(i);
  std::ranges::sort(sorted);
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  const absl::Span<int64_t> keys = result->mutable_data<int64_t>();
  for (int64_t i = 0; i < x.size(); ++i) {
    keys[i] = std::ranges::lower_bound(sorted, x.StringAt(i)) - sorted.begin();
  }
  return absl::OkStatus();
}

absl::Status InferEditDistance(TypeContext& c) {
  for (int i = 0; i < 3; ++i) {
    INLET_RETURN_IF_ERROR(core::CheckRank(c, i, 1));
    INLET_REQUIRE(c.operand(i).dtype() == DType::kInt64, "needs int64, not ", c.operand(i));
  }
  INLET_ASSIGN_OR_RETURN(const Dim count, c.Unify(c.operand(1).dim(0), c.operand(2).dim(0),
                                                  "the numbers of sequences"));
  return c.Result(Type(DType::kInt64, {count}));
}

// `row[j]` is the distance between the part of `a` that has been read and the first j of `b`.
int64_t Levenshtein(absl::Span<const int64_t> a, absl::Span<const int64_t> b) {
  Ints row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const int64_t item : a) {
    int64_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const int64_t replaced = diagonal + (item == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

absl::Status EvaluateEditDistance(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  absl::Span<const int64_t> rest = c.operand(0).data<int64_t>();
  for (int64_t i = 0; i < result->size(); ++i) {
    absl::Span<const int64_t> pair[2];
    for (const int side : {0, 1}) {
      const int64_t length = c.operand(1 + side).IntAt(i);
      INLET_REQUIRE(length >= 0 && length <= std::ssize(rest), "a length does not fit the items");
      pair[side] = rest.first(length);
      rest.remove_prefix(length);
    }
    result->mutable_data<int64_t>()[i] = Levenshtein(pair[0], pair[1]);
  }
  return absl::OkStatus();
}

}  // namespace

constinit const OpDef kSortKeys = {
    .dialect = "host",
    .name = "sort_keys",
    .operands = "x",
    .results = "keys",
    .doc =
        R"(For each string, the int64 number of strings in `x` that come before it in the order of
their bytes. These numbers compare as the strings do.

(C1) `x` holds strings.)",
    .infer = InferSortKeys,
    .evaluate = EvaluateSortKeys,
};

constinit const OpDef kEditDistance = {
    .dialect = "host",
    .name = "edit_distance",
    .operands = "items, first_lengths, second_lengths",
    .results = "distances",
    .doc = R"(For each pair of sequences, the least number of insertions, deletions and replacements
that turn the first into the second. `items` holds both of the first pair, then both of the next,
and so on.

(C1) The operands are int64 vectors, and the last two have one size.
(C2) No length is negative, and there are enough items.)",
    .traits = kPairsElements,
    .infer = InferEditDistance,
    .evaluate = EvaluateEditDistance,
};

}  // namespace inlet::host

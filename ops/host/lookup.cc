#include <memory>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "ops/core/rules.h"
#include "ops/host/ops.h"

namespace inlet::host {
namespace {

// Two keys are equal if these bytes are.
std::string_view KeyAt(const Tensor& keys, int64_t index) {
  if (keys.dtype() == DType::kString) return keys.StringAt(index);
  const int width = ByteSize(keys.dtype());
  return keys.bytes().substr(index * width, width);
}

// It lasts from one run of a node to the next, so a loop pays for a vocabulary once.
struct Index {
  explicit Index(const Tensor& indexed) : keys(indexed) {
    places.reserve(keys.size());
    for (int64_t i = 0; i < keys.size(); ++i) places[KeyAt(keys, i)] = i;
  }

  Tensor keys;
  absl::flat_hash_map<std::string_view, int64_t> places;
};

absl::Status InferLookup(TypeContext& c) {
  INLET_RETURN_IF_ERROR(core::CheckDType(c, 0, core::kIntegers | core::kStrings));  // C1
  INLET_RETURN_IF_ERROR(core::CheckSameDType(c, 0, 1));                             // C1
  INLET_RETURN_IF_ERROR(core::CheckRank(c, 1, 1));                                  // C2
  INLET_RETURN_IF_ERROR(core::CheckRank(c, 2, 1));                                  // C2
  INLET_RETURN_IF_ERROR(
      c.Unify(c.operand(1).dim(0), c.operand(2).dim(0), "the numbers of keys and values").status());
  INLET_RETURN_IF_ERROR(core::CheckScalar(c, 3, c.operand(2).dtype()));  // C3
  return c.Result(c.operand(0).WithDType(c.operand(2).dtype()));
}

absl::Status EvaluateLookup(KernelContext& c) {
  const Tensor& x = c.operand(0);
  const Tensor& keys = c.operand(1);
  auto index = std::static_pointer_cast<Index>(c.memo());
  if (index == nullptr || index->keys.bytes().data() != keys.bytes().data()) {
    c.memo() = index = std::make_shared<Index>(keys);
  }
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  const int width = ByteSize(result->dtype());
  for (int64_t i = 0; i < x.size(); ++i) {
    const auto found = index->places.find(KeyAt(x, i));
    const char* value = found == index->places.end()
                            ? c.operand(3).bytes().data()
                            : c.operand(2).bytes().data() + found->second * width;
    CopyElements(result->dtype(), value, 1, result->mutable_bytes() + i * width);
  }
  return absl::OkStatus();
}

}  // namespace

constinit const OpDef kLookup = {
    .dialect = "host",
    .name = "lookup",
    .operands = Lookup::kOperands,
    .results = "result",
    .doc = R"(For each element of `x`, the value at the place of the last key that equals it, or
`fallback` if none does.

(C1) `x` and `keys` have one dtype, of integers or strings.
(C2) `keys` and `values` are vectors of one length.
(C3) `fallback` is a scalar of the dtype of `values`.)",
    .infer = InferLookup,
    .evaluate = EvaluateLookup,
};

}  // namespace inlet::host

#include "passes/rewrite/shared_weights.h"

#include <algorithm>

#include "passes/rewrite/match.h"

namespace inlet {
namespace {

// Each user of a weight asks about all the others, so only this many are looked at.
constexpr int kMaxUsers = 64;

// Unknown unless the shapes are static.
Dim ResultBytes(const Node& node) {
  Dim bytes = 0;
  for (const Value result : node.results()) {
    bytes = bytes + result.type().ElementCount() * ByteSize(result.dtype());
  }
  return bytes;
}

bool IsAtMost(Dim bytes, int64_t limit) { return bytes.is_static() && bytes.value() <= limit; }

bool AllUsersFoldWithinSize(Value weight) {
  Dim bytes = 0;
  int users = 0;
  for (const Use* use = weight.first_use(); use != nullptr; use = use->next) {
    const Node& user = *use->user;
    if (++users > kMaxUsers || !IsFoldable(user)) return false;
    // One that uses the weight twice, as mul(w, w) does, counts once.
    const Value* first = std::ranges::find(user.operands(), weight);
    if (first == &user.operands()[use->index()]) bytes = bytes + ResultBytes(user);
  }
  return IsAtMost(bytes, weight.constant()->byte_size());
}

}  // namespace

bool IsWeight(Value value) {
  const Tensor* tensor = value.constant();
  return tensor != nullptr && std::ssize(tensor->bytes()) > kNegligibleBytes;
}

bool FoldingCopiesWeights(const Node& node) {
  if (IsAtMost(ResultBytes(node), kNegligibleBytes)) return false;
  return std::ranges::any_of(node.operands(), [](Value operand) {
    return IsWeight(operand) && !operand.has_one_use() && !AllUsersFoldWithinSize(operand);
  });
}

}  // namespace inlet

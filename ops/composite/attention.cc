#include "ops/composite/rules.h"
#include "ops/composite/sequences.h"

namespace inlet::composite {
namespace {

absl::Status CheckAttention(Operands in, const Attributes& attributes) {
  INLET_RETURN_IF_ERROR(CheckFloats(in.first(3)));  // C1
  for (const Value operand : in.first(3)) {
    INLET_REQUIRE(operand.rank() >= 2, "needs at least two axes, not ", operand.type());  // C1
  }
  const bool selects = in.size() > 3 && in[3].dtype() == DType::kBool;
  INLET_REQUIRE(selects == attributes.Has("masked_score"),  // C3
                "has a masked_score if, and only if, it has a bool mask");
  return selects ? absl::OkStatus() : CheckFloats(in);  // C3
}

Values DecomposeAttention(core::Builder& b, Operands in, const Attributes& attributes) {
  const Attention attention(attributes);
  const Value query = attention.scale() == 1 ? in[0] : b.Mul(in[0], attention.scale());
  Value scores = b.MatMul(query, in[1], false, true);
  if (in.size() > 3) {
    scores = in[3].dtype() == DType::kBool ? b.Select(in[3], scores, attention.masked_score())
                                           : b.Add(scores, in[3]);
  }
  return {b.MatMul(b.Softmax(scores), in[2])};
}

}  // namespace

constinit const CompositeDef kAttention = {
    .name = "attention",
    .operands = Attention::kOperands,
    .attributes = Attention::kAttributes,
    .doc =
        R"(`softmax(scores) @ value`, where the scores are `query * scale @ transpose(key)` and the
softmax runs along their last axis. A mask of floats is added to the scores. Where a bool mask is
false, a score becomes `masked_score`.

(C1) `query` is [..., queries, depth], `key` is [..., keys, depth] and `value` is [..., keys, width].
They hold floats of one dtype.
(C2) Their other axes, such as the batch and the heads, broadcast.
(C3) `mask` broadcasts with the scores, [..., queries, keys]. It has their dtype, or it is bool and
comes with `masked_score`.)",
    .check = CheckAttention,
    .decompose = DecomposeAttention,
};

}  // namespace inlet::composite

#include "tools/stablehlo/delicate.h"

#include "ops/core/ops.h"
#include "passes/rewrite/match.h"

namespace inlet::stablehlo {
namespace {

// Only a sum can change its sign over the last bit of an operand.
bool IsSum(Value x) { return !x.is_argument() && IsAnyOf(*x.node(), {&core::kAdd, &core::kSub}); }

// Whether the result can jump when an operand is computed in another way.
bool Jumps(const Node& node) {
  if (node.Is(core::kCast)) return !IsFloat(node.result().dtype());
  if (node.Is(core::kSign)) return IsSum(node.operand(0));
  if (IsAnyOf(node, {&core::kEq, &core::kNe, &core::kLt, &core::kLe})) {
    const Value x = node.operand(0), y = node.operand(1);
    if (UniformValue(x) == 0) return IsSum(y);
    return UniformValue(y) == 0 ? IsSum(x) : x != y;
  }
  return IsAnyOf(node, {&core::kFloor, &core::kCeil, &core::kRound, &core::kRem, &core::kBitcast});
}

// The values whose last bits decide that of `value`.
Values SourcesOf(Value value) {
  const Node* node = value.is_argument() ? value.node()->parent().owner() : value.node();
  // No two libraries agree on the last bit of these anyway.
  if (node == nullptr || IsAnyOf(*node, {&core::kConv, &core::kConvTranspose, &core::kMatMul,
                                         &core::kExp, &core::kSigmoid, &core::kTanh})) {
    return {};
  }
  if (node->regions().empty()) return {node->operands().begin(), node->operands().end()};
  const int index = value.index();
  if (node->Is(core::kWhile)) return {node->operand(index), node->region(1).result(index)};
  if (value.is_argument()) return {node->operand(index)};
  Values results;
  for (const Region* region : node->regions()) results.push_back(region->result(index));
  return results;
}

}  // namespace

absl::flat_hash_set<Value> FindDelicateValues(const Module& module) {
  Values pending;
  module.main().Walk([&](const Node& node) {
    if (Jumps(node)) pending.insert(pending.end(), node.operands().begin(), node.operands().end());
  });
  absl::flat_hash_set<Value> delicate;
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    if (!IsFloat(value.dtype()) || !delicate.insert(value).second) continue;
    for (const Value source : SourcesOf(value)) pending.push_back(source);
  }
  return delicate;
}

}  // namespace inlet::stablehlo

#include "tools/onnx/magnified.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "passes/rewrite/match.h"

namespace inlet::onnx {
namespace {

// Whether a tiny error in an operand is tiny beside the result too.
bool Absorbs(const Node& node) {
  const auto is_offset = [](Value term) {
    const std::optional<double> number = UniformValue(term);
    return number ? std::abs(*number) >= 0.01 : term.constant() != nullptr;
  };
  return IsAnyOf(node, {&core::kExp, &core::kSigmoid, &core::kSoftmax, &core::kLogSoftmax,
                        &core::kQuantize}) ||
         (IsAnyOf(node, {&core::kAdd, &core::kSub}) &&
          std::ranges::any_of(node.operands(), is_offset));
}

}  // namespace

Magnified::Magnified(const Module& module) : needs_(module.value_id_limit()) {
  for (const Value result : module.main().results()) Mark(result, Need::kNear);
  module.main().Walk([&](const Node& node) {
    if (node.Is(core::kLog)) Mark(node.operand(0), Need::kFar);
    if (IsAnyOf(node, {&core::kDiv, &core::kPow, &core::kSqrt, &core::kRsqrt, &core::kSign,
                       &core::kEq, &core::kNe, &core::kLt, &core::kLe, &core::kArgReduce,
                       &core::kTopK, &core::kNms})) {
      for (const Value operand : node.operands()) Mark(operand, Need::kNear);
    }
  });
  while (!pending_.empty()) {
    const Value value = pending_.back();
    pending_.pop_back();
    PassBack(value);
  }
}

void Magnified::Mark(Value value, Need need) {
  if (!IsFloat(value.dtype()) || needs_[value.id()] >= need) return;
  needs_[value.id()] = need;
  pending_.push_back(value);
}

void Magnified::PassBack(Value value) {
  const Need need = needs_[value.id()];
  const Node* node = value.is_argument() ? value.node()->parent().owner() : value.node();
  if (node == nullptr || Absorbs(*node)) return;
  if (node->regions().empty()) {
    if (need == Need::kNear &&
        IsAnyOf(*node, {&core::kConv, &core::kConvTranspose, &core::kMatMul}))
      return;
    for (const Value operand : node->operands()) Mark(operand, need);
  } else if (node->Is(core::kWhile)) {
    Mark(node->operand(value.index()), need);
    if (need == Need::kFar || value.is_argument())
      Mark(node->region(1).result(value.index()), need);
  } else if (value.is_argument()) {
    Mark(node->operand(value.index()), need);
  } else {
    for (const Region* region : node->regions()) Mark(region->result(value.index()), need);
  }
}

}  // namespace inlet::onnx

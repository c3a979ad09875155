#ifndef INLET_TOOLS_ONNX_RULES_H_
#define INLET_TOOLS_ONNX_RULES_H_

#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "ir/graph.h"
#include "ops/core/ops.h"
#include "tools/onnx/formulas.h"

namespace inlet::onnx {

// What stands for a core value. `imag` is null unless that is complex.
struct Parts {
  Ref real;
  Ref imag;
};

// A core node, and what stands for its operands.
struct Op {
  // The real part; null for an operand that is left out.
  Ref operator[](size_t i) const { return i < operands.size() ? operands[i].real : Ref(); }
  const Type& type(int i = 0) const { return node.operand(i).type(); }
  const Type& result() const { return node.result().type(); }
  const Attribute& attr(std::string_view name) const { return node.attr(name); }

  const Node& node;
  std::vector<Parts> operands;
  Emitter& emitter;
};

// How one core operator is exported, by one of the three means. Each result is then cast to the
// dtype that it should have.
struct Rule {
  const OpDef* op;
  Ref (*formula)(const Op&) = nullptr;
  Refs (*formulas)(const Op&) = nullptr;
  std::string_view counterpart;  // An ONNX operator that means the same.
};

absl::Span<const Rule> ElementwiseRules();
absl::Span<const Rule> MovementRules();
absl::Span<const Rule> IndexingRules();
absl::Span<const Rule> AxisRules();
absl::Span<const Rule> NetworkRules();
absl::Span<const Rule> ImageRules();
Ref ExportBitcast(const Op& op);

// For a node without regions or complex numbers. Refuses an operator that has no rule.
Refs ExportReal(const Op& op);
// For a node with a complex operand or result.
Parts ExportComplex(const Op& op);
// Null unless ONNX has one operator for this composite.
Ref ExportComposite(const Op& op);

// `buffer` after the `put` of each of the `rows`, of which there is at least one, from row 0 on.
Ref PutRows(const Node& put, Ref buffer, Ref rows);

}  // namespace inlet::onnx

#endif  // INLET_TOOLS_ONNX_RULES_H_

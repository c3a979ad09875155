#ifndef INLET_TOOLS_ONNX_RULES_H_
#define INLET_TOOLS_ONNX_RULES_H_

#include <string_view>

#include "absl/types/span.h"
#include "ir/graph.h"
#include "ops/core/ops.h"
#include "tools/onnx/magnified.h"
#include "tools/onnx/nodes.h"

// How each core node becomes ONNX. To add a rule, put a row into one of the tables below, or add a
// file with a table and list it here and in rules.cc. operators.cc needs a row for each ONNX
// operator.
namespace inlet::onnx {

// A core node, and what stands for its operands.
struct Op {
  // Null for an operand that is left out.
  Ref operator[](size_t i) const { return i < operands.size() ? operands[i] : Ref(); }
  const Type& type(int i = 0) const { return node.operand(i).type(); }
  const Type& result() const { return node.result().type(); }
  // The same with another value for operand `i`.
  Op With(size_t i, Ref operand) const;
  // Fails, for a rule that needs a rank or a size.
  Refs RefuseUnknownShape() const;

  const Node& node;
  Refs operands;
  GraphWriter& writer;
  size_t next_workaround = 0;  // Those before it in their table have had their turn.
};

// The first rule that covers a node exports it. A node that none covers is decomposed.
struct Rule {
  const OpDef* op = nullptr;
  // The ONNX operator that does the work. If there is one, the rule applies only if the target has
  // it for the dtype of the first operand, or of the result of a `quantize`.
  std::string_view counterpart;
  // Null if the counterpart takes the operands as they are. The results are then cast to the node's
  // dtypes.
  Refs (*emit)(const Op&) = nullptr;
  // Null for every node of `op`.
  bool (*covers)(const Node&) = nullptr;

  bool Covers(const Node& node) const {
    return node.Is(*op) && (covers == nullptr || covers(node));
  }
};

absl::Span<const Rule> ElementwiseRules();
absl::Span<const Rule> MovementRules();
absl::Span<const Rule> IndexingRules();
absl::Span<const Rule> AxisRules();
absl::Span<const Rule> NetworkRules();
absl::Span<const Rule> CompositeRules();
absl::Span<const Rule> QuantizationRules();
absl::Span<const Rule> RecurrentRules();
absl::Span<const Rule> TextRules();

// Whether `node` should be decomposed.
bool Lacks(Target target, const Node& node, const Magnified& magnified);

// Exports a node other than `const`, `if` and `while`, or refuses it.
Refs ApplyRule(Op op);

// The rule for a `gather` with batch axes, which suits any other too.
Refs GatherByCoordinates(const Op& op);

// `buffer` after the `put` of each of the `rows`, of which there is at least one, from row 0 on.
Ref PutRows(const Node& put, Ref buffer, Ref rows);

// A recurrent layer that a rule covers. With `avoids_empty`, it is always given lengths, and an
// RNN gets a further step that does not run.
Refs ExportRecurrence(const Op& op, bool avoids_empty);

inline bool OfIntegers(const Node& node) { return IsInteger(node.operand(0).dtype()); }

// Those of `axes` along which a tensor of this type may be empty.
Ints MaybeEmpty(const Type& type, Ints axes);

}  // namespace inlet::onnx

#endif  // INLET_TOOLS_ONNX_RULES_H_

#ifndef INLET_TOOLS_STABLEHLO_RULES_H_
#define INLET_TOOLS_STABLEHLO_RULES_H_

#include <optional>
#include <string_view>

#include "absl/types/span.h"
#include "ops/core/ops.h"
#include "tools/stablehlo/writer.h"

namespace inlet::stablehlo {

// How to write the nodes of one core operator with one result, which is not empty. A node that no
// rule covers is decomposed.
struct Rule {
  const OpDef* op;  // Null leaves the choice to `covers`.
  // The result may have a wider dtype than the node's.
  Ref (*write)(Writer& w, const Node& node);
  // Null means all nodes.
  bool (*covers)(const Node& node) = nullptr;
};

absl::Span<const Rule> ElementwiseRules();
absl::Span<const Rule> MovementRules();
absl::Span<const Rule> AxisRules();
absl::Span<const Rule> NetworkRules();

Refs WriteTopK(Writer& w, const Node& node);

// A 16-bit float as float32, in which core adds and multiplies many of them.
Ref Precise(Writer& w, Value x);

// What `reduce_window` and `convolution` take, with an entry for each axis that they slide along.
struct Sliding {
  Ints strides, dilations, low, high;

  static Sliding Plain(int rank) { return {Ints(rank, 1), Ints(rank, 1), Ints(rank), Ints(rank)}; }
  // The strides and the padding.
  std::string Text() const;
};
Ref ReduceWindow(Writer& w, std::string_view op, const Ref& x, const Ref& initial, const Ints& size,
                 const Sliding& sliding, const Shape& result);

}  // namespace inlet::stablehlo

#endif  // INLET_TOOLS_STABLEHLO_RULES_H_

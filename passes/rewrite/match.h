#ifndef INLET_PASSES_REWRITE_MATCH_H_
#define INLET_PASSES_REWRITE_MATCH_H_

#include <initializer_list>
#include <optional>
#include <string_view>

#include "ir/graph.h"
#include "ops/core/builder.h"

// Questions that many patterns ask, and what they often build.
namespace inlet {

// The node that computes `value`, if it lies in `region` and nothing else uses the value. Only such
// a node can be fused into its user without computing it twice, or more often.
Node* FusibleProducer(Value value, const Region& region);

bool IsAnyOf(const Node& node, std::initializer_list<const OpDef*> ops);

// Whether `node` is a reshape, squeeze or expand_dims: the same elements under another shape.
bool IsView(const Node* node);

// Whether neither `node` nor anything in its regions has an effect or is nondeterministic.
bool IsPure(const Node& node);

// Whether `node` is a pure operator without regions, on nothing but constants. A
// `dequantize` is never folded.
bool IsFoldable(const Node& node);

// Whether `value` is defined in one of the regions of `owner`.
bool IsDefinedInside(Value value, const Node& owner);

bool SameDims(Value a, Value b);

// The operand of a view; any other value as it is.
Value BeforeView(Value value);

// The number that all elements hold, of a constant or its broadcast. It reads no large weights.
std::optional<double> UniformValue(Value value);

// The content of `value`, if every element is known.
const Dims* FullContent(Value value);

// A copy of `node` with another first operand, and with other attributes if there are any.
Value Rebuild(core::Builder& builder, const Node& node, Value first,
              const Attributes& changes = {});

Ints InversePermutation(const Ints& permutation);

// Transposes `x`; or, if that is itself transposed, its source.
Value TransposeOnce(core::Builder& builder, Value x, Ints permutation);

}  // namespace inlet

#endif  // INLET_PASSES_REWRITE_MATCH_H_

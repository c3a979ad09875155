#ifndef INLET_TOOLS_ONNX_NODES_H_
#define INLET_TOOLS_ONNX_NODES_H_

#include <concepts>
#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "ops/idioms/idioms.h"
#include "tools/onnx/graph_writer.h"

// Adds ONNX nodes to the graph of their inputs. Formulas belong in passes/decompose, where the
// evaluator tests them; the helpers here only hide how ONNX spells an operator in each opset.
namespace inlet::onnx {

inline constexpr int64_t kEnd = std::numeric_limits<int64_t>::max();

// A value, an int64 vector, or a scalar of the operator's dtype (else int64).
struct NodeInput {
  // NOLINTBEGIN(google-explicit-constructor)
  NodeInput(Ref value) : held(value) {}
  NodeInput(Ints vector) : held(std::move(vector)) {}
  NodeInput(double number) : held(number) {}
  template <std::integral T>
  NodeInput(T number) : held(static_cast<int64_t>(number)) {}
  // NOLINTEND(google-explicit-constructor)

  std::variant<Ref, Ints, int64_t, double> held;
};
using NodeInputs = std::vector<NodeInput>;

// At least one input is a value. Emit gives the first output.
Refs EmitAll(std::string_view op, const NodeInputs& inputs, const Attributes& attributes = {});
Ref Emit(std::string_view op, const NodeInputs& inputs, const Attributes& attributes = {});

// Constants. A scalar has the dtype of `x`.
Ref Like(Ref x, const NodeInput& constant);
Ref Lowest(Ref x);
Ref Highest(Ref x);

Ref Cast(Ref x, DType dtype);
// Max and Min, also where the target lacks them for an integer dtype.
Ref Larger(Ref x, const NodeInput& y);
Ref Smaller(Ref x, const NodeInput& y);
// Of the axes from `begin` up to `end`. It is a constant if `type`, that of `x`, tells it.
Ref ShapeOf(Ref x, const Type& type = {}, int64_t begin = 0, int64_t end = kEnd);
Ref Squeeze(Ref x, const Ints& axes);
Ref Unsqueeze(Ref x, const Ints& axes);
Ref Transpose(Ref x, const Ints& permutation);
Ref MoveAxis(Ref x, int rank, int64_t from, int64_t to);
Ref Concat(const NodeInputs& parts, int64_t axis = 0);
Ref Gather(Ref x, const NodeInput& indices, int64_t axis = 0);
// `filler` may be null, for zeros or empty strings.
Ref Pad(Ref x, Ref pads, Ref filler = {}, const Attributes& attributes = {});
Ref Reduce(std::string_view op, Ref x, const Ints& axes, bool keep_dims = false);

using idioms::Sequence;

}  // namespace inlet::onnx

#endif  // INLET_TOOLS_ONNX_NODES_H_

#ifndef INLET_TOOLS_STABLEHLO_WRITER_H_
#define INLET_TOOLS_STABLEHLO_WRITER_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/graph.h"
#include "support/sink.h"
#include "tools/stablehlo/syntax.h"

namespace inlet::stablehlo {

// A value of the MLIR function, such as %7.
struct Ref : TensorType {
  int64_t number = -1;

  std::string name() const { return absl::StrCat("%", number); }
};
using Refs = std::vector<Ref>;
using TensorTypes = std::vector<TensorType>;

// A region of an operation.
struct Block {
  TensorTypes arguments;
  std::function<Refs(const Refs& arguments)> write;
};

// Writes the operations of one function as they come, in MLIR's generic syntax.
class Writer {
 public:
  // `delicate` is what FindDelicateValues gives.
  Writer(Sink& sink, const absl::flat_hash_set<Value>& delicate)
      : sink_(sink), delicate_(delicate) {}

  // The location of what is written next. Once it is fixed, it stays.
  void set_origin(Origin origin);
  void FixLocation(std::string_view name);

  Ref NewRef(const TensorType& type) { return {type, ref_count_++}; }
  void Bind(Value value, Ref ref) { bound_[value] = std::move(ref); }
  // What stands for `value`. A constant is written when it is first used.
  Ref Use(Value value);
  Refs UseAll(absl::Span<const Value> values);

  // `op` is an operation of StableHLO, unless it names its dialect.
  Refs ApplyMany(std::string_view op, const Refs& operands, const TensorTypes& results,
                 std::string_view attributes = "", const std::vector<Block>& regions = {});
  Ref Apply(std::string_view op, const Refs& operands, const TensorType& result,
            std::string_view attributes = "", const std::vector<Block>& regions = {}) {
    return ApplyMany(op, operands, {result}, attributes, regions)[0];
  }
  // For an operation whose result has the type of its last operand.
  Ref Map(std::string_view op, const Refs& operands) {
    return Apply(op, operands, operands.back());
  }

  // The operands from which `result` is computed. If it is delicate, they pass through a barrier,
  // so that no compiler rearranges the arithmetic.
  Refs Shield(const Refs& operands, Value result);

  // A tensor that the block or one around it already has is not written again.
  Ref Constant(const Tensor& tensor);
  Ref Full(const TensorType& type, double element);

  // These five write nothing if they would change nothing.
  Ref Convert(const Ref& x, DType dtype);
  Ref Reshape(const Ref& x, const Shape& shape);
  Ref Broadcast(const Ref& x, const Shape& shape);  // As NumPy does.
  Ref Transpose(const Ref& x, const Ints& permutation);
  Ref Reverse(const Ref& x, const Ints& axes);
  // Axis i of `x` becomes axis `axes[i]`.
  Ref BroadcastInDim(const Ref& x, const Shape& shape, const Ints& axes);
  // The strides are positive.
  Ref Slice(const Ref& x, const Shape& starts, const Shape& limits, const Shape& strides);
  // A negative amount removes elements.
  Ref Pad(const Ref& x, const Ref& element, const Ints& low, const Ints& high);
  Ref Iota(const TensorType& type, int64_t axis);
  // `direction` is EQ, NE, LT, LE, GT or GE.
  Ref Compare(std::string_view direction, const Ref& x, const Ref& y);
  // A region that applies `op` to two scalars.
  Block Combiner(std::string_view op, DType dtype);

 private:
  void WriteBlock(const Block& block);
  Ref WriteConstant(const Tensor& tensor);
  std::string Indent() const { return std::string(2 * constants_.size(), ' '); }

  Sink& sink_;
  const absl::flat_hash_set<Value>& delicate_;
  std::string location_ = "loc(unknown)";
  bool is_location_fixed_ = false;
  int64_t ref_count_ = 0;
  absl::flat_hash_map<Value, Ref> bound_;
  // For each open block, from the function's own inwards.
  std::vector<absl::flat_hash_map<std::string, Ref>> constants_{1};
};

// Whether `tensor` is worth writing only once in a function, whichever blocks use it.
inline bool IsWeight(const Tensor& tensor) { return tensor.bytes().size() > 256; }

}  // namespace inlet::stablehlo

#endif  // INLET_TOOLS_STABLEHLO_WRITER_H_

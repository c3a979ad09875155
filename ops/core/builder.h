#ifndef INLET_OPS_CORE_BUILDER_H_
#define INLET_OPS_CORE_BUILDER_H_

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "ir/builder.h"
#include "ops/core/ops.h"
#include "ops/core/window.h"

namespace inlet::core {

// NOLINTBEGIN(google-explicit-constructor): the conversions are what lets a lowering be a formula.

// A value, or a number or dimension that takes the dtype of the values beside it (else int64 for
// integers and dimensions, float32 for floats, bool for bools).
struct Operand {
  Operand(Value value) : held(value) {}
  Operand(Dim dim) : held(dim) {}
  Operand(bool flag) : held(flag) {}
  Operand(double number) : held(number) {}
  template <std::integral T>
  Operand(T number) : held(static_cast<int64_t>(number)) {}

  std::variant<Value, Dim, bool, int64_t, double> held;
};

// An int64 vector: one integer value of rank 1, or a list of integers, dimensions and integer
// values of rank 0 or 1, end to end. `{x.dim(0), -1}` and `{sizes, 3}` are both Sizes.
struct Sizes {
  Sizes() = default;
  Sizes(Value vector) : parts{vector} {}
  Sizes(std::initializer_list<Operand> list) : parts(list) {}
  Sizes(std::vector<Operand> list) : parts(std::move(list)) {}
  Sizes(const Dims& dims) : parts(dims.begin(), dims.end()) {}
  Sizes(const Ints& ints) : parts(ints.begin(), ints.end()) {}

  std::vector<Operand> parts;
};

// NOLINTEND(google-explicit-constructor)

// A slice bound beyond the end of any axis; its negative lies before the start.
inline constexpr int64_t kToEnd = int64_t{1} << 60;

// Builds core nodes by name. Here an axis may be negative, and an integer operand may have any
// integer dtype; the nodes get non-negative axes and int64 sizes. What would change nothing (a cast
// to the same dtype, a reshape to the same shape) adds no node.
//
// docs/core.md defines each operator, and the comments here say only what a caller needs. A
// `Choice` is an enumerator or its spelling: `Reduce(ReduceKind::kSum, x, {0})` or `Reduce("sum",
// x, {0})`.
class Builder : public inlet::Builder {
 public:
  using inlet::Builder::Builder;

  // Constants and sizes.
  Value Scalar(Operand number, DType dtype);  // A value is cast. As a string, 0 is "".
  Value Text(std::string_view text);          // A scalar string.
  Value Vector(const Sizes& sizes);
  Value Lowest(DType dtype);  // -inf for floats.
  Value Highest(DType dtype);
  Value Full(const Sizes& shape, Operand element, DType dtype);
  Value FullLike(Value x, Operand element);
  // The int64 scalar that `dim` is at run time, computed from its symbols' definitions.
  Value Materialize(Dim dim);
  bool CanMaterialize(Dim dim) const;

  // Questions. Each fails, and gives something harmless, if the answer is not known.
  int Rank(Value x);  // The error names the input whose shape would tell.
  int Axis(int64_t axis, int rank);
  Ints ConstantInts(Value x, std::string_view what);
  int64_t ConstantInt(Value x, std::string_view what);
  // The elements of a tensor of static shape, as scalars.
  Values Elements(Value x);

  // Element-wise, with NumPy's broadcasting.
  Value Unary(const OpDef& op, Value x) { return Apply1(op, {x}); }
  Value Binary(const OpDef& op, Operand x, Operand y);
  Value Abs(Value x) { return Unary(kAbs, x); }  // Of a complex number: real.
  Value Neg(Value x) { return Unary(kNeg, x); }
  Value Sign(Value x) { return Unary(kSign, x); }
  Value Floor(Value x) { return Unary(kFloor, x); }
  Value Ceil(Value x) { return Unary(kCeil, x); }
  Value Round(Value x) { return Unary(kRound, x); }  // Halves go to even.
  Value Exp(Value x) { return Unary(kExp, x); }
  Value Expm1(Value x) { return Unary(kExpm1, x); }
  Value Log(Value x) { return Unary(kLog, x); }
  Value Log1p(Value x) { return Unary(kLog1p, x); }
  Value Sqrt(Value x) { return Unary(kSqrt, x); }
  Value Rsqrt(Value x) { return Unary(kRsqrt, x); }
  Value Sin(Value x) { return Unary(kSin, x); }
  Value Cos(Value x) { return Unary(kCos, x); }
  Value Tanh(Value x) { return Unary(kTanh, x); }
  Value Erf(Value x) { return Unary(kErf, x); }
  Value Sigmoid(Value x) { return Unary(kSigmoid, x); }
  Value Relu(Value x) { return Unary(kRelu, x); }
  Value Not(Value x) { return Unary(kNot, x); }  // not, and, or, xor: logical or bitwise.
  Value Real(Value x) { return Unary(kReal, x); }
  Value Imag(Value x) { return Unary(kImag, x); }
  Value Add(Operand x, Operand y) { return Binary(kAdd, x, y); }
  Value Sub(Operand x, Operand y) { return Binary(kSub, x, y); }
  Value Mul(Operand x, Operand y) { return Binary(kMul, x, y); }
  Value Div(Operand x, Operand y) { return Binary(kDiv, x, y); }  // Integers truncate.
  Value Rem(Operand x, Operand y) { return Binary(kRem, x, y); }  // With the sign of x.
  Value FloorDiv(Operand x, Operand y) { return Binary(kFloorDiv, x, y); }
  Value Mod(Operand x, Operand y) { return Binary(kMod, x, y); }  // With the sign of y.
  Value Pow(Operand x, Operand y) { return Binary(kPow, x, y); }
  Value Max(Operand x, Operand y) { return Binary(kMax, x, y); }  // NaN wins, as in Min.
  Value Min(Operand x, Operand y) { return Binary(kMin, x, y); }
  Value And(Operand x, Operand y) { return Binary(kAnd, x, y); }
  Value Or(Operand x, Operand y) { return Binary(kOr, x, y); }
  Value Complex(Operand x, Operand y) { return Binary(kComplex, x, y); }
  Value Eq(Operand x, Operand y) { return Binary(kEq, x, y); }
  Value Ne(Operand x, Operand y) { return Binary(kNe, x, y); }
  Value Lt(Operand x, Operand y) { return Binary(kLt, x, y); }
  Value Le(Operand x, Operand y) { return Binary(kLe, x, y); }
  Value Gt(Operand x, Operand y) { return Binary(kLt, y, x); }
  Value Ge(Operand x, Operand y) { return Binary(kLe, y, x); }
  Value Square(Value x) { return Mul(x, x); }
  Value Select(Value condition, Operand on_true, Operand on_false);
  Value Clamp(Value x, Operand low, Operand high);  // min(max(x, low), high).
  Value Cast(Value x, DType dtype);
  // clamp(round(x / scale) + zero_point, low, high) as `dtype`. The three values are floats of one
  // dtype.
  Value Quantize(Value x, Value scale, Value zero_point, DType dtype, int64_t low, int64_t high,
                 Choice<Rounding> rounding);
  // (x - zero_point) * scale, in the float dtype of those two.
  Value Dequantize(Value x, Value scale, Value zero_point);

  // Shapes and data movement.
  Value ShapeOf(Value x);                          // int64.
  Value EnsureShape(Value x, const Sizes& shape);  // Checked at run time; -1 is any size.
  Value EnsureRank(Value x, int rank);             // EnsureShape with every size -1.
  Value Reshape(Value x, const Sizes& shape);      // One size may be -1; 0 is a size.
  Value Squeeze(Value x, const Ints& axes);        // Removes these axes of size 1.
  Value ExpandDims(Value x, const Ints& axes);     // The axes are those of the result.
  Value Bitcast(Value x, DType dtype);             // May add or drop a last axis.
  Value Transpose(Value x, const Ints& permutation);
  Value MoveAxis(Value x, int64_t from, int64_t to);
  Value Broadcast(Value x, const Sizes& shape);  // To exactly `shape`. A constant becomes a splat.
  Value Concat(absl::Span<const Value> values, int64_t axis);
  Value Stack(absl::Span<const Value> values, int64_t axis);
  // Python's x[start:stop:step] along each of `axes`: negative bounds count from the end, and all
  // are clamped. Empty `steps` means ones.
  Value Slice(Value x, const Ints& axes, const Sizes& starts, const Sizes& stops,
              const Sizes& steps = {});
  Value SliceAxis(Value x, int64_t axis, Operand start, Operand stop, Operand step = 1);
  Value Reverse(Value x, const Ints& axes);            // A slice.
  Values Split(Value x, int64_t axis, int64_t parts);  // Equal parts; `parts` values even on error.
  // `low` and `high` have a non-negative entry for each axis. MirrorPad takes the modes "reflect"
  // and "symmetric".
  Value Pad(Value x, const Sizes& low, const Sizes& high, Operand element = 0);
  Value MirrorPad(Value x, const Sizes& low, const Sizes& high, Choice<PadMode> mode);
  Value Tile(Value x, const Sizes& multiples);
  Value Iota(Operand size);  // int64 [0, 1, ..., size - 1]; the operand is a scalar.

  // Indexing. Indices are int32 or int64, and one that is negative or too large is an error.
  Value Gather(Value x, Operand indices, int64_t axis = 0, int64_t batch_dims = 0);
  Value GatherNd(Value x, Value indices);
  // Applies the updates in order.
  Value ScatterNd(Value x, Value indices, Value updates, Choice<Combine> combine);
  // Replaces row `index` (an int64 scalar) of `buffer` by `element`, padded with zeros to the row's
  // shape. The other axes first grow, with zeros, to fit the element; axis 0 too if `grow`.
  Value Put(Value buffer, Value index, Value element, bool grow);
  Value NonZero(Value x);  // int64 [count, rank] for a bool x, in row-major order.

  // Along axes. If `axes` is empty, nothing is reduced.
  Value Reduce(Choice<ReduceKind> kind, Value x, const Ints& axes, bool keep_dims = false);
  Value ReduceAll(Choice<ReduceKind> kind, Value x);  // To a scalar, from any rank.
  // The int64 index of the first largest or smallest element.
  Value ArgReduce(Choice<ArgReduceKind> kind, Value x, int64_t axis);
  // Running sums or products.
  Value Cumulate(Choice<CumulateKind> kind, Value x, int64_t axis, bool exclusive = false,
                 bool reverse = false);
  Value Softmax(Value x, int64_t axis = -1);
  Value LogSoftmax(Value x, int64_t axis = -1);
  // Along the last axis, descending, the first of equals first.
  struct Ranking {
    Value values, indices;
  };
  Ranking TopK(Value x, Operand k);
  // Of a vector, in order of first appearance; x = values[indices]. int64 indices and counts.
  struct Distinct {
    Value values, indices, counts;
  };
  Distinct Unique(Value x);
  // int64 [b, m]: where each of values [b, m] would go in its row of sorted [b, n].
  Value SearchSorted(Value sorted, Value values, bool right);

  // Networks and signals. MatMul takes ranks of at least 2, and its batch axes broadcast.
  Value MatMul(Value a, Value b, bool transpose_a = false, bool transpose_b = false);
  // `bias` is a vector, or null for none.
  Value Conv(Value feature, Value filter, const Window& window, int64_t groups = 1, Value bias = {},
             FilterLayout filter_layout = FilterLayout::kSpatialFirst);
  // The gradient of Conv, with the same filter and attributes, with respect to a feature of the
  // spatial `sizes`.
  Value ConvTranspose(Value feature, Value filter, const Sizes& sizes, const Window& window,
                      int64_t groups = 1, Value bias = {},
                      FilterLayout filter_layout = FilterLayout::kSpatialFirst);
  // Padding is never selected as a maximum, nor counted in an average.
  Value Pool(Choice<PoolKind> kind, Value feature, const Ints& size, const Window& window);
  // Of rank 4, to [height, width], as TensorFlow does. Only "nearest" takes other than floats.
  Value Resize(Value x, const Sizes& sizes, Choice<ResizeMethod> method,
               Choice<Coordinates> coordinates, bool channels_first = false);
  // Along one axis. The kinds are "forward" and "inverse" (scaled by 1/n) of complex numbers;
  // "real", from n reals to n/2+1 bins; "inverse_real", from length/2+1 bins to `length` reals.
  Value Fft(Choice<FftKind> kind, Value x, int64_t axis, Value length = {});
  // Greedy non-max suppression of boxes [n, 4] by scores [n], as TensorFlow does. The rest are
  // scalar operands: int64, then the scores' dtype. With `sigma`, it is the soft kind.
  struct Selection {
    Value indices, scores;  // int64 [k] and [k].
  };
  Selection Nms(Value boxes, Value scores, Value max_count, Value iou_threshold,
                Value score_threshold, Value sigma = {});

  // Structure. Random gives floats, which are "uniform" in [0, 1) or "normal".
  Value Random(Choice<Distribution> distribution, const Sizes& shape, DType dtype);
  // Stops the run with `message` unless the bool scalar holds. No results. Adds nothing if
  // `condition` is the constant true.
  void Assert(Value condition, std::string_view message);

  using Body = absl::FunctionRef<Values(absl::Span<const Value> arguments)>;
  // A named function of `operands`, whose meaning is the region that `body` builds with this
  // builder. If all operands are constants, the body is built in place instead.
  Values Composite(std::string_view name, absl::Span<const Value> operands, Attributes attributes,
                   Body body);
  Value Composite(std::string_view name, Value x, Attributes attributes,
                  absl::FunctionRef<Value(Value)> body);
  // `condition` is a bool scalar. If it is a constant, only its branch is built, in place.
  Values If(Value condition, absl::FunctionRef<Values()> on_true,
            absl::FunctionRef<Values()> on_false);
  // Both functions take the current values: `condition` gives a bool scalar, and `body` the next
  // values. If those have other shapes, `body` is built again, for types that cover both.
  Values While(absl::Span<const Value> initial,
               absl::FunctionRef<Value(absl::Span<const Value>)> condition, Body body);
  // An operator that core does not define. A CustomOp's type rule overrides `results`.
  Values Call(std::string_view callee, absl::Span<const Value> operands, Attributes attributes,
              absl::Span<const Type> results);
};

}  // namespace inlet::core

#endif  // INLET_OPS_CORE_BUILDER_H_

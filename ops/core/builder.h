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
class Builder : public inlet::Builder {
 public:
  using inlet::Builder::Builder;

  // Constants and sizes.
  Value Scalar(Operand number, DType dtype);  // A value is cast.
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
  Value Cast(Value x, DType dtype);                 // {dtype}.
  // clamp(round(x / scale) + zero_point, low, high) as `dtype`. {dtype, low, high, rounding}, which
  // is "half_even", "half_away" or "half_up". The three operands are floats of one dtype.
  Value Quantize(Value x, Value scale, Value zero_point, DType dtype, int64_t low, int64_t high,
                 std::string_view rounding);
  // (x - zero_point) * scale, in the float dtype of those two.
  Value Dequantize(Value x, Value scale, Value zero_point);

  // Shapes and data movement.
  Value ShapeOf(Value x);                             // int64.
  Value EnsureShape(Value x, const Sizes& shape);     // Checked at run time; -1 is any size.
  Value EnsureRank(Value x, int rank);                // EnsureShape with every size -1.
  Value Reshape(Value x, const Sizes& shape);         // One size may be -1; 0 is a size.
  Value Squeeze(Value x, const Ints& axes);           // {axes}, ascending.
  Value ExpandDims(Value x, const Ints& axes);        // {axes} of the result, ascending.
  Value Bitcast(Value x, DType dtype);                // {dtype}; may add or drop a last axis.
  Value Transpose(Value x, const Ints& permutation);  // {permutation}.
  Value MoveAxis(Value x, int64_t from, int64_t to);
  Value Broadcast(Value x, const Sizes& shape);  // To exactly `shape`. A constant becomes a splat.
  Value Concat(absl::Span<const Value> values, int64_t axis);  // {axis}.
  Value Stack(absl::Span<const Value> values, int64_t axis);
  // Python's x[start:stop:step] along each of {axes}: negative bounds count from the end, and all
  // are clamped. Operands: x, starts, stops, steps. Empty `steps` means ones.
  Value Slice(Value x, const Ints& axes, const Sizes& starts, const Sizes& stops,
              const Sizes& steps = {});
  Value SliceAxis(Value x, int64_t axis, Operand start, Operand stop, Operand step = 1);
  Value Reverse(Value x, const Ints& axes);            // A slice.
  Values Split(Value x, int64_t axis, int64_t parts);  // Equal parts; `parts` values even on error.
  // Operands: x, low, high (one non-negative entry for each axis), and a scalar for the {mode}
  // "constant"; the other modes are "reflect" and "symmetric".
  Value Pad(Value x, const Sizes& low, const Sizes& high, Operand element = 0);
  Value MirrorPad(Value x, const Sizes& low, const Sizes& high, std::string_view mode);
  Value Tile(Value x, const Sizes& multiples);
  Value Iota(Operand size);  // int64 [0, 1, ..., size - 1]; the operand is a scalar.

  // Indexing. Indices are int32 or int64, and one that is negative or too large is an error.
  Value Gather(Value x, Operand indices, int64_t axis = 0, int64_t batch_dims = 0);
  Value GatherNd(Value x, Value indices);
  // Applies the updates in order. {combine}: "replace", "add", "mul", "min" or "max".
  Value ScatterNd(Value x, Value indices, Value updates, std::string_view combine);
  // Replaces row `index` (an int64 scalar) of `buffer` by `element`, padded with zeros to the row's
  // shape. The other axes first grow, with zeros, to fit the element; axis 0 too if {grow}.
  Value Put(Value buffer, Value index, Value element, bool grow);
  Value NonZero(Value x);  // int64 [count, rank] for a bool x, in row-major order.

  // Along axes. {kind, axes, keep_dims}; kind is "sum", "prod", "mean", "max", "min", "any" or
  // "all". No axes reduce nothing.
  Value Reduce(std::string_view kind, Value x, const Ints& axes, bool keep_dims = false);
  Value ReduceAll(std::string_view kind, Value x);  // To a scalar, from any rank.
  // int64; the first of equals. {kind, axis}: "max" or "min".
  Value ArgReduce(std::string_view kind, Value x, int64_t axis);
  // {kind, axis, exclusive, reverse}: "sum" or "prod".
  Value Cumulate(std::string_view kind, Value x, int64_t axis, bool exclusive = false,
                 bool reverse = false);
  Value Softmax(Value x, int64_t axis = -1);  // {axis}.
  Value LogSoftmax(Value x, int64_t axis = -1);
  // Along the last axis, descending, the first of equals first. `k` is an int64 scalar operand.
  struct Ranking {
    Value values, indices;
  };
  Ranking TopK(Value x, Operand k);
  // Of a vector, in order of first appearance; x = values[indices]. int64 indices and counts.
  struct Distinct {
    Value values, indices, counts;
  };
  Distinct Unique(Value x);
  // int64 [b, m]: where each of values [b, m] would go in its row of sorted [b, n]. {right}.
  Value SearchSorted(Value sorted, Value values, bool right);

  // Networks and signals. Ranks of at least 2; batch axes broadcast. {transpose_a, transpose_b}.
  Value MatMul(Value a, Value b, bool transpose_a = false, bool transpose_b = false);
  // Operands: feature, filter, bias? (a vector). Window's attributes and {groups, filter_layout}.
  Value Conv(Value feature, Value filter, const Window& window, int64_t groups = 1, Value bias = {},
             FilterLayout filter_layout = FilterLayout::kSpatialFirst);
  // The gradient of Conv, with the same filter and attributes, with respect to a feature of the
  // spatial `sizes`. Operands: feature, filter, sizes, bias?.
  Value ConvTranspose(Value feature, Value filter, const Sizes& sizes, const Window& window,
                      int64_t groups = 1, Value bias = {},
                      FilterLayout filter_layout = FilterLayout::kSpatialFirst);
  // Window's attributes and {kind, size}: "max" or "avg". Padding is never selected or counted.
  Value Pool(std::string_view kind, Value feature, const Ints& size, const Window& window);
  // Of rank 4, to [height, width], as TensorFlow does. {layout, method, coordinates}: "nearest",
  // "linear" or "cubic" (floats only but the first); "asymmetric", "align_corners" or "half_pixel".
  Value Resize(Value x, const Sizes& sizes, std::string_view method, std::string_view coordinates,
               bool channels_first = false);
  // Along one axis. {kind, axis}: "forward" and "inverse" (scaled by 1/n) of complex numbers;
  // "real", from n reals to n/2+1 bins; "inverse_real", from length/2+1 bins to `length` reals,
  // which is its second operand, an int64 scalar.
  Value Fft(std::string_view kind, Value x, int64_t axis, Value length = {});
  // Greedy non-max suppression of boxes [n, 4] by scores [n], as TensorFlow does. The rest are
  // scalar operands: int64, then the scores' dtype. With `sigma`, it is the soft kind.
  struct Selection {
    Value indices, scores;  // int64 [k] and [k].
  };
  Selection Nms(Value boxes, Value scores, Value max_count, Value iou_threshold,
                Value score_threshold, Value sigma = {});

  // Structure. {dtype, distribution}: floats, "uniform" in [0, 1) or "normal".
  Value Random(std::string_view distribution, const Sizes& shape, DType dtype);
  // Stops the run with {message} unless the bool scalar holds. No results. Adds nothing if
  // `condition` is the constant true.
  void Assert(Value condition, std::string_view message);

  using Body = absl::FunctionRef<Values(absl::Span<const Value> arguments)>;
  // A named function of `operands`, with {name} beside `attributes`, whose meaning is the region
  // that `body` builds with this builder. Of constants, it is just that body.
  Values Composite(std::string_view name, absl::Span<const Value> operands, Attributes attributes,
                   Body body);
  Value Composite(std::string_view name, Value x, Attributes attributes,
                  absl::FunctionRef<Value(Value)> body);
  // Operand: a bool scalar. Regions: then, else, without arguments. A constant picks its branch.
  Values If(Value condition, absl::FunctionRef<Values()> on_true,
            absl::FunctionRef<Values()> on_false);
  // Operands: the initial values. Regions: condition, which gives a bool scalar, and body, which
  // gives the next values; both take the current ones. `body` is called again, with wider types,
  // until they hold.
  Values While(absl::Span<const Value> initial,
               absl::FunctionRef<Value(absl::Span<const Value>)> condition, Body body);
  // Opaque: {callee} beside `attributes`. A registered callee's type rule overrides `results`.
  Values Call(std::string_view callee, absl::Span<const Value> operands, Attributes attributes,
              absl::Span<const Type> results);
};

}  // namespace inlet::core

#endif  // INLET_OPS_CORE_BUILDER_H_

#include "tools/onnx/formulas.h"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "tools/onnx/kernels.h"

namespace inlet::onnx {
namespace {

Ref ValueOf(const Term& term) {
  const Ref* value = std::get_if<Ref>(&term.held);
  return value != nullptr ? *value : Ref();
}

Ref Resolve(Emitter& emitter, const Term& term, DType dtype) {
  if (const auto* vector = std::get_if<Ints>(&term.held)) {
    return emitter.Constant(Tensor::FromInts(DType::kInt64, {std::ssize(*vector)}, *vector));
  }
  if (const auto* integer = std::get_if<int64_t>(&term.held)) {
    return emitter.Constant(Tensor::FromInts(dtype, {}, {*integer}));
  }
  if (const auto* number = std::get_if<double>(&term.held)) {
    return emitter.Constant(Tensor::FromDoubles(dtype, {}, {*number}));
  }
  return ValueOf(term);
}

Ref Logic(std::string_view op, Ref x, const Term& y) {
  return Apply(x.dtype() == DType::kBool ? std::string(op) : "Bitwise" + std::string(op), {x, y});
}

bool Runs(std::string_view op, Ref x) { return Kernel::Of(op).Widen(x.dtype()) != DType::kUnknown; }

}  // namespace

Refs ApplyAll(std::string_view op, std::initializer_list<Term> inputs,
              const Attributes& attributes) {
  const Kernel& kernel = Kernel::Of(op);
  Ref any;
  DType dtype = DType::kInt64;
  for (size_t i = inputs.size(); i-- > 0;) {
    const Ref value = ValueOf(inputs.begin()[i]);
    if (value) any = value;
    if (value && kernel.IsTyped(i)) dtype = value.dtype();
  }
  Refs values;
  for (const Term& input : inputs) {
    const bool typed = kernel.IsTyped(values.size());
    values.push_back(Resolve(any.emitter(), input, typed ? dtype : DType::kInt64));
  }
  return any.emitter().Apply(op, std::move(values), attributes);
}

Ref Apply(std::string_view op, std::initializer_list<Term> inputs, const Attributes& attributes) {
  return ApplyAll(op, inputs, attributes)[0];
}

Ref Like(Ref x, const Term& number) { return Resolve(x.emitter(), number, x.dtype()); }

Ref Lowest(Ref x) {
  if (IsFloat(x.dtype())) return Like(x, -kInfinity);
  return Like(x, IsSigned(x.dtype()) ? ~(kEnd >> (64 - 8 * ByteSize(x.dtype()))) : 0);
}

Ref Highest(Ref x) {
  if (IsFloat(x.dtype())) return Like(x, kInfinity);
  return Like(x, IsSigned(x.dtype()) ? kEnd >> (64 - 8 * ByteSize(x.dtype())) : -1);
}

Ref Cast(Ref x, DType dtype) { return x.emitter().Cast(x, dtype); }

Ref Precise(Ref x) {
  return IsFloat(x.dtype()) && ByteSize(x.dtype()) == 2 ? Cast(x, DType::kFloat32) : x;
}

Ref SignedOrder(Ref x) { return x.dtype() == DType::kUInt64 ? Cast(x, DType::kInt64) ^ ~kEnd : x; }

Ref operator+(const Term& x, const Term& y) { return Apply("Add", {x, y}); }
Ref operator-(const Term& x, const Term& y) { return Apply("Sub", {x, y}); }
Ref operator*(const Term& x, const Term& y) { return Apply("Mul", {x, y}); }
Ref operator/(const Term& x, const Term& y) { return Apply("Div", {x, y}); }
Ref operator<(const Term& x, const Term& y) { return Apply("Less", {x, y}); }
Ref operator<=(const Term& x, const Term& y) { return Apply("LessOrEqual", {x, y}); }
Ref operator>(const Term& x, const Term& y) { return y < x; }
Ref operator>=(const Term& x, const Term& y) { return y <= x; }
Ref operator-(Ref x) { return Apply("Neg", {x}); }
Ref operator~(Ref x) { return Apply(x.dtype() == DType::kBool ? "Not" : "BitwiseNot", {x}); }
Ref operator&(Ref x, const Term& y) { return Logic("And", x, y); }
Ref operator|(Ref x, const Term& y) { return Logic("Or", x, y); }
Ref operator^(Ref x, const Term& y) { return Logic("Xor", x, y); }

Ref operator<<(Ref x, const Term& bits) {
  return Apply("BitShift", {x, bits}, {{"direction", "LEFT"}});
}

Ref operator>>(Ref x, const Term& bits) {
  return Apply("BitShift", {x, bits}, {{"direction", "RIGHT"}});
}

Ref Equal(Ref x, const Term& y) { return Apply("Equal", {x, y}); }

Ref Where(Ref condition, const Term& on_true, const Term& on_false) {
  return Apply("Where", {condition, on_true, on_false});
}

Ref Max(Ref x, const Term& y) { return Runs("Max", x) ? Apply("Max", {x, y}) : Where(x < y, y, x); }
Ref Min(Ref x, const Term& y) { return Runs("Min", x) ? Apply("Min", {x, y}) : Where(y < x, y, x); }
Ref Abs(Ref x) { return Apply("Abs", {x}); }
Ref Floor(Ref x) { return Apply("Floor", {x}); }
Ref Exp(Ref x) { return Apply("Exp", {x}); }
Ref Log(Ref x) { return Apply("Log", {x}); }
Ref Sqrt(Ref x) { return Apply("Sqrt", {x}); }
Ref Sin(Ref x) { return Apply("Sin", {x}); }

Ref Cos(Ref x) {
  if (Runs("Cos", x)) return Apply("Cos", {x});
  const Ref sine = Sin(x * 0.5);
  return 1 - 2 * sine * sine;
}

Ref Atan(Ref x) {
  if (Runs("Atan", x)) return Apply("Atan", {x});
  // One step of Newton's method doubles the digits of a float32.
  const Ref slope = Apply("Clip", {x, -1e30, 1e30});
  const Ref guess = Cast(Atan(Cast(slope, DType::kFloat32)), x.dtype());
  const Ref sine = Sin(guess), cosine = Cos(guess);
  return guess + (slope * cosine - sine) / (cosine + slope * sine);
}

Ref Atan2(Ref y, Ref x) {
  const Ref rise = Abs(y);
  const Ref run = Abs(x);
  // 0 / 0 and inf / inf have an angle too.
  const Ref slope = Where(Equal(rise, run), Cast(rise > 0, y.dtype()), rise / run);
  const Ref angle = Atan(slope);
  return Where(SignBit(x), std::numbers::pi - angle, angle) * Where(SignBit(y), Like(y, -1), 1);
}

Ref IsNan(Ref x) { return Apply("IsNaN", {x}); }
Ref IsInf(Ref x) { return Apply("IsInf", {x}); }
Ref NanOrZero(Ref x) { return Apply("Clip", {x, 0, 0}); }
Ref SignBit(Ref x) { return x + Apply("Reciprocal", {x}) < 0; }

Ref RoundHalfUp(Ref x) {
  const Ref whole = Floor(x);
  return whole + Cast(x - whole >= 0.5, x.dtype());
}

Ref Any(Ref x) {
  return Cast(Apply("ReduceMax", {Cast(x, DType::kUInt8)}, {{"keepdims", false}}), DType::kBool);
}

Ref ShapeOf(Ref x, const Type& type, int64_t begin, int64_t end) {
  Ints sizes;
  bool known = type.has_rank();
  for (int64_t axis = begin; known && axis < std::min<int64_t>(end, type.rank()); ++axis) {
    known = type.dim(axis).is_static();
    if (known) sizes.push_back(type.dim(axis).value());
  }
  if (known) return Like(x, sizes);
  Attributes bounds;
  if (begin != 0) bounds.Set("start", begin);
  if (end != kEnd) bounds.Set("end", end);
  return Apply("Shape", {x}, bounds);
}

Ref SizeOf(Ref x, const Type& type, int64_t axis) { return ShapeOf(x, type, axis, axis + 1); }

Ref Entries(Ref sizes, Ints places) {
  if (sizes.constant() == nullptr) return Gather(sizes, places);
  for (int64_t& place : places) place = sizes.constant()->IntAt(place);
  return Like(sizes, places);
}

Ref ToScalar(Ref x) {
  if (const Tensor* known = x.constant()) return x.emitter().Constant(known->Reshaped({}));
  return Apply("Squeeze", {x});
}

Ref Iota(Ref size) { return Apply("Range", {0, ToScalar(size), 1}); }

Ref Reshape(Ref x, const Term& shape) {
  const Ref sizes = Like(x, shape);
  const Tensor* known = sizes.constant();
  const bool no_zero = known != nullptr && std::ranges::count(known->ToInts(), 0) == 0;
  return Apply("Reshape", {x, sizes}, no_zero ? Attributes() : Attributes{{"allowzero", true}});
}

Ref Squeeze(Ref x, const Ints& axes) { return axes.empty() ? x : Apply("Squeeze", {x, axes}); }
Ref Unsqueeze(Ref x, const Ints& axes) { return axes.empty() ? x : Apply("Unsqueeze", {x, axes}); }

Ref Transpose(Ref x, const Ints& permutation) {
  return std::ranges::is_sorted(permutation) ? x : Apply("Transpose", {x}, {{"perm", permutation}});
}

Ref MoveAxis(Ref x, int rank, int64_t from, int64_t to) {
  Ints permutation = Sequence(0, rank);
  permutation.erase(permutation.begin() + from);
  permutation.insert(permutation.begin() + to, from);
  return Transpose(x, permutation);
}

Ref Concat(std::initializer_list<Term> parts, int64_t axis) {
  return Apply("Concat", parts, {{"axis", axis}});
}

Ref Slice(Ref x, int64_t axis, const Term& start, const Term& stop) {
  return Apply("Slice", {x, start, stop, Ints{axis}});
}

Ref Gather(Ref x, const Term& indices, int64_t axis) {
  return Apply("Gather", {x, indices}, {{"axis", axis}});
}

// Not by Pad's own `axes`, which onnxruntime overlooks when it moves a Transpose.
Ref Pad(Ref x, int rank, const Ints& axes, const Term& pads, const Term& element) {
  const int64_t count = std::ssize(axes);
  Ints sources(size_t{2} * rank, 2 * count);
  for (int64_t i = 0; i < count; ++i) {
    sources[axes[i]] = i;
    sources[rank + axes[i]] = count + i;
  }
  return Apply("Pad", {x, Entries(Concat({Like(x, pads), Ints{0}}), sources), element});
}

Ref PadTo(Ref x, Ref shape) {
  const Ref missing = shape - ShapeOf(x);
  return Apply("Pad", {x, Concat({missing * 0, missing})});
}

Ref Reduce(std::string_view op, Ref x, const Ints& axes, bool keep_dims) {
  return Apply(op, {x, axes}, {{"keepdims", keep_dims}});
}

Ints Sequence(int64_t begin, int64_t end) {
  Ints numbers(end - begin);
  std::iota(numbers.begin(), numbers.end(), begin);
  return numbers;
}

}  // namespace inlet::onnx

#include <algorithm>
#include <string_view>

#include "ops/host/ops.h"
#include "ops/tf/handle.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

constexpr std::string_view kBinary = "(x: T, y: T) -> (z: T)";
constexpr std::string_view kComparison = "(x: T, y: T) -> (z: bool)";

template <const OpDef& kOp>
Results Binary(Lowering& op) {
  return op.Binary(kOp, op.input(0), op.input(1));
}

Results Add(Lowering& op) {
  return op.result_dtype() == DType::kString ? Binary<host::kAppend>(op) : Binary<core::kAdd>(op);
}

INLET_TF_OP_WITH(Add, kBinary, Add);
INLET_TF_OP_WITH(AddV2, kBinary, Add);
INLET_TF_OP_WITH(Sub, kBinary, Binary<core::kSub>);
INLET_TF_OP_WITH(Mul, kBinary, Binary<core::kMul>);
INLET_TF_OP_WITH(Div, kBinary, Binary<core::kDiv>);
INLET_TF_OP_WITH(RealDiv, kBinary, Binary<core::kDiv>);
INLET_TF_OP_WITH(FloorDiv, kBinary, Binary<core::kFloorDiv>);
INLET_TF_OP_WITH(Mod, kBinary, Binary<core::kRem>);
INLET_TF_OP_WITH(TruncateMod, kBinary, Binary<core::kRem>);
INLET_TF_OP_WITH(FloorMod, kBinary, Binary<core::kMod>);
INLET_TF_OP_WITH(Pow, kBinary, Binary<core::kPow>);
INLET_TF_OP_WITH(Maximum, kBinary, Binary<core::kMax>);
INLET_TF_OP_WITH(BitwiseAnd, kBinary, Binary<core::kAnd>);
INLET_TF_OP_WITH(BitwiseOr, kBinary, Binary<core::kOr>);
INLET_TF_OP_WITH(BitwiseXor, kBinary, Binary<core::kXor>);
INLET_TF_OP_WITH(LeftShift, kBinary, Binary<core::kShiftLeft>);
INLET_TF_OP_WITH(RightShift, kBinary, Binary<core::kShiftRight>);
INLET_TF_OP_WITH(Atan2, "(y: T, x: T) -> (z: T)", Binary<core::kAtan2>);
INLET_TF_OP_WITH(LogicalAnd, "(x: bool, y: bool) -> (z: bool)", Binary<core::kAnd>);
INLET_TF_OP_WITH(LogicalOr, "(x: bool, y: bool) -> (z: bool)", Binary<core::kOr>);
INLET_TF_OP_WITH(Complex,
                 "(real: T, imag: T) -> (out: Tout) {T: type = float32, Tout: type = complex64}",
                 Binary<core::kComplex>);

INLET_TF_OP(Minimum, kBinary) {
  const Value x = op.input("x"), y = op.input("y");
  // tf.bincount fixes its size as min(n, max(n, ...)), and the shapes below it need to know.
  const Node* larger = y.DefinedBy(core::kMax);
  const bool is_x = larger != nullptr && x.rank() == 0 && y.rank() == 0 &&
                    ProvablyAtMost(ContentOf(x), ContentOf(larger->operand(0)));
  return is_x ? x : op.Min(x, y);
}

INLET_TF_OP(TruncateDiv, kBinary) {
  const Value quotient = op.Div(op.input("x"), op.input("y"));
  if (IsInteger(quotient.dtype())) return quotient;
  return op.Select(op.Lt(quotient, 0), op.Ceil(quotient), op.Floor(quotient));
}

INLET_TF_OP(SquaredDifference, kBinary) {
  const Value difference = op.Sub(op.input("x"), op.input("y"));
  return op.Mul(Conjugate(op, difference), difference);
}

// `result`, but 0 wherever the operand `name` is.
Value ZeroWith(Lowering& op, std::string_view name, Value result) {
  return op.Select(op.Eq(op.input(name), 0), 0, result);
}

INLET_TF_OP(DivNoNan, kBinary) { return ZeroWith(op, "y", op.Div(op.input("x"), op.input("y"))); }
INLET_TF_OP(MulNoNan, kBinary) { return ZeroWith(op, "y", op.Mul(op.input("x"), op.input("y"))); }
INLET_TF_OP(Xdivy, kBinary) { return ZeroWith(op, "x", op.Div(op.input("x"), op.input("y"))); }

INLET_TF_OP(Xlogy, kBinary) {
  return ZeroWith(op, "x", op.Mul(op.input("x"), op.Log(op.input("y"))));
}

INLET_TF_OP(Xlog1py, kBinary) {
  return ZeroWith(op, "x", op.Mul(op.input("x"), op.Log1p(op.input("y"))));
}

// Floats of one sign are ordered as their bits are.
INLET_TF_OP(NextAfter, "(x1: T, x2: T) -> (output: T) {T: type = float32}") {
  const Value x = op.input("x1"), target = op.input("x2");
  const Value bits = BitsOf(op, x);
  const Value outward = op.Eq(op.Gt(target, x), op.Gt(x, 0));
  const Value next = op.Bitcast(op.Select(outward, op.Add(bits, 1), op.Sub(bits, 1)), x.dtype());
  const Value tiniest = op.Bitcast(op.Scalar(1, bits.dtype()), x.dtype());
  const Value moved = op.Select(op.Eq(x, 0), op.Mul(op.Sign(target), tiniest), next);
  // Equal operands give the target, and a NaN gives NaN.
  return op.Select(op.Or(op.Lt(x, target), op.Gt(x, target)), moved, op.Max(target, x));
}

// Comparisons.

INLET_TF_OP_WITH(Less, kComparison, Binary<core::kLt>);
INLET_TF_OP_WITH(LessEqual, kComparison, Binary<core::kLe>);
INLET_TF_OP(Greater, kComparison) { return op.Gt(op.input("x"), op.input("y")); }
INLET_TF_OP(GreaterEqual, kComparison) { return op.Ge(op.input("x"), op.input("y")); }

bool CannotBroadcast(Value x, Value y) {
  for (int axis = -std::min(x.rank(), y.rank()); axis < 0 && x.rank() > 0; ++axis) {
    if (Broadcast(x.dim(axis), y.dim(axis)).is_unknown()) return true;
  }
  return false;
}

Value Equality(Lowering& op, bool equal) {
  const Value x = op.input("x"), y = op.input("y");
  if (!op.attr("incompatible_shape_error").b() && CannotBroadcast(x, y)) {
    return op.Scalar(!equal, DType::kBool);
  }
  return equal ? op.Eq(x, y) : op.Ne(x, y);
}
INLET_TF_OP(Equal,
            "(x: T, y: T) -> (z: bool) {incompatible_shape_error: bool = true} "
            "# Shapes that prove incompatible only at run time are an error.") {
  return Equality(op, true);
}
INLET_TF_OP(NotEqual,
            "(x: T, y: T) -> (z: bool) {incompatible_shape_error: bool = true} "
            "# Shapes that prove incompatible only at run time are an error.") {
  return Equality(op, false);
}

INLET_TF_OP(ApproximateEqual, "(x: T, y: T) -> (z: bool) {tolerance: float = 1e-05}") {
  const Value x = op.input("x"), y = EnsureShapeOf(op, op.input("y"), x);
  return op.Le(op.Abs(op.Sub(x, y)), op.attr("tolerance").f());
}

// More than two operands.

INLET_TF_OP(AddN, "(inputs: N * T) -> (sum: T)") {
  const absl::Span<const Object> terms = op.objects();
  const auto is_list = [](const Object& term) { return Is(term, Handle::kList); };
  if (!terms.empty() && std::ranges::all_of(terms, is_list)) {
    List sum = terms[0].handle->list;
    for (const Object& term : terms.subspan(1)) sum = ListBuilder(op).Add(sum, term.handle->list);
    return MakeObject(sum);
  }
  Value sum;
  for (Value term : EnsureSameShape(op, op.inputs("inputs"))) sum = sum ? op.Add(sum, term) : term;
  return sum;
}

INLET_TF_OP(AccumulateNV2, "(inputs: N * T) -> (sum: T) {shape: shape}") {
  return EnsureStatedShape(op, LowerAddN(op).objects[0].value, op.attr("shape").shape());
}

// The condition has the branches' shape, or else is a scalar or picks whole rows.
INLET_TF_OP(Select, "(condition: bool, t: T, e: T) -> (output: T)") {
  const Value condition = op.input("condition");
  Values operands = {op.input("t"), op.input("e")};
  if (condition.rank() > 1) operands.push_back(condition);
  operands = EnsureSameShape(op, operands);
  const Value t = operands[0], e = operands[1];
  if (condition.rank() == 0) return op.Select(condition, t, e);
  if (condition.rank() > 1) return op.Select(operands[2], t, e);
  if (condition.rank() == 1 && t.rank() > 0) {
    const Value rows = op.EnsureShape(condition, {t.dim(0)});
    return op.Select(AppendAxes(op, rows, t.rank()), t, e);
  }
  const Value shape = op.ShapeOf(condition);
  const Value ones = op.Full({op.ShapeOf(t).dim(0) - shape.dim(0)}, 1, DType::kInt64);
  return EnsureShapeOf(op, op.Select(op.Reshape(condition, {shape, ones}), t, e), t);
}

INLET_TF_OP(SelectV2, "(condition: bool, t: T, e: T) -> (output: T)") {
  return op.Select(op.input("condition"), op.input("t"), op.input("e"));
}

// Of bounds that cross, the lower wins.
INLET_TF_OP(ClipByValue, "(t: T, clip_value_min: T, clip_value_max: T) -> (output: T)") {
  const Value x = op.input("t"), low = op.input("clip_value_min");
  return EnsureShapeOf(op, op.Clamp(x, low, op.Max(low, op.input("clip_value_max"))), x);
}

}  // namespace
}  // namespace inlet::tf

#include <cstdint>
#include <string_view>

#include "ops/composite/composites.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

constexpr std::string_view kUnary = "(x: T) -> (y: T)";

template <const OpDef& kOp>
Results Unary(Lowering& op) {
  return op.Unary(kOp, op.input(0));
}

INLET_TF_OP_WITH(Abs, kUnary, Unary<core::kAbs>);
INLET_TF_OP_WITH(Neg, kUnary, Unary<core::kNeg>);
INLET_TF_OP_WITH(Sign, kUnary, Unary<core::kSign>);
INLET_TF_OP_WITH(Floor, kUnary, Unary<core::kFloor>);
INLET_TF_OP_WITH(Ceil, kUnary, Unary<core::kCeil>);
INLET_TF_OP_WITH(Exp, kUnary, Unary<core::kExp>);
INLET_TF_OP_WITH(Expm1, kUnary, Unary<core::kExpm1>);
INLET_TF_OP_WITH(Log, kUnary, Unary<core::kLog>);
INLET_TF_OP_WITH(Log1p, kUnary, Unary<core::kLog1p>);
INLET_TF_OP_WITH(Sqrt, kUnary, Unary<core::kSqrt>);
INLET_TF_OP_WITH(Rsqrt, kUnary, Unary<core::kRsqrt>);
INLET_TF_OP_WITH(Sin, kUnary, Unary<core::kSin>);
INLET_TF_OP_WITH(Cos, kUnary, Unary<core::kCos>);
INLET_TF_OP_WITH(Tan, kUnary, Unary<core::kTan>);
INLET_TF_OP_WITH(Asin, kUnary, Unary<core::kAsin>);
INLET_TF_OP_WITH(Acos, kUnary, Unary<core::kAcos>);
INLET_TF_OP_WITH(Atan, kUnary, Unary<core::kAtan>);
INLET_TF_OP_WITH(Sinh, kUnary, Unary<core::kSinh>);
INLET_TF_OP_WITH(Cosh, kUnary, Unary<core::kCosh>);
INLET_TF_OP_WITH(Tanh, kUnary, Unary<core::kTanh>);
INLET_TF_OP_WITH(Asinh, kUnary, Unary<core::kAsinh>);
INLET_TF_OP_WITH(Acosh, kUnary, Unary<core::kAcosh>);
INLET_TF_OP_WITH(Atanh, kUnary, Unary<core::kAtanh>);
INLET_TF_OP_WITH(Erf, kUnary, Unary<core::kErf>);
INLET_TF_OP_WITH(Erfc, kUnary, Unary<core::kErfc>);
INLET_TF_OP_WITH(Sigmoid, kUnary, Unary<core::kSigmoid>);
INLET_TF_OP_WITH(Invert, kUnary, Unary<core::kNot>);
INLET_TF_OP_WITH(LogicalNot, "(x: bool) -> (y: bool)", Unary<core::kNot>);

Results RoundToEven(Lowering& op) {
  const Value x = op.input("x");
  // tf.round never makes such a node, and TensorFlow's kernel for one gives zeros.
  return IsInteger(x.dtype()) ? op.Unsupported("rounding integers") : op.Round(x);
}
INLET_TF_OP_WITH(Round, "(x: T) -> (y: T) # No integers.", RoundToEven);
INLET_TF_OP_WITH(Rint, kUnary, RoundToEven);

INLET_TF_OP(Square, kUnary) { return op.Square(op.input("x")); }

INLET_TF_OP(Reciprocal, kUnary) { return op.Div(1, op.input("x")); }
INLET_TF_OP_WITH(Inv, kUnary, LowerReciprocal);

template <const composite::CompositeDef& kDefinition>
Results Composite(Lowering& op) {
  return composite::Apply1(op, kDefinition, {op.input("x")});
}

INLET_TF_OP_WITH(IsNan, "(x: T) -> (y: bool)", Composite<composite::kIsNan>);
INLET_TF_OP_WITH(IsInf, "(x: T) -> (y: bool)", Composite<composite::kIsInf>);
INLET_TF_OP_WITH(IsFinite, "(x: T) -> (y: bool)", Composite<composite::kIsFinite>);
INLET_TF_OP_WITH(Lgamma, kUnary, Composite<composite::kLgamma>);
INLET_TF_OP_WITH(Digamma, kUnary, Composite<composite::kDigamma>);
INLET_TF_OP_WITH(Ndtri, kUnary, Composite<composite::kNdtri>);
INLET_TF_OP_WITH(Erfinv, kUnary, Composite<composite::kErfinv>);

// Adds up neighbouring fields of 1, 2, 4... bits.
INLET_TF_OP(PopulationCount, "(x: T) -> (y: uint8)") {
  const Value x = op.input("x");
  const int bits = 8 * ByteSize(x.dtype());
  Value counts = AsInt64(op, x);
  if (!op.ok()) return {};
  for (int width = 1; width < bits; width *= 2) {
    const uint64_t fields = (~uint64_t{0} >> (64 - bits)) / ((uint64_t{1} << width) + 1);
    const Value shifted = op.Binary(core::kShiftRight, counts, width);
    counts = op.Add(op.And(counts, fields), op.And(shifted, fields));
  }
  return op.Cast(counts, DType::kUInt8);
}

INLET_TF_OP(Cast,
            "(x: SrcT) -> (y: DstT) {Truncate: bool = false} # No Truncate with complex numbers.") {
  Value x = op.input("x");
  const DType from = x.dtype(), to = op.result_dtype();
  if (op.attr("Truncate").b() && !IsInteger(from) && from != DType::kBool) {
    if (IsComplex(from) || IsComplex(to)) return op.Unsupported("Truncate with complex numbers");
    if (IsFloat(to) && FractionBits(to) < FractionBits(from)) {
      const int64_t kept = -(int64_t{1} << (FractionBits(from) - FractionBits(to)));
      x = op.Select(op.Ne(x, x), x, op.Bitcast(op.And(BitsOf(op, x), kept), from));
    }
  }
  return op.Cast(x, to);
}

INLET_TF_OP(Bitcast, "(input: T) -> (output: type)") {
  return op.Bitcast(op.input("input"), op.result_dtype());
}

// Complex numbers.

INLET_TF_OP_WITH(ComplexAbs, "(x: T) -> (y: Tout) {T: type = complex64, Tout: type = float32}",
                 Unary<core::kAbs>);
INLET_TF_OP_WITH(Real, "(input: T) -> (output: Tout) {T: type = complex64, Tout: type = float32}",
                 Unary<core::kReal>);
INLET_TF_OP_WITH(Imag, "(input: T) -> (output: Tout) {T: type = complex64, Tout: type = float32}",
                 Unary<core::kImag>);

INLET_TF_OP(Angle, "(input: T) -> (output: Tout) {T: type = complex64, Tout: type = float32}") {
  const Value x = op.input("input");
  return op.Binary(core::kAtan2, op.Imag(x), op.Real(x));
}

INLET_TF_OP(Conj, "(input: T) -> (output: T) {T: type = complex64}") {
  return Conjugate(op, op.input("input"));
}

// Gradients, from the function's result y.

constexpr std::string_view kGradient = "(y: T, dy: T) -> (z: T)";

Value ConjugateY(Lowering& op) {
  return Conjugate(op, EnsureShapeOf(op, op.input("y"), op.input("dy")));
}

INLET_TF_OP(TanhGrad, kGradient) {
  return op.Mul(op.input("dy"), op.Sub(1, op.Square(ConjugateY(op))));
}

INLET_TF_OP(SigmoidGrad, kGradient) {
  const Value y = ConjugateY(op);
  return op.Mul(op.Mul(op.input("dy"), y), op.Sub(1, y));
}

// Where dy is 0, so are these, even at a pole.
Value UnlessFlat(Lowering& op, Value gradient) {
  return op.Select(op.Eq(op.input("dy"), 0), 0, gradient);
}

INLET_TF_OP(SqrtGrad, kGradient) {
  return UnlessFlat(op, op.Div(op.Mul(op.input("dy"), 0.5), ConjugateY(op)));
}

INLET_TF_OP(RsqrtGrad, kGradient) {
  const Value y = ConjugateY(op);
  return UnlessFlat(op, op.Mul(op.Mul(op.Mul(op.input("dy"), y), -0.5), op.Square(y)));
}

INLET_TF_OP(ReciprocalGrad, kGradient) {
  return UnlessFlat(op, op.Mul(op.Neg(op.input("dy")), op.Square(ConjugateY(op))));
}
INLET_TF_OP_WITH(InvGrad, kGradient, LowerReciprocalGrad);

}  // namespace
}  // namespace inlet::tf

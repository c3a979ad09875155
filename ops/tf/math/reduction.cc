#include <string_view>

#include "absl/types/span.h"
#include "ops/tf/idioms/idioms.h"
#include "ops/tf/lowering.h"

namespace inlet::tf {
namespace {

// Whether `axes` has as many entries as `x` has axes, as range(rank(x)) does. None may repeat.
bool NamesEveryAxis(Lowering& op, Value axes, Value x) {
  const Dim count = axes.dim(0);
  if (!count.is_symbol()) return x.rank() >= 0 && count == x.rank();
  const Node* shape = op.module().Definition(count).value.DefinedBy(core::kShape);
  return shape != nullptr && shape->operand(0) == x;
}

// Splits each axis into a kept and a reduced one, of which one has size 1.
Value ReduceAtRunTime(Lowering& op, Choice<core::ReduceKind> kind, Value x, Value axes,
                      bool keep_dims) {
  const int rank = op.Rank(x);
  const Value shape = op.ShapeOf(x), reduced = AxisMask(op, axes, rank);
  const Value pairs = op.Stack({op.Select(reduced, 1, shape), op.Select(reduced, shape, 1)}, 1);
  Ints odd_axes;
  for (int axis = 0; axis < rank; ++axis) odd_axes.push_back(2 * axis + 1);
  const Value result = op.Reduce(kind, op.Reshape(x, Flatten(op, pairs)), odd_axes);
  if (keep_dims) return result;
  const Value kept = op.Gather(shape, Positions(op, op.Not(reduced)));
  return op.Reshape(result, op.EnsureShape(kept, {rank - axes.dim(0)}));
}

Value Reduction(Lowering& op, Choice<core::ReduceKind> kind, Value x) {
  const Value axes = Flatten(op, op.input("reduction_indices"));
  const bool keep_dims = op.attr("keep_dims").b();
  if (axes.dim(0) == 0) return x;
  if (axes.dim(0) == 1 && x.rank() < 0) {
    const AxisView view(op, x, axes);
    return view.Restore(op.Reduce(kind, view.tensor(), {view.axis()}, keep_dims));
  }
  if (axes.constant() != nullptr) {
    return op.Reduce(kind, x, op.ConstantInts(axes, "reduction_indices"), keep_dims);
  }
  if (!NamesEveryAxis(op, axes, op.input("input"))) {
    return ReduceAtRunTime(op, kind, x, axes, keep_dims);
  }
  if (x.rank() >= 0) Check(op, AxisMask(op, axes, x.rank()), "an axis is named twice");
  const Value all = op.ReduceAll(kind, x);
  return keep_dims ? op.Reshape(all, op.Full({axes.dim(0)}, 1, DType::kInt64)) : all;
}

constexpr std::string_view kReduction =
    "(input: T, reduction_indices: Tidx) -> (output: T) "
    "{keep_dims: bool = false, Tidx: type = int32}";

INLET_TF_OP(Sum, kReduction) { return Reduction(op, "sum", op.input("input")); }
INLET_TF_OP(Prod, kReduction) { return Reduction(op, "prod", op.input("input")); }
INLET_TF_OP(Mean, kReduction) { return Reduction(op, "mean", op.input("input")); }
INLET_TF_OP(Max, kReduction) { return Reduction(op, "max", op.input("input")); }
INLET_TF_OP(Min, kReduction) { return Reduction(op, "min", op.input("input")); }
INLET_TF_OP(Any,
            "(input: bool, reduction_indices: Tidx) -> (output: bool) "
            "{keep_dims: bool = false, Tidx: type = int32}") {
  return Reduction(op, "any", op.input("input"));
}
INLET_TF_OP(All,
            "(input: bool, reduction_indices: Tidx) -> (output: bool) "
            "{keep_dims: bool = false, Tidx: type = int32}") {
  return Reduction(op, "all", op.input("input"));
}

INLET_TF_OP(EuclideanNorm, kReduction) {
  const DType dtype = op.result_dtype();
  Value x = op.Cast(op.input("input"), WorkingDType(dtype));
  if (IsComplex(dtype)) x = op.Abs(x);
  const Value sum = Reduction(op, "sum", op.Square(x));
  return op.Cast(op.Sqrt(IsInteger(dtype) ? op.Cast(sum, DType::kFloat64) : sum), dtype);
}

Value ArgReduction(Lowering& op, Choice<core::ArgReduceKind> kind) {
  Value x = op.input("input");
  if (x.dtype() == DType::kBool) x = op.Cast(x, DType::kInt32);
  const AxisView view(op, x, op.input("dimension"));
  return op.Cast(view.Restore(op.ArgReduce(kind, view.tensor(), view.axis())), op.result_dtype());
}
INLET_TF_OP(ArgMax,
            "(input: T, dimension: Tidx) -> (output: output_type) "
            "{Tidx: type = int32, output_type: type = int64}") {
  return ArgReduction(op, "max");
}
INLET_TF_OP(ArgMin,
            "(input: T, dimension: Tidx) -> (output: output_type) "
            "{Tidx: type = int32, output_type: type = int64}") {
  return ArgReduction(op, "min");
}

// Running totals.

constexpr std::string_view kScan =
    "(x: T, axis: Tidx) -> (out: T) "
    "{exclusive: bool = false, reverse: bool = false, Tidx: type = int32}";

Value Scan(Lowering& op, Choice<core::CumulateKind> kind) {
  const AxisView view(op, op.input("x"), op.input("axis"));
  const Value totals = op.Cumulate(kind, view.tensor(), view.axis(), op.attr("exclusive").b(),
                                   op.attr("reverse").b());
  return EnsureShapeOf(op, view.Restore(totals), op.input("x"));
}
INLET_TF_OP(Cumsum, kScan) { return Scan(op, "sum"); }
INLET_TF_OP(Cumprod, kScan) { return Scan(op, "prod"); }

Value LogAddExp(Lowering& op, Value x, Value y) {
  const Value gap = op.Select(op.Eq(x, y), 0, op.Abs(op.Sub(x, y)));  // Infinities may be equal.
  return op.Add(op.Max(x, y), op.Log1p(op.Exp(op.Neg(gap))));
}

// Subtracting one maximum would underflow the early totals, so this doubles the span of each total.
INLET_TF_OP(CumulativeLogsumexp, kScan) {
  const AxisView view(op, op.input("x"), op.input("axis"));
  const Ints reversed = op.attr("reverse").b() ? Ints{0} : Ints{};
  Value x = op.Reverse(op.MoveAxis(view.tensor(), view.axis(), 0), reversed);
  x = op.Cast(x, WorkingDType(x.dtype()));
  const auto delayed = [&](Value totals, Operand steps) {
    const Value source = op.Sub(op.Iota(x.dim(0)), steps);
    return op.Select(AppendAxes(op, op.Lt(source, 0), x.rank()), op.Lowest(x.dtype()),
                     op.Gather(totals, op.Max(source, 0)));
  };
  const Values last = op.While(
      {op.attr("exclusive").b() ? delayed(x, 1) : x, op.Scalar(1, DType::kInt64)},
      [&](absl::Span<const Value> state) { return op.Lt(state[1], x.dim(0)); },
      [&](absl::Span<const Value> state) -> Values {
        return {LogAddExp(op, state[0], delayed(state[0], state[1])), op.Mul(state[1], 2)};
      });
  if (!op.ok()) return {};
  const Value totals = op.Reverse(op.Cast(last[0], op.result_dtype()), reversed);
  return EnsureShapeOf(op, view.Restore(op.MoveAxis(totals, 0, view.axis())), op.input("x"));
}

}  // namespace
}  // namespace inlet::tf

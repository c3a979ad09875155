// Control flow, calls, and what else is no pure function of tensors.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "ops/core/custom_op.h"
#include "ops/core/ops.h"
#include "ops/core/rules.h"

namespace inlet::core {
namespace {

std::vector<Tensor> TakeOperands(KernelContext& c) {
  std::vector<Tensor> operands;
  operands.reserve(c.operand_count());
  for (int i = 0; i < c.operand_count(); ++i) operands.push_back(c.TakeOperand(i));
  return operands;
}

absl::Status SetResults(KernelContext& c, absl::StatusOr<std::vector<Tensor>> results) {
  INLET_RETURN_IF_ERROR(results.status());
  for (int i = 0; i < std::ssize(*results); ++i) c.SetResult(i, std::move((*results)[i]));
  return absl::OkStatus();
}

// The rank of a condition may be unknown until it is computed.
absl::StatusOr<bool> Holds(const Tensor& condition) {
  INLET_REQUIRE(condition.rank() == 0, "a condition must be a scalar, not ", Type::Of(condition));
  return condition.IntAt(0) != 0;
}

absl::Status CheckPassed(const Type& passed, const Region& region, int i) {
  const Type& declared = region.argument(i).type();
  INLET_REQUIRE(AtLeastAsPrecise(passed, declared), "argument ", i, " of a region is ", declared,
                ", but is given ", passed);
  return absl::OkStatus();
}

absl::Status CheckTakesOperands(const TypeContext& c, const Region& region) {
  INLET_REQUIRE(std::ssize(region.arguments()) == c.operand_count(), c.op().name, " has ",
                c.operand_count(), " operands, but its region takes ", region.arguments().size());
  for (int i = 0; i < c.operand_count(); ++i) {
    INLET_RETURN_IF_ERROR(CheckPassed(c.operand(i), region, i));
  }
  return absl::OkStatus();
}

absl::Status InferIf(TypeContext& c) {
  const Region& on_true = *c.regions()[0];
  const Region& on_false = *c.regions()[1];
  INLET_RETURN_IF_ERROR(CheckScalar(c, 0, DType::kBool));  // C1
  INLET_REQUIRE(on_true.arguments().empty() && on_false.arguments().empty(),
                "a branch cannot have arguments");  // C2
  INLET_REQUIRE(on_true.results().size() == on_false.results().size(), "one branch has ",
                on_true.results().size(), " results and the other ",
                on_false.results().size());  // C3
  for (int i = 0; i < std::ssize(on_true.results()); ++i) {
    const Type& a = on_true.result(i).type();
    const Type& b = on_false.result(i).type();
    INLET_REQUIRE(Compatible(Type(a.dtype()), Type(b.dtype())), "result ", i, " is ", a.dtype(),
                  " in one branch and ", b.dtype(), " in the other");  // C3
    c.results().push_back(Join(a, b));
  }
  return absl::OkStatus();
}

absl::Status EvaluateIf(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(const bool holds, Holds(c.operand(0)));  // C1
  return SetResults(c, c.RunRegion(holds ? 0 : 1, {}));
}

absl::Status InferWhile(TypeContext& c) {
  const Region& condition = *c.regions()[0];
  const Region& body = *c.regions()[1];
  INLET_RETURN_IF_ERROR(CheckTakesOperands(c, condition));  // C1
  INLET_RETURN_IF_ERROR(CheckTakesOperands(c, body));       // C1
  INLET_REQUIRE(condition.results().size() == 1 && condition.result(0).dtype() == DType::kBool &&
                    condition.result(0).rank() <= 0,
                "a loop's condition must give one scalar of bool");  // C2
  INLET_REQUIRE(std::ssize(body.results()) == c.operand_count(), "a loop has ", c.operand_count(),
                " values, but its body gives ", body.results().size());  // C3
  for (int i = 0; i < c.operand_count(); ++i) {
    const Type& next = body.result(i).type();
    INLET_RETURN_IF_ERROR(CheckPassed(next, condition, i));  // C3
    INLET_RETURN_IF_ERROR(CheckPassed(next, body, i));       // C3
    c.results().push_back(Join(Join(c.operand(i), next), body.argument(i).type()).WithoutContent());
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> Continues(KernelContext& c, const std::vector<Tensor>& values) {
  INLET_ASSIGN_OR_RETURN(const std::vector<Tensor> verdict, c.RunRegion(0, values));
  return Holds(verdict[0]);  // C2
}

absl::Status EvaluateWhile(KernelContext& c) {
  std::vector<Tensor> values = TakeOperands(c);
  while (true) {
    INLET_ASSIGN_OR_RETURN(const bool continues, Continues(c, values));
    if (!continues) return SetResults(c, std::move(values));
    INLET_RETURN_IF_ERROR(c.CountTrip());
    INLET_ASSIGN_OR_RETURN(values, c.RunRegion(1, std::move(values)));
  }
}

// `dims` without those over symbols that no operand mentions, which the region may define.
Dims SeenFromOutside(const TypeContext& c, Dims dims) {
  const auto is_outside = [&](Dim symbol) {
    const auto mentions = [&](Dim dim) {
      return dim == symbol || std::ranges::count(dim.Symbols(), symbol) > 0;
    };
    for (int i = 0; i < c.operand_count(); ++i) {
      const Dims* content = c.operand(i).content();
      if (std::ranges::any_of(c.operand(i).dims(), mentions)) return true;
      if (content != nullptr && std::ranges::any_of(*content, mentions)) return true;
    }
    return false;
  };
  for (Dim& dim : dims) {
    if (!std::ranges::all_of(dim.Symbols(), is_outside)) dim = Dim::Unknown();
  }
  return dims;
}

absl::Status InferComposite(TypeContext& c) {
  const Region& body = *c.regions()[0];
  INLET_RETURN_IF_ERROR(CheckTakesOperands(c, body));  // C1
  for (const Value result : body.results()) {
    c.results().push_back(result.type().has_rank()
                              ? Type(result.dtype(), SeenFromOutside(c, result.dims()))
                              : result.type());
  }
  return absl::OkStatus();
}

absl::Status EvaluateComposite(KernelContext& c) {
  return SetResults(c, c.RunRegion(0, TakeOperands(c)));
}

absl::Status InferCall(TypeContext& c) {
  const CustomOp* custom = CustomOp::Find(Call(c.attrs()).callee());
  if (custom != nullptr && custom->infer() != nullptr) {
    return CatchMisreads([&] { return custom->infer()(c); });  // C1
  }
  c.KeepStatedResults();
  return absl::OkStatus();
}

absl::Status EvaluateCall(KernelContext& c) {
  const std::string& callee = Call(c.attrs()).callee();
  const CustomOp* custom = CustomOp::Find(callee);
  if (custom != nullptr && custom->evaluate() != nullptr) {
    return CatchMisreads([&] { return custom->evaluate()(c); });
  }
  return absl::UnimplementedError(absl::StrCat("cannot run the opaque operator ", Quoted(callee),
                                               ": no kernel is registered for it"));
}

absl::Status InferAssert(TypeContext& c) { return CheckScalar(c, 0, DType::kBool); }  // C1

absl::Status EvaluateAssert(KernelContext& c) {
  INLET_REQUIRE(c.operand(0).IntAt(0) != 0,
                "assertion failed: ", Printable(Assert(c.attrs()).message()));
  return absl::OkStatus();
}

absl::Status InferRandom(TypeContext& c) {
  const DType dtype = Random(c.attrs()).dtype();
  INLET_REQUIRE(IsFloat(dtype), "random numbers must be floats, not ", dtype);  // C1
  INLET_ASSIGN_OR_RETURN(const std::optional<Dims> shape, ShapeOperand(c, 0));  // C3
  if (!shape) return c.Result(Type(dtype));
  INLET_RETURN_IF_ERROR(CheckSizes(*shape, "a size"));  // C3
  return c.Result(Type(dtype, *shape));
}

double Uniform(KernelContext& c, int bits) {
  return std::ldexp(static_cast<double>(c.RandomBits() >> (64 - bits)), -bits);
}

// The Box-Muller transform.
double Normal(KernelContext& c) {
  const double radius = std::sqrt(-2 * std::log1p(-Uniform(c, 52)));
  return radius * std::cos(2 * std::numbers::pi * Uniform(c, 52));
}

absl::Status EvaluateRandom(KernelContext& c) {
  INLET_ASSIGN_OR_RETURN(Tensor* const result, c.Allocate(0));
  const bool uniform = Random(c.attrs()).distribution() == Distribution::kUniform;
  const int bits = FractionBits(Random(c.attrs()).dtype());
  return Dispatch<kFloats>(result->dtype(), [&]<typename T>(T) {
    for (T& x : result->mutable_data<T>())
      x = static_cast<T>(uniform ? Uniform(c, bits) : Normal(c));
    return absl::OkStatus();
  });
}

}  // namespace

constinit const OpDef kIf = {
    .dialect = "core",
    .name = "if",
    .operands = "condition",
    .results = "results...",
    .regions = "then, else",
    .doc = R"(The results of `then` if `condition` holds, and otherwise those of `else`. The other
branch does not run. The branches' shapes may differ: a result's type states what they share.

(C1) `condition` is a bool scalar.
(C2) The branches have no arguments.
(C3) They give as many results, of the same dtypes.)",
    .traits = kRunsOnce,
    .infer = InferIf,
    .evaluate = EvaluateIf,
};

constinit const OpDef kWhile = {
    .dialect = "core",
    .name = "while",
    .operands = "initial...",
    .results = "results...",
    .regions = "condition, body",
    .doc = R"(Starting from `initial`, replaces the values by the results of `body` for as long as
`condition` holds of them, and gives the last ones. A size may change from trip to trip: the
argument then has a symbol of its own for it.

(C1) Each region has an argument for each initial value, whose type is true of that value.
(C2) `condition` gives one bool scalar.
(C3) `body` gives a result for each value, of which the arguments' types are true too.)",
    .infer = InferWhile,
    .evaluate = EvaluateWhile,
};

constinit const OpDef kComposite = {
    .dialect = "core",
    .name = "composite",
    .operands = Composite::kOperands,
    .results = "results...",
    .attributes = Composite::kAttributes,
    .regions = "body",
    .doc =
        R"(The results of `body` for the operands. A back end that knows the function `name` may use
its own, with the further attributes as parameters; any other inlines `body`.

(C1) `body` has an argument for each operand, whose type is true of that operand.)",
    .traits = kOpenAttributes,
    .infer = InferComposite,
    .evaluate = EvaluateComposite,
};

constinit const OpDef kCall = {
    .dialect = "core",
    .name = "call",
    .operands = Call::kOperands,
    .results = "results...",
    .attributes = Call::kAttributes,
    .doc =
        R"(An operator that core does not define, with its own further attributes. Its results have
the types that the node states, unless a `CustomOp` of `ops/core/custom_op.h` gives `callee` a type
rule; it runs only if that gives it a kernel. Calls are never folded or merged, and one whose
results are unused is removed.

(C1) The registered type rule, if there is one, accepts the node.)",
    .traits = kOpenAttributes | kNondeterministic,
    .infer = InferCall,
    .evaluate = EvaluateCall,
};

constinit const OpDef kAssert = {
    .dialect = "core",
    .name = "assert",
    .operands = Assert::kOperands,
    .attributes = Assert::kAttributes,
    .doc = R"(Stops the run with `message` unless `condition` holds.

(C1) `condition` is a bool scalar.)",
    .traits = kEffect,
    .infer = InferAssert,
    .evaluate = EvaluateAssert,
};

constinit const OpDef kRandom = {
    .dialect = "core",
    .name = "random",
    .operands = Random::kOperands,
    .results = "result",
    .attributes = Random::kAttributes,
    .doc = R"(New, independent random numbers each time it runs. "normal" has mean 0 and variance 1.
"uniform" gives multiples of 2^-m in [0, 1), where `dtype` has m bits after the point (23 for
float32), so that 1 + result is exact.

(C1) `dtype` is of floats.
(C2) `distribution` is "uniform" or "normal".
(C3) `shape` is an int64 vector without negative entries.)",
    .traits = kNondeterministic,
    .infer = InferRandom,
    .evaluate = InFloat32<EvaluateRandom>,
};

}  // namespace inlet::core

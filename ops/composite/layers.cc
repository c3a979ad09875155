#include "ops/composite/layers.h"

#include "ops/composite/rules.h"

namespace inlet::composite {
namespace {

Value Ramp(core::Builder& b, Value x, double slope) {
  return b.Clamp(b.Add(b.Mul(x, slope), 0.5), 0, 1);
}

Values DecomposeHardSigmoid(core::Builder& b, Operands in, const Attributes& attributes) {
  return {Ramp(b, in[0], HardSigmoid(attributes).alpha())};
}

Value HardSwish(core::Builder& b, Value x) { return b.Mul(x, Ramp(b, x, 1.0 / 6)); }

absl::Status CheckPrelu(Operands in, const Attributes& /*unused*/) {
  INLET_RETURN_IF_ERROR(CheckFloats(in));  // C1
  const Value x = in[0], alpha = in[1];
  bool fits = alpha.rank() == 0 || (alpha.rank() > 0 && alpha.rank() <= x.rank());
  for (int i = 0; fits && i < alpha.rank(); ++i) {
    fits = alpha.dim(i) == 1 || alpha.dim(i) == x.dim(i + x.rank() - alpha.rank());
  }
  INLET_REQUIRE(fits, "alpha, which is ", alpha.type(), ", must broadcast to ", x.type());  // C2
  return absl::OkStatus();
}

Values DecomposePrelu(core::Builder& b, Operands in, const Attributes& /*unused*/) {
  return {b.Select(b.Lt(in[0], 0), b.Mul(in[0], in[1]), in[0])};
}

absl::Status CheckRmsNorm(Operands in, const Attributes& attributes) {
  const int64_t axis = RmsNorm(attributes).axis();
  INLET_RETURN_IF_ERROR(CheckFloats(in));                                                // C1
  INLET_REQUIRE(axis >= 0 && axis < in[0].rank(), in[0].type(), " has no axis ", axis);  // C2
  const Dims group = idioms::DimsOf(in[0], static_cast<int>(axis));
  return CheckType(in[1], "scale", in[0].dtype(), group);  // C3
}

Values DecomposeRmsNorm(core::Builder& b, Operands in, const Attributes& attributes) {
  const RmsNorm norm(attributes);
  const Value x = in[0];
  const Value mean_square =
      b.Reduce("mean", b.Square(x), idioms::Sequence(norm.axis(), x.rank()), /*keep_dims=*/true);
  return {b.Mul(b.Mul(x, b.Rsqrt(b.Add(mean_square, norm.epsilon()))), in[1])};
}

absl::Status CheckGroupNorm(Operands in, const Attributes& attributes) {
  const int64_t axis = GroupNorm(attributes).axis(), groups = GroupNorm(attributes).groups();
  INLET_RETURN_IF_ERROR(CheckFloats(in));  // C1
  INLET_REQUIRE(axis >= 1 && axis < in[0].rank(), "the channels of ", in[0].type(),
                " cannot be axis ", axis);  // C2
  const Dim channels = in[0].dim(axis);
  INLET_REQUIRE(groups > 0 && channels.is_static() && channels.value() % groups == 0,
                "cannot divide ", channels, " channels into ", groups, " groups");  // C3
  INLET_RETURN_IF_ERROR(CheckType(in[1], "scale", in[0].dtype(), {channels}));      // C4
  return CheckType(in[2], "bias", in[0].dtype(), {channels});                       // C4
}

Values DecomposeGroupNorm(core::Builder& b, Operands in, const Attributes& attributes) {
  const GroupNorm norm(attributes);
  const Value x = in[0];
  const int axis = static_cast<int>(norm.axis());
  const Dims split = {norm.groups(), x.dim(axis).value() / norm.groups()};
  const Value grouped = b.Reshape(
      x, idioms::Joined({idioms::DimsOf(x, 0, axis), split, idioms::DimsOf(x, axis + 1)}));
  Ints axes = idioms::Sequence(1, x.rank() + 1);
  std::erase(axes, axis);
  const Value centred = b.Sub(grouped, b.Reduce("mean", grouped, axes, /*keep_dims=*/true));
  const Value variance = b.Reduce("mean", b.Square(centred), axes, /*keep_dims=*/true);
  const Value normal =
      b.Reshape(b.Mul(centred, b.Rsqrt(b.Add(variance, norm.epsilon()))), x.dims());
  const Value scaled = b.Mul(normal, idioms::AlongAxis(b, in[1], axis, x.rank()));
  return {b.Add(scaled, idioms::AlongAxis(b, in[2], axis, x.rank()))};
}

absl::Status CheckIntegerMatMul(Operands in, const Attributes& /*unused*/) {
  for (const Value matrix : in) {
    INLET_REQUIRE(matrix.dtype() == DType::kInt8 || matrix.dtype() == DType::kUInt8,
                  "needs int8 or uint8, not ", matrix.dtype());  // C1
  }
  return absl::OkStatus();
}

Values DecomposeIntegerMatMul(core::Builder& b, Operands in, const Attributes& /*unused*/) {
  return {b.MatMul(b.Cast(in[0], DType::kInt32), b.Cast(in[1], DType::kInt32))};
}

}  // namespace

constinit const CompositeDef kHardSigmoid = {
    .name = "hard_sigmoid",
    .operands = HardSigmoid::kOperands,
    .attributes = HardSigmoid::kAttributes,
    .doc = R"(`clamp(alpha * x + 0.5, 0, 1)`. `alpha` is 1/5 in Keras 2, and 1/6 in Keras 3 and
MobileNetV3.)" INLET_X_HOLDS_FLOATS,
    .is_elementwise = true,
    .check = CheckFloats,
    .decompose = DecomposeHardSigmoid,
};

constinit const CompositeDef kHardSwish =
    OfEachFloat<HardSwish>("hard_swish", "`x * clamp(x / 6 + 0.5, 0, 1)`." INLET_X_HOLDS_FLOATS);

constinit const CompositeDef kPrelu = {
    .name = "prelu",
    .operands = Prelu::kOperands,
    .doc = R"(`alpha * x` where `x` is negative, and elsewhere `x`.

(C1) Both operands hold floats of one dtype.
(C2) `alpha` broadcasts to the shape of `x`.)",
    .check = CheckPrelu,
    .decompose = DecomposePrelu,
};

constinit const CompositeDef kRmsNorm = {
    .name = "rms_norm",
    .operands = RmsNorm::kOperands,
    .attributes = RmsNorm::kAttributes,
    .doc = R"(`x / sqrt(mean(x * x) + epsilon) * scale`, where the mean is over the axes from `axis`
to the last.

(C1) Both operands hold floats of one dtype.
(C2) The rank of `x` is known, and `axis` is from 0 to below it.
(C3) `scale` has the shape of those axes.)",
    .check = CheckRmsNorm,
    .decompose = DecomposeRmsNorm,
};

constinit const CompositeDef kGroupNorm = {
    .name = "group_norm",
    .operands = GroupNorm::kOperands,
    .attributes = GroupNorm::kAttributes,
    .doc = R"(`(x - mean) / sqrt(variance + epsilon) * scale + bias`. The channels along `axis` form
`groups` groups of adjacent ones. Each group has a mean and a variance for each member of the batch,
which is axis 0.

(C1) All operands hold floats of one dtype.
(C2) The rank of `x` is known, and `axis` is from 1 to below it.
(C3) The number of channels is known, and is a multiple of `groups`.
(C4) `scale` and `bias` are vectors with an element for each channel.)",
    .check = CheckGroupNorm,
    .decompose = DecomposeGroupNorm,
};

constinit const CompositeDef kIntegerMatMul = {
    .name = "integer_matmul",
    .operands = "a, b",
    .doc = R"(The [`matmul`](core.md#matmul) of matrices of 8-bit integers, computed in int32.

(C1) Each operand is int8 or uint8.
(C2) Their shapes meet the constraints of `matmul`.)",
    .check = CheckIntegerMatMul,
    .decompose = DecomposeIntegerMatMul,
};

}  // namespace inlet::composite

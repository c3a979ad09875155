#include "ops/composite/layers.h"
#include "ops/composite/rules.h"

namespace inlet::composite {
namespace {

absl::Status CheckBatchNorm(Operands in, const Attributes& attributes) {
  const int64_t axis = BatchNorm(attributes).axis();
  INLET_RETURN_IF_ERROR(CheckFloats(in));                                                // C1
  INLET_REQUIRE(axis >= 0 && axis < in[0].rank(), in[0].type(), " has no axis ", axis);  // C2
  for (const Value parameter : in.subspan(1)) {
    INLET_RETURN_IF_ERROR(
        CheckType(parameter, "a parameter", in[0].dtype(), {in[0].dim(axis)}));  // C3
  }
  return absl::OkStatus();
}

Values DecomposeBatchNorm(core::Builder& b, Operands in, const Attributes& attributes) {
  const BatchNorm norm(attributes);
  const Value x = in[0], scale = in[1], bias = in[2], mean = in[3], variance = in[4];
  const auto spread = [&](Value vector) {
    return idioms::AlongAxis(b, vector, static_cast<int>(norm.axis()), x.rank());
  };
  const Value factor = b.Mul(b.Rsqrt(b.Add(variance, norm.epsilon())), scale);
  return {b.Add(b.Mul(b.Sub(x, spread(mean)), spread(factor)), spread(bias))};
}

absl::Status CheckLayerNorm(Operands in, const Attributes& attributes) {
  const int64_t axis = LayerNorm(attributes).axis();
  INLET_RETURN_IF_ERROR(CheckFloats(in));                                                // C1
  INLET_REQUIRE(axis >= 0 && axis < in[0].rank(), in[0].type(), " has no axis ", axis);  // C2
  const Dims group = idioms::DimsOf(in[0], static_cast<int>(axis));
  INLET_RETURN_IF_ERROR(CheckType(in[1], "scale", in[0].dtype(), group));  // C3
  return CheckType(in[2], "bias", in[0].dtype(), group);                   // C3
}

Values DecomposeLayerNorm(core::Builder& b, Operands in, const Attributes& attributes) {
  const LayerNorm norm(attributes);
  const Value x = in[0], scale = in[1], bias = in[2];
  const Ints axes = idioms::Sequence(norm.axis(), x.rank());
  const Value centred = b.Sub(x, b.Reduce("mean", x, axes, /*keep_dims=*/true));
  const Value variance = b.Reduce("mean", b.Square(centred), axes, /*keep_dims=*/true);
  const Value normal = b.Mul(centred, b.Rsqrt(b.Add(variance, norm.epsilon())));
  return {b.Add(b.Mul(normal, scale), bias)};
}

absl::Status CheckLrn(Operands in, const Attributes& attributes) {
  const int64_t radius = Lrn(attributes).depth_radius();
  INLET_RETURN_IF_ERROR(CheckFloats(in));                                               // C1
  INLET_REQUIRE(in[0].rank() == 4, "x must have four axes, but is ", in[0].type());     // C1
  INLET_REQUIRE(radius >= 0 && radius < (1 << 30), "depth_radius cannot be ", radius);  // C2
  return absl::OkStatus();
}

Values DecomposeLrn(core::Builder& b, Operands in, const Attributes& attributes) {
  const Lrn lrn(attributes);
  const int64_t radius = lrn.depth_radius(), size = 2 * radius + 1;
  const Value squares = b.Pad(b.Square(in[0]), {0, 0, 0, radius}, {0, 0, 0, radius});
  // To a pool that takes the channels to be first, the real ones are the width.
  const Value mean = b.Pool("avg", squares, {1, size}, {.channels_first = true, .strides = {1, 1}});
  const Value base = b.Add(b.Mul(mean, lrn.alpha() * static_cast<double>(size)), lrn.bias());
  return {b.Mul(in[0], b.Pow(base, -lrn.beta()))};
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

}  // namespace

constinit const CompositeDef kBatchNorm = {
    .name = "batch_norm",
    .operands = BatchNorm::kOperands,
    .attributes = BatchNorm::kAttributes,
    .doc = R"(`(x - mean) / sqrt(variance + epsilon) * scale + bias`, where the four parameters run
along `axis` of `x`.

(C1) All operands hold floats of one dtype.
(C2) The rank of `x` is known, and `axis` is from 0 to below it.
(C3) Each parameter is a vector as long as that axis.)",
    .check = CheckBatchNorm,
    .decompose = DecomposeBatchNorm,
};

constinit const CompositeDef kLayerNorm = {
    .name = "layer_norm",
    .operands = LayerNorm::kOperands,
    .attributes = LayerNorm::kAttributes,
    .doc =
        R"(`(x - mean) / sqrt(variance + epsilon) * scale + bias`, where the mean and the variance
are those of `x` over the axes from `axis` to the last.

(C1) All operands hold floats of one dtype.
(C2) The rank of `x` is known, and `axis` is from 0 to below it.
(C3) `scale` and `bias` have the shape of those axes.)",
    .check = CheckLayerNorm,
    .decompose = DecomposeLayerNorm,
};

constinit const CompositeDef kLrn = {
    .name = "lrn",
    .operands = Lrn::kOperands,
    .attributes = Lrn::kAttributes,
    .doc = R"(Local response normalization: `x / (bias + alpha * sum)^beta`, where `sum` adds up the
squares of the elements that are at most `depth_radius` away along the last axis.

(C1) `x` holds floats, and has four axes.
(C2) `depth_radius` is from 0 to below 2^30.)",
    .check = CheckLrn,
    .decompose = DecomposeLrn,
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

}  // namespace inlet::composite

// What an export does differently for onnxruntime. The table is at the end, and integer_kernels.cc
// has the parts about quantization.

#include "tools/onnx/workarounds.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ops/composite/composites.h"
#include "ops/composite/sequences.h"
#include "passes/rewrite/match.h"
#include "tools/onnx/integer_kernels.h"
#include "tools/onnx/operators.h"

namespace inlet::onnx {
namespace {

using enum DType;

DType DTypeOf(const Node& node) { return node.operand(0).dtype(); }

bool LosesTinyResults(const Node& node) {
  return node.Is(core::kSigmoid) || IsInstance(node, composite::kSoftplus) ||
         IsInstance(node, composite::kElu) || IsInstance(node, composite::kSelu);
}

bool HasUnusualActivation(const Node& node) {
  using enum composite::Activation;
  const std::optional<composite::Recurrence> layer = composite::RecurrenceOf(node);
  if (!layer) return false;
  if (layer->definition == &composite::kRnn) {
    return layer->activation != kTanh && layer->activation != kSigmoid &&
           layer->activation != kRelu;
  }
  return layer->activation == kSoftplus || layer->gate_activation == kSoftplus ||
         layer->output_activation == kSoftplus;
}

bool MayHaveNoSteps(const Node& node) {
  return (IsInstance(node, composite::kRnn) || IsInstance(node, composite::kGru)) &&
         !ProvablyLess(0, node.operand(0).dim(0));
}

// onnxruntime moves a ReduceMean in front of a Transpose, where it is ten times slower. It leaves a
// product with a column of 1 / n where it is.
Ref MeanToNormalize(const Op& op) {
  const composite::LayerNorm norm(op.node);
  const Ints axes = Sequence(norm.axis(), op.type().rank());
  const Dim width = norm.x().dim(norm.axis());
  if (norm.x().DefinedBy(core::kTranspose) && axes.size() == 1 && op[0].dtype() == kFloat32 &&
      width.is_static() && width.value() > 0) {
    const Tensor share = Tensor::FromDoubles(kFloat32, {}, {1.0 / width.value()});
    if (const auto column = Tensor::Splat(share, {width.value(), 1}); column.ok())
      return Emit("MatMul", {op[0], op[0].writer().Constant(*column)});
  }
  return Reduce("ReduceMean", op[0], axes, true);
}

Refs CentreFirst(const Op& op) {
  return ApplyRule(op.With(0, Emit("Sub", {op[0], MeanToNormalize(op)})));
}

// Whether a mean may be more than 100 standard deviations from zero.
bool MayBeFarFromZero(const Node& node) {
  const auto norm = node.As<composite::BatchNorm>();
  if (!norm) return false;
  const Tensor *mean = norm->mean().constant(), *variance = norm->variance().constant();
  if (mean == nullptr || variance == nullptr || mean->size() != variance->size()) return true;
  for (int64_t i = 0; i < (mean->is_splat() && variance->is_splat() ? 1 : mean->size()); ++i) {
    const double deviation = std::sqrt(variance->DoubleAt(i) + norm->epsilon());
    if (std::abs(mean->DoubleAt(i)) > 100 * deviation) return true;
  }
  return false;
}

bool IsScalarEqualTo(Value value, double number) {
  return value.type().ElementCount() == 1 && UniformValue(value) == number;
}

// 1 / x is x for 1 and -1, and 0 for any other integer.
Refs IntegerReciprocal(const Op& op) {
  const Ref is_unit = Emit("Equal", {Emit("Abs", {op[1]}), op[0]});
  return {Emit("Where", {is_unit, op[1], 0})};
}

// Whether `node` adds a float64 that float32 takes for 0, or scales by one that it takes for 1.
bool SeemsToDoNothing(const Node& node) {
  const bool adds = node.Is(core::kAdd) || node.Is(core::kSub);
  if ((!adds && !node.Is(core::kMul) && !node.Is(core::kDiv)) || DTypeOf(node) != kFloat64)
    return false;
  return std::ranges::any_of(node.operands(), [neutral = adds ? 0.0F : 1.0F](Value operand) {
    const double number = UniformValue(operand).value_or(neutral);
    return number != neutral && static_cast<float>(number) == neutral;
  });
}

// Sum is never removed, nor is a product with a number near -1.
Refs KeepFromRemoval(const Op& op) {
  const auto negated = [&](int i) { return Emit("Neg", {op[i]}); };
  if (op.node.Is(core::kAdd)) return {Emit("Sum", {op[0], op[1]})};
  if (op.node.Is(core::kSub)) return {Emit("Sum", {op[0], negated(1)})};
  return ApplyRule(op.With(0, negated(0)).With(1, negated(1)));
}

bool IsStep(const Node& node) {
  return IsAnyOf(node, {&core::kFloor, &core::kCeil, &core::kRound, &core::kRem, &core::kEq,
                        &core::kNe, &core::kLt, &core::kLe}) ||
         (node.Is(core::kCast) && !IsFloat(node.result().dtype())) ||
         IsInstance(node, composite::kIsInf);
}

bool IsOrFeedsHalfStep(const Node& node) {
  if (!node.op().Has(kElementwise) || node.operands().back().dtype() != kFloat16) return false;
  for (const Use* use = node.result().first_use(); use != nullptr; use = use->next) {
    // `abs` counts too, since a test for overflow starts with it.
    const Node& user = *use->user;
    if (IsStep(user) || user.Is(core::kAbs)) return true;
  }
  return IsStep(node);
}

Refs InFloat32(const Op& op) {
  Op wide = op;
  for (Ref& operand : wide.operands) {
    if (operand.dtype() == kFloat16) operand = Cast(operand, kFloat32);
  }
  return ApplyRule(wide);
}

bool NarrowsAgain(const Node& cast) {
  return IsFloat(DTypeOf(cast)) && IsInteger(cast.result().dtype()) &&
         (ByteSize(DTypeOf(cast)) == 2 || cast.operand(0).DefinedBy(core::kCast) != nullptr);
}

// max(x, x) is x, and stands between the two casts.
Refs KeepCastsApart(const Op& op) {
  const Ref x = ByteSize(op[0].dtype()) == 2 ? Cast(op[0], kFloat32) : op[0];
  return {Larger(x, x)};
}

// Adding it to a result makes NaN win.
Ref NanOrZero(Ref x) { return Emit("Clip", {x, 0, 0}); }

// As int64, in the same order.
Ref InSignedOrder(Ref x) {
  return x.dtype() == kUInt64 ? Emit("Add", {Cast(x, kInt64), INT64_MIN}) : x;
}

// `x` with one `element` along each of `axes` that is empty.
Ref FillEmpty(Ref x, int rank, const Ints& axes, Ref element) {
  if (axes.empty()) return x;
  Ints allowed(rank);
  for (const int64_t axis : axes) allowed[axis] = 1;
  const Ref missing = Emit("Mul", {Cast(Emit("Equal", {ShapeOf(x), 0}), kInt64), allowed});
  return Emit("Pad", {x, Concat({Ints(rank), missing}), element});
}

// Whether the model picks the layer's batch itself, as one does that reads the boxes it has found.
bool PicksItsBatch(const Node& node) {
  if (!composite::RecurrenceOf(node)) return false;
  const Dim batch = node.operand(0).dim(1);
  return !ProvablyLess(0, batch) && std::ranges::any_of(batch.Symbols(), [&](Dim symbol) {
    const Value source = node.module().Definition(symbol).value;
    return !source || (!source.is_argument() && source.DefinedBy(core::kEnsureShape) == nullptr);
  });
}

// An empty batch gets one member, which the results lose again.
Refs RecurrenceOfSomeBatch(const Op& op) {
  const auto layer = composite::RecurrenceOf(op.node).value_or(composite::Recurrence());
  Op filled = op;
  for (int i = 0; i < op.node.operand_count(); ++i) {
    const Value operand = op.node.operand(i);
    const bool is_state = operand == layer.initial_h || operand == layer.initial_c;
    if (!is_state && operand != layer.x && operand != layer.steps.mask) continue;
    const int axis = is_state || operand.rank() == 1 ? 0 : 1;
    filled.operands[i] = FillEmpty(op[i], operand.rank(), {axis}, Like(op[i], 0));
  }
  Refs results = ApplyRule(filled);
  const Ref batch = ShapeOf(op[0], op.type(), 1, 2);
  for (size_t i = 0; i < results.size(); ++i) {
    results[i] = Emit("Slice", {results[i], Ints{0}, batch, Ints{i == 0 ? 1 : 0}});
  }
  return results;
}

bool IsExtreme(const Node& node) {
  const core::ReduceKind kind = core::Reduce(node).kind();
  return kind == core::ReduceKind::kMax || kind == core::ReduceKind::kMin;
}

Refs ReduceWithNan(const Op& op) {
  const core::Reduce node(op.node);
  const Ref nans = Reduce("ReduceSum", NanOrZero(op[0]), node.axes(), node.keep_dims());
  return {Emit("Add", {ApplyRule(op)[0], nans})};
}

Refs ReduceIntegers(const Op& op) {
  if (!op.type().has_rank()) return op.RefuseUnknownShape();
  const core::Reduce node(op.node);
  const bool largest = node.kind() == core::ReduceKind::kMax;
  Ref x = FillEmpty(op[0], op.type().rank(), MaybeEmpty(op.type(), node.axes()),
                    largest ? Lowest(op[0]) : Highest(op[0]));
  if (ByteSize(x.dtype()) < 8) return ApplyRule(op.With(0, x));
  for (const int64_t axis : node.axes()) {
    const Ref place = Emit(largest ? "ArgMax" : "ArgMin", {InSignedOrder(x)}, {{"axis", axis}});
    x = Emit("GatherElements", {x, place}, {{"axis", axis}});
  }
  return {node.keep_dims() ? x : Squeeze(x, node.axes())};
}

Refs TopKOfSomeRows(const Op& op) {
  const Ref key = InSignedOrder(op[0]);
  const Ints open = MaybeEmpty(op.type(), Sequence(0, op.type().rank() - 1));
  Ref indices = ApplyRule(op.With(0, FillEmpty(key, op.type().rank(), open, Like(key, 0))))[1];
  if (!open.empty()) {
    indices = Emit("Slice", {indices, Ints(open.size()), Gather(ShapeOf(key), open), open});
  }
  return {Emit("GatherElements", {op[0], indices}, {{"axis", -1}}), indices};
}

bool ScattersExtremeFloats(const Node& node) {
  const core::Combine combine = core::ScatterNd(node).combine();
  return IsFloat(DTypeOf(node)) &&
         (combine == core::Combine::kMin || combine == core::Combine::kMax);
}

Refs ScatterWithNan(const Op& op) {
  const Ref places = Emit("Expand", {Cast(op[1], kInt64), ShapeOf(op[2], op.type(2))});
  const Ref nans =
      Emit("ScatterElements", {NanOrZero(op[0]), places, NanOrZero(op[2])}, {{"reduction", "add"}});
  return {Emit("Add", {ApplyRule(op)[0], nans})};
}

bool MayStepBackToLargeStop(const Node& node) {
  const core::Slice slice(node);
  const Tensor *stops = slice.stops().constant(), *steps = slice.steps().constant();
  for (int64_t i = 0; i < std::ssize(slice.axes()); ++i) {
    const bool forward = steps != nullptr && steps->IntAt(i) > 0;
    if (!forward && (stops == nullptr || stops->IntAt(i) >= INT32_MAX)) return true;
  }
  return false;
}

Refs SliceWithinSizes(const Op& op) {
  const Ref sizes = Gather(ShapeOf(op[0], op.type()), core::Slice(op.node).axes());
  return ApplyRule(op.With(2, Smaller(op[2], sizes)));
}

bool MayFuseBadly(const Node& matmul) {
  const auto batch = [](Value x) { return Dims(x.dims().begin(), x.dims().end() - 2); };
  const auto moves_first_axis = [](Value operand) {
    const auto transpose = operand.DefinedBy<core::Transpose>();
    return transpose && transpose->permutation()[0] == 1;
  };
  const Value a = matmul.operand(0), b = matmul.operand(1);
  return a.dtype() == kFloat64 ||
         (IsFloat(a.dtype()) && a.rank() == b.rank() && batch(a) != batch(b) &&
          (moves_first_axis(a) || moves_first_axis(b)));
}

Refs UnfusedMatMul(const Op& op) {
  const core::MatMul node(op.node);
  if (op.result().rank() == 2) {
    return {Emit("Gemm", {op[0], op[1]},
                 {{"transA", node.transpose_a()}, {"transB", node.transpose_b()}})};
  }
  const auto matrix = [&](int i, bool flip) {
    const int rank = op.type(i).rank();
    // This triangle is the whole matrix, and keeps the two nodes apart.
    return Emit("Trilu", {flip ? MoveAxis(op[i], rank, rank - 1, rank - 2) : op[i], INT32_MIN});
  };
  return {Emit("MatMul", {matrix(0, node.transpose_a()), matrix(1, node.transpose_b())})};
}

bool DilatesSame(const Node& node) {
  if (!node.Is(core::kConv) && !node.Is(core::kPool)) return false;
  const core::Window window = core::Window::From(node.attrs());
  return window.same && std::ranges::count(window.dilations, 1) < std::ssize(window.dilations);
}

bool IsNoPowerOfTwoLong(const Node& fft) {
  const Dim length = fft.operand(0).dim(core::Fft(fft).axis());
  return !length.is_static() || !std::has_single_bit<uint64_t>(length.value());
}

// The Sum of one tensor is that tensor, and nothing is fused across it.
Refs UnfusedFromInput(const Op& op) { return ApplyRule(op.With(0, Emit("Sum", {op[0]}))); }
Refs UnfusedFromUsers(const Op& op) { return {Emit("Sum", {ApplyRule(op)[0]})}; }

bool GathersBlocksOfStrings(const Node& gather) {
  return DTypeOf(gather) == kString && core::Gather(gather).axis() != gather.operand(0).rank() - 1;
}

constexpr uint32_t kShorts = SetOf(kInt16, kUInt16);
constexpr uint32_t kLongs = SetOf(kInt64, kUInt64);
constexpr uint32_t kLargeUnsigned = SetOf(kUInt32, kUInt64);

constexpr Workaround kWorkarounds[] = {
    {"no kernel", "Acos Acosh Asin Asinh Atan Atanh Cos Cosh Erf Sinh Tan", SetOf(kFloat64)},
    {"no kernel", "AveragePool Conv ConvTranspose Elu Gelu Selu Softplus Softsign",
     SetOf(kFloat64)},
    {"no kernel", "ArgMax ArgMin Clip Max Min Pad Relu Resize TopK Unique Where", kShorts},
    {"no kernel",
     "ArgMax ArgMin CumSum MatMul ReduceMax ReduceMin ReduceProd ReduceSum TopK Unique Where",
     kLargeUnsigned},
    {"no kernel", "GRU HardSigmoid HardSwish InstanceNormalization LSTM PRelu RNN",
     SetOf(kFloat64)},
    {"the squared mean is subtracted from the mean square, which cancels", "GroupNormalization",
     ~0U},
    {"no kernel", "Resize", SetOf(kBool, kUInt32, kFloat64) | kLongs},
    {"no kernel", "TopK Unique", SetOf(kBool, kUInt8)},
    {"no kernel", "TopK Where", SetOf(kBool, kInt8)},
    {"no kernel", "Unique", SetOf(kInt32)},
    {"no kernel", "Pad", SetOf(kString)},
    {"no kernel", "Relu", SetOf(kInt64)},
    {"no kernel", "DepthToSpace SpaceToDepth", ~SetOf(kFloat16, kFloat32, kFloat64)},
    {"no kernel that combines the updates", "ScatterElements", SetOf(kFloat16)},
    {"x * Sigmoid(x) is fused into an operator that has no kernel", "Sigmoid", SetOf(kFloat64)},
    {"the low halves of 64-bit integers are compared as if they had a sign",
     "Clip Max Min ReduceMax ReduceMin Sign", kLongs},

    {.fault = "Sigmoid and its like are only good to 1e-7, so Sigmoid(-20) is 0",
     .covers = LosesTinyResults,
     .only_if_magnified = true},
    {.fault = "LayerNormalization subtracts the squared mean from the mean square, which cancels",
     .covers = [](const Node& node) { return node.As<composite::LayerNorm>().has_value(); },
     .emit = CentreFirst},
    {.fault = "RNN has only three activations, and Softplus overflows in LSTM and GRU",
     .op = &core::kComposite,
     .covers = HasUnusualActivation},
    {.fault = "an empty batch ends the process in LSTM and GRU",
     .op = &core::kComposite,
     .covers = PicksItsBatch,
     .emit = RecurrenceOfSomeBatch},
    {.fault = "a sequence of no steps ends the process in RNN, and in a GRU without lengths",
     .op = &core::kComposite,
     .covers = MayHaveNoSteps,
     .emit = [](const Op& op) { return ExportRecurrence(op, true); }},
    {.fault = "a variance that is written with Pow is fused into that LayerNormalization",
     .op = &core::kPow,
     .covers =
         [](const Node& node) {
           return node.operand(1).rank() == 0 && IsScalarEqualTo(node.operand(1), 2);
         },
     .emit = [](const Op& op) { return EmitAll("Mul", {op[0], op[0]}); }},
    {.fault = "BatchNormalization scales before it subtracts the mean, which cancels",
     .covers = MayBeFarFromZero},
    {.fault = "(1 / x) * y is fused into y / x, also for integers",
     .op = &core::kDiv,
     .covers =
         [](const Node& node) { return OfIntegers(node) && IsScalarEqualTo(node.operand(0), 1); },
     .emit = IntegerReciprocal},
    {.fault = "x + c and x * c are removed if they would change nothing with c as a float32",
     .covers = SeemsToDoNothing,
     .emit = KeepFromRemoval},
    {.fault = "the remainder of integers is taken in float64",
     .op = &core::kRem,
     .covers = OfIntegers},
    {.fault = "Erf of NaN is 1",
     .op = &core::kErf,
     .emit =
         [](const Op& op) {
           return EmitAll("Where", {Emit("IsNaN", {op[0]}), op[0], ApplyRule(op)[0]});
         }},
    {.fault = "float16 is not rounded between nodes, which shows in a step such as Floor or Less",
     .covers = IsOrFeedsHalfStep,
     .emit = InFloat32},
    {.fault = "of two Casts that both narrow, the first is dropped, and with it a rounding",
     .op = &core::kCast,
     .covers = NarrowsAgain,
     .emit = KeepCastsApart},
    {.fault = "NaN loses in ReduceMax and ReduceMin",
     .op = &core::kReduce,
     .covers = [](const Node& node) { return IsExtreme(node) && !OfIntegers(node); },
     .emit = ReduceWithNan},
    {.fault = "ReduceMax and ReduceMin give 0 for no integers, and are wrong on 64-bit ones",
     .op = &core::kReduce,
     .covers = [](const Node& node) { return IsExtreme(node) && OfIntegers(node); },
     .emit = ReduceIntegers},
    {.fault = "ArgMax and ArgMin have no kernel for uint64",
     .op = &core::kArgReduce,
     .emit = [](const Op& op) { return ApplyRule(op.With(0, InSignedOrder(op[0]))); }},
    {.fault = "TopK crashes without a row, and has no kernel for uint64",
     .op = &core::kTopK,
     .emit = TopKOfSomeRows},
    {.fault = "NaN loses in a ScatterElements by min or max",
     .op = &core::kScatterNd,
     .covers = ScattersExtremeFloats,
     .emit = ScatterWithNan},
    {.fault = "going backwards, Slice reads a stop at the largest integer as one before the axis",
     .op = &core::kSlice,
     .covers = MayStepBackToLargeStop,
     .emit = SliceWithinSizes},
    {.fault = "NonZero gives a scalar one coordinate",
     .op = &core::kNonZero,
     .covers = [](const Node& node) { return node.operand(0).rank() <= 0; },
     .emit =
         [](const Op& op) {
           return EmitAll("Slice", {ApplyRule(op)[0], Ints{0}, ShapeOf(ShapeOf(op[0])), Ints{1}});
         }},
    {.fault = "a Transpose is fused into a MatMul that lacks float64, and then may not broadcast",
     .op = &core::kMatMul,
     .covers = MayFuseBadly,
     .emit = UnfusedMatMul},
    {.fault = "on x86 without VNNI, the products of a uint8 and an int8 matrix overflow",
     .op = &core::kComposite,
     .covers = MixesSigns,
     .emit = UnsignedMatMul},
    {.fault = "an integer kernel takes one scale for its result",
     .op = &core::kQuantize,
     .covers = HasScalesThatKernelsLack,
     .emit = UnfusedFromInput},
    {.fault = "an integer kernel takes one zero point, and scales only along its output channels",
     .op = &core::kDequantize,
     .covers = HasScalesThatKernelsLack,
     .emit = UnfusedFromUsers},
    {.fault = "two quantizations in a row are merged into one with a scale of its own",
     .op = &core::kQuantize,
     .covers = Requantizes,
     .emit = UnfusedFromInput},
    {.fault = "after DequantizeLinear, float weights are rounded, and a bias's scale is not read",
     .covers = HasWeightsOffTheGrid,
     .emit = UnfusedFromInput},
    {.fault = "the integer kernel of Softmax is off by a level, and overflows for a small scale",
     .op = &core::kSoftmax,
     .covers = ReadsDequantized,
     .emit = UnfusedFromInput},
    {.fault = "a linear Resize of integers truncates its results",
     .op = &core::kResize,
     .covers =
         [](const Node& node) {
           return core::Resize(node).method() == core::ResizeMethod::kLinear &&
                  ReadsDequantized(node);
         },
     .emit = UnfusedFromInput},
    {.fault = "SAME_UPPER takes no dilation", .covers = DilatesSame},
    {.fault = "NonMaxSuppression reserves room for the most boxes that it may select",
     .op = &core::kNms,
     .emit =
         [](const Op& op) {
           return ApplyRule(op.With(2, Smaller(Squeeze(ShapeOf(op[1], op.type(1)), {0}), op[2])));
         }},
    {.fault = "DFT keeps four digits of a float32, unless the length is a power of two",
     .op = &core::kFft,
     .covers = IsNoPowerOfTwoLong,
     .emit = [](const Op& op) { return ApplyRule(op.With(0, Cast(op[0], kFloat64))); }},
    {.fault = "of each block of strings, Gather copies only the first",
     .op = &core::kGather,
     .covers = GathersBlocksOfStrings,
     .emit = GatherByCoordinates},
    {.fault = "Loop crashes as it stacks strings", .precaution = Precaution::kCarryStrings},
    {.fault = "a model fails to load if a node on strings can be folded",
     .precaution = Precaution::kHideStrings},
};

}  // namespace

absl::Span<const Workaround> Workarounds() { return kWorkarounds; }

bool Needs(Target target, Precaution precaution) {
  return target.runtime == Runtime::kOnnxRuntime &&
         std::ranges::count(kWorkarounds, precaution, &Workaround::precaution) > 0;
}

}  // namespace inlet::onnx
